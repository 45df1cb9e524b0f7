"""Reads a document into paragraphs, code and lists, leaving out what is only boilerplate."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from keystone_graph.base.text import sanitize
from keystone_graph.ingest.documents.markup import Format, as_markdown

_LONGEST_PARAGRAPH = 3000
_BOILERPLATE_HEADING = re.compile(
    r"(?:[\d.]+ )?(?:(?:\w+ )?licen[cs](?:e|es|ing)$|copyright|(?:table of )?contents$|toc$"
    r"|code of conduct|acknowledg|citation|citing|change ?log$|developer.s certificate)",
    re.IGNORECASE,
)
_LEGAL = re.compile(
    r"copyright (?:\(c\)|©|\d{4})|above copyright|all rights reserved|spdx-license-identifier:"
    r"|licensed under|permission is hereby|redistributions? (?:and use|of source|in binary)"
    r"|without (?:any )?warrant|\bas is[\"”]|(?:copy of|with|under) (?:the|this) license"
    r"|general public license|in no event|prior written permission",
    re.IGNORECASE,
)
_LICENCE_FILE = re.compile(
    r"\W*(?:apache license\s+version|gnu \w+ (?:\w+ )?public license|mozilla public license)",
    re.IGNORECASE,
)
# Most notes and answers are one line without markup, and the parser would take ten times as long.
_PLAIN_LINE = re.compile(rf"[^\r\n\0\\`*_~\[\]<>&|]{{1,{_LONGEST_PARAGRAPH}}}")
_MARKER = re.compile(r"^(?:\[[ xX]\]|\[![A-Z]+\]|:?(?:note|important|warning):) *", re.IGNORECASE)


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str  # with its line breaks, from which a sentence's line is counted
    line: int


@dataclass(frozen=True)
class Code:
    text: str
    line: int
    language: str


@dataclass(frozen=True)
class Listing:
    items: list[list["TextBlock"]]
    line: int
    first_number: int | None  # None for bullets


TextBlock = Heading | Paragraph | Code | Listing


def outline(text: str, format: Format) -> list[TextBlock]:
    if _LICENCE_FILE.match(text[:500]):
        return []
    return list(_without_boilerplate(_Reader(format).read(as_markdown(text, format))))


def _without_boilerplate(blocks: Sequence[tuple[int, TextBlock]]) -> Iterator[TextBlock]:
    skipped_level = 0
    for level, block in blocks:
        if isinstance(block, Heading) and (not skipped_level or level <= skipped_level):
            skipped_level = level if _BOILERPLATE_HEADING.match(block.text) else 0
        if not skipped_level:
            yield block


def _cleaned(words: str) -> str:
    return _MARKER.sub("", sanitize(words))


@cache
def _parsers(format: Format) -> tuple[MarkdownIt, MarkdownIt]:
    """Inline markup is parsed a paragraph at a time, so that a huge one can be passed over."""
    options = {"html": format == "markdown"}
    blocks = MarkdownIt("commonmark", options).enable("table").disable("inline")
    inline = MarkdownIt("commonmark", options).enable("strikethrough")
    if format in ("plain", "rst"):
        blocks.disable("code")  # there, indenting does not make code
    for parser in (blocks, inline):
        parser.parse("a")  # the first use compiles its rules, which two threads must not share
    return blocks, inline


class _Reader:
    def __init__(self, format: Format) -> None:
        self._format = format
        self._references: dict[str, Any] = {}
        self._block_parser, self._inline_parser = _parsers(format)

    def read(self, markdown: str) -> list[tuple[int, TextBlock]]:
        """Each top-level block, with its level if it is a heading."""
        if _PLAIN_LINE.fullmatch(markdown) and markdown[0].isalpha():
            return [(0, block) for block in self._paragraphs(_cleaned(markdown.strip()), 1)]
        root = SyntaxTreeNode(self._block_parser.parse(markdown, self._references))
        return [
            (int(node.tag[1]) if node.type == "heading" else 0, block)
            for node in root.children
            for block in self._blocks(node)
        ]

    def _blocks(self, node: SyntaxTreeNode) -> Iterator[TextBlock]:
        line = node.map[0] + 1 if node.map else 1
        match node.type:
            case "heading":
                yield Heading(" ".join(self._words(node).split()))
            case "paragraph":
                yield from self._paragraphs(self._words(node), line)
            case "fence" | "code_block":
                language = node.info.strip().lower().partition(" ")[0]
                yield Code(node.content, line + (node.type == "fence"), language)
            case "bullet_list" | "ordered_list":
                items = [list(self._blocks(item)) for item in node.children]
                first = int(node.attrs.get("start", 1)) if node.type == "ordered_list" else None
                yield Listing(items, line, first)
            case "list_item" | "blockquote":
                for child in node.children:
                    yield from self._blocks(child)

    def _paragraphs(self, words: str, line: int) -> Iterator[TextBlock]:
        if _LEGAL.search(" ".join(words.split())):
            return
        # In Slack a line break is meant; elsewhere it is only wrapping.
        for offset, text in enumerate(words.split("\n") if self._format == "slack" else [words]):
            if self._format == "slack" and re.fullmatch("`[^`]+`", text):
                yield Code(text[1:-1], line + offset, "")
            elif text.strip():
                yield Paragraph(text, line + offset)

    def _words(self, node: SyntaxTreeNode) -> str:
        source = node.children[0].content
        if len(source) > _LONGEST_PARAGRAPH:
            return ""
        parts, linked, struck, has_prose = [], False, False, False
        for token in self._inline_parser.parseInline(source, self._references)[0].children or []:
            if token.type in ("link_open", "link_close"):
                linked = token.nesting > 0
            elif token.type in ("s_open", "s_close"):
                struck = token.nesting > 0
            elif token.type in ("softbreak", "hardbreak"):
                parts.append("\n")
            elif token.type in ("text", "code_inline") and not struck:
                parts.append(token.content if token.type == "text" else self._code(token.content))
                has_prose |= not linked and any(map(str.isalpha, token.content))
        # Links alone are a row of badges or a line in a table of contents.
        if not has_prose and node.type == "paragraph":
            return ""
        return _cleaned("".join(parts))

    def _code(self, content: str) -> str:
        return f"`{html.unescape(content) if self._format == 'slack' else content}`"
