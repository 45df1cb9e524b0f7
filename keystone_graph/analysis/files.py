"""The changes to each file, and who knows a file or a folder inside a module."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from keystone_graph.analysis.knowledge import sum_by_person
from keystone_graph.analysis.lookup import MOST_CHOICES, Area, Unknown
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.paths import module_id
from keystone_graph.db.database import Row
from keystone_graph.db.query import Query

FILES_OF = Query(
    "files_of_modules",
    "The files of some modules whose path has some text in it, with their changes.",
    """
    UNWIND $modules AS id MATCH (m:Module {id: id})
    WITH m MATCH (m)<-[:PART_OF]-(f) WHERE toLower(string.join(['/', f.path])) CONTAINS $text
    RETURN m.id AS module, f.path AS path, f.size AS size, f.changes AS changes,
           f.earned AS earned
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


def files_of_part(snapshot: Snapshot, area: Area) -> list[Row]:
    """Under every path that fits."""
    return [file for found in files_meant(snapshot, area).values() for file in found]


def one_path_meant(snapshot: Snapshot, area: Area) -> dict[str, list[Row]]:
    """As `files_meant`, but it asks which if several fit."""
    meant = files_meant(snapshot, area)
    if len(meant) > 1:
        paths = [module_id(area.modules[0].repo, path) for path in meant]
        raise Unknown("module", str(area.part), paths[:MOST_CHOICES], ambiguous=True)
    return meant


def knowers_of_files(snapshot: Snapshot, subject: str, files: Sequence[Row]) -> list[Row]:
    """As for a module: each change counts by what it earned in these files."""
    nodes = {node for file in files for node in file["changes"]}
    changes = {row["node"]: row for row in snapshot.facts.read(CHANGES_WITH_PEOPLE, nodes=[*nodes])}
    gains: dict[int, dict[tuple[str, bool], float]] = defaultdict(lambda: defaultdict(float))
    for file in files:
        # A graph of a release up to 0.2.0 has no sizes.
        credits, *shared = json.loads(file["earned"] or "[[], [], [], []]")
        parts = {(at, person): part for at, person, part in zip(*shared, strict=True)}
        for at, node in enumerate(file["changes"]):
            for person, weight, wrote in changes[node]["people"] if node in changes else ():
                part = parts.get((at, person), 0) if wrote and weight < 1 and credits else weight
                if part:
                    credit = credits[at] if credits else 1 / changes[node]["files"]
                    gains[node][person, wrote] += part * credit
    weighed = (
        changes[node] | {"people": [(who, gain, wrote) for (who, wrote), gain in own.items()]}
        for node, own in gains.items()
    )
    return sum_by_person(snapshot, subject, ((change, 1) for change in weighed))
