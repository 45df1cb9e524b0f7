import json

import pytest

from bench.servers import HOSTED_COMMANDS, eventually
from bot.assistant import audit
from bot.assistant.agent.models import Budget
from bot.slack.scopes import BOT_SCOPES
from keystone_graph.base.dates import day_of
from keystone_graph.base.errors import DatabaseDown
from keystone_graph.db.keys import Keys
from keystone_graph.db.lease import Lease
from keystone_graph.db.migrations import MOVED
from tests.support.graphs import empty
from tests.support.office import Office
from tests.support.slack import FakeSlack


@pytest.fixture
def hosted(keystone, server, monkeypatch):
    """Whatever opens the database next may run only what FalkorDB Cloud allows."""
    allowed = (f"+{one}" for one in HOSTED_COMMANDS)
    keystone.database.command("ACL", "SETUSER", "hosted", "on", ">pw", "~*", *allowed)
    monkeypatch.setenv("FALKORDB_URL", server.replace("//", "//hosted:pw@", 1))


def test_keys_expire_and_counts_keep_to_their_limit(keystone):
    keys = Keys(keystone.database)
    assert [keys.add("n", 4, 60, limit=10) for _ in range(3)] == [4, 8, None]
    name = "a {b}, 'c': \\ é"
    assert [keys.claim(name, who, 60) for who in "xy"] == [True, False]
    assert (keys.renew(name, "y", 60), keys.delete(name, "y")) == (False, False)
    assert keys.renew(name, "x", 0.001)
    keys.add("brief", 5, 0.001)
    eventually(lambda: keys.get(name) is None and keys.get("brief") is None)
    assert (keys.renew(name, "x", 60), keys.add("brief", 1, 60)) == (False, 1)
    keys.sweep()
    assert not keys.delete(name)
    assert sorted(row["name"] for row in keys.starting_with("")) == ["brief", MOVED, "n"]


def test_everything_works_with_the_commands_of_a_hosted_server(
    hosted, cli, make_keystone, world_repos
):
    with pytest.raises(DatabaseDown, match="ACL"):
        make_keystone().database.command("GET", "x")
    assert cli("sync", *(repo.path for repo in world_repos), "--as-of", "2025-06-25")[0] == 0
    with FakeSlack(BOT_SCOPES) as slack:
        office = Office(slack, make_keystone).open()
        mention = slack.mention(office.ann, office.eng, "risk")
        assert "at risk" in office.do(mention).text
        assert office.open().do(mention, retry=1).posts == []
        assert "P1" in office.command(office.pat, "plan ada").text
        office.close()
    assert Budget(office.keystone).reserve(10)
    for command in ("backup all.json", "erase ben --yes", "restore all.json --overwrite"):
        assert cli(*command.split())[::2] == (0, ""), command
    checks = json.loads(cli("doctor", "--json")[1])
    assert [one["says"][:9] for one in checks if one["topic"] == "audit"] == ["5 entries"]
    assert [one for one in checks if one["status"] == "fault"] == []


def test_plain_keys_are_moved_whole_even_if_the_move_is_repeated(keystone, make_keystone, clock):
    for _ in range(3):
        audit.record(keystone, actor='U1 "é" \\', action="ask", org=None)
    lines, command = list(audit.read_lines(keystone.database)), keystone.database.command
    empty(keystone.database)
    for _ in range(2):  # the second time, as after a kill before the old keys were deleted
        command("RPUSH", "ks:audit", *lines)
        command("HSET", "ks:chosen-org", "U1", "acme")
        command("SET", f"ks:tokens:{day_of(clock())}", 700, "EX", 600)
        command("SET", "ks:lease:job", "elsewhere 1 other", "EX", 30)
        command("SET", "ks:not-ours", 1)
        Keys(keystone.database).delete(MOVED)
        moved = make_keystone()
    Budget(moved).settle(0, 7)
    audit.record(moved, actor="U2", action="ask", org=None)
    trail = list(audit.read_lines(moved.database))
    assert (trail[:3], audit.verify(trail, moved.settings)) == (lines, audit.Verification(4))
    assert (Budget(moved).spent(), Keys(moved.database).get("chosen-org:U1")) == (707, "acme")
    assert not Lease(moved.database, "job").is_free()
    assert command("KEYS", "ks:*") == ["ks:not-ours"]

    command("RPUSH", "ks:audit", "a chain that an old replica began")
    Keys(moved.database).delete(MOVED)
    assert list(audit.read_lines(make_keystone().database)) == trail
    assert command("LLEN", "ks:audit") == 1
