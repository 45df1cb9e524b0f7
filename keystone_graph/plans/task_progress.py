"""How tasks stand, in a form that is fit for a successor, a digest or a channel.

They are made of a plan as its viewer may know it. `due` is for judging only, and no card or JSON
gives it; `due_on` is the date for those who may have one.
"""

from collections.abc import Iterable
from datetime import date
from typing import Literal

from pydantic import Field, computed_field

from keystone_graph.analysis.directory import Module
from keystone_graph.analysis.moved_code import modules_of
from keystone_graph.analysis.scope import EVERYWHERE, Scope
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.results import AnnouncedDay, Data, Evidence, Model, Named
from keystone_graph.memory.plans import Item, Plan, PlannedModule, PlanState, Task, TaskState
from keystone_graph.memory.questions import Question

ProgressStatus = Literal[
    "not started", "on track", "behind", "stalled", "done", "unverifiable", "removed"
]
Cause = Literal["quiet", "elsewhere"]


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


class TaskProgress(Model):
    task: str
    kind: str
    """pairing, walkthrough, questions, write_up, transfer or custom."""
    is_takeover: bool = Field(exclude=True)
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
    due_on: AnnouncedDay = None
    """For its leaver, and for everyone once the handover is announced."""
    answer: TaskState
    status: ProgressStatus
    """unverifiable: a walkthrough with no week, not signed off. removed: deleted or retired."""
    progress: float = 0
    """Knowledge gained since the start, over the target. It can pass 1."""
    wrote: int = 0
    reviewed: int = 0
    prs: list[Evidence] = Field(default_factory=list)
    """The newest of those."""
    done_on: date | None = None
    overdue: bool
    cause: Cause | None = None
    """Why it lags: the module was quiet, or its work went elsewhere."""
    missed: int = 0
    """The module's PRs that others wrote: since the last gain if it has stalled, else in all."""
    merged: int = 0
    """All the module's PRs since the task began…"""
    by_mentor: int = 0
    """…and those that its mentor wrote."""
    went_to: list[Contributor] = Field(default_factory=list)
    covered_by: Contributor | None = None
    """Someone outside the pairing who has gained all that the task asked for."""
    points: list[Point] = Field(default_factory=list)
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

    def involves(self, person: str) -> bool:
        return any(one and one.person == person for one in (self.successor, self.mentor))

    @property
    def is_late(self) -> bool:
        return self.overdue and self.is_open


class SharedPlan(Data):
    plan: str
    state: PlanState
    start: date
    due: date = Field(exclude=True)
    today: date
    tasks: list[TaskProgress] = Field(exclude=True)
    people: list[Named] = Field(default_factory=list)
    """Who is leaving, once that is announced…"""
    last_day: AnnouncedDay = None
    """…and when."""
    is_run_by_viewer: bool = Field(False, exclude=True)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def pairings(self) -> list[TaskProgress]:
        """The tasks that make someone a module's successor."""
        return [task for task in self.tasks if task.is_takeover]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def other_tasks(self) -> list[TaskProgress]:
        return [task for task in self.tasks if not task.is_takeover]


def live_module_ids(snapshot: Snapshot, about: Task | Question) -> list[str]:
    return [one.id for one in modules_of(snapshot, about) if one.mark != "retired"]


def modules_of_cover(snapshot: Snapshot, plan: Plan, cover: PlannedModule) -> list[Module]:
    """Today's."""
    task = next((task for task in plan.tasks if task.module == cover.module), None)
    if task:
        return modules_of(snapshot, task)
    known = snapshot.directory.modules.get(cover.module)
    return [known] if known else snapshot.directory.follow_module(cover.module)


def modules_in(snapshot: Snapshot, plan: Plan) -> list[str]:
    """Today's, the largest loss first."""
    found = (one.id for cover in plan.covers for one in modules_of_cover(snapshot, plan, cover))
    return list(dict.fromkeys(found))


def questions_for(snapshot: Snapshot, task: Task, questions: Iterable[Question]) -> list[Question]:
    modules = set(live_module_ids(snapshot, task))
    return [one for one in questions if not modules.isdisjoint(live_module_ids(snapshot, one))]


def narrowed(
    plan: SharedPlan, *, person: str | None = None, scope: Scope = EVERYWHERE
) -> SharedPlan:
    """Only one successor's tasks, or those in a scope."""

    def is_kept(task: TaskProgress) -> bool:
        if person is not None and not (person == task.successor.person and task.is_received):
            return False
        if not task.module:
            return scope.name is None
        return any(module in scope for module in task.modules or [task.module])

    return plan.model_copy(update={"tasks": [*filter(is_kept, plan.tasks)]})
