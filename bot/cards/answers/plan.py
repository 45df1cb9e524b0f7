"""The cards of those who run plans: the plan itself, its review, a swap, and the list."""

from collections import Counter

from bot.cards.answers.progress import (
    away_words,
    duty,
    progress_words,
    task_lines,
    task_words,
)
from bot.cards.card import Button, Card, call
from bot.cards.deliveries import place
from bot.cards.handover import (
    add_all_tasks,
    add_loads,
    add_next_step,
    add_overview,
    handover_outcome,
    side_by_side,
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
    listing,
    percent,
)
from bot.cards.registry import card_for
from keystone_graph.base.callers import CHANNEL, id_in
from keystone_graph.base.dates import format_date
from keystone_graph.base.text import count
from keystone_graph.memory.plans import LIVE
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
        return
    add_next_step(card, data)
    if _is_handover(data):
        add_overview(card, data)
    else:
        _add_tasks(card, data)
    card.footnote(join(_standing(data)))
    if data.left_out:
        card.footnote(
            f"{count(data.left_out, 'lesser module')} would break too. "
            "Plan for those by folder: /keystone plan PERSON for MODULE"
        )
    _add_decisions(card, data)


def _is_handover(data: PlanDetails) -> bool:
    """With nobody there to hand over, only the pairings are left."""
    return bool(data.weekly_hours) and any(task.mentor for task in data.tasks)


def _add_tasks(card: Card, data: PlanDetails) -> None:
    for module in card.page(data.modules, MODULES_PER_PAGE):
        tasks = [_task_line(task, data) for task in module.tasks]
        card.section(lines(_before_and_after(module), *tasks))
        reading = module.tasks and module.tasks[0].reading
        card.footnote(join([*_limits(module), reading and fmt("Read first: {}", cite(reading))]))
    card.section(lines(*(_task_line(task, data) for task in data.other_tasks[:LISTED_TASKS])))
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
    if reach["quiet"]:
        return f"{count(reach['quiet'], 'walkthrough')} {by}, no module {aim}"
    return f"no task can be given for its {count(total, 'module')}"


def _standing(data: PlanDetails) -> list[object]:
    parts: list[object] = [fmt("*{}, {}*", data.plan, data.state)]
    if data.state == "proposed":
        parts.append("Nobody is told until you adopt it")
    if data.state == "adopted":
        to = data.report_to
        where = to and (place(to) if id_in(to, CHANNEL) else "the planner's DM")
        parts.append(fmt("Weekly progress goes to {}", where) if where else "No weekly report")
        parts.append(f"Successors are {'told by DM' if data.tell_successors else 'not told'}")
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


def _add_decisions(card: Card, data: PlanDetails) -> None:
    tasks = data.tasks
    adopt = call("adopt_plan", plan=data.plan, revision=data.revision)
    tell = call("adopt_plan", **adopt.args, tell=True)
    discard = call("discard_plan", plan=data.plan)
    if data.state == "proposed":
        card.buttons(
            Button("Adopt, report to me", adopt, style="primary") if tasks else None,
            Button("Adopt and tell successors", tell) if tasks else None,
            Button("Discard", discard, style="danger"),
        )
    elif data.state == "adopted":
        ends = "Its reports end. You can reopen it later."
        card.buttons(
            Button("Progress", call("changes_since", since=data.plan), style="primary"),
            None if data.tell_successors else Button("Tell successors", tell),
            Button("Close", discard, style="danger", confirm=ends),
        )
        if any(task.questions for task in tasks):
            card.buttons(
                Button("Start the interview", call("start_interview", plan=data.plan)),
                Button("Questions", call("list_questions", plan=data.plan)),
                Button("Export", call("export_plan", plan=data.plan)),
            )
    else:
        card.buttons(Button("Reopen", call("reopen_plan", plan=data.plan)))
    if live := tasks and data.state in LIVE:
        label = "Adopt, report to a channel" if data.state == "proposed" else "Report to a channel"
        row = len(card.blocks)
        card.picker(label, adopt, "channel")
        # The end of a path says more than its start.
        choices = [
            (f"{one.successor.name[:30]}, {one.module[-42:]}", one.task)
            for one in tasks
            if one.status != "done" and one.is_takeover
        ]
        card.picker("Swap a successor", call("swap_successor"), "task", choices)
        side_by_side(card, row)
    subjects = [(one.person, one.name) for one in data.people[:3]] or [(data.area or "", "")]
    card.buttons(
        Button("All tasks", call("show_plan", plan=data.plan, tasks=True)) if tasks else None,
        Button("Agendas and calendar", call("show_agenda", task=data.plan))
        if live and any(kind_of(task).is_meeting and task.is_open for task in tasks)
        else None,
        Button("Drafts", call("draft_actions", plan=data.plan)) if live else None,
        *(
            Button(
                f"Handover brief: {name}" if len(subjects) > 1 else "Handover brief",
                call("handover_brief", subject=subject),
            )
            for subject, name in subjects
        ),
        Button("How and why", call("show_plan", plan=data.plan, steps=True)),
    )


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
    card.footnote(f"Or name anyone: /keystone swap {data.task} PERSON")


@card_for
def build_plan_list(card: Card, data: PlanList) -> None:
    card.shareable = None
    if not data.plans and not data.tasks:
        card.section("You run no plans and hold no tasks. Make a plan with: /keystone plan PERSON")
        return
    plans = [count(len(data.plans), "plan")] if data.plans else []
    tasks = [f"{count(len(data.tasks), 'task')} of yours"] if data.tasks else []
    card.headline(listing([*plans, *tasks]))
    for plan in card.page(data.plans, PLANS_PER_PAGE):
        card.section(_plan_line(plan), Button("Open", call("show_plan", plan=plan.plan)))
    mine = sorted(data.tasks, key=lambda task: not task.is_open)
    first = mine[:LISTED_TASKS] if card.show.page == 1 else []
    for task in first if data.plans else card.page(mine, LISTED_TASKS):
        card.section(task_lines(task))
        card.footnote(join([task.task, duty(task)]))
        if task.is_open:
            accept, decline = (
                Button(word.title(), call(f"{word}_task", task=task.task))
                for word in ("accept", "decline")
            )
            by_hand = not kind_of(task).ends_as
            card.buttons(
                accept if task.answer == "assigned" else None,
                Button("Agenda", call("show_agenda", task=task.task)) if task.items else None,
                Button("Sign off", call("finish_task", task=task.task)) if by_hand else None,
                decline,
            )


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
