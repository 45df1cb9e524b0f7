"""Takes the share button off a finished card."""

from dataclasses import replace

from bot.cards.card import Block, Message
from bot.cards.press import Press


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
