from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.assistant import slash
from bot.cards.press import DisplayOptions
from keystone_graph.access.viewer import TERMINAL
from keystone_graph.analysis.context import Context
from keystone_graph.tools.catalog.calls import BadCall
from keystone_graph.tools.catalog.index import all_forms

FORMS = {
    "whatif Ada Lovelace": ("what_if_leaves", {"people": ["Ada Lovelace"]}),
    "WhatIf ada ben": ("what_if_leaves", {"people": ["ada", "ben"]}),
    "whatif Ada Lovelace Cy and me in shop": (
        "what_if_leaves",
        {"people": ["Ada Lovelace", "Cy", "me"], "repo": "shop"},
    ),
    "whatif “Sam Lee”, Nobody Real": ("what_if_leaves", {"people": ["Sam Lee", "Nobody Real"]}),
    "whatif Ada Okafor": ("what_if_leaves", {"people": ["Ada Okafor"]}),
    "successors Ada Lovelace parser": (
        "successors",
        {"people": ["Ada Lovelace"], "module": "parser"},
    ),
    "successors ada typo/path": ("successors", {"people": ["ada"], "module": "typo/path"}),
    "who the retry logic": ("who_knows", {"topic": "the retry logic"}),
    "risk": ("risk_scan", {}),
    "risk in web": ("risk_scan", {"repo": "web"}),
    "risk shop:parser": ("module_risk", {"module": "shop:parser"}),
    "risk —limit 3": ("risk_scan", {"limit": "3"}),
    "path Ada Lovelace Dee Rivera": (
        "path_between",
        {"start": "Ada Lovelace", "end": "Dee Rivera"},
    ),
    'note is "this"  kept --as typed?': ("note_finding", {"text": 'is "this"  kept --as typed?'}),
}
SENTENCES = [
    "who would cover for them",
    "who knows the parser?",
    "whatif the two people on the parser go",
    "risk if Ada leaves",
    "map out who knows what",
    "hello",
]


def test_exact_forms_are_calls_and_spell_back(world):
    context = Context(world, TERMINAL)
    for text, expected in FORMS.items():
        call = slash.parse(text, context).call
        assert (call.tool, call.args) == expected
        assert slash.parse(slash.format_command(call), context).call == call


def test_sentences_are_left_to_the_agent(world):
    assert [text for text in SENTENCES if slash.parse(text, Context(world, TERMINAL))] == []


def test_flags_choose_the_view(world):
    assert slash.parse(
        "keystones --proof --page 2", Context(world, TERMINAL)
    ).show == DisplayOptions(page=2, proof=True)


def test_a_form_without_its_words_shows_how_to_write_it(world):
    with pytest.raises(BadCall, match="whatif PERSON…"):
        slash.parse("whatif", Context(world, TERMINAL))


words = st.sampled_from(["ada", "in", "shop", ",", '"', "--page", "and", "by", "31", "may"])


@given(st.data())
def test_any_words_give_a_call_a_hint_or_nothing(world, data):
    first = data.draw(st.sampled_from([form.pattern.split()[0] for _, form in all_forms()]))
    text = " ".join([first, *data.draw(st.lists(words | st.text(max_size=3), max_size=8))])
    with suppress(BadCall):
        command = slash.parse(text, Context(world, TERMINAL))
        assert command is None or slash.format_command(command.call)
