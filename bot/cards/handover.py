"""A handover as its planner reads it: who takes what, what is late, and what to do now."""

from collections.abc import Sequence

from bot.cards.answers.progress import (
    away_words,
    done_and_late,
    due_words,
    progress_words,
    task_words,
)
from bot.cards.card import Button, Card
from bot.cards.markup import Markup, code, fmt, join, lines, short_module, some_modules
from keystone_graph.base.dates import format_date, format_weekday
from keystone_graph.base.text import count
from keystone_graph.plans.details import Assignment, ModulePlan, PlanDetails
from keystone_graph.plans.handover.overview import Load, NextStep, Omitted, WeekLoad
from keystone_graph.plans.handover.summary import is_handed_over
from keystone_graph.plans.task_kinds import kind_of
from keystone_graph.plans.task_progress import TaskProgress

LISTED_PEOPLE = 5
TASKS_PER_PAGE = 24
TASKS_PER_BLOCK = 8


def handover_outcome(data: PlanDetails) -> str:
    due, total = format_date(data.due), count(len(data.modules), "module")
    if not data.modules:  # there are only things to transfer
        is_offer = data.state in ("proposed", "discarded")
        tasks = count(len(data.tasks), "transfer") if is_offer else done_and_late(data.tasks)
        return f"{tasks}, due {due}"
    if data.state in ("proposed", "discarded"):
        taken = sum(map(_has_time, data.modules))
        return f"{taken} of {total} can be handed over by {due}"
    handed = sum(is_handed_over(module.tasks) for module in data.modules)
    days = (data.due - data.today).days
    left = f"{count(days, 'day')} left" if days > 0 else f"due {due}"
    return f"{handed} of {total} handed over; {done_and_late(data.tasks)}; {left}"


def step_buttons(step: NextStep | None) -> list[Button | None]:
    return [
        Button(step.label, step.call) if step and step.label and step.call else None,
        Button("No, leave it", step.dismiss) if step and step.dismiss else None,
    ]


def add_overview(card: Card, data: PlanDetails) -> None:
    modules: dict[str, list[str]] = {}
    for task in (task for task in data.tasks if task.is_takeover and task.answer != "declined"):
        modules.setdefault(task.successor.name, []).append(task.module)
    rows = [_successor_line(name, own, data) for name, own in modules.items()]
    rest = len(rows) - LISTED_PEOPLE
    taken = {module for own in modules.values() for module in own}
    untaken = [one.module for one in data.modules if one.module not in taken and not one.other_plan]
    card.section(
        lines(
            *rows[:LISTED_PEOPLE],
            rest > 0 and f"and {count(rest, 'more successor')}",
            untaken and fmt("⚠️ *Nobody* → {}", _modules_words(untaken)),
        )
    )
    add_duties(card, data.tasks)


def add_duties(card: Card, tasks: Sequence[TaskProgress]) -> None:
    """A person wrote each, or it stops with an account, so none is ever left to a count."""
    rows = [
        join(
            [
                fmt("• {}", kind_of(task).describe(task)),
                fmt("*{}*", task.successor.name) if task.is_received else "⚠️ nobody yet",
                due_words(task),
            ]
        )
        for task in tasks
        if kind_of(task).needs_a_taker(task) and task.is_open
    ]
    for at in range(0, len(rows), TASKS_PER_BLOCK):
        card.section(lines(not at and Markup("*Duties*"), *rows[at : at + TASKS_PER_BLOCK]))


def time_words(data: PlanDetails) -> list[object]:
    no_time = sum(one.why == "no time" for one in data.omitted)
    return [
        *(f"{hours_words(one.hours)} of {one.name}'s time" for one in data.loads if one.hands_over),
        no_time and f"No time for {count(no_time, 'task')}",
    ]


def add_loads(card: Card, loads: Sequence[Load]) -> None:
    rest = len(loads) - LISTED_PEOPLE
    card.footnote(join([*map(_load, loads[:LISTED_PEOPLE]), rest > 0 and f"{rest} more"]))


def add_all_tasks(card: Card, data: PlanDetails) -> None:
    titles = {week.week: _week_words(week) for week in data.weeks}
    rows = [
        (titles.get(task.week or 0, Markup("*Throughout*")), _task_line(task, data))
        for task in sorted(data.tasks, key=lambda task: (not task.week, task.week))
    ]
    rows += [(Markup("⚠️ *Left out*"), join([_omission(one), one.task])) for one in data.omitted]
    groups: dict[Markup, list[Markup]] = {}
    for title, line in card.page(rows, TASKS_PER_PAGE):
        groups.setdefault(title, []).append(line)
    for title, group in groups.items():
        for at in range(0, len(group), TASKS_PER_BLOCK):
            card.section(lines(not at and title, *group[at : at + TASKS_PER_BLOCK]))
    if card.show.page == 1:
        add_loads(card, data.loads)
        card.footnote(join(_why_others(data.modules)))


def hours_words(hours: float) -> str:
    return f"{round(hours, 1):g} h"


def _has_time(module: ModulePlan) -> bool:
    return any(task.is_received and kind_of(task).is_meeting for task in module.tasks if task.week)


def _successor_line(name: str, modules: Sequence[str], data: PlanDetails) -> Markup:
    tasks = [task for task in data.tasks if task.successor.name == name]
    return join(
        [
            fmt("*{}* → {}", name, _modules_words(modules)),
            data.state in ("adopted", "closed") and done_and_late(tasks),
            next(filter(None, map(away_words, tasks)), None),
        ]
    )


def _modules_words(modules: Sequence[str]) -> Markup:
    return some_modules([short_module(module) for module in modules], 2 + (len(modules) == 3))


def _why_others(modules: Sequence[ModulePlan]) -> list[Markup]:
    """Where a what-if or a brief names someone else."""
    passed: dict[tuple[str, str], list[str]] = {}
    for module in modules:
        if module.best_placed and module.why_not_best:
            key = (module.best_placed.name, module.why_not_best)
            passed.setdefault(key, []).append(module.module)
    return [
        fmt("{} is best placed for {}, but {}", name, some_modules(ids), why)
        for (name, why), ids in passed.items()
    ]


def _week_words(week: WeekLoad) -> Markup:
    hours = f"{round(week.hours, 1):g} of {hours_words(week.available)}"
    return fmt("*Week {}*, to {} ({})", week.week, f"{week.last.day} {week.last:%b}", hours)


def _task_line(task: Assignment, data: PlanDetails) -> Markup:
    under_way = data.state in ("adopted", "closed")
    what = join([task.module and code(task.module), task_words(task)], " ")
    return join(
        [
            fmt("• {}", what),
            fmt("*{}*", task.successor.name) if task.is_received or task.module else "nobody yet",
            task.day and format_weekday(task.day),
            under_way and progress_words(task),
            away_words(task),
            task.task,
        ]
    )


def _omission(one: Omitted) -> Markup:
    what = join([one.what[0].upper() + one.what[1:], one.module and code(one.module)], " on ")
    return fmt("• {} ({}): {}", what, one.why, one.risk)


def _load(load: Load) -> Markup:
    parts = [
        load.hands_over and f"{hours_words(load.hours)} in all",
        load.tasks and count(load.tasks, "task"),
        load.prs and f"{count(load.prs, 'PR')} to write",
        load.elsewhere and f"{load.elsewhere} more in other plans",
    ]
    return fmt("*{}* {}", load.name, join(parts, ", "))
