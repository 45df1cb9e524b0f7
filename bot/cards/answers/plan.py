"""The cards of those who run plans: the plan itself, its review, a swap, and the list."""

from collections import Counter
from datetime import date

from bot.cards.answers.own_part import add_own_task, add_own_week, task_menu
from bot.cards.answers.progress import (
    away_words,
    done_and_late,
    progress_words,
    task_words,
)
from bot.cards.card import Button, Card, call
from bot.cards.deliveries import place
from bot.cards.handover import (
    add_all_tasks,
    add_duties,
    add_loads,
    add_overview,
    handover_outcome,
    step_buttons,
    time_words,
)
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
)
from bot.cards.registry import card_for
from keystone_graph.base.callers import CHANNEL, id_in
from keystone_graph.base.dates import format_date
from keystone_graph.base.text import count, listing
from keystone_graph.memory.plans import LIVE, plan_id_of
from keystone_graph.plans.details import Assignment, ModulePlan, PlanDetails
from keystone_graph.plans.task_kinds import kind_of
from keystone_graph.tools.plan_decisions import SwapChoices
from keystone_graph.tools.plans import PlanLine, PlanList, PlanSteps

MODULES_PER_PAGE = 5
STEPS_PER_PAGE = 10
LISTED_OBJECTIONS = 8
REASONS_PER_BLOCK = 8
PLANS_PER_PAGE = 8
LISTED_TASKS = 8

# The three are parts of the program, and must not sound like people.
STEP_WORDS = {"Analyst": "Risk", "Planner": "Draft", "Reviewer": "Automatic check"}


@card_for
def build_plan(card: Card, data: PlanDetails) -> None:
    # Paging and sharing read the plan; they must not make or adopt it again.
    lists_tasks = bool(card.asked and card.asked.args.get("tasks"))
    card.shareable = call("show_plan", plan=data.plan)
    card.asked = card.asked if lists_tasks else card.shareable
    who = listing([person.name for person in data.people], 2) or data.area
    card.headline(
        f"Plan for {who}: {handover_outcome(data) if _is_handover(data) else _outcome(data)}"
    )
    if data.note:
        card.section(data.note, Button("Undo", call("undo")) if data.undoable else None)
    if lists_tasks:
        add_all_tasks(card, data)
        card.actions(Button("The plan", card.shareable), *_edits(data))
        return
    if _is_handover(data):
        add_overview(card, data)
    else:
        _add_tasks(card, data)
    if data.next_step:
        card.section(fmt("👉 {}", data.next_step.text))
    card.footnote(join(_standing(data)))
    card.actions(*_decisions(data), *_edits(data), *_views(data), _ending(data))


def _is_handover(data: PlanDetails) -> bool:
    """With nobody there to hand over, only the pairings are left."""
    return bool(data.weekly_hours) and any(task.mentor for task in data.tasks)


def _add_tasks(card: Card, data: PlanDetails) -> None:
    for module in card.page(data.modules, MODULES_PER_PAGE):
        tasks = [_task_line(task, data) for task in module.tasks]
        card.section(lines(_before_and_after(module), *tasks))
        reading = module.tasks and module.tasks[0].reading
        card.footnote(join([*_limits(module), reading and fmt("Read first: {}", cite(reading))]))
    others = [task for task in data.other_tasks if not kind_of(task).needs_a_taker(task)]
    card.section(lines(*(_task_line(task, data) for task in others[:LISTED_TASKS])))
    add_duties(card, data.other_tasks)
    add_loads(card, data.loads)


def _outcome(data: PlanDetails) -> str:
    reach, total = Counter(module.reach for module in data.modules), len(data.modules)
    aim, by = "out of danger", f"by {format_date(data.due)}"
    if reach["full"]:
        partial = f", {reach['partial']} part of the way" if reach["partial"] else ""
        return f"{reach['full']} of {count(total, 'module')} {aim} {by}{partial}"
    if reach["partial"]:
        some = f"{reach['partial']} of " if reach["partial"] < total else ""
        return f"a gain in {some}{count(total, 'module')} {by}, but none {aim}"
    if not total:
        return handover_outcome(data)
    if reach["quiet"]:
        return f"{count(reach['quiet'], 'walkthrough')} {by}, no module {aim}"
    return f"no task can be given for its {count(total, 'module')}"


def _standing(data: PlanDetails) -> list[object]:
    parts: list[object] = [fmt("*{}, {}*", data.plan, data.state)]
    if data.people:
        parts.append("📣 Announced" if data.announced else "🔒 Confidential")
    if data.state == "proposed":
        parts += [*time_words(data), "Nobody gets a message until you adopt it"]
    if data.state == "adopted":
        if data.report_to and id_in(data.report_to, CHANNEL):
            parts.append(fmt("Weekly progress goes to {}", place(data.report_to)))
        parts.append(not data.tell_successors and "Successors are not told")
    parts.append(data.left_out and f"{count(data.left_out, 'lesser module')} at risk left out")
    if data.last_day and data.last_day <= data.start:
        parts.append(f"The last day, {format_date(data.last_day)}, has passed")
    return parts


