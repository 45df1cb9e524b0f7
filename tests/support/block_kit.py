"""Slack's published rules for blocks, as assertions.

Only the long-established blocks, `markdown` and `table` are known; any other is refused.
"""

import json
import re
from collections import Counter
from urllib.parse import urlsplit

MOST_BLOCKS = {"message": 50, "home": 100, "modal": 100}
MOST_MARKDOWN = 12_000


def check_blocks(blocks, surface="message"):
    """Raises AssertionError, naming the place, for what Slack would reject on that surface."""
    _list(_one_of(_BLOCKS), MOST_BLOCKS[surface], least=0)(blocks, "blocks")
    _unique([block.get("block_id") for block in blocks], "blocks", "block_id")
    for number, block in enumerate(blocks):
        at = f"blocks[{number}]"
        _unique([part.get("action_id") for part in _objects(block)], at, "action_id")
        surfaces = _ONLY_ON.get(block["type"], MOST_BLOCKS)
        _require(surface in surfaces, at, f"a {surface} cannot hold a {block['type']} block")
    markdown = sum(len(block["text"]) for block in blocks if block["type"] == "markdown")
    _require(markdown <= MOST_MARKDOWN, "blocks", f"{markdown} characters of markdown")


def check_view(view):
    _one_of(_VIEWS)(view, "view")
    check_blocks(view["blocks"], view["type"])
    _require(len(json.dumps(view).encode()) <= 250_000, "view", "is over 250 kB")
    if view["type"] == "modal" and any(block["type"] == "input" for block in view["blocks"]):
        _require("submit" in view, "view", "a modal with an input needs a submit button")


def check_options(answer):
    """Checks the answer to a picker's request for options."""
    _shape({}, _CHOICES, _has_choices)(answer, "answer")


_MENTION = re.compile(r"<(?:!(?:channel|here|everyone|group|subteam\^\w+)|@\w+)(?:\|[^>]*)?>")
_BARE = re.compile(r"(?<![\w<])@(?:here|channel|everyone)\b")
_RICH_MENTIONS = {
    "user": "<@{user_id}>",
    "usergroup": "<!subteam^{usergroup_id}>",
    "broadcast": "<!{range}>",
}


def pings(payload):
    """Whatever in a message, a view or a list of blocks would notify someone."""
    found = []
    for part in _objects(payload):
        kind = part.get("type")
        if kind in _RICH_MENTIONS:
            found.append(_RICH_MENTIONS[kind].format_map(part))
        elif kind in ("mrkdwn", "markdown", "message", None):
            for key in ("text", "markdown_text", "initial_comment", "fallback", "pretext"):
                if isinstance(text := part.get(key), str):
                    found += _MENTION.findall(text)
                    found += [] if part.get("verbatim") else _BARE.findall(text)
    return found


def _objects(value):
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _objects(item)


# A rule is a function of a value and its place in the payload.


def _require(condition, at, problem):
    if not condition:
        raise AssertionError(f"{at}: {problem}")


def _unique(values, at, name):
    repeated = [value for value, times in Counter(values).items() if value and times > 1]
    _require(not repeated, at, f"duplicate {name} {repeated}")


def _string(most, least=1):
    def rule(value, at):
        _require(isinstance(value, str), at, f"must be a string, not {value!r}")
        _require(len(value) >= least, at, "must not be empty")
        _require(len(value) <= most, at, f"{len(value)} characters, over the limit of {most}")

    return rule


def _among(*allowed):
    return lambda value, at: _require(value in allowed, at, f"{value!r} is not one of {allowed}")


def _typed(kind):
    return lambda value, at: _require(type(value) is kind, at, f"must be a {kind.__name__}")


def _url(value, at):
    _string(3000)(value, at)
    _require(re.fullmatch(r"(https?|slack)://[^\s/<>]+\S*", value), at, f"bad URL {value!r}")
    _require(urlsplit(value).hostname, at, f"bad URL {value!r}")


def _date(value, at):
    _require(re.fullmatch(r"\d{4}-\d\d-\d\d", str(value)), at, "must be YYYY-MM-DD")


def _list(item, most, least=1):
    def rule(value, at):
        _require(isinstance(value, list), at, "must be a list")
        _require(least <= len(value) <= most, at, f"{len(value)} items, not {least} to {most}")
        for number, each in enumerate(value):
            item(each, f"{at}[{number}]")

    return rule


