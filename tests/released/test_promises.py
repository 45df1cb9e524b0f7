"""What each release offered still works, and what it stored still opens."""

import json
import re
import tarfile
from pathlib import Path

import pytest

from bot.app import KeystoneApp
from bot.settings import load_settings
from keystone_graph.db.schema import MEMORY_LABELS, Erasure
from keystone_graph.db.scratch import swap_in
from keystone_graph.ingest.builder import publish
from keystone_graph.memory.backup import dump_memory
from keystone_graph.memory.deliveries import deliveries
from tests.released.interface import interface
from tests.released.record import LAST_DAY, served_from

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/interface.txt"))
REFITTED = {"successors", "best_placed"}  # who is named moves with the ranking's weights
# A part of some lines of an interface, and the changelog's words for it.
BROKEN_ON_PURPOSE = {
    "setting access.private_people defaults to false": "private_people = false",
    "setting agent.max_steps defaults to 6": "`max_steps = 6`",
    "setting agent.max_tokens defaults to 100000": "`max_tokens = 100000`",
    "setting agent.seconds defaults to 40": "`seconds = 40`",
    " restore_plan": "`restore_plan`",
}


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def old_home(release, tmp_path, monkeypatch):
    """The release's data folder, with its repository's address served from a copy of its clone."""
    for folder in ("old", "remote"):
        with tarfile.open(release / "home.tar.gz") as archive:
            archive.extractall(tmp_path / folder, filter="data")
    (clone,) = (tmp_path / "remote").glob("orgs/*/*/clone")
    (clone / "HEAD").write_text("ref: refs/heads/fetched\n")
    for name, value in served_from(clone).items():
        monkeypatch.setenv(name, value)
    return tmp_path / "old"


@pytest.fixture
def upgraded(cli, old_home, monkeypatch):
    """The command line, on that folder and its embedded server."""
    monkeypatch.delenv("FALKORDB_URL")
    monkeypatch.setenv("KEYSTONE_HOME", str(old_home))
    return cli


def lost(then, now, path=""):
    """Where an old answer is not within the new one. A field may have been added."""
    if isinstance(then, dict) and isinstance(now, dict):
        kept = [key for key in then if not (key in REFITTED and key in now)]
        return [at for key in kept for at in lost(then[key], now.get(key), f"{path}.{key}")]
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        if path.endswith(".modules") and all(
            isinstance(row, dict) for row in then
        ):  # in the order of their loss
            then, now = (sorted(one, key=lambda row: row["module"]) for one in (then, now))
        return [at for pair in zip(then, now, strict=True) for at in lost(*pair, f"{path}[]")]
    same = now == (pytest.approx(then) if isinstance(then, float) else then)
    return [] if same else [f"{path}: {then} became {now}"]


def data_of(cli, text):
    code, output, errors = cli("ask", text, "--json")
    assert code == 0, errors
    return json.loads(output)["results"][0]["data"]


def assert_whole(cli, release):
    backup = json.loads((release / "backup.json").read_text())["content"]
    entries = [json.loads(line) for line in cli("audit", "--json", "--last", 0)[1].splitlines()]
    recorded = [json.loads(line.partition(" ")[2]) for line in backup["audit"]]
    assert lost(recorded, entries[: len(recorded)]) == []
    for text, then in json.loads((release / "answers.json").read_text()).items():
        assert lost(then, data_of(cli, text), text) == []
    digests = {one["subscription"]["to"]: one for one in data_of(cli, "digest")["running"]}
    assert digests["C0ENG"]["plans"] == ["P1"]
    assert digests["C0LEADS"]["subscription"]["schedule"]["timezone"] == "Europe/Berlin"
    successors = {one["person"] for one in data_of(cli, "successors ben ui")["candidates"]}
    assert successors == {"cy", "dee"}  # Ada is leaving, and Eve is away


def test_everything_that_it_offered_is_still_there(release):
    offered = (release / "interface.txt").read_text("utf-8").splitlines()
    assert len(offered) > 1000
    changelog = (Path(__file__).parents[2] / "CHANGELOG.md").read_text("utf-8")
    parts = [part for part, words in BROKEN_ON_PURPOSE.items() if words in changelog]
    told = {line for line in offered if any(part in line for part in parts)}
    assert sorted(set(offered) - set(interface()) - told) == []


