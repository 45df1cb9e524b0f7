"""What a number of planned PRs would do for a module."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple, Protocol

from keystone_graph.analysis.directory import Module
from keystone_graph.analysis.risk import DIGITS, status_of
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.dates import end_of
from keystone_graph.base.settings import Rules
from keystone_graph.memory.plans import Plan, PlannedModule
from keystone_graph.memory.review_log import ModuleAtRisk, ReviewRequest

MOST_PRS = 9_999
LONGEST_WAIT_DAYS = 3650
REVIEWED_ONE_IN = 4


class TaskSize(Protocol):
    @property
    def successor(self) -> str: ...
    @property
    def mentor(self) -> str | None: ...
    @property
    def write(self) -> int: ...
    @property
    def review(self) -> int: ...


class DraftTask(NamedTuple):
    successor: str
    mentor: str | None
    write: int
    review: int


class Batch(NamedTuple):
    author: str | None
    reviewers: list[str]
    prs: int


def planned_prs(duties: Sequence[TaskSize], reviews_count: bool) -> list[Batch]:
    """The PRs behind the one or two tasks of a module.

    The mentor reviews what a successor writes. Two successors review each other, and any further
    PRs to review are the mentor's. So the mentor's knowledge grows too, and is counted.
    """
    batches = []
    for duty in duties:
        partner = next((other for other in duties if other is not duty), None)
        mentor = [duty.mentor] if duty.mentor and reviews_count else []
        crossed = min(duty.write, partner.review) if partner else 0
        if partner:
            batches.append(Batch(duty.successor, [partner.successor, *mentor], crossed))
        batches.append(Batch(duty.successor, mentor, duty.write - crossed))
        further = duty.review - (partner.write if partner else 0)
        batches.append(Batch(duty.mentor, [duty.successor], further))
    return [batch for batch in batches if batch.prs > 0]


def merge_time(request: ReviewRequest) -> int:
    """Planned PRs are dated to the middle of the horizon."""
    return (request.began + end_of(request.due)) // 2


def prs_allowed(seen: int, request: ReviewRequest, rules: Rules) -> int:
    """Of a module that has `seen` so many lately. Tasks that go on in it take their part."""
    running = request.swap.running if request.swap else 0
    return seen * request.days // rules.pace_days // (1 + running)


def target_of(duty: TaskSize, weight: float, rules: Rules) -> float:
    return weight * (duty.write + rules.review_weight * duty.review)


def is_lone(retained: float, shares: list[float], rules: Rules) -> bool:
    """Whether the largest of those who stay is their one main holder, however little they hold."""
    scaled = [share / retained for share in shares[:2]] if retained else []
    return status_of(1.0, scaled, rules) == "single"


def counts_reviews(snapshot: Snapshot, module: Module) -> bool:
    """No reviews are planned where the history could never show them."""
    recorded = any(repo.reviewed for repo in snapshot.build.repos if repo.name == module.repo)
    return recorded and snapshot.rules.review_weight > 0


@dataclass(frozen=True)
class Projection:
    retained: float
    lone: bool  # a successor is the one main holder among those who stay
    growth: float  # everyone's knowledge, over what it is today


@dataclass(frozen=True)
class Forecast:
    """The Planner's arithmetic, in parts of the module's present knowledge."""

    module: Module
    exposure: ModuleAtRisk
    request: ReviewRequest
    rules: Rules
    as_of: int
    reviews_count: bool

    @property
    def weight(self) -> float:
        """The part of one of its recent PRs that lay in the module. Progress counts in these."""
        return self.module.recent_work / (self.module.recent or 1)

    def takeovers(self, successors: Sequence[str], prs: int) -> list[DraftTask]:
        """Shares the PRs out. Of two successors, the one who knows less writes the odd one."""
        mentor = self.exposure.mentor
        if len(successors) == 1:
            review = prs // REVIEWED_ONE_IN if mentor and self.reviews_count else 0
            return [DraftTask(successors[0], mentor, prs - review, review)]
        ahead = max(successors, key=lambda person: self.exposure.holders.get(person, 0), default="")
        writes = [prs // 2 if person == ahead else prs - prs // 2 for person in successors]
        return [
            DraftTask(person, mentor, write, (prs - write) * self.reviews_count)
            for person, write in zip(successors, writes, strict=True)
        ]

    def projection(self, successors: Sequence[str], prs: int) -> Projection:
        earned = self.module.recent_credit / (self.module.recent or 1)
        part = earned * self._boost(merge_time(self.request)) / self.module.total
        gains: dict[str | None, float] = defaultdict(float)
        for batch in planned_prs(self.takeovers(successors, prs), self.reviews_count):
            gains[batch.author] += part * batch.prs
            for person in batch.reviewers:
                gains[person] += part * batch.prs * self.rules.review_weight
        whole, holders = 1 + sum(gains.values()), dict(self.exposure.holders)
        retained = self.exposure.retained
        for who, gain in gains.items():
            if who and who not in self.exposure.without:
                holders[who] = holders.get(who, 0) + gain
                retained += gain
        shares = sorted((share / whole for share in holders.values()), reverse=True)
        leads = prs > 0 and max(holders, key=holders.__getitem__) in successors
        return Projection(
            retained / whole, leads and is_lone(retained / whole, shares, self.rules), whole
        )

    def needed(self, successors: Sequence[str]) -> int | None:
        """The fewest PRs that reach the aim."""
        if not self.module.recent:
            return None

        def reaches(prs: int) -> bool:
            return (
                round(self.projection(successors, prs).retained, DIGITS) >= self.rules.fragile_below
            )

        fewest = bisect_left(range(MOST_PRS + 1), True, key=reaches)
        return fewest if fewest <= MOST_PRS else None

    def aim_on(self, projection: Projection) -> date | None:
        """If the module keeps its pace after the due date, and those who stay write all of it."""
        aim, due = self.rules.fragile_below, self.request.due
        if not self.module.recent or aim >= 1 or projection.retained >= aim:
            return None
        lacking = projection.growth * (aim - projection.retained) / (1 - aim) * self.module.total
        daily = self.module.recent_credit / self.rules.pace_days * self._boost(end_of(due))
        decay = math.log(2) / self.rules.half_life_days
        days = math.ceil(math.log1p(lacking * decay / daily) / decay)
        return due + timedelta(days) if days <= LONGEST_WAIT_DAYS else None

    def _boost(self, moment: int) -> float:
        """Work to come counts for more than today's, which will have decayed by then."""
        return math.pow(2, (moment - self.as_of) / self.rules.half_life)


