"""Judges each task: a pairing from the PRs merged since it began, others from what people confirm.

What comes out is a knowledge-sharing plan, fit for a successor, a digest or a channel: its types
have no place for who is leaving, or for what would be retained without anyone. The due date may be
a last day, so it is for judging only: no card or JSON gives it.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import accumulate
from typing import Literal

from pydantic import Field

from keystone_graph.analysis.knowledge import evidence_of, named
from keystone_graph.analysis.risk import DIGITS
from keystone_graph.analysis.scope import EVERYWHERE, Scope
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.dates import day_of
from keystone_graph.base.results import Data, Evidence, Model, Named
from keystone_graph.db.database import Row
from keystone_graph.db.query import Query
from keystone_graph.memory.plans import Item, Plan, PlanState, Task, TaskKind, TaskState
from keystone_graph.memory.questions import Question, questions_of

ON_TRACK = 0.75
LISTED_PRS = 20
LISTED_OTHERS = 3

ProgressStatus = Literal[
    "not started", "on track", "behind", "stalled", "done", "unverifiable", "removed"
]
Cause = Literal["quiet", "elsewhere"]

MERGED_SINCE = Query(
    "merged_since",
    "The changes to some modules after a moment, with who wrote and reviewed them.",
    """
    UNWIND $modules AS id
    MATCH (m:Module {id: id})
    WITH m MATCH (m)<-[t:TOUCHES]-(pr) WHERE pr.at > $since
    WITH m, t, pr MATCH (pr)<-[r:AUTHORED|REVIEWED]-(p:Person)
    WITH m, t, pr, p, r.weight AS weight, type(r) = 'AUTHORED' AS wrote
    WHERE NOT wrote OR t.authors IS NULL OR p.id IN t.authors
    RETURN m.id AS module, t.share AS share, coalesce(t.live, true) AS live, pr.id AS id,
           pr.title AS title, pr.url AS url, pr.at AS at,
           collect([p.id, CASE WHEN wrote THEN coalesce(1.0 / size(t.authors), weight)
                          ELSE weight END, wrote]) AS people
    """,
)


class Contributor(Named):
    prs: int
    evidence: list[Evidence]


class Point(Model):
    day: date
    progress: float


class Leave(Model):
    start: date | None
    end: date | None


class QuestionCount(Model):
    asked: int
    """Without those that were skipped."""
    answered: int
    """Confirmed ones too."""
    confirmed: int


class Pairing(Model):
    """A task of any kind, and how it stands."""

    task: str
    kind: TaskKind = "pairing"
    is_seat: bool = Field(True, exclude=True)
    title: str = ""
    items: list[Item] = Field(default_factory=list)
    questions: QuestionCount | None = None
    signed_off: bool = False
    """A person marked it as done."""
    module: str
    """As it is called today. `modules` has its parts, if it has split."""
    modules: list[str]
    planned_as: str | None = None
    """Its name in the plan, if it has since moved or become part of a larger module."""
    successor: Named
    mentor: Named | None
    write: int
    review: int
    reading: list[Evidence]
    start: date
    due: date = Field(exclude=True)
    answer: TaskState
    status: ProgressStatus
    """unverifiable: a walkthrough with no week, not signed off. removed: deleted or retired."""
    progress: float
    """Knowledge gained since the start, over the target. It can pass 1."""
    wrote: int
    reviewed: int
    prs: list[Evidence]
    """The newest of those."""
    done_on: date | None
    overdue: bool
    cause: Cause | None
    """Why it lags: the module was quiet, or its work went elsewhere."""
    missed: int
    """The module's PRs that others wrote: since the last gain if it has stalled, else in all."""
    merged: int = 0
    """All the module's PRs since the task began…"""
    by_mentor: int = 0
    """…and those that its mentor wrote."""
    went_to: list[Contributor]
    covered_by: Contributor | None
    """Someone outside the pairing who has gained all that the task asked for."""
    points: list[Point]
    away: Leave | None = Field(None, exclude=True)
    """For a planner in private: leave of its successor that falls before its date."""

    @property
    def is_received(self) -> bool:
        """False while nobody takes its module, so that it is the mentor's alone."""
        return self.successor != self.mentor

    @property
    def is_open(self) -> bool:
        """Whether it still takes up room with its successor."""
        lapsed = self.status == "unverifiable" and self.overdue
        ended = self.status in ("done", "removed") or self.answer == "declined"
        return not (lapsed or ended or self.covered_by)


class SharedPlan(Data):
    plan: str
    state: PlanState
    start: date
    due: date = Field(exclude=True)
    today: date
    pairings: list[Pairing]
    """The tasks that make someone a module's successor."""
    other_tasks: list[Pairing] = Field(default_factory=list)

    @property
    def tasks(self) -> list[Pairing]:
        return [*self.pairings, *self.other_tasks]


