from dataclasses import replace

import pytest

from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.results import Done
from keystone_graph.db.lease import held_leases
from keystone_graph.tools.catalog.calls import MOST_ATTEMPTS, catalog
from keystone_graph.tools.catalog.declaration import DECLARED
from keystone_graph.tools.catalog.wording import FOLDER, wording_of
from tests.support.asking import ask
from tests.support.graphs import give_new_revision


@pytest.fixture
def overview_that(world, monkeypatch):
    """Replaces a tool by one that sees the graph swapped some times; gives the list of its runs."""

    def install(swaps, fails_until):
        runs = []

        def run(context, args):
            runs.append(len(runs) + 1)
            if len(runs) <= swaps:
                give_new_revision(world.facts)
            if len(runs) <= fails_until:
                raise KeyError("shop:gone")
            return Done(message=f"run {len(runs)}")

        monkeypatch.setitem(DECLARED, "overview", replace(catalog()["overview"], run=run))
        return runs

    return install


@pytest.mark.parametrize("fails_until", [0, 1])
def test_a_read_across_a_swap_is_run_again(world, overview_that, fails_until):
    overview_that(swaps=1, fails_until=fails_until)
    assert ask(world, "overview").message == "run 2"


def test_a_fault_is_not_taken_for_a_swap(world, overview_that):
    runs = overview_that(swaps=0, fails_until=9)
    with pytest.raises(KeyError):
        ask(world, "overview")
    assert runs == [1]


def test_endless_swaps_end_in_a_message(world, overview_that):
    runs = overview_that(swaps=99, fails_until=0)
    with pytest.raises(KeystoneError, match="Ask again"):
        ask(world, "overview")
    assert len(runs) == MOST_ATTEMPTS


def test_a_read_that_met_a_swap_meets_no_second(world, monkeypatch):
    real, holds = catalog()["overview"], []

    def run(context, args):
        holds.append(len(held_leases(world.database, "hold:")))
        if not holds[-1]:
            ask(world, "mark_person", person="dee", standing="bot")
        return real.run(context, args)

    monkeypatch.setitem(DECLARED, "overview", replace(real, run=run))
    ask(world, "overview")
    assert holds == [0, 1]


def test_all_example_sentences_belong_to_a_tool_of_their_family():
    worded = {
        (f"keystone_graph.tools.{file.stem}", name)
        for file in FOLDER.iterdir()
        for name in wording_of(file.stem)
    }
    assert len(worded) > 70
    assert worded - {(tool.module, name) for name, tool in catalog().items()} == set()