def covers_today(plan: Plan, rules: Rules) -> list[PlannedModule]:
    """With a new forecast where a module lost one of its two tasks to an erasure."""
    covers = {cover.module: cover for cover in plan.covers}
    for lost in plan.lost_tasks:
        cover, left = covers.get(lost.module), plan.takeovers_in(lost.module)
        # A swap since then has made a forecast of its own.
        if cover and (lost.write or lost.review) and len(left) == 1 and lost.after == cover.after:
            size = DraftTask("(erased)", left[0].mentor, lost.write, lost.review)
            covers[lost.module] = without_task(cover, left[0], size, rules)
    return list(covers.values())


def without_task(
    cover: PlannedModule, left: TaskSize, lost: TaskSize, rules: Rules
) -> PlannedModule:
    """The first forecast gives what one PR is worth, so this one rests on the same history."""

    def gains(tasks: Sequence[TaskSize]) -> tuple[float, float, float]:
        """In PRs: everyone's, that of those who stay, and the remaining successor's."""
        gained: dict[str | None, float] = defaultdict(float)
        for batch in planned_prs(tasks, bool(left.review or lost.review)):
            gained[batch.author] += batch.prs
            for person in batch.reviewers:
                gained[person] += batch.prs * rules.review_weight
        staying = sum(gain for who, gain in gained.items() if who and who not in cover.without)
        return sum(gained.values()), staying, gained[left.successor]

    everyone, staying, _ = gains([left, lost])
    if cover.after == cover.before or staying == cover.after * everyone:
        return cover
    worth = (cover.after - cover.before) / (staying - cover.after * everyone)
    everyone, staying, own = gains([left])
    whole = 1 + worth * everyone
    after = (cover.before + worth * staying) / whole
    share = worth * own / whole
    return cover.model_copy(
        update={
            "after": after,
            "reach": "full" if round(after, DIGITS) >= rules.fragile_below else "partial",
            "lone": share > after - share and is_lone(after, [share, after - share], rules),
            "needed": None,
            "aim_on": None,
        }
    )
