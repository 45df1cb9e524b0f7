import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import redis

from bot.admin.backup import restore_backup, take_backup
from keystone_graph.base.callers import Role
from keystone_graph.base.errors import KeystoneError
from keystone_graph.db.query import Query
from keystone_graph.memory.migrations import format_1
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


def old_change(number, tool, **args):
    change = json.dumps({"summary": "", "calls": [{"tool": tool, "args": args}]})
    held = {"id": str(number), "caller": "U1", "number": number, "people": []}
    return held | {"overtaken": False, "change": change}


def test_old_edits_of_a_plan_that_others_changed_since_become_one_edit_each():
    def added(number):
        task = {"number": number, "extra": "custom", "state": "assigned"}
        before, after = ({"plan": {}, "tasks": tasks, "questions": []} for tasks in ([], [task]))
        return old_change(number, "restore_plan", plan="P1", before=before, after=after)

    plan = {"id": "P1", "tasks": [{"number": number, "state": "accepted"} for number in range(6)]}
    changes = format_1._changes([*map(added, range(6))], {"Plan": [plan]})
    assert [len(change["edits"]) for change in changes] == [1] * 6


@pytest.mark.parametrize(
    ("tool", "args", "role"),
    [
        ("skip_question", {"question": "Q1"}, Role.ASKER),
        ("link_person", {"user": "U1"}, Role.ASKER),
        ("link_person", {"user": "U2"}, Role.PLANNER),
        ("restore_plan", {"as_planner": False}, Role.ASKER),
        ("restore_plan", {"as_planner": True}, Role.PLANNER),
        ("drop_goal", {"goal": "G1"}, Role.PLANNER),
    ],
)
def test_an_old_change_takes_the_role_that_it_took(tool, args, role):
    assert format_1._role_to_undo({"calls": [{"tool": tool, "args": args}]}, "U1") == role
