import json
import shutil
import stat

import pytest

from bot.admin.backup import read_backup, restore_backup, take_backup, write_backup
from bot.assistant import audit
from keystone_graph.base.errors import DatabaseDown, KeystoneError
from keystone_graph.db.query import Query
from keystone_graph.memory.backup import dump_memory
from keystone_graph.memory.erasure import erase_from, erased_keys
from keystone_graph.memory.naming import Naming
from tests.support.graphs import empty

ODDITIES = Query(
    "oddities",
    "",
    """
    CREATE (gap:Gap), (a:Odd {person: 'ada', text: $text, n: 1, x: 1.0, no: false, none: []}),
           (b:Odd {people: ['ben'], nested: [[1], ['a', 2.5]]}), (c:Odd:Twice), (d:Bare),
           (a)-[:TO {n: 1}]->(b), (a)-[:TO]->(b), (c)-[:SELF]->(c), (d)-[:TO]->(a)
    DELETE gap
    """,
)
ADD = Query("add", "", "CREATE (:Later)")


@pytest.fixture
def saved(keystone, org, tmp_path):
    org.memory.write(ODDITIES, text=' "é"\r\n\\日本 ')
    audit.record(keystone, actor="U1", action="ask", org="acme")
    write_backup(take_backup(keystone), tmp_path / "saved.json")
    return tmp_path / "saved.json"


def test_backup_wipe_and_restore_onto_a_server_gives_the_same_answers(
    cli, world_repos, tmp_path, monkeypatch, server
):
    def answers():
        asked = [cli("ask", text, "--json") for text in ("recall", "changes", "plans", "risk")]
        assert [code for code, *_ in asked] == [0] * 4
        return [json.loads(out) for _, out, _ in asked]

    monkeypatch.delenv("FALKORDB_URL")
    cli("sync", *(repo.path for repo in world_repos), "--org", "acme", "--as-of", "2025-06-25")
    for text in ("note Ada alone knows the parser", "plan ada", "gone ben"):
        assert cli("ask", text)[0] == 0
    before = answers()
    assert [one["results"][0]["tool"] for one in before[:2]] == ["recall", "changes_since"]
    assert "not_in_graph" not in [one["outcome"] for one in before]
    assert cli("backup", "all.json")[0] == 0
    assert stat.S_IMODE((tmp_path / "all.json").stat().st_mode) == 0o600
    assert "--overwrite" in cli("backup", "all.json")[2]

    shutil.rmtree(tmp_path / "home")
    monkeypatch.setenv("FALKORDB_URL", server)
    assert "nothing to back up" in cli("backup")[2]
    assert cli("restore", "all.json")[0] == 0
    assert answers() == before


def test_any_plain_graph_comes_back_exactly(keystone, org, saved):
    before = repr(take_backup(keystone))
    empty(keystone.database)
    restore_backup(keystone, read_backup(saved))
    assert repr(take_backup(keystone)) == before


def test_overwriting_takes_a_flag_and_keeps_what_was_there(keystone, org, saved):
    org.memory.write(ADD)
    audit.record(keystone, actor="U2", action="ask", org="acme")
    present, backup = take_backup(keystone), read_backup(saved)
    with pytest.raises(KeystoneError, match=r"memory of acme\. To replace that, add --overwrite"):
        restore_backup(keystone, backup)
    assert take_backup(keystone) == present

    restored = restore_backup(keystone, backup, overwrite=True)
    assert read_backup(restored.set_aside) == present
    assert dump_memory(org) == backup.orgs["acme"].memory
    assert take_backup(keystone).audit == present.audit  # going back in time erases no entry


def test_one_organisation_leaves_the_trail_alone_and_all_do_not(keystone, saved):
    empty(keystone.database)
    audit.record(keystone, actor="U2", action="ask", org=None)
    trail, backup = take_backup(keystone).audit, read_backup(saved)
    with pytest.raises(KeystoneError, match="another audit trail"):
        restore_backup(keystone, backup)
    with pytest.raises(KeystoneError, match="It has: acme"):
        restore_backup(keystone, backup, "other")
    assert restore_backup(keystone, backup, "ACME").orgs == ["acme"]
    assert take_backup(keystone).audit == trail
    restore_backup(keystone, backup, overwrite=True)
    assert take_backup(keystone).audit == backup.audit


def test_a_restore_that_fails_halfway_changes_nothing(keystone, org, saved, monkeypatch):
    def fail(*_):
        raise DatabaseDown("It is down.")

    org.memory.write(ADD)
    present = take_backup(keystone)
    monkeypatch.setattr("keystone_graph.db.bulk.BulkLoader.add_edges", fail)
    with pytest.raises(DatabaseDown):
        restore_backup(keystone, read_backup(saved), overwrite=True)
    assert take_backup(keystone) == present
    assert keystone.database.graph_names() == ["ksmem_acme"]


def test_someone_erased_since_the_backup_stays_erased(keystone, org, saved):
    key = org.fingerprinter()("ada")
    erase_from(org.memory, Naming([key]))
    assert restore_backup(keystone, read_backup(saved), overwrite=True).erase_again == []
    memory = repr(dump_memory(org))
    assert ("'ada'" in memory, "'ben'" in memory, erased_keys(org)) == (False, True, {key})


def test_a_file_saved_by_an_editor_is_still_good(saved):
    original = read_backup(saved)
    text = json.dumps(json.loads(saved.read_text()), indent=1, ensure_ascii=False)
    saved.write_text(text, encoding="utf-16", newline="\r\n")
    assert read_backup(saved) == original


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:-40], "cut short or edited"),
        (lambda text: text.replace("ada", "eve"), "cut short or edited"),
        (lambda text: "[]", "not a Keystone backup"),
        (lambda text: text.replace('_backup": 1', '_backup": 2'), "newer Keystone"),
    ],
)
def test_a_bad_file_is_refused(cli, saved, spoil, message):
    saved.write_text(spoil(saved.read_text()))
    code, _, errors = cli("restore", saved, "--overwrite")
    assert (code, message in errors) == (1, True)


def test_an_organisation_with_no_repositories_restores_without_a_failure(cli, saved):
    code, said, _ = cli("restore", saved, "--overwrite")
    assert (code, "acme has no repositories" in said) == (0, True)
