"""Keeps structures with columns on disk. The arrays are written and read as they lie in memory.

A cache of `base/files.py` would copy each twice, and its format is bound to released data folders.
"""

from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64

from keystone_graph.base.files import write_atomically

T = TypeVar("T")

_WORD = 8  # bytes, to which each array is aligned


def save_columns(path: Path, version: int, value: object) -> None:
    """The file has the arrays, then the rest, where that begins, and a checksum of all."""
    chunks: list[bytes | memoryview] = []
    end = 0

    def set_aside(array: NDArray[Any]) -> tuple[str, int, int]:
        nonlocal end
        start, padding = end, bytes(-array.nbytes % _WORD)
        chunks.extend((np.ascontiguousarray(array).view(np.uint8).data, padding))
        end += array.nbytes + len(padding)
        return array.dtype.str, len(array), start

    chunks.append(msgspec.msgpack.encode(value, enc_hook=set_aside))
    chunks.append(end.to_bytes(_WORD))
    checksum = xxh3_64(seed=version)
    for chunk in chunks:
        checksum.update(chunk)
    write_atomically(path, *chunks, checksum.digest())


def load_columns(path: Path, version: int, shape: type[T]) -> T | None:
    """None if the file is missing, damaged or of another version."""

    def array_at(_: type, place: tuple[str, int, int]) -> NDArray[Any]:
        return np.frombuffer(data, *place)

    try:
        data = memoryview(path.read_bytes())
        if xxh3_64(data[:-_WORD], seed=version).digest() != data[-_WORD:]:
            return None
        rest = data[int.from_bytes(data[-2 * _WORD : -_WORD]) : -2 * _WORD]
        return msgspec.msgpack.decode(rest, type=shape, dec_hook=array_at)
    except (FileNotFoundError, msgspec.DecodeError):
        return None
