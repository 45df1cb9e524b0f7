from hypothesis import given
from hypothesis import strategies as st

from bot.assistant.typed_text import as_markdown
from bot.slack.pins import Pins
from bot.slack.workspace import Workspace
from keystone_graph.access.viewer import Viewer
from keystone_graph.analysis.context import Context
from keystone_graph.base.callers import Audience, Caller, Role
from keystone_graph.plans.handover.written import gather
from tests.support.slack_workspace import BOT_USER


def test_pins_reach_only_those_who_could_read_them_in_slack(office, slack, world):
    hidden = slack.add_channel("hidden", "private", members=[office.pat])
    unnamed, guest = slack.add_channel("unnamed"), slack.add_user("gil", "guest")
    for channel in (office.eng, hidden, unnamed):
        rule = f"The parser must not touch {channel.name} files &amp; mail bo@example.com."
        slack.add_message(channel, office.pat, rule, pinned=True)
    slack.add_message(office.eng, office.pat, "Lunch must be on time.", pinned=True)
    slack.add_message(office.eng, slack.users[BOT_USER], "The parser must be a card.", pinned=True)
    named = {"acme": [office.eng.id.lower(), "C0GONE", hidden.id], "lab": [unnamed.id]}
    keystone = office.open(slack={"pins": named}).keystone
    sources = Pins(keystone, Workspace(keystone)).sources_for("acme")

    def read(user, audience=Audience.PRIVATE):
        context = Context(
            world, Viewer(Caller(user.id, Role.ADMIN), audience), written_sources=sources
        )
        found = gather(context, [context.directory.modules["shop:parser"]])
        assert found.failed == ["pinned messages of C0GONE"]
        return found.statements["shop:parser"]

    assert [one.title for one in read(office.pat)] == ["Pinned in #eng", "Pinned in #hidden"]
    [rule] = read(office.ann)
    assert (rule.strength, rule.text) == ("must", "The parser must not touch eng files & mail bo.")
    assert rule.url.startswith("https://example.slack.com/archives/C0ENG/")
    assert read(office.pat, Audience.CHANNEL) == read(office.pat, Audience.SHARED) == [rule]
    assert read(guest) == []

    office.command(office.pat, "brief parser")
    [brief] = slack.files.values()
    assert b"must not touch hidden files" in brief["content"]


def test_slack_markup_becomes_markdown():
    written = "Ask <@U1|zoe> in <#C1|ops>, see <http://a.py|a.py>:\n• one\nRun ```make a &lt; b```"
    assert (
        as_markdown(written) == "Ask @zoe in #ops, see a.py:\n- one\nRun \n```\nmake a < b\n```\n"
    )


@given(st.text(st.sampled_from("ab <>&;@#|")))
def test_what_slack_escaped_comes_back_as_typed(typed):
    escaped = typed.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    assert as_markdown(escaped) == typed
