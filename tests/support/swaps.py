"""Has a sync come to its swap at a chosen point of other work."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from unittest.mock import patch

from bench.servers import eventually
from keystone_graph.db.lease import Lease


def is_swap_waiting(live):
    return not Lease(live.database, f"swap:{live.name}").is_free()


@contextmanager
def swap_before(owner, name, live, sync):
    """The first call of `owner.name` goes on once `sync` has swapped, or waits to."""
    real, started = getattr(owner, name), []

    def meet(*args, **options):
        if not started:
            started.append(thread.submit(sync))
            eventually(lambda: started[0].done() or is_swap_waiting(live))
        return real(*args, **options)

    with ThreadPoolExecutor(1) as thread, patch.object(owner, name, meet):
        yield
    started[0].result()
