"""How plans are going and how risk has moved. The digest is built from these pieces too."""

import math
from collections import Counter
from collections.abc import Sequence
from datetime import date
from functools import partial

from bot.cards.card import Button, Card, File, call
from bot.cards.drawings import as_file
from bot.cards.markup import (
    STATUS_WORDS,
    Markup,
    bar,
    cite,
    code,
    fmt,
    join,
    lines,
    percent,
    period_words,
)
from bot.cards.registry import card_for
from keystone_graph.analysis.risk import BROKEN
from keystone_graph.base.dates import format_date, format_weekday
from keystone_graph.base.text import count, listing
from keystone_graph.plans.task_kinds import kind_of
from keystone_graph.plans.task_progress import ProgressStatus, SharedPlan, TaskProgress
from keystone_graph.reports.risk_changes import RiskChange
from keystone_graph.tools.changes import Changes

ENTRIES_PER_PAGE = 10
SHIFTS_PER_BLOCK = 8
CITED_PRS = 4

# In the order in which they call for attention.
PROGRESS_WORDS: dict[ProgressStatus, str] = {
    "stalled": "🔴 Stalled",
    "behind": "🟠 Behind",
    "not started": "⚪ Not started",
    "on track": "🔵 On track",
    "done": "✅ Done",
    "unverifiable": "📖 Walkthrough",
    "removed": "➖ Deleted or retired",
}
LATE = "🟠 Late"


@card_for
def build_changes(card: Card, data: Changes) -> None:
    tasks = [task for plan in data.plans for task in plan.tasks]
    if tasks:
        card.headline(f"{_plan_names(data.plans)}: {progress_count(tasks)}")
    else:
        news = f"{count(len(data.riskier), 'module')} riskier, {len(data.recovered)} recovered"
        moved = data.riskier or data.recovered
        card.headline(f"Since {format_date(data.since)}: {news if moved else 'no change in risk'}")
    since = f" since {format_date(data.since)}" if tasks else ""
    entries: list[tuple[SharedPlan | None, Markup]] = [
        (plan, task_lines(one)) for plan in data.plans for one in by_urgency(plan.tasks)
    ]
    for title, changes in (("Riskier", data.riskier), ("Recovered", data.recovered)):
        entries += [
            (None, risk_change_lines(title + since, changes[at : at + SHIFTS_PER_BLOCK], tasks))
            for at in range(0, len(changes), SHIFTS_PER_BLOCK)
        ]
    shown = None
    for plan, entry in card.page(entries, ENTRIES_PER_PAGE):
        if plan and plan is not shown:
            card.footnote(_dates(shown := plan))
        card.section(entry)
    _add_pictures(card, data.plans)


@card_for
def build_shared_plan(card: Card, data: SharedPlan) -> None:
    under_way = data.state in ("adopted", "closed")
    news = progress_count(data.tasks) if under_way else count(len(data.tasks), "task")
    card.headline(f"{plan_title(data)}: {news}")
    card.footnote(_dates(data))
    for task in card.page(by_urgency(data.tasks), ENTRIES_PER_PAGE):
        card.section(
            task_lines(task) if under_way else lines(task.module and code(task.module), duty(task)),
            Button("Agenda", call("show_agenda", task=task.task)) if task.items else None,
        )
    _add_pictures(card, [data] if under_way else [])


def plan_title(plan: SharedPlan) -> str:
    who = listing([one.name for one in plan.people], 2)
    return f"Handover from {who}" if who else f"Knowledge-sharing plan {plan.plan}"


def done_and_late(tasks: Sequence[TaskProgress]) -> str:
    done = sum(task.status == "done" for task in tasks)
    return task_counts(done, len(tasks), sum(task.is_late for task in tasks))


def task_counts(done: int, total: int, late: int) -> str:
    return f"{done} of {count(total, 'task')} done{f', {late} late' * bool(late)}"


def due_words(task: TaskProgress) -> str | None:
    return join([LATE, _day_words(task)], ", ") if task.is_late else _day_words(task)


