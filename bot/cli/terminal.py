"""Prints Block Kit in a terminal."""

import html
import re
import shlex
import sys
from pathlib import Path

from rich.style import Style
from rich.text import Text

from bot.assistant.slash import format_command
from bot.cards.card import Block, Message
from bot.cards.press import MENU_PREFIX, Press
from bot.cli.console import new_console
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.files import write_atomically
from keystone_graph.base.text import printable

_PIECE = re.compile(
    r"```(?P<block>.*?)```|`(?P<code>[^`]*)`|<(?P<url>[^|>]*)\|(?P<label>[^>]*)>"
    r"|(?<!\w)\*(?P<bold>[^*\n]+)\*(?!\w)|(?<!\w)_(?P<italic>[^_\n]+)_(?!\w)",
    re.DOTALL,
)


def print_message(message: Message, numbered: bool = False, org: str | None = None) -> list[Press]:
    """Buttons are shown as the commands that they stand for, or numbered for `chat`."""
    console = new_console()
    links: dict[str, str] = {}
    presses: list[Press] = []
    for block in message.blocks:
        match block["type"]:
            case "header":
                console.print(Text(block["text"]["text"], "bold underline"))
            case "section":
                console.print()
                for part in block.get("fields") or [block["text"]]:
                    text = part["text"].replace("\n", ": ", "fields" in block)
                    console.print(_styled(text, links))
            case "context":
                console.print(
                    _styled(" ".join(one["text"] for one in block["elements"]), links), style="dim"
                )
            case "actions":
                console.print()
        controls = (
            block.get("elements", []) if block["type"] == "actions" else [block.get("accessory")]
        )
        for control in filter(None, controls):
            for one in as_buttons(control):
                console.print(_control(one, presses, numbered, org))
    # A terminal makes the labels clickable; a pipe or a file needs the addresses.
    if not sys.stdout.isatty():
        for label, url in links.items():
            console.print(f"{label}: {url}")
    return presses


def save_files(message: Message, folder: Path) -> None:
    for file in message.files:
        path, copy = folder / file.name, 1
        try:
            while path.exists() and path.read_bytes() != file.content:
                copy += 1
                path = folder / f"{Path(file.name).stem}-{copy}{Path(file.name).suffix}"
            write_atomically(path, file.content)
        except OSError as error:
            raise KeystoneError(
                f"Cannot save {path} ({error.strerror}). Choose a folder with --out."
            ) from None
        new_console(stderr=True).print(f"Saved {path}")


def _styled(mrkdwn: str, links: dict[str, str]) -> Text:
    text, end = Text(), 0
    for piece in _PIECE.finditer(mrkdwn):
        text.append(_literal(mrkdwn[end : piece.start()]))
        end = piece.end()
        if piece["url"]:
            label, url = _literal(piece["label"]), _literal(piece["url"])
            links[label if links.get(label, url) == url else f"{label} ({len(links)})"] = url
            text.append(label, Style(link=url, color="blue"))
        elif piece.lastgroup in ("bold", "italic"):
            inner = _styled(piece[piece.lastgroup], links)
            inner.stylize(piece.lastgroup)
            text.append(inner)
        else:
            text.append(_literal(piece["block"] or piece["code"] or ""), "cyan")
    return text.append(_literal(mrkdwn[end:]))


def _literal(escaped: str) -> str:
    return printable(html.unescape(escaped)).replace("ˋ", "`")


def as_buttons(control: Block) -> list[Block]:
    """A menu is one for each of its options."""
    if not control["action_id"].startswith(MENU_PREFIX):
        return [control]
    return [control | {"text": one["text"], "selected_option": one} for one in control["options"]]


def _control(control: Block, presses: list[Press], numbered: bool, org: str | None) -> Text:
    press = Press.from_action(control)
    label = (control.get("text") or control["placeholder"])["text"]
    if press.fill:
        values = [option["value"] for option in control.get("options", [])]
        press.calls[0].args[press.fill] = "|".join(values[:4]) or "USER_ID"
    elif numbered:
        presses.append(press)
        return Text(f"  [{len(presses)}] {label}", "green")
    command = shlex.quote(printable(format_command(press.calls[0], press.show)))
    command += f" --org {press.org}" if org else ""  # another organisation has a P1 too
    return Text.assemble((f"  [{label}] ", "green"), (f"keystone ask {command}", "dim"))