def _before_and_after(module: ModulePlan) -> Markup:
    before, after = (STATUS_WORDS[one][0] for one in (module.status_before, module.status_after))
    change = fmt(
        "{} {} → {} *{}*", before, percent(1 - module.before), after, percent(1 - module.after)
    )
    if module.reach not in ("full", "partial"):
        change = fmt("{} stays at *{}*", before, percent(1 - module.before))
    mentors = sorted({task.mentor.name for task in module.tasks if task.mentor})
    pairing = mentors and f"pairing with {listing(mentors)}"
    figures = fmt("{} {} at risk", bar(1 - module.after), change)
    return lines(code(module.module), join([figures, pairing]))


def _task_line(task: Assignment, data: PlanDetails) -> Markup:
    under_way = data.state in ("adopted", "closed")
    answer = task.answer != "assigned" and fmt("*{}*", task.answer)
    work = fmt("• *{}*: {}", task.successor.name, task_words(task))
    return join(
        [
            work,
            under_way and task.answer != "declined" and progress_words(task),
            answer,
            away_words(task),
            task.task,
        ]
    )


def _limits(module: ModulePlan) -> list[str]:
    """What cannot be had in time, and the best that can."""
    parts = []
    if module.reach == "partial":
        when = f"around {format_date(module.aim_on)}" if module.aim_on else "not within ten years"
        parts.append(f"It sees only {_pace(module.pace)}, so it is out of danger {when}")
    elif module.reach == "quiet":
        parts.append("Too quiet to learn from new PRs")
    elif module.reach == "nobody":
        is_full = module.best_placed and module.best_placed.placed
        parts.append(
            "Those placed to learn it have no room" if is_full else "Nobody is placed to take this"
        )
    elif module.reach == "elsewhere":
        parts.append(f"Plan {module.other_plan} is at work on it")
    if (best := module.best_placed) and module.reach != "elsewhere":
        why = module.why_not_best
        parts.append(f"{best.name} is best placed, but {why}" if why else f"Nearest: {best.name}")
    if module.lone:
        parts.append("⚠️ It would still rest on one person")
    return parts


def _pace(weekly: float) -> str:
    return f"{weekly:.1f} PRs a week" if weekly >= 1 else f"{weekly * 30 / 7:.1f} PRs a month"


def _decisions(data: PlanDetails) -> list[Button | None]:
    """The first is the main button."""
    adopt = call("adopt_plan", plan=data.plan, revision=data.revision)
    is_secret = data.people and not data.announced
    announce = Button("Announce", call("announce_plan", plan=data.plan)) if is_secret else None
    step, dismiss = step_buttons(data.next_step)
    if data.state not in LIVE:
        return [Button("Reopen", call("reopen_plan", plan=data.plan))]
    if data.state == "proposed" and data.tasks:
        told = "Successors are invited to their pairings"
        if who := listing([one.name for one in data.people], 2):
            told = f"{who} gets the schedule and the questions. {told}"
        told += ", and hear of no leaving." if is_secret else "."
        whole = call("adopt_plan", **adopt.args, tell=True, interview=bool(data.people))
        quiet = Button("Adopt, without telling successors", adopt)
        return [Button("Adopt", whole, confirm=told), step, dismiss, quiet, announce]
    progress = Button("Progress", call("changes_since", since=data.plan))
    tell = Button("Tell successors", call("adopt_plan", plan=data.plan, tell=True))
    if data.state == "proposed":
        return [step, dismiss]
    return [
        step or progress,
        dismiss,
        announce,
        None if data.tell_successors else tell,
        step and progress,
    ]


def _edits(data: PlanDetails) -> list[Button | None]:
    is_adopted, people = data.state == "adopted", [one.person for one in data.people]
    offered = {
        "reassign": data.tasks and "Reassign a task…",
        "duty": "Add a duty…",
        "area": "Give someone an area…",
        "done": is_adopted and "Mark a task as done…",
        "drop": data.tasks and "Drop a task…",
        "drop-area": "Drop an area…",
        "keep": data.omitted and "Put a task back…",
        "day": "Move the day…",
        "report": "Report to a channel…" if is_adopted else "Adopt, and report to a channel…",
    }
    form = Button("Change people or hours…", call("handover_form", people=people, module=data.area))
    edits = [
        Button(str(label), call("edit_plan", plan=data.plan, change=change))
        for change, label in offered.items()
        if label
    ]
    return [*edits, form if people else None] if data.state in LIVE else []


