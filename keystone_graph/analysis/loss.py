"""Loss: how much work will be needed in the files of those who go. It orders the lists of risks."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from keystone_graph.analysis.directory import Directory, Module
from keystone_graph.analysis.module_files import NOBODY, ModuleFile
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.db.query import Query

NAMED_FILES = 5
# A file turns from nobody's in particular to wholly theirs between these shares of its lines.
THEIRS_FROM, WHOLLY_THEIRS = 0.45, 0.55
MUCH_OF_A_FILE = 0.4
# It is partly theirs if they wrote some of it, and nearly all that anyone who is still here did.
LAST_WRITER, SOME_OF_A_FILE, NEARLY_ALL = 0.25, 0.1, 0.75
SHARED_FILES = 0.2  # what the rest of a module adds, of which they know much and others little

ABOUT = Query(
    "modules_about",
    "What the README, manifest or package comment of some modules says that they are.",
    """
    UNWIND $modules AS id MATCH (m:Module {id: id}) WHERE m.about <> ''
    RETURN id, m.about AS text
    """,
)


class Stake(NamedTuple):
    """What some people take with them of one module."""

    work: float
    files: list[str]  # theirs, the most needed first
    shared: list[str]  # those that they wrote much of, put together, or are the last to write in


class Exposure(NamedTuple):
    """Of one module today."""

    need: float  # of all its files
    alone: dict[str, float]  # by person who stays: the work in their files
    main: str | None  # the one with the most
    stake: Stake  # of that person, and of all who have gone


# These hold until the next build or mark.
_exposures: WeakKeyDictionary[Directory, dict[frozenset[str], dict[str, Exposure]]] = (
    WeakKeyDictionary()
)


def stake_of(
    files: Iterable[ModuleFile], leavers: Collection[str], gone: Container[str] = ()
) -> Stake:
    work, theirs, shared = 0.0, [], []
    for file in files:
        own = round(sum(share for one, share in file.writers.items() if one in leavers), 6)
        if file.need and own:
            others = (
                share
                for one, share in file.writers.items()
                if one not in leavers and one not in gone
            )
            part = _part_theirs(own, sum(others))
            work += part * file.need
            if file.path and own - file.moved > 0.5:
                theirs.append(file.path)
            elif file.path and (own >= MUCH_OF_A_FILE or part >= LAST_WRITER):
                shared.append(file.path)
    return Stake(work, theirs, shared)


class Gone:
    """Those whose knowledge is not retained."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def __contains__(self, person: object) -> bool:
        return person == NOBODY or not self._snapshot.is_active(str(person))


def shared_work(need: float, share: float, retained: float) -> float:
    """So that a module ranks even where no file is theirs, as for its last reviewer."""
    return SHARED_FILES * need * share * (1 - retained)


def exposures(snapshot: Snapshot, modules: Sequence[Module]) -> dict[str, Exposure]:
    known = _exposures.setdefault(snapshot.directory, {}).setdefault(frozenset(snapshot.gone), {})
    if unknown := [module.id for module in modules if module.id not in known]:
        gone = Gone(snapshot)
        for module, files in snapshot.module_files.of(unknown).items():
            known[module] = _exposure(files, gone)
    return {module.id: known[module.id] for module in modules}


def by_loss(module: Module, work: float) -> tuple[bool, bool, float, tuple[object, ...]]:
    """Sorts critical code first and supporting code last, and each by its loss."""
    return *module.precedence, -work, module.order


def descriptions(snapshot: Snapshot, modules: Collection[str]) -> Mapping[str, str]:
    rows = snapshot.facts.read(ABOUT, modules=modules) if modules else []
    return {row["id"]: row["text"] for row in rows}


def _exposure(files: Sequence[ModuleFile], gone: Container[str]) -> Exposure:
    alone: dict[str, float] = defaultdict(float)
    absent = set[str]()
    for file in (file for file in files if file.need):
        staying = {person: share for person, share in file.writers.items() if person not in gone}
        absent.update(file.writers.keys() - staying)
        for person, share in staying.items():
            if part := _part_theirs(share, sum(staying.values()) - share):
                alone[person] += part * file.need
    main = max(sorted(alone), key=alone.__getitem__, default=None)
    stake = stake_of(files, {*absent, main} if main else absent)
    return Exposure(sum(file.need for file in files), dict(alone), main, stake)


def _part_theirs(share: float, staying: float) -> float:
    """`staying` is the share of the other writers who are still here."""
    if share < SOME_OF_A_FILE:
        return 0
    is_last = share >= NEARLY_ALL * (share + staying)
    part = (share - THEIRS_FROM) / (WHOLLY_THEIRS - THEIRS_FROM)
    return min(1.0, max(LAST_WRITER * is_last, part))
