"""The handover brief's card. The whole brief goes with it as a file."""

import re
from collections.abc import Sequence

from bot.cards.accounts import on_call_line, stale_on_call
from bot.cards.brief_file import brief_markdown
from bot.cards.card import Button, Card, File, call
from bot.cards.markup import (
    STATUS_WORDS,
    Markup,
    cite,
    code,
    fmt,
    join,
    lines,
    link,
    nobody_words,
    plain,
)
from bot.cards.registry import card_for
from keystone_graph.base.text import count, fold, listing
from keystone_graph.plans.handover.brief import Answered, Ask, Handover
from keystone_graph.plans.handover.need import FirstFile
from keystone_graph.tools.brief import Brief

MODULES_PER_PAGE = 3
FILES_SHOWN = 5
TIES_SHOWN = 5
ANSWER_SHOWN = 160


@card_for
def build_brief(card: Card, data: Brief) -> None:
    questions = sum(len(module.questions) for module in data.modules)
    size = f"{count(data.total, 'module')}, {count(questions, 'question')} to ask"
    answered = len({answer.id for module in data.modules for answer in module.answers})
    card.headline(
        f"Handover of {data.subject}: {size}" + f", {answered:,} answered" * bool(answered)
    )
    if data.first_files and card.show.page == 1:
        card.section(fmt("*Hand over first:* {}", _files(data.first_files[:FILES_SHOWN])))
    if card.show.page == 1:
        _add_accounts(card, data)
    for handover in card.page(data.modules, MODULES_PER_PAGE):
        _add_handover(card, handover)
    for kind, label in (("ticket", "Open tickets"), ("page", "Pages that only they keep up")):
        if own := [link(page.url, page.title) for page in data.own_pages if page.kind == kind]:
            card.footnote(fmt("{} ({}): {}", label, len(own), join(own[:5], ", ")))
    card.footnote(
        join(
            [
                data.other_open_prs and fmt("Other open PRs: {}", cite(data.other_open_prs[:5])),
                data.pending_reviews and fmt("Reviews waiting: {}", cite(data.pending_reviews[:5])),
                data.failed_sources and f"⚠️ Could not read: {listing(data.failed_sources)}",
                data.total > len(data.modules)
                and f"The {len(data.modules)} most important are covered",
                "The file has the whole brief",
            ]
        )
    )
    if card.show.page == 1:
        slug = re.sub(r"[^a-z0-9]+", "-", fold(data.subject)).strip("-")[:60] or "brief"
        card.files.append(
            File(f"handover-{slug}.md", brief_markdown(data).encode(), "Handover brief")
        )
    scope = {"people": [data.person.person]} if data.person else {"module": data.subject}
    card.buttons(Button("Make the plan", call("succession_review", **scope), style="primary"))


def _add_accounts(card: Card, data: Brief) -> None:
    ties = [
        fmt("• {} in {}", tie.words, link(tie.url, f"{tie.repo}/{tie.path}"))
        for tie in data.ties[:TIES_SHOWN]
    ]
    more = len(data.ties) > TIES_SHOWN and f"and {len(data.ties) - TIES_SHOWN} more in the file"
    card.section(
        lines(ties and Markup("🔑 *On their account*"), *ties, more, on_call_line(data.on_call))
    )
    card.footnote(stale_on_call(data.on_call_read))


def _add_handover(card: Card, one: Handover) -> None:
    taker = fmt("to *{}*", one.successor.name) if one.successor else nobody_words(one.nearest)
    documents = join((link(place.url, place.title) for place in one.documents[:2]), ", ")
    card.section(
        lines(
            fmt("*{}*  {} {}", STATUS_WORDS[one.status], code(one.module), taker),
            one.read_first and fmt("Read first: {}", cite(one.read_first)),
            one.asks and _ask(one.asks[0]),
            one.answers and _answer(one.answers[-1]),
        )
    )
    card.footnote(
        join(
            [
                one.first_files and fmt("start with {}", _files(one.first_files[:2])),
                one.asks[1:] and count(len(one.asks) - 1, "more question"),
                one.answers[1:] and count(len(one.answers) - 1, "more answer"),
                one.dependents and f"imported by {count(len(one.dependents), 'module')}",
                one.open_prs and count(len(one.open_prs), "open PR"),
                fmt("written: {}", documents) if documents else "nothing written",
            ]
        )
    )


def _files(files: Sequence[FirstFile]) -> Markup:
    """By name, with as much of the path as tells two of one name apart."""
    names = [file.path.rpartition("/")[2] for file in files]
    labels = (
        one.path if names.count(name) > 1 else name for one, name in zip(files, names, strict=True)
    )
    return join(map(link, (file.url for file in files), labels), ", ")


def _ask(ask: Ask) -> Markup:
    return join([fmt("Ask: {}", plain(ask.text, 400)), ask.url and link(ask.url, "See it")], " ")


def _answer(one: Answered) -> Markup:
    label = "Confirmed" if one.confirmed else "Answered"
    return fmt("{}: {} → {}", label, plain(one.text, 90), plain(one.answer, ANSWER_SHOWN))
