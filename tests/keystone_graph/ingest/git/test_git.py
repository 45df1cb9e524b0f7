"""Reading blobs gives those that are there, and downloads none."""

import hashlib

import pytest

from keystone_graph.ingest.git import git as module
from keystone_graph.ingest.git.git import Git, GitFailed, decode_blob
from tests.support.repos import Repo


@pytest.fixture(params=["sha1", "sha256"])
def partial(request, tmp_path, monkeypatch):
    """A clone that has the blob of the last commit alone, and the ids of all three."""
    monkeypatch.setenv("GIT_DEFAULT_HASH", request.param)
    repo = Repo(tmp_path / "app")
    repo.git("config", "uploadpack.allowFilter", "true")
    commits = [repo.commit("al", {"f": text}) for text in ("one", "two", "three")]
    repo.git("clone", "-q", "--filter=blob:none", f"file://{repo.path}", str(tmp_path / "clone"))
    return tmp_path / "clone", [repo.git("rev-parse", f"{commit}:f") for commit in commits]


@pytest.mark.parametrize("is_old_git", [False, True])
def test_a_partial_clone_gives_what_it_has_and_downloads_nothing(partial, monkeypatch, is_old_git):
    clone, ids = partial
    if is_old_git:
        monkeypatch.delitem(module._OFFLINE, "GIT_NO_LAZY_FETCH")
    git, packs = Git(clone), set(clone.glob(".git/objects/pack/*"))
    assert git.sizes(ids) == {ids[2]: 5}
    assert dict(git.blobs(ids)) == {ids[2]: b"three"}
    assert git.ask("cat-file", "blob", ids[0]) is None
    assert set(clone.glob(".git/objects/pack/*")) == packs


def test_a_worktree_of_a_partial_clone_finds_one_blob_among_many_that_are_missing(partial):
    clone, ids = partial
    Git(clone).run("worktree", "add", "../tree")
    unknown = [hashlib.sha256(b"%d" % n).hexdigest()[: len(ids[0])] for n in range(5000)]
    assert Git(clone.with_name("tree")).sizes([*unknown, *ids]) == {ids[2]: 5}


def test_a_large_blob_is_passed_over_and_those_after_it_are_read(tmp_path):
    repo = Repo(tmp_path / "app")
    git = Git(repo.path)
    files = git.files(repo.commit("al", {"a": "x\n" * 2_000_000, "b": "", "c": "c\n"}))
    ids = [files["a"], repo.git("rev-parse", "HEAD"), files["b"], files["c"]]
    assert list(git.blobs(ids)) == [(files["b"], b""), (files["c"], b"c\n")]


def test_a_failure_is_not_taken_for_missing_blobs(tmp_path):
    with pytest.raises(GitFailed, match="cannot change to"):
        Git(tmp_path / "gone").sizes(["0" * 40])


def test_line_ends_and_a_byte_order_mark_are_dropped():
    assert decode_blob(b"\xef\xbb\xbfa\r\nb\rc\n\xff") == "a\nb\nc\n\ufffd"
