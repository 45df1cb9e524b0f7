"""All memory and the audit trail in one file, and back."""

import hashlib
import json
import uuid
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from pathlib import Path

import msgspec

from bot.admin.trail_erasure import erase_from_trail, naming_entries
from bot.app import KeystoneApp
from bot.assistant import audit
from bot.cards.markup import one_line
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.files import write_atomically
from keystone_graph.base.text import count, listing
from keystone_graph.db.build_info import read_build
from keystone_graph.db.schema import MEMORY_LABELS
from keystone_graph.db.trail import Trail
from keystone_graph.memory.backup import Memory, check_readable, dump_memory, replace_memory
from keystone_graph.memory.erasure import erasures
from keystone_graph.memory.naming import NameFinder
from keystone_graph.memory.org import orgs_with_memory
from keystone_graph.memory.store import Damaged, Stored

FORMAT = 1
MAX_BYTES = 2_000_000_000
DAMAGE_CURE = (
    "Restore the last backup from before that: keystone restore BACKUP --overwrite. "
    "A note or an answer that is named here can also be deleted, and written anew."
)


class OrgBackup(msgspec.Struct):
    as_of: date | None  # the date that `sync --as-of` had been given
    memory: Memory


class Backup(msgspec.Struct):
    made: datetime
    orgs: dict[str, OrgBackup]
    audit: list[str]

    @property
    def damage(self) -> str | None:
        return damage_in(org.memory for org in self.orgs.values())


@dataclass
class Restored:
    orgs: list[str]
    audit_entries: int = 0
    set_aside: Path | None = None  # a backup of what was overwritten
    erase_again: list[str] = field(default_factory=list)


def take_backup(keystone: KeystoneApp) -> Backup:
    orgs = {}
    for org in map(keystone.org, orgs_with_memory(keystone.database)):
        build = read_build(org.facts)
        orgs[org.name] = OrgBackup(build.pinned if build else None, dump_memory(org))
    made = datetime.fromtimestamp(int(keystone.clock()), UTC)
    return Backup(made, orgs, list(audit.read_lines(keystone.database)))


def damage_in(memories: Iterable[Memory]) -> str | None:
    """Names the records that do not match their checksum."""
    damaged = [_named(record) for memory in memories for record in memory.damaged()]
    if not damaged:
        return None
    return f"{count(len(damaged), 'stored record')} failed the checksum: {listing(damaged, 5)}."


def _named(record: Stored) -> str:
    with suppress(Damaged, KeyError):  # the damage may have left no key
        key = (str(record.fields[name]) for name in MEMORY_LABELS[record.label].key)
        return one_line(" ".join([record.label, *key]), 60)
    return record.label


def file_name(backup: Backup) -> str:
    return f"keystone-{backup.made:%Y%m%d-%H%M%S}.json"


def write_backup(backup: Backup, path: Path) -> None:
    content = _canonical(msgspec.to_builtins(backup))
    head = f'{{"keystone_backup": {FORMAT}, "sha256": "{hashlib.sha256(content).hexdigest()}"'
    try:
        write_atomically(path, head.encode() + b', "content": ' + content + b"}\n")
    except OSError as error:
        raise KeystoneError(f"Cannot write {path} ({error.strerror}). Name another file.") from None


def read_backup(path: Path) -> Backup:
    damaged = KeystoneError(
        f"{path} is not a Keystone backup, or was cut short or edited. "
        "Use a file as `keystone backup` wrote it."
    )
    try:
        if path.stat().st_size > MAX_BYTES:
            raise KeystoneError(f"{path} is over 2 GB. Check that it is the right file.")
        whole = json.loads(path.read_bytes())
        if whole["keystone_backup"] > FORMAT:
            raise KeystoneError(f"{path} was made by a newer Keystone. Upgrade this one first.")
        if whole["sha256"] != hashlib.sha256(_canonical(whole["content"])).hexdigest():
            raise damaged
        return msgspec.convert(whole["content"], Backup)
    except OSError as error:
        raise KeystoneError(f"Cannot read {path} ({error.strerror}). Check the name.") from None
    except (ValueError, KeyError, TypeError, RecursionError, msgspec.ValidationError):
        raise damaged from None


def restore_backup(
    keystone: KeystoneApp, backup: Backup, only: str | None = None, overwrite: bool = False
) -> Restored:
    """With `only`, that organisation alone, and not the audit trail, which all of them share."""
    names = [keystone.org(only).name] if only else list(backup.orgs)
    if not backup.orgs.keys() >= set(names):
        raise KeystoneError(f"That backup has no {only}. It has: {', '.join(backup.orgs)}.")
    for name in names:
        check_readable(name, backup.orgs[name].memory)

    present = take_backup(keystone)
    is_there = audit.continues(present.audit, backup.audit, keystone.settings)
    trail = [] if only or is_there else backup.audit
    at_stake = [
        f"the memory of {name}"
        for name in names
        if name in present.orgs and not present.orgs[name].memory.is_blank
    ]
    if trail and not audit.continues(trail, present.audit, keystone.settings):
        at_stake.append("another audit trail")
    restored = Restored(names, len(trail))
    if at_stake and not overwrite:
        raise KeystoneError(
            f"Nothing was restored, since this database already holds {' and '.join(at_stake)}. "
            "To replace that, add --overwrite; a backup of it is kept."
        )
    if at_stake:
        unique = f"{uuid.uuid4().hex[:6]}-{file_name(present)}"
        restored.set_aside = keystone.settings.home / "replaced" / unique
        write_backup(present, restored.set_aside)

    if trail and not Trail(keystone.database).replace(trail, len(present.audit)):
        raise KeystoneError(
            "Nothing was restored, since Keystone is in use. Stop `keystone serve` and try again."
        )
    if trail and (restored.set_aside or keystone.loss.is_missing()):
        (keystone.settings.home / audit.SEEN_FILE).unlink(missing_ok=True)
    for name in names:
        if not replace_memory(keystone.org(name), backup.orgs[name].memory):
            restored.erase_again.append(name)
    _erase_again(keystone)
    if len(names) == len(backup.orgs):
        keystone.loss.settle()
    return restored


def _erase_again(keystone: KeystoneApp) -> None:
    """A backup's trail may name erased people, and loading it has put them in the server's log."""
    orgs = map(keystone.org, orgs_with_memory(keystone.database))
    erased = [(org, naming) for org in orgs for naming in erasures(org.memory)]
    for org, naming in erased:
        finder = NameFinder(naming, org.fingerprinter())
        if naming_entries(keystone, org.name, finder):
            erase_from_trail(keystone, org.name, finder)
    if erased:
        keystone.database.rewrite_files()


def _canonical(content: object) -> bytes:
    """The checksum is of the data and not its layout, so line ends and indentation may change."""
    return json.dumps(content, sort_keys=True).encode()
