from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest
from msgspec.json import encode
from msgspec.structs import replace

from bot.admin.backup import restore_backup, take_backup
from bot.admin.doctor.audit import check_trail
from bot.admin.trail_erasure import erase_from_trail
from bot.assistant import audit
from keystone_graph.db.trail import Trail
from keystone_graph.memory.erasure import erase_from
from keystone_graph.memory.links import choose_link
from keystone_graph.memory.naming import NameFinder, naming_of

CALLS = {
    "plan(people=['Jenkins', \"O'Hara\"])": "plan(people=['[erased]', \"O'Hara\"])",
    "link_person(person=jan, user=<@U0JAN>)": "link_person(person=[erased], user=[erased])",
    "list_teams(team=Jan Jenkins crew)": "list_teams(team=[erased] crew)",
    "find_path(start=jan, end=ben)": "find_path(start=[erased], end=ben)",
    "module_risk(module=jenkins)": "module_risk(module=jenkins)",
    "extend_plan(plan=P1, day=31 Jan)": "extend_plan(plan=P1, day=31 Jan)",
}


def add(keystone, actor="U1", org="acme", **fields):
    audit.record(keystone, actor=actor, action="ask", org=org, **fields)


def erase(keystone, person="jan", name="Jan Jenkins"):
    org = keystone.org("acme")
    fingerprint = org.fingerprinter()
    choose_link(org.store, f"U0{person.upper()}", person)
    naming = erase_from(
        org.memory, naming_of([fingerprint(person)], [person, name], [], fingerprint)
    )
    erase_from_trail(keystone, "acme", NameFinder(naming, fingerprint))


def lines(keystone):
    return list(audit.read_lines(keystone.database))


def doctor(keystone):
    (check,) = check_trail(keystone)
    return check.status


def tamper(keystone, number, change):
    line = lines(keystone)[number - 1]
    assert Trail(keystone.database).rewrite([(number, line, change(line))])


def forged(line):
    """What someone without the key can make: a rewrite that keeps the line's place in the chain."""
    entry = replace(audit.entry_of(line), outcome="x", was=audit.link_of(line), key="other")
    return f"{'0' * 64} {encode(entry).decode()}"


def test_arguments_and_their_slack_id_lose_the_name_and_no_hash_moves(keystone):
    add(keystone, tools=list(CALLS))
    add(keystone, org="other", actor="U0JAN")
    add(keystone, actor="keystone", channel="U0JAN")
    add(keystone, actor="U0JAN", tools=["what_if_leaves(people=['ben'])"])
    hashes = [*map(audit.hash_of, lines(keystone))]
    assert doctor(keystone) == "ok"  # which remembers the last entry
    erase(keystone)
    erase(keystone, "ben", "Ben Ode")
    assert doctor(keystone) == "ok"
    first, other, sent, asked, *_ = map(audit.entry_of, lines(keystone))
    assert first.tools == [call.replace("=ben", "=[erased]") for call in CALLS.values()]
    assert (other.actor, sent.channel, asked.actor) == ("U0JAN", "[erased]", "[erased]")
    assert [*map(audit.link_of, lines(keystone))][:4] == hashes


@pytest.mark.parametrize("when", ["before", "after"])
@pytest.mark.parametrize(
    "change",
    [lambda line: line.replace("ask", "aks"), lambda line: line.replace(":2,", ":7,"), forged],
)
def test_tampering_is_caught_and_an_erasure_does_not_mend_it(keystone, when, change):
    for actor in ("U1", "U0JAN"):
        add(keystone, actor)
    add(keystone)
    if when == "after":
        erase(keystone)
    tamper(keystone, 2, change)
    assert doctor(keystone) == "fault"
    erase(keystone)
    assert (doctor(keystone), "U0JAN" in str(lines(keystone))) == ("fault", False)


def test_a_forger_cannot_vouch_for_a_rewrite_with_an_entry_of_their_own(keystone, make_keystone):
    for _ in range(2):
        add(keystone)
    tamper(keystone, 1, forged)
    listing = [audit.hash_of(lines(keystone)[0])]
    entry = audit.Entry(format=1, time=0, actor="operator", action="erase", rewrote=listing)
    audit.append(make_keystone(keystone_audit_key="the-forger's"), entry)
    add(keystone)
    assert doctor(keystone) == "fault"


def test_a_lost_key_leaves_entries_unverified_and_pinned_whoever_erases(keystone):
    add(keystone, "U0JAN")
    add(keystone, "U0BEN")
    erase(keystone)
    (keystone.settings.home / audit.KEY_FILE).unlink()
    add(keystone)
    erase(keystone, "ben", "Ben Ode")
    verdict = audit.verify(lines(keystone), keystone.settings)
    assert (verdict.unchecked, doctor(keystone)) == (3, "warning")
    tamper(keystone, 1, forged)
    assert doctor(keystone) == "fault"


def test_replicas_append_throughout(make_keystone, monkeypatch):
    monkeypatch.setattr(audit, "_append_lock", nullcontext())  # as between processes
    monkeypatch.setattr("bot.admin.trail_erasure.PAGE", 2)
    keystone = make_keystone()
    for _ in range(9):
        add(keystone, "U0JAN")
    with ThreadPoolExecutor(2) as pool:
        for replica in (make_keystone(), make_keystone()) * 15:
            pool.submit(add, replica)
        erase(keystone)
    assert audit.verify(lines(keystone), keystone.settings) == audit.Verification(entries=40)
    assert "U0JAN" not in str(lines(keystone))


@pytest.mark.parametrize("trail_is_lost", [False, True])
def test_an_older_backup_does_not_bring_the_name_back(keystone, org, trail_is_lost):
    choose_link(org.store, "U0JAN", "jan")
    add(keystone, "U0JAN")
    backup = take_backup(keystone)
    erase(keystone)
    add(keystone)
    if trail_is_lost:
        keystone.database.command("DEL", "ksaudit")
    restore_backup(keystone, backup, overwrite=True)
    assert (doctor(keystone), "U0JAN" in str(lines(keystone))) == ("ok", False)
    assert len(lines(keystone)) == (2 if trail_is_lost else 3)


def test_a_backup_still_replaces_a_trail_with_a_forged_rewrite(keystone, org):
    for _ in range(2):
        add(keystone)
    backup = take_backup(keystone)
    tamper(keystone, 1, forged)
    restore_backup(keystone, backup, overwrite=True)
    assert lines(keystone) == backup.audit
