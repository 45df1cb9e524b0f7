import json
import threading

from bot.slack import app, home, status
from keystone_graph.memory.feedback import corrections, ratings, taught_examples
from tests.support.anthropic import calls, says, use
from tests.support.models import primary  # noqa: F401
from tests.support.office import buttons
from tests.support.talking import talk

MISREAD = "who is the go-to for billing?"


def slow_model(office, api, monkeypatch, is_shown):
    """It takes each step only once the status has caught up."""

    def answer(request):
        is_first = len(request["messages"]) == 1
        office.slack.wait_for(lambda: is_shown("reading" if is_first else "the risk"))
        return calls(use("what_if_leaves", people=["ada"])) if is_first else says("")

    api.script = [answer]
    monkeypatch.setenv("ANTHROPIC_API_KEY", api.key)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", api.url)
    office.open()


def test_a_thread_shows_its_status_while_a_model_works(office, slack, primary, monkeypatch):  # noqa: F811
    def statuses():
        return [one.args["status"] for one in slack.calls_to("agents.sessions.setStatus")]

    monkeypatch.setattr(status, "QUIET_SECONDS", 0)
    slow_model(office, primary, monkeypatch, lambda words: statuses())
    assert "Answered by claude" in office.mention(office.ann, "what if Ada leaves?").text
    assert slack.wait_for(lambda: statuses()[1:]) == ["active"]


def test_a_status_that_is_rate_limited_is_still_cleared(office, slack, primary, monkeypatch):  # noqa: F811
    def limit_once_shown(words):
        if (shown := slack.calls_to("agents.sessions.setStatus")) and words == "the risk":
            slack.fail("agents.sessions.setStatus", 429)
        return shown

    monkeypatch.setattr(status, "QUIET_SECONDS", 0)
    slow_model(office, primary, monkeypatch, limit_once_shown)
    office.mention(office.ann, "what if Ada leaves?")
    assert slack.wait_for_call("agents.sessions.setStatus", 2).args["status"] == "active"


def test_a_commands_status_is_not_sent_again(office, slack, primary, monkeypatch):  # noqa: F811
    monkeypatch.setattr(status, "QUIET_SECONDS_BEFORE_A_MESSAGE", 0)
    slow_model(office, primary, monkeypatch, lambda words: slack.refused)
    slack.fail("response_url", 429)
    (answer,) = office.command(office.ann, "how bad would it be should Ada quit?").ephemerals
    assert "Answered by claude" in json.dumps(answer)


def test_no_answer_waits_for_home_or_for_prompts(office, slack, monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(app, "THREADS", 1)
    monkeypatch.setattr(app, "suggest_prompts", lambda *_: release.wait(60))
    monkeypatch.setattr(home, "publish_home", lambda *_: release.wait(60))
    office.open()
    try:
        for tab in ("messages", "home"):
            slack.deliver(office.app.bolt, slack.home_opened(office.ann, tab))
        slack.deliver(office.app.bolt, slack.command(office.ann, office.eng, "risk"))
        assert "at risk" in slack.wait_for_call("response_url").args["text"]
    finally:
        release.set()


def test_in_a_dm_a_message_stands_in_and_is_deleted(office, slack, primary, monkeypatch):  # noqa: F811
    monkeypatch.setattr(status, "QUIET_SECONDS_BEFORE_A_MESSAGE", 0)
    slow_model(
        office, primary, monkeypatch, lambda words: words in str(slack.dm(office.ann).messages)
    )
    office.do(slack.direct_message(office.ann, "what if Ada leaves?"))
    slack.wait_for_call("chat.delete")
    (answer,) = (one for one in slack.dm(office.ann).messages if "bot_id" in one)
    assert "Answered by claude" in json.dumps(answer)


def test_suggested_prompts_are_answerable_and_optional(office, slack):
    office.open()
    for user in (office.ann, office.pat):
        office.do(slack.home_opened(user, "messages"))
    made = slack.calls_to("assistant.threads.setSuggestedPrompts")
    questions = {prompt["message"] for one in made for prompt in one.args["prompts"]}
    assert len(questions) == 6
    assert all(talk(office.keystone, one).results for one in questions)
    slack.fail("assistant.threads.setSuggestedPrompts", "feature_not_enabled")
    assert office.do(slack.home_opened(office.ann, "messages")).text == "[[], []]"
    assert slack.homes == {}


def test_a_correction_is_kept_only_with_its_askers_consent(office, world):
    (answer,) = office.open().mention(office.ann, MISREAD).posts
    assert "Only whoever asked" in office.press(office.pat, "👎", answer).text
    assert office.press(office.ann, "👎", answer).posts == []
    assert len(office.command(office.pat, "risk billing").ephemerals) == 1
    seen = office.mention(office.ann, "risk billing")
    (consent,) = seen.ephemerals
    assert "👍" not in buttons(seen.posts[0])
    assert corrections(world) == []

    office.press(office.ann, "Yes, learn it", consent)
    assert [(text, call.tool) for text, call in taught_examples(world)] == [
        (MISREAD, "module_risk")
    ]
    assert "go-to" not in str(office.trail())
    assert "go-to" not in office.command(office.pat, "corrections").text
    assert "no such correction" in office.command(office.pat, "delete-correction C1").text
    assert "go-to" in office.command(office.root, "corrections").text
    office.command(office.ann, "undo")
    assert corrections(world) == []
    office.press(office.ann, "👍", answer)
    assert [(one.source, one.up, one.down) for one in ratings(world)] == [("router", 1, 0)]


def test_a_follow_up_or_a_note_teaches_nothing(office, slack):
    office.open().do(slack.direct_message(office.ann, "whatif ada"))
    for text in ("who could cover for her?", "please remember that the build is slow"):
        (answer,) = office.do(slack.direct_message(office.ann, text)).posts
        assert "may learn" not in office.press(office.ann, "👎", answer).text


def test_erasing_someone_deletes_the_corrections_about_them(office, world, cli):
    office.open(access={"private_people": False})
    (answer,) = office.mention(office.ann, "what if the countess leaves?").posts
    office.press(office.ann, "👎", answer)
    office.press(
        office.ann, "Yes, learn it", office.command(office.ann, "whatif ada").ephemerals[1]
    )
    assert corrections(world)
    assert cli("erase", "ada", "--yes")[0] == 0
    assert corrections(world) == []


def test_the_router_reads_a_corrected_question_as_it_was_taught(office):
    (answer,) = office.open().mention(office.ann, MISREAD).posts
    office.press(office.ann, "👎", answer)
    office.press(
        office.ann, "Yes, learn it", *office.mention(office.ann, "risk billing").ephemerals
    )
    for question in (MISREAD, MISREAD.replace("billing", "parser")):
        assert talk(office.keystone, question).results[0].tool == "module_risk"
