"""Makes plans and shows them."""

from collections.abc import Sequence
from datetime import date
from typing import Annotated

from pydantic import Field

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.directory import Person
from keystone_graph.analysis.knowledge import named
from keystone_graph.analysis.lookup import Area
from keystone_graph.analysis.scope import match_team
from keystone_graph.base.callers import Role
from keystone_graph.base.dates import parse_date
from keystone_graph.base.errors import KeystoneError, Refused, blaming_field
from keystone_graph.base.results import Call, Data, Model, Named, Nothing
from keystone_graph.memory.plan_store import no_such
from keystone_graph.memory.plans import LIVE, PlanState, plan_id_of
from keystone_graph.memory.review_log import Step, steps_of
from keystone_graph.plans.details import Assignment, PlanDetails, details_of
from keystone_graph.plans.edits import is_untouched
from keystone_graph.plans.handover.agenda import Agendas, agendas_of
from keystone_graph.plans.handover.overview import NextStep
from keystone_graph.plans.handover.own_part import OwnPart, own_part
from keystone_graph.plans.progress import own_progress, progress_of, shown_to
from keystone_graph.plans.review.run import Wishes, due_for, live_plan_for
from keystone_graph.plans.task_kinds import kind_of
from keystone_graph.plans.task_progress import SharedPlan, TaskProgress
from keystone_graph.plans.wishes import ask_for_plan
from keystone_graph.plans.workload import Workload, workload
from keystone_graph.tools.catalog.declaration import Args, Form, Job, Slot, Use, tool
from keystone_graph.tools.undo import changing_plan


class ReviewArgs(Args):
    people: Annotated[list[str], Slot.PEOPLE] = Field(default_factory=list, max_length=20)
    """Who is leaving; "me" is the asker. Empty for a module with nobody leaving."""
    module: Annotated[str | None, Slot.MODULE] = None
    """Only this module or folder."""
    last_day: Annotated[str | None, Slot.DAY] = None
    """The last day, as it was said: "31 March", "in six weeks"."""
    to: list[str] = Field(default_factory=list, max_length=20)
    """Who may take over: people, or a team. By default, the leaver's team or closest few."""
    without: list[str] = Field(default_factory=list, max_length=20)
    """Who gets nothing."""
    hours: float | None = Field(None, gt=0, le=40)
    """Of the leaver's time, each week."""
    areas: list[str] = Field(default_factory=list, max_length=100)
    """Only these modules."""


def wishes_of(context: Context, args: ReviewArgs, leavers: Sequence[str]) -> Wishes:
    snapshot = context.snapshot
    load = workload(snapshot) if args.to else Workload(snapshot)
    with blaming_field("last_day"):
        last_day = parse_date(args.last_day, snapshot.today) if args.last_day else None
        due_for(snapshot, last_day)
    excluded = [*_members(context, args.without)]
    successors = _members(context, args.to)
    for person, is_named in successors.items():
        why = "they are the one who hands over" if person in leavers else load.refusal(person)
        if why and is_named:
            with blaming_field("to"):
                raise KeystoneError(f"{named(snapshot, person).name} cannot take over: {why}.")
    able = [one for one in successors if one not in (*leavers, *excluded) and not load.refusal(one)]
    if args.to and not able:
        with blaming_field("to"):
            raise KeystoneError("That leaves nobody to take over. Name someone who may.")
    modules = [module.id for text in args.areas for module in context.area(text).modules]
    return Wishes(last_day, able or None, excluded or None, modules or None, args.hours)


def _members(context: Context, texts: Sequence[str]) -> dict[str, bool]:
    """Each person, and whether they were named and not only their team."""
    found: dict[str, bool] = {}
    for text in texts:
        if team := text not in context.directory.people and match_team(context.snapshot, text):
            found = dict.fromkeys(team.members, False) | found
        else:
            found[context.person(text).id] = True
    return found


def no_plan_needed(context: Context, people: Sequence[Person], area: Area | None) -> str:
    names = " and ".join(person.name for person in people)
    what = f"Without {names}, nothing" if people else "Nothing"
    return (
        f"{what}{f' in {area.name}' if area else ''} needs a plan: no code or CI module "
        f"with enough history to judge {'falls' if people else 'is, even without a main holder,'} "
        f"under {context.snapshot.rules.fragile_below:.0%} retained."
    )


