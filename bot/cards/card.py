"""A card under construction. Every block that it makes is within Slack's limits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar

from bot.cards.markup import Markup, clip, notification, one_line, plain
from bot.cards.press import ACTION_PREFIX, MENU_PREFIX, DisplayOptions, Press
from keystone_graph.base.results import Call, Model, models_in
from keystone_graph.base.text import shorten
from keystone_graph.tools.catalog.index import outlines

Block = dict[str, Any]
T = TypeVar("T")

UNCITED_ITEMS = 3
MAX_TEXT = 3000
MAX_VALUE = 2000
MAX_ACTION_ID = 255
MAX_OPTIONS, MAX_OPTION_VALUE = 100, 150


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
    quote: str | None = None


def call(tool: str, **args: object) -> Call:
    return Call(tool=tool, args={name: value for name, value in args.items() if value is not None})


class Card:
    def __init__(
        self, org: str, asked: Call | None = None, show: DisplayOptions | None = None
    ) -> None:
        self.cited: Sequence[Model] | None = None  # set where it only proves an answer above it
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
        if self.cited is not None and self.asked:
            proof = [item for item in items if _is_among(item, self.cited)][:size]
            proof = proof or [*items[:UNCITED_ITEMS]]
            self.paging = [Button(f"All {len(items):,}", self.asked)] * (len(proof) < len(items))
            return proof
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

    def actions(self, main: Button | None, *rest: Button | None) -> None:
        """One main button, and the rest in a menu."""
        values = [(one, self._as_option(one)) for one in rest if one]
        listed = [pair for pair in values if values[1:] and len(pair[1]) <= MAX_OPTION_VALUE]
        others = [one for one, value in values if (one, value) not in listed]
        rows = len(self.blocks)
        self.buttons(main and replace(main, style="primary"), *others)
        if listed:
            labels = {value: one.label for one, value in reversed(listed)}
            options = [option(label, value) for value, label in reversed(labels.items())]
            menu: Block = {"type": "static_select", "action_id": MENU_PREFIX + self.org}
            menu |= {"placeholder": plain_label("More", 150), "options": options[:MAX_OPTIONS]}
            if len(self.blocks) == rows:
                self.blocks.append({"type": "actions", "elements": []})
            self.blocks[-1]["elements"].append(menu)

    def picker(
        self, label: str, then: Call, fill: str, choices: Sequence[tuple[str, str]] | None = None
    ) -> None:
        """Calls `then` with the choice as its `fill` argument. With no choices, picks a user."""
        action_id = ACTION_PREFIX + Press(org=self.org, calls=[then], fill=fill).packed()
        element: Block = {"action_id": action_id, "placeholder": plain_label(label, 150)}
        if choices is None:
            element["type"] = "users_select"
        else:
            options = [option(*pair) for pair in choices if len(pair[1]) <= MAX_OPTION_VALUE]
            element |= {"type": "static_select", "options": options[:MAX_OPTIONS]}
        if len(action_id) <= MAX_ACTION_ID and element.get("options", True):
            self.blocks.append({"type": "actions", "elements": [element]})

    def message(self) -> Message:
        self.buttons()
        return Message(notification(self.title or "Keystone"), self.blocks, self.files)

    def _showing(self, **changes: object) -> DisplayOptions:
        return self.show.model_copy(update={"picture": False, "csv": False, **changes})

    def _press(self, button: Button) -> Press:
        calls = [button.call, *button.also]
        return Press(
            org=self.org, calls=calls, show=button.show, share=button.share, quote=button.quote
        )

    def _as_option(self, button: Button) -> str:
        press = self._press(button)
        press.asks_first = bool(question_before(press.calls))
        return press.packed(with_org=False)

    def _button(self, button: Button, position: int) -> Block | None:
        press = self._press(button)
        value = press.packed()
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
        if question := button.confirm or question_before(press.calls):
            element["confirm"] = {
                "title": plain_label(button.label, 100),
                "text": plain_label(question, 300),
                "confirm": plain_label("Yes", 30),
                "deny": plain_label("Cancel", 30),
            }
        return element


def _is_among(item: object, rows: Sequence[Model]) -> bool:
    """An item of a card may be a row, hold one, or be the name of a row's module."""
    if isinstance(item, str):
        return any(vars(row).get("module") == item for row in rows)
    return any(part in rows for part in models_in([*item] if isinstance(item, tuple) else item))


def question_before(calls: Sequence[Call]) -> str | None:
    tools = filter(None, (outlines().get(one.tool) for one in calls))
    return next((one.confirm for one in tools if one.confirm), None)


def build_confirmation(press: Press) -> Message:
    """Its button is the confirmation, so Slack does not ask again."""
    card = Card(press.org)
    card.section(
        question_before(press.calls) or "Shall I?", Button("Yes", press.calls[0], style="primary")
    )
    card.blocks[-1]["accessory"].pop("confirm", None)
    return card.message()


def option(label: str, value: str) -> Block:
    return {"text": plain_label(label, 75), "value": value}


def _mrkdwn(markup: Markup, limit: int = MAX_TEXT) -> Block:
    return {"type": "mrkdwn", "text": str(clip(markup, limit)), "verbatim": True}


def plain_label(text: str, limit: int) -> Block:
    shown = one_line(text, limit).replace("<", "‹").replace(">", "›")
    return {"type": "plain_text", "text": shown or "…", "emoji": False}
