"""A sentence is never read in part without saying so, and no guess changes memory."""

import ast
from datetime import date, timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import bot.assistant
from bot.assistant.assistant import Assistant, Request
from bot.assistant.reading.vocabulary import templates_in
from bot.assistant.router.encoder import MODEL
from bot.assistant.router.route import route
from bot.assistant.typed_text import unformatted
from bot.cards.press import Press
from keystone_graph.access.viewer import TERMINAL, Viewer
from keystone_graph.analysis.context import Context
from keystone_graph.base.callers import Audience
from keystone_graph.base.dates import parse_date, split_range
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.results import Call
from keystone_graph.memory.availability import stored_absences
from keystone_graph.tools.catalog.calls import catalog
from tests.support.asking import sync_repos
from tests.support.repos import Repo
from tests.support.talking import PAT, made, shown, talk

ASSISTANT = Path(bot.assistant.__file__).parent


def buttons(reply):
    rows = (block["elements"] for block in reply.message.blocks if block["type"] == "actions")
    return {one["text"]["text"]: one for row in rows for one in row if "text" in one}


def offered(reply):
    assert (reply.outcome, reply.results) == ("needs_confirmation", ())
    return [(one.tool, one.args) for one in reply.offered]


def test_a_change_about_a_pronoun_shows_who_and_when_and_waits(keystone, world):
    talk(keystone, "Ada leaves on 15 July", thread="t")
    talk(keystone, "Ben is an external contributor", thread="t")
    reply = talk(keystone, "his last day moved to July 31", thread="t")
    assert reply.outcome == "needs_confirmation"
    assert "Mark Ben Okafor as leaving on 31 Jul 2025" in buttons(reply)
    assert set(Context(world, TERMINAL).snapshot.absences) == {"ada"}
    other = buttons(reply)["Or: mark Ada Lovelace as leaving on 31 Jul 2025"]
    Assistant(keystone).press(
        Request(Context(world, Viewer(PAT, Audience.PRIVATE))), Press.from_action(other)
    )
    assert Context(world, TERMINAL).snapshot.absences["ada"].day == date(2025, 7, 31)


def test_a_pronoun_in_a_slash_form_is_not_taken_for_a_name(keystone, world):
    talk(keystone, "what if Ada leaves?", thread="t")
    ((_, args),) = offered(talk(keystone, "add her to the core team", thread="t"))
    assert "ada" in str(args)


def test_a_change_to_part_of_a_plan_is_never_one_to_all_of_it(keystone, world):
    talk(keystone, "plan ada", thread="t")
    for text, tool, args in [
        ("drop P1.18 from the plan", "drop_task", {"task": "P1.18"}),
        ("please cancel task P1.2", "drop_task", {"task": "P1.2"}),
        ("take the parser out of the plan", "drop_module", {"plan": "P1", "module": "parser"}),
        ("extend plan P1 to July 31", "extend_plan", {"plan": "P1", "day": "July 31"}),
    ]:
        assert offered(talk(keystone, text, thread="t")) == [(tool, args)], text


@pytest.mark.parametrize(
    "words",
    ["from July 7 to July 11", "July 7-11", "between 7 and 11 July", "from 7 July for 4 days"],
)
def test_leave_keeps_both_of_its_ends(keystone, world, words):
    talk(keystone, f"Ben is on holiday {words}")
    away = stored_absences(world.store)["ben"]
    assert (away.start, away.day) == (date(2025, 7, 7), date(2025, 7, 11))


def test_a_vague_date_is_shown_before_it_is_kept(keystone, world):
    reply = talk(keystone, "Ben is off next week")
    assert reply.outcome == "needs_confirmation"
    assert "from 7 Jul 2025 until 11 Jul 2025" in shown(reply)


def test_a_filter_is_applied_or_asked_about(keystone, world):
    for text in ("show risk for the frontend team", "what is fragile in payments?"):
        assert talk(keystone, text).outcome == "unknown_entity", text
    talk(keystone, "team frontend add cy")
    reply = talk(keystone, "show risk for the frontend team")
    assert made(reply) == [("risk_scan", {"repo": "frontend"})]


