"""The progress of the plans that a viewer follows."""

from keystone_graph.analysis.context import Context
from keystone_graph.memory.plans import Plan
from keystone_graph.plans.progress import SharedPlan, named_today, narrowed, progress_of


def shown_to(context: Context, plan: Plan) -> SharedPlan | None:
    """A channel sees a plan that reports there; a planner, all; a told successor, their tasks."""
    if context.viewer.follows_every_task(plan):
        return progress_of(context.snapshot, plan)
    own = own_progress(context, plan)
    return own if own and own.tasks else None


def own_progress(context: Context, plan: Plan) -> SharedPlan | None:
    snapshot, person = context.snapshot, context.caller.person
    if not (person and context.viewer.follows_own_tasks(plan)):
        return None
    return narrowed(progress_of(snapshot, plan), person=named_today(snapshot, person).person)


def visible_plans(context: Context) -> list[SharedPlan]:
    shown = (shown_to(context, plan) for plan in context.records.followed_plans())
    return list(filter(None, shown))
