"""Measures what the check's advice would have done, beside a random reviewer and the top expert.

All three act on the same PRs and add as many people, so they differ only in whom they name.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from statistics import fmean

from msgspec.structs import replace

from keystone_graph.analysis.risk import status_of
from keystone_graph.backtest.advice import Advice, advise, last_seen, period_ends
from keystone_graph.backtest.cuts import Replay, Work, credits_of
from keystone_graph.backtest.past_repo import PastChange, PastRepo
from keystone_graph.base.collector import gc_paused
from keystone_graph.base.file_roles import is_code
from keystone_graph.base.results import Model
from keystone_graph.base.settings import DAY, Rules
from keystone_graph.memory.org import Org

METHODS = {"keystone": "Keystone", "random": "Random member", "top_expert": "Top expert"}
LATEST = 200


class Outcome(Model):
    """Risk is averaged over the ends of the periods. Each fall is a part of the real figure."""

    modules_at_risk: float
    modules_fall: float = 0
    files_at_risk: float
    """Files of code that at most one active person has written or reviewed."""
    files_fall: float = 0
    reviews: int
    extra_reviews: float = 0
    gini: float
    """Of all reviews, over those who were members: 0 is even, and 1 is all on one person."""
    most_added: int = 0
    """The most reviews that the advice gave to one person."""


class Routing(Model):
    prs: int
    spoke: int
    """The PRs on which the check had a finding, before any cap."""
    latest: int
    spoke_in_latest: int
    actual: Outcome
    added: dict[str, Outcome]
    """By method, with the person joining the real reviewers."""
    swapped: dict[str, Outcome]
    """By method, with the person in place of the real reviewer who had the most reviews."""


def replay_routing(replay: Replay, org: Org) -> Routing | None:
    """None for a history that is too short, or does not record its reviewers."""
    with gc_paused():
        past = replay.past_at(int(org.clock()))
        if past is None:
            return None
        past.as_of = past.changes[0].at
        if not (ends := period_ends(past)):
            return None
        return measure(past, ends, advise(past, ends, org), org.rules)


def measure(past: PastRepo, ends: Sequence[int], advice: Sequence[Advice], rules: Rules) -> Routing:
    active = {
        end: {
            one for one, at in last_seen(past, end).items() if at >= end - rules.active_days * DAY
        }
        for end in ends[1:]
    }

    def outcome(method: str | None, swap: bool = False) -> Outcome:
        return _World(past, rules, method, swap).run(ends, advice, active)

    actual = outcome(None)

    def beside_actual(one: Outcome) -> Outcome:
        one.modules_fall = _fall(actual.modules_at_risk, one.modules_at_risk)
        one.files_fall = _fall(actual.files_at_risk, one.files_at_risk)
        one.extra_reviews = (one.reviews - actual.reviews) / actual.reviews
        return one

    return Routing(
        prs=len(advice),
        spoke=sum(bool(one.findings) for one in advice),
        latest=len(advice[-LATEST:]),
        spoke_in_latest=sum(bool(one.findings) for one in advice[-LATEST:]),
        actual=actual,
        added={method: beside_actual(outcome(method)) for method in METHODS},
        swapped={method: beside_actual(outcome(method, swap=True)) for method in METHODS},
    )


def gini(amounts: Iterable[int]) -> float:
    ordered = sorted(amounts)
    spread = sum((2 * rank - len(ordered) + 1) * one for rank, one in enumerate(ordered))
    return spread / (len(ordered) * sum(ordered) or 1)


def _fall(before: float, after: float) -> float:
    return (before - after) / before if before else 0


class _World:
    """Who knows what under one method, by the arithmetic of a sync."""

    def __init__(self, past: PastRepo, rules: Rules, method: str | None, swap: bool) -> None:
        self._past, self._rules, self._method, self._swap = past, rules, method, swap
        self._known: dict[int, Work] = defaultdict(lambda: defaultdict(float))
        self._changes, self._live = Counter[int](), set[int]()
        self._knowers: dict[str, set[int]] = defaultdict(set)
        self._code = {
            path
            for path, at in past.files.items()
            if past.modules[at].kind == "code" and is_code(path)
        }
        self._reviews, self._added = Counter[int](), Counter[int]()
        self._random = random.Random(0)

    def run(
        self, ends: Sequence[int], advice: Sequence[Advice], active: Mapping[int, set[int]]
    ) -> Outcome:
        for change in self._past.changes:
            if change.at <= ends[0]:
                self._learn(change)
        modules, files = [], []
        for start, end in pairwise(ends):
            for one in advice:
                if start < one.change.at <= end:
                    self._learn(change := self._reviewed(one))
                    self._reviews.update(change.reviewers)
            modules.append(sum(self._is_at_risk(module, active[end]) for module in self._live))
            files.append(sum(len(people & active[end]) <= 1 for people in self._knowers.values()))
        members = {person for one in advice for person in one.members}
        return Outcome(
            modules_at_risk=fmean(modules),
            files_at_risk=fmean(files),
            reviews=self._reviews.total(),
            gini=gini(self._reviews[person] for person in members),
            most_added=max(self._added.values(), default=0),
        )

    def _reviewed(self, advice: Advice) -> PastChange:
        change = advice.change
        if not (self._method and advice.added):
            return change
        named = advice.added
        if self._method != "keystone":
            free = [
                one for one in advice.members if one not in (*change.authors, *change.reviewers)
            ]
            self._random.shuffle(free)
            if self._method == "top_expert":
                free.sort(key=lambda person: -self._expertise(person, change))
            named = free[: len(named)]
        self._added.update(named)
        busiest = sorted(change.reviewers, key=lambda person: -self._reviews[person])
        kept = busiest[len(named) :] if self._swap else busiest
        return replace(change, reviewers=[*dict.fromkeys([*kept, *named])])

    def _expertise(self, person: int, change: PastChange) -> float:
        return sum(one.share * self._known[one.module].get(person, 0) for one in change.touches)

    def _learn(self, change: PastChange) -> None:
        # Decay to any one day gives the same shares.
        decay = 0.5 ** ((self._past.as_of - change.at) / self._rules.half_life)
        for touch in change.touches:
            self._changes[touch.module] += 1
            if touch.live and self._past.modules[touch.module].kind in ("code", "ci"):
                self._live.add(touch.module)
            for person, weight in credits_of(change, self._rules):
                self._known[touch.module][person] += weight * touch.credit * decay
        for path in self._code.intersection(change.files):
            self._knowers[path].update(change.authors, change.reviewers)

    def _is_at_risk(self, module: int, active: set[int]) -> bool:
        known = self._known[module]
        total = sum(known.values())
        if self._changes[module] < self._rules.min_changes or not total:
            return False
        shares = sorted((known[one] / total for one in known.keys() & active), reverse=True)
        return status_of(sum(shares), shares, self._rules) != "healthy"