def _day_words(task: TaskProgress) -> str | None:
    day = task.due_on
    return f"{'was due ' * task.is_late}{format_weekday(day)}" if day else None


def progress_count(tasks: Sequence[TaskProgress]) -> str:
    """ "2 done, 1 stalled"."""
    counts = Counter(map(_tallied, tasks))
    order = (
        "done",
        "done by others",
        "late",
        "on track",
        "behind",
        "stalled",
        "not started",
        "to be reassigned",
        "removed",
    )
    words = [f"{counts[verdict]} {verdict}" for verdict in order if counts[verdict]]
    if counts["unverifiable"]:
        words.append(count(counts["unverifiable"], "walkthrough"))
    return ", ".join(words)


def by_urgency(tasks: Sequence[TaskProgress]) -> list[TaskProgress]:
    order = list(PROGRESS_WORDS)
    return sorted(tasks, key=lambda one: (bool(one.covered_by), order.index(one.status)))


def duty(task: TaskProgress) -> Markup:
    """Who does what, with whom."""
    mentor = fmt(" with {}", task.mentor.name) if task.mentor and task.is_received else ""
    return fmt("*{}*{}: {}", task.successor.name, mentor, task_words(task))


def task_words(task: TaskProgress) -> str:
    return kind_of(task).describe(task)


def progress_words(task: TaskProgress) -> str:
    if _is_given_back(task):
        return "🔁 To be reassigned"
    if task.is_late:
        return LATE
    return "↪️ Done by another" if task.covered_by else PROGRESS_WORDS[task.status]


def away_words(task: TaskProgress) -> str | None:
    if not (task.away and task.is_open):
        return None
    return f"⚠️ {task.successor.name} is away{period_words(task.away.start, task.away.end)}"


def task_lines(task: TaskProgress) -> Markup:
    head = fmt(
        "*{}*  {}{}",
        progress_words(task),
        join([task.module and code(task.module), task.successor.name], "  "),
        fmt(" (planned as {})", code(task.planned_as)) if task.planned_as else "",
    )
    head = lines(head, away_words(task))
    if task.status == "removed" or _is_given_back(task):
        return head
    if task.status == "unverifiable":
        reading = task.reading and fmt("To read: {}", cite(task.reading))
        return lines(head, join(["Sign it off afterwards", reading]))
    if not kind_of(task).is_measured:
        return lines(
            head,
            join(
                [
                    task_words(task),
                    _answers(task),
                    task.is_open and _day_words(task),
                    _explanation(task),
                ]
            ),
        )
    if task.signed_off:
        return lines(head, _explanation(task))
    share = min(1.0, task.progress)
    more = task.wrote + task.reviewed - CITED_PRS
    measure = [
        fmt("{} {}", bar(share), f"{math.floor(round(share * 100, 6))}%"),
        _work_done(task),
        join([cite(task.prs[:CITED_PRS]), more > 0 and f"+{more}"], " "),
    ]
    return lines(head, join(measure), _explanation(task))


def risk_change_lines(
    title: str, changes: Sequence[RiskChange], tasks: Sequence[TaskProgress]
) -> Markup:
    return lines(fmt("*{}*", title), *(risk_change_line(change, tasks) for change in changes))


def risk_change_line(change: RiskChange, tasks: Sequence[TaskProgress] = ()) -> Markup:
    """What is retained is given only where it is what changed the status."""
    before, figure = change.status_before, None
    was = f"was {STATUS_WORDS[before].partition(' ')[2].lower()}" if before else "new"
    if change.status in BROKEN or before in BROKEN:
        ends = (one for one in (change.retained_before, change.retained) if one is not None)
        figure = f"{' → '.join(map(percent, ends))} retained"
    ended = (task for task in tasks if task.status == "done" or task.covered_by)
    is_short = change.status in BROKEN and any(change.module in one.modules for one in ended)
    facts = join([was, figure, is_short and "the work done there is not enough yet"])
    return fmt("{}  {}  {}", STATUS_WORDS[change.status], code(change.module), facts)


