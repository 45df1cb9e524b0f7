"""Finds the comments in code that admit to a defect, a mystery, a guess or a costly stopgap."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

import msgspec

from keystone_graph.base.file_roles import role_of
from keystone_graph.base.text import sanitize, shorten

MAX_FILE_BYTES = 300_000
MAX_LINE = 300
MAX_TEXT = 220
MOST_IN_A_FILE = 8
LEAST_WORDS = 7  # "TODO: fix this" gives a question nothing to be about
MOST_WORDS = 60  # a longer comment tells its own story

# Most files have none of these, and looking for them is far faster than reading comments.
_HINTS = (
    *(b"todo", b"fixme", b"xxx", b"hack", b"why", b"reason", b"for now", b"empiric"),
    *(b"arbitrar", b"heuristic", b"temporar", b"weird", b"strange"),
)
_SIEVED_LETTERS = 5
_COMMENT = re.compile(r"(?:\s*(?:/\*+|\*(?=\s|$)|--(?=\s))|(?:.*?\s)??(?://+|#+(?=\s|$)))(.*)")
_TAGS = ("TODO", "FIXME", "XXX", "HACK", "BUG")
_TAG = rf"\b(?-i:{'|'.join(_TAGS)})\b"
_HARM = (
    r"\b(?:rac(?:es?|y)|leak\w*|deadlock\w*|hangs?|crash\w*|segfault\w*|unsafe|corrupt\w*|wrong"
    r"|lost|twice|overflow\w*|unbounded|incorrect\w*|broken|breaks?|fails?|not thread.safe)\b"
)
_COST = r"\b(?:slow\w*|performance|expensive|inefficient|memory|scal(?:e|ing)|blocking|latency)\b"
_KINDS = {
    kind: re.compile(pattern, re.IGNORECASE)
    for kind, pattern in {
        "mystery": r"\b(?:(?:not sure|unsure|unclear|not clear|no idea|(?:don't|do not) know) why"
        r"|(?<!if )(?<!when )(?<!case )for (?:some|an? unknown|unknown) reasons?|weird|strange)\b"
        rf"[^.]*(?:{_HARM}|\b(?:is (?:needed|necessary|required)|happens)\b)"
        rf"|{_TAG}.*\b(?:I think|not sure|unsure)\b.*\b(?:need\w*|safe|correct)\b"
        rf"|{_TAG}.*\b(?:root cause|(?:figure out|find out|investigate|understand) why)",
        "defect": rf"{_TAG}.*{_HARM}"
        r"|\b(?-i:FIXME|BUG)\b.*\b(?:(?:does ?n[o']t|won't) (?:work|handle)|should|ignor\w+)\b",
        "guess": r"\b(?:empirical\w*(?!,)|(?:chosen|picked|set) arbitrarily"
        r"|arbitrarily (?:chosen|set)|(?:arbitrary|heuristic) (?:numbers?|limit|threshold|constant)"
        r"|(?:is|are) (?:just |only |somewhat )?(?:a heuristic|arbitrary(?! \w)))\b",
        # "For now" alone is as often about a moment at run time, or a choice that costs nothing.
        "stopgap": r"\b(?:disabled?|turn(?:ed)? off)\b[^.]{0,40}\bfor now\b"
        rf"|\btemporarily disabled?\b|\bfor now\b.*{_COST}|{_COST}.*\bfor now\b",
    }.items()
}
_OWNER = re.compile(rf"({_TAG})\s?[(\[][^)\]]{{0,40}}[)\]]")
_NOT_FOR_US = re.compile(
    r"@(?:param|return|brief|throws|note)|copyright|generated|noqa|\b(?:tests?|debug\w*)\b", re.I
)
# It is a chore or a musing, says what it waits for or what is in the way, or links to the rest.
_SETTLED = re.compile(
    r"\b(?:renam\w+|refactor\w*|clean ?up|docs?|logs?|perhaps|we (?:can|could) (?:probably|also)"
    r"|unlikely|risk is|until|once"
    r"|(?:but|as) we (?:can't|don't|cannot)|(?:remove|drop)\w*\b.*\b(?:when|after)"
    r"|should be (?:moved|removed|private|public))\b|https?://|#\d",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<!e\.g\.)(?<!i\.e\.)(?<=[.!?]) (?=[A-Z])")


class Comment(msgspec.Struct, frozen=True, array_like=True):
    kind: str
    line: int
    text: str


def may_have_comments(path: str) -> bool:
    return role_of(path) in ("source", "script")


def comments_in(source: str) -> list[Comment]:
    """Without those that answer the question which they would raise."""
    found = []
    for line, paragraph in _paragraphs(_lines_around_hints(source)):
        lowered = paragraph.lower().encode()
        has_hint = any(hint in lowered for hint in _HINTS)
        if doubt := has_hint and doubt_in(_OWNER.sub(r"\1", paragraph)):
            found.append(Comment(doubt[0], line, doubt[1]))
    return found[:MOST_IN_A_FILE]


def doubt_in(paragraph: str) -> tuple[str, str] | None:
    """The kind of question that a comment or a description leaves open, and the words that do."""
    if len(paragraph.split()) > MOST_WORDS or _NOT_FOR_US.search(paragraph):
        return None
    for kind, pattern in _KINDS.items():
        if match := pattern.search(paragraph):
            quoted = shorten(sanitize(_sentences_around(paragraph, match.start())), MAX_TEXT)
            is_open = len(quoted.split()) >= LEAST_WORDS and not _SETTLED.search(paragraph)
            # A quote that was cut before the doubt would make no sense of its question.
            return (kind, quoted) if is_open and pattern.search(quoted) else None
    return None


def _sentences_around(text: str, at: int) -> str:
    """The sentence at a place, and as many of those around it as fit."""
    start = max((end.end() for end in _SENTENCE_END.finditer(text, 0, at + 1)), default=0)
    quoted, *rest = _SENTENCE_END.split(text[start:])
    before = _SENTENCE_END.split(text[:start].rstrip())[-1]
    if before and len(before) + len(quoted) < MAX_TEXT:
        quoted = f"{before} {quoted}"
    while rest and len(quoted) + len(rest[0]) < MAX_TEXT:
        quoted += " " + rest.pop(0)
    return quoted


def all_comments(source: str) -> list[tuple[int, str]]:
    """Each with the number of its first line."""
    return [*_paragraphs(enumerate([*source.split("\n"), ""], 1))]


def _paragraphs(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Each run of comment lines, with the number of its first."""
    start, parts = 0, list[str]()
    for number, line in lines:
        match = _COMMENT.match(line) if len(line) <= MAX_LINE else None
        before = line[: match.start(1)] if match else ""
        is_in_a_string = before.count('"') % 2 or before.count("'") % 2
        words = (
            match[1].removesuffix("*/").strip(" \t\r/!<") if match and not is_in_a_string else ""
        )
        is_after_code = any(map(str.isalnum, before))
        is_another = words.startswith(_TAGS) and any(part.startswith(_TAGS) for part in parts)
        if parts and (not words or is_after_code or is_another):
            yield start, " ".join(" ".join(parts).split())[: 4 * MAX_LINE]
            parts = []
        if words:
            start = start if parts else number
            parts.append(words)


