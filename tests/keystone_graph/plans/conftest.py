import pytest

from tests.support.team import Team, build_team


@pytest.fixture(scope="session")
def team_repo(tmp_path_factory):
    return build_team(tmp_path_factory.mktemp("team"))


@pytest.fixture
def team(org, clock, team_repo, tmp_path):
    return Team(org, clock, team_repo, tmp_path)
