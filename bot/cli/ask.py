"""`keystone ask`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.options import JsonOption, OrgOption, open_keystone
from keystone_graph.base.errors import KeystoneError

OutOption = Annotated[
    Path, typer.Option(metavar="FOLDER", help="Where to save pictures and files.")
]


def ask(
    text: Annotated[list[str], typer.Argument(help="A slash form, or a question in plain words.")],
    org: OrgOption = None,
    as_json: JsonOption = False,
    blocks: Annotated[bool, typer.Option("--blocks", help="Print the Slack payload.")] = False,
    csv: Annotated[bool, typer.Option("--csv", help="Save its lists as CSV files.")] = False,
    out: OutOption = Path(),
) -> None:
    """Do what /keystone TEXT does in Slack."""
    if as_json and blocks:
        raise KeystoneError("Give --json or --blocks, not both.")
    with open_keystone() as keystone:
        from bot.assistant.assistant import Assistant, Request
        from bot.assistant.audit import record_reply
        from bot.assistant.interviewer import with_interviewer
        from bot.assistant.typed_text import as_mrkdwn
        from keystone_graph.access.viewer import TERMINAL
        from keystone_graph.analysis.context import Context

        request = Request(Context(keystone.org(org), TERMINAL))
        assistant = Assistant(keystone, run=with_interviewer(keystone))
        reply = assistant.answer(request, as_mrkdwn(" ".join(text) + " --csv" * csv))
        record_reply(keystone, request, "ask", reply)
    if as_json:
        print(json.dumps(reply.as_json(), indent=2))
    elif blocks:
        print(json.dumps({"text": reply.message.text, "blocks": reply.message.blocks}, indent=2))
    else:
        from bot.cli.terminal import print_message, save_files

        print_message(reply.message, org=org)
        save_files(reply.message, out)
