"""Picks the few sentences of a text that a card quotes."""

import re
from collections.abc import Mapping

from keystone_graph.base.text import shorten
from keystone_graph.base.unspaced import unwrapped
from keystone_graph.base.words import gives_reason, stems_in

MOST_CHARACTERS = 420
REASON_BONUS = 0.25

_NOT_PROSE = re.compile(
    r"(```|~~~).*?(?:\1|\Z)|^Test Plan:.*|^ *(?:#{1,6} |\||>)[^\n]*|!\[[^\]\n]{0,200}\]\([^)\n]*\)"
    r"|</?(?:details|summary|img|br|p|div|a|sub|b)\b[^<>\n]*>|~~[^~\n]+~~|\*\*|^Summary:",
    re.DOTALL | re.MULTILINE,
)
_LINK = re.compile(r"\[([^\]\n]{1,200})\]\([^)\s]{1,500}\)")
_ONLY_POINTS = re.compile(
    r"(?:(?:close|fixe|resolve|contribute)[sd]?|fix|xref|ref|see|part|follow.?up|depends|related)?"
    r"(?: to| of| on)?:? *(?:(?:https?://\S+|[\w./-]{0,80}#\d+)[ ,.]*)+"
    r"|(?:cc:? )?(?:@[\w-]+[ ,]*)+",
    re.IGNORECASE,
)
_BREAK = re.compile(
    r"\n\s*\n|\n *(?:[-*+]|\d+\.) +|(?<!\be\.g\.)(?<!\bi\.e\.)(?<=[.!?])\s+(?=[A-Z`])"
    r"|(?<=[。！？])(?![。！？」』”）])"
)
_NEEDLESS_SPACE = re.compile("(?<=[。！？，、]) ")


def quote_from(text: str, weights: Mapping[str, float]) -> str:
    """The run of sentences with the most of the question in it. Empty if the text has no prose."""
    pieces = _BREAK.split("\n" + _LINK.sub(r"\1", _NOT_PROSE.sub("", unwrapped(text))))
    sentences = [" ".join(piece.replace("`", "").split()) for piece in pieces]
    sentences = [
        one for one in sentences if any(map(str.isalpha, one)) and not _ONLY_POINTS.fullmatch(one)
    ]
    found, whole = [weights.keys() & stems_in(one) for one in sentences], sum(weights.values()) or 1
    best, most = "", -1.0
    for start in range(len(sentences)):
        end, size = start + 1, len(sentences[start])
        while end < len(sentences) and (size := size + len(sentences[end]) + 1) <= MOST_CHARACTERS:
            end += 1
        run = " ".join(sentences[start:end])
        worth = sum(weights[one] for one in set().union(*found[start:end])) / whole
        if (worth := round(worth + REASON_BONUS * gives_reason(run, or_hints=True), 6)) > most:
            best, most = run, worth
    return shorten(_NEEDLESS_SPACE.sub("", best), MOST_CHARACTERS)