def _shape(required, optional=None, also=None):
    fields = required | (optional or {})

    def rule(value, at):
        _require(isinstance(value, dict), at, "must be an object")
        for name in required:
            _require(name in value, at, f"missing field {name!r}")
        for name, field in value.items():
            _require(name in fields, at, f"unknown field {name!r}")
            fields[name](field, f"{at}.{name}")
        if also:
            also(value, at)

    return rule


def _one_of(shapes):
    def rule(value, at):
        _require(isinstance(value, dict), at, "must be an object")
        _require(value.get("type") in shapes, at, f"type {value.get('type')!r} is not allowed here")
        shapes[value["type"]]({key: value[key] for key in value if key != "type"}, at)

    return rule


def _texts(most):
    return {
        "plain_text": _shape({"text": _string(most)}, {"emoji": _FLAG}),
        "mrkdwn": _shape({"text": _string(most)}, {"verbatim": _FLAG}),
    }


def _text(most):
    return _one_of(_texts(most))


def _plain(most):
    return _one_of({"plain_text": _texts(most)["plain_text"]})


def _option(text=_plain, **more):
    return _shape({"text": text(75), "value": _string(150)}, {"description": text(75), **more})


def _exactly_one(*names):
    return lambda value, at: _require(
        sum(name in value for name in names) == 1, at, f"needs exactly one of {names}"
    )


def _has_choices(element, at):
    _exactly_one("options", "option_groups")(element, at)
    groups = element.get("option_groups", [element])
    options = [option for group in groups for option in group["options"]]
    _unique([option["value"] for option in options], at, "option value")
    for chosen in [element.get("initial_option"), *element.get("initial_options", [])]:
        _require(chosen is None or chosen in options, at, "the initial option is not on offer")


def _is_static(element, at):
    _require(element.get("options") or element.get("option_groups"), at, "has no options")
    _has_choices(element, at)


def _has_words(section, at):
    _require("text" in section or "fields" in section, at, "needs text or fields")


def _block(required, optional=None, also=None):
    return _shape(required, {"block_id": _ID, **(optional or {})}, also)


_FLAG, _NUMBER, _OBJECT, _ID = _typed(bool), _typed(int), _typed(dict), _string(255)
_STYLE = _among("primary", "danger")
_CONFIRM = _shape(
    {"title": _plain(100), "text": _text(300), "confirm": _plain(30), "deny": _plain(30)},
    {"style": _STYLE},
)
_ACTION = {"action_id": _ID, "confirm": _CONFIRM}
_PICKER = {**_ACTION, "placeholder": _plain(150), "focus_on_load": _FLAG}
_MULTI = {**_PICKER, "max_selected_items": _NUMBER}
_OPTIONS = _list(_option(), 100)
_CHOICES = {
    "options": _list(_option(), 100, least=0),
    "option_groups": _list(_shape({"label": _plain(75), "options": _OPTIONS}), 100),
}
_TICKS = _list(_option(_text), 10)
_CONVERSATIONS = {"filter": _OBJECT, "default_to_current_conversation": _FLAG}
_IMAGE = {"image_url": _url, "slack_file": _shape({}, {"id": _ID, "url": _url})}
_ALT, _IMAGE_SOURCE = {"alt_text": _string(2000)}, _exactly_one(*_IMAGE)
_IMAGE_ELEMENT = {"image": _shape(_ALT, _IMAGE, _IMAGE_SOURCE)}

_PICKERS = {
    "static_select": _shape({}, _PICKER | _CHOICES | {"initial_option": _option()}, _is_static),
    "external_select": _shape(
        {}, _PICKER | {"initial_option": _option(), "min_query_length": _NUMBER}
    ),
    "users_select": _shape({}, _PICKER | {"initial_user": _ID}),
    "channels_select": _shape({}, _PICKER | {"initial_channel": _ID}),
    "conversations_select": _shape({}, _PICKER | _CONVERSATIONS | {"initial_conversation": _ID}),
    "multi_static_select": _shape(
        {}, _MULTI | _CHOICES | {"initial_options": _OPTIONS}, _is_static
    ),
    "multi_external_select": _shape(
        {}, _MULTI | {"initial_options": _OPTIONS, "min_query_length": _NUMBER}
    ),
    "multi_users_select": _shape({}, _MULTI | {"initial_users": _list(_ID, 100)}),
    "datepicker": _shape({}, _PICKER | {"initial_date": _date}),
    "timepicker": _shape({}, _PICKER | {"initial_time": _string(5), "timezone": _ID}),
    "checkboxes": _shape({"options": _TICKS}, _ACTION | {"initial_options": _TICKS}, _is_static),
    "radio_buttons": _shape(
        {"options": _TICKS}, _ACTION | {"initial_option": _option(_text)}, _is_static
    ),
}
_BUTTON = {"value": _string(2000), "url": _url, "style": _STYLE, "accessibility_label": _string(75)}
_CONTROLS = _PICKERS | {
    "button": _shape({"text": _plain(75)}, _ACTION | _BUTTON),
    "overflow": _shape({"options": _list(_option(url=_url), 5)}, _ACTION, _is_static),
}
_TEXT_INPUT = {
    "action_id": _ID,
    "placeholder": _plain(150),
    "initial_value": _string(3000, least=0),
    "multiline": _FLAG,
    "min_length": _NUMBER,
    "max_length": _NUMBER,
    "focus_on_load": _FLAG,
    "dispatch_action_config": _OBJECT,
}

