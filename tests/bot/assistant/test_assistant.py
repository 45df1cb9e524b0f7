import pytest

from keystone_graph.base.callers import Caller, Role
from keystone_graph.base.errors import KeystoneError
from keystone_graph.memory.questions import read_question
from tests.support.talking import talk

ADA = Caller("U0ADA", Role.ASKER, "ada")


@pytest.mark.parametrize("length", [2480, 12_000])
def test_an_answer_may_be_longer_than_a_question(keystone, world, length):
    talk(keystone, "interview parser")
    text = ("The tokenizer retries twice. " * 500)[: length - 1] + "!"
    talk(keystone, f"answer Q1 {text}", ADA)
    assert read_question(world.store, 1).answer == text
    with pytest.raises(KeystoneError, match="longer than 12,000"):
        talk(keystone, f"answer Q1 {text * 5 if length < 5000 else text + '!'}", ADA)
    with pytest.raises(KeystoneError, match="shorter question"):
        talk(keystone, f"why {text}", ADA)
