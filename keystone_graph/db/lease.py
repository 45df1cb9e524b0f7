"""A lock in the database that frees itself when its holder dies."""

import os
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from keystone_graph.base.errors import DatabaseDown, KeystoneError
from keystone_graph.db.database import Database
from keystone_graph.db.keys import Keys

LEASE_SECONDS = 30
RETRY_SECONDS = 0.5
POLL_SECONDS = 0.05
_PREFIX = "lease:"


class Busy(KeystoneError):
    """Someone else held the lease for as long as the caller would wait."""


class Lease:
    def __init__(self, database: Database, name: str) -> None:
        self._keys = Keys(database)
        self._key = _PREFIX + name
        self._holder = ""

    @contextmanager
    def held(self, wait_seconds: float = 0, busy: str = "Busy; try again.") -> Iterator["Lease"]:
        self._holder = f"{_machine()} {os.getpid()} {uuid.uuid4().hex}"
        deadline = time.monotonic() + wait_seconds
        while not self._take():
            if time.monotonic() >= deadline:
                raise Busy(busy)
            time.sleep(POLL_SECONDS)
        released = threading.Event()
        threading.Thread(target=self._keep_alive, args=(released,), daemon=True).start()
        try:
            yield self
        finally:
            released.set()
            try:
                self._release(self._holder)
            except DatabaseDown:
                self._release_later(self._holder)

    def renew(self) -> bool:
        """False if the lease ran out, in which case someone else may hold it by now."""
        return self._keys.renew(self._key, self._holder, LEASE_SECONDS)

    def is_free(self) -> bool:
        holder = self._keys.get(self._key)
        if holder and _has_died(holder):
            self._release(holder)
            return True
        return not holder

    def _take(self) -> bool:
        if not self.is_free():
            return False
        try:
            return self._keys.claim(self._key, self._holder, LEASE_SECONDS)
        except DatabaseDown:
            self._release_later(self._holder)  # perhaps only the answer was lost
            raise

    def _release(self, holder: str) -> None:
        self._keys.delete(self._key, holder)

    def _release_later(self, holder: str) -> None:
        """A database that comes back still has the lease, and everyone would wait it out."""

        def keep_trying() -> None:
            deadline = time.monotonic() + LEASE_SECONDS
            while time.monotonic() < deadline:
                time.sleep(RETRY_SECONDS)
                with suppress(DatabaseDown):
                    self._release(holder)
                    return

        threading.Thread(target=keep_trying, daemon=True).start()

    def _keep_alive(self, released: threading.Event) -> None:
        while not released.wait(LEASE_SECONDS / 6):
            with suppress(DatabaseDown):
                self.renew()


def held_leases(database: Database, prefix: str) -> list[Lease]:
    rows = Keys(database).starting_with(_PREFIX + prefix)
    return [Lease(database, row["name"].removeprefix(_PREFIX)) for row in rows]


@cache
def _machine() -> str:
    """Names the space in which process ids mean the same; containers can share a host name."""
    with suppress(OSError):
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{boot}/{Path('/proc/self/ns/pid').readlink()}"
    return socket.gethostname().replace(" ", "-")


def _has_died(holder: str) -> bool:
    """Only a holder on this machine can be seen to be dead; any other's lease has to run out."""
    machine, process_id, _ = holder.split(" ")
    if machine != _machine() or os.name != "posix":
        return False
    try:
        os.kill(int(process_id), 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False
