"""Whether the modules that a departure would break, by Keystone's account, really stalled."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from keystone_graph.analysis.ranking.activity import Activity
from keystone_graph.analysis.risk import BROKEN, status_of
from keystone_graph.backtest.cuts import YEAR, Cut, departed, work_by_module
from keystone_graph.base.results import Model
from keystone_graph.base.settings import Rules

STALLED_BELOW = 0.5  # of its part of the repository's work in the year before
LEAST_WORK = 3.0  # in that year; a module that was already still cannot stall


class StallCase(NamedTuple):
    """A module of which someone who really left held enough to matter."""

    retained: float
    breaks: bool
    stalled: bool


class Stalls(Model):
    cases: int
    auc: float | None
    """The chance that, of a module that stalled and one that did not, the first retained less."""
    broken: int
    """The cases that a what-if would have called orphaned or fragile."""
    stalled_if_broken: float | None
    stalled_otherwise: float | None


def stall_cases(cut: Cut, activity: Activity, rules: Rules) -> list[StallCase]:
    past, leavers = cut.past, departed(cut, rules)
    if not leavers or cut.next_year is None:
        return []
    last_year = takewhile(lambda change: change.at > past.as_of - YEAR, past.changes)
    before, after = work_by_module(change.touches for change in last_year), cut.next_year()
    growth = sum(after.values()) / (sum(before.values()) or 1)
    cases = []
    for at, work in sorted(before.items()):
        module = activity.modules[at]
        if work < LEAST_WORK or not module.total or past.modules[at].kind not in ("code", "ci"):
            continue
        lost = sum(module.known.get(person, 0) for person in leavers) / module.total
        if lost >= rules.leaver_share and growth:
            retained = sum(module.known.values()) / module.total - lost
            breaks = status_of(retained, [], rules) in BROKEN
            cases.append(StallCase(retained, breaks, after[at] < STALLED_BELOW * growth * work))
    return cases


def score_stalls(cases: Sequence[StallCase]) -> Stalls:
    stalled = [case.retained for case in cases if case.stalled]
    kept_going = sorted(case.retained for case in cases if not case.stalled)
    # Each pair in the right order counts one, and a tie a half.
    wrong = sum(bisect_left(kept_going, one) + bisect_right(kept_going, one) for one in stalled) / 2
    pairs = len(stalled) * len(kept_going)

    def rate(breaks: bool) -> float | None:
        alike = [case.stalled for case in cases if case.breaks == breaks]
        return sum(alike) / len(alike) if alike else None

    return Stalls(
        cases=len(cases),
        auc=1 - wrong / pairs if pairs else None,
        broken=sum(case.breaks for case in cases),
        stalled_if_broken=rate(True),
        stalled_otherwise=rate(False),
    )
