"""What the person who hands over adds to their plan."""

from typing import Annotated

from pydantic import Field

from keystone_graph.analysis.context import Context
from keystone_graph.base.callers import OPERATOR
from keystone_graph.base.dialogs import Dialog
from keystone_graph.base.errors import KeystoneError, blaming_field
from keystone_graph.base.results import Done
from keystone_graph.base.text import count
from keystone_graph.memory.plan_store import save_plan
from keystone_graph.memory.plans import Plan, Suggestion
from keystone_graph.plans.handover import dialogs
from keystone_graph.plans.handover.duties import (
    TOPICS,
    add_untaken_duties,
    duties_in,
    open_duty_transfer,
)
from keystone_graph.plans.handover.layout import Layout
from keystone_graph.plans.interview.asking import checked_words
from keystone_graph.tools.catalog.declaration import Job, Slot, Use, tool
from keystone_graph.tools.plan_decisions import PlanArgs
from keystone_graph.tools.plan_edits import one_module
from keystone_graph.tools.undo import changing_plan

MOST_SUGGESTIONS = 60


@tool("plans {plan} duties", use=Use.READ_NOT_FOR_MODELS, job=Job.PLANS)
def duties_form(context: Context, args: PlanArgs) -> Dialog:
    """The form in which you say what history cannot show of your work."""
    return dialogs.duties(_own_handover(context, args.plan)[0])


Lines = Annotated[str, Field(max_length=3000, description="One duty a line.")]


class DutiesArgs(PlanArgs):
    on_call: Lines = ""
    keys: Lines = ""
    vendors: Lines = ""
    jobs: Lines = ""
    missed: Lines = ""


@tool("plans {plan} duties add", use=Use.DECISION, job=Job.PLANS)
def name_duties(context: Context, args: DutiesArgs) -> Done:
    """Adds your duties to your handover: --on-call, --keys, --vendors, --jobs and --missed."""
    titles = []
    for topic, (_, heading) in TOPICS.items():
        with blaming_field(topic):
            titles += duties_in(getattr(args, topic), heading)
    with changing_plan(context) as change:
        plan, leaver = _own_handover(context, args.plan)
        layout = Layout(context, plan)
        added = count(add_untaken_duties(layout, leaver, titles), "duty", "duties")
        if stand_in := open_duty_transfer(plan, leaver):
            layout.finish(stand_in)
        save_plan(context.store, plan)
        change.summary = f"{added} added."
    then = " Your manager chooses who takes each." if titles else ""
    return Done(message=f"Thank you. {added} added.{then}", undoable=bool(change.edits))


@tool("plans {plan} suggest", use=Use.READ_NOT_FOR_MODELS, job=Job.PLANS)
def suggestion_form(context: Context, args: PlanArgs) -> Dialog:
    """The form in which you correct an area of your handover, or suggest who takes it."""
    return dialogs.suggestion(context, *_own_handover(context, args.plan))


class SuggestArgs(PlanArgs):
    module: Annotated[str, Slot.MODULE]
    person: Annotated[str | None, Slot.PERSON] = None
    """Who should take it."""
    drop: bool = False
    """It needs no handover."""
    text: str = Field("", max_length=300)


@tool("plans {plan} suggest {module} [for {person}]", use=Use.DECISION, job=Job.PLANS)
def suggest_change(context: Context, args: SuggestArgs) -> Done:
    """Suggests a successor for an area of your handover, or with --drop that it needs none."""
    module, person = (
        one_module(context, args.module),
        args.person and context.person(args.person).id,
    )
    with blaming_field("text"):
        text = checked_words(args.text, "comment") if args.text else ""
    with changing_plan(context) as change:
        plan, leaver = _own_handover(context, args.plan)
        with blaming_field("person"):
            if person == leaver or (person and args.drop):
                raise KeystoneError("Name a colleague, or say that it needs no handover, not both.")
            if not (person or args.drop or text):
                raise KeystoneError("Name who should take it, or say what is wrong.")
        if len(plan.suggestions) >= MOST_SUGGESTIONS:
            raise KeystoneError("That is all that a plan takes. Talk to your manager.")
        said = Suggestion(
            mentor=leaver,
            module=module.id,
            change="give" if person else "drop" if args.drop else "comment",
            person=person or None,
            text=text,
        )
        plan.suggestions += [said] * (said not in plan.suggestions)
        save_plan(context.store, plan)
        change.summary = f"Your suggestion on {module.id} is sent."
    return Done(message="Sent to your manager, who decides.")


def _own_handover(context: Context, plan_id: str) -> tuple[Plan, str]:
    """The terminal has no people, so it may speak for the first leaver."""
    plan, caller = context.records.followed_plan(plan_id), context.caller
    if plan and plan.state == "adopted" and plan.leavers:
        if caller.person and context.viewer.hands_over_in(plan):
            return plan, caller.person
        if caller == OPERATOR:
            return plan, plan.leavers[0]
    raise KeystoneError(f"You have no handover {plan_id[:20]}. See yours with: /keystone plans")
