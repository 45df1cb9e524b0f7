"""Commands, mentions, DMs and buttons, through the real app."""

import re
import threading

import pytest

from bot.assistant.assistant import Assistant
from bot.slack import app as slack_app
from keystone_graph.base.errors import DatabaseDown
from keystone_graph.db.keys import Keys
from tests.support.asking import ask
from tests.support.block_kit import pings
from tests.support.office import buttons
from tests.support.slack_workspace import BOT_USER

SHARE = "Share in channel"


def test_a_command_is_answered_to_the_asker_who_can_share_it(office, slack):
    seen = office.open(access={"private_people": False}).command(office.ann, "whatif ada")
    [card] = seen.ephemerals
    assert (seen.posts, card["recipient"]) == ([], office.ann.id)
    assert card["text"].startswith("If Ada Lovelace leaves")

    [shared] = office.press(office.ann, SHARE, card).posts
    assert (shared["channel"], shared["text"]) == (office.eng.id, card["text"])
    assert "Shared by ann" in str(shared)
    assert SHARE not in buttons(shared)
    assert (slack.ephemerals, pings(shared)) == ([], [])
    assert [(one.actor, one.action, one.tools) for one in office.trail()] == [
        (office.ann.id, action, ["what_if_leaves(people=['ada'])"])
        for action in ("command", "share")
    ]

    pressed = office.press(office.pat, "Who steps in", shared)
    assert (pressed.posts, pressed.ephemerals[0]["recipient"]) == ([], office.pat.id)
    assert office.eng.messages[0]["text"] == card["text"]

    uninvited = slack.add_channel("random", bot=False)
    [card] = office.command(office.ann, "risk", uninvited).ephemerals
    assert office.press(office.ann, SHARE, card).posts[0]["channel"] == uninvited.id


def test_mentions_and_dms_are_answered_where_they_were_asked(office, slack):
    [answer] = office.open().mention(office.ann, "risk").posts
    asked = office.eng.messages[0]
    assert answer["thread_ts"] == asked["ts"]
    assert SHARE not in buttons(answer)
    [again] = office.mention(office.ann, "risk parser", thread_ts=asked["ts"]).posts
    assert again["thread_ts"] == asked["ts"]

    [answer] = office.do(slack.direct_message(office.ann, "whatif ada")).posts
    assert (answer["channel"], answer.get("thread_ts")) == (slack.dm(office.ann).id, None)
    assert SHARE not in buttons(answer)

    edited = slack.direct_message(office.ann, "risk")
    edited["event"]["subtype"] = "message_changed"
    robot = slack.add_user("robot", "bot")
    for ignored in (
        edited,
        slack.message(office.ann, office.eng, "risk"),
        slack.mention(robot, office.eng, "risk"),
        slack.home_opened(office.ann, tab="about"),
    ):
        calls = len(slack.calls)
        assert office.do(ignored).ack.status == 200
        assert len(slack.calls) == calls


def test_only_the_bots_own_mention_is_removed(office, monkeypatch):
    heard, answer = [], Assistant.answer
    monkeypatch.setattr(
        Assistant, "answer", lambda *args: heard.append(args[2]) or answer(*args[:2], "help")
    )
    office.open().mention(office.ann, f"whatif <@U0PAT> <@{BOT_USER}|keystone>: and <@U0ANN|ann>")
    assert heard == ["whatif <@U0PAT> and <@U0ANN|ann>"]


def test_a_request_that_slack_did_not_sign_is_turned_away(office, slack):
    office.open()
    for fault in ({"secret": "another"}, {"timestamp": 1}):
        seen = office.do(slack.command(office.ann, office.eng, "risk"), **fault)
        assert (seen.ack.status, seen.ephemerals) == (401, [])


def test_replicas_answer_a_retried_event_once_and_share_the_limit(office, slack, clock):
    limits = {"questions_per_minute": 2}
    mention = slack.mention(office.ann, office.eng, "risk")
    assert len(office.open(limits=limits).do(mention).posts) == 1
    assert office.do(mention, retry=1).posts == []
    assert office.open(limits=limits).do(mention, retry=2).posts == []

    assert "at risk" in office.command(office.ann, "risk").text
    assert "over 2 questions in a minute" in office.command(office.ann, "risk").text
    assert "at risk" in office.command(office.pat, "risk").text
    assert [one.outcome for one in office.trail()].count("limited") == 1

    assert Keys(office.keystone.database).delete(f"asked:{office.ann.id}")
    clock.now += 61
    assert "at risk" in office.command(office.ann, "risk").text


def test_a_database_that_takes_no_writes_still_answers_and_once(office, slack):
    mention = slack.mention(office.ann, office.eng, "risk")
    database = office.open().keystone.database
    database.command("CONFIG SET", "min-replicas-to-write", 1)
    try:
        assert "at risk" in office.do(mention).text
        assert office.do(mention, retry=1).posts == []
    finally:
        database.command("CONFIG SET", "min-replicas-to-write", 0)


