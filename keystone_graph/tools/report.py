"""The report to forward, and the goals that it tracks."""

from datetime import date
from typing import Annotated

from pydantic import Field

from keystone_graph.analysis.context import Context
from keystone_graph.base.callers import Role
from keystone_graph.base.dates import format_date, parse_date
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.results import Data, Done
from keystone_graph.memory.goals import add_goal, goals_of, set_dropped
from keystone_graph.reports.goals import GoalStanding, judge_goal, read_goal
from keystone_graph.reports.report import Report, compose_report
from keystone_graph.tools.catalog.declaration import Args, Job, RepoFilter, Slot, Use, tool
from keystone_graph.tools.undo import undoable

MOST_GOALS = 12


class ReportArgs(Args):
    repo: RepoFilter = None
    since: Annotated[str | None, Slot.DAY] = None
    """Where the trend starts, such as "1 March". By default, eight quarters ago."""


@tool("report [in {repo}] [since {since}]", "report since {since} in {repo}", job=Job.RISK)
def risk_report(context: Context, args: ReportArgs) -> Report:
    """A report to forward: the trend of risk by quarter, and the three things to fix first.

    It also compares teams and repositories, and gives goals and what plans have achieved.
    """
    snapshot = context.snapshot
    since = parse_date(args.since, snapshot.today, past=True) if args.since else None
    if since and since > snapshot.today:
        raise KeystoneError(f"{format_date(since)} is still to come. Give a day up to today.")
    since = since and max(since, date(1970, 1, 2))
    return compose_report(snapshot, context.scope(args.repo), since)


class Goals(Data):
    goals: list[GoalStanding]
    added: bool = False


@tool("goals", job=Job.RISK)
def list_goals(context: Context, args: Args) -> Goals:
    """The goals for risk, and whether each is on course."""
    snapshot = context.snapshot
    return Goals(goals=[judge_goal(snapshot, goal) for goal in context.records.goals()])


class GoalArgs(Args):
    text: Annotated[str, Slot.TEXT] = Field(min_length=1, max_length=300)
    """Such as "no critical module with one holder by 30 June"."""


@tool("goal {text}", use=Use.CHANNEL_DECISION, role=Role.PLANNER, job=Job.RISK)
def set_goal(context: Context, args: GoalArgs) -> Goals:
    """Sets a goal, such as: no critical module with one holder by 30 June."""
    snapshot, kept = context.snapshot, goals_of(context.org)
    goal = read_goal(args.text, snapshot.today)
    goal.scope = context.scope(goal.scope).name
    if same := next((one for one in kept if one.model_copy(update={"id": ""}) == goal), None):
        return Goals(goals=[judge_goal(snapshot, same)])
    if len(kept) >= MOST_GOALS:
        raise KeystoneError(f"There are {MOST_GOALS} goals already. Drop one: /keystone goals")
    with undoable(context) as change:
        goal = add_goal(context.org, goal)
        change.summary = f"Goal {goal.id} is set."
    return Goals(goals=[judge_goal(snapshot, goal)], added=True)


class DropGoalArgs(Args):
    goal: str
    """Its id, such as G1."""
    restore: bool = False
    """Bring a dropped goal back."""


@tool(
    "goal drop {goal}",
    "goals drop {goal}",
    use=Use.CHANNEL_DECISION,
    role=Role.PLANNER,
    job=Job.RISK,
    confirm="Drop this goal?",
)
def drop_goal(context: Context, args: DropGoalArgs) -> Done:
    """Drops a goal."""
    id_ = args.goal.upper()
    message = f"Goal {id_} is {'back' if args.restore else 'dropped'}."
    with undoable(context, message):
        if not set_dropped(context.org, id_, not args.restore):
            raise KeystoneError(f"There is no such goal as {id_[:20]}. See: /keystone goals")
    return Done(message=message, undoable=True)
