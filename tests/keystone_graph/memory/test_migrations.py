import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import redis

from bot.admin.backup import restore_backup, take_backup
from keystone_graph.base.errors import KeystoneError
from keystone_graph.db.query import Query
from keystone_graph.memory.migrations import run as migrations
from keystone_graph.memory.migrations.run import Migration, migrate

ADD = Query("add", "", "UNWIND [1, 0] AS n CREATE (:Counter {last: n})")
COUNTERS = Query("counters", "", "MATCH (c:Counter) RETURN c.last AS n ORDER BY n")
APPLIED = Query("applied", "", "MATCH (f:Format) RETURN f.migrations AS names")
# Neither gives the same result if it is run twice, nor do they commute.
ADD_ONE = Migration("add_one", "MATCH (c:Counter) SET c.last = c.last + 1")
TIMES_TEN = Migration("times_ten", "MATCH (c:Counter) SET c.last = c.last * 10")


@pytest.fixture
def upgrade(org, monkeypatch):
    """Stores two counters in today's format; call it to be a later version."""
    org.memory.write(ADD)
    shipped = migrations.MIGRATIONS
    return lambda *later: monkeypatch.setattr(migrations, "MIGRATIONS", [*shipped, *later])


def state(keystone):
    memory = keystone.org("acme").memory
    return [row["n"] for row in memory.read(COUNTERS)], memory.read(APPLIED)[0]["names"]


def test_replicas_that_start_together_apply_each_once_and_in_order(upgrade, make_keystone):
    replicas = [make_keystone() for _ in range(6)]
    upgrade(ADD_ONE, TIMES_TEN)
    start = threading.Barrier(len(replicas))

    def open_memory(replica):
        start.wait()
        migrate(replica.org("acme"), replica.database.graph("ksmem_acme"), "It")
        return state(replica)

    with ThreadPoolExecutor(len(replicas)) as pool:
        seen = list(pool.map(open_memory, replicas))
    assert seen == [([10, 20], ["add_one", "times_ten"])] * len(replicas)


def test_one_that_stops_midway_leaves_nothing_and_the_rest_is_resumed(upgrade, keystone):
    upgrade(ADD_ONE, Migration("dies", "MATCH (c:Counter) SET c.last = 6 / (c.last - 1)"))
    with pytest.raises(redis.ResponseError):
        state(keystone)
    upgrade(ADD_ONE)
    assert state(keystone) == ([1, 2], ["add_one"])
    upgrade(ADD_ONE, TIMES_TEN)
    assert state(keystone) == ([10, 20], ["add_one", "times_ten"])


def test_an_old_backup_is_migrated_before_it_goes_live(upgrade, keystone):
    backup = take_backup(keystone)
    upgrade(ADD_ONE)
    restore_backup(keystone, backup, overwrite=True)
    assert keystone.database.graph("ksmem_acme").read(COUNTERS) == [{"n": 1}, {"n": 2}]


def test_newer_data_is_refused(upgrade, keystone):
    upgrade(ADD_ONE)
    state(keystone)
    upgrade()
    with pytest.raises(KeystoneError, match="newer Keystone"):
        state(keystone)
