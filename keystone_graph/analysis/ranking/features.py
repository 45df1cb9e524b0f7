"""Finds the people who might take on a module, and describes each by a few numbers."""

from collections import defaultdict
from collections.abc import Iterable
from heapq import nlargest
from math import log, log1p, sqrt
from typing import Literal, NamedTuple

from keystone_graph.analysis.ranking.activity import MONTHS, Activity
from keystone_graph.base.paths import folder_of, split_module_id

NEARBY_CANDIDATES = (
    12  # considered from each of: what changes with it, what lies beside it, its repository
)
# Below these amounts a logarithm flattens out, so that a trace counts as next to nothing.
TRACE_OF_KNOWLEDGE = 0.03
TRACE_OF_PACE = 0.3
TRACE_OF_A_SHARE = 0.01
QUIET_WORK = 5.0  # with this much recent work of its own, a module's neighbours count half

Tie = Literal["co_changing", "beside", "repository"]  # of another module to the one in question
_Work = dict[int, float]  # by person


class Features(NamedTuple):
    """The first five are zero for someone with no such tie. See docs/figures.md."""

    knowledge: float
    months: float
    focus: float
    co_changing: float
    beside: float
    momentum: float
    absence: float


class FeatureIndex:
    """The sums that the features of a repository's modules share."""

    def __init__(self, activity: Activity) -> None:
        self.activity = activity
        self._modules = modules = activity.modules
        self._places = {at: folder_of(split_module_id(one.id)[1]) for at, one in modules.items()}
        folders = defaultdict(list)
        self._done: dict[int, list[tuple[float, int]]] = defaultdict(list)  # work and its module
        for node, place in self._places.items():
            folders[place].append(node)
            for person, work in modules[node].recent.items():
                self._done[person].append((work, node))
        for done in self._done.values():
            done.sort(reverse=True)
        self._work = {node: sum(module.recent.values()) for node, module in modules.items()}
        self._in_folder = {place: self._recent(nodes) for place, nodes in folders.items()}
        self._folder_work = {place: sum(work.values()) for place, work in self._in_folder.items()}
        self._folder_busiest = {place: self._most(work) for place, work in self._in_folder.items()}
        self._busiest = self._most(self._recent(modules))

    def features(self, node: int) -> dict[int, Features]:
        """For the active people with any tie to the module, in the order of their ids."""
        module, place = self._modules[node], self._places[node]
        co_changing = self._co_changing(node)
        quiet = 1 / (1 + self._work[node] / QUIET_WORK)
        in_folder = self._in_folder[place]
        trace_beside = TRACE_OF_A_SHARE * _padded(self._folder_work[place] - self._work[node])
        people = {
            *module.known,
            *self._most(co_changing),
            *self._folder_busiest[place],
            *self._busiest,
        }
        found = {}
        for person in self._by_id(people):
            recent, own = module.recent.get(person, 0), self.activity.people[person]
            usual_pace = own.known * self.activity.usual_pace
            found[person] = Features(
                log1p(module.known.get(person, 0) / TRACE_OF_KNOWLEDGE),
                module.months.get(person, 0) / MONTHS,
                sqrt(recent / (own.recent + 1)),
                quiet * log1p(co_changing.get(person, 0) / TRACE_OF_A_SHARE),
                log1p((in_folder.get(person, 0) - recent) / trace_beside),
                log((own.pace + TRACE_OF_PACE) / (usual_pace + TRACE_OF_PACE)),
                log1p(own.days_since / 7),
            )
        return found

    def via(self, person: int, node: int, tie: Tie) -> int:
        """The other module that gives someone the most of a tie which they have to this one."""
        if tie == "co_changing":
            scales = self._scales(node)
            return max(scales, key=lambda at: scales[at] * self._modules[at].recent.get(person, 0))
        others = (at for _, at in self._done[person] if at != node)
        return next(
            at for at in others if tie != "beside" or self._places[at] == self._places[node]
        )

    def _scales(self, node: int) -> dict[int, float]:
        """What a unit of work counts in each module that changes with this one."""
        near = self._modules[node].near
        total = sum(near.values()) or 1
        return {at: weight / total / _padded(self._work[at]) for at, weight in near.items()}

    def _co_changing(self, node: int) -> _Work:
        """Each person's part of the recent work in the modules that change with this one."""
        parts: _Work = defaultdict(float)
        for other, scale in self._scales(node).items():
            for person, work in self._modules[other].recent.items():
                parts[person] += work * scale
        return parts

    def _recent(self, nodes: Iterable[int]) -> _Work:
        total: _Work = defaultdict(float)
        for node in nodes:
            for person, amount in self._modules[node].recent.items():
                total[person] += amount
        return total

    def _most(self, work: _Work) -> list[int]:
        return nlargest(NEARBY_CANDIDATES, self._by_id(work), key=work.__getitem__)

    def _by_id(self, people: Iterable[int]) -> list[int]:
        """So that a tie does not fall to a node's number, which differs from build to build."""
        return sorted(people, key=lambda person: self.activity.people[person].id)


def _padded(work: float) -> float:
    """As a denominator, so that all of very little work is not a large part."""
    return work + 0.5
