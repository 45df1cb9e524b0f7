"""The card for changes that a model asked for and that wait for a press."""

from dataclasses import replace

from bot.assistant.agent.loop import AgentAnswer
from bot.assistant.router.cards import build_question
from bot.assistant.router.readings import ParsedQuestion
from bot.cards.card import Message
from bot.cards.render import render
from keystone_graph.analysis.context import Context


def build_offer(context: Context, answer: AgentAnswer) -> Message:
    """It comes first, above the cards for whatever else was asked."""
    offer = build_question(context, ParsedQuestion("confirm", list(answer.offered)), answer.byline)
    if not answer.results:
        return offer
    shown = render(answer.results, byline=answer.byline)
    return replace(shown, text=offer.text, blocks=[*offer.blocks[:-1], *shown.blocks])
