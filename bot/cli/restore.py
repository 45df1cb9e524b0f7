"""`keystone restore`."""

from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.options import open_keystone
from bot.cli.sync import print_summary, progress_bar
from keystone_graph.base.errors import KeystoneError, NoRepositories
from keystone_graph.base.text import count
from keystone_graph.ingest.sync import sync
from keystone_graph.memory.org import Org


def restore(
    file: Annotated[Path, typer.Argument(help="A file written by `keystone backup`.")],
    org: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this organisation's memory.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace what the database already holds.")
    ] = False,
    no_sync: Annotated[
        bool, typer.Option("--no-sync", help="Do not read the repositories afterwards.")
    ] = False,
) -> None:
    """Bring back a backup, then sync its repositories."""
    from bot.admin.backup import read_backup, restore_backup
    from bot.assistant import audit

    backup = read_backup(file)
    with open_keystone() as keystone:
        restored = restore_backup(keystone, backup, org, overwrite)
        made = f"the backup of {backup.made:%Y-%m-%d %H:%M} UTC"
        audit.record(keystone, actor="operator", action="restore", org=org, outcome=made)
        entries = count(restored.audit_entries, "audit entry", "audit entries")
        print(f"Restored {', '.join(restored.orgs)} and {entries} from {made}.")
        if restored.set_aside:
            print(f"What was here before is in {restored.set_aside}.")
        for name in restored.erase_again:
            print(f"People were erased from {name} before this restore. Erase them again.")
        failures = [
            f"{name}: {failure}"
            for name in ([] if no_sync else restored.orgs)
            if not backup.orgs[name].memory.is_blank or name in keystone.config.orgs
            for failure in _sync(keystone.org(name), backup.orgs[name].as_of)
        ]
    if failures:
        advice = "The memory is restored, but not every repository could be read."
        raise KeystoneError("\n".join([*failures, f"{advice} Fix that, then run: keystone sync"]))


def _sync(org: Org, as_of: date | None) -> list[str]:
    try:
        with progress_bar() as progress:
            report = sync(org, as_of=as_of, progress=progress)
    except NoRepositories as error:
        print(error)
        return []
    except KeystoneError as error:
        return [str(error)]
    print_summary(report)
    return report.failures
