"""Someone's own tasks: their part in a handover, their week, and one row for each task."""

from collections.abc import Sequence
from datetime import timedelta

from bot.cards.answers.progress import done_and_late, due_words, duty, task_lines, task_words
from bot.cards.card import Button, Card, call
from bot.cards.handover import hours_words
from bot.cards.markup import Markup, code, fmt, join, lines, short_module
from bot.cards.registry import card_for
from keystone_graph.base.dates import format_date
from keystone_graph.base.text import count, listing
from keystone_graph.memory.plans import plan_id_of
from keystone_graph.plans.handover.own_part import OwnPart
from keystone_graph.plans.handover.transfers import DUTIES
from keystone_graph.plans.task_kinds import kind_of
from keystone_graph.plans.task_progress import TaskProgress

TASKS_PER_PAGE = 6
WEEK_DAYS = 7


@card_for
def build_own_part(card: Card, data: OwnPart) -> None:
    from bot.cards.calendar_file import add_calendar

    card.shareable, card.asked = None, call("show_plan", plan=data.plan)
    waiting = _listed(data)
    until = f" by {format_date(data.last_day)}" if data.last_day else ""
    if data.hands_over:
        card.headline(f"Your handover: {count(len(waiting), 'task')}{until}")
        card.section(_asked_first(data))
    else:
        who = listing([one.name for one in data.people])
        leaves = "leave" if data.people[1:] else "leaves"
        on = f" on {format_date(data.last_day)}" if data.last_day else ""
        card.headline(f"{who} {leaves}{on}: {count(len(waiting), 'task')} for you")
    listed = card.page(waiting, TASKS_PER_PAGE)
    card.section(lines(*(fmt("• {}", _task_words(task, data.hands_over)) for task in listed)))
    if data.hands_over:
        card.actions(*_leavers_buttons(data))
        card.footnote(join([f"About {hours_words(data.hours)} in all", _who_knows(data)]))
    else:
        card.paging = []  # that list has the rest
        card.actions(Button("All my tasks", call("list_plans")))
    if card.show.page == 1:
        add_calendar(card, data.meetings)


def add_own_week(card: Card, data: OwnPart) -> None:
    """For a leaver: what is late, and what is due within seven days."""
    end = data.today + timedelta(WEEK_DAYS)
    waiting = _listed(data)
    soon = [task for task in waiting if task.due_on and task.due_on <= end]
    card.headline(f"Your week: {count(len(soon), 'task')} to hand over")
    card.section(_asked_first(data))
    for task in soon[:TASKS_PER_PAGE]:
        add_own_task(card, task, hands_over=True)
    schedule = Button("My whole schedule", call("show_plan", plan=data.plan))
    card.actions(*_leavers_buttons(data), schedule)
    card.footnote(join([done_and_late(data.tasks), _who_knows(data)]))


def add_own_task(card: Card, task: TaskProgress, *, hands_over: bool = False) -> None:
    """With the one thing that its holder can do about it now."""
    kind, button = kind_of(task), None
    is_offer = task.is_takeover and task.answer == "assigned" and not hands_over
    if hands_over and task.title == DUTIES.title:
        button = Button("Name my duties", call("duties_form", plan=plan_id_of(task.task)))
    elif task.is_open and is_offer and (kind.ends_as or not task.is_late):
        button = Button("Accept", call("accept_task", task=task.task))
    elif task.is_open and task.is_received and not kind.ends_as:
        button = Button("Sign off", call("finish_task", task=task.task))
    elif task.is_open and task.questions:
        button = Button("Questions", call("list_questions", module=task.module))
    is_told_in_full = kind.is_measured and not hands_over
    text = (
        lines(task_lines(task), join([duty(task), due_words(task)]))
        if is_told_in_full
        else _task_words(task, hands_over)
    )
    card.section(text, button)


def task_menu(tasks: Sequence[TaskProgress]) -> list[Button]:
    waiting = [(task.task, kind_of(task).refer_to(task), task) for task in tasks if task.is_open]
    return [
        *(
            Button(f"Agenda of {what}", call("show_agenda", task=id_))
            for id_, what, task in waiting
            if task.items or task.reading
        ),
        *(Button(f"Decline {what}", call("decline_task", task=id_)) for id_, what, _ in waiting),
    ]


def _task_words(task: TaskProgress, hands_over: bool) -> Markup:
    what = task_words(task)
    if hands_over and kind_of(task).is_measured:
        what = f"Review the next {count(task.write, 'PR')}"
    elif hands_over and task.questions:
        what = f"Answer {count(task.questions.asked, 'question')}"
    return join(
        [
            "✅" if task.status == "done" else due_words(task),
            join([what, task.module and code(short_module(task.module))], " "),
            hands_over and task.mentor and task.is_received and f"with {task.successor.name}",
        ]
    )


def _listed(data: OwnPart) -> list[TaskProgress]:
    """The open ones. What a leaver is asked stands above the list."""
    return [
        task
        for task in data.tasks
        if task.is_open and not (data.hands_over and (task.questions or task.title == DUTIES.title))
    ]


def _asked_first(data: OwnPart) -> Markup:
    unseen = "*First, what git cannot see:* on-call, keys, vendors, recurring jobs, what we missed."
    unanswered = sum(
        one.questions.asked - one.questions.answered for one in data.tasks if one.questions
    )
    return lines(
        data.has_duties_to_name and Markup(unseen),
        unanswered and f"{count(unanswered, 'question')} about your code, one at a time by DM.",
    )


def _leavers_buttons(data: OwnPart) -> list[Button]:
    duties = call("duties_form", plan=data.plan)
    approve = call("approve_answers", seen=data.answers_code)
    buttons = [
        data.has_duties_to_name and Button("Name my duties", duties),
        data.unapproved and Button(f"Approve my {count(data.unapproved, 'answer')}", approve),
        Button("Suggest a change…", call("suggestion_form", plan=data.plan)),
        not data.has_duties_to_name and Button("Add a duty…", duties),
        Button("My questions and answers", call("list_questions")),
    ]
    return [button for button in buttons if isinstance(button, Button)]


def _who_knows(data: OwnPart) -> str:
    if data.announced:
        return "📣 The team knows"
    return "🔒 Only you and the planners see this. Colleagues get no dates, so invite them yourself"
