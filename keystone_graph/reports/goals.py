"""Reads a goal from a sentence, and judges whether it is on course."""

import re
from datetime import date, timedelta
from typing import Literal

from keystone_graph.analysis.lookup import Unknown
from keystone_graph.analysis.scope import EVERYWHERE, Scope, find_scope
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.dates import format_date, parse_date
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.results import Model
from keystone_graph.memory.goals import Goal, Measure
from keystone_graph.reports.trend import Trend, TrendPoint

PACE_DAYS = 90
SHOWN_AFTER_DAYS = 92  # so that a quarterly report still says how it ended

_GOAL = re.compile(
    r"(?:no|zero|(?:(?P<under>under|below|fewer than|less than) |at most |no more than )?"
    r"(?P<most>[0-9]{1,5})(?P<percent> ?%)?(?: of(?: the| our)?)?) "
    r"(?P<what>.+?)(?: in (?P<scope>.+?))? (?:by|before) (?P<due>.+?)(?: in (?P<after>\S.*))?",
    re.IGNORECASE,
)
_MEASURES: dict[Measure, str] = {
    "at risk": r"at[ -]risk|risky|silos?|(?:one|1|single)[ -](?:main )?(?:holder|owner)s?",
    "fragile or orphaned": r"fragile(?: or orphaned)?|orphaned or fragile",
    "orphaned": r"orphan(?:ed|s)?",
}
_FILLERS = re.compile(r"\b(?:critical|modules?|with|has|have|is|are|that|only|just|an?)\b")

GoalState = Literal["met", "on course", "off course", "missed", "not judged"]


class GoalStanding(Model):
    id: str
    text: str
    due: date
    state: GoalState
    on_course: bool
    now: int | None = None
    """Modules, or their percentage. For a goal whose day has passed, on that day."""
    reason: str


def read_goal(text: str, today: date) -> Goal:
    """Its scope is as it was typed."""
    found = _GOAL.fullmatch(" ".join(text.strip('"“”. ').split()))
    what = found["what"].lower() if found else ""
    rest = " ".join(_FILLERS.sub("", what).split())
    measure = next((one for one, words in _MEASURES.items() if re.fullmatch(words, rest)), None)
    if not found or not measure or (found["scope"] and found["after"]):
        raise KeystoneError(
            "Cannot read that as a goal. Write it like “no critical module with one holder by "
            "30 June”, “at most 5 orphaned modules in REPO by 31 March” or “under 30% of modules "
            "at risk by end of year”."
        )
    most, percent = int(found["most"] or 0) - bool(found["under"]), bool(found["percent"])
    if most < 0 or (percent and most >= 100):
        raise KeystoneError("Give a number from 0 up, or a percentage under 100.")
    if (due := parse_date(found["due"], today)) <= today:
        raise KeystoneError(f"{format_date(due)} is not in the future. Give a later day.")
    return Goal(
        measure=measure,
        most=most,
        percent=percent,
        under=percent and bool(found["under"]),
        critical="critical" in what,
        scope=found["scope"] or found["after"],
        due=due,
    )


def goal_words(goal: Goal) -> str:
    amount = f"At most {goal.most}{'% of' * goal.percent}" if goal.most else "No"
    plural = goal.most > 1 or goal.under or (goal.percent and goal.most > 0)
    modules = f"{'critical ' * goal.critical}module{'s' * plural}"
    if goal.under:
        amount = f"Under {goal.most + 1}% of"
    where = f" in {goal.scope}" if goal.scope else ""
    return f"{amount} {modules} {goal.measure}{where} by {format_date(goal.due)}"


def current_goals(snapshot: Snapshot, scope: Scope = EVERYWHERE) -> list[GoalStanding]:
    """For a report or a digest: the organisation's has all, any other only its own."""
    follow = snapshot.directory.follow_repo
    return [
        judge_goal(snapshot, goal)
        for goal in snapshot.records.goals()
        if (snapshot.today - goal.due).days <= SHOWN_AFTER_DAYS
        and scope.name in (None, goal.scope, follow(goal.scope or ""))
    ]


def judge_goal(snapshot: Snapshot, goal: Goal) -> GoalStanding:
    """On course means that the pace of the last 90 days reaches it in time."""

    def standing(state: GoalState, reason: str, now: int | None = None) -> GoalStanding:
        return GoalStanding(
            id=goal.id,
            text=goal_words(goal),
            due=goal.due,
            state=state,
            on_course=state in ("met", "on course"),
            now=now,
            reason=reason,
        )

    try:
        scope = find_scope(snapshot, goal.scope)
    except Unknown:
        return standing("not judged", "Its team or repository is gone.")
    if snapshot.repos.hidden and not scope.repo:
        return standing("not judged", "It may count a repository that cannot be shown here.")
    modules = [
        one
        for one in snapshot.directory.modules.values()
        if one.id in scope and (one.is_critical or not goal.critical)
    ]
    last, unit = min(goal.due, snapshot.as_of), "%" * goal.percent
    earlier, latest = Trend(snapshot, modules, [last - timedelta(PACE_DAYS), last]).points()
    if not latest.judged:
        why = "is marked as critical" if goal.critical and not modules else "can be judged"
        return standing("not judged", f"No module {why}.")
    before, now = _value(goal, earlier), _value(goal, latest)
    if goal.due < snapshot.today:
        return standing("met" if now <= goal.most else "missed", f"{now}{unit} on the day.", now)
    if now <= goal.most:
        return standing("met", f"{now}{unit} today.", now)
    figures = f"{now}{unit} today, against {before}{unit} {PACE_DAYS} days earlier"
    if now >= before:
        return standing("off course", f"{figures}: it is not falling.", now)
    left = now - (before - now) * (goal.due - last).days // PACE_DAYS
    if left <= goal.most:
        return standing("on course", f"{figures}: that pace is enough.", now)
    return standing("off course", f"{figures}: that pace leaves {left}{unit}.", now)


def _value(goal: Goal, point: TrendPoint) -> int:
    """A percentage is rounded so that it never meets or misses a goal by that alone."""
    number = {
        "at risk": point.at_risk,
        "fragile or orphaned": point.orphaned + point.fragile,
        "orphaned": point.orphaned,
    }[goal.measure]
    if goal.under:
        return 100 * number // (point.judged or 1)
    return -(-100 * number // (point.judged or 1)) if goal.percent else number
