"""A sync writes only what changed, and ends where a fresh one does."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

import pytest

from bench.servers import OutsideServer
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.settings import DAY, OrgSettings, Source
from keystone_graph.db import writers
from keystone_graph.db.database import Database
from keystone_graph.db.query import Query
from keystone_graph.db.writers import GraphWriter
from keystone_graph.ingest.builder import graph, publish, repo_input
from keystone_graph.ingest.builder.facts import load_facts
from keystone_graph.ingest.repos import cache, refresh
from keystone_graph.ingest.sync import sync
from tests.support.asking import ask, erase_from_org, shares, sync_repos
from tests.support.graphs import assert_as_fresh, everything_in
from tests.support.random_history import RandomHistory
from tests.support.repos import END, Repo


def say_who_is_who(org, rng):
    people = sorted(Snapshot(org).directory.people)
    with suppress(KeystoneError):  # as when they are known to be two
        match rng.choice(["same", "bot", "undo"]):
            case "same" if len(people) > 2:
                ask(org, "merge_people", people=rng.sample(people, 2))
            case "bot" if "ben" in people:
                ask(org, "mark_person", person="ben", standing="bot")
            case _:
                ask(org, "undo")


class Interrupted(BaseException):
    pass


def interrupt(*_, **__):
    raise Interrupted


STEPS = [
    (refresh, "read_tree"),
    (refresh, "save_repo_cache"),
    (graph, "summarise"),
    (repo_input, "save_facts"),
    (graph, "save_state"),
    (GraphWriter, "commit"),
    (publish, "swap_in"),
]


@pytest.mark.parametrize("seed", range(4))
def test_any_run_of_small_syncs_ends_equal_to_one_fresh_sync(
    org, tmp_path, written, monkeypatch, seed
):
    monkeypatch.setattr(cache, "MOST_BATCHES", 4)
    rng, updates = random.Random(seed), 0
    histories = [RandomHistory(tmp_path / name, rng) for name in ("app", "site")]
    sync_repos(org, histories[0].repo)
    for step in range(1, 13):
        history, swaps = rng.choices(histories, [3, 1])[0], written["swap"]
        for _ in range(rng.randint(1, 2)):
            history.act()
        if rng.random() < 0.15:
            with pytest.MonkeyPatch.context() as patch, suppress(Interrupted):
                patch.setattr(*rng.choice(STEPS), interrupt)
                sync_repos(org, history.repo)
        assert sync_repos(org, history.repo).failures == []
        if rng.random() < 0.25:
            say_who_is_who(org, rng)
        updates += written["swap"] == swaps
        if step % 3 == 0:
            assert_as_fresh(org)
    assert updates >= 8


def test_a_commit_writes_its_own_rows_however_much_time_has_passed(org, two_repos, written):
    two_repos[0].pr("al", ["x/new.py"])
    sync(org)
    del written["other"]
    assert +written == {":PR": 1, "TOUCHES": 1, ":File": 1, ":Module": 1, "KNOWS": 2}
    assert_as_fresh(org)


def test_a_move_reads_no_history_again(org, two_repos, written):
    two_repos[0].move("di", "x", "w")
    sync(org)
    assert (written["read"], written["swap"], shares(org, "w")["al"]) == (
        0,
        0,
        pytest.approx(1 / 1.4),
    )
    assert_as_fresh(org)


def test_a_merge_of_people_and_a_new_bot_leave_other_repositories_unread(
    org, two_repos, written, monkeypatch
):
    loaded = []
    monkeypatch.setattr(
        "keystone_graph.ingest.builder.repo_input.load_facts",
        lambda folder: loaded.append(folder) or load_facts(folder),
    )
    ask(org, "merge_people", people=["al", "Cy Roy"])
    assert shares(org, "y") == {"al": 1}
    sync(replace(org, settings=OrgSettings(bots=["ben"])))
    assert shares(org, "x") == {"al": 1}
    assert (written["read"], written["swap"], len(set(loaded))) == (0, 0, 1)


def test_a_repository_comes_and_goes_by_an_update(org, two_repos, written, tmp_path):
    before = everything_in(org.facts)
    (third := Repo(tmp_path / "third")).pr("ed", ["q/f.py"], days=15)
    sync_repos(org, third)
    assert shares(org, "q") == {"ed": 1}
    sync(org, forget=["third"])
    assert (written["swap"], everything_in(org.facts)) == (0, before)


@pytest.mark.parametrize("lost", ["built", "*/rows", "too much"])
def test_what_cannot_be_an_update_is_built_whole(org, two_repos, written, monkeypatch, lost):
    for path in org.folder.glob(lost):
        path.write_bytes(path.read_bytes()[:-9])
    monkeypatch.setattr(writers, "MOST_UPDATED_ROWS", 3 if lost == "too much" else 1000)
    two_repos[0].pr("al", ["x/new.py"])
    sync(org)
    assert written["swap"] == 1
    assert_as_fresh(org)


def test_two_machines_take_turns(org, two_repos, tmp_path):
    for turn, machine in enumerate([replace(org, home=tmp_path / "other"), org] * 2):
        two_repos[0].pr("ed", [f"x/{turn}.py"])
        assert sync(machine).rebuilt
    assert_as_fresh(org)


def test_an_update_lands_only_on_the_graph_that_it_was_made_for(
    org, two_repos, tmp_path, monkeypatch
):
    two_repos[0].pr("ed", ["x/new.py"])
    save, theirs = graph.GraphBuild.save, []

    def overtaken(build):
        monkeypatch.undo()
        other = publish.Publisher(
            replace(org, home=tmp_path), {one.key: one.cached for one in build.repos[:1]}, None
        )
        other.publish(None, lambda build: None)
        theirs.extend(everything_in(org.facts))
        save(build)

    monkeypatch.setattr(graph.GraphBuild, "save", overtaken)
    with pytest.raises(KeystoneError, match="took over"):
        sync(org)
    assert everything_in(org.facts) == theirs


def test_updates_survive_a_crash_of_the_server(org, two_repos, tmp_path):
    with OutsideServer(tmp_path / "server") as server, Database(tmp_path, server.url) as database:
        outside = replace(org, database=database, home=tmp_path)
        sync_repos(outside, *two_repos)
        for old, new in ("xw", "wv"):
            two_repos[0].move("di", old, new)
            two_repos[0].pr("ed", [f"{new}/f.py"], f"Fix {old}")
            sync(outside)
        before = everything_in(outside.facts)
        server.kill()
        server.start()
        assert everything_in(outside.facts) == before


def test_a_reader_sees_all_of_an_update_or_none(org, two_repos, written):
    count = """MATCH (m:Module {id: 'app:x'})<-[k:KNOWS]-()
        RETURN round(sum(k.share) * 1e6) AS shares, m.changes - indegree(m, 'TOUCHES') AS unseen"""

    def update():
        for turn in range(5):
            two_repos[0].pr(f"new{turn}", ["x/new.py"])
            sync(org)

    with ThreadPoolExecutor(1) as beside:
        updating = beside.submit(update)
        while not updating.done():
            assert org.facts.read(Query("", "", count)) == [{"shares": 1e6, "unseen": 0}]
            assert sum(shares(org, "x").values()) == pytest.approx(1)
    updating.result()
    assert (written["swap"], len(shares(org, "x"))) == (0, 7)


def test_an_erasure_by_an_update_leaves_what_a_fresh_sync_does(org, two_repos, written):
    two_repos[1].commit("di", ["z/a.py"], "Fix it\n\nCy Roy found that it was slow on Mondays.")
    sync(org)
    snapshot = Snapshot(org)
    erase_from_org(snapshot, snapshot.directory.people["Cy Roy"])
    assert (written["swap"], "Roy" in str(everything_in(org.facts))) == (0, False)
    assert_as_fresh(org)


def test_a_date_in_the_future_is_believed_once_it_has_come(org, two_repos):
    two_repos[0].pr("ed", ["x/new.py"], days=-5)
    sync(org)
    later = replace(org, clock=lambda: org.clock() + 10 * DAY)
    assert sync(later).build.as_of == org.clock() + 5 * DAY
    assert_as_fresh(later)


def test_an_interrupted_look_at_an_earlier_day_leaves_nothing_of_it(org, two_repos, monkeypatch):
    two_repos[0].commit("al", {"x/uses.py": "import y.used", "y/used.py": ""})
    assert sync(org).build.dependencies == 1
    with monkeypatch.context() as patch, suppress(Interrupted):
        patch.setattr(refresh, "save_repo_cache", interrupt)
        sync(org, as_of=END.date() - timedelta(12))
    two_repos[1].pr("di", ["z/new.py"])
    assert sync(org).build.dependencies == 1


def test_a_partial_clone_that_gains_blobs_is_read_again(org, two_repos, tmp_path):
    app, clone = two_repos[0], str(tmp_path / "partial")
    app.pr("al", ["x/11.py"])
    app.git("config", "uploadpack.allowFilter", "true")
    app.git("clone", "-q", "--filter=blob:none", "--no-checkout", f"file://{app.path}", clone)
    org = replace(org, name="partial")
    assert sync(org, [Source(location=clone)]).build.texts == 0
    app.git("-C", clone, "checkout", "-q", "main")
    report = sync(org)
    assert ("partial clone" in report.notes[0], report.build.texts) == (True, 1)
    assert_as_fresh(org)
