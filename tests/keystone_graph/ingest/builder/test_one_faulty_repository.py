"""One repository's fault holds up no other, and leaves no wrong answer."""

import shutil
from dataclasses import replace
from datetime import timedelta

import pytest

from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.settings import OrgSettings
from keystone_graph.ingest.builder import facts, graph
from keystone_graph.ingest.builder.facts import load_facts
from keystone_graph.ingest.sync import sync
from tests.support.asking import ask, shares, sync_repos
from tests.support.graphs import assert_as_fresh
from tests.support.repos import END, Repo


@pytest.mark.parametrize("step", [(facts, "facts_of"), (graph, "summarise")])
def test_one_repositorys_fault_holds_up_no_other(org, two_repos, monkeypatch, step):
    real = getattr(*step)
    tips = [
        repo.commit("ed", [f"{name}/new.py"]) for repo, name in zip(two_repos, "xz", strict=True)
    ]

    def failing(*args):
        tip = args[2].tip if step[0] is facts else args[0].knowledge.facts.tip
        return 1 / 0 if tip == tips[0] else real(*args)

    monkeypatch.setattr(*step, failing)
    for _ in range(2):
        (failure,) = sync(org).failures
        assert failure.startswith("app could not be read (ZeroDivisionError")
    assert ("ed" in shares(org, "x"), "ed" in shares(org, "z")) == (False, True)
    assert [*Snapshot(org).stale_repos()] == ["app"]
    monkeypatch.undo()
    assert (sync(org).failures, "ed" in shares(org, "x"), Snapshot(org).stale_repos()) == (
        [],
        True,
        {},
    )


def test_saved_facts_that_are_damaged_are_made_anew(org, two_repos):
    for folder in org.folder.glob("*/"):
        saved = load_facts(folder)
        saved.history.paths.clear()
        facts.save_facts(folder, saved)
    two_repos[0].pr("ed", ["x/new.py"])
    assert sync(org).failures == []
    assert_as_fresh(org)


def test_commits_that_are_lost_from_the_disk_are_read_again(org, two_repos):
    for batch in org.folder.glob("*/commits-*"):
        batch.write_bytes(b"")
    changed = replace(org, settings=OrgSettings(modules=["app:x"]))
    (failure,) = sync(changed).failures
    assert failure.endswith("is missing or damaged. Sync again.")
    assert sync(changed).failures == []
    assert_as_fresh(changed)


def test_a_first_sync_goes_on_without_a_faulty_repository(org, tmp_path, monkeypatch):
    repos = [Repo(tmp_path / name) for name in ("app", "site")]
    real = graph.write_repo
    for repo in repos:
        repo.pr("al", ["x/f.py"])
    monkeypatch.setattr(
        graph, "write_repo", lambda *args: 1 / 0 if args[1].name == "site" else real(*args)
    )
    report = sync_repos(org, *repos)
    assert ([one.name for one in report.build.repos], len(report.failures)) == (["app"], 1)


def fail_for(monkeypatch, name):
    real = facts.facts_of
    monkeypatch.setattr(facts, "facts_of", lambda *args: 1 / 0 if args[0] == name else real(*args))


def test_no_repository_vanishes_because_a_fresher_copy_is_faulty(
    org, two_repos, tmp_path, monkeypatch
):
    shutil.copytree(two_repos[0].path, tmp_path / "copy" / "app")
    two_repos[0].path = tmp_path / "copy" / "app"
    two_repos[0].pr("ed", ["x/new.py"])
    fail_for(monkeypatch, "app")
    with pytest.raises(KeystoneError, match="The graph stays as it was"):
        sync_repos(org, two_repos[0])
    assert ask(org, "overview").repos == ["app", "site"]


def test_todays_facts_never_stand_in_for_an_earlier_days(org, two_repos, monkeypatch):
    fail_for(monkeypatch, "app")
    with pytest.raises(KeystoneError, match="The graph stays as it was"):
        sync(org, as_of=END.date() - timedelta(15))
