"""Which answers stay with their asker, and who may share them."""

from collections.abc import Iterator
from dataclasses import replace

from bot.assistant import Reply
from bot.cards.card import Block, Message
from bot.cards.press import Press
from bot.settings import Access
from keystone_graph.catalog.calls import catalog
from keystone_graph.catalog.context import SELF, Context, Role
from keystone_graph.catalog.results import Result, models_in
from keystone_graph.catalog.tool import Slot
from keystone_graph.lookup import match_people
from keystone_graph.tools.survey import Keystone


def is_discreet(access: Access, context: Context, reply: Reply) -> bool:
    """Whether it is for the asker alone until a planner shares it."""
    return reply.private or any(
        catalog()[result.tool].private
        or (access.private_people and _is_about_a_person(context, result))
        for result in reply.results
    )


def may_share(access: Access, context: Context, reply: Reply) -> bool:
    return context.caller.role >= Role.PLANNER or not is_discreet(access, context, reply)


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


def _is_about_a_person(context: Context, result: Result) -> bool:
    """It was asked about someone, or it says what someone's leaving would break."""
    unknown = result.outcome == "unknown_entity"
    return any(isinstance(one, Keystone) for one in models_in(result.data)) or any(
        slot is not Slot.EITHER
        or unknown
        or text.lower() in SELF
        or match_people(context.directory, text)
        for slot, text in _names_asked(result)
    )


def _names_asked(result: Result) -> Iterator[tuple[Slot, str]]:
    tool = catalog()[result.tool]
    for name, value in result.args.items():
        if value and (slot := tool.slot(name)) in (Slot.PERSON, Slot.PEOPLE, Slot.EITHER):
            yield slot, str(value)