@dataclass
class _Change:
    row: Row
    share: float = 0  # of its files, in the task's modules
    live: bool = False  # it changed their own code
    gains: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    authors: set[str] = field(default_factory=set)

    def gain(self, person: str) -> float:
        return self.gains.get(person, 0)

    def cited_for(self, person: str) -> Evidence:
        return evidence_of(self.row, "authored" if person in self.authors else "reviewed")


def progress_of(snapshot: Snapshot, plan: Plan) -> SharedPlan:
    """Without the tasks in repositories that the viewer may not see."""
    shows = snapshot.records.shows_task
    seats = [task for task in plan.tasks if shows(task)]
    extras = [task for task in plan.extras if not task.omitted and shows(task)]
    modules = {task.id: modules_of(snapshot, task) for task in (*seats, *extras)}
    asks = any(task.kind == "questions" for task in extras)
    questions = questions_of(snapshot.org, plan.id) if asks else []
    rows = snapshot.facts.read(
        MERGED_SINCE,
        modules={module for ids in modules.values() for module in ids},
        since=min((task.began for task in plan.tasks), default=plan.began),
    )

    def judged(task: Task) -> Pairing:
        own = modules[task.id]
        changes = _changes(rows, own, task.began) if task.kind == "pairing" else []
        pairing = _judge(snapshot, plan, task, own, changes)
        return _with_confirmations(snapshot, task, pairing, questions)

    return SharedPlan(
        plan=plan.id,
        state=plan.state,
        start=plan.start,
        due=plan.due,
        today=snapshot.today,
        pairings=[*map(judged, seats)],
        other_tasks=[*map(judged, extras)],
    )


def modules_of(snapshot: Snapshot, about: Task | Question) -> list[str]:
    found = snapshot.directory.follow_module(about.module, about.apart) if about.module else []
    return [one.id for one in found if one.mark != "retired"]


def questions_for(snapshot: Snapshot, task: Task, questions: Iterable[Question]) -> list[Question]:
    modules = set(modules_of(snapshot, task))
    return [one for one in questions if not modules.isdisjoint(modules_of(snapshot, one))]


def narrowed(
    plan: SharedPlan, *, person: str | None = None, scope: Scope = EVERYWHERE
) -> SharedPlan:
    """Only one successor's tasks, or those in a scope."""

    def kept(tasks: Sequence[Pairing]) -> list[Pairing]:
        return [
            one
            for one in tasks
            if (person is None or (person == one.successor.person and one.is_received))
            and (
                any(module in scope for module in one.modules or [one.module])
                if one.module
                else scope.name is None
            )
        ]

    return plan.model_copy(
        update={"pairings": kept(plan.pairings), "other_tasks": kept(plan.other_tasks)}
    )


def named_today(snapshot: Snapshot, stored: str) -> Named:
    person = snapshot.directory.follow_person(stored)
    return named(snapshot, person.id) if person else Named(person=stored, name=stored)


def progress_status(
    progress: float, elapsed: float, idle_days: int, stall_days: int
) -> ProgressStatus:
    """`elapsed` is the part of the time gone by; `idle_days` count from the last gain or start."""
    if round(progress, DIGITS) >= 1:
        return "done"
    if idle_days >= stall_days:
        return "stalled"
    if not progress:
        return "not started"
    return "on track" if round(progress - ON_TRACK * elapsed, DIGITS) >= 0 else "behind"


def _changes(rows: Iterable[Row], modules: Collection[str], since: int) -> list[_Change]:
    """Oldest first. A PR to two parts of a module that has split is one change."""
    found: dict[str, _Change] = {}
    for row in rows:
        if row["module"] in modules and row["at"] > since:
            change = found.setdefault(row["id"], _Change(row))
            change.share += row["share"]
            change.live |= row["live"]
            for person, weight, _ in row["people"]:
                change.gains[person] += row["share"] * weight
            change.authors |= {person for person, _, wrote in row["people"] if wrote}
    return sorted(found.values(), key=lambda change: (change.row["at"], change.row["id"]))


