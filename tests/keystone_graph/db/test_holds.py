import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from bench.servers import eventually
from keystone_graph.db import holds
from keystone_graph.db.holds import holding, let_go
from keystone_graph.db.keys import Keys
from keystone_graph.db.lease import Busy, Lease
from keystone_graph.db.query import Query
from keystone_graph.db.scratch import scratch_graph, swap_in
from keystone_graph.ingest.sync import rebuild
from tests.support.swaps import is_swap_waiting

MAKE = Query("make", "", "CREATE (:Build {name: $name})")
NAME = Query("name", "", "MATCH (b:Build) RETURN b.name AS name")


def swap(live, name="new"):
    with scratch_graph(live) as scratch:
        scratch.write(MAKE, name=name)
        swap_in(scratch, live)


def name_of(live):
    return live.read(NAME)[0]["name"]


def name_when_held(live):
    with holding(live):
        return name_of(live)


@pytest.fixture
def live(keystone):
    swap(graph := keystone.database.graph("live"), "old")
    return graph


@pytest.fixture
def others():
    with ThreadPoolExecutor(2) as pool:
        yield pool


def test_a_swap_waits_for_a_hold_and_goes_before_later_ones(live, others):
    with holding(live):
        others.submit(swap, live)
        eventually(lambda: is_swap_waiting(live))
        later = others.submit(name_when_held, live)
        assert name_when_held(live) == "old"  # a hold inside a hold does not wait for itself
        assert name_of(live) == "old"
    assert later.result() == "new"


def test_a_slow_holder_keeps_no_other_waiting(live, others, monkeypatch):
    opened, outlasting = threading.Event(), holds._outlasting

    def watched(leases, deadline):
        if not is_swap_waiting(live):
            opened.set()
        return outlasting(leases, deadline)

    monkeypatch.setattr(holds, "SHUT_SECONDS", 0)
    monkeypatch.setattr(holds, "_outlasting", watched)
    with holding(live):
        swapped = others.submit(swap, live)
        assert opened.wait(30)
        assert others.submit(name_when_held, live).result() == "old"
    swapped.result()
    assert name_of(live) == "new"


def test_a_swap_that_gives_up_leaves_nothing_behind(live, others, monkeypatch):
    monkeypatch.setattr(holds, "SHUT_SECONDS", 0)
    monkeypatch.setattr(holds, "SWAP_WAIT_SECONDS", 0.1)
    with holding(live), pytest.raises(Busy, match="the graph stays"):
        others.submit(swap, live).result()
    assert name_of(live) == "old"
    assert live.database.graph_names() == ["live"]
    assert not Keys(live.database).starting_with("lease:")


def test_a_holder_can_swap_or_wait_for_a_swap(live, others):
    with holding(live):
        swap(live, "own")
        assert name_of(live) == "own"
    with holding(live):
        let_go(live)
        others.submit(swap, live).result()
        assert name_of(live) == "new"


def test_holds_on_another_graph_do_not_count(live, others):
    with holding(live.database.graph("live2")):
        others.submit(swap, live).result()
    assert name_of(live) == "new"


def test_a_rebuild_that_waits_for_a_sync_does_not_keep_that_sync_from_its_swap(world, monkeypatch):
    monkeypatch.setattr(holds, "SWAP_WAIT_SECONDS", 10)
    has_hold = threading.Event()

    def mark():
        with holding(world.facts):
            has_hold.set()
            return rebuild(world)

    with ThreadPoolExecutor(1) as pool, Lease(world.database, f"sync:{world.name}").held():
        rebuilt = pool.submit(mark)
        has_hold.wait()
        with holds.unheld(world.facts):
            assert not rebuilt.done()
    assert rebuilt.result()
