"""Which keystone.toml and .env a data folder uses, wherever a command is started.

Without its settings, the same data would give other answers, and to other people.
"""

from pathlib import Path

import msgspec

from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.files import write_atomically

CONFIG_NAME = "keystone.toml"
RECORD_NAME = "settings-files.json"


class SettingsFiles(msgspec.Struct, frozen=True):
    config: str | None = None
    dotenv: str | None = None


def remembered_files(home: Path) -> SettingsFiles:
    record = home / RECORD_NAME
    try:
        return msgspec.json.decode(record.read_bytes(), type=SettingsFiles)
    except (FileNotFoundError, NotADirectoryError):
        return SettingsFiles()
    except (OSError, msgspec.DecodeError):
        raise KeystoneError(
            f"Cannot read {record}. Delete it, and run Keystone from the folder of {CONFIG_NAME}."
        ) from None


def find_config(home: Path, named: Path | None, remembered: SettingsFiles) -> Path | None:
    """`named` is KEYSTONE_CONFIG."""
    if named:
        if not named.expanduser().is_file():
            raise KeystoneError(f"KEYSTONE_CONFIG names {named}, which is not a file.")
        return named.expanduser().absolute()
    here, own = Path(CONFIG_NAME).absolute(), remembered.config and Path(remembered.config)
    if own and own.is_file():
        if here.is_file() and not here.samefile(own):
            raise KeystoneError(
                f"The data in {home} was set up with {own}, but this folder has another "
                f"{CONFIG_NAME}. To change over to it, delete {home / RECORD_NAME}. "
                "To keep separate data for it, set KEYSTONE_HOME."
            )
        return own
    # Once its own is gone, a file that only happens to be here may be any other.
    places = [home / CONFIG_NAME] if own else [here, home / CONFIG_NAME]
    found = next(filter(Path.is_file, places), None)
    if own and not found:
        raise settings_missing(str(own))
    return found


def settings_missing(config: str) -> KeystoneError:
    return KeystoneError(
        f"This data was set up with {config}, and would give other answers without it. "
        "Run Keystone once with KEYSTONE_CONFIG set to where that file is now, "
        "or to an empty file, to go on with the defaults."
    )


def remember_files(home: Path, config: Path | None, dotenv: Path | None) -> bool:
    """Each file holds for as long as it exists. True if the record changed."""
    before = remembered_files(home)
    after = SettingsFiles(_kept(before.config, config), _kept(before.dotenv, dotenv))
    if after != before:
        try:
            write_atomically(home / RECORD_NAME, msgspec.json.encode(after))
        except OSError as error:
            raise KeystoneError(
                f"Cannot write in {home} ({error.strerror}). "
                "Set KEYSTONE_HOME to a folder that you can write to."
            ) from None
    return after != before


def _kept(before: str | None, now: Path | None) -> str | None:
    return str(now) if now and not (before and Path(before).is_file()) else before
