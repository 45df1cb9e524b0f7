"""Makes plans and shows them."""

from datetime import date
from typing import Annotated

from pydantic import Field

from keystone_graph.analysis.context import Context
from keystone_graph.base.callers import Role
from keystone_graph.base.dates import parse_date
from keystone_graph.base.errors import KeystoneError, Refused
from keystone_graph.base.results import Data, Model, Named, Nothing
from keystone_graph.memory.plan_store import no_such
from keystone_graph.memory.plans import PlanState
from keystone_graph.memory.review_log import Step, steps_of
from keystone_graph.plans.details import Assignment, PlanDetails, details_of
from keystone_graph.plans.edits import propose
from keystone_graph.plans.handover.agenda import Agendas, agendas_of
from keystone_graph.plans.progress import (
    Pairing,
    SharedPlan,
    named_today,
    progress_of,
)
from keystone_graph.plans.review.run import live_plan_for
from keystone_graph.plans.visibility import own_progress, shown_to
from keystone_graph.tools.catalog.declaration import Args, Form, Job, PlainWords, Slot, tool
from keystone_graph.tools.plan_undo import changing_plan


class ReviewArgs(Args):
    people: Annotated[list[str], Slot.PEOPLE] = Field(default_factory=list, max_length=20)
    """Who is leaving; "me" is the asker. Empty for a module with nobody leaving."""
    module: Annotated[str | None, Slot.MODULE] = None
    """Only this module or folder."""
    last_day: Annotated[str | None, Slot.DAY] = None
    """The last day, as it was said: "31 March", "in six weeks"."""


@tool(
    "plan {people} [for {module}] [by {last_day}]",
    "plan {people} [for {module}] in {last_day}",
    "plan {module} [by {last_day}]",
    "plan {module} in {last_day}",
    role=Role.PLANNER,
    writes=True,
    private=True,
    job=Job.PLANS,
    words=PlainWords(
        reads="make a plan for {people} | make a plan for {module}",
        cues=(
            "plan planning succession transition knowledge_transfer prepare get_ready de_risk "
            "derisk spread bus_factor"
        ),
        needs_one_of=("people", "module"),
        at_once="if ordered",
        examples="""
        (make|create|build|start|draw up|put together|prepare|generate|draft|i need|give me) a
          (succession|transition|handover|knowledge transfer|) plan for {p} (by {d}|)
        (can|could) you (make|build|work out|come up with) a plan for {p} (leaving|s departure|and
          {p}) (on {d}|)
        plan (for|around|out|) {p} s (departure|exit|succession|transition|offboarding|handover) (by
          {d}|)
        {p} (is leaving|leaves|resigned|goes) {d} (make a plan|plan the handover|what is the
          plan|help me plan|let s plan for it)
        (run|do|start|kick off) a (succession|full succession) (review|planning) (for|on) ({p}|{m})
        (succession|transition) (plan|review|planning) for ({p}|{m}) (before {d}|)
        (help me|let s|we need to|i want to) (plan|prepare|get ready) for {p} (leaving|s exit|going)
          ({d}|)
        (make|create|build) a plan (to de risk|to spread knowledge of|for|to fix|to shore up) {m}
        how (do|should|can) we (prepare|get ready|plan) for {p} (leaving|s departure)
        (ok|great|) (make|create|build) (a|the) plan (for that|for it|by {d}|please|)
        turn (that|this|it) into a plan
        (organise|arrange|schedule|set up) (the|a) (knowledge transfer|transition|succession)
          (for|from) {p}
        (what is|what should be) (our|the) (plan|game plan) (for|if) {p} (leaving|leaves)
        (help me|let s|we need to) (de risk|spread the knowledge of|fix the bus factor of) {m}
        (we need|i want|i would like) a (succession|transition|handover) plan (for {p}|for {m}|)
        (what should we do|what do we do) to (prepare|get ready) (for|before) {p}
          (leaving|leaves|goes)
        plan (the handover|the succession|the transition|a handover) (for|of|from) ({p}|{m}) (by
          {d}|)
        (make|create|start) a plan for {p} (last day|who leaves|leaving) {d}
        how (do|can|should) (we|i) (de risk|derisk|spread the knowledge of|reduce the risk in|fix
          the bus factor of) {m}
        (draft|make|give) (me|) a (pairing|training|cross training) plan (for {m}|)
        i want a (second person|backup) (trained up|trained) on {m}
        """,
    ),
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
    last_day = parse_date(args.last_day, snapshot.today) if args.last_day else None
    ids = [one.id for one in people]
    with changing_plan(context) as change:
        if earlier := live_plan_for(snapshot, ids, area.name if area else None):
            change.watch(earlier)
        if plan := propose(context, ids, args.module, last_day):
            change.plan = plan.id
            change.summary = f"{plan.id} was {'reviewed again' if earlier else 'proposed'}."
    if plan:
        note = None
        if plan.state == "adopted":
            note = f"{plan.id} is under way already. Edit it, or close it to plan anew."
        elif plan.edited:
            note = f"{plan.id} has been edited, so it stays as it is. Discard it to plan anew."
        return details_of(snapshot, plan, note)
    names = " and ".join(one.name for one in people)
    what = f"Without {names}, nothing" if people else "Nothing"
    return Nothing(
        reason=f"{what}{f' in {area.name}' if area else ''} needs a plan: no code or CI module "
        f"with enough history to judge {'falls' if people else 'is, even without a main holder,'} "
        f"under {snapshot.rules.fragile_below:.0%} retained."
    )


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
    private=True,
    job=Job.PLANS,
    words=PlainWords(
        reads="plan {plan}",
        instead="list_plans",
        choices={"steps": {True: "steps reasoning come_up arrive worked_out"}},
        examples="""
        (show|open|view|pull up|display|bring up) (me|) (the|) plan ({l}|for {p}|for {m})
        (show|open|pull up) {p} s (succession|transition|) plan
        (what is|what s) (in|the status of|the state of) (plan {l}|{p} s plan|the plan for {p})
        how is (plan {l}|{p} s plan|the plan for {p}|{p} s handover) (going|doing|coming along)
        (details|status) (of|for|on) plan {l}
        (is there|do we have|do we already have) a plan for {p}
        (show|open) (me|) (the|that) plan (again|)
        where are we (with|on) (plan {l}|the plan for {p})
        (show|open|pull up|let me see|what is in|remind me of|what about) {l}
        (walk|take|talk) me through (how|why) (plan {l}|{l}|the plan) was (made|worked
          out|reviewed|approved|put together)
        (how|why) did you (come up with|arrive at|work out|choose) (plan {l}|{l}|that plan)
        (show|explain) the (steps|reasoning|review|details) (behind|of|for) (plan {l}|{l})
        (who is|what is) (on|in|assigned in|assigned to) ({l}|plan {l}|{k}|task {k})
        what (does|did) (plan {l}|{l}|task {k}) (say|propose|contain|involve)
        how (is|s) (the|that|) plan (going|doing|looking|coming along)
        what is (left|remaining|still open) (to do|) (on|in) (the plan|{l})
        (where are we|status) (on|of|with) the (plan|handover)
        """,
    ),
)
def show_plan(context: Context, args: ShowPlanArgs) -> PlanDetails | PlanSteps | SharedPlan:
    """One plan, its tasks by week, or its review step by step. A successor sees their own tasks."""
    plan = context.records.followed_plan(args.plan)
    if plan and context.viewer.is_private and context.viewer.runs(plan):
        plan = context.records.plan(plan.id)
        details = details_of(context.snapshot, plan)
        if not args.steps:
            return details
        seats = {task.id for task in plan.tasks}
        tasks = [task for task in details.tasks if task.task in seats]
        return PlanSteps(plan=plan.id, steps=steps_of(context.org, plan), tasks=tasks)
    if shared := plan and shown_to(context, plan):
        return shared
    raise no_such("plan", args.plan)


