"""A plan as its author and the planners see it, under today's names."""

from collections.abc import Sequence
from datetime import date

from pydantic import Field

from keystone_graph.analysis.knowledge import named
from keystone_graph.analysis.ranking.candidates import Candidate, candidates_for
from keystone_graph.analysis.risk import Status, status_of
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.results import Data, Named
from keystone_graph.base.text import count
from keystone_graph.memory.plans import LIVE, Plan, PlannedModule, PlanState, Task
from keystone_graph.memory.review_log import steps_of
from keystone_graph.plans.handover.overview import (
    Load,
    NextStep,
    Omitted,
    WeekLoad,
    loads_of,
    next_step,
    omitted_from,
    week_loads,
)
from keystone_graph.plans.progress import progress_of
from keystone_graph.plans.review.forecast import covers_today
from keystone_graph.plans.task_progress import Leave, TaskProgress
from keystone_graph.plans.workload import Workload, workload


class Assignment(TaskProgress):
    reason: str
    away: Leave | None = None
    week: int | None = None
    day: date | None = None
    """Proposed for a walkthrough."""
    hours: float = 0
    """Of its mentor's time."""


class ModulePlan(PlannedModule):
    status_before: Status
    status_after: Status
    tasks: list[Assignment]
    best_placed: Candidate | None = None
    """Whom a what-if names first, if the plan gives the module to another."""
    why_not_best: str | None = None


class PlanDetails(Data):
    plan: str
    revision: int
    state: PlanState
    people: list[Named]
    area: str | None
    last_day: date | None
    start: date
    due: date
    aim: float
    modules: list[ModulePlan]
    left_out: int
    sent_back: int
    """How often the Reviewer refused a draft."""
    report_to: str | None
    tell_successors: bool
    announced: bool = False
    """The team knows who is leaving."""
    is_interviewing: bool = Field(False, exclude=True)
    note: str | None
    """What has just happened to it."""
    undoable: bool = False
    today: date
    weekly_hours: float | None = None
    """For a handover: what it may ask of each leaver."""
    other_tasks: list[Assignment] = Field(default_factory=list)
    """Those that are about none of its modules, such as transfers."""
    weeks: list[WeekLoad] = Field(default_factory=list)
    loads: list[Load] = Field(default_factory=list)
    omitted: list[Omitted] = Field(default_factory=list)
    next_step: NextStep | None = None

    @property
    def is_proposal(self) -> bool:
        return self.state == "proposed" and not self.undoable

    @property
    def tasks(self) -> list[Assignment]:
        return [*(task for module in self.modules for task in module.tasks), *self.other_tasks]


def _why_not(load: Workload, person: str, takeovers: Sequence[Task]) -> str:
    if any(task.picked for task in takeovers):
        return "a planner chose otherwise"
    if not load.can_serve(person):
        return "cannot be given tasks"
    if load.room(person) <= 0:
        return f"has {count(load.tasks[person], 'other module')} to learn"
    return "this spreads the load" if takeovers else "has no task in it"


def details_of(
    snapshot: Snapshot, plan: Plan, note: str | None = None, *, undoable: bool = False
) -> PlanDetails:
    shared = progress_of(snapshot, plan)
    progress = {task.task: task for task in shared.tasks}
    stored = {task.id: task for task in plan.tasks}
    given = [stored[id_] for id_ in progress]

    def assignment(task: Task) -> Assignment:
        hours = 0 if task.omitted else task.minutes / 60
        when = task.model_dump(include={"reason", "week", "day"})
        dated = vars(progress[task.id]) | {"due_on": task.day or task.due}
        return Assignment(**dated, **when, hours=hours)

    proposed = [cover.module for cover in plan.covers if plan.state in LIVE]
    involved = [person for cover in plan.covers for person in cover.without]
    best = candidates_for(snapshot, proposed, involved, 1) if plan.leavers else {}
    modules, load = [], workload(snapshot, plan)
    for cover in covers_today(plan, snapshot.rules):
        tasks = [assignment(task) for task in given if task.module == cover.module]
        takeovers = plan.takeovers_in(cover.module)
        if not takeovers and cover.reach != "elsewhere":  # or dropped, or erased
            reach = "quiet" if any(task.is_received for task in tasks) else "nobody"
            cover = cover.model_copy(update={"reach": reach, "after": cover.before, "lone": False})
        taking = {progress[task.id].successor.person for task in takeovers}
        passed = next((one for one in best.get(cover.module, ()) if one.person not in taking), None)
        is_placed = passed and passed.placed and cover.reach != "elsewhere"
        modules.append(
            ModulePlan(
                **vars(cover) | {"module": tasks[0].module if tasks else cover.module},
                status_before=status_of(cover.before, [], snapshot.rules),
                status_after=status_of(cover.after, [cover.after * cover.lone], snapshot.rules),
                tasks=tasks,
                best_placed=passed,
                why_not_best=_why_not(load, passed.person, takeovers)
                if passed and is_placed
                else None,
            )
        )
    questions = snapshot.questions.own(plan.id)
    covered = {cover.module for cover in plan.covers}
    return PlanDetails(
        **plan.model_dump(include=set(PlanDetails.model_fields) - {"area"}),
        area=plan.area and snapshot.directory.follow_area(plan.area),
        plan=plan.id,
        people=[named(snapshot, person) for person in plan.leavers],
        aim=snapshot.rules.fragile_below,
        modules=modules,
        sent_back=sum(bool(step.objections) for step in steps_of(snapshot.org, plan)),
        is_interviewing=any(one.started_by and not one.stopped for one in questions),
        note=note,
        undoable=undoable,
        today=snapshot.today,
        weekly_hours=plan.hours,
        other_tasks=[assignment(task) for task in given if task.module not in covered],
        weeks=week_loads(snapshot, plan),
        loads=loads_of(snapshot, plan, shared),
        omitted=omitted_from(plan),
        next_step=next_step(snapshot, plan, shared),
    )