def _lines_around_hints(source: str) -> Iterator[tuple[int, str]]:
    """Numbered runs of lines that may be comments, each with a hint in it and a blank after it."""
    lowered = source.lower().encode()
    places = _ends_of_hints(lowered)
    lines = source.split("\n") if places else []
    at = counted = end = 0
    for place in places:
        at, counted = at + lowered.count(b"\n", counted, place), place
        if at < end or not _is_marked(lines[at]):
            continue
        start = end = at
        while start and _is_marked(lines[start - 1]):
            start -= 1
        while end < len(lines) and _is_marked(lines[end]):
            end += 1
        yield from enumerate([*lines[start:end], ""], start + 1)


def _ends_of_hints(text: bytes) -> list[int]:
    """A sieve on the last letters of all hints is several times faster than a search for each."""
    import numpy as np

    padded = bytes(_SIEVED_LETTERS) + text
    groups = np.full(len(text) + 1, 0xFF, np.uint8)
    for offset, sieve in enumerate(_sieves()):
        groups &= np.frombuffer(padded.translate(sieve), np.uint8, len(groups), offset)
    return [end for end in (groups > 0).nonzero()[0].tolist() if text.endswith(_HINTS, 0, end)]


@cache
def _sieves() -> list[bytearray]:
    """For each of the last places: which of eight groups of hints allow each byte there."""
    sieves = [bytearray(256) for _ in range(_SIEVED_LETTERS)]
    for number, hint in enumerate(sorted(_HINTS, key=len)):
        for back, sieve in enumerate(reversed(sieves), 1):
            for byte in [hint[-back]] if back <= len(hint) else range(256):
                sieve[byte] |= 1 << (number * 8 // len(_HINTS))
    return sieves


def _is_marked(line: str) -> bool:
    return "#" in line or "//" in line or line.lstrip().startswith(("*", "/*", "--"))
