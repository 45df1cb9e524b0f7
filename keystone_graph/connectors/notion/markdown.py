"""Notion's Markdown has a block on each line, tabs for children, and tags of its own."""

import re

from keystone_graph.connectors.pages.plain_text import MAX_MARKDOWN, NameOf, from_markdown

_ATTRIBUTES = re.compile(r'\{(?:[\w-]+="[^"{}]*" ?)+\}$')
_FENCE = re.compile(r"`{3,}(?=[^`]*$)")
_IN_ROW = ("<td", "</tr")
# Another page's text, which has that page's readers. It goes even from what looks like code.
_SYNCED_FROM_ELSEWHERE = re.compile(
    r"^[\t ]*<synced_block_reference\b(?:[^>\n]*/>|.*?(?:</synced_block_reference> *$|\Z))",
    re.DOTALL | re.MULTILINE,
)
_BARE_TAG = re.compile(r"^</?[a-z]+_[a-z_]+\b[^>]*>")  # with an underscore, it is no HTML


def from_notion(markdown: str, name_of: NameOf = lambda _: None) -> str:
    lines, fence, depth = [], "", 0
    for line in _SYNCED_FROM_ELSEWHERE.sub("", markdown[:MAX_MARKDOWN]).split("\n"):
        bare = line.strip()
        if fence:
            lines.append("\n" + line[:depth].lstrip("\t") + line[depth:])
            fence = "" if bare == fence else fence
            continue
        if opened := _FENCE.match(bare):
            fence, depth = opened[0], len(line) - len(line.lstrip("\t"))
        words = _ATTRIBUTES.sub("", _BARE_TAG.sub("", bare))
        lines.append(("" if bare.startswith(_IN_ROW) else "\n\n") + words)
    return from_markdown("".join(lines), tags=True, name_of=name_of)
