"""Lets `undo` take back any change to a plan, by restoring the nodes that it touched."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from keystone_graph.analysis.context import Context
from keystone_graph.base.errors import KeystoneError, Refused
from keystone_graph.base.results import Call, Done
from keystone_graph.memory.plan_edits import PlanImage, PlanPart, difference, image_of, take_back
from keystone_graph.memory.plan_store import read_plan
from keystone_graph.memory.plans import Plan
from keystone_graph.plans.decisions import require_room_to_return
from keystone_graph.plans.review.lock import plan_lock
from keystone_graph.tools.catalog.declaration import Args, Job, Use, tool
from keystone_graph.tools.undo import keep_for_undo

LIVE = ("proposed", "adopted")


class RestoreArgs(Args):
    plan: str
    before: PlanPart
    after: PlanPart
    as_planner: bool


@dataclass
class PlanChange:
    """Call `watch` before changing a plan, and set `summary` afterwards."""

    context: Context
    summary: str = ""
    plan: str = ""
    before: PlanImage = field(default_factory=PlanImage)
    made: bool = False
    """Once it is over: whether anything changed."""

    def watch(self, plan: Plan) -> Plan:
        self.plan, self.before = plan.id, image_of(self.context.org, plan.id)
        return plan

    def open(self, plan_id: str) -> Plan:
        """A planner's way to a plan, given its id or that of one of its tasks."""
        return self.watch(self.context.records.plan(plan_id.split(".")[0]))


@contextmanager
def changing_plan(context: Context) -> Iterator[PlanChange]:
    """Holds the lock on plans, and keeps for `undo` whatever changed meanwhile."""
    with plan_lock(context.org):
        yield (change := PlanChange(context))
        now = image_of(context.org, change.plan)
        then = change.before
        if now.plan and not then.plan:  # a new proposal is taken back by discarding it
            then = PlanImage(now.plan | {"state": "discarded"}, now.tasks)
        before, after = difference(then, now), difference(now, then)
        change.made = before != after
        if change.made:
            as_planner = context.viewer.is_planner
            args = RestoreArgs(plan=change.plan, before=before, after=after, as_planner=as_planner)
            # Others may change other parts of the plan meanwhile; `take_back` sees to a clash.
            subject = f"plan {change.plan} {context.caller.id}"
            people = sorted({*now.plan["people"], *before.people, *after.people})
            back = Call(tool="restore_plan", args=args.model_dump())
            keep_for_undo(context, change.summary, subject, back, people=people)


@tool(use=Use.DECISION, job=Job.PLANS)
def restore_plan(context: Context, args: RestoreArgs) -> Done:
    """Takes back a change to a plan. Only `undo` can call it."""
    if not context.undoing:
        raise Refused("Take a change back with: /keystone undo")
    if args.as_planner and not context.viewer.is_planner:
        raise Refused("Only a planner can take that change back.")
    with plan_lock(context.org):
        plan = read_plan(context.org, args.plan)
        if plan and plan.state not in LIVE and args.before.plan.get("state") in LIVE:
            require_room_to_return(context.snapshot, plan)
        if not take_back(context.org, args.plan, args.before, args.after):
            raise KeystoneError(
                f"Nothing was undone, since that part of {args.plan} has changed again. "
                f"See how it stands: /keystone plans {args.plan}"
            )
    return Done(message=f"{args.plan} is as it was.")
