"""The backups that `keystone serve` takes by itself, and how to get lost memory back."""

import logging
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from bot.admin.backup import DAMAGE_CURE, file_name, take_backup, write_backup
from bot.app import KeystoneApp
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.settings import DAY

FOLDER = "backups"

log = logging.getLogger(__name__)


def kept_backups(keystone: KeystoneApp) -> list[tuple[datetime, Path]]:
    """Oldest first. The prefix tells them from any that someone saved in the same folder."""
    found = []
    for path in (keystone.settings.home / FOLDER).glob("auto-*.json"):
        with suppress(ValueError):
            made = datetime.strptime(f"{path.stem}Z", "auto-keystone-%Y%m%d-%H%M%S%z")
            found.append((made, path))
    return sorted(found)


def back_up_daily(keystone: KeystoneApp) -> None:
    ages = [keystone.clock() - made.timestamp() for made, _ in kept_backups(keystone)]
    if not any(0 <= age < DAY for age in ages):
        keep_backup(keystone)


def keep_backup(keystone: KeystoneApp) -> None:
    most = keystone.config.serve.backups
    if not most or not (backup := take_backup(keystone)).orgs:
        return
    path = keystone.settings.home / FOLDER / f"auto-{file_name(backup)}"
    if keystone.loss.is_missing():  # it would push out those that hold what is missing
        log.error("No backup was taken. %s", missing_memory(keystone))
        return
    try:
        write_backup(backup, path)
    except KeystoneError:
        raise KeystoneError(
            f"Cannot write a backup in {path.parent}. Check that folder and its disk, "
            "or set serve.backups to 0."
        ) from None
    log.info("Saved %s", path)
    if backup.damage:
        log.error("No earlier backup is deleted for now. %s %s", backup.damage, DAMAGE_CURE)
        return
    earlier = [one for _, one in kept_backups(keystone) if one != path]
    for old in earlier[::-1][most - 1 :]:
        old.unlink(missing_ok=True)


def missing_memory(keystone: KeystoneApp) -> str:
    kept = kept_backups(keystone)
    return (
        f"{keystone.database.title} has lost some of what was stored, so notes, plans and marks "
        f"may be missing. To get them back: keystone restore {kept[-1][1] if kept else 'BACKUP'} "
        "--overwrite. To go on without them: keystone recover --accept-loss"
    )
