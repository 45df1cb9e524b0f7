"""A person's own decisions about a plan. No model can make them."""

from typing import Annotated

from keystone_graph.analysis.context import SELF, Context
from keystone_graph.analysis.knowledge import named
from keystone_graph.analysis.ranking.candidates import Candidate
from keystone_graph.base.callers import CHANNEL, USER, Role, id_in
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.results import Data, Done, Named
from keystone_graph.memory.plan_store import save_plan, task_of
from keystone_graph.memory.plans import LIVE, Plan, TaskState
from keystone_graph.memory.subscriptions import subscribe_plans
from keystone_graph.plans import decisions, edits
from keystone_graph.plans.details import PlanDetails, details_of
from keystone_graph.plans.task_kinds import kind_of
from keystone_graph.tools.catalog.declaration import Args, Job, Slot, Use, tool
from keystone_graph.tools.undo import changing_plan


class PlanArgs(Args):
    plan: str


def plan_named(context: Context, id_: str) -> Plan:
    """By its id, or that of one of its tasks."""
    return context.records.plan(id_.split(".")[0])


class AdoptArgs(PlanArgs):
    channel: str | None = None
    """Where the weekly progress goes. By default, or given as "me", to the adopter's DM."""
    tell: bool = False
    """Tell each successor of their task by DM."""
    revision: int | None = None
    """Adopt it only if it is still as the card showed it."""


@tool("adopt {plan} [in {channel}]", use=Use.DECISION, role=Role.PLANNER, job=Job.PLANS)
def adopt_plan(context: Context, args: AdoptArgs) -> PlanDetails:
    """Adopts a plan and subscribes its weekly progress; --tell has the successors told by DM."""
    snapshot, org = context.snapshot, context.org
    report_to = _destination(context, args.channel)
    with changing_plan(context) as change:
        plan = plan_named(context, args.plan)
        change.summary = (
            f"{plan.id} is adopted."
            if plan.state == "proposed"
            else f"Who hears of {plan.id} has changed."
        )
        decisions.require_live(plan)
        if plan.state == "adopted":
            hearing = (
                report_to if args.channel else plan.report_to,
                args.tell or plan.tell_successors,
            )
            changed = hearing != (plan.report_to, plan.tell_successors)
            plan.report_to, plan.tell_successors = hearing
            save_plan(context.store, plan)
            note = "Changed." if changed else "It was adopted already; nothing has changed."
        elif args.revision not in (None, plan.revision):
            note = "Not adopted: the plan has changed since that card. This is how it stands now."
        else:
            decisions.adopt(snapshot, plan, context.caller, report_to, args.tell)
            note = None
    subscribe_plans(org, [plan] if plan.state == "adopted" else [])
    return details_of(snapshot, plan, note)


@tool(
    "discard {plan}",
    use=Use.DECISION,
    role=Role.PLANNER,
    job=Job.PLANS,
    confirm="Discard this plan?",
)
def discard_plan(context: Context, args: PlanArgs) -> Done:
    """Discards a proposed plan, or closes an adopted one."""
    with changing_plan(context) as change:
        plan = plan_named(context, args.plan)
        if plan.id != args.plan.upper():
            raise KeystoneError(f"That is a task. Drop it alone: /keystone drop {args.plan[:20]}")
        if plan.state not in LIVE:
            return Done(message=f"{plan.id} was {plan.state} already.")
        decisions.discard(context.snapshot, plan)
        change.summary = f"{plan.state.title()} {plan.id}."
    ends = " Its reports end, and its successors have room again." * (plan.state == "closed")
    return Done(message=change.summary + ends, undoable=True)


class TaskArgs(Args):
    task: str


class SwapArgs(TaskArgs):
    person: Annotated[str | None, Slot.PERSON] = None
    """The new successor. Without one, lists who could take it."""


class SwapChoices(Data):
    task: str
    module: str
    successor: Named
    refused: Named | None
    """Who was asked for and cannot take it…"""
    reason: str | None
    """…and why."""
    candidates: list[Candidate]


@tool(
    "swap {task} [{person}]",
    "swap {task} for {person}",
    "reassign {task} [to {person}]",
    use=Use.DECISION,
    role=Role.PLANNER,
    job=Job.PLANS,
)
def swap_successor(context: Context, args: SwapArgs) -> PlanDetails | SwapChoices:
    """Gives a task to someone else. With a pairing, the module's other tasks go along."""
    snapshot = context.snapshot
    person = named(snapshot, context.person(args.person).id) if args.person else None
    with changing_plan(context) as change:
        plan = plan_named(context, args.task)
        decisions.require_live(plan)
        task = task_of(plan, args.task)
        if task is None:
            note = f"It has no task {args.task[:20]}; that may have been swapped already."
            return details_of(snapshot, plan, note)
        reason = None
        if person:
            reason = decisions.why_not(
                snapshot, plan, task.module, person.person, is_takeover=task.is_takeover
            )
        if person and not reason:
            change.summary = edits.reassign(context, plan, task, person)
            plan = context.records.plan(plan.id)
            return details_of(snapshot, plan, change.summary, undoable=True)
    return SwapChoices(
        task=task.id,
        module=task.module or task.id,
        successor=named(snapshot, task.successor),
        refused=person,
        reason=reason,
        candidates=decisions.alternatives(snapshot, plan, task),
    )


@tool("accept {task}", use=Use.DECISION, job=Job.PLANS)
def accept_task(context: Context, args: TaskArgs) -> Done:
    """Accepts a task that a plan gives me."""
    return _answer(context, args.task, "accepted")


@tool("decline {task}", use=Use.DECISION, job=Job.PLANS, confirm="Decline this task?")
def decline_task(context: Context, args: TaskArgs) -> Done:
    """Declines a task that a plan gives me."""
    return _answer(context, args.task, "declined")


def _answer(context: Context, task_id: str, state: TaskState) -> Done:
    with changing_plan(context) as change:
        plan, task = decisions.own_task(context.snapshot, context.caller, task_id)
        decisions.answer(context.snapshot, plan, task, state)
        change.summary = note = f"{state.title()} {task.id}."
    then = "The plan now shows that it needs someone else."
    then = then if state == "declined" else kind_of(task).how_it_ends(task)
    return Done(message=f"{note} {then}", undoable=bool(change.edits))


def _destination(context: Context, channel: str | None) -> str | None:
    if channel is None or channel.lower() in SELF:
        return id_in(context.caller.id, USER)
    if found := id_in(channel, CHANNEL):
        return found
    raise KeystoneError(
        f"{channel[:40]} is no channel id. Pick the channel on the plan's card, "
        "or give its id, such as C0123ABCD."
    )
