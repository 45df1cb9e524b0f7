import socket
from pathlib import Path

import pytest

from bot.cli.demo_setup import temporary_keystone
from keystone_graph.base.errors import DatabaseDown, KeystoneError
from keystone_graph.db import database
from tests.support.asking import ask, sync_repos


def keys(keystone):
    return sorted(keystone.database.command("KEYS", "*"))


def test_the_story_is_told_without_the_users_data_keys_or_network(
    cli, world, keystone, monkeypatch, tmp_path
):
    before, connect, families = keys(keystone), socket.socket.connect, set()

    def only_local(self, address):
        families.add(self.family)
        assert self.family == socket.AF_UNIX
        return connect(self, address)

    monkeypatch.setattr(socket.socket, "connect", only_local)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-ant-made-up")
    monkeypatch.setenv("GITHUB_TOKEN", "ghp_madeUp")
    Path("keystone.toml").write_text("not TOML")

    code, out, err = cli("demo", "--keep", "kept")
    assert (code, err, families) == (0, "", {socket.AF_UNIX})
    beats = ["made up", " most", "orphaned", "depend on", "Handover of", "Start a handover"]
    beats += ["Plan for", "Your handover", "1 duty added", "Knowledge-sharing plan", "Q1 is kept"]
    beats += ["Q1 is confirmed", "1 answer approved", "CODEOWNERS\n+ /", "Announced", "digest: "]
    beats += ["1 stalled", "🟠 Late", "[Nudge]", "✅ Done", "New risks", "PRs to learn from"]
    beats += ["Lock the account", "✓ Confirmed", "1 page from 1 answer", "Written down"]
    rest = out
    for beat in beats:
        assert beat in rest
        rest = rest.partition(beat)[2]
    assert keys(keystone) == before
    assert {path.name for path in tmp_path.iterdir()} == {"home", "kept", "keystone.toml"}

    Path("keystone.toml").unlink()
    monkeypatch.setenv("KEYSTONE_HOME", "kept")
    monkeypatch.setenv("FALKORDB_URL", "")
    assert "1 stalled" in cli("digest")[1]
    assert "not empty" in cli("demo", "--keep", "kept")[2]


def test_with_no_embedded_server_it_borrows_the_users_and_leaves_nothing(
    world, world_repos, keystone, monkeypatch, tmp_path
):
    def unavailable(home):
        raise DatabaseDown("There is no embedded FalkorDB.")

    monkeypatch.setattr(database, "join_embedded", unavailable)
    before = keys(keystone)
    with temporary_keystone(None) as stage:
        sync_repos(stage.org, *world_repos)
        ask(stage.org, "succession_review", people=["ada"])
        assert keys(keystone) != before
    assert keys(keystone) == before
    assert not stage.org.home.exists()

    with pytest.raises(KeystoneError, match="--keep needs"), temporary_keystone(tmp_path / "kept"):
        pass
    monkeypatch.delenv("FALKORDB_URL")
    with pytest.raises(DatabaseDown), temporary_keystone(None):
        pass
