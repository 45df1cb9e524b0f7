"""Tells whether a commit's title is a decision, and whether its message gives a reason."""

import re

EXPLAINING_WORDS = 12

DECISION = re.compile(
    r"(?:\[[^\]]{1,30}\] ?|[\w/.()-]{1,30}: )?(?:switch\w*\b.*\bto|replace\b.+\b(?:with|by)"
    r"|.+\b(?:instead of|in favou?r of|rather than|by default)|disable|stop|no longer|pin|avoid"
    r"|(?:do not|don't) \w+|(?:increase|reduce|lower|raise|limit|change)\b.*"
    r"\b(?:timeout|limit|size|default|threshold|retries))\b",
    re.IGNORECASE,
)
_REASON_IN_TITLE = re.compile(
    r"\b(?:because|since|due to|so that|to (?:avoid|fix|prevent))\b", re.I
)
# Trailers, lists of people or of squashed commits, and what git writes by itself.
_NO_PROSE = re.compile(r"\s*(?:[\w-]+:(?: |$)|\* |- .*\(http|This reverts|Reverts |Merge )")
_NAMES_AN_ISSUE = re.compile(r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?|see):? \S*[#/]\d", re.I)


def gives_a_reason(title: str, message: str) -> bool:
    body = message.replace(title, "").splitlines()[1:]
    words = sum(len(line.split()) for line in body if not _NO_PROSE.match(line))
    return words >= EXPLAINING_WORDS or bool(
        _REASON_IN_TITLE.search(title) or _NAMES_AN_ISSUE.search(message)
    )
