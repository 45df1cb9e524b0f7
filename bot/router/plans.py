"""Finds the plan in "Ada's plan"."""

from collections.abc import Sequence

from keystone_graph.catalog.context import Context
from keystone_graph.lookup import match_people
from keystone_graph.plans.store import may_see, plans_in


def plan_meant(context: Context, people: Sequence[str]) -> str | None:
    """The newest open plan for these people, or for anyone, among those that the caller may see."""
    directory = context.directory
    meant = {one.id for name in people for one in match_people(directory, name)}
    for plan in reversed(plans_in(context.org, "proposed", "adopted")):
        leavers = {one.id for stored in plan.leavers if (one := directory.follow_person(stored))}
        if may_see(context.caller, plan) and (meant & leavers or not people):
            return plan.id
    return None
