import pytest

from keystone_graph.access.viewer import Viewer
from keystone_graph.analysis.answers import answers_for
from keystone_graph.analysis.context import Context
from keystone_graph.base.callers import OPERATOR, Audience, Caller, Role
from keystone_graph.base.errors import KeystoneError, Refused
from keystone_graph.memory.questions import Question, add_questions, questions_of
from tests.support.asking import ask

ANN = Caller("U0ANN", Role.ASKER)


def test_a_question_goes_to_the_best_holder_once_and_only_a_few_a_day(world, clock):
    def put(text, **more):
        return ask(world, "ask_holder", caller=ANN, text=text, **{"module": "parser"} | more)

    assert "Ada Lovelace" in put("Why retry?").message
    put("why  retry?")
    put("Why rule 1?", module="parser/rule1.py", person="ben")
    put("Why rule 2?", module=None, person="cy")
    with pytest.raises(Refused, match="3 questions today"):
        put("And rule 3?")
    with pytest.raises(KeystoneError, match="only active members"):
        put("Why port it?", person="olga")
    clock.now += 86_400
    put("And rule 3?")
    assert [(one.holder, one.files) for one in questions_of(world.store)] == [
        ("ada", []),
        ("ben", ["parser/rule1.py"]),
        ("cy", []),
        ("ada", []),
    ]


def test_an_answer_that_is_restricted_or_not_yet_approved_is_for_those_with_a_part(world, clock):
    said = {"holder": "ada", "answered_by": "ada", "module": "shop:parser", "text": "Why?"}
    said |= {"state": "answered", "answered_at": int(clock())}
    add_questions(
        world.store,
        [
            Question(**said, answer="It leaves the socket open."),
            Question(**said, answer="The vendor is slow.", restricted=True),
            Question(**said, answer="Fix it before I leave.", awaits_approval=True),
        ],
    )

    def read(who=OPERATOR, audience=Audience.PRIVATE, modules=None):
        return [one.id for one in answers_for(Context(world, Viewer(who, audience)), modules)]

    assert read() == read(Caller("U0ADA", Role.ASKER, "ada")) == ["Q3", "Q2", "Q1"]
    assert read(ANN) == read(audience=Audience.CHANNEL) == read(audience=Audience.SHARED) == ["Q1"]
    assert read(ANN, modules=["shop:parser"]) == ["Q1"]
    assert read(modules=["shop:billing"]) == []
