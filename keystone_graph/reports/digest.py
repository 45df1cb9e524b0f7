"""What a digest says. It has each plan only as far as its readers may know it."""

from collections.abc import Collection, Mapping, Sequence
from datetime import date
from functools import cached_property

import msgspec
from pydantic import Field

from keystone_graph.analysis.directory import Module
from keystone_graph.analysis.knowledge import evidence_of
from keystone_graph.analysis.owners import absent_owners
from keystone_graph.analysis.risk import Retentions, is_undocumented
from keystone_graph.analysis.scope import Scope
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.dates import day_of, end_of
from keystone_graph.base.results import Data, Evidence, Model
from keystone_graph.db.query import Query
from keystone_graph.memory.availability import Absence
from keystone_graph.memory.plans import Plan
from keystone_graph.memory.subscriptions import DigestState, Subscription
from keystone_graph.plans.progress import progress_of
from keystone_graph.plans.task_progress import SharedPlan, TaskProgress, narrowed
from keystone_graph.reports.risk_changes import WEEK, Before, RiskChange, risk_changes_since

MOST_LESSONS = 4

RECENT_LESSONS = Query(
    "recent_lessons",
    "Each module's change since a moment that teaches most, and which its learners had no part in.",
    """
    UNWIND $modules AS wanted
    MATCH (m:Module {id: wanted[0]})
    WITH wanted, m MATCH (m)<-[t:TOUCHES]-(pr:PR)
    WITH wanted, m, t, pr WHERE pr.at > $since
    WITH wanted, m, t, pr MATCH (pr)<-[:AUTHORED|REVIEWED]-(p:Person)
    WITH m, t, pr, sum(CASE WHEN p.id IN wanted[1] THEN 1 ELSE 0 END) AS learners
    WHERE learners = 0
    WITH m, pr, coalesce(t.credit, t.share) AS worth
    ORDER BY worth DESC, pr.at DESC, pr.id
    RETURN m.id AS module, collect(pr {.id, .title, .url, .at})[0] AS change
    """,
)


class Flagged(Model):
    """One kind of lesser risk: the modules that have it, and how that changed."""

    total: int
    new: list[str]
    mended: list[str]


class Lesson(Model):
    module: str
    pr: Evidence
    readers: list[str]
    """The names of those who are learning the module."""


class Digest(Data):
    repo: str | None
    since: date
    today: date
    plans: list[SharedPlan]
    moved: list[str]
    """The tasks that have new PRs or a new status."""
    riskier: list[RiskChange]
    recovered: list[RiskChange]
    undocumented: Flagged
    """One main holder, and nothing written."""
    absent_owner: Flagged
    """A declared code owner who is inactive or holds almost nothing."""
    lessons: list[Lesson]
    told: DigestState = Field(exclude=True)

    @property
    def is_quiet(self) -> bool:
        flags = (self.undocumented, self.absent_owner)
        late = [task for plan in self.plans for task in plan.tasks if task.is_late]
        news = (late, self.moved, self.riskier, self.recovered, self.lessons)
        return not any(news) and not any(flag.new or flag.mended for flag in flags)


class _Unmarked(Snapshot):
    """History alone. Otherwise marking someone as gone would surface their modules as new risks."""

    @cached_property
    def all_absences(self) -> Mapping[str, Absence]:
        return {}


