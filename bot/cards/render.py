"""The one presentation: results in, a Slack message out."""

from collections.abc import Sequence
from dataclasses import replace

from bot.cards.card import Block, Button, Card, Message
from bot.cards.markup import fmt, join
from bot.cards.press import DisplayOptions, Press
from bot.cards.proof import build_proof
from bot.cards.registry import fill_card
from bot.cards.spreadsheets import spreadsheets
from keystone_graph.base.dates import format_date
from keystone_graph.base.results import Basis, Model, Result
from keystone_graph.base.text import count, listing
from keystone_graph.tools.catalog.calls import catalog
from keystone_graph.tools.catalog.declaration import Job

MAX_BLOCKS = 50
NAMED_BEHIND = 3


def render(
    results: Sequence[Result],
    show: DisplayOptions | None = None,
    *,
    lead: str | None = None,
    byline: str | None = None,
    offer_share: bool = False,
    cited: Sequence[Model] | None = None,
) -> Message:
    """`byline` says who answered. Under an answer, cards list only the `cited` rows."""
    basis, show = results[0].basis, show or DisplayOptions()
    frame = Card(basis.org)
    if lead:
        frame.section(lead)
    cards = [card_of(result, show, cited) for result in results]
    for card in cards:
        frame.blocks += card.message().blocks
        frame.files += card.files
        frame.title = frame.title or card.title
    again = [card.shareable for card in cards if card.shareable][:8]
    if offer_share and again:
        share = Button("Share in channel", again[0], show, share=True, also=again[1:])
        _add_button(frame, share)
    # The set-up asks this itself, and after a change the basis is that from before it.
    if not any(
        catalog()[one.tool].writes or catalog()[one.tool].opens_dialog or one.tool == "review_setup"
        for one in results
    ):
        frame.buttons(*branch_switches(basis))
    is_confirmation = all(map(_rests_on_no_history, results))
    frame.footnote(join([*(_org_words(basis) if is_confirmation else caveats(basis)), byline]))
    return frame.message()


def notice(text: str) -> Message:
    """A message of one sentence, such as an error."""
    card = Card("")
    card.section(text)
    return card.message()


def with_footnote(message: Message, text: str) -> Message:
    card = Card("")
    card.footnote(text)
    return replace(message, blocks=[*message.blocks, *card.blocks])


def _rests_on_no_history(result: Result) -> bool:
    tool = catalog()[result.tool]
    return tool.opens_dialog or (tool.writes and not result.data.is_proposal)


def _org_words(basis: Basis) -> list[str]:
    return [basis.org] if basis.org != "default" else []


def card_of(
    result: Result, show: DisplayOptions | None = None, cited: Sequence[Model] | None = None
) -> Card:
    card = Card(result.basis.org, result.call, show := show or DisplayOptions())
    card.cited = None if catalog()[result.tool].writes else cited
    if catalog()[result.tool].writes or result.outcome in ("unknown_entity", "not_in_graph"):
        card.shareable = None
    if (hidden := result.basis.hidden_repos) and catalog()[result.tool].job is Job.RISK:
        card.proviso = f"not counting {count(hidden, 'repository', 'repositories')}"
    if show.proof and result.sources:
        build_proof(card, result)
    else:
        fill_card(card, result.data)
    if show.csv and result.outcome != "unknown_entity":
        card.files = spreadsheets(result) + card.files
        if not any(file.name.endswith(".csv") for file in card.files):
            card.footnote("This answer has no list to save as CSV.")
    return card


def _add_button(frame: Card, button: Button) -> None:
    """Joins the last row of buttons, if the message ends in one."""
    last: Block = frame.blocks[-1]
    rows = len(frame.blocks)
    frame.buttons(button)
    if len(frame.blocks) > rows and last["type"] == "actions" and len(last["elements"]) < 25:
        (element,) = frame.blocks.pop()["elements"]
        last["elements"].append(element | {"action_id": f"{element['action_id']}:share"})


def branch_switches(basis: Basis) -> list[Button]:
    return [
        Button(f"Switch {one.repo} to {one.busier_branch}", one.reading(one.busier_branch))
        for one in basis.behind[:NAMED_BEHIND]
        if one.may_switch
    ]


def caveats(basis: Basis) -> list[str]:
    parts = [f"As of {format_date(basis.as_of)}", *_org_words(basis)]
    if basis.stale:
        oldest = format_date(min(basis.stale.values()))
        parts.append(fmt("⚠️ Stale: {}, last read {}", listing(list(basis.stale)), oldest))
    parts += (fmt("⚠️ {}", one.warning) for one in basis.behind[:NAMED_BEHIND])
    if more := [one.repo for one in basis.behind[NAMED_BEHIND:]]:
        parts.append(fmt("⚠️ Also read from a branch that is behind: {}", listing(more)))
    if basis.hidden_repos:
        hidden = count(basis.hidden_repos, "repository", "repositories")
        parts.append(f"⚠️ Leaves out {hidden} with another audience")
    if basis.repos and len(basis.unreviewed) == basis.repos:
        parts.append("This history records few or no reviews, so risk may be overstated")
    elif basis.unreviewed:
        parts.append(f"Few or no reviews recorded in {listing(basis.unreviewed)}")
    return parts


def without_share_button(message: Message) -> Message:
    """For a card that is in the channel already, or that its reader may not put there."""
    blocks = [
        block | {"elements": [one for one in block["elements"] if not _shares(one)]}
        if block["type"] == "actions"
        else block
        for block in message.blocks
    ]
    return replace(message, blocks=[block for block in blocks if block.get("elements") != []])


def _shares(element: Block) -> bool:
    return "value" in element and Press.from_action(element).share
