"""A data folder gives the same answers from any folder, or refuses."""

import json
import shutil
from pathlib import Path

import pytest

from bot.app import SETTINGS_KEY
from bot.settings import load_settings, secret_value
from keystone_graph.db.keys import Keys


@pytest.fixture
def go_to(tmp_path, monkeypatch):
    def go(name):
        (tmp_path / name).mkdir(exist_ok=True)
        monkeypatch.chdir(tmp_path / name)

    return go


@pytest.fixture
def set_up(cli, go_to, world_repos):
    """With a rule by which Ada's leaving orphans the parser. By default it would be fragile."""
    go_to("project")
    Path("keystone.toml").write_text(
        f'[access]\nask = ["U0ANN"]\n[orgs.acme]\nsources = ["{world_repos[0].path}"]\n'
        "[orgs.acme.rules]\norphaned_below = 0.45\n"
    )
    Path(".env").write_text("KEYSTONE_AUDIT_KEY=0123456789abcdef0123456789abcdef\n")
    assert cli("sync")[0] == 0
    go_to("elsewhere")


def parser_without_ada(cli):
    code, output, errors = cli("ask", "whatif ada", "--json")
    return errors if code else json.loads(output)["results"][0]["data"]["modules"][0]["status"]


def test_its_settings_hold_in_another_folder(set_up, cli):
    assert cli("sync")[1].startswith("Nothing new")
    assert parser_without_ada(cli) == "orphaned"
    Path(".env").write_text("SOME_OTHER_PROJECT=1\n")
    settings = load_settings()
    assert settings.config.access.ask == ["U0ANN"]
    assert secret_value(settings.env.keystone_audit_key).startswith("0123")


def test_another_file_is_used_only_if_named_and_only_then(set_up, cli, go_to, monkeypatch):
    Path("keystone.toml").touch()
    assert "this folder has another keystone.toml" in parser_without_ada(cli)
    monkeypatch.setenv("KEYSTONE_CONFIG", "keystone.toml")
    assert parser_without_ada(cli) == "fragile"
    monkeypatch.delenv("KEYSTONE_CONFIG")
    go_to("third")
    assert parser_without_ada(cli) == "orphaned"


def test_a_file_that_moved_is_asked_for_and_then_followed(set_up, cli, tmp_path, monkeypatch):
    shutil.move(tmp_path / "project", tmp_path / "moved")
    Path("keystone.toml").touch()  # of some other project
    for command in (["sync"], ["serve"], ["ask", "risk"]):
        code, _, errors = cli(*command)
        assert (code, "project/keystone.toml" in errors) == (1, True)
    Path("keystone.toml").unlink()
    monkeypatch.setenv("KEYSTONE_CONFIG", str(tmp_path / "moved/keystone.toml"))
    assert parser_without_ada(cli) == "orphaned"
    monkeypatch.delenv("KEYSTONE_CONFIG")
    assert parser_without_ada(cli) == "orphaned"


def test_another_data_folder_on_the_same_server_is_refused(set_up, cli, keystone, monkeypatch):
    monkeypatch.setenv("KEYSTONE_HOME", "other-home")
    assert "project/keystone.toml" in parser_without_ada(cli)
    Keys(keystone.database).delete(SETTINGS_KEY)  # as an earlier release left it
    assert "project/keystone.toml" in parser_without_ada(cli)
    Path("keystone.toml").touch()
    assert parser_without_ada(cli) == "fragile"
