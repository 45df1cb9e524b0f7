from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.admin.backup import restore_backup, take_backup
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.text import fold
from keystone_graph.db import schema
from keystone_graph.db.query import Query
from keystone_graph.ingest.erase import erase_person
from keystone_graph.memory.backup import dump_memory
from keystone_graph.memory.naming import naming_of
from tests.support.asking import ask, sync_repos
from tests.support.repos import Repo, signature

NAMING = naming_of(
    ["wn@corp.example"],
    ["wnunez", "Will Núñez-Roy", "ada", "山田太郎", "Łukasz Mu\u0308ller", "Sam Park"],
    ["Ada Byron", "ada-bot", "Sam Roy"],
    fold,
)
ADD = Query("add", "", "UNWIND $texts AS text CREATE (:Remark {said: ['Also:', text]})")


@pytest.mark.parametrize(
    ("text", "named"),
    [
        *((text, True) for text in ("ask will nunez roy", "WNUNEZ's script", "_ada_", "@will")),
        *((text, True) for text in ("<mailto:WN@corp.example|x>.", "Will knows", "山田太郎さんに")),
        *((text, True) for text in ("wn+ci@corp.example", "/home/lmueller", "LukaszMuller's")),
        *((text, True) for text in ("ask lukasz", "ŁUKASZ", "mueller", "MÜLLER")),
        ("it runs on spark", False),
        ('{"question": "who?\\nada"}', True),
        *((text, False) for text in ("it will break", "adapter", "ada byron", "ada-bot", "roy")),
        *((text, False) for text in ("own@corp.example", "x@ada.example", '{"ada": 1}', "[")),
    ],
)
def test_the_ways_in_which_a_text_names_someone(text, named):
    assert NAMING.is_in(text, fold) is named


@given(*[st.text('ad @.-_[{"\n\u0301é山')] * 2)
def test_a_login_is_found_in_any_text(before, after):
    assert NAMING.is_in(f"So {before} , wnunez , {after}", fold)


def test_any_declared_text_is_erased_and_a_backup_does_not_bring_it_back(
    world, keystone, monkeypatch
):
    record = schema.Record("", schema.Erasure.DELETED, free_text=("said",))
    monkeypatch.setitem(schema.MEMORY_LABELS, "Remark", record)
    address = signature("ada").partition("<")[2].rstrip(">")
    texts = ["only lovelace knows", f"write to {address}", "Ben wrote the adapter"]
    world.memory.write(ADD, texts=texts)
    for text in texts:
        ask(world, "note_finding", text=text)
    backup, snapshot = take_backup(keystone), Snapshot(world)
    erase_person(snapshot, snapshot.directory.people["ada"])
    assert [repr(dump_memory(world)).count(text) for text in texts] == [0, 0, 2]
    restore_backup(keystone, backup, overwrite=True)
    assert [repr(dump_memory(world)).count(text) for text in texts] == [0, 0, 2]


def test_an_address_that_is_only_on_their_merges_names_them_too(org, tmp_path):
    repo = Repo(tmp_path / "app")
    repo.pr("Ada Lovelace <ada@users.noreply.github.com>", ["x/f.py"])
    repo.git("checkout", "-qb", "side")
    repo.pr("ben", ["x/f.py"])
    repo.git("checkout", "-q", "main")
    title = "Merge pull request #7 from ben/side"
    repo.git("merge", "--no-ff", "-m", title, "side", author="Ada Lovelace <me@home.example>")
    sync_repos(org, repo)
    ask(org, "note_finding", text="write to ME@home.example")
    erase_person(Snapshot(org), Snapshot(org).directory.people["ada"])
    assert "home.example" not in repr(dump_memory(org))


def test_an_erasure_whose_sync_fails_says_what_is_left(world, cli):
    sync_failure = KeystoneError("The disk is full.")
    with patch("keystone_graph.ingest.erase.sync", side_effect=sync_failure):
        assert "still in the graph" in cli("erase", "ada", "--yes")[2]


def test_erased_text_leaves_the_databases_files(cli, world_repos, tmp_path, monkeypatch):
    def stored():
        return b"".join(path.read_bytes() for path in tmp_path.glob("home/db/appendonlydir/*"))

    monkeypatch.delenv("FALKORDB_URL")
    cli("sync", world_repos[0].path)
    cli("ask", "note lovelace: Qz7xKw")
    assert b"Qz7xKw" in stored()
    assert cli("erase", "ada", "--yes")[0] == 0
    assert (b"Qz7xKw" in stored(), b"Lovelace" in stored()) == (False, False)
