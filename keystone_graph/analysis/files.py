"""The changes to each file, and who knows a file or a folder inside a module."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from keystone_graph.analysis.knowledge import sum_by_person
from keystone_graph.analysis.lookup import Area
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.db.database import Row
from keystone_graph.db.query import Query

FILES_OF = Query(
    "files_of_modules",
    "The files of some modules whose path has some text in it, with their changes.",
    """
    UNWIND $modules AS id MATCH (m:Module {id: id})
    WITH m MATCH (m)<-[:PART_OF]-(f) WHERE toLower('/' + f.path) CONTAINS $text
    RETURN m.id AS module, f.path AS path, f.size AS size, f.changes AS changes
    ORDER BY path
    """,
)
CHANGES_WITH_PEOPLE = Query(
    "changes_with_people",
    "Some changes, with who wrote and reviewed each.",
    """
    UNWIND $nodes AS node MATCH (pr) WHERE id(pr) = node
    WITH node, pr MATCH (pr)<-[r:AUTHORED|REVIEWED]-(p)
    RETURN node, pr.id AS id, pr.title AS title, pr.url AS url, pr.at AS at, pr.files AS files,
           collect([p.id, r.weight, type(r) = 'AUTHORED']) AS people
    """,
)
EDITS = Query(
    "edits",
    "Some changes, with who wrote each.",
    """
    UNWIND $nodes AS node MATCH (pr) WHERE id(pr) = node
    WITH node, pr OPTIONAL MATCH (pr)<-[:AUTHORED]-(p)
    RETURN node, pr.at AS at, pr.files AS files, collect(p.id) AS authors, pr.id AS id,
           pr.title AS title, pr.url AS url
    """,
)


class Edit(NamedTuple):
    """A change, as each of its files has it."""

    node: int
    at: int
    files: int
    authors: tuple[str, ...]
    id: str
    title: str
    url: str | None


class FileHistory(NamedTuple):
    module: str
    path: str
    size: int | None  # in bytes, where the clone has it
    edits: list[Edit]  # newest first


def files_in(snapshot: Snapshot, modules: Sequence[str], text: str = "") -> list[Row]:
    """Each has its `module`, its `path`, and the nodes of its `changes`, newest first."""
    rows = snapshot.facts.read(FILES_OF, modules=modules, text=text.lower())
    return [row | {"changes": [*map(int, row["changes"].split(","))]} for row in rows]


def file_histories(snapshot: Snapshot, modules: Sequence[str]) -> list[FileHistory]:
    files = files_in(snapshot, modules)
    nodes = list({node for file in files for node in file["changes"]})
    edits = {}
    for row in snapshot.facts.read(EDITS, nodes=nodes):
        row["authors"] = tuple(row["authors"])
        edits[row["node"]] = Edit(**row)
    return [
        FileHistory(one["module"], one["path"], one["size"], [edits[at] for at in one["changes"]])
        for one in files
    ]


def file_url(snapshot: Snapshot, file: FileHistory) -> str | None:
    repo = snapshot.directory.repos[snapshot.directory.modules[file.module].repo]
    return repo.file_url(file.path)


def files_meant(snapshot: Snapshot, area: Area) -> dict[str, list[Row]]:
    """By each whole path, of a file or a folder, that fits the part of an area asked about."""
    wanted, found = f"/{area.part}".lower(), defaultdict(list)
    for file in files_in(snapshot, [module.id for module in area.modules], wanted):
        end = f"/{file['path']}/".lower().find(f"{wanted}/")
        if end >= 0:
            found[file["path"][: end + len(wanted) - 1]].append(file)
    exact = {path: files for path, files in found.items() if f"/{path.lower()}" == wanted}
    return exact or dict(found)


def knowers_of_files(snapshot: Snapshot, subject: str, files: Sequence[Row]) -> list[Row]:
    """As for a module: each change counts by the part of its files that are among these."""
    touched = Counter(node for file in files for node in file["changes"])
    changes = snapshot.facts.read(CHANGES_WITH_PEOPLE, nodes=list(touched))
    parts = [(row, touched[row["node"]] / row["files"]) for row in changes]
    return sum_by_person(snapshot, subject, parts)
