"""All that a Slack message says: its words, and the tables and snippets that came with them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from bot.assistant.typed_text import as_mrkdwn, as_written, with_labels
from bot.slack.client import SlackFailed, calling_slack
from bot.slack.request import Payload, files_in, tables_in
from bot.slack.workspace import Workspace
from keystone_graph.base.text import fenced, listing
from keystone_graph.plans.interview.answering import LONGEST_ANSWER

WIDEST_PADDING = 24

_MRKDWN = {
    "user": "<@{user_id}>",
    "channel": "<#{channel_id}>",
    "usergroup": "<!subteam^{usergroup_id}>",
    "broadcast": "<!{range}>",
    "emoji": ":{name}:",
}


@dataclass(frozen=True)
class Content:
    mrkdwn: str  # each mention in it has its name
    left_out: list[str]


def content_of(workspace: Workspace, text: str, message: Payload) -> Content:
    """`text` is the message's, or the part of it that counts."""
    pasted = [_table(workspace, rows) for rows in tables_in(message)]
    # A link's preview is an attachment too, but the link is in the text.
    attachments = message.get("attachments") or ()
    left_out = ["a forwarded message" for attachment in attachments if attachment.get("is_share")]
    for file in files_in(message):
        if (words := _text_in(workspace, file)) is None:
            left_out.append(file.get("name") or file.get("title") or "a file")
        else:
            pasted.append(words)
    blocks = [as_mrkdwn(fenced(words)) for words in pasted if words.strip()]
    return Content("\n".join([with_labels(text, workspace.name_of), *blocks]).strip(), left_out)


def not_kept(left_out: list[str]) -> str:
    return (
        f"⚠️ Not kept: {listing(left_out, 5)}. I keep text, tables, and snippets that I can read, "
        f"up to {LONGEST_ANSWER:,} characters. Paste the words, or send a link."
    )


def _text_in(workspace: Workspace, file: Payload) -> str | None:
    is_text = file.get("mode") == "snippet" or file.get("mimetype", "").startswith("text/")
    if not is_text or file.get("size", 0) > 4 * LONGEST_ANSWER:  # in bytes
        return None
    try:
        with calling_slack():
            info = workspace.client.files_info(file=file["id"])
    except SlackFailed:
        return None
    words: str | None = info.get("content")
    return words if words and not info.get("is_truncated") and len(words) < LONGEST_ANSWER else None


def _table(workspace: Workspace, rows: list[list[Payload | None]]) -> str:
    def words(cell: Payload | None) -> str:
        mrkdwn = with_labels("".join(_mrkdwn(cell or {})), workspace.name_of)
        return " ".join(as_written(mrkdwn).split())

    cells = [[words(cell) for cell in row] for row in rows]
    columns = zip_longest(*cells, fillvalue="")
    widths = [min(max(map(len, column)), WIDEST_PADDING) for column in columns]
    return "\n".join(" | ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def _mrkdwn(element: Payload) -> Iterator[str]:
    """Of a cell, which holds a text, a number or rich text."""

    def escaped(value: Any) -> str:
        return as_mrkdwn(str(value))

    kind = element.get("type", "")
    if "elements" in element:
        for inner in element["elements"]:
            yield from _mrkdwn(inner)
        yield " "
    elif kind in _MRKDWN:
        yield _MRKDWN[kind].format_map(element)
    elif "url" in element:
        yield f"<{escaped(element['url'])}|{escaped(element.get('text', ''))}>"
    else:
        yield escaped(element.get("text", element.get("value", "")))
