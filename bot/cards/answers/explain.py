"""Cards that quote what is written: an answer to "why", and the context of a topic."""

from collections.abc import Sequence

from bot.cards.card import Button, Card, call
from bot.cards.markup import Markup, code, code_block, fmt, join, lines, link, plain
from bot.cards.registry import card_for
from keystone_graph.analysis.pages import SourceState
from keystone_graph.analysis.passages import Passage
from keystone_graph.base.dates import format_date
from keystone_graph.base.text import count, listing, shorten
from keystone_graph.plans.handover.written import Written
from keystone_graph.tools.explain import Explained, NothingWritten
from keystone_graph.tools.topic_context import TopicContext

MANY_EDITS = 10
STATEMENTS_PER_PAGE = 12


@card_for
def build_explained(card: Card, data: Explained) -> None:
    lead = "This may not answer it, but is the closest" if data.doubtful else "What is written"
    card.headline(f"{lead}: {data.question}")
    for text in dict.fromkeys(one.text for one in data.passages):
        card.section(Markup(f"> {plain(text, 500)}"))
        card.footnote(lines(*(_origin(one) for one in data.passages if one.text == text)))
    names = listing([one.name for one in data.ask])
    card.section(fmt("*Still here to ask:* {}", names) if names else "Nobody close to it is here.")
    card.footnote(lines(_unread(data.unread_repos), _stale(data.stale_sources)))
    card.buttons(_ask_button(data, "Not answered? Ask {}"))


@card_for
def build_nothing_written(card: Card, data: NothingWritten) -> None:
    if data.unread_repos:
        card.headline("Nothing that I can quote here")
        card.section(_unread(data.unread_repos))
        card.footnote(_stale(data.stale_sources))
        card.buttons(_ask_button(data, "Ask {}"))
        return
    card.headline("Nothing is written on that")
    searched = fmt("I found no answer to “{}” in the text that I can show here.", data.question)
    if data.ask and data.about:
        hint = fmt(
            "*{}* knows {}, which seems the nearest code.", data.ask[0].name, code(data.about)
        )
    else:
        hint = plain("Try the code's own words, or name a file or module to learn whom to ask.")
    card.section(lines(searched, hint))
    card.footnote(_stale(data.stale_sources))
    card.buttons(_ask_button(data, "Ask {}"))


def _ask_button(data: Explained, label: str) -> Button | None:
    if not data.ask:
        return None
    holder, question = data.ask[0], shorten(data.question[0].upper() + data.question[1:], 1000)
    return Button(
        label.format(holder.name),
        call("ask_holder", text=question, module=data.about, person=holder.person),
        confirm=f"{holder.name} gets the question with your name. The reply is kept for others.",
    )


def _origin(passage: Passage) -> Markup:
    titled = passage.kind not in ("note", "thread") and passage.evidence.title != passage.text
    is_edited = passage.kind in ("document", "page")
    return join(
        [
            join(
                [link(passage.url, passage.source), titled and plain(passage.evidence.title, 70)],
                " ",
            ),
            passage.writer and "last changed by " * is_edited + passage.writer,
            passage.day and format_date(passage.day),
            f"⚠️ Since replaced: {passage.replaced}"
            if passage.replaced
            else passage.edits_since >= MANY_EDITS
            and f"⚠️ Its files have changed {passage.edits_since:,} times or more since",
        ]
    )


def _unread(repos: Sequence[str]) -> Markup:
    if not repos:
        return Markup("")
    return fmt(
        "Not searched: {}. Until an admin settles it in `/keystone setup`, that text goes only to "
        "planners and contributors who ask with `/keystone`.",
        listing(list(repos)),
    )


def _stale(sources: Sequence[SourceState]) -> Markup:
    return join(
        f"⚠️ Stale: {one.source}, "
        + (f"last read {format_date(one.read)}" if one.read else "not read")
        + ("" if one.quoted else ", so it is left out")
        for one in sources[:5]
    )


@card_for
def build_topic_context(card: Card, data: TopicContext) -> None:
    own = data.rules[: data.about_file or 0]
    kinds = {
        "rule": data.rules[len(own) :],
        "reason": data.reasoning,
        "procedure": data.skills,
        "command": data.commands,
    }
    sizes = [count(len(found), kind) for kind, found in kinds.items() if found]
    nothing = "nothing that I can quote here" if data.unread_repos else "nothing is written"
    groups = {f"{kind.title()}s": found for kind, found in kinds.items()}
    if data.about_file is not None:
        wider = groups.pop("Rules")
        groups = {"Rules about it": own} | groups | {"Rules for the code around it": wider}
        sizes = [count(len(own), "rule") if own else "no rule of its own", *sizes[bool(wider) :]]
    card.headline(f"{data.topic}: {', '.join(sizes) or nothing}")
    # Each kind has its turn, so that the first page is not all rules.
    in_turn = sorted(
        ((at, one) for found in kinds.values() for at, one in enumerate(found)),
        key=lambda pair: pair[0],
    )
    shown = card.page([*own, *(one for _, one in in_turn)], STATEMENTS_PER_PAGE)
    for heading, found in groups.items():
        for at, one in enumerate(one for one in shown if one in found):
            card.section(lines(not at and Markup(f"*{heading}*"), _statement(one)))
    failed = data.failed_sources and f"⚠️ Could not read: {listing(data.failed_sources)}"
    card.footnote(lines(_unread(data.unread_repos), join([_stale(data.stale_sources), failed])))
    listed = len(own) + len(in_turn)
    card.note_unlisted(listed, listed + data.unlisted)


def _statement(one: Written) -> Markup:
    cited = join((link(place.url, place.title) for place in (one, *one.also[:2])), ", ")
    if one.kind in ("command", "procedure"):
        return lines(code_block(one.text, 900), cited)
    return join([fmt("• {}", plain(one.text.replace("`", ""), 450)), cited])