def test_its_data_folder_opens_whole_during_and_after_a_sync(upgraded, release, monkeypatch):
    def ask_then_swap(*graphs):
        assert_whole(upgraded, release)
        asked_meanwhile.append(swap_in(*graphs))

    asked_meanwhile = []
    monkeypatch.setattr(publish, "swap_in", ask_then_swap)
    assert upgraded("sync", "--as-of", LAST_DAY)[0] == 0
    assert asked_meanwhile
    assert_whole(upgraded, release)
    checks = json.loads(upgraded("doctor", "--json")[1])
    assert [one["status"] for one in checks if one["topic"] == "audit"] == ["ok"]


def test_its_graph_is_searched_before_any_sync(upgraded):
    assert data_of(upgraded, "who change")["matched_changes"] > 10


def test_its_backup_restores_whole_onto_a_server(cli, old_home, release):
    code, _, errors = cli("restore", release / "backup.json")
    assert code == 0, errors
    assert_whole(cli, release)


def test_a_person_is_erased_from_its_records_as_the_schema_says(upgraded):
    def labels_naming(person):
        with KeystoneApp(load_settings()) as keystone:
            org = keystone.org()
            org.memory.exists()  # opening it migrates it
            nodes = dump_memory(org).nodes
        quoted = (f"'{person}'", f'"{person}"', f'"{person}\\')
        return {one.labels[0] for one in nodes if any(q in repr(one.properties) for q in quoted)}

    for person in ("ben", "ada"):
        labels = labels_naming(person)
        assert labels
        assert Erasure.KEPT not in {MEMORY_LABELS[label].erasure for label in labels}
        assert upgraded("erase", person, "--yes")[0] == 0
        assert labels_naming(person) == set()
        trail = upgraded("audit", "--last", 0)[1]
        assert not re.search(rf"(?i)\b(u0)?{person}\b", trail)
        checks = json.loads(upgraded("doctor", "--json")[1])
        assert [one["status"] for one in checks if one["topic"] == "audit"] == ["ok"]
    notes = [one["text"] for one in data_of(upgraded, "recall")["notes"]]
    assert "Ada rotates the keys of app:vault by hand" in notes
    assert upgraded("erase", "ada", "--yes", "--confirm", "Ada")[0] == 0
    assert "[erased] rotates the keys of app:vault by hand" in upgraded("ask", "recall")[1]


@pytest.mark.parametrize("release", RELEASES[1:2], ids=lambda folder: folder.name)
def test_its_changes_can_still_be_taken_back(upgraded, old_home):
    undone = [upgraded("ask", "undo")[1] for _ in range(20)]
    assert len(list(old_home.glob("backups/auto-*"))) == 1  # from before the migration
    refused = [" ".join(said.split()) for said in undone if "Undone" not in said]
    (second_answer,) = refused  # nor could that release take it back
    assert "cannot be taken back: Q1 is answered" in second_answer
    plan, then = data_of(upgraded, "plans P1"), "2025-09-30"
    assert (plan["due"], "app:ui" in str(plan["modules"])) == (then, False)
    assert "not linked" in upgraded("ask", "link for U0CY")[1].replace(
        "no longer linked", "not linked"
    )


def test_a_reply_finds_the_question_that_it_was_sent(upgraded, release):
    with KeystoneApp(load_settings()) as keystone:
        sent = deliveries(keystone.org().store).values()
    asked = {(one.key, one.kind, one.question) for one in sent if one.question}
    assert asked == {(key, *key.split(":")[:1], int(key.split(":")[1])) for key, _, _ in asked}
    assert bool(asked) == (release.name != "0.1.0")


def test_its_handover_goes_on_to_a_summary(upgraded):
    def tasks():
        modules = data_of(upgraded, "plans P1")["modules"]
        return [task["task"] for module in modules for task in module["tasks"]]

    def done():
        said = " ".join(upgraded("ask", "summary P1")[1].split())
        assert "Handover from Ada" in said
        return int(re.search(r"(\d+) of \d+ tasks done", said)[1])

    planned, done_before = tasks(), done()
    for text in ("announce P1", f"done {planned[-1]}"):
        code, _, errors = upgraded("ask", text)
        assert code == 0, errors
    assert (tasks(), done()) == (planned, done_before + 1)
