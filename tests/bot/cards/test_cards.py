import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.cards.card import Button, Card, call
from bot.cards.markup import clip, code, join, link, percent, plain
from bot.cards.press import DisplayOptions, Press
from bot.cards.registry import builders
from bot.cards.render import render
from bot.cards.splitting import parts_of
from keystone_graph.base.results import Named
from keystone_graph.tools.catalog.calls import catalog
from tests.support.asking import result
from tests.support.block_kit import check_blocks, pings
from tests.support.slack_api import MOST_CHARACTERS

QUESTIONS = {
    "overview": {},
    "risk_scan": {},
    "keystones": {},
    "knowledge_map": {},
    "what_if_leaves": {"people": ["ada", "ben"]},
    "successors": {"people": ["ada"]},
    "who_knows": {"topic": "parser"},
    "module_risk": {"module": "shop"},
    "find_modules": {"text": "s"},
    "path_between": {"start": "ada", "end": "dee"},
    "blast_radius": {"module": "parser"},
    "handover_brief": {"subject": "ada"},
    "note_finding": {"text": "<!here> @channel <@U123> parser"},
    "recall": {},
    "module_wall": {"people": ["ada"]},
}


def payload(message):
    return {"text": message.text, "blocks": message.blocks}


def buttons(message):
    rows = [[*block.get("elements", []), block.get("accessory", {})] for block in message.blocks]
    return {
        one["text"]["text"]: Press.from_action(one)
        for row in rows
        for one in row
        if one.get("type") == "button"
    }


def test_every_kind_of_result_has_a_card():
    assert {data for tool in catalog().values() for data in tool.returns} <= set(builders())


def test_every_card_is_valid_pings_nobody_and_leads_to_real_tools(world):
    results = [result(world, tool, **args) for tool, args in QUESTIONS.items()]
    assert {one.outcome for one in results} == {"answered", "from_memory"}
    for shown in [*([one] for one in results), results]:
        for show in (DisplayOptions(), DisplayOptions(proof=True), DisplayOptions(page=99)):
            message = render(shown, show, offer_share=True)
            for part in parts_of(message):
                check_blocks(part.blocks)
            assert pings(payload(message)) == []
            is_confirmation = all(catalog()[one.tool].writes for one in shown)
            assert ("As of 30 Jun 2025" in json.dumps(message.blocks[-1])) != is_confirmation
            for press in buttons(message).values():
                catalog()[press.calls[0].tool].args.model_validate(press.calls[0].args)
    each = [block for one in results for block in render([one]).blocks[:-1]]
    assert [block for part in parts_of(render(results)) for block in part.blocks][:-1] == each


def test_the_what_if_card(world):
    message = render([result(world, "what_if_leaves", people=["ada"])])
    assert (
        message.blocks[0]["text"]["text"]
        == "If Ada Lovelace leaves: the largest gap is in shop:parser"
    )
    assert message.blocks[1]["elements"][0]["text"].startswith("1 module fragile")
    first, files, second, third = message.blocks[2]["text"]["text"].splitlines()
    assert first.startswith("*🟠 Fragile*  `shop:parser`")
    assert files.startswith("Their files: `")
    assert second.startswith("`███████░░░` 0% → *67%* at risk")
    assert third.startswith("Steps in: *Ben Okafor*")
    assert "<https://github.com/acme/shop/pull/" in third
    assert "no reviews recorded in web" in json.dumps(message.blocks[-1])


def test_a_hostile_title_shows_as_its_text(world):
    message = render([result(world, "who_knows", topic="parser")], DisplayOptions(proof=True))
    assert "`&lt;!channel&gt; *x* &amp; &lt;y&gt;`" in json.dumps(message.blocks)


def test_a_huge_result_fits_and_says_what_it_left_out(world):
    answer = result(world, "what_if_leaves", people=["ada"])
    lost = answer.data.modules[0]
    answer.data.losses = answer.data.modules = [
        lost.model_copy(update={"module": f"{n}" + "&" * 900}) for n in range(3000)
    ]
    answer.data.people = [Named(person="p" * 200, name="N" * 80)] * 20
    message = render([answer], offer_share=True)
    check_blocks(message.blocks)
    assert buttons(message)["2,996 more"].show.page == 2


def test_a_choice_repeats_the_question_with_that_name(world):
    message = render([result(world, "what_if_leaves", people=["ada", "Sam"])])
    assert buttons(message)["Sam Lee (sam2)"].calls[0].args == {"people": ["ada", "sam2"]}


def test_pictures_are_drawn_only_when_asked_for(world):
    answer = result(world, "what_if_leaves", people=["ada"])
    assert not render([answer], DisplayOptions(proof=True)).files
    (picture,) = render([answer], DisplayOptions(proof=True, picture=True)).files
    assert picture.content.startswith(b"\x89PNG")
    assert "Ada Lovelace" in picture.alt


pieces = st.sampled_from(["<!here>", "<@U1>", "@channel", "&", "`", "*", "|", ">", "\n", "x" * 700])
hostile = st.lists(pieces | st.text(max_size=4)).map("".join)


@given(hostile)
def test_any_text_stays_text_within_the_limits(text):
    card = Card("acme")
    card.headline(text)
    card.section(text)
    card.footnote(join([code(text), link(f"https://x.example/{text}", text), text]))
    check_blocks(card.blocks)
    assert pings(payload(card.message())) == []
    assert "<" not in plain(text)


@given(st.integers(1, 120))
def test_clipping_never_cuts_a_link(limit):
    clipped = clip(join([link("https://x.example/1", "one"), "a & b", code("two")] * 2), limit)
    assert len(clipped) <= limit
    assert (clipped.count("<"), clipped.count("&"), clipped.count("`") % 2) == (
        clipped.count(">"),
        clipped.count(";"),
        0,
    )


@pytest.mark.parametrize(
    ("share", "shown"), [(0.4996, "49%"), (0.5, "50%"), (0.002, "<1%"), (0.999, "99%")]
)
def test_rounding_never_crosses_a_threshold(share, shown):
    assert percent(share) == shown


@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from("sfbp"), st.integers(1, 3000)), min_size=1, max_size=20))
def test_every_part_of_a_message_fits_and_nothing_is_lost(wanted):
    card = Card("acme")
    for kind, size in wanted:
        if kind in "sf":
            (card.section if kind == "s" else card.footnote)('"' * size)
        elif kind == "b":
            card.buttons(*[Button("¶", call("recall", topic="x" * (size // 2)))] * 25)
        else:
            choices = [("¶" * 70, f"{number:0140}") for number in range(size // 30)]
            card.picker("Pick", call("recall"), "topic", choices)
    whole, parts = card.message(), parts_of(card.message())
    for part in parts:
        check_blocks(part.blocks)
        assert len(json.dumps(payload(part), ensure_ascii=False)) < MOST_CHARACTERS
    assert sum(str(part.blocks).count("¶") for part in parts) == str(whole.blocks).count("¶")
