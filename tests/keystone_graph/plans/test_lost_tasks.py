import re

import pytest

from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.memory.backup import dump_memory
from keystone_graph.memory.plan_store import read_plan
from keystone_graph.plans.review.forecast import planned_prs
from tests.support.asking import card, erase_from_org


def test_a_module_that_lost_one_of_two_tasks_is_forecast_with_the_other_alone(team):
    def engine():
        (one,) = [one for one in team.ask("show_plan", plan="P1").modules if "engine" in one.module]
        return one

    team.adopted()
    before, snapshot = engine(), Snapshot(team.org)
    lost, left = read_plan(team.org.store, "P1").takeovers_in(before.module)
    erase_from_org(snapshot, snapshot.directory.people[lost.successor])

    def retained(tasks, worth):
        """Counted PR by PR, if each is worth that part of the module's knowledge."""
        weights = [
            (who not in before.without, batch.prs * worth * weight)
            for batch in planned_prs(tasks, True)
            for who, weight in [
                (batch.author, 1),
                *((one, team.org.rules.review_weight) for one in batch.reviewers),
            ]
        ]
        staying = sum(weight for stays, weight in weights if stays)
        return (before.before + staying) / (1 + sum(weight for _, weight in weights))

    worths = (step / 100_000 for step in range(20_000))
    worth = next(one for one in worths if retained([lost, left], one) >= before.after)
    assert before.before < engine().after < before.after
    assert engine().after == pytest.approx(retained([left], worth), abs=0.001)
    assert engine().reach == "partial"


def test_a_plan_stays_unless_it_is_about_them_alone(team, org):
    def erase(person):
        erase_from_org(Snapshot(org), Snapshot(org).directory.people[person])

    team.adopted(people=["ada", "eve"])
    successor = read_plan(org.store, "P1").tasks[0].successor
    team.ask("add_task", plan="P1", person=successor, module="engine", text="write the runbook")
    steps = len(team.ask("show_plan", plan="P1", steps=True).steps)
    for person in (successor, "ada"):
        erase(person)
        assert not re.search(rf"['\"]{person}\\*['\"]", repr(dump_memory(org)))
        assert "write the runbook" in card(org, "show_plan", plan="P1", tasks=True)
        assert "P1" in card(org, "show_plan", plan="P1")
        assert len(team.ask("show_plan", plan="P1", steps=True).steps) == steps
    (task,) = [task for task in read_plan(org.store, "P1").tasks if task.kind == "custom"]
    taker = min({"ben", "cy", "dee"} - {successor})
    team.ask("swap_successor", task=task.id, person=taker)
    assert {
        one.successor for one in read_plan(org.store, "P1").tasks if one.title == task.title
    } == {taker}
    erase("eve")
    assert not re.search("Plan|Run|Step|Finding", repr(dump_memory(org)))
