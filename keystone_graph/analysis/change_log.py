"""The changes of a period, by person, by place or by their words."""

from collections.abc import Collection
from datetime import date

from keystone_graph.access.repos import repo_of
from keystone_graph.analysis.files import EDITS, files_of_part
from keystone_graph.analysis.lookup import Area
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.dates import day_of
from keystone_graph.base.errors import KeystoneError
from keystone_graph.db.database import Row
from keystone_graph.db.query import Query

MOST_CHANGES = 50_000

_WITHIN = " WITH DISTINCT pr WHERE pr.at >= $since AND pr.at <= $until RETURN id(pr) AS node"
IN_MODULES = Query(
    "changes_in_modules",
    "The changes of a period that touch some modules.",
    "UNWIND $modules AS id MATCH (:Module {id: id})<-[:TOUCHES]-(pr:PR)" + _WITHIN,
)
BY_AUTHOR = Query(
    "changes_by_author",
    "The changes of a period that one person wrote or helped to write.",
    "MATCH (:Person {id: $person})-[:AUTHORED]->(pr:PR)" + _WITHIN,
)
MODULES_TOUCHED = Query(
    "modules_touched",
    "The modules that each of some changes touches, those with most of it first.",
    """
    UNWIND $nodes AS node MATCH (pr) WHERE id(pr) = node
    WITH node, pr MATCH (pr)-[t:TOUCHES]->(m) WITH node, m ORDER BY t.share DESC, m.id
    RETURN node, collect(m.id) AS modules
    """,
)


def changes_between(
    snapshot: Snapshot,
    period: tuple[int, int],
    modules: Collection[str],
    *,
    area: Area | None = None,
    author: str | None = None,
    among: Collection[int] | None = None,
) -> list[Row]:
    """Rows of `EDITS`, the newest first. Of an `area` that is a file, only that file's changes."""
    facts, within = snapshot.facts, {"since": period[0], "until": period[1]}
    nodes = {row["node"] for row in facts.read(IN_MODULES, modules=modules, **within)}
    if author:
        nodes &= {row["node"] for row in facts.read(BY_AUTHOR, person=author, **within)}
    if area and area.part:
        nodes &= {node for file in files_of_part(snapshot, area) for node in file["changes"]}
    if among is not None:
        nodes &= set(among)
    if len(nodes) > MOST_CHANGES:
        raise KeystoneError(
            f"That is over {MOST_CHANGES:,} changes. Name a module, a person or a later date."
        )
    # Of an erased person's change, only the repository's name is left.
    rows = (row for row in facts.read(EDITS, nodes=[*nodes]) if repo_of(row["id"]))
    return sorted(rows, key=lambda row: (-row["at"], row["id"]))


def modules_touched(snapshot: Snapshot, changes: Collection[Row]) -> dict[int, list[str]]:
    rows = snapshot.facts.read(MODULES_TOUCHED, nodes=[change["node"] for change in changes])
    return {row["node"]: row["modules"] for row in rows}


def not_counted(snapshot: Snapshot) -> str:
    return (
        f"Changes of over {snapshot.rules.max_files:,} files, reverts, moves, release bumps and "
        "bots' changes are not counted."
    )


def history_ends(snapshot: Snapshot) -> dict[str, date]:
    """The day of each repository's newest commit, which can be weeks before another's."""
    tips = {repo.name: repo.tip_at for repo in snapshot.build.repos}
    return {
        name: min(day_of(at), snapshot.as_of) if at else snapshot.as_of for name, at in tips.items()
    }
