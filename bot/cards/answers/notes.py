"""Cards for notes."""

from bot.cards.answer_blocks import add_answer, add_summary, quoted
from bot.cards.card import Button, Card, call
from bot.cards.markup import code, join
from bot.cards.registry import card_for
from keystone_graph.analysis.answers import Answer
from keystone_graph.analysis.notes import Note
from keystone_graph.base.dates import format_date
from keystone_graph.base.text import count, listing
from keystone_graph.tools.notes import Noted, Recalled

NOTES_PER_PAGE = 5


@card_for
def build_noted(card: Card, data: Noted) -> None:
    card.headline(f"{data.note.kind.capitalize()} kept")
    _add_note(card, data.note)


@card_for
def build_recalled(card: Card, data: Recalled) -> None:
    totals = {"note": data.total, "answer": data.total_answers}
    found = listing([count(total, kind) for kind, total in totals.items() if total])
    card.headline(found + (f" about {data.topic}" if data.topic else ""))
    if len(data.summaries) == 1 and card.show.page == 1:
        add_summary(card, data.summaries[0])
    everything: list[Note | Answer] = [*data.notes, *data.answers]
    for one in card.page(everything, NOTES_PER_PAGE):
        if isinstance(one, Note):
            _add_note(card, one)
        else:
            add_answer(card, one)
    card.note_unlisted(len(everything), data.total + data.total_answers)
    if not any(one.shared for one in everything):
        card.shareable = None


def _add_note(card: Card, note: Note) -> None:
    delete = Button(
        "Delete",
        call("delete_note", note=note.id),
        style="danger",
    )
    share = Button(
        "Share note",
        call("share_note", note=note.id),
        confirm="Everyone who may ask Keystone will be able to read it.",
    )
    for at, section in enumerate(quoted(note.text)):
        card.section(section, delete if note.mine and not at else None)
    more = f"{len(note.modules) - 3} more" if len(note.modules) > 3 else None
    about = [listing([one.name for one in note.people]), *map(code, note.modules[:3]), more]
    seen_by = "Shared" if note.shared else "Private to its author and the planners"
    facts = join([format_date(note.day), *about, seen_by])
    if note.mine and not note.shared:
        card.section(facts, share)
    else:
        card.footnote(facts)
