"""A task's agenda, with the calendar file for whoever may see its day."""

from bot.cards.answers.progress import task_words
from bot.cards.card import Button, Card, call
from bot.cards.markup import Markup, cite_titled, code, fmt, join, lines, link
from bot.cards.registry import card_for
from keystone_graph.base.dates import format_date
from keystone_graph.base.text import count
from keystone_graph.memory.plans import Item
from keystone_graph.plans.handover.agenda import Agenda, Agendas
from keystone_graph.plans.task_kinds import kind_of

AGENDAS_PER_PAGE = 3
LISTED_ITEMS = 12


@card_for
def build_agendas(card: Card, data: Agendas) -> None:
    from bot.cards.calendar_file import add_calendar

    card.shareable = None
    first = data.agendas[0].task
    card.headline(
        f"{count(len(data.agendas), 'walkthrough')} in {data.plan}"
        if data.agendas[1:]
        else f"{first.task}: {task_words(first)}"
    )
    for agenda in card.page(data.agendas, AGENDAS_PER_PAGE):
        _add_agenda(card, agenda, data.can_sign_off)
    if card.show.page == 1:
        add_calendar(card, data)
    card.footnote(
        "The calendar file has the agendas, at times that you can move." * bool(card.files)
    )


def _add_agenda(card: Card, agenda: Agenda, can_sign_off: bool) -> None:
    task = agenda.task
    people = dict.fromkeys(one.name for one in (task.successor, task.mentor) if one)
    when = agenda.day and f"{agenda.day:%a} {format_date(agenda.day)}"
    by_hand = can_sign_off and task.is_open and not kind_of(task).ends_as
    card.section(
        join([task.module and code(task.module), fmt("*{}*", " with ".join(people)), when]),
        Button("Sign off", call("finish_task", task=task.task)) if by_hand else None,
    )
    unlisted = len(task.items) - LISTED_ITEMS
    for title, rows in (
        (
            kind_of(task).items_heading,
            [*map(_item, task.items[:LISTED_ITEMS]), unlisted > 0 and f"and {unlisted} more"],
        ),
        ("Read first", [fmt("• {}", cite_titled(pr)) for pr in task.reading]),
        ("Ask", [fmt("• {}", question.text) for question in agenda.questions]),
    ):
        if any(rows):
            card.section(lines(fmt("*{}*", title), *rows))


def _item(item: Item) -> Markup:
    return fmt("• {}", link(item.url, item.text))
