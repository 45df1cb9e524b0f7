"""Keeps Python's collector of cycles out of work that makes none."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def gc_paused() -> Iterator[None]:
    """Reading a history makes millions of objects; looking for cycles would double its time."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
