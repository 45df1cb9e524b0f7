"""A holder's answer, and a module's summary, on any card."""

import re

from bot.cards.card import Button, Card, call
from bot.cards.markup import Markup, cite, clip, code, code_block, fmt, join, lines, link, plain
from keystone_graph.analysis.answers import Answer
from keystone_graph.analysis.summaries import Summary
from keystone_graph.base.dates import format_date
from keystone_graph.base.text import count, prose_and_code, shorten

GLIMPSE = 500
SECTION = 2800
DEEPEST_INDENT = 40

_EMPHASIS = re.compile(r"(?<!\S)([*_])([^\W_][\w ]*(?<![\W_]))\1(?=[\s.,:;!?]|$)")


def question_line(id_: str, text: str, url: str | None) -> Markup:
    return join([fmt("*{}*", id_), prose(text), url and link(url, "(link)")], " ")


def add_answer(card: Card, answer: Answer, *, whole: bool = False) -> None:
    question = question_line(answer.id, answer.question, answer.url)
    if whole:
        card.section(question)
        for section in quoted(answer.text):
            card.section(section)
    else:
        is_cut = len(answer.text) > GLIMPSE
        more = Button("Read all", call("list_questions", plan=answer.id)) if is_cut else None
        glimpse = shorten(answer.text, GLIMPSE)
        ends_in_code = is_cut and "```" in prose_and_code(glimpse)[-1]
        card.section(lines(question, *quoted(glimpse + "```" * ends_in_code)), more)
    card.footnote(
        join(
            [
                _drift(answer),
                answer.writer.name if answer.writer else "Its writer is not named",
                answer.relayed and "typed in for them",
                format_date(answer.day),
                *map(code, answer.files[:2] or answer.modules[:2]),
                answer.confirmed and "✓ Confirmed",
                not answer.shared and "🔒 Not for everyone",
            ]
        )
    )


def add_summary(card: Card, summary: Summary) -> None:
    sentences = (
        fmt("• {} ({})", one.text, ", ".join(one.answers)) for one in summary.sentences[:5]
    )
    card.section(lines(fmt("*{} in short*, by a model", code(summary.module)), *sentences))


def _drift(answer: Answer) -> Markup | None:
    last = cite([answer.last_change] if answer.last_change else [])
    if answer.rewritten:
        return join([Markup("⚠️ *This code has since been rewritten*"), last], " ")
    changes = count(answer.changes_since, "change")
    return fmt("Its code has changed since: {}, last {}", changes, last) if last else None


def quoted(text: str) -> list[Markup]:
    """Its lines and code as they were written, in as few blocks as Slack allows."""
    pieces: list[Markup] = []
    for at, piece in enumerate(prose_and_code(text)):
        if at % 2 and piece.strip():
            pieces += _code_blocks(piece, 1500)
        else:
            for line in piece.expandtabs(4).split("\n"):
                # Slack drops the ordinary spaces at the start of a line.
                indent = Markup("\xa0" * min(len(line) - len(line.lstrip()), DEEPEST_INDENT))
                pieces += [fmt("> {}{}", indent, prose(part)) for part in _cut(line.strip(), 500)]
    sections: list[Markup] = []
    for one in pieces:
        if sections and len(sections[-1]) + len(one) < SECTION and not sections[-1].endswith("```"):
            sections[-1] = lines(sections[-1], one)
        else:
            sections.append(clip(one, SECTION))
    return sections


def _code_blocks(text: str, size: int) -> list[Markup]:
    """Escaping can make a part five times as long."""
    blocks = [code_block(part, 5 * size) for part in _cut(text, size) if part.strip()]
    return blocks if all(len(block) <= SECTION for block in blocks) else _code_blocks(text, 500)


def _cut(text: str, size: int) -> list[str]:
    parts = []
    while len(text) > size:
        end = text.rfind("\n", 0, size) + 1 or text.rfind(" ", 0, size) + 1 or size
        parts.append(text[:end])
        text = text[end:]
    return [*parts, text] if text else parts


def prose(line: str) -> Markup:
    """Keeps its code spans. Emphasis is dropped, or the whole line would be shown as code."""
    parts = line.split("`") if line.count("`") % 2 == 0 else [line]
    marked = (
        code(part, 1000) if at % 2 else plain(_EMPHASIS.sub(r"\2", part), 1000)
        for at, part in enumerate(parts)
        if part.strip()
    )
    return Markup(re.sub(r"` (?=[.,:;!?)]+(?!\S))", "`", join(marked, " ")))
