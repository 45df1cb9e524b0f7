"""Keeps a graph from being swapped under work that cannot be run again. An update counts as a swap.

Such work takes a hold, and then looks at the gate. A swap shuts the gate, and then looks for holds.
So one always sees the other. Both are leases, which end with a process that dies.
"""

import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from keystone_graph.db.database import LONG_QUERY_SECONDS, Graph
from keystone_graph.db.lease import POLL_SECONDS, Busy, Lease, held_leases

SHUT_SECONDS = 5.0  # the longest that one slow holder, as of a write to a forge, keeps others out
SWAP_WAIT_SECONDS = LONG_QUERY_SECONDS
STILL_HELD = "A change that rests on the graph is still being made, so the graph stays. Try again."


class _Holds(threading.local):
    def __init__(self) -> None:
        self.by_graph: dict[str, ExitStack] = {}


_own = _Holds()


@contextmanager
def holding(live: Graph) -> Iterator[None]:
    """No other thread or process swaps the graph meanwhile. Take it before any other lease."""
    if live.name in _own.by_graph:
        yield
        return
    gate = _gate(live)
    hold = _own.by_graph[live.name] = ExitStack()
    try:
        while True:
            hold.enter_context(Lease(live.database, _hold_prefix(live) + uuid.uuid4().hex).held())
            if gate.is_free():
                break
            hold.close()
            while not gate.is_free():
                time.sleep(POLL_SECONDS)
        yield
    finally:
        let_go(live)


def let_go(live: Graph) -> None:
    """Ends this thread's hold early, so that it can wait for a swap that waits for it."""
    if hold := _own.by_graph.pop(live.name, None):
        hold.close()


@contextmanager
def unheld(live: Graph) -> Iterator[None]:
    """Waits until nobody holds the graph, and lets nobody take hold of it meanwhile."""
    let_go(live)
    deadline = time.monotonic() + SWAP_WAIT_SECONDS
    while time.monotonic() < deadline:
        with _gate(live).held(SWAP_WAIT_SECONDS, STILL_HELD):
            holds = held_leases(live.database, _hold_prefix(live))
            if not (slow := _outlasting(holds, time.monotonic() + SHUT_SECONDS)):
                yield
                return
        _outlasting(slow, deadline)
    raise Busy(STILL_HELD)


def _outlasting(holds: list[Lease], deadline: float) -> list[Lease]:
    """Waits for them to end, and gives those that have not."""
    while (holds := [hold for hold in holds if not hold.is_free()]) and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
    return holds


def _gate(live: Graph) -> Lease:
    return Lease(live.database, f"swap:{live.name}")


def _hold_prefix(live: Graph) -> str:
    return f"hold:{live.name}:"
