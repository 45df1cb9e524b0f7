"""Cuts a message into parts that Slack takes."""

import json
from collections.abc import Iterator, Sequence

from bot.cards.card import Block, Message
from bot.cards.render import MAX_BLOCKS

# Slack names no limit for a whole message, but refuses some from about 11,000 characters on.
MAX_CHARACTERS = 9500
CONTINUED = "Continued"

_FOLLOWING = ("context", "actions")  # they belong to the block above them


def parts_of(message: Message) -> list[Message]:
    """A message that fits is its own only part. Files are in none."""
    parts: list[list[Block]] = [[]]
    for passage in _passages(message.blocks):
        for blocks in [passage] if _fits(passage) else ([block] for block in passage):
            if parts[-1] and not _fits(parts[-1] + blocks):
                parts.append([])
            parts[-1] += blocks
    return [
        Message(f"{CONTINUED} ({number} of {len(parts)})" if number > 1 else message.text, blocks)
        for number, blocks in enumerate(parts, 1)
    ]


def _fits(blocks: Sequence[Block]) -> bool:
    """With room for one more footnote."""
    size = len(json.dumps(blocks, ensure_ascii=False))
    return len(blocks) < MAX_BLOCKS and size <= MAX_CHARACTERS


def _passages(blocks: Sequence[Block]) -> list[list[Block]]:
    passages: list[list[Block]] = []
    for block in (piece for whole in blocks for piece in _pieces(whole)):
        if passages and (block["type"] in _FOLLOWING or passages[-1][-1]["type"] == "header"):
            passages[-1].append(block)
        else:
            passages.append([block])
    return passages


def _pieces(block: Block) -> Iterator[Block]:
    halves = [] if _fits([block]) else _halves(block)
    for half in halves:
        yield from _pieces(half)
    if not halves:
        yield block


def _halves(holder: Block) -> list[Block]:
    """Of a row of buttons, of fields, or of a picker's choices."""
    for name in ("elements", "fields", "options"):
        items = holder.get(name, [])
        if middle := len(items) // 2:
            return [holder | {name: items[:middle]}, holder | {name: items[middle:]}]
        if items:
            return [holder | {name: [half]} for half in _halves(items[0])]
    return []
