"""A handover as its planner reads it: what is done, what is late, and what to do now."""

from collections.abc import Sequence

from bot.cards.answers.progress import away_words, progress_words, task_words
from bot.cards.card import Button, Card, call
from bot.cards.markup import STATUS_WORDS, Markup, code, fmt, join, lines, listing, some_modules
from keystone_graph.base.dates import format_date
from keystone_graph.base.text import count
from keystone_graph.memory.plans import LIVE
from keystone_graph.plans.details import Assignment, ModulePlan, PlanDetails
from keystone_graph.plans.handover.overview import Load, Omitted, WeekLoad
from keystone_graph.plans.task_kinds import KINDS

MODULES_PER_PAGE = 6
TASKS_PER_PAGE = 24
TASKS_PER_BLOCK = 8
LISTED_WEEKS = 6
LISTED_PEOPLE = 6
LISTED_OMISSIONS = 3


def handover_outcome(data: PlanDetails) -> str:
    due, total = format_date(data.due), count(len(data.modules), "module")
    if data.state in ("proposed", "discarded"):
        taken = sum(map(_has_time, data.modules))
        return f"{taken} of {total} can be handed over by {due}"
    handed = sum(map(_is_handed_over, data.modules))
    late = sum(task.overdue and task.is_open for task in data.tasks)
    days = (data.due - data.today).days
    left = f"{count(days, 'day')} left" if days > 0 else f"due {due}"
    done = sum(task.status == "done" for task in data.tasks)
    tasks = f"{done} of {count(len(data.tasks), 'task')} done{f', {late} late' * bool(late)}"
    return f"{handed} of {total} handed over; {tasks}; {left}"


def add_next_step(card: Card, data: PlanDetails) -> None:
    if step := data.next_step:
        button = Button(step.label, step.call) if step.label and step.call else None
        card.section(fmt("👉 *Do now:* {}", step.text), button)


def add_overview(card: Card, data: PlanDetails) -> None:
    modules = card.page(data.modules, MODULES_PER_PAGE)
    card.section(lines(*(_module_line(module, data) for module in modules)))
    card.footnote(join(_why_others(modules)))
    if card.show.page > 1:
        return
    weeks = [(week, [task for task in data.tasks if task.week == week.week]) for week in data.weeks]
    busy = [pair for pair in weeks if pair[1] and any(one.is_open for one in pair[1])]
    rows = [fmt("{}: {}", _week_words(week), _kinds(tasks)) for week, tasks in busy[:LISTED_WEEKS]]
    later = len(busy) - LISTED_WEEKS
    card.section(lines(*rows, later > 0 and f"and {count(later, 'more week')}"))
    if data.omitted:
        rest = len(data.omitted) - LISTED_OMISSIONS
        shown = map(_omission, data.omitted[:LISTED_OMISSIONS])
        more = rest > 0 and f"and {rest} more, under All tasks"
        card.section(lines(Markup("⚠️ *Left out*"), *shown, more))
    add_loads(card, data.loads)


def add_loads(card: Card, loads: Sequence[Load]) -> None:
    rest = len(loads) - LISTED_PEOPLE
    card.footnote(join([*map(_load, loads[:LISTED_PEOPLE]), rest > 0 and f"{rest} more"]))