def progress_picture(plan: SharedPlan) -> File:
    from bot.cards.pictures.progress import Series, draw_progress

    series = [
        Series(
            f"{one.successor.name}, {one.module}",
            "covered" if one.covered_by else one.status,
            _stairs(one, plan.today),
        )
        for one in _measured(plan)
    ]
    title = plan_title(plan)
    return as_file(draw_progress(title, plan.start, plan.due, plan.today, series))


def _stairs(task: TaskProgress, today: date) -> list[tuple[date, float]]:
    """Knowledge comes on the day of a merge, not little by little before it."""
    corners, level = [], 0.0
    for point in task.points:
        corners += [(point.day, level), (point.day, level := point.progress)]
    return [*corners, (today, level)]


def _is_given_back(task: TaskProgress) -> bool:
    return task.answer == "declined" and not (task.done_on or task.covered_by)


def _tallied(task: TaskProgress) -> str:
    if _is_given_back(task):
        return "to be reassigned"
    if task.is_late:
        return "late"
    return "done by others" if task.covered_by else task.status


def _answers(task: TaskProgress) -> str | None:
    asked = task.questions
    return f"{asked.answered} answered, {asked.confirmed} confirmed" if asked else None


def _work_done(task: TaskProgress) -> str:
    """Gives "2 of 3" only where that tells the same story as the bar."""
    wrote, reviewed = task.wrote, task.reviewed
    all_there = wrote >= task.write and reviewed >= task.review
    within = wrote <= task.write and reviewed <= task.review
    if within and all_there == (task.status == "done"):
        reviews = f", reviewed {reviewed} of {task.review}" * bool(task.review)
        return f"wrote {wrote} of {task.write}{reviews}"
    partly = ", largely in other modules" * (all_there and task.status != "done")
    return f"wrote {wrote}{f', reviewed {reviewed}' * bool(reviewed)}{partly}"


def _measured(plan: SharedPlan) -> list[TaskProgress]:
    return [one for one in plan.pairings if kind_of(one).is_measured and one.status != "removed"]


def _add_pictures(card: Card, plans: Sequence[SharedPlan]) -> None:
    # Its scale shows the plan's end.
    drawn = [plan for plan in plans if _measured(plan) and (plan.people or plan.is_run_by_viewer)][
        :3
    ]
    for plan in drawn:
        card.picture(partial(progress_picture, plan))
    cited = any(pairing.prs for plan in plans for pairing in plan.pairings)
    card.buttons(card.picture_button() if drawn else None, card.proof_button() if cited else None)


def _plan_names(plans: Sequence[SharedPlan]) -> str:
    return f"Plan{'s' * (len(plans) > 1)} {listing([plan.plan for plan in plans])}"


def _dates(plan: SharedPlan) -> Markup:
    state = plan.state != "adopted" and plan.state
    late = plan.today > plan.due and any(task.is_open for task in plan.tasks) and "past its date"
    return join([plan.plan, leaving_words(plan), f"since {format_date(plan.start)}", state or late])


def leaving_words(plan: SharedPlan) -> str | None:
    who = listing([one.name for one in plan.people])
    day = f", last day {format_date(plan.last_day)}" if plan.last_day else ""
    return f"Handover from {who}{day}" if who else None


def _explanation(task: TaskProgress) -> str | None:
    if task.done_on:
        after = ", later than planned" if task.done_on > task.due else ""
        how = "Signed off" if task.signed_off else "Reached"
        return f"{how} on {format_date(task.done_on)}{after}."
    if other := task.covered_by:
        work = count(other.prs, "PR")
        return fmt("{} did this work instead, in {}: {}", other.name, work, cite(other.evidence))
    last = f" since {format_date(task.points[-1].day)}" if task.points else ""
    since = Markup(last if task.status == "stalled" else "")
    if task.cause == "quiet":
        others = count(task.missed, "other PR") if task.missed else "no other PR"
        return f"The module was quiet: {others}{since}."
    if task.cause == "elsewhere":
        who = join([f"{one.name} {one.prs}" for one in task.went_to], ", ")
        work = count(task.missed, "PR")
        return fmt("The work went to others: {}{}{}.", work, since, who and fmt(" ({})", who))
    return None