_TYPED = {
    "plain_text_input": _shape({}, _TEXT_INPUT),
    "number_input": _shape(
        {"is_decimal_allowed": _FLAG}, {"action_id": _ID, "initial_value": _string(255)}
    ),
}
_STYLED = {"style": _shape({}, dict.fromkeys(("bold", "italic", "strike", "code"), _FLAG))}
_INLINE = {
    "text": _shape({"text": _string(12_000)}, _STYLED),
    "link": _shape({"url": _url}, _STYLED | {"text": _string(3000)}),
    "emoji": _shape({"name": _ID}, {"unicode": _ID}),
    "user": _shape({"user_id": _ID}, _STYLED),
    "usergroup": _shape({"usergroup_id": _ID}, _STYLED),
    "channel": _shape({"channel_id": _ID}, _STYLED),
    "broadcast": _shape({"range": _among("here", "channel", "everyone")}),
}
_RUN = {"elements": _list(_one_of(_INLINE), 1000)}
_RICH_SECTION = {"rich_text_section": _shape(_RUN)}
_RICH = _RICH_SECTION | {
    "rich_text_quote": _shape(_RUN, {"border": _NUMBER}),
    "rich_text_preformatted": _shape(_RUN, {"border": _NUMBER}),
    "rich_text_list": _shape(
        {"style": _among("bullet", "ordered"), "elements": _list(_one_of(_RICH_SECTION), 1000)},
        dict.fromkeys(("indent", "offset", "border"), _NUMBER),
    ),
}
_RICH_TEXT = {"rich_text": _block({"elements": _list(_one_of(_RICH), 1000)})}
_CELL = _one_of(_RICH_TEXT | {"raw_text": _shape({"text": _string(3000)})})

_BLOCKS = _RICH_TEXT | {
    "section": _block(
        {},
        {
            "text": _text(3000),
            "fields": _list(_text(2000), 10),
            "accessory": _one_of(_CONTROLS | _IMAGE_ELEMENT),
            "expand": _FLAG,
        },
        _has_words,
    ),
    "header": _block({"text": _plain(150)}),
    "divider": _block({}),
    "context": _block({"elements": _list(_one_of(_texts(3000) | _IMAGE_ELEMENT), 10)}),
    "actions": _block({"elements": _list(_one_of(_CONTROLS), 25)}),
    "image": _block(_ALT, _IMAGE | {"title": _plain(2000)}, _IMAGE_SOURCE),
    "input": _block(
        {
            "label": _plain(2000),
            "element": _one_of(_PICKERS | _TYPED),
        },
        {"hint": _plain(2000), "optional": _FLAG, "dispatch_action": _FLAG},
    ),
    "markdown": _block({"text": _string(MOST_MARKDOWN)}),
    "table": _block(
        {"rows": _list(_list(_CELL, 20), 100)}, {"column_settings": _list(_OBJECT, 20)}
    ),
}
_ONLY_ON = {"markdown": ("message",), "table": ("message", "home")}

_VIEW = {"callback_id": _ID, "external_id": _ID, "private_metadata": _string(3000, least=0)}
_MODAL = dict.fromkeys(("clear_on_close", "notify_on_close", "submit_disabled"), _FLAG)
_VIEWS = {
    "home": _shape({"blocks": _typed(list)}, _VIEW),
    "modal": _shape(
        {"blocks": _typed(list), "title": _plain(24)},
        _VIEW | _MODAL | {"submit": _plain(24), "close": _plain(24)},
    ),
}
