"""Reads files that people write, and writes files that a crash cannot tear."""

import os
import tempfile
from pathlib import Path
from typing import TypeVar

import msgspec

from keystone_graph.base.errors import KeystoneError

T = TypeVar("T")


def read_text(path: Path, max_bytes: int) -> str:
    """A file that a person wrote."""
    try:
        if path.stat().st_size > max_bytes:
            raise KeystoneError(
                f"{path} is over {max_bytes // 1_000_000} MB. Check that it is the right file."
            )
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise KeystoneError(f"{path} is not UTF-8 text. Save it with that encoding.") from None
    except OSError as error:
        raise KeystoneError(
            f"Cannot read {path} ({error.strerror}). Check its name and its permissions."
        ) from None


def write_atomically(path: Path, *data: bytes | memoryview) -> None:
    """Leaves the old file or the new one, readable by its owner alone."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.writelines(data)
            file.flush()
            os.fsync(file.fileno())
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


def save_cache(path: Path, version: int, value: object) -> None:
    write_atomically(path, msgspec.msgpack.encode((version, value)))


def load_cache(path: Path, version: int, shape: type[T]) -> T | None:
    """None if the file is missing, damaged or of another version: a cache can be read anew."""
    try:
        found, body = msgspec.msgpack.decode(path.read_bytes(), type=tuple[int, msgspec.Raw])
        return msgspec.msgpack.decode(body, type=shape) if found == version else None
    except (FileNotFoundError, msgspec.DecodeError):
        return None
