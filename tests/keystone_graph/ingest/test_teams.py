import pytest

from bot.admin.doctor.history import check_org
from keystone_graph.base.errors import KeystoneError
from keystone_graph.connectors.forges.credentials import Forges
from keystone_graph.ingest.teams import refresh_teams
from tests.support.asking import ask
from tests.support.github import FakeGitHub


def test_a_team_follows_a_github_team_and_outlasts_a_failure(world):
    def members():
        return [one.person for one in ask(world, "list_teams", team="pay").members]

    with FakeGitHub() as github:
        world.forges = Forges(github.credentials)
        with pytest.raises(KeystoneError, match="no team acme/pay"):
            ask(world, "edit_team", team="Pay", action="follow", group="acme/pay")
        github.teams["acme/pay"] = [*(f"stranger{n}" for n in range(120)), "Ben"]
        ask(world, "edit_team", team="Pay", action="follow", group="@acme/pay")
        ask(world, "edit_team", team="Pay", action="add", people=["ada"])
        assert sorted(members()) == ["ada", "ben"]
        github.teams["acme/pay"] = ["dee"]
        assert refresh_teams(world, None) == []
        del github.teams["acme/pay"]
        assert len(refresh_teams(world, None)) == 1
        assert any("Pay could not be read" in one.says for one in check_org(world, 0))
    assert sorted(members()) == ["ada", "dee"]
