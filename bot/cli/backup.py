"""`keystone backup`."""

from pathlib import Path
from typing import Annotated

import typer

from bot.cli.options import open_keystone
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.text import count


def backup(
    file: Annotated[
        Path, typer.Argument(help="The file to write, or a folder to write a dated one in.")
    ] = Path(),
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the file if it exists.")
    ] = False,
) -> None:
    """Save all notes, plans, links and subscriptions, and the audit trail, in one file."""
    from bot.admin.backup import DAMAGE_CURE, file_name, take_backup, write_backup
    from bot.assistant import audit

    with open_keystone() as keystone:
        taken = take_backup(keystone)
        if not taken.orgs:
            raise KeystoneError(
                f"{keystone.database.title} holds nothing to back up. "
                "Check KEYSTONE_HOME and FALKORDB_URL."
            )
        path = file / file_name(taken) if file.is_dir() else file
        if path.exists() and not (overwrite and path.is_file()):
            raise KeystoneError(f"{path} exists. Name another file, or add --overwrite.")
        write_backup(taken, path)
        audit.record(keystone, actor="operator", action="backup", org=None, outcome=path.name)
        key_file = keystone.settings.home / audit.KEY_FILE

    print(f"Saved {path}. It holds private notes and plans, so guard it.")
    for name, org in taken.orgs.items():
        print(f"  {name}: {count(len(org.memory.nodes), 'record')}")
    print(f"  audit trail: {count(len(taken.audit), 'entry', 'entries')}")
    if key_file.exists():
        print(f"Verifying that trail needs {key_file}. Keep a copy apart from the backup.")
    if taken.damage:
        raise KeystoneError(f"Keep your earlier backups. {taken.damage} {DAMAGE_CURE}")
