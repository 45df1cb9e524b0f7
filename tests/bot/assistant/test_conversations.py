from bot.assistant.conversations import TURNS_KEPT, forget_old, recall_thread
from keystone_graph.access.viewer import Viewer
from keystone_graph.analysis.context import Context
from keystone_graph.base.callers import Audience
from keystone_graph.memory.erasure import erase_from
from keystone_graph.memory.naming import Naming
from tests.support.talking import ASH, PAT, made, talk

CHANNEL = Audience.CHANNEL
FOLLOW_UP = "and who would cover for them?"
COVER = [("successors", {"people": ["ada"]})]


def turns(keystone, thread="t"):
    return recall_thread(
        keystone, Context(keystone.org("acme"), Viewer(PAT, Audience.PRIVATE)), thread
    )


def test_a_thread_is_shared_by_replicas_and_by_those_in_it(make_keystone, world):
    keystone, replica = (make_keystone({"access": {"private_people": False}}) for _ in "ab")
    talk(keystone, "whatif ada", PAT, CHANNEL, "t")
    reply = talk(replica, FOLLOW_UP, ASH, CHANNEL, "t")
    assert (made(reply), reply.private) == (COVER, False)
    assert talk(keystone, FOLLOW_UP, ASH, CHANNEL, "other").outcome == "not_understood"


def test_a_private_turn_is_followed_by_its_asker_alone_and_in_private(
    keystone, make_keystone, world
):
    open_ = make_keystone({"access": {"private_people": False}})
    for asked, question in [(open_, "leaving ada 2025-09-30"), (keystone, "whatif ada")]:
        assert talk(asked, question, PAT, CHANNEL, question).private
        assert made(talk(asked, FOLLOW_UP, ASH, CHANNEL, question)) == []
        reply = talk(asked, FOLLOW_UP, PAT, CHANNEL, question)
        assert (made(reply), reply.private) == (COVER, True)
        assert not talk(asked, "how risky is billing?", PAT, CHANNEL, question).private


def test_turns_are_few_and_go_with_age_or_erasure(make_keystone, world, clock):
    keystone = make_keystone({"limits": {"conversation_days": 2}})
    for _ in range(TURNS_KEPT + 2):
        talk(keystone, "risk billing", thread="t")
    assert len(turns(keystone)) == TURNS_KEPT
    clock.now += 3 * 86_400
    assert turns(keystone) == []
    talk(keystone, "whatif ada", thread="t")
    for _ in range(2):
        forget_old(keystone)
    assert [turn.question for turn in turns(make_keystone())] == ["whatif ada"]
    erase_from(world.memory, Naming([world.fingerprinter()("ada")]))
    assert turns(keystone) == []
    talk(make_keystone({"limits": {"conversation_days": 0}}), "whatif ben", thread="t")
    assert turns(keystone) == []


def test_pointing_at_someone_in_a_private_answer_is_private(keystone, world):
    for question in ("what if that person leaves?", "who could cover for the first one?"):
        talk(keystone, "brief parser", PAT, CHANNEL, question)
        reply = talk(keystone, question, PAT, CHANNEL, question)
        assert (reply.outcome, reply.private) == ("answered", True)


def test_a_thread_keeps_no_copy_of_a_note(keystone, world):
    for text in ("note zebras cross here", "how risky is billing? Also remember that zebras bite"):
        assert "note_finding" in dict(made(talk(keystone, text, thread="t")))
    assert len(turns(keystone)) == 2
    assert "zebra" not in str(turns(keystone))
