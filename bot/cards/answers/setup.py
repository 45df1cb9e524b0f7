"""The set-up's questions, and who may see each repository."""

from collections.abc import Sequence
from dataclasses import replace

from bot.cards.card import Button, Card, Message, call
from bot.cards.markup import cite, fmt, join, lines
from bot.cards.registry import card_for
from keystone_graph.access.repos import UNTIL_SET
from keystone_graph.analysis.setup import SetupItem
from keystone_graph.base.readers import EVERYONE, readers_in_words
from keystone_graph.base.results import Call
from keystone_graph.base.text import count
from keystone_graph.tools.audiences import Audiences, RepoReaders
from keystone_graph.tools.catalog.index import outlines
from keystone_graph.tools.setup import Setup

ITEMS_PER_PAGE = 5


REPOS_PER_PAGE = 12
FEW = " ".join(UNTIL_SET)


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


@card_for
def build_audiences(card: Card, data: Audiences) -> None:
    card.shareable = None
    unsettled = [row.repo for row in data.repos if row.unsettled]
    waiting = count(len(unsettled), "repository", "repositories")
    card.headline(f"{waiting} to settle" if unsettled else "Who may see each repository")
    for row in card.page(data.repos, REPOS_PER_PAGE):
        card.section(fmt("*{}*  {}", row.repo, _standing(row)), _switch(row))
    rest = call("set_audience", readers=EVERYONE, seen=data.seen)
    label = f"Open the {waiting} to everyone" if len(unsettled) > 1 else "Open it to everyone"
    card.buttons(Button(label, rest, also=[call("list_audiences")]) if unsettled else None)
    card.footnote("For a channel's own repository: /keystone audience #CHANNEL planners for REPO")


def _standing(row: RepoReaders) -> str:
    if row.unsettled:
        return "not settled"
    how = ", by keystone.toml" if row.in_settings else "" if row.is_set else ", as it is public"
    return f"{readers_in_words(row.readers)}{how}"


def _switch(row: RepoReaders) -> Button | None:
    if row.in_settings:
        return None
    is_open = row.unsettled or EVERYONE in row.readers
    label, readers = ("Keep it private", FEW) if is_open else ("Open it to everyone", EVERYONE)
    change = call("set_audience", readers=readers, repos=row.repo)
    return Button(label, change, also=[call("list_audiences")])
