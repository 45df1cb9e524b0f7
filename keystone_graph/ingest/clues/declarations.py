"""Finds what code decides without showing why: tuned figures and branches."""

import re
from itertools import takewhile

from keystone_graph.base.words import gives_reason, parts_of
from keystone_graph.ingest.clues.messages import EXPLAINING_WORDS

COMMENT_REACH = 3  # lines below it
PARAGRAPH_LINES = 12
WELL_COMMENTED = 0.2
HEADER = 1000  # characters
MAX_LINE = 160

_FIGURE = re.compile(
    r"[\w ()]*?\b(?P<name>\w+)(?: ?: ?[\w.:]+)? ?:?= ?"
    r"(?P<value>\d[\d_.]*[a-zA-Z]{0,7}(?: ?(?:\*|<<) ?[\w.]+)*"
    r"|(?:Duration|TimeUnit|TimeSpan|timedelta)[\w.:]*\((?:\w+=)?[\d_.]+\));?\s*(?:(?://|#).*)?"
)
# These trade one thing against another. A plain maximum is mostly a guard that anyone would set.
_TUNED = frozenset(
    """timeout retries retry backoff delay interval threshold ttl batch queue debounce throttle
    jitter grace attempts concurrency concurrent workers lifetime wait period deadline
    expiry idle poll flush heartbeat cooldown window""".split()  # noqa: SIM905
)
_HARMLESS = frozenset(["log", "debug", "test", "status", "animation", "transition", "code", "key"])
_CONSTANT = re.compile(r"\b(?:const|constexpr|final|static|let|val)\b|^\s*[A-Z_]{4,}\b|^\t\w+ +=")
_BRANCH = re.compile(r"\s*(?:if|for|while|switch|match|when|guard|try)\b(?!.*(?:!= n[iu]l))")
_BORROWED = re.compile(
    r"\b(?:(?:adapted|ported|copied|derived|forked|vendored) from|vendored)\b", re.I
)
_COMMENT = re.compile(r"\s*(?://|#|/?\*)")


def unexplained_figures(source: str) -> dict[int, tuple[str, str]]:
    """By line, the name and value of each timeout or the like that no comment accounts for."""
    lines, found = source.split("\n"), {}
    for at, line in enumerate(lines):
        match = "=" in line and len(line) < MAX_LINE and _FIGURE.fullmatch(line.strip())
        if not match or match["value"].rstrip(".Lf") in ("0", "1", "0.0"):
            continue
        words = {word for part in match["name"].split("_") for word in parts_of(part)}
        if len(words) < 2 or not _TUNED & words or _HARMLESS & words or not _CONSTANT.search(line):
            continue
        beside = f"{_comment_above(lines, at)} {line.partition(match['value'])[2]}"
        uses = (n for n, one in enumerate(lines) if match["name"] in one)
        said = " ".join([beside, *(_comment_above(lines, use) for use in uses)])
        if len(beside.split()) < EXPLAINING_WORDS and not gives_reason(said, or_hints=True):
            found[at + 1] = match["name"], match["value"]
    return found


def _comment_above(lines: list[str], at: int) -> str:
    """It may stand above a few lines that belong together."""
    above = [*takewhile(str.strip, reversed(lines[max(0, at - PARAGRAPH_LINES) : at + 1]))]
    if not any(map(_COMMENT.match, above[: COMMENT_REACH + 1])):
        return ""
    return " ".join(line.strip(" \t/*#") for line in reversed(above) if _COMMENT.match(line))


def unexplained_branches(source: str) -> list[int]:
    """The lines that decide something, unless much of the file is comment."""
    lines = source.split("\n")
    if sum(bool(_COMMENT.match(line)) for line in lines) >= WELL_COMMENTED * len(lines):
        return []
    return [at for at, line in enumerate(lines, 1) if _BRANCH.match(line)]


def is_borrowed(source: str) -> bool:
    """Whoever brought it in did not choose its figures."""
    return bool(_BORROWED.search(source[:HEADER]))
