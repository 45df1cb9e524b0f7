"""Tells whether a commit's title is a decision, and whether its message gives a reason."""

import re

from keystone_graph.base.words import gives_reason

EXPLAINING_WORDS = 12

DECISION = re.compile(
    r"(?:\[[^\]]{1,30}\] ?|[\w/.()-]{1,30}: )?(?:switch\w*\b.*\bto|replace\b.+\b(?:with|by)"
    r"|.+\b(?:instead of|in favou?r of|rather than|by default)|disable|stop|no longer|pin|avoid"
    r"|(?:do not|don't) \w+|(?:increase|reduce|lower|raise|limit|change)\b.*"
    r"\b(?:timeout|limit|size|default|threshold|retries))\b",
    re.IGNORECASE,
)
# Trailers, lists of people or of squashed commits, and what git writes by itself.
_NO_PROSE = re.compile(r"\s*(?:[\w-]+:(?: |$)|\* |- .*\(http|This reverts|Reverts |Merge )")
_NAMES_AN_ISSUE = re.compile(r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?|see):? \S*[#/]\d", re.I)


def is_explained(title: str, message: str) -> bool:
    body = message.replace(title, "").splitlines()[1:]
    words = sum(len(line.split()) for line in body if not _NO_PROSE.match(line))
    return words >= EXPLAINING_WORDS or bool(gives_reason(title) or _NAMES_AN_ISSUE.search(message))
