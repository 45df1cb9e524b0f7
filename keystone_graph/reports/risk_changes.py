"""Modules that became risky or recovered since some moment, once that is clear.

A change is measured from the last status that was clear, so small steps add up.
"""

from collections.abc import Mapping
from typing import get_args

from keystone_graph.analysis.directory import Module
from keystone_graph.analysis.risk import Retentions, Status, status_of
from keystone_graph.analysis.scope import EVERYWHERE, Scope
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.dates import day_of
from keystone_graph.base.results import Model
from keystone_graph.base.settings import DAY
from keystone_graph.reports.past import Moment, Past, Verdict

WEEK = 7 * DAY
MARGIN = 0.1  # how far past a line a share must be, since one change can move it almost so far
GRACE_DAYS = 7  # for someone who has only just stopped counting as active
LASTING_WEEKS = 4  # after which a change is clear, however slight
REPLAYED_WEEKS = 8  # to find the last clear status, where no digest has kept it

_WORST_FIRST: tuple[Status, ...] = get_args(Status)

Before = tuple[Status, float] | None  # with what was retained; None if it could not be judged


class RiskChange(Model):
    module: str
    status: Status
    retained: float
    status_before: Status | None
    """From before the change began. None if it had too little history to judge."""
    retained_before: float | None


class RiskChanges(Model):
    riskier: list[RiskChange]
    """The worst and most important first."""
    recovered: list[RiskChange]
    unclear: dict[str, Before]
    """The last clear status of each module that has another today, but not yet clearly."""


def risk_changes_since(
    snapshot: Snapshot,
    since: float,
    scope: Scope = EVERYWHERE,
    *,
    departures: bool = False,
    unclear: Mapping[str, Before] | None = None,
) -> RiskChanges:
    """A new risk in someone's modules dates their going, so that shows only with `departures`.

    `unclear` is what was left so at `since`, if that is known.
    """
    judge, retentions = _Judge(snapshot, departures), Retentions(snapshot)
    kept, replayed = unclear or {}, REPLAYED_WEEKS if unclear is None else 0
    times = [since - WEEK * back for back in range(replayed, -1, -1)]
    moved = {*judge.past.changed_since(judge.moment(times[0])), *kept}
    moved.update(judge.past.changed_since(judge.moment(since)))
    known = snapshot.directory.modules
    modules = (known[id_] for id_ in sorted(moved) if id_ in known and id_ in scope)
    found = RiskChanges(riskier=[], recovered=[], unclear={})
    for module in sorted(retentions.unaccepted(modules), key=lambda one: one.order):
        before = kept[module.id] if module.id in kept else judge.last_clear(module, times)
        status, retained = before or (None, None)
        today = retentions.today(module)
        now = Verdict(today.status, today.retained, [share for _, share in today.holders[:2]])
        if not (rise := _rank(now.status) - _rank(status)):
            continue
        if not judge.is_clear(module, status, now):
            found.unclear[module.id] = before
            continue
        then = next(judge.past.verdicts(module, [judge.moment(since)])) if replayed else None
        if then and (_rank(now.status) - _rank(then.status)) * rise > 0:
            status, retained = then.status, then.retained  # as an answer on that day had it
        (found.recovered if rise > 0 else found.riskier).append(
            RiskChange(
                module=module.id,
                status=now.status,
                retained=now.retained,
                status_before=status,
                retained_before=retained,
            )
        )
    found.riskier.sort(key=lambda change: _rank(change.status))
    return found


def _rank(status: Status | None) -> int:
    return _WORST_FIRST.index(status or "healthy")


class _Judge:
    """A time of None is today."""

    def __init__(self, snapshot: Snapshot, departures: bool) -> None:
        self._snapshot, self.past = snapshot, Past(snapshot)
        self._left = {one: departures and snapshot.absences[one].day for one in snapshot.gone}
        self._moments: dict[tuple[float | None, int], Moment] = {}

    def moment(self, at: float | None, grace_days: int = 0) -> Moment:
        if (at, grace_days) not in self._moments:
            gone = [
                one for one, day in self._left.items() if at is None or not day or day <= day_of(at)
            ]
            when = self._snapshot.build.as_of if at is None else at
            self._moments[at, grace_days] = self.past.moment(when, gone, grace_days)
        return self._moments[at, grace_days]

    def last_clear(self, module: Module, times: list[float]) -> Before:
        """As weekly digests at those times would have left it."""
        clear, *later = self.past.verdicts(module, [*map(self.moment, times)])
        for at, verdict in zip(times[1:], later, strict=True):
            status = clear.status if clear else None
            if verdict and (
                _rank(verdict.status) == _rank(status) or self.is_clear(module, status, verdict, at)
            ):
                clear = verdict
        return (clear.status, clear.retained) if clear else None

    def is_clear(
        self, module: Module, before: Status | None, now: Verdict, at: float | None = None
    ) -> bool:
        """Whether it is well past the line, or has stayed past it."""
        lenient = next(self.past.verdicts(module, [self.moment(at, GRACE_DAYS)])) or now
        if (before or "healthy") not in self._near(now) | self._near(lenient):
            return True
        end = min(self.moment(at).at, self._snapshot.build.as_of)
        weeks = [self.moment(end - WEEK * back) for back in range(LASTING_WEEKS, -1, -1)]
        lately = self.past.verdicts(module, self.past.with_each_change(module, weeks))
        return all(one and _rank(one.status) != _rank(before) for one in lately)

    def _near(self, verdict: Verdict) -> set[Status]:
        """The statuses that it would have if it stood a little better or worse."""
        # Whether one holder is alone is a matter of parts of what is retained.
        first, second = (one / (verdict.retained or 1) for one in [*verdict.largest, 0, 0][:2])
        return {
            status_of(kept, [kept * (first + lead), kept * (second - lead)], self._snapshot.rules)
            for kept in (verdict.retained - MARGIN, verdict.retained, verdict.retained + MARGIN)
            for lead in (-MARGIN, MARGIN)
        }
