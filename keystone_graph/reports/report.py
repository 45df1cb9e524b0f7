"""What a report says. It is made to be forwarded, so it never says who is leaving."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from typing import Literal

from keystone_graph.analysis.directory import Module
from keystone_graph.analysis.marks import modules_of
from keystone_graph.analysis.risk import is_unjudged
from keystone_graph.analysis.scope import Scope, scope_of
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.dates import end_of, start_of
from keystone_graph.base.results import Data, Model
from keystone_graph.memory.plan_store import plans_in
from keystone_graph.memory.questions import questions_of
from keystone_graph.plans.progress import progress_of
from keystone_graph.plans.task_progress import narrowed
from keystone_graph.reports.fix_first import Fix, fix_first
from keystone_graph.reports.goals import GoalStanding, current_goals
from keystone_graph.reports.risk_changes import risk_changes_since
from keystone_graph.reports.trend import Trend, TrendPoint, trend_days

DUE_WITHIN_DAYS = 90
A_YEAR_BACK = -5  # among the ends of quarters, with today last


class Part(Model):
    """A team's code or a repository, beside the others."""

    kind: Literal["team", "repository"]
    name: str
    dormant: bool
    now: TrendPoint
    before: TrendPoint


class Achieved(Model):
    """Counts alone, with plans and handovers together: their modules would point to a person."""

    tasks_done: int = 0
    tasks_open: int = 0
    tasks_late: int = 0
    prs_written: int = 0
    prs_reviewed: int = 0
    answers: int = 0
    modules_recovered: int = 0
    """Those with a task that were at risk when it began, and are clearly not today."""


class DueRisk(Model):
    """Without the reason for accepting it, which is free text and may be about someone."""

    module: str
    until: date
    lapsed: bool


class Report(Data):
    org: str
    scope: str | None
    repos: list[str]
    trend: list[TrendPoint]
    """Oldest first. The last point is what `risk` counts."""
    baseline: TrendPoint | None
    """What today is compared with: the first point after `since`, or else about a year ago."""
    parts: list[Part]
    fix_first: list[Fix]
    goals: list[GoalStanding]
    achieved: Achieved
    accepted: int
    accepted_due: list[DueRisk]
    unjudged: int
    unreviewed: list[str]
    stale: list[str]
    behind: list[str]
    """A warning for each repository whose work goes to another branch than the one read."""
    hidden_repos: int
    """How many it leaves out, since they have another audience."""
    active_days: int
    orphaned_below: float
    fragile_below: float


def compose_report(snapshot: Snapshot, scope: Scope, since: date | None = None) -> Report:
    modules = [module for module in snapshot.directory.modules.values() if module.id in scope]
    days = trend_days(snapshot.as_of, since)
    trend = Trend(snapshot, modules, days)
    points = trend.points()
    first = 0 if since else len(points) + A_YEAR_BACK
    baseline = next((at for at in range(first, len(points) - 1) if points[at].judged), None)
    repos = sorted({module.repo for module in modules}, key=str.casefold)
    unreviewed = {repo.name for repo in snapshot.build.repos if not repo.reviewed}
    return Report(
        org=snapshot.org.name,
        scope=scope.name,
        repos=repos,
        trend=points,
        baseline=None if baseline is None else points[baseline],
        parts=_parts(snapshot, scope, modules, trend, baseline or 0),
        fix_first=fix_first(snapshot, modules),
        goals=current_goals(snapshot, scope),
        achieved=_achieved(snapshot, scope, since or days[0]),
        accepted=sum(module.mark == "accepted" for module in modules),
        accepted_due=_accepted_due(snapshot, scope),
        unjudged=sum(is_unjudged(module, snapshot.rules) for module in modules),
        unreviewed=[repo for repo in repos if repo in unreviewed],
        stale=[one for one in snapshot.stale_repos() if one in repos],
        behind=[one.warning for one in snapshot.repos_behind() if one.repo in repos],
        hidden_repos=0 if scope.repo else len(snapshot.repos.hidden),
        active_days=snapshot.rules.active_days,
        orphaned_below=snapshot.rules.orphaned_below,
        fragile_below=snapshot.rules.fragile_below,
    )


def _parts(
    snapshot: Snapshot, scope: Scope, modules: Sequence[Module], trend: Trend, baseline: int
) -> list[Part]:
    groups: dict[tuple[Literal["team", "repository"], str], list[Module]] = defaultdict(list)
    for team in () if scope.team else snapshot.directory.teams.values():
        theirs = scope_of(snapshot, team)
        groups["team", team.name] = [module for module in modules if module.id in theirs]
    for module in () if scope.repo else modules:
        groups["repository", module.repo].append(module)
    parts = [
        Part(
            kind=kind,
            name=name,
            dormant=all(one.dormant for one in own),
            now=points[-1],
            before=points[baseline],
        )
        for (kind, name), own in groups.items()
        if (points := trend.points(one.id for one in own))[-1].judged
    ]
    return sorted(parts, key=lambda one: (one.kind != "team", -one.now.at_risk, one.name))


def _achieved(snapshot: Snapshot, scope: Scope, since: date) -> Achieved:
    directory, achieved = snapshot.directory, Achieved()

    worked: dict[date, set[str]] = defaultdict(set)
    for plan in plans_in(snapshot.store, "adopted", "closed"):
        if plan.state == "closed" and snapshot.records.as_seen(plan).due < since:
            continue
        for one in narrowed(progress_of(snapshot, plan), scope=scope).tasks:
            # No day is known for one that closed by itself, so the day it was due stands in.
            if one.status == "done" and (one.done_on or one.due) < since:
                continue
            achieved.tasks_done += one.status == "done"
            achieved.tasks_open += one.is_open and plan.state == "adopted"
            achieved.tasks_late += one.is_late and plan.state == "adopted"
            achieved.prs_written += one.wrote
            achieved.prs_reviewed += one.reviewed
            if one.wrote or one.reviewed:
                worked[one.start].update(one.modules)
    recovered = set()
    for start, ids in worked.items():
        days = sorted([start, snapshot.as_of])
        statuses = Trend(snapshot, [directory.modules[id_] for id_ in ids], days).statuses
        healed = {
            module
            for module, (then, now) in statuses.items()
            if then not in (None, "healthy") and now == "healthy"
        }
        if healed:  # what is unclear takes a replay of the whole scope
            recovered |= healed - risk_changes_since(snapshot, end_of(start), scope).unclear.keys()
    achieved.modules_recovered = len(recovered)
    achieved.answers = sum(
        one.state in ("answered", "confirmed")
        and (one.answered_at or 0) >= start_of(since)
        and directory.follow_area(one.module) in scope
        for one in questions_of(snapshot.store)
    )
    return achieved


def _accepted_due(snapshot: Snapshot, scope: Scope) -> list[DueRisk]:
    """Those that come back within a quarter, or came back in the last one."""
    from_marks = (
        DueRisk(module=name, until=mark.until, lapsed=mark.until <= snapshot.today)
        for mark in snapshot.directory.marks
        if mark.value == "accepted" and mark.until
        if abs((mark.until - snapshot.today).days) <= DUE_WITHIN_DAYS
        if any(one.id in scope for one in modules_of(snapshot.directory, mark))
        for name in [snapshot.directory.follow_area(mark.subject)]
    )
    return sorted(from_marks, key=lambda one: (one.until, one.module))