def _views(data: PlanDetails) -> list[Button | None]:
    plan, is_live, is_adopted = data.plan, data.state in LIVE, data.state == "adopted"
    has_meetings = any(kind_of(task).is_meeting and task.is_open for task in data.tasks)
    subjects = [(one.person, one.name) for one in data.people[:3]] or [(data.area or "", "")]
    offered = [
        (data.tasks, "All tasks", call("show_plan", plan=plan, tasks=True)),
        (
            is_adopted and not data.is_interviewing,
            "Start the interview",
            call("start_interview", plan=plan),
        ),
        (True, "Questions", call("list_questions", plan=plan)),
        (is_live and has_meetings, "Agendas and calendar", call("show_agenda", task=plan)),
        (is_live, "Draft issues and PRs", call("draft_actions", plan=plan)),
        (data.is_interviewing, "Export the answers", call("export_plan", plan=plan)),
        (data.people and data.state != "proposed", "Summary", call("handover_summary", plan=plan)),
        *(
            (True, f"Handover brief: {name}".rstrip(": "), call("handover_brief", subject=who))
            for who, name in subjects
        ),
        (True, "How and why", call("show_plan", plan=plan, steps=True)),
    ]
    return [Button(label, made) for is_offered, label, made in offered if is_offered]


def _ending(data: PlanDetails) -> Button | None:
    label = {"proposed": "Discard", "adopted": "Close the plan"}.get(data.state)
    return Button(label, call("discard_plan", plan=data.plan)) if label else None


@card_for
def build_steps(card: Card, data: PlanSteps) -> None:
    card.shareable = None
    card.headline(f"How {data.plan} was made, in {count(len(data.steps), 'step')}")
    for number, step in card.page(list(enumerate(data.steps, 1)), STEPS_PER_PAGE):
        card.section(fmt("*{}. {}*  {}", number, STEP_WORDS[step.role], step.summary))
        listed = [fmt("{} {}", code(one.module), one.text) for one in step.objections]
        rest = len(listed) - LISTED_OBJECTIONS
        card.footnote(lines(*listed[:LISTED_OBJECTIONS], rest > 0 and f"and {rest} more"))
    reasons = [
        fmt("*{}* for {}: {}", task.successor.name, code(task.module), task.reason)
        for task in (data.tasks if card.show.page == 1 else ())
    ]
    for at in range(0, len(reasons), REASONS_PER_BLOCK):
        title = None if at else Markup("*Why these successors*")
        card.section(lines(title, *reasons[at : at + REASONS_PER_BLOCK]))
    card.buttons(Button("The plan", call("show_plan", plan=data.plan)))


@card_for
def build_swap(card: Card, data: SwapChoices) -> None:
    card.headline(f"Who takes {data.module} in place of {data.successor.name}?")
    if data.refused:
        card.section(fmt("*{}* cannot take this task: {}.", data.refused.name, data.reason))
    for candidate in data.candidates[:5]:
        card.section(
            fmt("*{}*, {} {}", candidate.name, candidate.reason, cite(candidate.evidence[:2])),
            Button("Choose", call("swap_successor", task=data.task, person=candidate.person)),
        )
    if not data.candidates:
        card.section("Nobody else who is placed to learn it can take a task.")
    anyone = call("edit_plan", plan=plan_id_of(data.task), change="reassign", task=data.task)
    card.buttons(Button("Someone else…", anyone))


@card_for
def build_plan_list(card: Card, data: PlanList) -> None:
    card.shareable = None
    for part in data.handing_over:
        add_own_week(card, part)
    if not (data.plans or data.tasks):
        card.section("" if data.handing_over else "You run no plans and hold no tasks.")
        return
    plans = [count(len(data.plans), "plan")] if data.plans else []
    own = [f"Yours: {done_and_late(data.tasks)}"] if data.tasks else []
    card.headline("; ".join([*own, *plans]))
    waiting = [task for task in data.tasks if task.is_open] or data.tasks
    mine = sorted(waiting, key=lambda task: task.due_on or date.max)
    first = mine[:LISTED_TASKS] if card.show.page == 1 else []
    listed = first if data.plans else card.page(mine, LISTED_TASKS)
    for task in listed:
        add_own_task(card, task)
    for plan in card.page(data.plans, PLANS_PER_PAGE) if data.plans else ():
        card.section(_plan_line(plan), Button("Open", call("show_plan", plan=plan.plan)))
    card.actions(None, *task_menu(listed))


def _plan_line(plan: PlanLine) -> Markup:
    subject = join([listing([one.name for one in plan.people]), plan.area and code(plan.area)])
    tasks = count(plan.tasks, "task")
    facts = [
        plan.state,
        f"due {format_date(plan.due)}",
        f"{plan.open} of {tasks} open" if plan.state == "adopted" else tasks,
        plan.declined and f"⚠️ {plan.declined} declined",
    ]
    return lines(fmt("*{}*  {}", plan.plan, subject), join(facts))
