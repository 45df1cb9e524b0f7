import pytest

from bot.assistant import slash
from keystone_graph.access.viewer import Viewer
from keystone_graph.analysis.context import Context
from keystone_graph.base.callers import Audience, Caller, Role
from keystone_graph.base.errors import KeystoneError, Refused
from keystone_graph.memory.subscriptions import subscriptions
from keystone_graph.tools.catalog.calls import call_tool
from tests.support.posting import adopted_plan

PAT = Caller("UPAT", Role.PLANNER, timezone="Asia/Tokyo")
ASKER = Caller("UASK", Role.ASKER)


@pytest.fixture
def say(world):
    def run(text, caller=PAT, channel="CENG", audience=Audience.PRIVATE):
        context = Context(world, Viewer(caller, audience, channel))
        return call_tool(context, slash.parse(text, context).call).data

    return run


def test_a_planner_subscribes_changes_and_stops(say, world):
    (running,) = say("digest subscribe").running
    assert running.next_post.isoformat() == "2025-07-07T09:00:00+09:00"
    say("digest subscribe on friday in web")
    say("digest subscribe 4pm", Caller("UOTHER", Role.PLANNER))
    (running,) = say("digest", ASKER).running
    assert running.next_post.isoformat() == "2025-07-04T16:00:00+09:00"
    assert say("digest preview").repo == "web"
    assert say("digest subscribe in all").running[0].subscription.repo is None
    assert not say("digest", channel="CELSE").running

    say("digest subscribe", channel="DPAT")
    say("digest stop")
    assert list(subscriptions(world)) == ["UPAT"]
    assert "nothing to stop" in say("digest stop").message


def test_bad_requests_change_nothing(say, world):
    with pytest.raises(Refused):
        say("digest subscribe", ASKER)
    with pytest.raises(Refused):
        say("digest subscribe to CELSE")
    with pytest.raises(KeystoneError, match="Cannot read"):
        say("digest subscribe someday")
    with pytest.raises(KeystoneError, match="Say which channel"):
        say("digest subscribe", channel=None)
    assert say("digest subscribe in nowhere").outcome == "unknown_entity"
    assert not subscriptions(world)


def test_a_preview_has_only_the_plans_that_report_there(say, world):
    adopted_plan(world, caller=PAT)
    assert say("digest preview", channel="DPAT").plans
    assert not say("digest preview").plans
    assert not say("digest preview", ASKER, channel=None).plans
    with pytest.raises(Refused):
        say("digest preview to UPAT", ASKER)
    with pytest.raises(Refused):
        say("digest preview to me", audience=Audience.SHARED)
