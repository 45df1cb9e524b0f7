"""Which branch is read: the one that git or the forge names, or else a question."""

import shlex
import subprocess

import pytest
from msgspec.structs import replace

from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.settings import Source
from keystone_graph.ingest.git.clones import branch_to_read, open_clone
from keystone_graph.ingest.git.remotes import Remote
from keystone_graph.ingest.repos.cache import load_repo_cache, save_repo_cache
from keystone_graph.ingest.sync import sync
from tests.support.asking import shares
from tests.support.repos import Repo

STRAY = "update-ref refs/remotes/origin/old-topic old-topic"
STRAYS = f"{STRAY}; update-ref refs/remotes/origin/wip topic"
TRACK = "config remote.origin.fetch +refs/heads/*:refs/remotes/origin/*"
NO_HEAD = "remote set-head origin -d"


@pytest.fixture
def remote(tmp_path):
    """old-topic is far behind main, and topic is ahead of it."""
    remote = Repo(tmp_path / "app")
    remote.pr("al", ["x/f"], days=540)
    remote.git("branch", "old-topic")
    remote.pr("ben", ["x/f"], days=1)
    remote.git("checkout", "-qb", "topic")
    remote.pr("cy", ["x/f"])
    remote.git("checkout", "-q", "main")
    return remote


def clone(remote, options, commands=""):
    path = remote.path.with_name("copy")
    remote.git("clone", "-q", *options.split(), str(remote.path), str(path))
    run(remote, path, commands)
    return path


def run(repo, path, commands):
    for command in filter(None, commands.split(";")):
        repo.git("-C", str(path), *command.split())


def read(path, hosted=None):
    return branch_to_read(open_clone(path), None, hosted)


def cure(path, hosted=None, branch="main"):
    with pytest.raises(KeystoneError, match="--branch") as question:
        read(path, hosted)
    command = str(question.value).partition("run: ")[2].replace("BRANCH", branch)
    subprocess.run(shlex.split(command), check=True, capture_output=True)


@pytest.mark.parametrize(
    ("options", "commands"),
    [
        ("--mirror", STRAY),
        ("--bare", STRAYS),
        ("--bare", f"{STRAY}; {TRACK}"),
        ("--mirror", "update-ref refs/remotes/origin/main topic"),
        (
            "--mirror",
            f"{STRAY}; symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/old-topic",
        ),
        ("--mirror", "update-ref refs/heads/HEAD old-topic"),
        ("--mirror", "update-ref --no-deref HEAD topic"),
        ("--mirror", "symbolic-ref HEAD refs/heads/unborn"),
        ("--bare", f"{TRACK}; fetch; update-ref refs/heads/main old-topic"),
        ("--branch topic", ""),
        ("--branch topic", NO_HEAD),
        ("", "checkout --detach origin/topic"),
        ("", "checkout --orphan unborn"),
        ("", "branch master origin/topic; checkout master"),
        ("", "reset --hard origin/old-topic; commit --allow-empty -m Unpushed"),
        ("", "remote set-branches origin topic old-topic; checkout topic; fetch"),
        ("-o work -b topic", "remote add backup ../elsewhere; branch master topic"),
        ("", "remote remove origin; branch master HEAD~"),
    ],
)
def test_the_default_branch_is_read(remote, options, commands):
    path = clone(remote, options, commands)
    assert read(path) == ("main", remote.git("rev-parse", "main"))


@pytest.mark.parametrize("options", ["--mirror", ""])
def test_a_worktree_reads_its_repositorys_default_branch(remote, tmp_path, options):
    remote.git("checkout", "-q", "old-topic")
    clone(remote, options, "worktree add ../tree topic")
    assert read(tmp_path / "tree").name == "old-topic"


def test_a_fork_that_lags_is_read_as_far_as_its_upstream(remote):
    lag = "update-ref refs/remotes/origin/main origin/old-topic; reset --hard origin/main"
    path = clone(remote, "", f"remote add upstream file://{remote.path}; fetch upstream; {lag}")
    assert read(path) == ("main", remote.git("rev-parse", "main"))


@pytest.mark.parametrize("options", ["--mirror", ""])
def test_where_several_could_continue_a_branch_that_is_gone_the_cure_works(remote, options):
    path = clone(remote, options)
    remote.git("branch", "-m", "stable")
    run(remote, path, "fetch")
    cure(path, branch="stable")
    assert read(path).name == "stable"


def test_a_master_that_was_left_behind_is_asked_about(remote):
    remote.git("checkout", "-qb", "master", "old-topic")
    path = clone(remote, "")
    assert read(path).name == "master"
    remote.git("checkout", "-q", "main")
    run(remote, path, "fetch")
    cure(path)
    assert read(path).name == "main"


def test_a_repository_with_no_remote_and_no_usual_name_is_asked_about(remote):
    remote.git("branch", "-m", "stable")
    cure(remote.path, branch="stable")
    assert read(remote.path).name == "stable"


def test_a_clone_of_one_topic_is_asked_about(remote):
    path = clone(remote, "--single-branch --branch topic")
    with pytest.raises(KeystoneError, match="only some branches, such as topic"):
        read(path)
    cure(path, hosted="main")
    assert read(path, "main") == ("main", remote.git("rev-parse", "main"))


def test_a_url_gives_the_branch_that_its_head_names(remote, tmp_path):
    path = clone(remote, "--mirror", f"{STRAYS}; update-ref refs/heads/HEAD old-topic")
    served = Remote(f"file://{path}", None, tmp_path / "kept")
    assert (served.fetch(served.head()), served.branch) == (remote.git("rev-parse", "main"), "main")


def test_a_cache_of_the_wrong_branch_is_put_right_and_the_sync_names_the_branch(remote, org, cli):
    source = Source(location=str(clone(remote, "--mirror", STRAY)))
    sync(org, [source.model_copy(update={"branch": "old-topic"})])
    assert shares(org, "x") == {"al": 1}
    (folder,) = org.folder.glob("*/")
    wrong = load_repo_cache(folder)
    state = wrong.clone_state.replace("old-topic", "None")
    save_repo_cache(folder, replace(wrong, branch=None, head_at=None, clone_state=state))
    org.database.command("GRAPH.QUERY", org.memory.name, "MATCH (s:Source) DELETE s")
    assert "copy (main, 29 Jun 2025): 2 PRs" in cli("sync", source.location)[1]
    assert set(shares(org, "x")) == {"al", "ben"}
