"""Tells whether a commit's message gives a reason, and what its diff adds and takes out."""

import re

from keystone_graph.base.words import gives_reason

EXPLAINING_WORDS = 12

# Trailers, lists of people or of squashed commits, and what git writes by itself.
_NO_PROSE = re.compile(r"\s*(?:[\w-]+:(?: |$)|\* |- .*\(http|This reverts|Reverts |Merge )")
_NAMES_AN_ISSUE = re.compile(
    r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?|see|in):? \S*[#/]\d", re.I
)
_ADDED_COMMENT = re.compile(r"^\+(?:.*\s)?(?://+|#|/?\*+) (.*)", re.MULTILINE)
_REMOVED_LINES = re.compile(r"(?:^-(?!-- ).*\n?)+", re.MULTILINE)


def is_explained(title: str, message: str) -> bool:
    body = message.replace(title, "").splitlines()[1:]
    words = sum(len(line.split()) for line in body if not _NO_PROSE.match(line))
    return words >= EXPLAINING_WORDS or bool(gives_reason(title) or _NAMES_AN_ISSUE.search(message))


def comments_added(diff: str) -> str:
    return " ".join(_ADDED_COMMENT.findall(diff))


def removed_passages(diff: str) -> list[str]:
    return _REMOVED_LINES.findall(diff)
