import json
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest

from bot.assistant import audit
from bot.assistant.assistant import Reply, Request, Usage
from bot.cards.render import notice
from keystone_graph.access.viewer import Viewer
from keystone_graph.analysis.context import Context
from keystone_graph.base.callers import Audience, Caller, Role
from keystone_graph.base.errors import DatabaseDown
from keystone_graph.tools.catalog.calls import catalog
from keystone_graph.tools.catalog.declaration import Slot
from tests.support.asking import result


def add(keystone, entries=1, actor="U1"):
    for _ in range(entries):
        audit.record(keystone, actor=actor, action="ask", org="acme")


def lines(keystone):
    return list(audit.read_lines(keystone.database))


def test_racing_replicas_make_one_chain_under_one_private_key(make_keystone, monkeypatch):
    monkeypatch.setattr(audit, "_append_lock", nullcontext())  # as between processes
    monkeypatch.setattr("keystone_graph.db.trail.PAGE", 7)
    replicas = [make_keystone() for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda replica: add(replica, 10), replicas))
    one = replicas[0]
    assert audit.verify(lines(one), one.settings) == audit.Verification(entries=40)
    assert list(audit.read_lines(one.database, newest_first=True)) == lines(one)[::-1]
    [key_file] = one.settings.home.iterdir()
    assert stat.S_IMODE(key_file.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    "tamper",
    [
        lambda a, b, c: [a, b.replace("U1", "U2"), c],
        lambda a, b, c: [a, c],
        lambda a, b, c: [a, c, b],
        lambda a, b, c: [a, a, b, c],
        lambda a, b, c: [a, "rubbish", c],
    ],
)
def test_any_change_is_found_where_it_was_made(keystone, tamper):
    add(keystone, 3)
    assert audit.verify(tamper(*lines(keystone)), keystone.settings).broken_at == 2


def test_a_new_key_keeps_the_old_entries_and_another_key_proves_nothing(make_keystone):
    add(make_keystone())
    renewed = make_keystone(keystone_audit_key="new-key")
    add(renewed)
    assert audit.verify(lines(renewed), renewed.settings) == audit.Verification(entries=2)
    add(make_keystone(keystone_audit_key="foreign-key"))
    assert audit.verify(lines(renewed), renewed.settings) == audit.Verification(3, None, 1, 3)


def test_an_entry_that_cannot_be_stored_is_logged(keystone, monkeypatch, caplog):
    def down(*command, **options):
        raise DatabaseDown("It is down.")

    monkeypatch.setattr(keystone.database, "send", down)
    audit.record(keystone, actor="U1", action="ask", org="acme", tools=["mark(person=ada)"])
    entry = json.loads(caplog.records[-1].entry)
    assert (entry["actor"], entry["tools"]) == ("U1", ["mark"])


def test_no_argument_that_holds_free_text_enters_the_trail():
    typed = {
        name
        for tool in catalog().values()
        for name in tool.args.model_fields
        if tool.slot(name) is Slot.TEXT
    }
    assert {"text", "reason"} <= typed <= set(audit.FREE_TEXT)


def test_a_reply_is_listed_with_its_tools_and_model_but_not_the_note(keystone, world, cli, clock):
    add(keystone, 2)
    clock.now += 3 * 86_400
    results = [
        result(world, "what_if_leaves", people=["ada"]),
        result(world, "note_finding", text="Ada is unhappy"),
    ]
    reply = Reply("answered", "model", notice("."), results, usage=Usage("m-1", "abc", 1200))
    request = Request(Context(world, Viewer(Caller("U7", Role.PLANNER), Audience.PRIVATE, "C1")))
    audit.record_reply(keystone, request, "ask", reply)

    assert cli("audit", "--last", 1)[1].split("  ")[2:] == [
        *(" 3", "2025-07-03 12:00:00Z", "U7", "ask", "acme/C1"),
        "what_if_leaves(people=['ada']) note_finding(text=…)",
        *("answered", "[m-1, 1,200 tokens]\n"),
    ]
    assert json.loads(cli("audit", "--json", "--since", "2025-07-02")[1])["prompt_hash"] == "abc"
    assert len(cli("audit", "--actor", "u1")[1].splitlines()) == 2
    assert cli("audit", "--org", "other")[1] == "No entries.\n"
