import os
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from bot.app import KeystoneApp
from bot.cli.app import main
from bot.settings import Config, Environment, Settings
from keystone_graph.db.database import Database
from tests.support.asking import sync_repos
from tests.support.graphs import empty
from tests.support.repos import END
from tests.support.team import Team, build_team
from tests.support.world import build_world

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _clean_environment(monkeypatch, tmp_path):
    """No test sees the developer's tokens, settings or data."""
    for name in os.environ:
        if name.lower() in Environment.model_fields:
            monkeypatch.delenv(name)
    monkeypatch.setenv("KEYSTONE_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent.parent))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One embedded FalkorDB for the whole run; yields its URL."""
    with Database(tmp_path_factory.mktemp("server")) as database:
        yield "unix://" + database.command("CONFIG GET", "unixsocket")["unixsocket"]


@pytest.fixture(scope="session")
def world_repos(tmp_path_factory):
    """Shared, so never change them."""
    return build_world(tmp_path_factory.mktemp("world"))


@pytest.fixture
def clock():
    """Call it for the time; set `.now` to move it."""

    def read():
        return read.now

    read.now = END.timestamp()
    return read


@pytest.fixture
def make_keystone(server, tmp_path, monkeypatch, clock):
    """`make_keystone({"access": {...}}, slack_bot_token=...)`, on a database that starts empty.

    Several in one test share it, as replicas do, and so does the command line.
    """
    monkeypatch.setenv("FALKORDB_URL", server)
    with Database(tmp_path, server) as database:
        empty(database)
    with ExitStack() as opened:
        yield lambda config=None, **env: opened.enter_context(
            KeystoneApp(Settings(Environment(**env), Config(**config or {})), clock)
        )


@pytest.fixture
def keystone(make_keystone):
    return make_keystone()


@pytest.fixture
def org(keystone):
    """The organisation "acme", not synced yet."""
    return keystone.org("acme")


@pytest.fixture
def world(org, world_repos):
    """The organisation "acme", holding the history of tests/support/world.py."""
    sync_repos(org, *world_repos)
    return org


@pytest.fixture
def cli(make_keystone, capsys):
    """Runs the command line in this process; gives its exit code, output and errors."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return stopped.value.code, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def team_repo(tmp_path_factory):
    return build_team(tmp_path_factory.mktemp("team"))


@pytest.fixture
def team(org, clock, team_repo, tmp_path):
    return Team(org, clock, team_repo, tmp_path)
