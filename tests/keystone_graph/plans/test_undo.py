"""What Keystone does by itself after a change must not keep its maker from taking it back."""

import pytest

from bot.delivery.outbox import deliver_due
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.callers import Caller, Role
from keystone_graph.memory.backup import dump_memory
from keystone_graph.memory.deliveries import deliveries
from keystone_graph.memory.questions import change_question, questions_of, read_question
from keystone_graph.memory.subscriptions import subscriptions
from tests.support.asking import erase_from_org
from tests.support.posting import Mailbox
from tests.support.team import member

ADA, BEN, ADMIN = member("ada"), member("ben"), Caller("U0ADMIN", Role.ADMIN)


def undone(team, **caller):
    return getattr(team.ask("undo", **caller), "message", "").startswith("Undone")


@pytest.fixture
def interviewing(team):
    team.propose()
    team.ask("start_interview", plan="P1")
    return team


def test_a_reply_after_a_model_has_read_it(interviewing):
    team, store = interviewing, interviewing.org.store
    for text, message in ("First.", "1.1"), ("Wrong thread.", "2.1"):
        team.ask("answer_question", ADA, question="Q1", text=text, message=message)
        read = {"facts": [f"fact: {text}"], "facts_version": "v1"}
        change_question(store, read_question(store, 1), lambda _, read=read: read)
    assert undone(team, caller=ADA)
    assert read_question(store, 1).answer == "First."
    assert "Wrong thread" not in repr(dump_memory(team.org))


def test_an_answer_whose_approval_was_asked_for(interviewing):
    interviewing.ask("answer_question", ADA, question="Q1", text="First.")
    interviewing.ask("answer_question", ADA, question="Q1", text="Second.")
    interviewing.ask("ask_for_approval", plan="P1")
    assert undone(interviewing, caller=ADA)


@pytest.mark.parametrize("is_answered", [False, True])
def test_a_proposal_whose_interview_began_unless_an_answer_would_be_lost(interviewing, is_answered):
    if is_answered:
        interviewing.ask("answer_question", ADA, question="Q1", text="Because.")
    assert [undone(interviewing), undone(interviewing)] == [True, not is_answered]
    assert bool(questions_of(interviewing.org.store)) == is_answered


def test_a_digest_that_has_been_posted_and_it_is_not_posted_again(team, keystone):
    def posts():
        return deliver_due(keystone, Mailbox(), team.org.name).posted["digest"]

    for when in "monday 9:00", "tuesday 9:00":
        team.ask("subscribe_digest", ADMIN, channel="C0ENG", when=when)
    team.go_to(9)
    assert posts() == 1
    posted = subscriptions(team.org)["C0ENG"].last_posted
    assert undone(team, caller=ADMIN)
    now = subscriptions(team.org)["C0ENG"]
    assert (now.schedule.day.lower(), now.last_posted, posts()) == ("monday", posted, 0)
    team.ask("stop_digest", ADMIN, channel="C0ENG")
    assert undone(team, caller=ADMIN)
    team.go_to(16)
    assert posts() == 1
    assert undone(team, caller=ADMIN)
    assert (subscriptions(team.org), deliveries(team.org.store)) == ({}, {})


def test_a_former_planners_own_note(team):
    team.ask("note_finding", Caller("U0X", Role.PLANNER), text="A note")
    assert undone(team, caller=Caller("U0X", Role.ASKER))


def test_a_deleted_correction_leaves_no_copy_of_the_one_that_it_replaced(team):
    for topic in "app:ui", "app:api":
        calls = [{"tool": "who_knows", "args": {"topic": topic}}]
        team.ask("keep_correction", BEN, text="secret words", calls=calls)
    team.ask("delete_correction", BEN, correction="C2")
    assert "secret" not in repr(dump_memory(team.org))


def test_no_undo_record_keeps_the_dm_of_someone_erased(team):
    ben = Caller(BEN.id, Role.PLANNER, "ben")
    team.ask("link_person", person="ben", user=ben.id)
    team.ask("succession_review", module="app:vault")
    team.ask("adopt_plan", ben, plan="P1")
    team.ask("adopt_plan", plan="P1", channel="C0ENG")
    team.ask("subscribe_digest", ADMIN, channel=ben.id)
    team.ask("stop_digest", ADMIN, channel=ben.id)
    snapshot = Snapshot(team.org)
    erase_from_org(snapshot, snapshot.directory.people["ben"])
    assert ben.id not in repr(dump_memory(team.org))
