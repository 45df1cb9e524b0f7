"""Keeps every activity going on a harness, and gives the verdict on what came of it."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Self

from bench.activities import ACTIVITIES
from bench.front_desk import TOLD_WITHIN_SECONDS, FrontDesk
from bench.harness import ORG, Harness
from bench.servers import eventually
from bot.assistant import audit
from keystone_graph.base.errors import DatabaseDown
from keystone_graph.db.query import Query
from keystone_graph.db.schema import MEMORY_LABELS
from keystone_graph.memory.backup import Memory, dump_memory
from keystone_graph.memory.org import Org

KINDS = tuple(kind for activity in ACTIVITIES for kind in activity.kinds)
MAY_HAPPEN = ("told of a failure", "told of an interruption", "never acknowledged")
MUST_BE_ZERO = (
    *("acknowledged and never replied to", "lost", "doubled"),
    *("crashes", "changed by a restart", "audit breaks"),
)


class Traffic:
    def __init__(self, harness: Harness, pause: float, patience: float) -> None:
        """Each person waits up to `patience` seconds for a reply, and then for `pause` more."""
        self._harness, self._pause = harness, pause
        self._desk = FrontDesk(harness, patience)
        self._activities = [activity(harness, self._desk) for activity in ACTIVITIES]
        self._stop = threading.Event()

    def __enter__(self) -> Self:
        steps = [step for activity in self._activities for step in activity.steps()]
        self._people = ThreadPoolExecutor(len(steps))
        self._running = [self._people.submit(self._repeat, step) for step in steps]
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop.set()
        self._people.shutdown()
        for one in self._running:
            one.result()

    def wait_until_working(self) -> float:
        """The seconds until something of each kind that is asked for from now on has been done."""

        def missing() -> list[str]:
            return [kind for kind, times in self._done().items() if max(times, default=0) < start]

        start = time.monotonic()
        while kinds := missing():
            if time.monotonic() > start + 90:
                raise TimeoutError(f"No {' or '.join(kinds)} for 90 s")
            time.sleep(0.1)
        return time.monotonic() - start

    def account(self) -> dict[str, int]:
        """Holds what people were told against what the database and the stand-ins hold.

        It stops the replicas, and kills the database once more.
        """
        requests = self._desk.requests
        eventually(
            lambda: not any(one.acknowledged and one.is_open for one in requests),
            TOLD_WITHIN_SECONDS + 1,
        )
        time.sleep(2)  # for any second reply, and the DMs that the last writes called for
        figures = Counter({"requests": len(requests)})
        figures.update({kind: len(times) for kind, times in self._done().items()})
        figures.update(dict.fromkeys((*MAY_HAPPEN, *MUST_BE_ZERO), 0))
        figures.update(one.outcome for one in requests if not one.is_done)
        figures["doubled"] += sum(one.times_done > 1 for one in requests)
        # Without the database, two replicas cannot know that they got the same event.
        figures["replied to twice"] = sum(len(one.replies) > 1 for one in requests)
        with self._harness.open_keystone() as keystone:
            for activity in self._activities:
                figures.update(activity.account(keystone.org(ORG)))
            self._harness.stop_replicas()
            verdict = audit.verify(audit.read_lines(keystone.database), keystone.settings)
            figures["changed by a restart"] += not self._survives_a_restart(keystone.org(ORG))
        figures["audit breaks"] += verdict.broken_at is not None
        figures["crashes"] += (self._harness.folder / "serve.log").read_text().count('"exception":')
        with (self._harness.folder / "requests.log").open("w") as log:
            log.writelines(f"{one.outcome}: {one}\n" for one in requests)
        return dict(figures)

    def failures(self) -> list[str]:
        return [request.cause for request in self._desk.requests if not request.is_done]

    def _survives_a_restart(self, org: Org) -> bool:
        before = _memory_as_read(org)
        self._harness.kill_database()
        try:
            return _memory_as_read(org) == before
        except DatabaseDown:  # a log that is wrong can crash the server
            return False

    def _done(self) -> dict[str, list[float]]:
        return {kind: one.done(kind) for one in self._activities for kind in one.kinds}

    def _repeat(self, step: Callable[[], None]) -> None:
        while not self._stop.wait(self._pause):
            step()


def _memory_as_read(org: Org) -> tuple[Memory, dict[str, int]]:
    """A wrong log can leave a node listed under a label that it lacks, which no dump shows."""
    scans = {label: Query("scan", "", f"MATCH (n:{label}) RETURN id(n)") for label in MEMORY_LABELS}
    return dump_memory(org), {label: len(org.memory.read(one)) for label, one in scans.items()}


def is_sound(figures: Mapping[str, float]) -> bool:
    return all(figures[kind] for kind in KINDS) and not any(figures[one] for one in MUST_BE_ZERO)


def describe(figures: Mapping[str, float]) -> str:
    return ", ".join(f"{label} {value:,}" for label, value in figures.items())
