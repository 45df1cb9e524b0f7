"""Says how each task of a plan stands, as its kind judges it, and who may follow that."""

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.knowledge import named
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.memory.plans import Plan, Task
from keystone_graph.plans.task_kinds import PlanActivity, kind_of
from keystone_graph.plans.task_progress import (
    Leave,
    SharedPlan,
    TaskProgress,
    live_module_ids,
    narrowed,
)


def progress_of(snapshot: Snapshot, plan: Plan) -> SharedPlan:
    """Takeovers first; without the tasks in repositories that the viewer may not see."""
    is_run, plan = snapshot.viewer.sees_whole(plan), snapshot.records.as_seen(plan)
    given = (task for task in plan.tasks if task.is_takeover or not task.omitted)
    tasks = sorted(
        filter(snapshot.records.shows_task, given), key=lambda task: not task.is_takeover
    )
    activity = PlanActivity(snapshot, plan)
    return SharedPlan(
        plan=plan.id,
        state=plan.state,
        start=plan.start,
        due=plan.due,
        today=snapshot.today,
        tasks=[_judge(snapshot, task, activity) for task in tasks],
        people=[named(snapshot, leaver) for leaver in plan.leavers if plan.announced],
        last_day=plan.last_day if plan.announced else None,
        is_run_by_viewer=is_run,
    )


def progress_of_task(snapshot: Snapshot, plan: Plan, task: Task) -> TaskProgress:
    """Of one that the viewer may know."""
    seen = snapshot.records.as_seen(plan)
    (task,) = (one for one in seen.tasks if one.number == task.number)
    return _judge(snapshot, task, PlanActivity(snapshot, seen))


def is_done(snapshot: Snapshot, plan: Plan, task: Task) -> bool:
    return progress_of_task(snapshot, plan, task).status == "done"


def shown_to(context: Context, plan: Plan) -> SharedPlan | None:
    """A channel sees a plan that reports there; a planner, all; a told successor, their tasks."""
    if context.viewer.follows_every_task(plan):
        return progress_of(context.snapshot, plan)
    own = own_progress(context, plan)
    return own if own and own.tasks else None


def own_progress(context: Context, plan: Plan) -> SharedPlan | None:
    snapshot, person = context.snapshot, context.caller.person
    if not (person and context.viewer.follows_own_tasks(plan)):
        return None
    progress = progress_of(snapshot, plan)
    if not context.viewer.hands_over_in(plan):
        return narrowed(progress, person=person)
    return progress.model_copy(
        update={"tasks": [one for one in progress.tasks if one.involves(person)]}
    )


def visible_plans(context: Context) -> list[SharedPlan]:
    shown = (shown_to(context, plan) for plan in context.records.followed_plans())
    return list(filter(None, shown))


def _judge(snapshot: Snapshot, task: Task, activity: PlanActivity) -> TaskProgress:
    modules, plan = live_module_ids(snapshot, task), activity.plan
    has_dates = plan.announced or snapshot.viewer.caller.person in plan.leavers
    progress = TaskProgress(
        task=task.id,
        kind=task.kind,
        is_takeover=task.is_takeover,
        title=task.title,
        items=snapshot.records.items_for_everyone(task),
        module=modules[0] if len(modules) == 1 else task.module,
        modules=modules,
        planned_as=task.module if len(modules) == 1 and modules != [task.module] else None,
        successor=named(snapshot, task.successor),
        mentor=named(snapshot, task.mentor) if task.mentor else None,
        write=task.write,
        review=task.review,
        reading=task.reading,
        start=task.start,
        due=task.due,
        due_on=(task.day or task.due) if has_dates else None,
        answer=task.state,
        status="removed" if task.module and not modules else "unverifiable",
        overdue=snapshot.today > task.due,
        away=_leave_during(snapshot, task),
    )
    if progress.status != "removed":
        kind_of(task).judge(task, progress, activity)
    if task.done_on and progress.status != "removed" and not progress.done_on:
        progress.status, progress.done_on, progress.signed_off = "done", task.done_on, True
        progress.cause, progress.went_to, progress.covered_by = None, [], None
        progress.progress = progress.progress if kind_of(task).ends_as else 1.0
    progress.overdue &= progress.status not in ("done", "removed")
    return progress


def _leave_during(snapshot: Snapshot, task: Task) -> Leave | None:
    absence = snapshot.all_absences.get(task.successor)
    if absence and absence.state == "away" and (absence.start or task.due) <= task.due:
        return Leave(start=absence.start, end=absence.day)
    return None
