import threading
import time

import pytest

from bench.servers import eventually
from bot.assistant.assistant import Assistant
from bot.slack import pending
from keystone_graph.db.keys import Keys
from tests.support.office import buttons
from tests.support.slack_workspace import Channel


def test_oauth_variables_change_nothing(office, monkeypatch):
    monkeypatch.setenv("SLACK_CLIENT_ID", "1.2")
    monkeypatch.setenv("SLACK_CLIENT_SECRET", "secret")
    assert "at risk" in office.open().command(office.ann, "risk").text


def test_the_eyes_come_and_go_and_no_answer_waits_for_them(office, slack):
    office.open().mention(office.ann, "risk")
    assert slack.wait_for_call("reactions.remove").ok
    slack.fail("reactions.remove", 429, times=9, retry_after=3600)
    for _ in range(2):
        assert len(office.mention(office.ann, "risk").posts) == 1  # and its worker is free again
    assert [call.method for call in eventually(lambda: slack.refused)] == ["reactions.remove"]


def test_a_dm_with_oneself_is_answered_for_the_asker_alone(office, slack):
    own = slack.channels["D0SELF"] = Channel("D0SELF", "directmessage", "dm", set())
    seen = office.open().command(office.pat, "whatif ada", own)
    [card] = seen.ephemerals
    assert (seen.posts, card["channel"], card["recipient"]) == ([], own.id, office.pat.id)
    assert not any("Share" in label for label in buttons(card))
    office.press(office.pat, "Start the handover", card)
    assert "P1" in office.form(office.pat).submit().text
    assert own.messages == []
    guest = slack.add_user("gus", "guest")
    assert "not open to guests" in office.command(guest, "risk", own).text


def test_the_picker_is_new_on_each_visit_to_home_and_the_same_within_one(office, slack):
    def picker(payload):
        office.do(payload)
        blocks = slack.homes[office.pat.id]["blocks"]
        return next(one["block_id"] for one in blocks if "home:leavers" in one.get("block_id", ""))

    office.open()
    first = picker(slack.home_opened(office.pat))
    pick = slack.block_action(office.pat, "home:leavers", selected_options=[{"value": "ada"}])
    assert picker(pick) == first != picker(slack.home_opened(office.pat))


@pytest.mark.parametrize("invited", [True, False])
def test_the_asker_is_told_once_when_a_replica_falls_silent(office, slack, monkeypatch, invited):
    def told():
        shown = [*slack.ephemerals, *slack.dm(office.ann).messages]
        return [one for one in shown if "interrupted" in one["text"]]

    release, keys = threading.Event(), Keys(office.open().keystone.database)
    office.command(office.ann, "risk")
    eventually(lambda: not keys.starting_with("pending:"))
    monkeypatch.setattr(Assistant, "answer", lambda *_: release.wait(30))
    stuck, channel = office.app, slack.add_channel("other", bot=invited)
    slack.deliver(stuck.bolt, slack.command(office.ann, channel, "whatif ada"))
    try:
        assert "ada" not in repr(eventually(lambda: keys.starting_with("pending:"))[0]["value"])
        stuck.pending.beat()
        monkeypatch.setattr(pending, "DEAD_AFTER_SECONDS", 0)
        office.open().app.pending.tell_askers_of_dead_replicas()
        assert told() == []
        stuck.pending.beat()  # its last, and over at once
        eventually(lambda: not keys.starting_with("replica:"))
        for _ in range(2):
            office.app.pending.tell_askers_of_dead_replicas()
        assert len(told()) == 1
    finally:
        release.set()


def test_no_ack_comes_before_a_slow_database_has_noted_the_request(office, slack, monkeypatch):
    put, noted = Keys.put, []

    def slowly(keys, name, *rest):
        time.sleep(0.15)
        put(keys, name, *rest)
        noted.append(name)

    office.open()
    monkeypatch.setattr(Keys, "put", slowly)
    slack.deliver(office.app.bolt, slack.command(office.ann, office.eng, "help"))
    assert [name.split(":")[0] for name in noted] == ["pending"]


def test_an_asker_whom_slack_cut_off_is_told_once_it_is_back(office, slack, waits, monkeypatch):
    monkeypatch.setattr(pending, "DEAD_AFTER_SECONDS", 0)
    for method in ("response_url", "chat.postMessage", "chat.postEphemeral"):
        slack.fail(method, 500, times=99)
    office.open().command(office.ann, "help")
    office.app.pending.tell_askers_of_dead_replicas()
    assert slack.ephemerals == []
    slack.recover()
    for _ in range(2):
        office.app.pending.tell_askers_of_dead_replicas()
    assert ["interrupted" in one["text"] for one in slack.ephemerals] == [True]
