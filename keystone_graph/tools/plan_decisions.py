"""A person's own decisions about a plan. No model can make them."""

from typing import Annotated

from keystone_graph.analysis.context import SELF, Context
from keystone_graph.analysis.ranking.candidates import Candidate
from keystone_graph.base.callers import Role
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.results import Data, Done, Named
from keystone_graph.base.slack_ids import CHANNEL, USER, id_in
from keystone_graph.memory.plan_store import change_plan
from keystone_graph.memory.plans import TaskState
from keystone_graph.memory.subscriptions import subscribe_plans
from keystone_graph.plans import decisions, edits
from keystone_graph.plans.details import PlanDetails, details_of
from keystone_graph.plans.progress import named_today
from keystone_graph.tools.catalog.declaration import Args, Job, PlainWords, Slot, tool
from keystone_graph.tools.plan_undo import changing_plan


class PlanArgs(Args):
    plan: str


class AdoptArgs(PlanArgs):
    channel: str | None = None
    """Where the weekly progress goes. By default, or given as "me", to the adopter's DM."""
    tell: bool = False
    """Tell each successor of their task by DM."""
    revision: int | None = None
    """Adopt it only if it is still as the card showed it."""


@tool(
    "adopt {plan} [in {channel}]",
    role=Role.PLANNER,
    writes=True,
    private=True,
    for_models=False,
    job=Job.PLANS,
    words=PlainWords(
        reads="adopt plan {plan}",
        cues=(
            "@agree go_with sign_off action motion effect run_with kick_off going_with ship "
            "do_it make_it_so"
        ),
        choices={
            "tell": {None: "not t without no nobody", True: "tell notify inform dm message know"}
        },
        examples="""
        (adopt|approve|accept|activate|confirm|green light|go with|sign off on) (plan {l}|{l}|the
          plan|that plan|{p} s plan)
        (ok|okay|great|fine|) (let s|please|) go ahead with (plan {l}|{l}|the plan|that plan)
        (plan {l}|{l}|the plan|that plan) (looks|sounds|is) (good|fine|right|great) (adopt
          it|approve it|go ahead|let s do it|ship it|make it official)
        (adopt|approve) ({l}|plan {l}|it) and (tell|notify|dm|inform) the successors
        (adopt|approve|go with) ({l}|the plan) and let (the successors|everyone|people) know
        (put|set) (plan {l}|{l}|the plan) (into action|in motion|into effect)
        (i am happy with|i approve|we are going with|let s run with|kick off|make it so for) (plan
          {l}|{l})
        """,
    ),
)
def adopt_plan(context: Context, args: AdoptArgs) -> PlanDetails:
    """Adopts a plan and subscribes its weekly progress; --tell has the successors told by DM."""
    snapshot, org = context.snapshot, context.org
    report_to = _destination(context, args.channel)
    with changing_plan(context) as change:
        plan = change.open(args.plan)
        change.summary = (
            f"{plan.id} is adopted."
            if plan.state == "proposed"
            else f"Who hears of {plan.id} has changed."
        )
        decisions.require_live(plan)
        if plan.state == "adopted":
            wanted = {
                "report_to": report_to if args.channel else plan.report_to,
                "tell_successors": args.tell or plan.tell_successors,
            }
            changes = {name: new for name, new in wanted.items() if new != getattr(plan, name)}
            changed = changes and change_plan(org, plan, **changes)
            note = "Changed." if changed else "It was adopted already; nothing has changed."
        elif args.revision not in (None, plan.revision):
            note = "Not adopted: the plan has changed since that card. This is how it stands now."
        else:
            decisions.adopt(snapshot, plan, context.caller, report_to, args.tell)
            note = None
        plan = context.records.plan(plan.id)
        subscribe_plans(org, [plan] if plan.state == "adopted" else [])
    return details_of(snapshot, plan, note)


