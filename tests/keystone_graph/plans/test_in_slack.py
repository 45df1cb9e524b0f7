import json

from bot.slack.scopes import BOT_SCOPES
from keystone_graph.memory.plan_store import read_plan
from tests.support.office import Office
from tests.support.slack import FakeSlack


def test_a_mention_is_answered_privately_and_the_picker_adopts(team, make_keystone):
    with FakeSlack(BOT_SCOPES) as slack:
        office = Office(slack, make_keystone).open()
        seen = office.mention(office.pat, "plan ada by 31 August")
        assert "Ada" not in json.dumps([one for one in seen.posts if one["channel"] == "C0ENG"])
        (card,) = (one for one in seen.posts + seen.ephemerals if "Plan for Ada" in one["text"])
        picker = next(
            element
            for block in card["blocks"]
            for element in block.get("elements", [])
            if element["type"] == "conversations_select"
        )
        where = {"channel": slack.channels[card["channel"]], "message": card}
        for user, state in (office.ann, "proposed"), (office.pat, "adopted"):
            office.do(
                slack.block_action(
                    user, picker["action_id"], **where, selected_conversation="C0ENG"
                )
            )
            assert read_plan(team.org.store, "P1").state == state
        office.close()
    assert read_plan(team.org.store, "P1").report_to == "C0ENG"
