"""The set-up's questions."""

from collections.abc import Sequence
from dataclasses import replace

from bot.cards.card import Button, Card, Message, call
from bot.cards.markup import cite, fmt, join, lines
from bot.cards.registry import card_for
from keystone_graph.analysis.setup import SetupItem
from keystone_graph.base.results import Call
from keystone_graph.base.text import count
from keystone_graph.tools.catalog.index import outlines
from keystone_graph.tools.setup import Setup

ITEMS_PER_PAGE = 5


@card_for
def build_setup(card: Card, data: Setup) -> None:
    card.shareable = None
    if not data.items:
        card.section("*Set-up is done.* Ask again later, and I bring only what is new.")
        card.buttons(Button("Overview", call("overview")), Button("People", call("list_people")))
        return
    card.headline(f"{count(len(data.items), 'question')} to make the answers right")
    shown = card.page(data.items, ITEMS_PER_PAGE)
    more, card.paging = card.paging, []
    for item in shown:
        add_setup_item(card, item, then=[call("review_setup")])
    card.paging = more
    proposed = [reply.call for item in shown for reply in item.replies if reply.proposed]
    if len(proposed) > 1:
        label = f"Take the {len(proposed)} green answers"
        card.buttons(Button(label, proposed[0], also=[*proposed[1:], call("review_setup")]))


def add_setup_item(card: Card, item: SetupItem, then: Sequence[Call] = ()) -> None:
    card.section(lines(fmt("*{}*", item.question), join([item.why, cite(item.evidence)], " ")))
    card.buttons(
        *(
            Button(
                one.label,
                one.call,
                style="primary" if one.proposed else None,
                also=then if outlines()[one.call.tool].writes else (),
            )
            for one in item.replies
        )
    )


def add_setup_offer(card: Card) -> None:
    card.section(
        "History cannot tell who works here, or what is retired. A few clicks can.",
        Button("Set up", call("review_setup")),
    )


def with_setup_offer(org: str, message: Message) -> Message:
    card = Card(org)
    add_setup_offer(card)
    return replace(message, blocks=[*message.blocks, *card.blocks])
