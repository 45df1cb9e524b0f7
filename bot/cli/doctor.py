"""`keystone doctor`."""

import json
from collections import Counter
from dataclasses import asdict
from typing import Annotated

import typer

from bot.cli.options import JsonOption
from keystone_graph.base.text import count, printable, without_secrets

MOST_DUPLICATES = 5
_STYLES = {"ok": "green", "off": "dim", "warning": "yellow", "fault": "bold red"}


def doctor(
    everything: Annotated[
        bool, typer.Option("--all", help="List every likely duplicate, not only the largest.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Check the installation, and say how to fix each fault. Exits with 1 if there is one."""
    from rich.text import Text

    from bot.admin.doctor.run import run_checks
    from bot.cli.console import new_console

    console, rows = new_console(), []
    for topic, finding in run_checks(None if everything else MOST_DUPLICATES):
        row = {key: printable(without_secrets(text)) for key, text in asdict(finding).items()}
        rows.append({"topic": topic, **row})
        if not as_json:
            status = (f"{finding.status:<8}", _STYLES[finding.status])
            console.print(Text.assemble(status, (f"{topic:<9} ", "bold"), row["says"]))
            for line in row["cure"].splitlines():
                console.print(" " * 18 + line)
    tally = Counter(row["status"] for row in rows)
    summary = f"\n{count(tally['fault'], 'fault')}, {count(tally['warning'], 'warning')}."
    print(json.dumps(rows, indent=2) if as_json else summary)
    raise typer.Exit(1 if tally["fault"] else 0)
