"""Finds the declarations whose reasons code cannot show: tuned figures, locks and the like."""

import re

from keystone_graph.base.words import gives_reason
from keystone_graph.ingest.clues.messages import EXPLAINING_WORDS

COMMENT_LINES = 4
MAX_LINE = 160

_FIGURE = re.compile(
    r"[\w ]*?\b(?P<name>\w+)(?: ?: ?[\w.]+)? ?:?= ?"
    r"(?P<value>\d[\d_.]*[a-zA-Z]{0,3}(?: ?(?:\*|<<) ?[\w.]+)*)[;,]?\s*(?:(?://|#).*)?"
)
_TUNED = frozenset(
    """timeout retries retry backoff delay interval threshold ttl limit max maximum batch capacity
    debounce throttle jitter grace attempts""".split()  # noqa: SIM905
)
_CONSTANT = re.compile(r"\b(?:const|constexpr|final|static|let|val)\b|^\s*[A-Z_]{4,}\b|^\t\w+ +=")
_LOCK = re.compile(
    r"\b(\w+)(?: ?: ?\w+)? ?= ?(?:new )?[\w.:]*(?:Lock|Mutex)(?:::new)?\("
    r"|\b(\w*[a-z]Lock) ?= ?(?:Any|new Object)\(|\b(\w+):? +(?:sync\.(?:RW)?Mutex|Mutex<|RwLock<)"
    r"|\bstd::\w*mutex\s+(\w+)"
)
_DEFINED = re.compile(
    r"^[ \t]*(?:\w+ )*?(?:def|fn|fun|func(?: \([^)\n]*\))?|function|class|struct) (\w+)"
    r"|^[ \t]*(?:private|protected|public|static|internal)(?: [\w<>\[\],?]+){0,4}? (\w+) ?[(=:;]"
    r"|^\w[^(\n]{0,80}::(\w+)\(",
)
_COMMENT = re.compile(r"\s*(?://|#|/?\*)")


def words_of(name: str) -> list[str]:
    return [part.lower() for part in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def unexplained_figures(source: str) -> dict[int, str]:
    """By line, each timeout or limit that is set to a number with no reason given."""
    lines, found = source.split("\n"), {}
    for at, line in enumerate(lines):
        match = "=" in line and len(line) < MAX_LINE and _FIGURE.fullmatch(line.strip())
        if not match or match["value"].rstrip(".Lf") in ("0", "1", "0.0"):
            continue
        words = words_of(match["name"])
        above = filter(_COMMENT.match, lines[max(0, at - COMMENT_LINES) : at])
        comment = " ".join([*above, line[line.index(match["value"]) :]])
        is_tuned = len(words) > 1 and _TUNED.intersection(words) and _CONSTANT.search(line)
        if is_tuned and len(comment.split()) < EXPLAINING_WORDS and not gives_reason(comment):
            found[at + 1] = f"{match['name']} to {match['value']}"
    return found


def locks_in(source: str) -> dict[int, str]:
    """Their names, by line."""
    return _names_by_line(_LOCK, source) if "Lock" in source or "utex" in source else {}


def definitions_in(source: str) -> dict[int, str]:
    """The names of its functions, types and fields, by line."""
    return _names_by_line(_DEFINED, source)


def _names_by_line(pattern: re.Pattern[str], source: str) -> dict[int, str]:
    first_lines: dict[str, int] = {}
    for number, line in enumerate(source.split("\n"), 1):
        if len(line) < MAX_LINE and not _COMMENT.match(line) and (match := pattern.search(line)):
            first_lines.setdefault(next(filter(None, match.groups())), number)
    return {line: name for name, line in first_lines.items()}