class AgendaArgs(Args):
    task: str
    """A task's id, or a plan's for all its walkthroughs."""


@tool(
    "agenda {task}",
    private=True,
    job=Job.PLANS,
    words=PlainWords(
        reads="the agenda of task {task}",
        examples="""
        (show|give|what is) (me|) the agenda (for|of) (task|) {k}
        what (is|should we cover in|do i need for|do i do for) (task|) {k} (about|)
        (prepare|help me prepare|get me a calendar invite) for (task|) {k}
        """,
    ),
)
def show_agenda(context: Context, args: AgendaArgs) -> Agendas | Nothing:
    """What a task is about: files, PRs and questions. Planners get a calendar file too."""
    id_, plan = args.task.upper(), context.records.followed_plan(args.task.partition(".")[0])
    shared = plan and shown_to(context, plan)
    if not plan or not shared:
        raise no_such("task" if "." in id_ else "plan", args.task)
    if id_ == plan.id:
        tasks = [one for one in shared.tasks if one.kind == "walkthrough" and one.is_open]
    elif not (tasks := [one for one in shared.tasks if one.task == id_]):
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
    tasks: list[Pairing]
    """Those that the asker holds."""


@tool(
    "plans",
    private=True,
    job=Job.PLANS,
    words=PlainWords(
        reads="your plans and tasks",
        examples="""
        (show|list|give) (me|) (my|our|the|all) (open|active|current|succession|) plans
        (what|which) (succession|) plans (do i have|are running|are open|exist|am i running|are in
          progress|do we have)
        (do we have|are there|do i have) any (active|open|succession|) (plans|tasks)
        what (tasks|handover tasks|work) (do i have|are assigned to me|am i holding|are mine)
        what is (on my plate|assigned to me)
        (my|open|active) (plans|tasks|assignments)
        how are (my|our|the) plans (going|doing)
        what am i (on the hook for|supposed to be doing|responsible for|assigned)
        (what|which) plans are (in flight|underway|active|on the go|there)
        (do we have|are there|which|what|list|show) (any|the|) (handovers|transitions) (running|in
          progress|are underway|open)
        """,
        cues=(
            "plan task assignment todo assigned plate hook handover transition supposed responsible"
        ),
    ),
)
def list_plans(context: Context, args: Args) -> PlanList:
    """The plans that I run and the tasks that I hold."""
    snapshot, caller = context.snapshot, context.caller
    if not context.viewer.is_private:
        raise Refused("This list is yours alone. Share one plan from its own card.")
    listed = PlanList(plans=[], tasks=[])
    for plan in reversed(context.records.followed_plans()):
        own = own_progress(context, plan)
        listed.tasks += own.tasks if own else []
    plans = context.records.plans("proposed", "adopted")[::-1]
    for plan in sorted(plans, key=lambda plan: plan.author != caller.id):
        tasks = progress_of(snapshot, plan).tasks
        listed.plans.append(
            PlanLine(
                plan=plan.id,
                state=plan.state,
                people=[named_today(snapshot, person) for person in plan.leavers],
                area=plan.area,
                due=plan.due,
                tasks=len(tasks),
                open=sum(one.is_open for one in tasks),
                declined=sum(one.answer == "declined" for one in tasks),
            )
        )
    return listed
