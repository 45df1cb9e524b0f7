"""What hangs on people's accounts, in the repositories that the viewer may see."""

from collections.abc import Collection
from typing import get_args

from pydantic import Field

from keystone_graph.analysis.knowledge import named
from keystone_graph.analysis.scope import EVERYWHERE, Scope
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.paths import split_module_id
from keystone_graph.base.results import Model, Named, TieKind
from keystone_graph.base.text import code_of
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
LEADS = Query(
    "leads_of_repos",
    "The keys of all that may be a tie in some repositories, and of their unread files.",
    """
    MATCH (r:Repo) WHERE r.name IN $repos AND r.leads IS NOT NULL
    RETURN r.name AS name, r.leads AS keys
    """,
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
    """That of its lead, and that of its file."""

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
                key=f"{row['key']} {code_of(path)}",
            )
            ties.append(tie)
    return sorted(ties, key=lambda tie: get_args(TieKind).index(tie.kind))


def gone_ties(snapshot: Snapshot, ties: Collection[tuple[str, str]]) -> set[tuple[str, str]]:
    """Of some repositories and keys. What is not read is never taken to be gone."""
    today = {repo: snapshot.directory.follow_repo(repo) for repo, _ in ties}
    asked = [] if snapshot.build.pinned else [*filter(None, today.values())]
    left = {row["name"]: {*row["keys"].split()} for row in snapshot.facts.read(LEADS, repos=asked)}
    return {
        (repo, key)
        for repo, key in ties
        if today[repo] in left and left[today[repo]].isdisjoint(key.split())
    }
