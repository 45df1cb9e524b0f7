"""Starting, stopping and pausing an interview."""

from datetime import datetime, timedelta
from typing import Annotated, ClassVar
from zoneinfo import ZoneInfo

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.knowledge import named
from keystone_graph.analysis.moved_code import modules_of
from keystone_graph.base.callers import Role
from keystone_graph.base.dates import format_date, parse_date
from keystone_graph.base.errors import KeystoneError, Refused
from keystone_graph.base.results import Data, Done, Named, Nothing, Outcome
from keystone_graph.base.text import count
from keystone_graph.memory.links import link_to
from keystone_graph.memory.plan_store import PLAN_ID
from keystone_graph.memory.plans import LIVE, Plan
from keystone_graph.memory.questions import (
    Question,
    change_question,
    set_pause,
)
from keystone_graph.memory.review_log import plan_lock
from keystone_graph.plans.interview import asking
from keystone_graph.plans.interview.listing import ShownQuestion, shown
from keystone_graph.plans.interview.pacing import EACH_DAY
from keystone_graph.tools.catalog.declaration import Args, Form, Job, Slot, Use, tool
from keystone_graph.tools.undo import undoable

PAUSE_DAYS = 7


class SubjectArgs(Args):
    plan: str | None = None
    """A plan's id, such as P1."""
    module: Annotated[str | None, Slot.MODULE] = None
    """Instead of a plan: a module or a folder."""


class StartArgs(SubjectArgs):
    person: Annotated[str | None, Slot.PERSON] = None
    """For a module: whom to ask. By default, the member who knows most of it."""


class Started(Data):
    outcome: ClassVar[Outcome] = "from_memory"
    subject: str
    holders: list[Named]
    unlinked: list[Named]
    """Holders who are not known in Slack yet."""
    questions: list[ShownQuestion]
    each_day: int


@tool(
    "interview {plan}",
    "interview [{person} about] {module}",
    use=Use.DECISION,
    role=Role.PLANNER,
    job=Job.PLANS,
)
def start_interview(context: Context, args: StartArgs) -> Started | Nothing:
    """Starts asking a plan's holders, or a module's, a few questions a working day by DM."""
    org, (plan, subject) = context.org, plan_or_module(context, args)
    if plan and plan.state not in LIVE:
        raise KeystoneError(f"Plan {plan.id} is {plan.state}, so nobody is asked for it.")
    if plan:
        holdings = asking.holdings_in(context, plan)
    else:
        modules = [module for module in context.area(subject).modules if module.mark != "retired"]
        chosen = [context.person(args.person).id] if args.person else []
        holdings = {}
        for module in sorted(modules, key=lambda one: one.order):
            for holder in chosen or asking.best_holders(context, [module])[:1]:
                asking.check_can_be_asked(context, holder)
                holdings.setdefault(holder, []).append(module)
    with plan_lock(org), undoable(context) as change:
        waiting = asking.start_asking(context, plan, holdings)
        change.summary = f"The interview on {subject} is started." if waiting else ""
    if not waiting:
        return Nothing(
            reason=f"There is no open question on {subject} for anyone who is still here. "
            "Add one with: /keystone add-question MODULE TEXT"
        )
    holders = [*dict.fromkeys(one.holder for one in waiting)]
    return Started(
        subject=subject,
        holders=[named(context.snapshot, holder) for holder in holders],
        unlinked=[
            named(context.snapshot, one) for one in holders if not link_to(context.store, one)
        ],
        questions=shown(context, waiting),
        each_day=EACH_DAY,
    )


@tool(
    "interview stop {plan}",
    "interview stop {module}",
    use=Use.DECISION,
    role=Role.PLANNER,
    job=Job.PLANS,
    confirm="Send no more of these questions? The answers stay.",
)
def stop_interview(context: Context, args: SubjectArgs) -> Done | Nothing:
    """Sends no more of an interview's questions. The answers stay."""
    plan, subject = plan_or_module(context, args)
    running = [
        one
        for one in questions_on(context, plan, subject)
        if one.state == "open" and one.started_by and not one.stopped and one.origin != "asker"
    ]
    if not running:
        return Nothing(reason=f"No interview on {subject} is running.")
    with undoable(context, f"The interview on {subject} is stopped."):
        for question in running:
            change_question(context.store, question, lambda now: {"stopped": True})
    left = count(len(running), "question")
    return Done(message=f"The interview is stopped, with {left} open.", undoable=True)


class PauseArgs(Args):
    until: Annotated[str | None, Slot.DAY] = None
    """The day on which questions go on. By default, in a week."""
    person: Annotated[str | None, Slot.PERSON] = None
    """For a planner: someone else."""
    paused: bool = True


@tool(
    "pause [for {person}] [until {until}]",
    Form("resume [for {person}]", {"paused": False}),
    use=Use.DECISION,
    job=Job.PLANS,
)
def pause_questions(context: Context, args: PauseArgs) -> Done:
    """Holds back Keystone's questions to you for a week or until a date, or lets them go on."""
    person = context.person(args.person or "me")
    if not context.viewer.may_act_for(person.id):
        raise Refused("Only a planner can do that for someone else.")
    today = datetime.fromtimestamp(context.org.clock(), ZoneInfo(context.caller.timezone)).date()
    until = parse_date(args.until, today) if args.until else today + timedelta(days=PAUSE_DAYS)
    if until <= today:
        raise KeystoneError("Give a day after today, such as: /keystone pause until Monday")
    whom = "you" if person.id == context.caller.person else person.name
    message = (
        f"No questions for {whom} until {format_date(until)}. To go on sooner: /keystone resume"
        if args.paused
        else f"Questions to {whom} go on, in working hours."
    )
    with undoable(context, message):
        set_pause(context.store, person.id, until if args.paused else None)
    return Done(message=message, undoable=True)


def plan_or_module(context: Context, args: SubjectArgs) -> tuple[Plan | None, str]:
    """With the plan's id, or the area's name."""
    if args.plan and PLAN_ID.fullmatch(args.plan):
        plan = context.records.plan(args.plan)
        return plan, plan.id
    if not (text := args.module or args.plan):
        raise KeystoneError("Name a plan or a module. See your plans with: /keystone plans")
    return None, context.area(text).name


def questions_on(context: Context, plan: Plan | None, area: str) -> list[Question]:
    """A plan's, or those on an area that belong to no plan."""
    found = context.questions.own(plan.id if plan else None)
    return found if plan else questions_about(context, [one for one in found if not one.plan], area)


def questions_about(context: Context, questions: list[Question], area: str) -> list[Question]:
    wanted = {module.id for module in context.area(area).modules}
    return [
        one for one in questions if any(at.id in wanted for at in modules_of(context.snapshot, one))
    ]
