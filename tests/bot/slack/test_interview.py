"""Interviews through the real Slack app. The clock starts on a Monday, at noon UTC."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.assistant.agent import form
from bot.assistant.agent.models import Budget
from bot.assistant.interviewer import Interviewer
from bot.delivery.outbox import deliver_due
from bot.slack.people import UserMatcher
from bot.slack.poster import slack_poster
from bot.slack.workspace import Workspace
from keystone_graph.memory import deliveries
from keystone_graph.memory.questions import questions_of
from tests.bot.slack.test_manifest import MANIFEST
from tests.support.anthropic import FakeAnthropic, Fault, calls, says, use
from tests.support.asking import ask, sync_repos
from tests.support.office import buttons
from tests.support.room import Room

HOUR, DAY = 3600, 86_400
LEAVING = re.compile(
    r"(?i)leav(?!e open|e unhandled)|last day|depart|successor|handover|\bplan\b|\bP1\b"
)


@pytest.fixture
def room(office, world, clock):
    return Room(office, world, clock)


def text(message):
    return json.dumps(message, ensure_ascii=False)


def test_a_handover_is_asked_answered_followed_up_and_confirmed(room):
    office, pat = room.open().office, room.office.pat
    room.say(pat, "plan ada by 2025-11-19")
    room.say(pat, "adopt P1 --tell")
    assert room.post()[0]["text"].startswith("Your handover")
    assert "no plan P1" in room.say(room.ada, "questions P1").text
    assert "for planners" in room.say(room.ada, "interview P1").text
    assert "Interview started" in room.say(pat, "interview P1").text
    drafted = len(questions_of(room.org.store, "P1"))
    room.say(pat, "interview P1")
    assert len(questions_of(room.org.store)) == drafted > 0

    (question,) = room.post()
    assert "until you approve it" in text(question)
    assert not LEAVING.search(text(question) + room.say(room.ada, "questions").text)
    assert "no question Q1" in room.say(office.ann, "answer Q1 Mine").text
    assert "Only the person who is asked" in room.say(pat, "answer Q1 Hers").text
    kept = room.say(room.ada, "The vendor drops &lt;1% of calls, says <@U0ANN>.", question)
    assert kept.posts[0]["thread_ts"] == question["ts"]
    assert room.stored().answer == "The vendor drops <1% of calls, says @ann."

    (second,) = room.post()
    successor, news = next(
        (user, one)
        for user in room.users.values()
        for one in room.to(user)
        if "answered" in one["text"]
    )
    assert "never for the answer's own writer" in room.say(room.ada, "confirm Q1").text
    assert "no question Q1" in room.say(office.ann, "confirm Q1").text
    assert "no task" in room.say(office.ann, "add-question parser Why?").text
    room.say(successor, "add-question parser What breaks first under load?")
    room.say(successor, "Which vendor is that?", news)
    room.say(room.ada, "skip", second)
    (follow_up,) = room.post()
    assert "Which vendor is that?" in follow_up["text"]
    room.say(room.ada, "Also see the runbook.", question)
    assert "changed since" in office.press(successor, "Confirm Q1", news).text
    room.say(successor, "confirm Q1")
    assert [room.stored(n).state for n in (1, 2)] == ["confirmed", "skipped"]
    room.say(room.ada, "Initech.", follow_up)
    own = room.post(DAY)[-1]
    assert "under load" in own["text"]
    assert "Initech" in text(room.to(successor))

    assert "The vendor drops" not in office.mention(office.ann, "recall parser").text
    assert "2 answers approved" in room.say(room.ada, "approve all").text
    recalled = office.mention(office.ann, "recall parser")
    assert "The vendor drops &lt;1%" in text(recalled.posts)
    assert not LEAVING.search(recalled.text)
    assert "1 confirmed, 1 to confirm" in room.say(pat, "questions P1").text
    room.say(room.ada, "skip", own)
    room.say(successor, "add-question parser And then?")
    room.say(pat, "discard P1")
    assert not room.post(DAY)


def test_three_a_working_day_in_the_holders_zone_and_none_while_away_or_paused(room):
    room.ada.tz = "America/Los_Angeles"
    room.open().start(12)
    room.say(room.office.pat, "away ada from 2025-07-02 to 2025-07-03")
    asked = []
    for hour in range(12, 24 * 11, 4):
        if hour == 24 * 3:
            room.open()  # a restart
        while new := room.post():
            (question,) = new
            assert not room.post()
            asked.append((hour // 24, hour % 24))
            room.say(room.ada, "Because it must be.", question)
            if len(asked) == 9:
                room.say(room.ada, "pause until 2025-07-09", question)
        room.clock.now += 4 * HOUR
    # 16:00 UTC is nine in the morning there. Days 5 and 6 are the weekend.
    assert asked == [(day, 16) for day in (0, 1, 4, 9) for _ in range(3)]


def test_silence_gets_one_reminder_across_replicas_and_then_the_planner_hears(room):
    room.open().start(2)
    first = room.office.keystone
    replicas = [first, room.open().office.keystone] * 2

    def all_at_once(after):
        room.clock.now += after
        with ThreadPoolExecutor(4) as pool:
            reports = pool.map(lambda one: deliver_due(one, slack_poster(one)), replicas)
            return sorted(kind for one in reports for kind in one.posted.elements())

    days = [all_at_once(after) for after in [0, *[DAY] * 7]]
    assert days == [["question"], [], ["reminder"], [], [], [], [], ["notice", "question"]]
    assert "has had Q1 for a week" in text(room.slack.dm(room.office.pat).messages)
    reminder = room.slack.dm(room.ada).messages[1]
    room.say(room.ada, "Late, but here it is.", reminder)
    assert room.stored().state == "answered"


def test_a_question_that_fails_is_retried_and_one_that_may_have_arrived_is_not(room, monkeypatch):
    room.open().start(2)
    room.slack.fail("chat.postMessage", "internal_error")
    assert not room.post()
    with monkeypatch.context() as dying:
        dying.setattr(deliveries, "mark_sent", lambda *_: True)
        assert len(room.post(60)) == 1
    assert not room.post(HOUR)
    assert "may not have arrived" in text(room.to(room.office.pat))
    (reminder,) = room.post(2 * DAY)
    assert reminder["text"].startswith("Q1")


def test_a_holder_edits_withdraws_passes_on_and_is_told_of_a_secret(room):
    office = room.open().office
    room.start(3)
    (question,) = room.post()
    token = "ghp_" + "a1B2" * 9
    refused = room.say(room.ada, f"Use {token}", question)
    assert "not stored" in refused.text
    assert token not in refused.text + repr(questions_of(room.org.store)) + repr(office.trail())
    assert "not kept as an answer" in room.say(room.ada, "thanks!", question).text
    assert "Keep as my answer" in room.say(room.ada, "It was the vendor's fault").text

    sent = room.slack.direct_message(room.ada, "First.", thread_ts=question["ts"])
    kept = office.do(sent).posts[0]
    office.do(sent, retry=1)
    room.say(room.ada, "word " * 800, question)
    office.press(room.ada, "Restrict", kept)
    assert "First." not in room.say(office.ann, "recall parser").text
    assert "First." not in office.mention(office.pat, "recall parser").text
    assert "First." in room.say(office.pat, "questions Q1").text
    room.edit(sent["event"], "Better.")
    assert room.stored().answer.startswith("Better.\n\nword word")
    room.edit(sent["event"], None)
    assert room.stored().answer.startswith("word word")
    assert not room.edit(sent["event"], None).posts
    office.press(room.ada, "Yes", office.press(room.ada, "Withdraw", kept).posts[0])
    assert "word" not in repr(room.stored())

    (second,) = room.post()
    office.press(room.ada, "Pass it on to Ben Okafor", second)
    (third,) = room.post()
    (passed,) = room.to(room.ben)
    assert "Ada Lovelace thought that you would know" in text(passed)
    assert "no question Q2" in room.say(room.ada, "Mine after all", second).text
    room.say(room.ben, "pass it on to <@U0CY>", passed)
    assert room.stored(2).holder == "cy"
    office.press(room.ada, "Skip", third)
    room.say(room.ada, "undo")
    assert room.stored(3).state == "open"
    room.say(office.pat, "interview stop parser")
    room.post(3 * DAY)
    assert not room.sent


def test_anyone_asks_a_holder_and_hears_the_reply_or_why_not(room):
    ann = room.open().office.ann
    room.say(ann, "ask-holder parser Why does it retry <!channel> *twice*?")
    room.say(ann, "ask-holder ben about billing Why round down?")
    room.say(ann, "ask-holder cy about app Why blue?")
    (question,) = room.post()
    assert "ann asks" in text(question)
    (other,) = room.to(room.ben)
    room.say(room.office.pat, "gone cy")
    room.say(room.ada, "The first call warms the cache.", question)
    room.say(room.ben, "skip", other)
    room.post()
    assert "warms the cache" in text(room.to(ann))
    assert "Q2 was skipped" in text(room.to(ann))
    assert "Q3 went to someone who is no longer here" in text(room.to(ann))
    assert "Confirm Q1" in buttons(room.to(ann)[0])
    room.post(DAY)
    assert not room.sent
    assert "warms the cache" in room.say(room.dee, "recall cache").text


def test_the_planner_hears_of_a_holder_who_is_unknown_in_slack(room):
    del room.users["ada"]
    assert "have not matched Ada" in room.open().start(1).text
    assert not room.post()
    (warning,) = room.to(room.office.pat)
    (picker,) = warning["blocks"][-1]["elements"]
    where = {"channel": room.slack.dm(room.office.pat), "message": warning}
    picked = room.slack.block_action(
        room.office.pat, picker["action_id"], **where, selected_user=room.ada.id
    )
    assert "now linked to Ada" in room.office.do(picked).text
    assert room.post(HOUR)


def test_a_reply_is_kept_by_the_organisation_that_asked(room, world_repos):
    room.open().start(1)
    (question,) = room.post()
    sync_repos(room.office.keystone.org("aardvark"), world_repos[1])
    team = room.slack.add_channel("shop", members=[room.ada], id="C0SHOP")
    orgs = {"aardvark": {}, "acme": {}}
    room.open(channels={team.id: "acme"}, orgs=orgs, default_org="aardvark")
    room.say(room.ada, "Because.", question)
    assert room.stored().answer == "Because."


@pytest.fixture
def model():
    with FakeAnthropic("primary-key-0123456789") as api:
        yield api
    assert api.rejected == []


def report(**filled):
    return calls(use("report", **filled))


def fact(sentence, quote, kind="reason"):
    return {"kind": kind, "sentence": sentence, "quote": quote}


def test_a_model_sharpens_follows_up_once_and_summarises_with_citations(room, model, monkeypatch):
    room.open(model).start(2)
    model.script = [report(question="What goes wrong without rule 0?")]
    (question,) = room.post()
    assert "What goes wrong without rule 0?" in question["text"]
    assert room.stored().drafted == "Why is rule 0 as it is?"

    room.say(room.ada, "Tabs crash it.", question)
    true = fact("Tabs crash the parser.", "tabs crash it", "warning")
    made_up = [fact("It crashes after 40 tabs.", "Tabs crash"), fact("It is slow.", "it is slow")]
    model.script = [report(question="Why do tabs crash it?"), report(facts=[true, *made_up])]
    (follow_up,) = room.post()
    assert "Why do tabs crash it?" in follow_up["text"]

    room.say(room.ada, "Width. Tabs crash it.", follow_up)
    model.script = [report(question="Why is rule 1 in secret_file.py?"), report(facts=[true])]
    (second,) = room.post()
    assert "Why is rule 1 as it is?" in second["text"]
    summary = room.say(room.office.ann, "recall parser").text
    assert "Tabs crash the parser. (Q1, Q3)" in summary
    assert not re.search("40 tabs|slow", summary)
    asked = len(model.requests)
    room.post(HOUR)
    assert len(model.requests) == asked == 5
    assert Budget(room.office.keystone).spent() == 5 * 550

    read = form.read_prompt
    monkeypatch.setattr(form, "read_prompt", lambda name: read(name) + "Be brief.")
    model.script = [report(facts=[fact("No tabs.", "Tabs crash it")]), says("No form.")]
    room.post()
    assert "No tabs. (Q1)" in room.say(room.office.ann, "recall parser").text
    assert room.stored().answer == "Tabs crash it."
    room.say(room.ada, "withdraw Q1")
    assert "No tabs" not in room.say(room.office.ann, "recall parser").text
    assert not LEAVING.search(model.heard)


@pytest.mark.parametrize("tokens", [1000, 1_000_000])
def test_the_interview_goes_on_when_the_model_fails_or_the_budget_is_spent(room, model, tokens):
    room.open(model, limits={"daily_tokens": tokens}).start(2)
    model.script = [lambda request: Fault(529)]
    (question,) = room.post()
    room.say(room.ada, "Tabs.", question)
    (second,) = room.post()
    assert "Why is rule 1 as it is?" in second["text"]
    assert len(model.requests) == (tokens > 1000)


def test_an_added_question_joins_the_running_interview_and_not_a_proposal(room):
    room.open().start(1)
    room.say(room.office.pat, "plan ada by 2025-11-19")
    assert " next. " in room.say(room.office.pat, "add-question parser What else?").text
    assert (room.stored(0).text, room.stored(0).plan) == ("What else?", None)


def test_a_holder_can_answer_a_question_whose_thread_was_never_stored(room, monkeypatch):
    room.open().start(1)
    monkeypatch.setattr(deliveries, "mark_sent", lambda *_: True)
    (question,) = room.post()
    (offer,) = room.say(room.ada, "The vendor insists.", question).posts
    room.office.press(room.ada, "Keep as my answer", offer)
    assert room.stored().answer == "The vendor insists."


def test_a_question_that_meets_a_rebuild_goes_out_in_the_next_pass(room, monkeypatch):
    def meanwhile(interviewer, question):
        ask(room.org, "mark_person", person="ben", standing="member")
        monkeypatch.undo()
        raise KeyError("a row of the other build")

    room.open().start(1)
    ask(room.org, "mark_person", person="ben", standing="bot")
    monkeypatch.setattr(Interviewer, "sharpened", meanwhile)
    assert not room.post()
    assert "A sync brought new history" in room.problems[0]
    assert len(room.post()) == 1


@pytest.mark.parametrize(
    ("error", "lasts"),
    [("messages_tab_disabled", True), ("never_heard_of", True), ("service_unavailable", False)],
)
def test_a_lasting_error_is_told_at_once_and_seldom_retried(room, error, lasts):
    room.open().start(1)
    room.slack.dm(room.ada).refusal = error
    room.post()
    assert (error in text(room.to(room.office.pat))) == lasts
    room.slack.dm(room.ada).refusal = None
    assert [len(room.post(after)) for after in (60, HOUR)] == ([0, 1] if lasts else [1, 0])


def test_a_guest_who_is_let_in_is_interviewed_under_the_default_manifest(room, slack):
    slack.has_agent_view = "agent_view" in MANIFEST["features"]
    slack.scopes = set(MANIFEST["oauth_config"]["scopes"]["bot"])
    del room.users["ada"]
    room.ada.kind, room.ada.email = "guest", "ada@users.noreply.github.com"
    keystone = room.open(access={"ask": ["everyone", room.ada.id]}).office.keystone
    UserMatcher(keystone, Workspace(keystone)).match_everyone()
    room.start(1)
    room.say(room.ada, "Because.", *room.post())
    assert room.stored().answer == "Because."
