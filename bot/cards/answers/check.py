"""What the check found in a change."""

from collections.abc import Sequence

from bot.cards.card import Card
from bot.cards.markup import Markup, code, fmt, join, lines, link, plain
from bot.cards.registry import card_for
from keystone_graph.base.text import listing
from keystone_graph.plans.handover.written import Written
from keystone_graph.reports.pr_check import PROBLEMS, Finding
from keystone_graph.tools.check import Checked

QUOTED = 400


@card_for
def build_check(card: Card, data: Checked) -> None:
    card.headline(verdict(data.findings, data.pr, data.merged))
    card.footnote(fmt("{} {}", link(data.url, data.pr), plain(data.title, 100)))
    add_findings(card, data.findings)
    if data.merged:
        card.footnote("It is merged already, and is held against who knows the code today.")


def verdict(findings: Sequence[Finding], subject: str, merged: bool = False) -> str:
    names = list(dict.fromkeys(one.reviewer.name for one in findings if one.reviewer))
    if names and merged:
        return f"Add {listing(names)} to the next change like {subject}"
    if names:
        return f"Add {listing(names)} to the review of {subject}"
    if findings:
        return f"Take care with {subject}: those who knew this code are gone"
    return f"Nothing to flag in {subject}"


def add_findings(card: Card, findings: Sequence[Finding]) -> None:
    for one in findings:
        advice = fmt("*{}* {}", one.reviewer.name, one.reason) if one.reviewer else one.reason
        card.section(
            lines(
                fmt("{} {}.", code(one.module), PROBLEMS[one.kind]),
                join([advice, one.task and f"counts towards {one.task}"]),
            )
        )
        card.section(lines(*map(_quote, one.rules)))
        card.section(lines(*map(_quote, one.answers)))


def _quote(one: Written) -> Markup:
    return fmt("• {} ({})", plain(one.text, QUOTED), link(one.url, one.title))
