"""What has come to rest on a leaver since their plan was made."""

from keystone_graph.analysis.departures import Loss, losses, to_hand_over
from keystone_graph.analysis.lookup import match_areas
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.memory.plans import LIVE, Plan
from keystone_graph.plans.task_progress import modules_in
from keystone_graph.plans.workload import workload

LARGE = 5  # a loss is, if it is among so many of their largest


def losses_in(snapshot: Snapshot, plan: Plan) -> list[Loss]:
    """What a plan for the same people and area would hand over today."""
    leavers = snapshot.directory.people.keys() & plan.leavers
    lost = losses(snapshot, leavers) if leavers else []
    if plan.area:
        areas = match_areas(snapshot.directory, snapshot.directory.follow_area(plan.area))
        lost = [loss for loss in lost if any(loss.module in area.modules for area in areas)]
    return to_hand_over(lost)


def new_risks(snapshot: Snapshot, plan: Plan) -> list[Loss]:
    if plan.state not in LIVE or plan.due <= snapshot.today:
        return []
    known = set(modules_in(snapshot, plan))
    known |= {one.id for id_ in plan.passed_over for one in snapshot.directory.follow_module(id_)}
    large = [loss for loss in losses_in(snapshot, plan)[:LARGE] if not loss.module.follows_product]
    new = [loss for loss in large if loss.module.id not in known]
    elsewhere = workload(snapshot, plan).modules if new else {}
    return [loss for loss in new if loss.module.id not in elsewhere]
