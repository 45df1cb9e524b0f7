"""Turns what Slack sends back into what the person typed."""

import html
import re
from collections.abc import Callable

from bot.assistant.reading.consent import dictated
from bot.assistant.slash import PLAIN_QUOTES, start_of_own_words
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.text import printable, with_dashes
from keystone_graph.tools.catalog.index import outlines

PersonOf = Callable[[str], str | None]

_PIECE = re.compile(
    r"<(?P<target>[@#]\w+|!(?:here|channel|everyone|group|(?:subteam|date)\^[^<>|]+)"
    r"|(?:[a-z][a-z\d+.-]{0,30}://|mailto:|tel:)[^<>|\s]+)(?:\|(?P<label>[^<>]*))?>"
)
# In these forms a mention means that Slack user, and not a person in the history.
_SLACK_USER = re.compile(
    r"^\s*((?:link|unlink|digest|adopt)\b.* (?:for|to|in) )<@(\w+)(?:\|[^<>]*)?>", re.IGNORECASE
)
# Slack's bold, italics and strike-through around words, but not the marks in __init__ or *.py.
_EMPHASIS = re.compile(r"(?<![^\s(\"])(\*\*|[*_~])(?![\s*_~.])(.*?[^\s*_~/])\1(?=$|[\s.,;:!?)'\"])")
_ENTITY = re.compile(r"&(amp|lt|gt);")
_ENTITIES = {"amp": "&", "lt": "<", "gt": ">"}


def as_typed(text: str, person_of: PersonOf) -> str:
    """A mention becomes that person's id in the graph. An unknown one is asked about.

    The words that are to be kept, as of a note or an answer, stay as they were written.
    """
    text = printable(text)
    if (start := start_of_own_words(text)) is not None:
        return (_as_read(text[:start], person_of) + as_written(text[start:], person_of)).strip()
    written = as_written(text, person_of).strip()
    if (start := _start_of_dictation(written)) is not None:
        return written[:start].translate(PLAIN_QUOTES) + written[start:]
    return _as_read(text, person_of).strip()


def as_mrkdwn(typed: str) -> str:
    """As Slack would send it, so that the terminal's <, > and &amp; stay text."""
    return html.escape(typed, quote=False)


def asks_to_keep(mrkdwn: str) -> bool:
    """Whether words that were added to it would be kept."""
    text = f"{mrkdwn} words"
    return start_of_own_words(text) is not None or _start_of_dictation(as_written(text)) is not None


def as_written(mrkdwn: str, person_of: PersonOf = lambda user: None) -> str:
    """A mention becomes a name, and a link keeps both its words and its address."""

    def unwrap(target: str, label: str | None) -> str:
        name = (label or target[1:].removeprefix("subteam^")).lstrip("@#")
        if target[0] == "@":
            return f"@{person_of(target[1:]) or name}"
        if target[0] in "#!":
            return name if target.startswith("!date") else target[0].replace("!", "@") + name
        address = target.removeprefix("mailto:")
        if not label or _is_automatic(target, label):
            return label or address
        return f"{label} ({address})"

    return _from_mrkdwn(mrkdwn, unwrap)


def with_labels(mrkdwn: str, name_of: Callable[[str], str | None]) -> str:
    """Slack sends most mentions as bare ids. `name_of` is given @U…, #C… or !subteam^S…."""

    def labelled(piece: re.Match[str]) -> str:
        target = piece["target"]
        is_bare = target.startswith(("@", "#", "!subteam")) and not piece["label"]
        name = is_bare and name_of(target)
        return f"<{target}|{as_mrkdwn(name)}>" if name else piece[0]

    return _PIECE.sub(labelled, mrkdwn)


def _start_of_dictation(text: str) -> int | None:
    plain = text.translate(PLAIN_QUOTES)
    found = filter(None, (dictated(tool, plain) for tool in outlines().values()))
    return next((plain.rfind(words) for _, words in found), None)


def _as_read(text: str, person_of: PersonOf) -> str:
    def unwrap(target: str, label: str | None) -> str:
        if target[0] == "@":
            return _mentioned(person_of(target[1:]), label)
        if target[0] == "#":
            return (
                f"<{target}|{label}>" if label else f"<{target}>"
            )  # the tools that take a channel need its id
        if target[0] == "!":
            return (label or target[1:]).lstrip("@")
        return label if label and _is_automatic(target, label) else target.removeprefix("mailto:")

    read = _from_mrkdwn(_SLACK_USER.sub(r"\1\2", text), unwrap)
    return read.translate(PLAIN_QUOTES).replace("\u200b", "")


def _is_automatic(target: str, label: str) -> bool:
    """Slack makes a link of anything like an address: main.py comes as http://main.py."""
    return label in (target, re.sub(r"^\w+:(?://)?", "", target))


def unformatted(text: str) -> str:
    """Without the formatting that comes along when a name or a command is pasted."""
    text = _EMPHASIS.sub(r"\2", _EMPHASIS.sub(r"\2", text.removeprefix("> ")))
    if text.startswith("`") and "`" not in text.strip("`"):
        text = text.strip("`").strip()
    return text.removeprefix("/keystone ")


def as_markdown(mrkdwn: str) -> str:
    """As it was written, with Markdown's lists and fences."""
    return re.sub(r"\n?(`{3,})\n?", r"\n\1\n", with_dashes(as_written(mrkdwn)))


def _from_mrkdwn(text: str, unwrap: Callable[[str, str | None], str]) -> str:
    """`unwrap` gives the words for a link or a mention, from its target and its label."""
    text = _PIECE.sub(lambda piece: unwrap(piece["target"], piece["label"]), text)
    return _ENTITY.sub(lambda found: _ENTITIES[found[1]], text)


def _mentioned(person: str | None, label: str | None) -> str:
    if person is None:
        raise KeystoneError(
            f"Who is {label or 'the person you mentioned'} in the history? Ask again with their "
            "name or login, or have them run: /keystone link THEIR-LOGIN"
        )
    return f'"{person}"' if " " in person else f"@{person}"
