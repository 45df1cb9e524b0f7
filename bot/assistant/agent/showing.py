"""What the asker sees of a model's work: its answer, the cards that prove it, and any button."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace

from bot.assistant.agent.draft import result_of
from bot.assistant.agent.loop import AgentAnswer
from bot.assistant.agent.rows import Table
from bot.assistant.agent.writes import way_on
from bot.assistant.conversations import values_in
from bot.assistant.router.cards import add_proposal, describe, guesses_words
from bot.cards.card import Button, Card, Message
from bot.cards.markup import Markup, cite, fmt, join, written_answer
from bot.cards.render import render
from keystone_graph.analysis.context import Context
from keystone_graph.base.results import Evidence, Model, Result, models_in
from keystone_graph.base.text import listing
from keystone_graph.tools.catalog.calls import catalog
from keystone_graph.tools.catalog.declaration import Slot

MOST_CARDS = 2
MOST_SOURCES = 6
_FROM_HISTORY = ("change", "review", "issue", "document")


def show_answer(
    context: Context, answer: AgentAnswer, offer_share: bool
) -> tuple[Message, list[Result]]:
    """Also gives the results that it shows."""
    toolbox, draft = answer.toolbox, answer.draft
    cited = draft.rows if draft and answer.grounded else []
    tables = _chosen(answer)
    results = [_narrowed(table, cited) for table in tables]
    rows = [row.model for table in toolbox.tables for row in table.rows if row.id in cited]
    byline = _byline(context, answer, results)
    top = Card(context.org.name)
    proof = rows if cited else None
    cards = (
        render(results, byline=byline, offer_share=offer_share, cited=proof) if results else None
    )
    if draft and answer.grounded:
        sources = [one for table in toolbox.tables for one in table.result.sources]
        top.title = draft.text.partition("\n")[0]
        top.section(written_answer(draft.text, sources))
        unseen = _unseen_sources(rows, json.dumps(cards.blocks) + draft.text) if cards else []
        top.footnote(fmt("Also rests on {}", cite(unseen[:MOST_SOURCES])) if unseen else "")
    if toolbox.offered:
        unasked = listing([f"“{describe(context, call)}”" for call in toolbox.unasked])
        warning = unasked and f"⚠️ Your message does not spell out {unasked}. Check it first."
        add_proposal(top, context, toolbox.offered, warning)
    for call, why in toolbox.refused[-1:]:
        top.section(f"Not done. {why}")
        top.buttons(Button(*way_on(context, call)))
    if not cards:
        top.footnote(byline)
        return top.message(), []
    title = top.message().text if top.title else cards.text
    return replace(cards, text=title, blocks=[*top.blocks, *cards.blocks]), results


def words_to_keep(context: Context, answer: AgentAnswer) -> str:
    """For the thread. A note or an answer can be deleted for good, so nothing may repeat one."""
    toolbox, draft = answer.toolbox, answer.draft
    read = (vars(one) for table in toolbox.tables for one in models_in(table.result.data))
    may_quote = any(
        (one.get("text") or one.get("answer")) and one.get("kind") not in _FROM_HISTORY
        for one in read
    )
    if values_in(toolbox.offered, Slot.TEXT):
        return ""
    said = [draft.text] if draft and answer.grounded and not may_quote else []
    return " ".join([*said, *(f"I offered to {describe(context, it)}." for it in toolbox.offered)])


def _chosen(answer: AgentAnswer) -> list[Table]:
    """Every change and form, and the cards that the model chose. Failing that, those it cited."""
    toolbox, draft = answer.toolbox, answer.draft
    tools, by_id = catalog(), {table.id: table for table in toolbox.tables}
    needed = [
        table
        for table in toolbox.tables
        if tools[table.result.tool].writes or tools[table.result.tool].opens_dialog
        if table.result.outcome != "unknown_entity"
    ]
    cited = [*map(result_of, draft.rows)] if draft else []
    cited = sorted(dict.fromkeys(cited), key=lambda id_: -cited.count(id_))
    chosen = [id_ for id_ in (draft and draft.cards) or () if id_ in cited or not cited]
    if not (chosen or needed or toolbox.offered or toolbox.refused):
        answered = [it.id for it in toolbox.tables if it.result.outcome != "unknown_entity"]
        chosen = cited or (answered or [*by_id])[-MOST_CARDS:]
    wanted = [by_id[id_] for id_ in chosen if id_ in by_id][:MOST_CARDS]
    return [*dict.fromkeys([*needed, *wanted])] or toolbox.tables[-1:] * (not toolbox.offered)


def _narrowed(table: Table, cited: Sequence[str]) -> Result:
    rows = [row.model for row in table.rows if row.id in cited]
    return table.result.with_data(table.result.data.keeping(rows)) if cited else table.result


def _unseen_sources(rows: Sequence[Model], shown: str) -> list[Evidence]:
    """The first change behind each row, unless the message has it already."""
    firsts = (next((it for it in models_in(row) if isinstance(it, Evidence)), None) for row in rows)
    named = set(re.findall(r"[\w.:/#@-]*\w", shown))
    return [*{it.id: it for it in firsts if it and named.isdisjoint([it.id, it.url])}.values()]


def _byline(context: Context, answer: AgentAnswer, results: Sequence[Result]) -> Markup:
    read = "; ".join(describe(context, result.call) for result in results)
    return join(
        [
            read and f"Read as: {read}",
            *guesses_words(context, answer.toolbox.names.guesses.values()),
            answer.is_partial and "Part of the question is outside what I do",
            answer.grounded is False and "⚠️ The written answer did not pass its check",
            answered_by(answer),
        ]
    )


def answered_by(answer: AgentAnswer) -> str:
    endpoint = answer.endpoint
    backup = " (the backup model)" if endpoint and endpoint.role == "backup" else ""
    return f"Answered by {endpoint and endpoint.model}{backup}"
