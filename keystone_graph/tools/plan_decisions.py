"""A person's own decisions about a plan. No model can make them."""

from typing import Annotated

from keystone_graph.analysis.context import SELF, Context
from keystone_graph.analysis.knowledge import named
from keystone_graph.analysis.ranking.candidates import Candidate
from keystone_graph.base.callers import CHANNEL, USER, Role, id_in
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.results import Data, Done, Named
from keystone_graph.memory.plan_store import save_plan, task_of
from keystone_graph.memory.plans import LIVE, Plan, TaskState, plan_id_of
from keystone_graph.memory.subscriptions import subscribe_plans
from keystone_graph.plans import decisions, edits
from keystone_graph.plans.decisions import owing
from keystone_graph.plans.details import PlanDetails, details_of
from keystone_graph.plans.interview import asking
from keystone_graph.plans.progress import progress_of_task
from keystone_graph.plans.task_kinds import kind_of
from keystone_graph.tools.catalog.declaration import Args, Job, Slot, Use, tool
from keystone_graph.tools.undo import changing_plan


class PlanArgs(Args):
    plan: str


def plan_named(context: Context, id_: str) -> Plan:
    """By its id, or that of one of its tasks."""
    return context.records.plan(plan_id_of(id_))


class AdoptArgs(PlanArgs):
    channel: str | None = None
    """Where the weekly progress goes. By default, or given as "me", to the adopter's DM."""
    tell: bool = False
    """Tell each successor of their task by DM."""
    interview: bool = False
    """Start asking its questions."""
    revision: int | None = None
    """Adopt it only if it is still as the card showed it."""


@tool("adopt {plan} [in {channel}]", use=Use.DECISION, role=Role.PLANNER, job=Job.PLANS)
def adopt_plan(context: Context, args: AdoptArgs) -> PlanDetails:
    """Adopts a plan and subscribes its weekly progress; --tell has the successors told by DM.

    A leaver gets their schedule, and --interview starts asking them the plan's questions.
    """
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
            changed |= args.tell and not plan.tell_leavers
            plan.report_to, plan.tell_successors = hearing
            plan.tell_leavers |= args.tell
            save_plan(context.store, plan)
            note = "Changed." if changed else "It was adopted already; nothing has changed."
        elif args.revision not in (None, plan.revision):
            note = "Not adopted: the plan has changed since that card. This is how it stands now."
        else:
            decisions.adopt(snapshot, plan, context.caller, report_to, args.tell)
            note, holdings = None, asking.holdings_in(context, plan)
            if args.interview:
                asking.start_asking(context, plan, holdings)
            elif (
                not plan.leavers
            ):  # a handover has its questions by now, and must look no different
                asking.questions_for_interview(context, plan, holdings)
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
    marks = context.records.marked_absences()
    for leaver in (one for one in plan.leavers if one in marks and one in context.snapshot.leaving):
        name = named(context.snapshot, leaver).name
        ends += f" {name} is still marked as leaving. If they stay: /keystone back {leaver}"
    return Done(message=change.summary + ends, undoable=True)


@tool(
    "announce {plan}",
    use=Use.DECISION,
    role=Role.PLANNER,
    job=Job.PLANS,
    confirm="Anyone who asks is then told who leaves and when, and successors get their dates.",
)
def announce_plan(context: Context, args: PlanArgs) -> PlanDetails:
    """Says that the team knows who is leaving. Until then, a handover is confidential."""
    with changing_plan(context) as change:
        plan = plan_named(context, args.plan)
        decisions.require_live(plan)
        note = f"{plan.id} was announced already."
        if not plan.announced:
            decisions.announce(context, plan)
            change.summary = note = f"{plan.id} is announced."
    return details_of(context.snapshot, plan, note, undoable=bool(change.edits))


class TaskArgs(Args):
    task: str


@tool("nudge {task}", use=Use.DECISION, role=Role.PLANNER, job=Job.PLANS)
def nudge_task(context: Context, args: TaskArgs) -> Done:
    """Puts a task in the next reminder of those who owe it. Nobody gets two on one day."""
    snapshot = context.snapshot
    with changing_plan(context) as change:
        plan, task = context.records.task(args.task)
        if plan.state != "adopted" or not progress_of_task(snapshot, plan, task).is_open:
            return Done(message=f"{task.id} is not open, so nobody is nudged.")
        people = [
            named(snapshot, one).name for one in owing(plan, task, snapshot.rules.horizon_days)
        ]
        if not people:
            raise KeystoneError(
                f"Nobody has been told of {task.id}. Tell or announce the plan first."
            )
        task.nudged_at = int(context.org.clock())
        save_plan(context.store, plan)
        change.summary = f"{task.id} is nudged."
    when = "in their working hours, or the next day if they have had a reminder today"
    return Done(message=f"I will remind {' and '.join(people)} {when}.")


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

    @property
    def refusal(self) -> str | None:
        return f"{self.refused.name} cannot take it: {self.reason}." if self.refused else None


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
    seen = task_of(context.records.as_seen(plan), task.id) or task
    then = (
        "Whoever runs the plan is told." if state == "declined" else kind_of(seen).how_it_ends(seen)
    )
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
