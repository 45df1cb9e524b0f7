import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.assistant.agent.draft import Draft
from bot.assistant.agent.grounding import faults_in
from bot.assistant.agent.rows import MOST_CHARACTERS, Table
from bot.cards.markup import written_answer
from keystone_graph.access.viewer import TERMINAL
from keystone_graph.analysis.context import Context
from keystone_graph.base.text import redacted
from tests.support.asking import result


@pytest.fixture
def tables(world):
    found = [
        result(world, "who_knows", topic="billing"),
        result(world, "what_if_leaves", people=["ada"]),
        result(world, "query_modules"),
    ]
    return [Table(number, one) for number, one in enumerate(found, 1)]


def test_person_module_figure_and_status_are_checked_together(world, tables):
    ben, dee = (row.values["share"] for row in tables[0].rows)
    parser = tables[1].rows[0].values
    kept, lost, change = parser["retained"], parser["at_risk"], tables[0].result.sources[0].id
    true = [
        f"Ben Okafor holds {ben} of `shop:billing` [1.1], and Dee holds {dee} [1.2].",
        f"Ben and Dee hold {ben} and {dee} respectively. [1.1, 1.2]",
        "Slightly more than half is Ben's, which matters for October [1.1].",
        "The two of them know it [1.1-1.2]. Ben wrote 8 changes [1.1].",
        f"If Ada leaves, 1 module ends fragile [2]: `parser`, with {kept} retained [2.1].",
        f"The parser falls below 50%, with {lost} at risk [2.1]. No module is orphaned [2].",
        f"Most of it is in {change}, as of 30 June 2025 [1.1].",
        "`shop:legacy` is orphaned, and the parser is not healthy [3.1-3.7].",
        "1 of 5 modules (20%) is orphaned [3].",
        "Ben wrote more, 8 to Dee's 0, and nobody else holds over 30% [1.1, 1.2].",
        "That was between 28 and 30 June [1].",
        "Ben holds about 70% [1.1].",
        "She leaves on 3 March, you said [2].",
        "1. Ask Ben [1.1]\n2. Ask Dee [1.2]\nCards: 1",
    ]
    false = [
        f"Dee Rivera holds {ben} [1.1, 1.2].",
        f"Ben holds {dee} and Dee holds {ben} [1.1, 1.2].",
        f"Ben holds {ben} of the parser [1.1, 2.1].",
        f"The parser has {lost} retained [2.1].",
        "1 of 5 modules (30%) is orphaned [3].",
        "Ben holds about 95% [1.1].",
        "Ben holds 50% [1.1].",
        "Ben wrote 41 changes [1.1].",
        "Dee wrote 8 changes [1.2].",
        "If Ada leaves, nothing breaks [2].",
        "Two modules would be fragile [2].",
        "1 module is orphaned [2].",
        "The parser would be orphaned [2.1].",
        "Olga could help [1.1].",
        "Ben also knows `shop:payments` [1.1].",
        "Ben leaves on 4 March [1.1].",
        "See shop#999 [1.1].",
        "See https://example.com/pull/9 [1.1].",
        "Hello <!channel> [1].",
        "It is so [7.1].",
        "It is fine. " * 200,
    ]

    def faults(answer):
        said = "Ada leaves on 3 March. What about October?"
        return faults_in(Draft(answer), tables, said, Context(world, TERMINAL).snapshot)

    assert faults("`shop:legacy` is orphaned [3.1].")
    assert {answer: faults(answer) for answer in true} == {answer: [] for answer in true}
    assert [answer for answer in false if not faults(answer)] == []


def test_totals_come_first_and_every_row_can_be_had(world):
    found = result(world, "what_if_leaves", people=["ada"])
    many = [found.data.losses[0].model_copy(update={"module": f"shop:m{n}"}) for n in range(80)]
    table = Table(
        1, found.with_data(found.data.model_copy(update={"losses": many, "modules": many[:9]}))
    )
    told = json.loads(text := table.text())
    assert text.index('"modules":{"count":9,"fragile":9') < text.index('"row":"1.1"')
    assert len(text) < 1.2 * MOST_CHARACTERS
    assert "more_rows" in told["more"]
    had = []
    while len(had) < len(many):
        had += json.loads(table.text_from(table.rows[len(had)]))["rows"]["losses"]
    assert [(row["module"], len(row["leavers"])) for row in had] == [
        (one.module, 1) for one in many
    ]


@given(st.text("aB 1.2,[]`*<>@#&!\n-", max_size=60))
def test_any_message_can_be_taken_apart_and_stays_text(message):
    draft = Draft(f"It is so [1.2]. {message}\nCards: 3, 1")
    assert (draft.rows[0], draft.cards) == ("1.2", ["3", "1"])
    assert draft.text.startswith("It is so.")
    assert all(claim.rows for claim in draft.claims)
    assert not set("<>") & set(written_answer(draft.text, []))


def test_a_full_stop_does_not_name_the_top_folder_of_a_repository(world):
    found = [result(world, "who_knows", topic=topic) for topic in ("shop:.", "billing")]
    tables = [Table(number, one) for number, one in enumerate(found, 1)]
    draft = Draft(f"Ben holds {tables[1].rows[0].values['share']} [2.1].")
    assert faults_in(draft, tables, "", Context(world, TERMINAL).snapshot) == []


def test_long_paths_and_decorators_are_not_taken_for_secrets():
    code = "+@pytest.mark.slow\n+import " + "internal/" * 8
    assert redacted(code) == code
    assert "example.com" not in redacted("+a@example.com " + "MIIEv2gIBADANBgkq" * 4)
    assert "MIIE" not in redacted("MIIEv2gIBADANBgkq" * 4)


def test_a_secret_in_a_description_reaches_no_model(world):
    found = result(world, "read_change", pr="shop#18")
    data = found.data.model_copy(update={"description": "DB_PASSWORD=hunter2hunter2"})
    assert "hunter2" not in Table(1, found.with_data(data)).text()


def test_a_secret_is_not_cut_in_two_before_it_is_looked_for(world):
    found = result(world, "who_knows", topic="billing")
    found.data.people[0].evidence[0].title = "x" * 63 + " password=hunter2hunter2"
    assert "hunter" not in Table(1, found).text()
