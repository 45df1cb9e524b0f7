"""A worker process parses what this one would, and only where that pays."""

import os
import subprocess
import sys

import pytest
from msgspec.msgpack import encode

from keystone_graph.ingest.git.git import Git, GitFailed
from keystone_graph.ingest.repos import blobs
from keystone_graph.ingest.repos.blobs import Wanted, parse_blobs
from tests.support.repos import Repo

FILES = {
    "a.py": "import b\n# HACK: this sleep only hides the race with the vendor\n",
    "README.md": "You must run the tests before every release, since nothing else checks them. "
    * 2,
}


@pytest.fixture
def job(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    repo = Repo(tmp_path / "app")
    git = Git(repo.path)
    code, text = ({path: git.files(repo.commit("al", FILES))[path]} for path in FILES)
    return git, Wanted(code, code, text, text)


def much():
    return dict.fromkeys(FILES, blobs.WORKER_BYTES)


def test_only_much_goes_to_a_worker_which_finds_the_same(job, monkeypatch, tmp_path):
    with monkeypatch.context() as patch:
        patch.delattr(blobs, "_in_a_worker")
        here = parse_blobs(*job, dict.fromkeys(FILES, 100))
    assert all((here.facts, here.comments, here.documents, here.prose))
    (tmp_path / "msgspec.py").write_text("raise SystemExit")  # in the current folder
    monkeypatch.setattr(sys, "path", [one for one in sys.path if one])
    monkeypatch.delattr(blobs, "_parse")
    assert parse_blobs(*job, much()) == here


@pytest.mark.parametrize("program", ["/no/such/python", "false"])
def test_without_a_worker_this_process_parses(job, monkeypatch, program):
    monkeypatch.setattr(sys, "executable", program)
    assert [*parse_blobs(*job, much()).prose] == ["README.md"]


def test_a_fault_in_the_repository_is_told_in_its_own_words(job):
    git, _ = job
    with pytest.raises(GitFailed, match="went missing"):
        parse_blobs(git, Wanted({"a.py": "1" * 40}), much())


def test_a_worker_ends_when_its_parent_is_gone(job):
    git, wanted = job
    busy = f"""if True:
        import sys, threading, {blobs.__name__} as blobs
        blobs._parse = lambda *_: threading.Event().wait()
        blobs._work(*sys.argv[1:])
    """
    request = encode(wanted)
    command = [sys.executable, "-c", busy, git.path, str(len(request))]
    done = subprocess.run(command, input=request, capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (1, b"")
