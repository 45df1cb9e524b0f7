"""What has happened since a plan began, or since a date."""

from datetime import date, timedelta
from typing import Annotated

from keystone_graph.analysis.context import Context
from keystone_graph.base.dates import day_of, format_date, parse_date, start_of
from keystone_graph.base.errors import KeystoneError, Refused
from keystone_graph.base.results import Data
from keystone_graph.memory.plan_store import PLAN_ID, no_such
from keystone_graph.memory.subscriptions import subscriptions
from keystone_graph.plans.progress import shown_to, visible_plans
from keystone_graph.plans.task_progress import SharedPlan, narrowed
from keystone_graph.reports.risk_changes import RiskChange, risk_changes_since
from keystone_graph.tools.catalog.declaration import Args, Job, RepoFilter, Slot, tool

USUAL_DAYS = 7


class ChangesArgs(Args):
    since: Annotated[str | None, Slot.DAY] = None
    """A plan's id such as P3, a date such as "1 March" or "two weeks ago", or "digest"."""
    repo: RepoFilter = None


class Changes(Data):
    since: date
    plans: list[SharedPlan]
    """Each task is judged from its own start, whatever `since` is."""
    riskier: list[RiskChange]
    recovered: list[RiskChange]


@tool("changes [{since}] [in {repo}]", "changes since {since} [in {repo}]", job=Job.RISK)
def changes_since(context: Context, args: ChangesArgs) -> Changes:
    """How plans are going, judged from merged PRs, and which modules became risky or recovered."""
    scope = context.scope(args.repo)
    if args.since and PLAN_ID.fullmatch(args.since):
        since, shared = _of_plan(context, args.since)
        day, plans = shared.start, [shared]
    else:
        since = _moment(context, args.since)
        day, plans = day_of(since + 1), visible_plans(context)
    plans = [narrowed(plan, scope=scope) for plan in plans]
    risk_changes = risk_changes_since(
        context.snapshot, since, scope, departures=context.viewer.is_private_planner
    )
    return Changes(
        since=day,
        plans=[plan for plan in plans if plan.tasks],
        riskier=risk_changes.riskier,
        recovered=risk_changes.recovered,
    )


def _of_plan(context: Context, plan_id: str) -> tuple[float, SharedPlan]:
    plan = context.records.followed_plan(plan_id)
    shared = plan and shown_to(context, plan)
    if plan and shared:
        return plan.began, shared
    if context.viewer.is_in_the_open:
        raise Refused(
            f"No such plan reports to this channel. Ask privately: /keystone changes {plan_id}"
        )
    raise no_such("plan", plan_id)


def _moment(context: Context, text: str | None) -> float:
    """What comes after it counts, so a day's is the second before that day."""
    today = context.snapshot.today
    if text is None or text.lower().split()[-1:] in ([], ["digest"]):
        posted = {to: one.last_posted or 0 for to, one in subscriptions(context.org).items()}
        last = posted.get(context.channel or context.caller.id) or max(posted.values(), default=0)
        if last and day_of(last) <= today:
            return float(last)
        return start_of(today - timedelta(USUAL_DAYS)) - 1
    day = parse_date(text, today, past=True)
    if day > today:
        raise KeystoneError(f"{format_date(day)} is still to come. Give a day up to today.")
    return start_of(max(day, date(1970, 1, 2))) - 1
