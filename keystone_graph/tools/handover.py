"""The form that starts a handover, and the page that ends it."""

from typing import Literal

from pydantic import Field

from keystone_graph.analysis.context import Context
from keystone_graph.base.callers import Role
from keystone_graph.base.dialogs import Dialog
from keystone_graph.base.errors import KeystoneError, Refused, blaming_field
from keystone_graph.memory.links import links_lock
from keystone_graph.memory.review_log import plan_lock
from keystone_graph.plans import decisions
from keystone_graph.plans.details import PlanDetails, details_of
from keystone_graph.plans.edit_dialogs import EditDialogs
from keystone_graph.plans.edits import save_edit
from keystone_graph.plans.handover import dialogs
from keystone_graph.plans.handover.duties import add_untaken_duties, duties_in
from keystone_graph.plans.handover.layout import Layout
from keystone_graph.plans.handover.summary import HandoverSummary, summary_of
from keystone_graph.plans.review.run import live_plan_for
from keystone_graph.plans.wishes import ask_for_plan
from keystone_graph.tools.catalog.declaration import Job, People, Use, tool
from keystone_graph.tools.link import link_anew
from keystone_graph.tools.plan_decisions import PlanArgs, plan_named
from keystone_graph.tools.plans import ReviewArgs, no_plan_needed, wishes_of
from keystone_graph.tools.undo import undoable


@tool(
    "handover [{people}] [by {last_day}]",
    use=Use.PRIVATE_READ,
    role=Role.PLANNER,
    job=Job.PLANS,
)
def handover_form(context: Context, args: ReviewArgs) -> Dialog:
    """The form that starts or changes a handover, for when someone has resigned."""
    leavers = [person.id for person in context.people(args.people)]
    area = context.area(args.module) if args.module else None
    return dialogs.handover(context, leavers, area, wishes_of(context, args, leavers))


class StartArgs(ReviewArgs):
    people: People
    duties: str = Field("", max_length=3000)
    """What history cannot show, one a line."""
    team_knows: bool = False
    users: dict[str, str] = Field(default_factory=dict, max_length=40)
    """By person, the Slack user to link."""


@tool(
    "handover start {people} [for {module}] [by {last_day}]",
    use=Use.DECISION,
    role=Role.PLANNER,
    job=Job.PLANS,
)
def start_handover(context: Context, args: StartArgs) -> PlanDetails:
    """Does what the form does: marks the last day, and drafts the plan or changes it."""
    snapshot, people = context.snapshot, context.people(args.people)
    leavers, area = [one.id for one in people], context.area(args.module) if args.module else None
    with blaming_field("duties"):
        duties = duties_in(args.duties)
    with plan_lock(context.org), links_lock(context.org), undoable(context) as change:
        wishes = wishes_of(context, args, leavers)
        for person, user in args.users.items():
            with blaming_field(f"users.{person}"):
                link_anew(context, context.person(person).id, user)
        earlier = live_plan_for(snapshot, leavers, area.name if area else None)
        if wishes.last_day:
            decisions.mark_last_day(context, leavers, wishes.last_day)
        plan = ask_for_plan(context, leavers, area, wishes, earlier)
        if plan is None:
            raise KeystoneError(no_plan_needed(context, people, area))
        with blaming_field("duties"):
            if add_untaken_duties(layout := Layout(context, plan), leavers[0], duties):
                save_edit(layout)
        if args.team_knows and not plan.announced:
            decisions.announce(context, plan)
        change.summary = f"{plan.id} is {'changed' if earlier else 'proposed'}."
    return details_of(snapshot, plan, change.summary if earlier else None, undoable=bool(earlier))


class EditArgs(PlanArgs):
    change: Literal[
        "reassign", "duty", "area", "drop", "drop-area", "keep", "done", "day", "report"
    ]
    task: str | None = None
    module: str | None = None


@tool("plans {plan} edit {change}", use=Use.READ_NOT_FOR_MODELS, role=Role.PLANNER, job=Job.PLANS)
def edit_plan(context: Context, args: EditArgs) -> Dialog:
    """The form for one edit: reassign, duty, area, drop, drop-area, keep, done, day or report."""
    plan = plan_named(context, args.plan)
    decisions.require_live(plan)
    return EditDialogs(context, plan, args.task, args.module).of(args.change)


@tool("summary {plan}", use=Use.PRIVATE_READ, role=Role.PLANNER, job=Job.PLANS)
def handover_summary(context: Context, args: PlanArgs) -> HandoverSummary:
    """One page to forward: what was handed to whom, what is written down, what remains at risk."""
    plan = plan_named(context, args.plan)
    if not plan.leavers:
        raise KeystoneError(f"Nobody hands over in {plan.id}. See: /keystone changes {plan.id}")
    if not context.viewer.sees_whole(plan):
        raise Refused("A summary is for planners, in private. Forward its page instead.")
    return summary_of(context.snapshot, plan)
