"""Cards that any tool can end in."""

from bot.cards.card import Button, Card, call
from bot.cards.markup import fmt, lines, plain
from bot.cards.registry import card_for
from keystone_graph.base.dialogs import Dialog
from keystone_graph.base.results import Call, Done, Nothing, UnknownEntity
from keystone_graph.base.text import listing


@card_for
def build_unknown(card: Card, data: UnknownEntity) -> None:
    asked = plain(data.asked, 80)
    if data.kind in ("repository", "team"):
        kind = "team" if data.kind == "team" else "repository or team"
        card.title = f"No such {kind}"
        hint = "Did you mean:" if data.choices else "See them with: /keystone teams"
        card.section(fmt("*There is no {} “{}”.* {}", kind, asked, hint))
    elif data.ambiguous:
        card.title = f"Which {data.kind} do you mean?"
        card.section(fmt("*“{}” fits more than one {}.* Which do you mean?", asked, data.kind))
    else:
        card.title = f"No such {data.kind}"
        hint = "Did you mean:" if data.choices else "Check the spelling."
        card.section(fmt("*The history has no {} “{}”.* {}", data.kind, asked, hint))
    if card.asked:
        card.buttons(
            *(Button(one.label, _corrected(card.asked, data.asked, one.id)) for one in data.choices)
        )


@card_for
def build_nothing(card: Card, data: Nothing) -> None:
    card.section(data.reason)


@card_for
def build_done(card: Card, data: Done) -> None:
    card.section(data.message, Button("Undo", call("undo")) if data.undoable else None)


@card_for
def build_dialog(card: Card, data: Dialog) -> None:
    """Where no modal can open by itself: after a mention or a DM, and in the terminal."""
    card.shareable = None
    card.headline(data.title)
    known = {
        one.label: one.value or listing([choice.label for choice in one.chosen])
        for one in data.inputs
    }
    card.section(
        lines(*(fmt("{}: *{}*", label.rstrip("?"), said) for label, said in known.items() if said))
    )
    card.actions(Button("Open the form", card.asked) if card.asked else None)
    card.footnote(data.intro)


def _corrected(asked: Call, wrong: str, right: str) -> Call:
    def swap(value: object) -> object:
        if isinstance(value, list):
            return [swap(item) for item in value]
        is_it = isinstance(value, str) and wrong.rpartition(":")[2] == value.removeprefix("the ")
        return right if is_it or value == wrong else value

    return Call(tool=asked.tool, args={name: swap(value) for name, value in asked.args.items()})
