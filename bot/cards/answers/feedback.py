"""Cards for ratings and corrections."""

from bot.cards.card import Button, Card, call
from bot.cards.markup import code, fmt, plain
from bot.cards.registry import card_for
from keystone_graph.base.results import Call
from keystone_graph.base.text import count, listing
from keystone_graph.tools.feedback import MISS_SECONDS, Corrections, Rated

CORRECTIONS_PER_PAGE = 8


@card_for
def build_rated(card: Card, data: Rated) -> None:
    if not data.awaits_correction:
        card.section("Thanks." if data.good else "Sorry. Try other words, or see: /keystone help")
        return
    card.section(
        f"Sorry. If I misread you, ask again within {MISS_SECONDS // 60} minutes, in other words "
        "or with a form from /keystone help. I will then ask whether I may learn from it."
    )


@card_for
def build_corrections(card: Card, data: Corrections) -> None:
    card.shareable = None
    card.headline(count(len(data.corrections), "correction"))
    for one in card.page(data.corrections, CORRECTIONS_PER_PAGE):
        meant = code(" + ".join(map(_in_short, one.calls)), 300)
        card.section(
            fmt("*{}* “{}”\n{}", one.id, plain(one.question, 400), meant),
            Button("Delete", call("delete_correction", correction=one.id), style="danger"),
        )


def _in_short(meant: Call) -> str:
    values = (listing(one) if isinstance(one, list) else str(one) for one in meant.args.values())
    return f"{meant.tool.replace('_', ' ')}: {', '.join(values)}".removesuffix(": ")
