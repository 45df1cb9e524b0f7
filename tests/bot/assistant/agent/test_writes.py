import pytest

from keystone_graph.memory.availability import ABSENCES
from keystone_graph.memory.marks import all_marks
from tests.support.anthropic import calls, says, use
from tests.support.talking import made, shown, talk


@pytest.mark.parametrize(
    ("question", "person"),
    [("please mark her as gone", "ada"), ("please mark Lovelase as gone", "ada")],
)
def test_a_pronoun_or_a_guess_waits_for_a_press(with_model, primary, world, question, person):
    keystone = with_model()
    talk(keystone, "whatif ada", thread="t")
    mark = use("set_availability", person=person, state="gone")
    primary.script = [calls(mark, use("overview")), says("Ada Lovelace is marked.")]
    reply = talk(keystone, question, thread="t")
    assert (reply.mode, reply.outcome, reply.private) == ("model", "needs_confirmation", True)
    assert [call.tool for call in reply.offered] == ["set_availability"]
    assert made(reply) == [("overview", {})]
    assert "Nothing is changed until you press" in shown(reply)
    assert "is marked" not in shown(reply)
    assert world.store.all(ABSENCES) == []


def test_a_module_that_the_message_does_not_name_is_not_marked(with_model, primary, world):
    primary.script = [calls(use("mark_module", module="parser", mark="retired")), says("")]
    talk(with_model(), "could you please mark the billing module as retired")
    assert not [mark for mark in all_marks(world) if "parser" in mark.subject]


def test_a_change_is_made_once_however_it_is_spelt(with_model, primary):
    twice = [use("succession_review", people=[name]) for name in ("ada", "Ada Lovelace")]
    primary.script = [calls(*twice), says("")]
    reply = talk(with_model(), "please make a succession plan for Ada")
    assert [tool for tool, _ in made(reply)] == ["succession_review"]
