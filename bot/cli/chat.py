"""`keystone chat`."""

import contextlib
import uuid
from pathlib import Path

from bot.assistant.assistant import Assistant, Request
from bot.assistant.audit import record_reply
from bot.assistant.interviewer import with_interviewer
from bot.assistant.typed_text import as_mrkdwn
from bot.cards.press import Press
from bot.cli.ask import OutOption
from bot.cli.console import new_console
from bot.cli.options import OrgOption, open_keystone
from bot.cli.terminal import print_message, save_files
from keystone_graph.access.viewer import TERMINAL
from keystone_graph.analysis.context import Context
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.text import printable


def chat(org: OrgOption = None, out: OutOption = Path()) -> None:
    """Ask question after question. A number presses that button."""
    with contextlib.suppress(ImportError):
        import readline  # noqa: F401  (gives input() line editing and history)
    console, thread = new_console(), f"terminal:{uuid.uuid4().hex}"
    console.print("Ask in plain words, or type help. A number presses a button; quit ends.")
    buttons: dict[str, Press] = {}
    with open_keystone() as keystone, contextlib.suppress(EOFError, KeyboardInterrupt):
        assistant = Assistant(keystone, run=with_interviewer(keystone))
        organisation = keystone.org(org)
        while (text := input("\nkeystone> ").strip()).lower() not in ("quit", "exit"):
            if not text:
                continue
            request = Request(Context(organisation, TERMINAL), thread)
            try:
                press = buttons.get(text)
                if press:
                    reply = assistant.press(request, press)
                else:
                    reply = assistant.answer(request, as_mrkdwn(text))
                record_reply(keystone, request, "press" if press else "ask", reply)
                presses = print_message(reply.message, numbered=True)
                buttons = {str(number): one for number, one in enumerate(presses, 1)}
                save_files(reply.message, out)
            except KeystoneError as error:
                console.print(printable(str(error)), style="red")
