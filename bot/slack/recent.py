"""A small cache whose entries run out."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

T = TypeVar("T")

MOST_ENTRIES = 2000


@dataclass
class _Entry(Generic[T]):
    expires: float
    loading: threading.Lock = field(default_factory=threading.Lock)
    value: T | None = None


class Recent(Generic[T]):
    def __init__(self, seconds: float, clock: Callable[[], float]) -> None:
        self._seconds = seconds
        self._clock = clock
        self._entries: OrderedDict[str, _Entry[T]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: str, load: Callable[[], T]) -> T:
        """Threads that miss together load once. A failure is not kept."""
        with self._lock:
            now = self._clock()
            entry = self._entries.get(key)
            if entry is None or entry.expires <= now:
                entry = self._entries[key] = _Entry(now + self._seconds)
            self._entries.move_to_end(key)
            if len(self._entries) > MOST_ENTRIES:
                self._entries.popitem(last=False)
        with entry.loading:
            if entry.value is None:
                entry.value = load()
            return entry.value