@tool(
    "discard {plan}",
    role=Role.PLANNER,
    writes=True,
    private=True,
    for_models=False,
    job=Job.PLANS,
    confirm="Discard this plan?",
    words=PlainWords(
        reads="close the whole of plan {plan}",
        cues="@discard drop delete forget remove throw need done_with not_doing",
        examples="""
        (discard|scrap|cancel|drop|delete|bin|close|abandon) (plan {l}|{l}|the plan|that plan|{p} s
          plan)
        (kill|ditch|trash|close out|throw away|get rid of|forget|call off) (plan {l}|{l}|the plan)
        we (do not need|no longer need|are done with|are not doing) (plan {l}|{l}|that plan)
          (anymore|)
        {p} (is staying|changed {p} mind|is not leaving) (after all|) (so|)
          (cancel|close|drop|scrap) (plan {l}|{l}|the plan)
        (plan {l}|{l}) is (obsolete|not needed|out of date|wrong) (throw it out|remove it|drop
          it|close it)
        """,
    ),
)
def discard_plan(context: Context, args: PlanArgs) -> Done:
    """Discards a proposed plan, or closes an adopted one."""
    with changing_plan(context) as change:
        plan = change.open(args.plan)
        if plan.id != args.plan.upper():
            raise KeystoneError(f"That is a task. Drop it alone: /keystone drop {args.plan[:20]}")
        if not decisions.discard(context.snapshot, plan):
            return Done(message=f"{plan.id} was {plan.state} already.")
        change.summary = f"{'Discarded' if plan.state == 'proposed' else 'Closed'} {plan.id}."
    ends = " Its reports end, and its successors have room again." * (plan.state == "adopted")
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
    role=Role.PLANNER,
    writes=True,
    private=True,
    for_models=False,
    job=Job.PLANS,
    words=PlainWords(
        reads="give task {task} to {person} | give task {task} to someone else",
        after={"person": "to with put"},
        cues="@swap give assign hand move pass change replace put take do own have",
        examples="""
        (give|assign|hand|move|reassign|switch|pass) (task {k}|{k}) (over|) to ({p}|someone else)
          (instead|)
        (swap|change|replace|switch) the successor (on|for|of) (task {k}|{k}) (to {p}|with {p}|)
        (can we|could we|let s|please) put ({p}|someone else|somebody else|another person) on (task
          {k}|{k}) (instead|)
        {p} (should|could|will|can) (take|do|have|own) (task {k}|{k}) (instead|rather than {p}|)
        who else (could|can) (take|do) (task {k}|{k})
        (swap|replace) {p} (for|with) {p} (on|in) (task {k}|{k})
        (swap|reassign) (task {k}|{k})
        """,
    ),
)
def swap_successor(context: Context, args: SwapArgs) -> PlanDetails | SwapChoices:
    """Gives a task to someone else. With a pairing, the module's other tasks go along."""
    snapshot = context.snapshot
    person = named_today(snapshot, context.person(args.person).id) if args.person else None
    with changing_plan(context) as change:
        plan = change.open(args.task)
        decisions.require_live(plan)
        task = next((one for one in plan.all_tasks if one.id == args.task.upper()), None)
        if task is None:
            note = f"It has no task {args.task[:20]}; that may have been swapped already."
            return details_of(snapshot, plan, note)
        reason = None
        if person:
            seat = not task.extra
            reason = decisions.why_not(snapshot, plan, task.module, person.person, seat=seat)
        if person and not reason:
            change.summary = edits.reassign(context, plan, task, person)
            plan = context.records.plan(plan.id)
            return details_of(snapshot, plan, change.summary, undoable=True)
    return SwapChoices(
        task=task.id,
        module=task.module or task.id,
        successor=named_today(snapshot, task.successor),
        refused=person,
        reason=reason,
        candidates=decisions.alternatives(snapshot, plan, task),
    )


@tool(
    "accept {task}",
    writes=True,
    private=True,
    for_models=False,
    job=Job.PLANS,
    words=PlainWords(
        reads="accept task {task}",
        instead="list_plans",
        examples="""
        (i ll|i will|i can|happy to|glad to|i m happy to) (take|do|accept|take on|pick up) (task
          {k}|{k})
        (yes|sure|ok|) (i|) accept (task {k}|{k}|my task|the task)
        (sign me up for|count me in for|count me in on|i m in for|yes to|put me down for) (task
          {k}|{k})
        (task {k}|{k}) (works for me|is fine by me|sounds good|is mine|i m on it)
        (please|) (accept|confirm) (task {k}|{k}) for {p}
        """,
    ),
)
def accept_task(context: Context, args: TaskArgs) -> Done:
    """Accepts a task that a plan gives me."""
    return _answer(context, args.task, "accepted")


@tool(
    "decline {task}",
    writes=True,
    private=True,
    for_models=False,
    job=Job.PLANS,
    confirm="Decline this task?",
    words=PlainWords(
        reads="decline task {task}",
        instead="list_plans",
        examples="""
        i (can t|cannot|won t|am not able to|do not want to|d rather not) (take|do|take on|accept)
          (task {k}|{k}) (no bandwidth|too busy|sorry|)
        (please|) (decline|turn down|reject|refuse|say no to) (task {k}|{k}|my task|the task) (for
          {p}|)
        (no time|no capacity|no bandwidth|too busy|not me) for (task {k}|{k})
        (take me off|count me out of|remove me from) (task {k}|{k})
        (i have to|i ll|i need to|i must) (pass on|decline|say no to) (task {k}|{k})
        """,
        cues="@refuse t cannot not no pass me_off me_out me_from",
    ),
)
def decline_task(context: Context, args: TaskArgs) -> Done:
    """Declines a task that a plan gives me."""
    return _answer(context, args.task, "declined")


def _answer(context: Context, task_id: str, state: TaskState) -> Done:
    with changing_plan(context) as change:
        plan, task = decisions.own_task(context.snapshot, context.caller, task_id)
        change.watch(plan)
        decisions.answer(context.snapshot, task, state)
        change.summary = f"{state.title()} {task.id}."
    if state == "declined":
        then = "The plan now shows that it needs someone else."
    elif task.kind == "pairing":
        then = f"Your merged PRs in {task.module} count towards it."
    elif task.kind == "questions":
        then = "It is done once you have confirmed the answers."
    else:
        then = f"Afterwards, sign it off: /keystone done {task.id}"
    return Done(message=f"{change.summary} {then}", undoable=change.made)


def _destination(context: Context, channel: str | None) -> str | None:
    if channel is None or channel.lower() in SELF:
        return id_in(context.caller.id, USER)
    if found := id_in(channel, CHANNEL):
        return found
    raise KeystoneError(
        f"{channel[:40]} is no channel id. Pick the channel on the plan's card, "
        "or give its id, such as C0123ABCD."
    )
