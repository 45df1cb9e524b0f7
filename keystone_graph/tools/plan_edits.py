"""Edits to a plan. They are a person's own decisions, so no model can make them."""

from collections.abc import Callable
from typing import Annotated

from pydantic import Field

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.directory import Module
from keystone_graph.analysis.knowledge import named
from keystone_graph.base.callers import Role
from keystone_graph.base.dates import parse_date
from keystone_graph.base.errors import KeystoneError, Refused, blaming_field
from keystone_graph.base.results import Done
from keystone_graph.base.text import count
from keystone_graph.memory.plan_store import PLAN_ID, no_such, save_plan, task_of
from keystone_graph.memory.plans import LIVE, Plan, Task
from keystone_graph.memory.subscriptions import subscribe_plans
from keystone_graph.plans import decisions, edits
from keystone_graph.plans.details import PlanDetails, details_of
from keystone_graph.plans.handover.layout import Layout
from keystone_graph.plans.progress import is_done
from keystone_graph.plans.task_kinds import kind_of
from keystone_graph.tools.catalog.declaration import Job, Slot, Use, tool
from keystone_graph.tools.plan_decisions import PlanArgs, TaskArgs, plan_named
from keystone_graph.tools.undo import changing_plan


class ModuleArgs(PlanArgs):
    module: Annotated[str, Slot.MODULE]


class GiveArgs(ModuleArgs):
    person: Annotated[str, Slot.PERSON]


class CustomArgs(PlanArgs):
    person: Annotated[str, Slot.PERSON]
    module: Annotated[str | None, Slot.MODULE] = None
    text: Annotated[str, Slot.TEXT] = Field(min_length=1, max_length=200)
    """What to do. Its successor and the plan's channel read it; in a handover, once announced."""
    day: Annotated[str | None, Slot.DAY] = None
    """When it is due. By default, at the plan's end."""


class ExtendArgs(PlanArgs):
    day: Annotated[str, Slot.DAY]
    last_day: bool = False
    """It is the leaver's new last day, so they are marked with it too."""


@tool("done {task}", use=Use.DECISION, job=Job.PLANS)
def finish_task(context: Context, args: TaskArgs) -> Done:
    """Marks a task as done: its successor or its leaver signs it off, a planner any."""
    snapshot, caller = context.snapshot, context.caller
    is_planner = context.viewer.is_planner
    with changing_plan(context) as change:
        plan, task = (
            context.records.task(args.task)
            if is_planner
            else decisions.own_task(snapshot, caller, args.task, as_mentor_too=True)
        )
        if plan.state != "adopted":
            cure = "adopt" if plan.state == "proposed" else "reopen"
            raise KeystoneError(
                f"{plan.id} is {plan.state}. A planner can: /keystone {cure} {plan.id}"
            )
        seen = task_of(context.records.as_seen(plan), task.id) or task
        if task.omitted and not task.is_takeover:
            raise KeystoneError(
                f"{task.id} was left out. Put it in first: /keystone keep {task.id}"
            )
        if is_done(snapshot, plan, task):
            return Done(message=f"{task.id} was done already.")
        if not is_planner and (how := kind_of(seen).ends_as):
            raise Refused(f"{task.id} gets done as {how}. Only a planner can end it sooner.")
        Layout(context, plan).finish(task)
        save_plan(context.store, plan)
        change.summary = f"{task.id} is done."
    return Done(message=change.summary, undoable=True)


@tool(
    "drop {task}",
    use=Use.DECISION,
    role=Role.PLANNER,
    job=Job.PLANS,
    confirm="Drop this task? The plan goes on.",
)
def drop_task(context: Context, args: TaskArgs) -> PlanDetails:
    """Drops one task. It never closes the plan."""
    if "." not in args.task:
        plan = args.task.upper() if PLAN_ID.fullmatch(args.task) else "PLAN"
        raise KeystoneError(
            f"Nothing was dropped. Name a task (drop {plan}.1) or a module (drop MODULE from "
            f"{plan}). To end a whole plan: /keystone discard {plan}"
        )
    return _edit(context, args.task, lambda plan: edits.drop_task(context, plan, _task(plan, args)))


@tool(
    "drop {module} from {plan}",
    use=Use.DECISION,
    role=Role.PLANNER,
    job=Job.PLANS,
    confirm="Drop this module and its tasks? The plan goes on.",
)
def drop_module(context: Context, args: ModuleArgs) -> PlanDetails:
    """Takes a module out of a plan, with its tasks and its unanswered questions."""
    modules = list(context.area(args.module).modules)
    return _edit(context, args.plan, lambda plan: edits.drop_modules(context, plan, modules))


