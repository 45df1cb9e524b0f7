import time

import pytest

from tests.support.forges import OnGitHub, OnGitLab
from tests.support.gitea import OnGitea, gitea_server
from tests.support.github import FakeGitHub
from tests.support.gitlab import GitLab


@pytest.fixture
def no_pauses(monkeypatch):
    monkeypatch.setattr("keystone_graph.connectors.forges.forge.sleep", lambda _: None)


@pytest.fixture
def on_github(tmp_path):
    with FakeGitHub() as github:
        yield OnGitHub(github, tmp_path / "github")


@pytest.fixture
def on_gitlab(tmp_path, no_pauses):
    with GitLab(tmp_path / "gitlab") as gitlab:
        yield OnGitLab(gitlab)


@pytest.fixture(scope="session")
def gitea():
    with gitea_server() as client:
        yield client


@pytest.fixture
def on_gitea(gitea, clock, no_pauses):
    clock.now = time.time()
    return OnGitea(gitea)