def test_a_module_is_never_taken_from_another_repository(keystone, org, tmp_path):
    server, browser = Repo(tmp_path / "acme-server"), Repo(tmp_path / "acme-browser")
    server.pr("Ada <ada@users.noreply.github.com>", ["auth/a.py", "db/b.py"])
    browser.pr("Ben <ben@users.noreply.github.com>", ["pages/a.js", "theme/b.js"])
    sync_repos(org, server, browser)
    for text in ("who owns auth in the browser", "how risky is auth in the browser?"):
        assert "acme-server:auth" not in str(made(reply := talk(keystone, text)))
        assert reply.outcome != "answered"
        assert "Took “browser” as acme-browser" in shown(reply)


def test_a_new_hire_is_nobody_else(keystone, world):
    talk(keystone, "what if Ada leaves?", thread="t")
    reply = talk(keystone, "a new hire, Maya: what should she learn first?", thread="t")
    assert made(reply) == [("onboarding_plan", {"person": "Maya"})]


def test_pasted_formatting_is_no_part_of_a_name_but_stays_in_a_note(keystone, world):
    for text in ("risk *parser*", "risk _parser_", "`risk parser`", "is *_parser_* at risk?"):
        assert made(talk(keystone, text)) == [("module_risk", {"module": "parser"})], text
    assert made(talk(keystone, "note *never* on Fridays"))[0][1] == {"text": "*never* on Fridays"}
    for text in ("who __init__.py", "find *.py and *.js", "who a_b_c", "who src/*/x/*"):
        assert unformatted(text) == text


def test_a_card_says_how_it_was_read_and_what_it_left_out(keystone, world):
    card = shown(talk(keystone, "who knows billing? And email it to Zoe"))
    assert "Read as: who knows billing" in card
    assert "This leaves out “email it to Zoe”" in card
    assert "This leaves out “March”" in shown(talk(keystone, "who knew billing best in March?"))
    assert talk(keystone, "defragment the parser").results == ()


def test_other_readings_are_a_press_away_and_none_is_private_in_a_channel(
    keystone, world, monkeypatch
):
    monkeypatch.setattr("bot.assistant.router.route.WORTH_OFFERING", 0)
    reply = talk(keystone, "who looks after the parser?", audience=Audience.CHANNEL)
    others = [one for label, one in buttons(reply).items() if label.startswith("Or: ")]
    assert others
    for button in others:
        pressed = Assistant(keystone).press(
            Request(Context(world, Viewer(PAT, Audience.PRIVATE))), Press.from_action(button)
        )
        assert not pressed.private


def test_an_organisation_teaches_its_own_wording(world):
    context = Context(world, TERMINAL)
    taught = [("do a zork sweep of billing", Call(tool="blast_radius", args={"module": "billing"}))]
    wanted = [Call(tool="blast_radius", args={"module": "parser"})]
    assert route(context, "do a zork sweep of parser").calls != wanted
    assert route(context, "do a zork sweep of parser", taught=taught).calls == wanted
    assert route(context, "who knows the parser?", taught=taught).calls[0].tool == "who_knows"
    gone = Call(tool="set_availability", args={"person": "ben", "state": "gone"})
    assert route(context, "Ben zorked", taught=[("Ben zorked", gone)]).verdict == "confirm"


def test_the_assistant_uses_what_was_taught(keystone, world, monkeypatch):
    taught = [("do a zork sweep of billing", Call(tool="blast_radius", args={"module": "billing"}))]
    monkeypatch.setattr("bot.assistant.assistant.taught_examples", lambda org: taught)
    reply = talk(keystone, "do a zork sweep of parser")
    assert made(reply) == [("blast_radius", {"module": "parser"})]


