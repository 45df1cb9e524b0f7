import json
import random

from bot.assistant.agent.client import _as_message, echoed, text_of, tokens_of, uses_in
from keystone_graph.memory.availability import ABSENCES
from tests.support.anthropic import calls, says, unsigned, use
from tests.support.talking import made, shown, talk

QUESTION = "what happens if Ada leaves?"
LEAD = "Ada Lovelace holds most of shop:parser."


def what_if(stop="tool_use"):
    return calls(use("what_if_leaves", people=["ada"], repo=None), stop=stop)


def test_other_servers_replies_get_through(with_model, primary):
    keystone = with_model()
    stranger = {"type": "musing", "about": 1}
    for script in (
        [unsigned(what_if()), unsigned(says(LEAD))],
        [what_if("tool_calls"), says(LEAD, "stop")],
        [what_if("end_turn") | {"usage": None}, says(f"<think>Zebedee?</think>{LEAD}", None)],
        [what_if(), {"content": [stranger, *says(LEAD)["content"]], "stop_reason": "end_turn"}],
    ):
        primary.script = script
        reply = talk(keystone, QUESTION)
        assert (reply.mode, reply.message.blocks[0]["text"]["text"]) == ("model", LEAD)
        assert reply.usage.tokens > 0


def test_after_an_unknown_stop_a_change_waits(with_model, primary, world):
    primary.script = [
        calls(use("set_availability", person="ada", state="gone"), stop="x"),
        says(""),
    ]
    assert talk(with_model(), "please mark Ada as gone").outcome == "needs_confirmation"
    assert world.store.all(ABSENCES) == []


def test_a_damaged_reply_is_refused_or_safe_to_read():
    junk, rng, read = [None, 3, -1, "x", [], [1], {}, {"a": 1}, True], random.Random(1), 0
    for _ in range(400):
        body = what_if() | {"usage": {"input_tokens": 1}}
        body["content"] += says("Hm")["content"]
        holder = rng.choice([body, body["usage"], *body["content"]])
        holder[rng.choice(list(holder))] = rng.choice(junk)
        try:
            reply = _as_message(body)
        except ValueError:
            continue
        read += 1
        assert tokens_of(reply) >= 0
        assert all(isinstance(one.input, dict) for one in uses_in(reply))
        assert json.dumps([echoed(reply), text_of(reply)])
    assert 0 < read < 400


def test_each_key_goes_with_its_own_workspace(with_model, primary, backup):
    primary.workspace, backup.workspace = "wrkspc_1", None
    primary.script, backup.script = [what_if(), says("")], [what_if(), says("")]
    assert talk(with_model(anthropic_workspace_id="wrkspc_1"), QUESTION).mode == "model"
    assert "backup" in shown(talk(with_model(backup=backup, anthropic_workspace_id="x"), QUESTION))
    assert "needs a workspace id" in shown(talk(with_model(), QUESTION))


def test_the_prompt_and_the_latest_results_are_marked_for_the_cache(with_model, primary):
    primary.script = [calls(use("overview")), what_if(), says("")]
    talk(with_model(), QUESTION)
    last = primary.requests[-1]
    assert last["messages"][-1]["content"][-1]["cache_control"]
    assert json.dumps(last).count("cache_control") == 2
    assert all(tool["name"] in last["system"][0]["text"] for tool in last["tools"])


def test_a_part_off_the_subject_is_named_and_the_rest_answered(with_model, primary):
    both = calls(use("who_knows", topic="billing"), use("decline", reason="off_subject"))
    primary.script = [both, says("")]
    reply = talk(with_model(), "who knows billing, and what is the weather?")
    assert made(reply) == [("who_knows", {"topic": "billing"})]
    assert "Part of the question is outside" in shown(reply)
