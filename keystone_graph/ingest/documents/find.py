"""Finds a repository's READMEs, runbooks and decision records, and reads their statements."""

import re
from collections.abc import Iterable, Mapping
from typing import Literal

import msgspec

from keystone_graph.base.statements import Statement
from keystone_graph.ingest.git.git import Git

MAX_DOCUMENTS = 2000
MAX_MENTIONS = 400
EXPLAINING_WORDS = 3
MIN_LENGTH = 80  # a title and a badge tell a successor nothing

Kind = Literal["readme", "runbook", "decision", "guide"]

_TEXT_FILE = re.compile(r"(?:\.(?:md|markdown|rst|txt|adoc)|(?:^|/)readme)$", re.IGNORECASE)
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


def read_documents(git: Git, files: Mapping[str, str], known: Iterable[Document]) -> list[Document]:
    kinds = {path: kind for path in sorted(files) if (kind := _kind_of(path))}
    wanted = {path: files[path] for path in list(kinds)[:MAX_DOCUMENTS]}
    kept = [document for document in known if wanted.get(document.path) == document.blob]
    for document in kept:
        del wanted[document.path]
    fresh = [
        Document(path, files[path], kinds[path], _statements(path, text), *_mentions(text))
        for path, text in git.texts(wanted).items()
        if len(text) >= MIN_LENGTH
    ]
    return sorted(kept + fresh, key=lambda document: document.path)


def _kind_of(path: str) -> Kind | None:
    if not _TEXT_FILE.search(path) or path.endswith(("CMakeLists.txt", "requirements.txt")):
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