def test_a_broken_encoder_is_named(world):
    (model := world.home / "encoder" / MODEL).parent.mkdir(parents=True)
    model.write_text("no model")
    with pytest.raises(KeystoneError, match="delete that folder"):
        route(Context(world, TERMINAL), "who knows billing?")


def test_no_router_file_names_a_tool_and_reading_needs_no_router():
    compound = {name for name in catalog() if "_" in name}
    for path in [*(ASSISTANT / "router").glob("*.py"), *(ASSISTANT / "reading").glob("*.py")]:
        nodes = list(ast.walk(ast.parse(path.read_text())))
        assert not compound & {one.value for one in nodes if isinstance(one, ast.Constant)}, path
        imported = [one.module for one in nodes if isinstance(one, ast.ImportFrom)]
        assert path.parent.name == "router" or not any(".router" in one for one in imported)


def test_hints_name_real_arguments_and_tools():
    for tool in catalog().values():
        hints, fields = tool.words, tool.args.model_fields
        assert {*hints.choices, *hints.after, *hints.needs_one_of} <= fields.keys(), tool.name
        assert hints.instead in (None, *catalog())
        hints.reads.format(**dict.fromkeys(fields))
        assert not set("()") & set(str(templates_in(hints.examples))), tool.name


@given(st.dates(date(2020, 1, 1), date(2040, 1, 1)), st.integers(1, 28), st.integers(1, 4))
def test_ranges_and_quarters(today, day, quarter):
    for words in (f"july {day}-{day + 3}", f"{day} to {day + 3} july"):
        first, last = split_range(words)
        start = parse_date(first, today)
        assert parse_date(last, start) - start == timedelta(3)
    end = parse_date(f"end of q{quarter}", today)
    assert (end.month, (end + timedelta(1)).day) == (3 * quarter, 1)
    assert 0 <= (end - today).days <= 366


def test_a_message_as_slack_users_lay_it_out(keystone, world):
    reply = talk(keystone, "two things :wave:\n• who knows billing\n• what happens if ada leaves")
    assert [tool for tool, _ in made(reply)] == ["who_knows", "what_if_leaves"]
    reply = talk(keystone, "who should I ask about https://github.com/acme/shop/tree/main/parser ?")
    assert made(reply) == [("who_knows", {"topic": "shop:parser"})]
    assert talk(keystone, "who writes the worst code in shop").outcome == "declined"
    assert talk(keystone, "add a dark mode to web").results == ()


@pytest.mark.parametrize(
    ("question", "offered"),
    [
        ("compare Ada and Ben: who is the bigger loss?", ["what_if_leaves"] * 2),
        ("Make a handover plan for Ada but give nothing to Ben", ["handover_form"]),
        ("what is at risk, not counting billing?", ["risk_scan"]),
        ("what share do Ada and Ben hold together in the parser?", ["who_knows"]),
    ],
)
def test_it_asks_about_an_exclusion_a_sum_or_a_comparison(make_keystone, world, question, offered):
    reply = talk(make_keystone(), question)
    assert (reply.outcome, [call.tool for call in reply.offered]) == ("not_understood", offered)
    assert not any({"ada", "ben"} <= {*call.args.get("people", ())} for call in reply.offered)


def test_it_reads_a_handover_a_repository_a_subject_and_a_later_date(make_keystone, world):
    keystone = make_keystone()
    for question, call in {
        "what's the bus factor of the web repo": ("module_risk", {"module": "web"}),
        "who has context on the slow log code?": ("who_knows", {"topic": "slow log"}),
        "what did PR 20 do?": ("read_change", {"pr": "20"}),
        "put together a handover for Ada, last day in 4 weeks": (
            "succession_review",
            {"people": ["ada"], "last_day": "in 4 weeks"},
        ),
    }.items():
        assert made(talk(keystone, question, thread="t")) == [call]
    (moved,) = talk(keystone, "push the date two weeks", thread="t").offered
    assert moved.args == {"plan": "P1", "day": "2025-08-11"}
