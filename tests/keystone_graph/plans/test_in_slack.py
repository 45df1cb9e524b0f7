import json

from bot.slack.scopes import BOT_SCOPES
from keystone_graph.memory.plan_store import read_plan
from tests.support.office import Office
from tests.support.slack import FakeSlack


def test_a_mention_is_answered_privately_and_a_form_adopts(team, make_keystone):
    with FakeSlack(BOT_SCOPES) as slack:
        office = Office(slack, make_keystone).open()
        seen = office.mention(office.pat, "plan ada by 31 August")
        assert "Ada" not in json.dumps([one for one in seen.posts if one["channel"] == "C0ENG"])
        (card,) = (one for one in seen.posts + seen.ephemerals if "Plan for Ada" in one["text"])
        office.press(office.pat, "Adopt, and report to a channel…", card)
        form = office.form(office.pat)
        elsewhere = slack.add_channel("other", members=[office.ann])
        form.enter("Weekly progress goes to", elsewhere.id).submit()
        assert "not in that channel" in form.errors["Weekly progress goes to"]
        assert read_plan(team.org.store, "P1").state == "proposed"
        form.enter("Weekly progress goes to", "C0ENG").submit()
        office.close()
    assert read_plan(team.org.store, "P1").report_to == "C0ENG"