def add_all_tasks(card: Card, data: PlanDetails) -> None:
    titles = {week.week: _week_words(week) for week in data.weeks}
    rows = [
        (titles.get(task.week or 0, Markup("*Throughout*")), _task_line(task, data), task.task)
        for task in sorted(data.tasks, key=lambda task: (not task.week, task.week))
    ]
    left_out = Markup("⚠️ *Left out*")
    rows += [(left_out, join([_omission(one), one.task]), one.task) for one in data.omitted]
    page = card.page(rows, TASKS_PER_PAGE)
    listed = {task for _, _, task in page}
    groups: dict[Markup, list[Markup]] = {}
    for title, line, _ in page:
        groups.setdefault(title, []).append(line)
    for title, group in groups.items():
        for at in range(0, len(group), TASKS_PER_BLOCK):
            card.section(lines(not at and title, *group[at : at + TASKS_PER_BLOCK]))
    if data.state not in LIVE:
        return
    open_ = [
        (f"{one.task} {task_words(one)}, {one.module[-30:]}".rstrip(", "), one.task)
        for one in data.tasks
        if one.is_open and one.task in listed
    ]
    stranded = [
        (f"{one.task} {one.what} {one.module[-30:]}", one.task)
        for one in data.omitted
        if one.task in listed
    ]
    row = len(card.blocks)
    card.picker("See an agenda", call("show_agenda"), "task", open_)
    if data.state == "adopted":
        card.picker("Mark as done", call("finish_task"), "task", open_)
    card.picker("Reassign", call("swap_successor"), "task", open_)
    card.picker("Drop", call("drop_task"), "task", open_)
    card.picker("Put in anyway", call("keep_task"), "task", stranded)
    side_by_side(card, row)
    forms = (
        f"add MODULE to {data.plan} for PERSON",
        f"drop MODULE from {data.plan}",
        f"task {data.plan} for PERSON to TEXT",
        f"extend {data.plan} to DATE",
    )
    card.footnote(fmt("Also: {}", join(map(code, forms))))
    card.buttons(Button("The plan", call("show_plan", plan=data.plan)))


def side_by_side(card: Card, row: int) -> None:
    """Joins the rows of pickers from that block on."""
    while len(card.blocks) > row + 1:
        card.blocks[row]["elements"] += card.blocks.pop(row + 1)["elements"]


def _handing(module: ModulePlan) -> list[Assignment]:
    """Pairings go on beside a handover: a module is handed over once these are done."""
    return [task for task in module.tasks if task.week and task.status != "removed"]


def _has_time(module: ModulePlan) -> bool:
    return any(task.is_received for task in _handing(module))


def _is_handed_over(module: ModulePlan) -> bool:
    return _has_time(module) and all(task.status == "done" for task in _handing(module))


def _module_line(module: ModulePlan, data: PlanDetails) -> Markup:
    takers = [*dict.fromkeys(task.successor.name for task in module.tasks if task.is_received)]
    handing, mark = _handing(module), STATUS_WORDS[module.status_before].split()[0]
    state = None
    if takers and not _has_time(module):  # its sessions may have been dropped or erased instead
        is_full = any((one.module, one.why) == (module.module, "no time") for one in data.omitted)
        state = "no time to hand it over" if is_full else "no walkthrough is planned"
    if data.state in ("adopted", "closed") and _has_time(module):
        done = sum(task.status == "done" for task in handing)
        late = sum(task.overdue and task.is_open for task in module.tasks)
        state = f"{done} of {len(handing)} done{f', {late} late' * bool(late)}"
        mark, state = ("✅", "handed over") if _is_handed_over(module) else (mark, state)
    to = fmt("→ *{}*", listing(takers)) if takers else "⚠️ nobody takes it"
    if module.reach == "elsewhere":
        to = f"is in plan {module.other_plan}"
    away = next(filter(None, map(away_words, module.tasks)), None)
    alone = module.lone and "would rest on them alone"
    return join([fmt("{} {} {}", mark, code(module.module), to), state, alone, away])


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
    hours = f"{_hours(week.hours)} of {_hours(week.available)} h"
    return fmt("*Week {}*, to {} ({})", week.week, f"{week.last.day} {week.last:%b}", hours)


def _kinds(tasks: Sequence[Assignment]) -> str:
    by_kind = {kind: [task for task in tasks if task.kind == name] for name, kind in KINDS.items()}
    return ", ".join(filter(None, (kind.tally(own) for kind, own in by_kind.items() if own)))


def _task_line(task: Assignment, data: PlanDetails) -> Markup:
    under_way = data.state in ("adopted", "closed")
    what = join([task.module and code(task.module), task_words(task)], " ")
    return join(
        [
            fmt("• {}", what),
            fmt("*{}*", task.successor.name),
            task.day and f"{task.day:%a} {task.day.day} {task.day:%b}",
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
        load.hands_over and f"{_hours(load.hours)} h in all",
        load.tasks and count(load.tasks, "task"),
        load.prs and f"{count(load.prs, 'PR')} to write",
        load.elsewhere and f"{load.elsewhere} more in other plans",
    ]
    return fmt("*{}* {}", load.name, join(parts, ", "))


def _hours(hours: float) -> str:
    return f"{round(hours, 1):g}"
