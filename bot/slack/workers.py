"""The threads that do the work after an ack."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")

log = logging.getLogger(__name__)


def start_threads(pool: ThreadPoolExecutor, threads: int) -> None:
    """The pool would start each thread inside an ack, which in a burst takes seconds."""
    all_started = threading.Barrier(threads)
    for _ in range(threads):
        pool.submit(all_started.wait)


class Workers:
    def __init__(self, name: str, threads: int, most_waiting: int) -> None:
        self._pool = ThreadPoolExecutor(threads, name)
        self._room = threading.BoundedSemaphore(threads + most_waiting)
        start_threads(self._pool, threads)

    def start(self, work: Callable[[], T]) -> Future[T] | None:
        """None if too much is waiting, or the workers are stopping."""
        if not self._room.acquire(blocking=False):
            return None
        try:
            future = self._pool.submit(work)
        except RuntimeError:
            self._room.release()
            return None
        future.add_done_callback(self._done)
        return future

    def finish(self) -> None:
        """Takes no more work, and waits for all that it took."""
        self._pool.shutdown()

    def _done(self, future: Future[T]) -> None:
        self._room.release()
        if error := future.exception():
            log.error("A worker failed", exc_info=error)
