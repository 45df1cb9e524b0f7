"""A card under construction. Every block that it makes is within Slack's limits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from bot.cards.markup import Markup, clip, notification, one_line, plain
from bot.cards.press import ACTION_PREFIX, DisplayOptions, Press
from keystone_graph.base.results import Call
from keystone_graph.base.text import shorten
from keystone_graph.tools.catalog.index import outlines

Block = dict[str, Any]
T = TypeVar("T")

MAX_TEXT = 3000
MAX_VALUE = 2000
MAX_ACTION_ID = 255


@dataclass(frozen=True)
class File:
    name: str
    content: bytes
    title: str
    alt: str | None = None


@dataclass(frozen=True)
class Message:
    text: str  # for notifications
    blocks: list[Block]
    files: Sequence[File] = ()


@dataclass(frozen=True)
class Button:
    label: str
    call: Call
    show: DisplayOptions = field(default_factory=DisplayOptions)
    style: Literal["primary", "danger"] | None = None
    confirm: str | None = None  # a question that Slack asks first
    share: bool = False
    also: Sequence[Call] = ()


def call(tool: str, **args: object) -> Call:
    return Call(tool=tool, args={name: value for name, value in args.items() if value is not None})


class Card:
    def __init__(
        self, org: str, asked: Call | None = None, show: DisplayOptions | None = None
    ) -> None:
        self.org = org
        self.asked = asked
        self.show = show or DisplayOptions()
        self.title = ""
        self.proviso = ""  # without which the headline would mislead
        self.blocks: list[Block] = []
        self.files: list[File] = []
        self.shareable = asked  # the read-only call that shows this again, if there is one
        self.paging: list[Button] = []  # joins the next row of buttons

    def headline(self, text: str) -> None:
        """The answer, in the first line."""
        proviso = f" ({self.proviso})" if self.proviso else ""
        self.title = text + proviso
        header = plain_label(shorten(text, 150 - len(proviso)) + proviso, 150)
        self.blocks.append({"type": "header", "text": header})

    def section(self, text: str, button: Button | None = None) -> None:
        markup = plain(text, MAX_TEXT)
        self.title = self.title or ("" if isinstance(text, Markup) else text)
        block: Block = {"type": "section", "text": _mrkdwn(markup)}
        if accessory := button and self._button(button, 0):
            block["accessory"] = accessory
        if markup:
            self.blocks.append(block)

    def footnote(self, text: str) -> None:
        if markup := plain(text, MAX_TEXT):
            self.blocks.append({"type": "context", "elements": [_mrkdwn(markup)]})

    def fields(self, texts: Sequence[Markup]) -> None:
        self.blocks.append(
            {"type": "section", "fields": [_mrkdwn(one, 2000) for one in texts[:10]]}
        )

    def divider(self) -> None:
        self.blocks.append({"type": "divider"})

    def page(self, items: Sequence[T], size: int) -> Sequence[T]:
        """This page's items. If others follow, the next row of buttons offers them."""
        page = min(self.show.page, max(1, -(-len(items) // size)))
        if (left := len(items) - page * size) > 0 and self.asked:
            self.paging = [Button(f"{left:,} more", self.asked, self._showing(page=page + 1))]
        return items[(page - 1) * size : page * size]

    def note_unlisted(self, listed: int, total: int) -> None:
        """For a tool that has a `limit`: says so on the last page."""
        if total > listed and not self.paging:
            self.footnote(
                f"{total - listed:,} more are not listed. Add --limit {min(total, 5000)} for them."
            )

    def proof_button(self) -> Button | None:
        return (
            Button("Show the proof", self.asked, DisplayOptions(proof=True)) if self.asked else None
        )

    def picture_button(self, label: str = "Picture") -> Button | None:
        if self.show.picture or not self.asked:
            return None
        return Button(label, self.asked, self._showing(picture=True))

    def picture(self, draw: Callable[[], File]) -> None:
        """Drawn only when it was asked for."""
        if self.show.picture:
            self.files.append(draw())

    def buttons(self, *buttons: Button | None) -> None:
        offered, self.paging = [*filter(None, buttons), *self.paging][:25], []
        elements = [one for at, button in enumerate(offered) if (one := self._button(button, at))]
        if elements:
            self.blocks.append({"type": "actions", "elements": elements})

    def picker(
        self, label: str, then: Call, fill: str, choices: Sequence[tuple[str, str]] | None = None
    ) -> None:
        """Calls `then` with the choice as its `fill` argument. With no choices, picks a channel."""
        action_id = ACTION_PREFIX + Press(org=self.org, calls=[then], fill=fill).packed()
        element: Block = {"action_id": action_id, "placeholder": plain_label(label, 150)}
        if choices is None:
            kinds = {"include": ["public", "private"], "exclude_external_shared_channels": True}
            element |= {"type": "conversations_select", "filter": kinds}
        else:
            options = [
                {"text": plain_label(text, 75), "value": value}
                for text, value in choices
                if len(value) <= 150
            ]
            element |= {"type": "static_select", "options": options[:100]}
        if len(action_id) <= MAX_ACTION_ID and element.get("options", True):
            self.blocks.append({"type": "actions", "elements": [element]})

    def message(self) -> Message:
        self.buttons()
        return Message(notification(self.title or "Keystone"), self.blocks, self.files)

    def _showing(self, **changes: object) -> DisplayOptions:
        return self.show.model_copy(update={"picture": False, "csv": False, **changes})

    def _button(self, button: Button, position: int) -> Block | None:
        calls = [button.call, *button.also]
        value = Press(org=self.org, calls=calls, show=button.show, share=button.share).packed()
        if len(value) > MAX_VALUE:
            return None
        element: Block = {
            "type": "button",
            "text": plain_label(button.label, 75),
            "action_id": f"{ACTION_PREFIX}{position}",
            "value": value,
        }
        if button.style:
            element["style"] = button.style
        tools = filter(None, (outlines().get(one.tool) for one in calls))
        if question := button.confirm or next((one.confirm for one in tools if one.confirm), None):
            element["confirm"] = {
                "title": plain_label(button.label, 100),
                "text": plain_label(question, 300),
                "confirm": plain_label("Yes", 30),
                "deny": plain_label("Cancel", 30),
            }
        return element


def _mrkdwn(markup: Markup, limit: int = MAX_TEXT) -> Block:
    return {"type": "mrkdwn", "text": str(clip(markup, limit)), "verbatim": True}


def plain_label(text: str, limit: int) -> Block:
    shown = one_line(text, limit).replace("<", "‹").replace(">", "›")
    return {"type": "plain_text", "text": shown or "…", "emoji": False}
