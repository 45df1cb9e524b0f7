import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.settings import Source
from keystone_graph.ingest.sync import sync
from tests.support.asking import ask, erase_from_org, result, shares, sync_repos
from tests.support.graphs import assert_as_fresh
from tests.support.repos import END, Repo

KNOWLEDGE = """
    MATCH (p)-[k:KNOWS]->(m)
    RETURN p.id, p.active, m.id, m.changes, round(k.score * 1e9), k.authored, k.reviewed
    ORDER BY p.id, m.id
"""


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "app")
    repo.pr("al", ["x/f"], days=10)
    return repo


def knowledge(org):
    return org.database.command("GRAPH.RO_QUERY", org.facts.name, KNOWLEDGE)[1]


def first_link(org):
    return ask(org, "who_knows", topic="x").people[0].evidence[0].url


def test_clones_bare_clones_and_urls_give_the_same_graph(keystone, repo, tmp_path):
    bare = tmp_path / "bare" / "app.git"
    repo.git("clone", "-q", "--bare", ".", str(bare))
    orgs = [keystone.org(name) for name in "abc"]
    for org, location in zip(orgs, (repo.path, bare, f"file://{bare}"), strict=True):
        sync(org, [Source(location=str(location))])
    assert knowledge(orgs[0]) == knowledge(orgs[1]) == knowledge(orgs[2]) != []
    assert keystone.org_names() == ["a", "b", "c"]


def test_links_come_from_the_remote_or_a_web_address_and_are_never_invented(org, repo):
    sync_repos(org, repo)
    assert first_link(org) is None
    repo.git("remote", "add", "origin", "https://me:secret@git.example.com/acme/app.git")
    sync(org)
    assert first_link(org) == "https://git.example.com/acme/app/pull/1"
    sync(org, [Source(location=str(repo.path), web_url="https://gitlab.com/acme/app")])
    sync_repos(org, repo)
    assert first_link(org) == "https://gitlab.com/acme/app/-/merge_requests/1"


def test_the_default_branch_is_read_whatever_is_checked_out(org, repo):
    repo.git("checkout", "-qb", "HEAD-of-a-feature")
    repo.pr("ben", ["x/f"])
    sync_repos(org, repo)
    assert shares(org, "x") == {"al": 1}


def test_nothing_new_builds_nothing_and_a_force_push_is_followed(org, repo):
    repo.pr("ben", ["x/f"], days=10)
    sync(org, [Source(location=f"file://{repo.path}")])
    assert not sync(org).rebuilt
    repo.git("reset", "-q", "--hard", "HEAD~")
    repo.pr("cy", ["x/f"], days=10)
    assert sync(org).rebuilt
    assert shares(org, "x") == {"al": 0.5, "cy": 0.5}


def test_a_failing_repository_keeps_its_data_and_is_called_stale(org, repo, tmp_path, clock):
    other = Repo(tmp_path / "other")
    other.pr("ben", ["y/f"])
    sync_repos(org, repo, other)
    shutil.rmtree(repo.path)
    other.pr("cy", ["y/f"])
    clock.now += 3 * 86_400
    report = sync(org)
    assert "is not a folder" in report.failures[0]
    assert (shares(org, "x"), set(shares(org, "y"))) == ({"al": 1}, {"ben", "cy"})
    assert result(org, "overview").basis.stale == {"app": END.date()}
    assert not sync(org, forget=["app"]).failures
    assert ask(org, "overview").repos == ["other"]


@pytest.mark.parametrize("beside_a_bots", [False, True])
def test_the_last_history_can_be_forgotten(cli, org, repo, tmp_path, beside_a_bots):
    bots = Repo(tmp_path / "bots")
    bots.pr("dependabot[bot]", ["y/f"])
    sync_repos(org, repo, *[bots][:beside_a_bots])
    code, said, _ = cli("sync", "--forget", "app")
    assert (code, "No history is left" in said) == (0, True)
    assert "has not read any history of acme" in "".join(cli("ask", "overview")[1:])
    assert cli("sync")[0] == 1
    assert cli("sync", repo.path)[0] == 0
    assert "app" in ask(org, "overview").repos


def test_the_last_source_can_be_taken_out_of_the_settings(cli, repo, tmp_path):
    for sources, expected in ((f'"{repo.path}"', "Synced"), ("", "No history is left")):
        (tmp_path / "keystone.toml").write_text(f"[orgs.acme]\nsources = [{sources}]\n")
        assert expected in cli("sync")[1]


