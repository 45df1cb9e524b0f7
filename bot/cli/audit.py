"""`keystone audit`."""

from datetime import UTC, datetime
from itertools import islice
from typing import Annotated

import msgspec
import typer

from bot.assistant.audit import Entry, entry_of, link_of, read_lines
from bot.cli.options import open_keystone
from keystone_graph.base.dates import day_of, parse_date, start_of
from keystone_graph.base.text import count, fold, printable


def audit(
    last: Annotated[int, typer.Option(min=0, metavar="N", help="How many; 0 for all.")] = 50,
    since: Annotated[str | None, typer.Option(metavar="DATE", help="From this day on.")] = None,
    actor: Annotated[str | None, typer.Option(metavar="ID", help="By this Slack user.")] = None,
    org: Annotated[str | None, typer.Option(metavar="NAME", help="In this organisation.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object a line.")] = False,
) -> None:
    """List who asked, planned, shared or posted what. `keystone doctor` verifies the trail."""
    with open_keystone() as keystone:
        start = start_of(parse_date(since, day_of(keystone.clock()), past=True)) if since else 0
        matching = (
            (entry, line)
            for line in read_lines(keystone.database, newest_first=True)
            if (entry := entry_of(line))
            and entry.time >= start
            and (not actor or fold(actor) == fold(entry.actor))
            and (not org or fold(org) == entry.org)
        )
        found = list(islice(matching, last or None))
    for entry, line in reversed(found):
        fields = {**msgspec.structs.asdict(entry), "hash": link_of(line)}
        print(msgspec.json.encode(fields).decode() if as_json else printable(_row(entry)))
    if not found and not as_json:
        print("No entries.")


def _row(entry: Entry) -> str:
    place = "/".join(filter(None, (entry.org, entry.channel)))
    is_own_prompt = (entry.prompt_hash or "").startswith("v")
    version = f", prompt {entry.prompt_hash}" if is_own_prompt else ""
    model = entry.model and f"[{entry.model}{version}, {count(entry.tokens, 'token')}]"
    outcome = f"{entry.outcome} (a name was erased)".strip() if entry.was else entry.outcome
    parts = (
        f"{entry.number:>6}  {datetime.fromtimestamp(entry.time, UTC):%Y-%m-%d %H:%M:%SZ}",
        *(entry.actor, entry.action, place, " ".join(entry.tools), outcome, model),
    )
    return "  ".join(filter(None, parts))