def _judge(
    snapshot: Snapshot, plan: Plan, task: Task, modules: list[str], changes: Sequence[_Change]
) -> Pairing:
    successor = named_today(snapshot, task.successor)
    mentor = named_today(snapshot, task.mentor) if task.mentor else None
    who = successor.person
    own = [change for change in changes if change.gain(who)]
    points = _points(task, own, who)
    progress = points[-1].progress if points else 0.0
    days = max(1, (task.due - task.start).days)
    elapsed = min(1.0, max(0, (snapshot.today - task.start).days) / days)
    idle_days = (snapshot.today - (points[-1].day if points else task.start)).days
    status = progress_status(progress, elapsed, idle_days, snapshot.rules.stall_days)
    if task.module and not modules:
        status = "removed"
    elif task.kind != "pairing":
        status = "unverifiable"

    after = own[-1].row["at"] if own and status == "stalled" else task.began
    missed = [one for one in changes if one.row["at"] > after and who not in one.authors]
    cause: Cause | None = None
    if status in ("behind", "stalled") or (status == "not started" and missed):
        # Behind, though writing every PR of the module would not have kept it on track.
        starved = sum(one.share for one in changes) < ON_TRACK * elapsed * task.target
        cause = "quiet" if not missed or (starved and status == "behind") else "elsewhere"
    authors = Counter(person for change in missed for person in sorted(change.authors))
    wrote = sum(who in change.authors for change in own)
    wanting = status in ("not started", "on track", "behind", "stalled")
    return Pairing(
        task=task.id,
        kind=task.kind,
        is_seat=not task.extra,
        title=task.title,
        items=snapshot.records.items_for_everyone(task),
        module=modules[0] if len(modules) == 1 else task.module,
        modules=modules,
        planned_as=task.module if len(modules) == 1 and modules != [task.module] else None,
        successor=successor,
        mentor=mentor,
        write=task.write,
        review=task.review,
        reading=task.reading,
        start=task.start,
        due=task.due,
        answer=task.state,
        status=status,
        progress=progress,
        wrote=wrote,
        reviewed=len(own) - wrote,
        prs=[change.cited_for(who) for change in own[::-1][:LISTED_PRS]],
        done_on=next((one.day for one in points if round(one.progress, DIGITS) >= 1), None),
        overdue=snapshot.today > task.due and status not in ("done", "removed"),
        cause=cause,
        missed=len(missed),
        merged=len(changes),
        by_mentor=sum(mentor.person in one.authors for one in changes) if mentor else 0,
        went_to=[
            _contributor(snapshot, person, [one for one in missed if person in one.authors])
            for person, _ in authors.most_common(LISTED_OTHERS if cause == "elsewhere" else 0)
        ],
        covered_by=_covered_by(snapshot, plan, task, changes) if wanting else None,
        points=points,
        away=_leave_during(snapshot, who, task) if wanting or task.kind != "pairing" else None,
    )


def _with_confirmations(
    snapshot: Snapshot, task: Task, pairing: Pairing, questions: Sequence[Question]
) -> Pairing:
    """What no PR can show is done when a person says so, and late once its week is over."""
    if pairing.status in ("removed", "done"):
        return pairing
    if task.week:
        pairing.status = "behind" if pairing.overdue else "not started"
    if task.kind == "questions":
        states = Counter(one.state for one in questions_for(snapshot, task, questions))
        asked, confirmed = states.total() - states["skipped"], states["confirmed"]
        answered = confirmed + states["answered"]
        pairing.questions = QuestionCount(asked=asked, answered=answered, confirmed=confirmed)
        pairing.progress = confirmed / (asked or 1)
        if answered and (confirmed == asked or not pairing.overdue):
            pairing.status = "done" if confirmed == asked else "on track"
    if task.done_on:
        pairing.status, pairing.done_on, pairing.signed_off = "done", task.done_on, True
        pairing.cause, pairing.went_to, pairing.covered_by = None, [], None
        pairing.progress = pairing.progress if task.kind in ("pairing", "questions") else 1.0
    pairing.overdue &= pairing.status != "done"
    return pairing


def _leave_during(snapshot: Snapshot, person: str, task: Task) -> Leave | None:
    absence = snapshot.all_absences.get(person)
    if absence and absence.state == "away" and (absence.start or task.due) <= task.due:
        return Leave(start=absence.start, end=absence.day)
    return None


def _points(task: Task, own: Sequence[_Change], person: str) -> list[Point]:
    if not task.target:
        return []
    running = accumulate(change.gain(person) / task.target for change in own)
    by_day = {day_of(change.row["at"]): sum_ for change, sum_ in zip(own, running, strict=True)}
    return [Point(day=day, progress=progress) for day, progress in by_day.items()]


def _covered_by(
    snapshot: Snapshot, plan: Plan, task: Task, changes: Sequence[_Change]
) -> Contributor | None:
    """Not those whose knowledge the plan spreads, nor a successor doing their own task."""
    within = [
        *plan.without_in(task.module),
        *(one.successor for one in plan.tasks_in(task.module)),
    ]
    skipped = {named_today(snapshot, person).person for person in within}
    skipped |= {person for person, absence in snapshot.absences.items() if absence.state != "away"}
    changes = [change for change in changes if change.live]
    most = task.target / max(2, task.write)  # one PR, however large, is no pairing
    gains: dict[str, float] = defaultdict(float)
    for change in changes:
        for person in change.gains.keys() - skipped:
            gains[person] += min(most, change.gain(person))
    best = max(filter(snapshot.is_member, sorted(gains)), key=gains.__getitem__, default=None)
    if best is None or round(gains[best] / task.target, DIGITS) < 1:
        return None
    return _contributor(snapshot, best, [change for change in changes if change.gain(best)])


def _contributor(snapshot: Snapshot, person: str, changes: Sequence[_Change]) -> Contributor:
    weightiest = sorted(changes, key=lambda change: -change.gain(person))[:LISTED_OTHERS]
    return Contributor(
        **vars(named(snapshot, person)),
        prs=len(changes),
        evidence=[change.cited_for(person) for change in weightiest],
    )
