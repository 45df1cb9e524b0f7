"""A repository's prose files, and any long text cut into the sections that are searched."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from keystone_graph.base.text import sanitize
from keystone_graph.ingest.documents.markup import Format, as_markdown

MAX_FILES, MAX_CHARACTERS = 2000, 50_000
SHORTEST_TEXT = 30  # in bytes. "LGTM, thanks!" is no passage
SECTION_BYTES = 1500  # a Chinese character has three, and says about as much as three letters

_ENDINGS = (".md", ".markdown", ".rst", ".adoc", "/readme", "/readme.txt")
# Forms, legal text, and lists that only repeat the titles of changes.
_SAYS_NO_WHY = re.compile(
    r"(?:^|/)(?:change(?:s|log)|history|news|release[-_]?notes|releases|licen[cs]e|copying|authors"
    r"|notice|code[-_]of[-_]conduct|testdata|fixtures)[^/]*(?:/|$)|(?:issue|request)_template",
    re.IGNORECASE,
)
_HEADING = re.compile(r"#{1,6} +(\S.*)")
_UNDERLINE = re.compile(r"(?:={3,}|-{3,}) *")


class Section(NamedTuple):
    heading: str
    line: int
    text: str


def is_prose(path: str) -> bool:
    return f"/{path}".lower().endswith(_ENDINGS) and not _SAYS_NO_WHY.search(path)


def prose_to_read(paths: Iterable[str]) -> list[str]:
    """Where there are too many, those nearest the root."""
    return sorted(paths, key=lambda path: (path.count("/"), path))[:MAX_FILES]


def read_prose(path: str, text: str) -> str:
    """As Markdown."""
    markup: Format = "rst" if path.endswith(".rst") else "markdown"
    return as_markdown(sanitize(text[:MAX_CHARACTERS]), markup)


def sections_of(markdown: str) -> Iterator[Section]:
    """Cut at each heading, and at a blank line once a section is long. Never inside code."""
    lines = markdown.split("\n")
    heading, start, size, fenced = "", 0, 0, False

    def section(end: int) -> Iterator[Section]:
        text = "\n".join(lines[start:end])
        if body := text.lstrip("\n"):
            yield Section(heading, start + 1 + len(text) - len(body), body.rstrip())

    for at, line in enumerate(lines):
        fenced ^= line.lstrip().startswith(("```", "~~~"))
        size += len(line.encode(errors="replace"))
        if fenced or at < start:
            continue
        if found := _HEADING.match(line):
            yield from section(at)
            heading, start, size = found[1].strip("# ")[:200], at + 1, 0
        elif at > start and lines[at - 1].strip() and _UNDERLINE.fullmatch(line):
            yield from section(at - 1)
            heading, start, size = lines[at - 1].strip()[:200], at + 1, 0
        elif size > SECTION_BYTES and not line.strip():
            yield from section(at)
            start, size = at + 1, 0
    yield from section(len(lines))
