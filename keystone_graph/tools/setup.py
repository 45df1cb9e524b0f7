"""The set-up: a few questions with one-click replies."""

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.setup import SetupItem, setup_items
from keystone_graph.base.callers import Role
from keystone_graph.base.results import Data
from keystone_graph.tools.catalog.declaration import Args, Job, Use, tool


class Setup(Data):
    items: list[SetupItem]


@tool("setup", use=Use.PRIVATE_READ, role=Role.PLANNER, job=Job.PEOPLE)
def review_setup(context: Context, args: Args) -> Setup:
    """The few questions that would most improve the answers: who works here, and what matters."""
    return Setup(items=setup_items(context.snapshot, context.workplace))
