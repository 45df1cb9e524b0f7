import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from bench.servers import OutsideServer, eventually
from keystone_graph.db.keys import Keys
from keystone_graph.db.lease import Busy, Lease
from keystone_graph.db.query import Query
from keystone_graph.db.scratch import delete_abandoned_graphs, scratch_graph

ADD = Query("add", "", "CREATE (:Note)")
KEY = "lease:job"
WORKER = """
import sys
from pathlib import Path
from keystone_graph.db.database import Database
from keystone_graph.db.lease import Lease
from keystone_graph.db.scratch import scratch_graph
database = Database(Path(), sys.argv[1])
with Lease(database, "job").held(), scratch_graph(database.graph("live")) as scratch:
    database.command("GRAPH.QUERY", scratch.name, "CREATE ()")
    print(flush=True)
    sys.stdin.read()
"""


def test_one_holder_at_a_time(keystone):
    database = keystone.database

    def add_one(_):
        with Lease(database, "job").held(wait_seconds=30):
            seen = int(database.command("GET", "total") or 0)
            time.sleep(0.005)
            database.command("SET", "total", seen + 1)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add_one, range(8)))
    assert database.command("GET", "total") == "8"


def test_a_holder_renews_and_one_whose_lease_ran_out_cannot_free_the_next(keystone, monkeypatch):
    monkeypatch.setattr("keystone_graph.db.lease.LEASE_SECONDS", 1)
    database = keystone.database
    with Lease(database, "job").held() as lease:
        until = ("GRAPH.RO_QUERY", "kskeys", "MATCH (k:Key) RETURN k.until")
        first = database.command(*until)[1]
        eventually(lambda: database.command(*until)[1] > first)
        Keys(database).put(KEY, "elsewhere 1 other")
        assert not lease.renew()
    with pytest.raises(Busy, match="In use"), Lease(database, "job").held(0.06, "In use"):
        pass


def test_a_lease_that_ended_during_an_outage_is_freed_after_it(make_keystone, tmp_path):
    with OutsideServer(tmp_path) as server:
        lease = Lease(make_keystone(falkordb_url=server.url).database, "job")
        with lease.held():
            server.kill()
        server.start()
        eventually(lease.is_free, 20)  # left alone, it would last 30 s


def test_what_a_killed_process_held_is_freed_and_swept(keystone, server):
    database = keystone.database
    database.graph("live").write(ADD)
    command = [sys.executable, "-c", WORKER, server]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as worker:
        worker.stdout.readline()
        delete_abandoned_graphs(database)
        assert len(database.graph_names()) == 2
        assert not Lease(database, "job").is_free()
        worker.kill()
    delete_abandoned_graphs(database)
    assert database.graph_names() == ["live"]
    assert Lease(database, "job").is_free()


def test_a_failure_leaves_no_scratch_graph_and_no_lease(keystone):
    def fail():
        with scratch_graph(keystone.database.graph("live")) as scratch:
            scratch.write(ADD)
            raise RuntimeError

    with pytest.raises(RuntimeError):
        fail()
    assert keystone.database.graph_names() == Keys(keystone.database).starting_with("lease") == []
