from hypothesis import given, settings
from hypothesis import strategies as st

from bot.assistant.assistant import Assistant, Request
from bot.assistant.router import route as routing
from bot.assistant.router.route import route
from bot.cards.press import Press
from keystone_graph.access.viewer import TERMINAL, Viewer
from keystone_graph.analysis.context import Context
from keystone_graph.base.callers import Audience
from keystone_graph.tools.catalog.calls import catalog
from keystone_graph.tools.catalog.wording import words_in
from tests.support.asking import sync_repos
from tests.support.repos import Repo
from tests.support.talking import ASH, PAT, made, shown, talk


def test_described_people_are_the_largest_active_holders(keystone, world):
    reply = talk(keystone, "how exposed are we if the two people on the parser both go?")
    assert made(reply) == [("what_if_leaves", {"people": ["ada", "ben"]})]
    assert "as Ada Lovelace and Ben Okafor" in shown(reply)
    talk(keystone, "gone ben")
    reply = talk(keystone, "what if the parser's top two maintainers quit?")
    assert made(reply) == [("what_if_leaves", {"people": ["ada", "cy"]})]


def test_mentions_me_and_namesakes(keystone, world):
    for text in ("whatif <@U1>", "what if <@U1> quits?"):
        reply = talk(keystone, text, people={"U1": "ada"})
        assert reply.results[0].data.people[0].person == "ada"
    assert talk(keystone, "who could cover for me?").results[0].args == {"people": ["me"]}
    assert talk(keystone, "what if Sam leaves?").results[0].data.ambiguous
    assert talk(keystone, "what if Ada Jones leaves?").outcome == "unknown_entity"


def test_names_that_are_ordinary_words(org, tmp_path):
    repo = Repo(tmp_path / "core")
    for person in (
        "Mark Page <mp@users.noreply.github.com>",
        "Will Best <wb@users.noreply.github.com>",
    ):
        repo.pr(person, ["risk/a.py", "search/b.py"])
    sync_repos(org, repo)
    for text, tool, args in [
        ("what will break if mark leaves", "what_if_leaves", {"people": ["mp"]}),
        ("Who will cover for Will?", "successors", {"people": ["wb"]}),
        ("Mark Will as gone", "set_availability", {"person": "wb", "state": "gone"}),
        ("what is at risk?", "risk_scan", {}),
        ("who knows the risk module best?", "who_knows", {"topic": "risk"}),
    ]:
        assert [(one.tool, one.args) for one in route(Context(org, TERMINAL), text).calls] == [
            (tool, args)
        ]


def test_nothing_is_written_unless_the_message_asks(keystone, world):
    for text in (
        "Is Ada leaving on 31 March?",
        "Ada might be leaving on 31 March",
        "what if Ada is away until Friday",
        "don't make a plan for Ada yet",
        "do not mark Ben as gone",
        "Do we have a plan for Ada?",
        "do you remember that Ada knows billing?",
        "Ada is leaving on 31 March, what breaks?",
        "Ben is not leaving on 31 March",
        "Take Ben off the away list",
        "is Ben away until Friday",
    ):
        written = [one for one in made(talk(keystone, text)) if catalog()[one[0]].writes]
        assert [one for one in written if one[1].get("state") != "back"] == [], text


def test_a_write_about_a_misspelt_name_waits_for_its_button(keystone, world):
    reply = talk(keystone, "mark Ada Lovelase as gone")
    assert (reply.outcome, reply.private, Context(world, TERMINAL).snapshot.gone) == (
        "needs_confirmation",
        True,
        set(),
    )
    (button,) = reply.message.blocks[1]["elements"]
    assert button["text"]["text"] == "Mark Ada Lovelace as gone"
    Assistant(keystone).press(
        Request(Context(world, Viewer(PAT, Audience.PRIVATE))), Press.from_action(button)
    )
    assert Context(world, TERMINAL).snapshot.gone == {"ada"}


def test_a_part_that_is_refused_does_not_hide_the_rest(keystone, world):
    reply = talk(keystone, "who knows billing? and write a handover brief for Ada", ASH)
    assert (made(reply), reply.private) == ([("who_knows", {"topic": "billing"})], True)
    assert "That is for planners" in shown(reply)


def test_when_unsure_the_readings_are_buttons(keystone, world, monkeypatch):
    monkeypatch.setattr(routing, "SURE", 1.01)
    reply = talk(keystone, "Ada going, cover?")
    assert (reply.outcome, reply.results) == ("not_understood", ())
    offered = [Press.from_action(one).calls[0] for one in reply.message.blocks[1]["elements"]]
    assert {one.tool for one in offered} & {"successors", "what_if_leaves"}


def test_any_jumble_of_words_gives_valid_calls(world):
    context = Context(world, TERMINAL)
    words = [word for tool in catalog().values() for word in words_in(tool.words.examples)[:40]]
    names = ["Ada", "Sam", "me", "they", "parser", "shop", "31 March", "#12", ",", "?", "and"]

    @settings(max_examples=150)
    @given(
        st.lists(st.sampled_from(names) | st.sampled_from(words) | st.text(max_size=4), max_size=12)
    )
    def check(parts):
        reading = route(context, " ".join(parts))
        for call in reading.calls if reading.verdict != "incomplete" else ():
            fields = catalog()[call.tool].args.model_fields
            assert (
                {name for name in fields if fields[name].is_required()}
                <= call.args.keys()
                <= fields.keys()
            )

    check()


def test_decisions_in_plain_words_wait_for_a_button(keystone, world):
    for text, tool, args in [
        (
            "P2 looks good, go ahead and tell the successors",
            "adopt_plan",
            {"plan": "P2", "tell": True},
        ),
        ("approve plan 2, but don't tell anyone yet", "adopt_plan", {"plan": "P2"}),
        ("please scrap p3", "discard_plan", {"plan": "P3"}),
        ("hand P1.2 to Ben instead", "swap_successor", {"task": "P1.2", "person": "ben"}),
        ("I'm happy to take task P1.2", "accept_task", {"task": "P1.2"}),
        ("I can't take P1.2, sorry", "decline_task", {"task": "P1.2"}),
    ]:
        reply = talk(keystone, text)
        assert (reply.outcome, reply.private) == ("needs_confirmation", True), text
        assert [(one.tool, one.args) for one in reply.offered] == [(tool, args)]
    assert made(talk(keystone, "delete my note about the parser"))[0][0] == "recall"


def test_a_name_that_is_the_stem_of_a_word(keystone, world):
    assert made(talk(keystone, "sam gets hit by a bus")) == [
        ("what_if_leaves", {"people": ["sam"]})
    ]


def test_a_mark_is_never_cleared_by_a_remark(keystone, world):
    talk(keystone, "leaving ben 31 August")
    for text in ("Ben is not back yet", "Ben isn't back", "Ben is back on billing"):
        talk(keystone, text)
    assert "ben" in Context(world, TERMINAL).snapshot.absences
    assert talk(keystone, "Ben is back from leave").offered[0].args["state"] == "back"


def test_nobody_in_a_list_is_dropped(keystone, world):
    for text in ("whatif ada, zebedee", "whatif ada and zebedee", "what if zebedee and ada quit?"):
        assert talk(keystone, text).results[0].data.asked == "zebedee", text
    for text, tool in [
        ("impact parser and billing", "blast_radius"),
        ("who parser, billing", "who_knows"),
    ]:
        reply = talk(keystone, text)
        assert (reply.mode, [one.tool for one in reply.results]) == ("command", [tool, tool])
