import pytest
from pydantic import ValidationError

from keystone_graph.access.viewer import Viewer
from keystone_graph.base.callers import Audience, Caller, Role
from keystone_graph.base.page_settings import PageSettings, Place

ASKER, PLANNER, ADMIN = (Caller("U1", role) for role in Role)
PRIVATE, CHANNEL, SHARED = Audience
DATABASE = "0123456789abcdef0123456789abcdef"


@pytest.mark.parametrize(
    ("readers", "caller", "audience", "channel", "sees"),
    [
        (["everyone"], ASKER, CHANNEL, "C1", True),
        (["everyone"], ASKER, PRIVATE, None, True),
        (["planners"], PLANNER, PRIVATE, "C1", True),
        (["planners"], ADMIN, PRIVATE, None, True),
        (["planners"], ASKER, PRIVATE, "C1", False),
        (["planners"], ADMIN, CHANNEL, "C1", False),
        (["planners"], ADMIN, SHARED, "C1", False),
        (["planners"], ASKER, PRIVATE, "planners", False),
        (["C1", "C2"], ASKER, CHANNEL, "C2", True),
        (["C1"], ASKER, PRIVATE, "C1", True),
        (["C1"], ADMIN, PRIVATE, "D1", False),
        (["C1"], ADMIN, PRIVATE, None, False),
        (["C1"], ASKER, CHANNEL, "C12", False),
        (["C1", "planners"], PLANNER, PRIVATE, None, True),
        (["C1", "planners"], PLANNER, CHANNEL, "C2", False),
        (["admins"], ADMIN, PRIVATE, None, False),
        ([], ADMIN, PRIVATE, None, False),
    ],
)
def test_who_may_see(readers, caller, audience, channel, sees):
    assert Viewer(caller, audience, channel).is_among(readers) is sees


def test_settings_as_people_write_them():
    settings = PageSettings(
        Confluence={"~ada": " Everyone"},
        notion={f"https://www.notion.so/acme/Face-{DATABASE}?v={'f' * 32}": ["c01", "planners"]},
        jira={"pay": {"Audience": "C01", "write": True}},
    )
    assert settings.places() == [
        Place("confluence", "~ada", ("everyone",)),
        Place("notion", DATABASE, ("C01", "planners")),
        Place("jira", "PAY", ("C01",), write=True),
    ]


@pytest.mark.parametrize(
    ("table", "says"),
    [
        ({"jira": {"PAY": {"write": True}}}, "audience"),
        ({"jira": {"PAY": []}}, "give an audience"),
        ({"jira": {"PAY": True}}, "give an audience"),
        ({"jira": {"PAY": "general"}}, "give an audience"),
        ({"jira": {"PAY": "#eng"}}, "give an audience"),
        ({"jira": ["PAY"]}, "write a table"),
        ({"jira": {"PAY": "planners", "pay": "everyone"}}, "named twice"),
        ({"jira": {'PAY" OR project = "SEC': "everyone"}}, "does not fit"),
        ({"notion": {"Decisions": "everyone"}}, "by its link"),
        ({"confluence": {"ENG": {"audience": "everyone", "write": True}}}, "write"),
    ],
)
def test_settings_that_leave_doubt_are_refused(table, says):
    with pytest.raises(ValidationError, match=says):
        PageSettings(**table)