def compose(
    snapshot: Snapshot, plans: Sequence[Plan], subscription: Subscription | None, scope: Scope
) -> Digest:
    """Starts where the subscription's last digest left off, or else a week ago."""
    public = _Unmarked(snapshot.org, snapshot.viewer)
    before = subscription.told if subscription else None
    opened = _opened(snapshot, subscription)
    since = before.covered if before else opened

    told = set(before.pairings if before else ())
    shared = [narrowed(progress_of(snapshot, plan), scope=scope) for plan in plans]
    pairings = [pairing for plan in shared for pairing in plan.tasks]
    moved = [pairing.task for pairing in pairings if _state(pairing) not in told]

    retentions = Retentions(public)
    watched = retentions.unaccepted(public.directory.modules.values())
    watched.sort(key=lambda module: module.order)
    today = [(module, retentions.today(module)) for module in watched]
    unclear = _unclear(public, before) if before else None
    risk_changes = risk_changes_since(public, since, scope, unclear=unclear)
    # Having one holder is a status too, so it changes no sooner.
    told_as = {id_: was[0] if was else "healthy" for id_, was in risk_changes.unclear.items()}
    undocumented = [
        module.id
        for module, now in today
        if is_undocumented(module, now._replace(status=told_as.get(module.id, now.status)))
    ]
    unwritten = sum(is_undocumented(one, now) for one, now in today if one.id in scope)
    absent = list(absent_owners(public, watched))
    in_scope = [module for module in watched if module.id in scope]
    risky = [one.id for one, now in today if now.status != "healthy" and one.id in scope]
    worse = {one.module for one in risk_changes.riskier}
    return Digest(
        repo=scope.name,
        since=day_of(opened),
        today=snapshot.today,
        # A plan that is over is reported once more, and then left out.
        plans=[
            plan for plan in shared if any(one.is_open or one.task in moved for one in plan.tasks)
        ],
        moved=moved,
        riskier=risk_changes.riskier,
        recovered=risk_changes.recovered,
        undocumented=_flagged(
            public, in_scope, undocumented, before.undocumented if before else None, worse
        ).model_copy(update={"total": unwritten}),
        absent_owner=_flagged(
            public, in_scope, absent, before.absent_owner if before else None, worse
        ),
        lessons=_lessons(snapshot, since, pairings, risky),
        told=DigestState(
            covered=snapshot.build.as_of,
            pairings=[*map(_state, pairings)],
            undocumented=undocumented,
            absent_owner=absent,
            unclear=msgspec.json.encode(risk_changes.unclear).decode(),
        ),
    )


def _unclear(snapshot: Snapshot, told: DigestState) -> dict[str, Before]:
    stored = msgspec.json.decode(told.unclear, type=dict[str, Before])
    return {one.id: was for id_, was in stored.items() for one in _modules_today(snapshot, id_)}


def _modules_today(snapshot: Snapshot, stored: str) -> list[Module]:
    known = snapshot.directory.modules
    return [known[stored]] if stored in known else snapshot.directory.follow_module(stored)


def _opened(snapshot: Snapshot, subscription: Subscription | None) -> int:
    now = end_of(snapshot.today) if snapshot.build.pinned else int(snapshot.org.clock())
    if subscription is None:
        return now - WEEK
    return subscription.last_posted or min(subscription.started, now - WEEK)


def _state(pairing: TaskProgress) -> str:
    """Changes whenever there is something new to say of a task."""
    facts = (pairing.status, pairing.answer, pairing.overdue, pairing.is_open)
    answers = (pairing.questions.answered, pairing.questions.confirmed) if pairing.questions else ()
    return " ".join(map(str, (pairing.task, *facts, pairing.wrote, pairing.reviewed, *answers)))


def _flagged(
    snapshot: Snapshot,
    scope: Sequence[Module],
    now: Collection[str],
    before: Collection[str] | None,
    worse: Collection[str],
) -> Flagged:
    """With nothing told before, none is called new. Losing its one holder mends no module."""
    present = set(now)
    earlier = {
        module.id
        for stored in (now if before is None else before)
        for module in _modules_today(snapshot, stored)
    }
    ids = [module.id for module in scope]
    return Flagged(
        total=len(present.intersection(ids)),
        new=[id_ for id_ in ids if id_ in present and id_ not in earlier],
        mended=[id_ for id_ in ids if id_ in earlier and id_ not in present and id_ not in worse],
    )


def _lessons(
    snapshot: Snapshot, since: int, pairings: Sequence[TaskProgress], risky: Sequence[str]
) -> list[Lesson]:
    """In the modules that someone is learning, then in those that few people know."""
    learners: dict[str, dict[str, str]] = {}
    for pairing in pairings:
        for module in pairing.modules if pairing.is_open and pairing.is_received else ():
            learners.setdefault(module, {})[pairing.successor.person] = pairing.successor.name
    learners |= {module: {} for module in risky if module not in learners}
    wanted = [[module, list(people)] for module, people in learners.items()]
    rows = snapshot.facts.read(RECENT_LESSONS, modules=wanted, since=since)
    best = {row["module"]: evidence_of(row["change"]) for row in rows}
    lessons: dict[str, Lesson] = {}
    for module, people in learners.items():
        if pr := best.get(module):
            lessons.setdefault(pr.id, Lesson(module=module, pr=pr, readers=[*people.values()]))
    return list(lessons.values())[:MOST_LESSONS]