@tool("keep {task}", use=Use.DECISION, role=Role.PLANNER, job=Job.PLANS)
def keep_task(context: Context, args: TaskArgs) -> PlanDetails:
    """Puts in a task that was left out or dropped, even past the weekly hours."""
    return _edit(context, args.task, lambda plan: edits.put_back(context, plan, _task(plan, args)))


@tool("add {module} to {plan} for {person}", use=Use.DECISION, role=Role.PLANNER, job=Job.PLANS)
def add_module(context: Context, args: GiveArgs) -> PlanDetails:
    """Gives any module to anyone in a plan: a new hire too, or someone whose hands are full."""
    module, who = (
        one_module(context, args.module),
        named(context.snapshot, context.person(args.person).id),
    )
    return _edit(context, args.plan, lambda plan: edits.give_module(context, plan, module, who))


@tool(
    "task {plan} for {person} [in {module}] to {text}",
    "task {plan} for {person} [in {module}] by {day} to {text}",
    use=Use.DECISION,
    role=Role.PLANNER,
    job=Job.PLANS,
)
def add_task(context: Context, args: CustomArgs) -> PlanDetails:
    """Adds a task in your own words to a plan."""
    who = named(context.snapshot, context.person(args.person).id)
    module = one_module(context, args.module) if args.module else None
    with blaming_field("day"):
        due = parse_date(args.day, context.snapshot.today) if args.day else None
    return _edit(
        context, args.plan, lambda plan: edits.add_duty(context, plan, who, module, args.text, due)
    )


@tool("extend {plan} to {day}", use=Use.DECISION, role=Role.PLANNER, job=Job.PLANS)
def extend_plan(context: Context, args: ExtendArgs) -> PlanDetails:
    """Moves a plan's date, later or sooner, and lays out again what is not done."""
    day = parse_date(args.day, context.snapshot.today)

    def move(plan: Plan) -> str:
        if args.last_day:
            decisions.mark_last_day(context, plan.leavers, day)
        return edits.move(context, plan, day, is_last_day=args.last_day)

    return _edit(context, args.plan, move)


class SettleArgs(PlanArgs):
    code: str
    """From the suggestion's button."""
    apply: bool = True


@tool("plans {plan} settle {code}", use=Use.DECISION, role=Role.PLANNER, job=Job.PLANS)
def settle_suggestion(context: Context, args: SettleArgs) -> PlanDetails:
    """Carries out what a leaver has suggested, or with --apply no turns it down."""
    return _edit(
        context, args.plan, lambda plan: edits.settle(context, plan, args.code, args.apply)
    )


@tool("reopen {plan}", use=Use.DECISION, role=Role.PLANNER, job=Job.PLANS)
def reopen_plan(context: Context, args: PlanArgs) -> PlanDetails:
    """Brings back a plan that was closed or discarded, as it was."""
    with changing_plan(context) as change:
        plan = plan_named(context, args.plan)
        note = f"{plan.id} is open already."
        if plan.state not in LIVE:
            decisions.require_room_to_return(context.snapshot, plan)
            plan.state = "adopted" if plan.state == "closed" else "proposed"
            change.summary = note = f"{plan.id} is open again."
            if plan.state == "proposed":  # its questions went with it
                Layout(context, plan).save()
            save_plan(context.store, plan)
    subscribe_plans(context.org, [plan] if plan.state == "adopted" else [])
    return details_of(context.snapshot, plan, note, undoable=bool(change.edits))


def _edit(context: Context, id_: str, edit: Callable[[Plan], str]) -> PlanDetails:
    with changing_plan(context) as change:
        plan = plan_named(context, id_)
        decisions.require_live(plan)
        change.summary = note = edit(plan)
        plan = context.records.plan(plan.id)
    return details_of(context.snapshot, plan, note, undoable=bool(change.edits))


def _task(plan: Plan, args: TaskArgs) -> Task:
    if task := task_of(plan, args.task):
        return task
    raise no_such("task", args.task)


def one_module(context: Context, text: str) -> Module:
    area = context.area(text)
    exact = [module for module in area.modules if module.id == area.name] or list(area.modules)
    if len(exact) != 1:
        raise KeystoneError(
            f"{area.name} has {count(len(exact), 'module')}. Name one, such as {exact[0].id}."
        )
    return exact[0]