def test_acks_never_wait_and_a_full_queue_is_refused_at_once(office, slack, monkeypatch):
    release, answer = threading.Event(), Assistant.answer
    monkeypatch.setattr(Assistant, "answer", lambda *args: release.wait(30) and answer(*args))
    monkeypatch.setattr(slack_app, "THREADS", 2)
    monkeypatch.setattr(slack_app, "MOST_WAITING", 6)
    bolt = office.open().app.bolt
    acks = [slack.deliver(bolt, slack.command(office.ann, office.eng, "help")) for _ in range(9)]
    assert [ack.body for ack in acks] == [None] * 8 + [{"text": slack_app.BUSY}]
    assert slack.deliver(bolt, slack.mention(office.ann, office.eng, "help")).status == 503
    assert slack.ephemerals == []
    release.set()
    office.app.finish()
    assert len(slack.ephemerals) == 8


def test_failures_are_told_to_the_asker_alone(office, monkeypatch, caplog):
    seen = office.open().mention(office.ann, "whatif")
    assert (seen.posts, "Write it as" in seen.text) == ([], True)

    def fail(*args):
        raise failure

    monkeypatch.setattr(Assistant, "answer", fail)
    failure = DatabaseDown("FalkorDB cannot be reached.")
    assert office.mention(office.ann, "risk").ephemerals[0]["text"] == str(failure)
    failure = RuntimeError("an inner detail")
    seen = office.mention(office.ann, "risk")
    [reference] = re.findall(r"reference: (\w+)", seen.ephemerals[0]["text"])
    assert (seen.posts, "inner detail" in seen.text) == ([], False)
    [logged] = [one for one in caplog.records if getattr(one, "reference", None) == reference]
    assert logged.exc_info[1] is failure
    assert office.trail()[-1].outcome == f"error {reference}"


def test_retry_after_is_obeyed_and_a_lost_private_reply_goes_by_dm(office, slack, waits):
    office.open()
    slack.fail("chat.postMessage", 429, retry_after=17)
    slack.fail("chat.postMessage", 500)
    slack.fail("reactions.add", 429, retry_after=60)
    assert len(office.mention(office.ann, "risk").posts) == 1
    slack.fail("response_url", 429, retry_after=23)
    assert len(office.command(office.ann, "risk").ephemerals) == 1
    assert [int(wait) for wait in waits if wait > 10] == [17, 23]

    slack.fail("response_url", "expired_url")
    [card] = office.command(office.ann, "risk").posts
    assert card["channel"] == slack.dm(office.ann).id


def test_files_follow_their_card_and_a_failed_upload_keeps_it(office, slack):
    seen = office.open().command(office.ann, "picture ada")
    [file] = slack.files.values()
    assert file["channels"] == [slack.dm(office.ann).id]
    assert file["content"].startswith(b"\x89PNG")
    assert file["alt_txt"]
    assert "comes by DM" in seen.text

    card, upload = office.mention(office.ann, "picture").posts
    assert (upload["channel"], upload["thread_ts"]) == (office.eng.id, card["thread_ts"])

    slack.fail("upload", 500)
    card, apology = office.command(office.ann, "picture").ephemerals
    assert "at risk" in card["text"]
    assert "could not be uploaded" in apology["text"]
    slack.fail("files.completeUploadExternal", "file_uploads_disabled")
    seen = office.mention(office.ann, "picture")
    assert "at risk" in seen.posts[0]["text"]
    assert "could not be uploaded" in seen.ephemerals[0]["text"]


@pytest.mark.parametrize("in_a_dm", [False, True])
def test_an_edit_is_answered_once_and_repeats_no_write(office, slack, world, clock, in_a_dm):
    def write(text):
        if in_a_dm:
            return slack.direct_message(office.ann, text)
        return slack.mention(office.ann, office.eng, text)

    asked = write("whatif ada")
    office.open().do(asked)
    edit = slack.edit(asked["event"], "whatif ben")
    assert "If Ben Okafor leaves" in office.do(edit).text
    assert office.do(edit, retry=1).text == "[[], []]"

    late = write("note Too early.")
    assert "Note kept" in office.do(slack.edit(late["event"], "note Rules are odd.")).text
    assert office.do(late, retry=1).text == "[[], []]"
    keys = Keys(office.keystone.database)
    for key in [*keys.starting_with("seen:"), *keys.starting_with("edited:")]:  # a day later
        keys.delete(key["name"])
    again = office.open().do(slack.edit(late["event"], "note Rules are old."))
    assert "the edit changes nothing" in again.text
    assert [note.text for note in ask(world, "recall").notes] == ["Rules are odd."]


def test_an_answer_that_a_channel_refuses_goes_to_its_asker(office):
    office.eng.refusal = "restricted_action_thread_locked"
    seen = office.open().mention(office.ann, "risk")
    assert ("at risk" in seen.text, "which is locked" in seen.text, seen.posts) == (True, True, [])
