"""The arithmetic of risk: what is retained, what breaks, and the bus factor."""

from collections.abc import Collection, Iterable, Mapping
from itertools import accumulate
from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary

from keystone_graph.analysis.directory import Directory, Module
from keystone_graph.analysis.knowledge import known_by, shares_by_module
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.settings import Rules

Status = Literal["orphaned", "fragile", "single", "healthy"]

BROKEN: tuple[Status, ...] = ("orphaned", "fragile")
DIGITS = 9  # so that a sum which is exactly on a threshold does not land a hair below it


class Retention(NamedTuple):
    retained: float
    status: Status
    holders: list[tuple[str, float]]  # the largest active holders who stay


# These hold until the next build or mark. The first is for modules that nobody has gone from.
_unmarked: WeakKeyDictionary[Directory, dict[Rules, dict[str, Retention]]] = WeakKeyDictionary()
_outsiders: WeakKeyDictionary[Directory, dict[str, dict[str, float]]] = WeakKeyDictionary()


def can_be_lost(module: Module) -> bool:
    is_known = module.live_changes > 0 and module.total > 0
    return module.kind in ("code", "ci") and module.mark != "retired" and is_known


def is_watched(module: Module, rules: Rules) -> bool:
    return module.changes >= rules.min_changes and can_be_lost(module)


def is_unjudged(module: Module, rules: Rules) -> bool:
    """Code with too little history for a verdict. No card may count it as safe."""
    return module.kind == "code" and module.mark != "retired" and not is_watched(module, rules)


def can_judge(modules: Iterable[Module], rules: Rules) -> bool:
    return any(is_watched(module, rules) for module in modules)


def status_of(retained: float, shares: list[float], rules: Rules) -> Status:
    """`shares` are those of the people who stay, largest first."""
    if round(retained, DIGITS) < rules.orphaned_below:
        return "orphaned"
    if round(retained, DIGITS) < rules.fragile_below:
        return "fragile"
    first, second = [*shares, 0.0, 0.0][:2]
    alone = round(first - max(retained / 2, 2 * second), DIGITS) >= 0
    return "single" if alone else "healthy"


def bus_factor(scores: Iterable[float]) -> int | None:
    """The fewest people who hold half. None where there is nobody."""
    running = list(accumulate(sorted(scores, reverse=True)))
    reached = (n for n, part in enumerate(running, 1) if round(part / running[-1], DIGITS) >= 0.5)
    return next(reached, None)


class Retentions:
    """Each module's standing today, or without some more people."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        if snapshot.directory not in _outsiders:
            _outsiders[snapshot.directory] = shares_by_module(
                known_by(snapshot, snapshot.outsiders())
            )
        self._outside = _outsiders[snapshot.directory]
        self._gone = shares_by_module(known_by(snapshot, snapshot.gone))
        self._known = _unmarked.setdefault(snapshot.directory, {}).setdefault(snapshot.rules, {})

    def watched(self, modules: Iterable[Module]) -> list[Module]:
        return [module for module in modules if is_watched(module, self._snapshot.rules)]

    def unaccepted(self, modules: Iterable[Module]) -> list[Module]:
        """Those that lists of risks look at."""
        return [module for module in self.watched(modules) if module.mark != "accepted"]

    def today(self, module: Module) -> Retention:
        if module.id in self._gone:
            return self._without(module, self._gone[module.id])
        if module.id not in self._known:
            self._known[module.id] = self._without(module, {})
        return self._known[module.id]

    def after(self, module: Module, leavers: Mapping[str, float]) -> Retention:
        """`leavers` gives each one's share of this module."""
        return self._without(module, {**self._gone.get(module.id, {}), **leavers})

    def before(self, module: Module, leavers: Mapping[str, float]) -> Retention:
        """With the leavers still there, even those who have gone already."""
        after = self.after(module, leavers)
        retained = min(1.0, round(after.retained + sum(leavers.values()), DIGITS))
        holders = sorted([*after.holders, *leavers.items()], key=lambda holder: -holder[1])
        return self._retention(retained, holders)

    def _without(self, module: Module, absent: Mapping[str, float]) -> Retention:
        retained, holders = module.held, list(zip(module.holders, module.shares, strict=True))
        if absent := {**self._outside.get(module.id, {}), **absent}:
            people = self._snapshot.directory.people
            retained -= sum(share for person, share in absent.items() if people[person].active)
            holders = [holder for holder in holders if holder[0] not in absent]
        return self._retention(max(0.0, round(retained, DIGITS)), holders)

    def _retention(self, retained: float, holders: list[tuple[str, float]]) -> Retention:
        shares = [share for _, share in holders[:2]]
        return Retention(retained, status_of(retained, shares, self._snapshot.rules), holders)


def holds_enough(shares: Collection[float], rules: Rules) -> bool:
    return round(sum(shares), DIGITS) >= rules.leaver_share


def is_undocumented(module: Module, retention: Retention) -> bool:
    """One main holder, and no README, runbook or decision record."""
    return retention.status == "single" and not module.documents
