from functools import partial

import pytest

from keystone_graph.base.callers import OPERATOR
from keystone_graph.db import holds
from keystone_graph.memory.plan_store import plans_in
from keystone_graph.plans.handover.layout import Layout
from keystone_graph.plans.review import run as review
from tests.support.swaps import swap_before
from tests.support.team import leftovers, tasks_of


def successors(plan):
    return {task.successor.person for task in tasks_of(plan)}


@pytest.mark.parametrize("point", [(review, "draft_plan"), (Layout, "begin")])
def test_a_plan_is_made_whole_and_once_though_a_sync_takes_its_successor_away(team, point):
    calm = team.propose()
    team.ask("undo")
    gone = min(successors(calm))
    rebuild = partial(team.ask, "mark_person", person=gone, standing="bot", caller=OPERATOR)
    with swap_before(*point, team.org.facts, rebuild):
        plan = team.propose()
    assert [(task.kind, task.successor) for task in plan.tasks] == [
        (task.kind, task.successor) for task in calm.tasks
    ]
    assert [(one.id, one.revision) for one in plans_in(team.org.store, "proposed")] == [("P2", 1)]
    assert not leftovers(team.org)
    assert team.ask("undo").message == "Undone: P2 was proposed."
    assert gone not in successors(team.propose())


def test_a_plan_whose_hold_has_lapsed_is_reviewed_again_on_the_new_graph(team, monkeypatch):
    monkeypatch.setattr(holds, "held_leases", lambda *_: [])
    monkeypatch.setattr("tests.support.swaps.is_swap_waiting", lambda live: False)
    team.merge("ben", "engine", day=0, times=30)
    with swap_before(review, "draft_plan", team.org.facts, team.sync):
        plan = team.propose()
    assert tasks_of(plan, "api")
    assert not tasks_of(plan, "engine")
    assert [(one.id, one.revision) for one in plans_in(team.org.store, "proposed")] == [("P1", 1)]
    assert not leftovers(team.org)