@tool(
    "plan {people} [for {module}] [by {last_day}]",
    "plan {people} [for {module}] in {last_day}",
    "plan {module} [by {last_day}]",
    "plan {module} in {last_day}",
    use=Use.CHANGE,
    role=Role.PLANNER,
    job=Job.PLANS,
)
def succession_review(context: Context, args: ReviewArgs) -> PlanDetails | Nothing:
    """Proposes a handover for people who leave, or pairings for a risky module.

    A handover has walkthroughs, questions, write-ups and transfers, week by week. Nothing
    happens until a person adopts it.
    """
    snapshot = context.snapshot
    if not args.people and not args.module:
        raise KeystoneError("Say whom or what the plan is for: /keystone plan PERSON by DATE")
    people, area = context.people(args.people), context.area(args.module) if args.module else None
    ids = [person.id for person in people]
    with changing_plan(context) as change:
        wishes = wishes_of(context, args, ids)
        plan = earlier = live_plan_for(snapshot, ids, area.name if area else None)
        is_kept = earlier and not is_untouched(snapshot, earlier)
        if not (earlier and earlier.state == "adopted"):  # only a person may change that
            plan = ask_for_plan(context, ids, area, wishes, earlier)
        if plan:
            change.summary = f"{plan.id} was {'reviewed again' if earlier else 'proposed'}."
    if plan is None:
        return Nothing(reason=no_plan_needed(context, people, area))
    if plan.state != "adopted":
        return details_of(
            snapshot, plan, "Your edits and its interview are kept." if is_kept else None
        )
    details = details_of(snapshot, plan, f"{plan.id} is under way already, and stays as it is.")
    if people and wishes != Wishes():
        asked = Call(tool="handover_form", args=args.model_dump(exclude_defaults=True))
        details.next_step = NextStep(
            text="Check what you asked for, and apply it.", label="Change the plan", call=asked
        )
    return details


class ShowPlanArgs(Args):
    plan: str
    """Its id, such as P3."""
    steps: bool = False
    """Read its review back, step by step."""
    tasks: bool = False
    """List every task, week by week."""


class PlanSteps(Data):
    plan: str
    steps: list[Step]
    tasks: list[Assignment]


@tool(
    "plans {plan}",
    Form("plans {plan} steps", {"steps": True}),
    Form("plans {plan} tasks", {"tasks": True}),
    use=Use.PRIVATE_READ,
    job=Job.PLANS,
)
def show_plan(
    context: Context, args: ShowPlanArgs
) -> PlanDetails | PlanSteps | SharedPlan | OwnPart:
    """One plan, its tasks by week, or its review step by step. A successor sees their own tasks."""
    plan = context.records.followed_plan(args.plan)
    if plan and context.viewer.sees_whole(plan):
        plan = context.records.plan(plan.id)
        details = details_of(context.snapshot, plan)
        if not args.steps:
            return details
        tasks = [task for task in details.tasks if task.is_takeover]
        return PlanSteps(plan=plan.id, steps=steps_of(context.org, plan), tasks=tasks)
    if own := plan and context.viewer.hands_over_in(plan) and own_part(context, plan):
        return own
    if shared := plan and shown_to(context, plan):
        return shared
    raise no_such("plan", args.plan)


class AgendaArgs(Args):
    task: str
    """A task's id, or a plan's for all its walkthroughs."""


@tool("agenda {task}", use=Use.PRIVATE_READ, job=Job.PLANS)
def show_agenda(context: Context, args: AgendaArgs) -> Agendas | Nothing:
    """What a task is about: files, PRs and questions. One with a day has a calendar file."""
    id_, plan = args.task.upper(), context.records.followed_plan(plan_id_of(args.task))
    shared = plan and shown_to(context, plan)
    if not plan or not shared:
        raise no_such("task" if "." in id_ else "plan", args.task)
    if id_ == plan.id:
        tasks = [task for task in shared.tasks if kind_of(task).is_meeting and task.is_open]
    elif not (tasks := [task for task in shared.tasks if task.task == id_]):
        raise no_such("task", args.task)
    if not tasks:
        return Nothing(reason=f"{plan.id} has no walkthrough to come.")
    return agendas_of(context, plan, tasks)


class PlanLine(Model):
    plan: str
    state: PlanState
    people: list[Named]
    area: str | None
    due: date
    tasks: int
    open: int
    declined: int


class PlanList(Data):
    plans: list[PlanLine]
    """Proposed or adopted: the asker's own first, then newest first."""
    tasks: list[TaskProgress]
    """Those that the asker holds."""
    handing_over: list[OwnPart] = Field(default_factory=list)
    """The asker's own handover."""


@tool("plans", use=Use.PRIVATE_READ, job=Job.PLANS)
def list_plans(context: Context, args: Args) -> PlanList:
    """The plans that I run and the tasks that I hold."""
    snapshot, caller = context.snapshot, context.caller
    if not context.viewer.is_private:
        raise Refused("This list is yours alone. Share one plan from its own card.")
    listed = PlanList(plans=[], tasks=[])
    for plan in reversed(context.records.followed_plans()):
        if part := context.viewer.hands_over_in(plan) and own_part(context, plan):
            listed.handing_over.append(part)
        elif own := own_progress(context, plan):
            listed.tasks += own.tasks
    plans = context.records.plans(*LIVE)[::-1]
    for plan in sorted(plans, key=lambda plan: plan.author != caller.id):
        tasks = progress_of(snapshot, plan).tasks
        listed.plans.append(
            PlanLine(
                plan=plan.id,
                state=plan.state,
                people=[named(snapshot, person) for person in plan.leavers],
                area=plan.area,
                due=plan.due,
                tasks=len(tasks),
                open=sum(task.is_open for task in tasks),
                declined=sum(task.answer == "declined" for task in tasks),
            )
        )
    return listed
