"""How today's modules stood at past moments.

Decay shrinks everyone's knowledge alike, so the shares of a moment are those of the work up to it.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple
from weakref import WeakKeyDictionary

from keystone_graph.analysis.directory import Directory, Module
from keystone_graph.analysis.risk import Status, status_of
from keystone_graph.analysis.snapshot import NOT_OURS, Snapshot
from keystone_graph.analysis.work_log import NOBODY, WorkLog, person_nodes, read_work_logs
from keystone_graph.base.settings import DAY

_read: WeakKeyDictionary[Directory, tuple[Mapping[str, WorkLog], Mapping[str, int]]] = (
    WeakKeyDictionary()
)


class Moment(NamedTuple):
    at: float
    active: set[int]  # the nodes of those whose knowledge was retained


class Verdict(NamedTuple):
    status: Status
    retained: float
    largest: list[float]  # the shares of the first two active holders


class Past:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        if snapshot.directory not in _read:
            logs = read_work_logs(snapshot.facts, snapshot.build.as_of, snapshot.rules)
            _read[snapshot.directory] = logs, person_nodes(snapshot.facts)
        self._logs, self._nodes = _read[snapshot.directory]

    def moment(self, at: float, without: Collection[str] = (), grace_days: int = 0) -> Moment:
        """Who was active is read from the history, less outsiders and `without`."""
        end = min(at, self._snapshot.build.as_of)
        start = end - (self._snapshot.rules.active_days + grace_days) * DAY
        active: set[int] = set()
        for log in self._logs.values():
            active.update(log.people[bisect_left(log.times, start) : bisect_right(log.times, end)])
        people = self._snapshot.directory.people
        for person, node in self._nodes.items():
            if person in without or people[person].standing in NOT_OURS:
                active.discard(node)
            elif start <= people[person].last <= end:
                active.add(node)  # their last change may have earned nothing, and so be in no log
        return Moment(at, active - {NOBODY})

    def changed_since(self, moment: Moment) -> Iterator[str]:
        """Any other module stood then as it stands now."""
        now = {node for person, node in self._nodes.items() if self._snapshot.is_active(person)}
        flipped = now ^ moment.active
        for module, log in self._logs.items():
            if log.times[-1] > moment.at or not flipped.isdisjoint(log.people):
                yield module

    def with_each_change(self, module: Module, moments: Sequence[Moment]) -> list[Moment]:
        """Those moments, and between them one after each change to the module."""
        times, found = self._logs[module.id].times, [moments[0]]
        for earlier, later in pairwise(moments):
            between = times[bisect_right(times, earlier.at) : bisect_left(times, later.at)]
            found += [*(Moment(at, later.active) for at in dict.fromkeys(between)), later]
        return found

    def verdicts(self, module: Module, moments: Sequence[Moment]) -> Iterator[Verdict | None]:
        """For moments in order of time. None where it had too little history to judge."""
        log, done = self._logs[module.id], 0
        scores: dict[int, float] = defaultdict(float)
        for at, active in moments:
            if log.judged_from is None or at < log.judged_from:
                yield None
                continue
            end = bisect_right(log.times, at)
            for person, score in zip(log.people[done:end], log.scores[done:end], strict=True):
                scores[person] += score
            done = end
            if not module.unheld:
                scores.pop(NOBODY, None)
            if not (total := sum(scores.values())):
                yield None
                continue
            held = sorted([scores[person] for person in scores if person in active], reverse=True)
            retained, largest = min(1.0, sum(held) / total), [one / total for one in held[:2]]
            yield Verdict(status_of(retained, largest, self._snapshot.rules), retained, largest)
