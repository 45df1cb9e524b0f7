import html

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.assistant.typed_text import as_typed
from keystone_graph.base.errors import KeystoneError

PEOPLE = {"U1": "ada", "U2": "Grace Hopper"}.get


@pytest.mark.parametrize(
    ("sent", "typed"),
    [
        ("whatif <@U1> &amp; <@U2|grace>", 'whatif @ada & "Grace Hopper"'),
        ("who <http://main.py|main.py>", "who main.py"),
        ("reviewers <https://x.test/pull/1|this one>", "reviewers https://x.test/pull/1"),
        ("<mailto:a@b.test|a@b.test>", "a@b.test"),
        ("“Ada’s”\xa0plan", '"Ada\'s" plan'),
        ("<!here> to <#C1|eng>", "here to <#C1|eng>"),
        ("don’t forget that <@U9|zoe> said “no”", "don't forget that @zoe said “no”"),
        (
            "ask-holder <@U2> about app Is <@U9|zoe> in?",
            'ask-holder "Grace Hopper" about app Is @zoe in?',
        ),
        (
            "mark app as accepted because <https://x.test|it’s old>",
            "mark app as accepted because it’s old (https://x.test)",
        ),
        ("note <ssh://git@host/a> on <!date^1^{date}|1 May>", "note ssh://git@host/a on 1 May"),
        ("&lt;@U9&gt; &amp;lt;", "<@U9> &lt;"),
    ],
)
def test_slack_text_reads_as_it_was_typed(sent, typed):
    assert as_typed(sent, PEOPLE) == typed


def test_an_unknown_mention_is_asked_about():
    with pytest.raises(KeystoneError, match=r"Who is zoe .*/keystone link"):
        as_typed("whatif <@U9|zoe>", PEOPLE)


@given(st.text("ab <>&@U1|#;lt"))
def test_what_slack_escapes_comes_back_unchanged(typed):
    assert as_typed(html.escape(typed, quote=False), PEOPLE) == typed.strip()
