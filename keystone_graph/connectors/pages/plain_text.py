"""HTML, Confluence's storage format and Markdown as the plain text of a `Part`."""

import html
import re
from collections.abc import Callable
from html.parser import HTMLParser

from markdown_it import MarkdownIt

from keystone_graph.base.text import fenced

# Markup is cut before it is parsed, far enough out that a page's limit is met first.
MAX_HTML, MAX_MARKDOWN = 1_000_000, 100_000

_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
_UNPARSABLE = re.compile(r"<!(?=\[)|&#(?=\d{20})")  # HTMLParser raises on these
_HEADINGS = {f"h{level}": "#" * level + " " for level in range(1, 7)}
_CODE = {"pre", "ac:plain-text-body"}
_ITEMS = {"li", "ac:task"}
_CELLS = {"td", "th"}
_BLOCKS = {"p", "div", "tr", "ul", "ol", "blockquote", "summary", "callout", "ac:rich-text-body"}
# What is struck through is no longer true.
_UNREAD = {"script", "style", "s", "del", "ac:parameter", "ac:placeholder", "ac:adf-attribute"}
_UNREAD |= {"ac:task-id", "ac:task-uuid", "ac:task-status", "ac:adf-fallback"}
# Of a macro, these show on the page: a ticket's key, a status or a panel's title, a person.
_SHOWN_PARAMETERS = {"key", "title", "user"}
# Tags whose words are in an attribute.
_LABELS = {
    "ri:page": "ri:content-title",
    "ri:blog-post": "ri:content-title",
    "ri:attachment": "ri:filename",
    "ri:space": "ri:space-key",
    "ac:emoticon": "ac:emoji-fallback",
    "time": "datetime",
}

NameOf = Callable[[str], str | None]  # of the person or page with an account id or an address


def from_html(markup: str, name_of: NameOf = lambda _: None) -> str:
    markup = _CDATA.sub(lambda found: html.escape(found[1]), markup[:MAX_HTML])
    parser = _Parser(name_of)
    # The line break flushes the last words. close() would take minutes over unclosed tags.
    parser.feed(_UNPARSABLE.sub("", markup) + "\n")
    parser.end_block()
    return "\n\n".join(parser.blocks)


def from_markdown(markdown: str, *, tags: bool = False, name_of: NameOf = lambda _: None) -> str:
    """Without `tags`, whatever looks like HTML is text, as the List<T> of a ticket is."""
    parser = MarkdownIt("commonmark", {"html": tags}).enable(["table", "strikethrough"])
    return from_html(parser.disable("html_block").render(markdown[:MAX_MARKDOWN]), name_of)


class _Parser(HTMLParser):
    def __init__(self, name_of: NameOf) -> None:
        super().__init__()
        self._name_of = name_of
        self._mention: tuple[str, dict[str, str]] | None = None  # until it shows words of its own
        self.blocks: list[str] = []
        self._words: list[str] = []
        self._prefix = self._link = ""
        self._unread: str | None = None
        self._in_code = self._in_cell = False
        self._numbers: list[int | None] = []  # of each open list, the last item's

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        if self._unread:
            return
        if tag in _UNREAD and given.get("ac:name") not in _SHOWN_PARAMETERS:
            self._unread = tag
        elif tag == "br":
            self._words.append("\n")
        elif self._in_code:
            return
        elif tag == "a":
            self._link = given.get("href", "")
        elif tag == "code":
            self._words.append("`")
        elif tag in _LABELS:
            self._words.append(f" {given.get(_LABELS[tag], '')} ")
        elif tag == "ri:user" or tag.startswith("mention-"):
            self._mention = tag, given
        elif tag in _CELLS:
            self._words.append(" | " if "".join(self._words[-3:]).strip() else "")
            self._in_cell = True
        elif tag in _CODE or tag in _HEADINGS or tag in _ITEMS or tag in _BLOCKS:
            self._begin_block(tag)

    def handle_endtag(self, tag: str) -> None:
        if self._unread:
            self._unread = None if tag == self._unread else self._unread
        elif tag in _CODE:
            self.end_block()
        elif self._in_code:
            return
        elif self._mention and tag == self._mention[0]:
            self.handle_data(self._mentioned(*self._mention))
        elif tag == "a":
            # Links to pull requests and files are what ties a page to code.
            if self._link.startswith("http") and self._link not in "".join(self._words[-3:]):
                self._words.append(f" ({self._link})")
            self._link = ""
        elif tag == "code":
            self._words.append("`")
        elif tag in _CELLS:
            self._in_cell = False
        elif (tag in _HEADINGS or tag in _ITEMS or tag in _BLOCKS) and not self._in_cell:
            self.end_block()
            self._prefix = ""
            if tag in ("ul", "ol"):
                del self._numbers[-1:]

    def handle_data(self, data: str) -> None:
        if not self._unread:
            self._words.append(data)
            self._mention = None

    def end_block(self) -> None:
        text, self._words = "".join(self._words), []
        if self._in_code and text.strip():
            self.blocks.append(fenced(text))
        elif text.strip():
            self.blocks.append(self._prefix + " ".join(text.split()))
            self._prefix = ""
        self._in_code = False

    def _mentioned(self, tag: str, given: dict[str, str]) -> str:
        if tag == "mention-date":
            ends = (
                f"{given.get(end, '')} {given.get(f'{end}time', '')}" for end in ("start", "end")
            )
            return " to ".join(filter(None, map(str.strip, ends)))
        target = given.get("ri:account-id") or given.get("url", "").strip("{}")
        return self._name_of(target) or ("someone" if tag.endswith("user") else target)

    def _begin_block(self, tag: str) -> None:
        if self._in_cell and tag not in _CODE:  # a row stays one paragraph
            self._words.append(" ")
            return
        self.end_block()
        self._in_code = tag in _CODE
        if tag in ("ul", "ol"):
            self._numbers.append(0 if tag == "ol" else None)
        elif tag in _HEADINGS:
            self._prefix = _HEADINGS[tag]
        elif tag == "li" and self._numbers and (last := self._numbers[-1]) is not None:
            self._numbers[-1], self._prefix = last + 1, f"{last + 1}. "
        elif tag in _ITEMS:
            self._prefix = "- "
