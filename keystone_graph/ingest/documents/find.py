"""Finds a repository's READMEs, runbooks and decision records, and reads their statements."""

import re
from collections.abc import Iterable
from typing import Literal

import msgspec

from keystone_graph.base.statements import Statement

MAX_DOCUMENTS = 2000
MAX_MENTIONS = 400
EXPLAINING_WORDS = 3
MIN_LENGTH = 80  # a title and a badge tell a successor nothing

Kind = Literal["readme", "runbook", "decision", "guide"]

_ENDINGS = (".md", ".markdown", ".rst", ".txt", ".adoc", "/readme")
_KINDS: dict[Kind, re.Pattern[str]] = {
    "runbook": re.compile(r"runbook|playbook|on-?call|troubleshoot", re.IGNORECASE),
    "decision": re.compile(
        r"(?:^|[/_-])(?:adrs?|decisions?|rfcs?|design|architecture)(?:[/_.-]|$)", re.IGNORECASE
    ),
    "readme": re.compile(r"(?:^|/)readme[^/]*$", re.IGNORECASE),
    "guide": re.compile(
        r"(?:contributing|hacking|develop\w*|claude|agents|gemini|copilot-instructions)[^/]*$",
        re.IGNORECASE,
    ),
}
_PATH = re.compile(
    r"(?<![\w-])[\w.-]{1,80}(?:(?:/[\w.-]{1,80}){1,12}|(?=/))|(?<=`)[\w.-]{2,80}(?=`)"
    r"|(?<=# )[\w.-]{2,80}$"
)
_LISTING = re.compile(r"[\s│├└─|+*-]*[\w./-]++\s+(?:#|--?|—|–|←|\s)")


class Document(msgspec.Struct, frozen=True):
    path: str
    blob: str
    kind: Kind
    statements: list[Statement]
    mentions: list[str]  # paths that the text names, which tie it to modules
    mention_lines: list[int] = []


def is_document(path: str) -> bool:
    return f"/{path}".lower().endswith(_ENDINGS) and bool(_kind_of(path))


def documents_to_read(paths: Iterable[str]) -> list[str]:
    return sorted(paths)[:MAX_DOCUMENTS]


def read_document(path: str, blob: str, text: str) -> Document | None:
    if len(text) < MIN_LENGTH or not (kind := _kind_of(path)):
        return None
    return Document(path, blob, kind, _statements(path, text), *_mentions(text))


def _kind_of(path: str) -> Kind | None:
    if path.endswith(("CMakeLists.txt", "requirements.txt")):
        return None
    return next((kind for kind, pattern in _KINDS.items() if pattern.search(path)), None)


def _statements(path: str, text: str) -> list[Statement]:
    from keystone_graph.ingest.documents.statements import extract

    suffix = path.lower().rpartition(".")[2]
    return extract(
        text, "markdown" if suffix in ("md", "markdown") else "rst" if suffix == "rst" else "plain"
    )


def _mentions(text: str) -> tuple[list[str], list[int]]:
    """The paths that a heading or some words explain, and their lines. A command explains none."""
    found, fenced = [], False
    for number, line in enumerate(re.sub(r"\b\w++://\S+", "", text).splitlines(), 1):
        fenced ^= line.lstrip().startswith("```")
        paths = _PATH.findall(line := line[:1000].rstrip())
        words = len(re.findall(r"[^\W\d_]{2,}", _PATH.sub("", line))) if paths else 0
        explains = (
            words >= EXPLAINING_WORDS - 1 and _LISTING.match(line)
            if fenced
            else (words >= EXPLAINING_WORDS or line.startswith("#"))
        )
        if explains:
            found += [(path.removeprefix("./").strip("/").rstrip("."), number) for path in paths]
    kept = [one for one in dict.fromkeys(found) if one[0]][:MAX_MENTIONS]
    return [path for path, _ in kept], [line for _, line in kept]