def test_bad_sources_change_nothing(org, repo, tmp_path):
    sync_repos(org, repo)
    before = Snapshot(org).build
    (tmp_path / "plain").mkdir()
    bad = {
        tmp_path / "plain": "not a git repository",
        tmp_path / "missing": "not a folder",
        repo.path / "x": "inside a repository",
        Repo(tmp_path / "empty").path: "has no commits",
        f"file://{tmp_path}/empty": "has no commits",
        f"file://{tmp_path}/missing": "Cannot fetch",
        "acme/*": "GITHUB_TOKEN",
    }
    for location, message in bad.items():
        with pytest.raises(KeystoneError, match=message):
            sync(org, [Source(location=str(location))])
    assert Snapshot(org).build == before
    assert not sync(org).failures


def test_one_repository_twice_counts_once_and_namesakes_are_told_apart(org, repo, tmp_path):
    namesake = Repo(tmp_path / "elsewhere" / "app")
    namesake.pr("ben", ["y/f"])
    sync_repos(org, repo)
    sync(org, [Source(location=f"file://{repo.path}"), Source(location=str(namesake.path))])
    first, second = ask(org, "overview").repos
    assert (first, second[:4], Snapshot(org).build.changes) == ("app", "app-", 2)


def test_as_of_sees_nothing_from_later(org, repo):
    repo.move("ben", "x", "y", days=2)
    repo.commit("Al Later <al@users.noreply.github.com>", ["y/f"], days=1)
    day = END.date() - timedelta(5)
    sync_repos(org, repo, as_of=day)
    snapshot = Snapshot(org)
    assert (snapshot.as_of, snapshot.today, list(snapshot.directory.modules)) == (
        day,
        day,
        ["app:x"],
    )
    assert [person.name for person in snapshot.directory.people.values()] == ["Al"]
    sync(org)
    assert list(Snapshot(org).directory.modules) == ["app:y"]
    with pytest.raises(KeystoneError, match="no usable history"):
        sync(org, as_of=day - timedelta(100))


def test_an_erased_person_stays_out(org, repo):
    repo.commit("Ben Ode <ben@corp.example>", ["x/f"], days=10)
    sync_repos(org, repo)
    ask(org, "note_finding", text="Ben Ode knows x")
    snapshot = Snapshot(org)
    erase_from_org(snapshot, snapshot.directory.people["Ben Ode"])
    repo.commit("B. Ode <ben@corp.example>", ["x/f"])
    sync(org)
    assert shares(org, "x") == pytest.approx({"al": 1 / 3}, abs=0.01)  # the rest is nobody's
    for graph in (org.facts, org.memory):
        assert "Ode" not in str(
            org.database.command("GRAPH.RO_QUERY", graph.name, "MATCH (n) RETURN n")
        )


def test_two_syncs_at_once_both_land(org, repo, tmp_path):
    other = Repo(tmp_path / "other")
    other.pr("ben", ["y/f"])
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda one: sync_repos(org, one), (repo, other)))
    assert ask(org, "overview").repos == ["app", "other"]


KILLED_AT_COMMAND = """
import itertools, os, signal, sys
from pathlib import Path
from keystone_graph.memory.org import Org
from keystone_graph.db.database import Database
from keystone_graph.ingest.sync import sync

home = Path(os.environ["KEYSTONE_HOME"])
org = Org("acme", Database(home, os.environ["FALKORDB_URL"]), home)
for line in sys.stdin:
    if not (child := os.fork()):
        sent, send = itertools.count(), Database.send
        def dying(*args, **options):
            if next(sent) == int(line):
                os.kill(os.getpid(), signal.SIGKILL)
            return send(*args, **options)
        Database.send = dying
        sync(org)
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""


@pytest.mark.parametrize("is_whole", [False, True])
def test_a_sync_killed_at_any_command_leaves_the_old_graph_or_the_new(
    org, repo, tmp_path, is_whole
):
    sync_repos(org, repo)
    if is_whole:
        (org.folder / "built").unlink()
    shutil.copytree(org.folder, tmp_path / "before")
    ask(org, "note_finding", text="x is fine")
    repo.pr("ben", ["x/f"], days=10)
    seen, code, command = [], None, 0
    with subprocess.Popen(
        [sys.executable, "-c", KILLED_AT_COMMAND], stdin=-1, stdout=-1, text=True
    ) as killer:
        while code != 0:
            shutil.rmtree(org.folder)  # or a kill after the save would make all later syncs whole
            shutil.copytree(tmp_path / "before", org.folder)
            print(command, file=killer.stdin, flush=True)
            code, command = int(killer.stdout.readline()), command + 1
            assert code in (0, -signal.SIGKILL)
            seen.append(shares(org, "x"))
    old, new = {"al": 1}, {"al": 0.5, "ben": 0.5}
    assert seen.count(old) > 20
    assert seen == [old] * seen.count(old) + [new] * seen.count(new)
    assert ask(org, "recall").notes[0].text == "x is fine"
    assert org.database.graph_names() == ["ks_acme", "ksmem_acme"]
    assert_as_fresh(org)
