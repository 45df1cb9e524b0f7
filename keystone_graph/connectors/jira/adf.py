"""The Atlassian Document Format, from and to plain text."""

import html
from contextlib import suppress

from keystone_graph.base.dates import day_of
from keystone_graph.connectors.http import Json
from keystone_graph.connectors.pages.plain_text import from_html

_DEEPEST = 50
_TAGS = {
    **dict.fromkeys(("paragraph", "blockCard", "embedCard", "decisionItem"), "p"),
    **dict.fromkeys(("listItem", "taskItem"), "li"),
    **dict.fromkeys(("bulletList", "taskList"), "ul"),
    **dict.fromkeys(("tableCell", "tableHeader"), "td"),
    "orderedList": "ol",
    "tableRow": "tr",
    "codeBlock": "pre",
    "hardBreak": "br",
    "code": "code",
    "strike": "s",
}


def from_adf(document: Json | None) -> str:
    return from_html(_as_html(document, 0)) if document else ""


def to_adf(text: str) -> Json:
    """Text nodes alone, which Jira shows as they are. It rejects an empty one."""
    lines = [line for line in text.splitlines() if line.strip()]
    paragraphs = [{"type": "paragraph", "content": [{"type": "text", "text": t}]} for t in lines]
    return {"type": "doc", "version": 1, "content": paragraphs}


def _as_html(node: Json, depth: int) -> str:
    attributes = node.get("attrs") or {}
    # Mentions and statuses have their words in an attribute, and cards only an address.
    inner = html.escape(node.get("text") or attributes.get("text") or attributes.get("url") or "")
    if node["type"] == "date":
        with suppress(ValueError, OverflowError, OSError):
            inner = str(day_of(int(attributes.get("timestamp", "")) // 1000))
    if depth < _DEEPEST:
        inner += "".join(_as_html(child, depth + 1) for child in node.get("content") or ())
    for one in (*(node.get("marks") or ()), node):
        if one["type"] == "link":
            inner = f'<a href="{html.escape(one["attrs"]["href"])}">{inner}</a>'
        elif one["type"] == "heading":
            level = int(attributes.get("level", 1))
            inner = f"<h{level}>{inner}</h{level}>"
        elif tag := _TAGS.get(one["type"]):
            inner = f"<{tag}>{inner}</{tag}>"
    return inner
