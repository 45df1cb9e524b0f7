import pytest

from keystone_graph.base.words import gives_reason, stem


@pytest.mark.parametrize(
    ("text", "stated", "hinted"),
    [
        ("We retry because the vendor drops calls.", True, True),
        ("The lock is held to avoid a double charge.", True, True),
        ("This is deliberately synchronous.", True, True),
        ("It polls instead of listening.", False, True),
        ("It has worked since March.", False, True),
        ("Is that because of the cache?", False, False),
        ("Call `because()` first.", False, False),
    ],
)
def test_a_stated_reason_is_also_a_hint_of_one(text, stated, hinted):
    assert (gives_reason(text), gives_reason(text, or_hints=True)) == (stated, hinted)


def test_a_note_is_no_negation():
    assert stem("notes") == stem("noted") != stem("not")
