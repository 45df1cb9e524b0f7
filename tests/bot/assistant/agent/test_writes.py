import pytest

from bot.assistant.assistant import Assistant, Request
from bot.cards.press import Press
from keystone_graph.access.viewer import Viewer
from keystone_graph.analysis.context import Context
from keystone_graph.base.callers import Audience
from keystone_graph.memory.availability import ABSENCES
from keystone_graph.memory.marks import all_marks
from keystone_graph.memory.plan_store import plans_in, read_plan
from tests.support.anthropic import calls, finds, says, use
from tests.support.talking import PAT, made, shown, talk


@pytest.mark.parametrize(
    ("question", "person"),
    [("please mark her as gone", "ada"), ("please mark Lovelase as gone", "ada")],
)
def test_a_pronoun_or_a_guess_waits_for_a_press(with_model, primary, world, question, person):
    keystone = with_model()
    talk(keystone, "whatif ada", thread="t")
    mark = use("set_availability", person=person, state="gone")
    primary.script = [calls(mark, use("overview")), says("Ada is marked."), says("Cards: 1")]
    primary.readings = [finds("It still waits.")]
    reply = talk(keystone, question, thread="t")
    assert (reply.mode, reply.outcome, reply.private) == ("model", "needs_confirmation", True)
    assert [call.tool for call in reply.offered] == ["set_availability"]
    assert made(reply) == [("overview", {})]
    assert "Nothing is changed until you press" in shown(reply)
    assert "is marked" not in shown(reply)
    assert "Not done yet" in str(primary.checked)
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


def press_first_button(keystone, reply):
    row = next(block for block in reply.message.blocks if block["type"] == "actions")
    context = Context(keystone.org("acme"), Viewer(PAT, Audience.PRIVATE))
    return Assistant(keystone).press(Request(context), Press.from_action(row["elements"][0]))


def test_a_plan_with_an_exclusion_is_one_proposal(with_model, primary, world):
    keystone = with_model()
    primary.script = [
        calls(use("succession_review", people=["Ada"], without=["Ben"])),
        says("It has no date yet."),
    ]
    reply = talk(keystone, "Make a handover plan for Ada but give nothing to Ben")
    assert plans_in(world.store, "proposed") == []
    assert "It has no date yet." in shown(reply)
    assert "with nothing for Ben Okafor" in shown(reply)
    press_first_button(keystone, reply)
    plan = read_plan(world.store, "P1")
    assert plan.leavers == ["ada"]
    assert "ben" not in {task.successor for task in plan.tasks} != set()


def test_an_edit_in_two_parts_is_one_press_and_one_card(with_model, primary, world):
    keystone = with_model()
    talk(keystone, "plan ada by 2025-08-29")
    task = read_plan(world.store, "P1").takeovers[0]
    later = use("propose", change="extend_plan", args={"plan": "P1", "day": "2025-09-12"})
    swap = use("propose", change="swap_successor", args={"task": task.id, "person": "Dee"})
    primary.script = [calls(use("show_plan", plan="P1")), calls(later, swap), says("Cards: none")]
    reply = talk(keystone, "Give the parser to Dee, and push the date two weeks")
    assert (made(reply), "⚠️" in shown(reply)) == ([], False)
    assert "in shop:parser) to Dee" in shown(reply)
    assert read_plan(world.store, "P1").takeovers[0] == task

    done, plan = press_first_button(keystone, reply), read_plan(world.store, "P1")
    assert (str(plan.due), "dee" in {one.successor for one in plan.takeovers}) == (
        "2025-09-12",
        True,
    )
    assert (len(done.results), len(done.consulted)) == (1, 2)
    assert "Dee Rivera" in done.results[0].data.note
    assert "12 Sep 2025" in done.results[0].data.note


@pytest.mark.parametrize(
    ("change", "way_on"),
    [
        (use("succession_review", people=["Ada", "Zebedee"]), "handover_form"),
        (use("propose", change="extend_plan", args={"plan": "P1"}), "show_plan"),
        (use("mark_module", module="parser", mark="dead", why="x"), "find_modules"),
        (use("note_finding", note="x"), "recall"),
    ],
)
def test_a_refused_change_leaves_a_button(with_model, primary, change, way_on):
    keystone = with_model()
    talk(keystone, "plan ben")
    primary.script = [calls(change), says("That did not work.")]
    reply = talk(keystone, "could you sort out the handover?")
    assert (reply.private, "Not done." in shown(reply)) == (True, True)
    assert [tool for tool, _ in made(press_first_button(keystone, reply))] == [way_on]


def test_a_plan_is_not_adopted_after_its_edit_was_refused(with_model, primary, world):
    keystone = with_model()
    talk(keystone, "plan ada")
    swap = use("propose", change="swap_successor", args={"task": "P1.1", "person": "ada"})
    primary.script = [
        calls(swap, use("propose", change="adopt_plan", args={"plan": "P1"})),
        says(""),
    ]
    done = press_first_button(keystone, talk(keystone, "Give the parser to Ada, then adopt it"))
    assert "were not made" in shown(done)
    assert read_plan(world.store, "P1").state == "proposed"


def test_a_decision_that_nobody_asked_for_carries_a_warning(with_model, primary):
    keystone = with_model()
    talk(keystone, "plan ada")
    announce = use("propose", change="announce_plan", args={"plan": "P1"})
    primary.script = [calls(use("list_changes")), calls(announce), says("")]
    assert "does not spell out" in shown(talk(keystone, "what has been going on lately?"))
