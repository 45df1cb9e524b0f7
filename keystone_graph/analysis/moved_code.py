"""Where the code that a task or a question is about lies today."""

import zlib
from collections import Counter
from collections.abc import Sequence
from weakref import WeakKeyDictionary

from keystone_graph.analysis.directory import Directory, Module
from keystone_graph.analysis.files import files_in
from keystone_graph.analysis.knowledge import CHANGES
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.paths import base_of
from keystone_graph.db.database import Row
from keystone_graph.memory.plans import Task
from keystone_graph.memory.questions import Question

FILES_OF_AN_ANSWER = 200
FILES_OF_A_TASK = 20
LEAST_MOVED = 0.25  # of those files, for a module to take a part of the task

# By a file's name and one of its changes. It holds until the next build or mark.
_homes: WeakKeyDictionary[Directory, dict[tuple[str, str], str | None]] = WeakKeyDictionary()


def modules_of(snapshot: Snapshot, about: Task | Question) -> list[Module]:
    """After a split, a task is in every part, and a question in those that hold its files."""
    directory = snapshot.directory
    modules = directory.follow_module(about.module, about.apart) if about.module else []
    files = snapshot.module_files.of([one.id for one in modules] if about.code_files else [])
    names = {module: {base_of(file.path) for file in own} for module, own in files.items()}
    homes = Counter(
        next((module for module in names if name in names[module]), None)
        or _new_home(snapshot, name, change)
        for name, change in zip(map(base_of, about.code_files), about.code_changes, strict=False)
    )
    heirs = [
        directory.modules[module]
        for module, moved in homes.items()
        if module and module not in names and moved >= LEAST_MOVED * homes.total()
    ]
    if heirs:
        return [*(one for one in modules if homes[one.id]), *heirs]
    asked = about.files if isinstance(about, Question) and modules[1:] else []
    holding = directory.holding(asked) if asked else []
    return [one for one in modules if one in holding] or modules


def busiest_code(snapshot: Snapshot, module: str) -> tuple[list[str], list[str]]:
    """What to store with a task: some files, and the last change to each."""
    return _marks_of(snapshot, files_in(snapshot, [module]), FILES_OF_A_TASK)


def code_today(snapshot: Snapshot, question: Question) -> dict[str, object]:
    """What to store with a question: the files asked about, else its PR's, else its module's."""
    files = files_in(snapshot, [one.id for one in modules_of(snapshot, question)])
    names = set(map(base_of, question.files))
    meant = [one for one in files if one["path"] in question.files]
    meant = meant or [one for one in files if base_of(one["path"]) in names]
    if not meant and question.url:
        changes = changes_to(snapshot, files)
        cited = {node for node, row in changes.items() if row["url"] == question.url}
        meant = [one for one in files if cited.intersection(one["changes"])]
    paths, last_changes = _marks_of(snapshot, meant or files, FILES_OF_AN_ANSWER)
    return {
        "code_files": paths,
        "code_changes": last_changes,
        "file_names": " ".join({checksum_of_name(one["path"]) for one in files}),
    }


def changes_to(snapshot: Snapshot, files: Sequence[Row]) -> dict[int, Row]:
    nodes = list({node for one in files for node in one["changes"]})
    return {row["node"]: row for row in snapshot.facts.read(CHANGES, nodes=nodes)}


def checksum_of_name(path: str) -> str:
    """A module can have thousands."""
    return f"{zlib.crc32(base_of(path).encode()):x}"


def _marks_of(snapshot: Snapshot, files: Sequence[Row], most: int) -> tuple[list[str], list[str]]:
    busiest = sorted(files, key=lambda one: -len(one["changes"]))[:most]
    last = changes_to(snapshot, [{"changes": one["changes"][:1]} for one in busiest])
    return [one["path"] for one in busiest], [last[one["changes"][0]]["id"] for one in busiest]


def _new_home(snapshot: Snapshot, name: str, change: str) -> str | None:
    """A file that moves keeps its history, which tells it from others of its name."""
    known = _homes.setdefault(snapshot.directory, {})
    if (name, change) not in known:
        modules = [one.id for one in snapshot.directory.with_paths_containing([f"/{name}\n"])]
        files = [one for one in files_in(snapshot, modules, name) if base_of(one["path"]) == name]
        nodes = {node for node, row in changes_to(snapshot, files).items() if row["id"] == change}
        same = (one["module"] for one in files if nodes.intersection(one["changes"]))
        known[name, change] = next(same, None)
    return known[name, change]
