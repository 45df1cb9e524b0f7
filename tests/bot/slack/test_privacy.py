from bot.cards.card import call
from bot.cards.press import Press
from tests.support.office import buttons

SHARE = "Share in channel"


def forged_share(office, user, tool, **args):
    value = Press(org="acme", calls=[call(tool, **args)], share=True).packed()
    return office.do(office.slack.block_action(user, "press:0", channel=office.eng, value=value))


def test_a_brief_stays_with_the_planner_until_shared(office, slack):
    seen = office.open().mention(office.pat, "brief ada")
    [card], [upload] = seen.ephemerals, seen.posts
    assert (card["recipient"], upload["channel"]) == (office.pat.id, slack.dm(office.pat).id)
    assert "for planners" in office.press(office.ann, SHARE, card).text
    assert [one for one in office.eng.messages if "bot_id" in one] == []
    assert {one["channel"] for one in office.press(office.pat, SHARE, card).posts} == {"C0ENG"}


def test_availability_plans_and_notes_do_not_reach_the_channel(office):
    office.open()
    for user, text in [
        (office.pat, "leaving ada in 8 weeks"),
        (office.pat, "plan ada"),
        (office.pat, "plans"),
        (office.ann, "note the parser hides a zebra"),
    ]:
        seen = office.mention(user, text)
        assert (seen.posts, len(seen.ephemerals)) == ([], 1), text
    assert [one.outcome in ("answered", "from_memory") for one in office.trail()] == [True] * 4
    assert office.writes == 3

    mine = office.command(office.ann, "recall")
    assert "zebra" in mine.text
    assert "zebra" not in office.mention(office.ann, "recall").text
    assert "zebra" not in office.command(office.slack.add_user("bob"), "recall").text
    assert SHARE not in buttons(office.command(office.ann, "plans").ephemerals[0])
    seen = forged_share(office, office.ann, "list_plans")
    assert (seen.posts, office.trail()[-1].outcome) == ([], "refused")


def test_answers_about_people_are_private_unless_a_setting_says_otherwise(office):
    about_people = ["whatif ada", "successors ada", "path ada parser", "whatif adda", "keystones"]
    about_people += ["recall ada", "is Ada the only one who knows the parser?"]
    others = ["risk", "who parser", "path billing parser"]
    office.open(access={"private_people": False})
    assert all(office.mention(office.pat, text).posts for text in about_people)

    office.open()
    for text in about_people:
        seen = office.mention(office.ann, text)
        assert seen.posts == [], text
        assert SHARE not in buttons(seen.ephemerals[0])
    assert all(office.mention(office.ann, text).posts for text in others)
    assert forged_share(office, office.ann, "what_if_leaves", people=["ada"]).posts == []
    [card] = office.mention(office.pat, "whatif ada").ephemerals
    assert office.press(office.pat, SHARE, card).posts
