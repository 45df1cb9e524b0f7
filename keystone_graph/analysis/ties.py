"""What hangs on people's accounts, in the repositories that the viewer may see."""

from collections.abc import Collection
from typing import get_args

from pydantic import Field

from keystone_graph.access.repos import repo_of
from keystone_graph.analysis.knowledge import named
from keystone_graph.analysis.scope import EVERYWHERE, Scope
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.paths import split_module_id
from keystone_graph.base.results import Model, Named, TieKind
from keystone_graph.base.web_urls import line_address
from keystone_graph.db.query import Query

TIES_OF = Query(
    "ties_of_people",
    "What hangs on the accounts of some people.",
    """
    MATCH (t:Tie) WHERE t.person IN $people
    RETURN t.id AS id, t.person AS person, t.kind AS kind, t.line AS line, t.name AS name,
           t.key AS key
    ORDER BY id, line, name
    """,
)
TIES_LEFT = Query(
    "ties_left",
    "Those of some ties that the last sync still found.",
    "MATCH (t:Tie) WHERE t.key IN $keys RETURN t.id AS id, t.key AS key",
)
# One, and several.
TIE_WORDS: dict[TieKind, tuple[str, str]] = {
    "secret": ("secret", "secrets"),
    "alert": ("alert", "alerts"),
    "reviewer": ("bot's review rule", "bots' review rules"),
    "maintainer": ("package that they alone maintain", "packages that they alone maintain"),
    "owner": ("catalog entry", "catalog entries"),
    "dependency": ("dependency", "dependencies"),
    "submodule": ("submodule", "submodules"),
    "action": ("CI action", "CI actions"),
    "image": ("image", "images"),
}


class Tie(Model):
    kind: TieKind
    holder: Named
    repo: str
    path: str
    line: int
    name: str | None
    """Of the secret, dependency or rule; never a value. None where the file may not be quoted."""
    url: str | None
    key: str = Field(exclude=True)

    @property
    def words(self) -> str:
        """What it is, without its place."""
        kind = {"reviewer": "only reviewer", "maintainer": "only maintainer"}.get(self.kind)
        return kind or " ".join(filter(None, (TIE_WORDS[self.kind][0], self.name)))


def ties_of(snapshot: Snapshot, people: Collection[str], scope: Scope = EVERYWHERE) -> list[Tie]:
    """What breaks soonest comes first."""
    directory, ties = snapshot.directory, []
    for row in snapshot.facts.read(TIES_OF, people=people):
        name, path = split_module_id(row["id"])
        module = directory.module_of_file(name, path)
        if module and module.id in scope and module.mark != "retired":
            tie = Tie(
                kind=row["kind"],
                holder=named(snapshot, row["person"]),
                repo=name,
                path=path,
                line=row["line"],
                name=row["name"] if snapshot.repos.quotes(name) else None,
                url=line_address(directory.repos[name].file_url(path), row["line"]),
                key=row["key"],
            )
            ties.append(tie)
    return sorted(ties, key=lambda tie: get_args(TieKind).index(tie.kind))


def gone_ties(snapshot: Snapshot, ties: Collection[tuple[str, str]]) -> set[tuple[str, str]]:
    """Of some repositories and keys. Nothing is known of a repository that is no longer read."""
    rows = snapshot.facts.read(TIES_LEFT, keys=[key for _, key in ties])
    left = {(repo_of(row["id"]), row["key"]) for row in rows}
    today = {repo: snapshot.directory.follow_repo(repo) for repo, _ in ties}
    is_today = not snapshot.build.pinned
    return {
        (repo, key)
        for repo, key in ties
        if is_today and today[repo] and (today[repo], key) not in left
    }
