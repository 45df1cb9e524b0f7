import json
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from keystone_graph.base.errors import KeystoneError, Refused
from keystone_graph.base.settings import OrgSettings
from keystone_graph.db.query import Query
from keystone_graph.memory.erasure import erase_from
from keystone_graph.memory.naming import Naming
from keystone_graph.plans.review import run as review
from tests.support.team import OTHERS, leftovers, member, tasks_of

approx = pytest.approx


def each(**changes):
    """Sets fields of every task, to a value or by a function of the task."""
    return lambda tasks: [
        task | {name: new(task) if callable(new) else new for name, new in changes.items()}
        for task in tasks
    ]


def first(**changes):
    return lambda tasks: [tasks[0] | changes, *tasks[1:]]


TAMPERINGS = {
    each(target=lambda task: task["target"] / 2): "target is",
    each(
        write=lambda task: task["write"] - 1, target=lambda task: task["target"] - 1
    ): "the fork gives",
    each(write=40, target=lambda task: 40 + 0.4 * task["review"]): "which allows 9",
    first(successor="ada"): "cannot take a task",
    first(successor="nobody"): "cannot take a task",
    each(mentor="nobody"): "mentor cannot pair",
    each(due="2030-01-01"): "dates are not",
    each(module="app:ui"): "draft and the finding differ",
    each(
        reading=lambda task: [pr | {"id": "app#999"} for pr in task["reading"]]
    ): "does not touch it",
    (lambda tasks: []): "the fork gives",
}

DIE_IN_THE_FORK = """
import os, signal
from bot.cli.app import main
from keystone_graph.plans.review import simulation
class Deadly:
    cypher = property(lambda _: os.kill(os.getpid(), signal.SIGKILL))
simulation.HELD = Deadly()
main(["ask", "plan ada"])
"""


def cypher(org, text, **params):
    return org.memory.write(Query("test", "", text), **params)


def labels(org):
    counts = Counter(row["label"] for row in cypher(org, "MATCH (n) RETURN labels(n)[0] AS label"))
    return {label: counts[label] for label in ("Run", "Finding", "Draft", "Plan", "Step")}


def tamper(monkeypatch, change):
    """Changes each draft in memory, between the Planner and the Reviewer."""
    honest = review.review_draft

    def tampered(snapshot, log, load):
        draft = log.draft().model_dump(mode="json")
        plan = json.dumps(draft | {"tasks": change(draft["tasks"])})
        cypher(snapshot.org, "MATCH (d:Draft) SET d.plan = $plan", plan=plan)
        return honest(snapshot, log, load)

    monkeypatch.setattr(review, "review_draft", tampered)


def test_an_impossible_pace_is_sent_back_and_the_best_that_can_be_done_is_stated(team):
    sheet = team.propose(last_day="in six weeks")
    steps = team.ask("show_plan", plan=sheet.plan, steps=True).steps
    assert [step.role for step in steps] == ["Analyst", *["Planner", "Reviewer"] * 2]
    refusal = next(one for one in steps[2].objections if one.module == "app:engine")
    assert "in 42 days; the module saw 18 in the last 180, which allows 4" in refusal.text
    assert not steps[-1].objections

    modules = {one.module: one for one in sheet.modules}
    engine, vault = modules["app:engine"], modules["app:vault"]
    assert set(modules) == {"app:engine", "app:api", "app:vault"}
    assert (engine.reach, sheet.due) == ("partial", date(2025, 8, 11))
    assert engine.before < engine.after < 0.5
    assert engine.needed > 4
    assert engine.aim_on > sheet.due
    assert (vault.reach, vault.after) == ("quiet", approx(vault.before))
    assert [(task.status, len(task.reading)) for task in tasks_of(sheet, "vault")] == [
        ("not started", 3)
    ]
    handoffs = cypher(
        team.org, "MATCH (s:Step)-[n:NEXT]->() RETURN n.handoff AS what ORDER BY s.number"
    )
    assert [row["what"] for row in handoffs] == ["finding", "draft", "objections", "draft"]


def test_a_plan_that_is_carried_out_gives_what_it_promised(team):
    sheet = team.adopted()
    promised = {one.module: one for one in sheet.modules if one.reach != "quiet"}
    assert (promised["app:api"].reach, promised["app:engine"].reach) == ("full", "partial")
    assert not any(one.lone for one in promised.values())
    assert len(tasks_of(sheet, "engine")) == 2  # one alone would be its next keystone
    for module in promised.values():
        seats = tasks_of(sheet, module.module[4:])
        for task in seats:
            partners = [one.successor.person for one in seats if one is not task]
            who, folder = task.successor.person, module.module[4:]
            team.merge(who, folder, 45.25, ["ada", *partners], times=task.write)
            if task.review and not partners:
                team.merge("ada", folder, 45.25, [who], times=task.review)
    team.go_to(46)
    team.sync()
    for module, promise in promised.items():
        people = team.ask("who_knows", topic=module).people
        assert sum(one.share for one in people if one.person != "ada") == approx(promise.after)
    pairings = team.ask("changes_since", since=sheet.plan).plans[0].pairings
    assert [one.progress for one in pairings if one.write] == approx([1] * (len(pairings) - 1))


def test_the_date_of_the_aim_is_when_the_pace_gets_there(team):
    sheet = team.propose(module="engine", last_day="in 10 days", to=["ben"])
    (engine,) = sheet.modules
    weights = {175 - 10 * n: (1, 0.4 * (n < 4)) for n in range(18)} | {-5.25: (0.4, 1)}
    ada, others = (
        sum(w[side] * 2 ** (-age / 365) for age, w in weights.items()) for side in (0, 1)
    )
    day = 10.5
    while others < ada:
        others, day = others + 0.1 * 2 ** ((day + 0.5) / 365), day + 1
    assert (engine.aim_on - sheet.start).days == approx(day, abs=1)


def test_the_reviewer_refuses_every_tampered_task_and_nothing_is_kept(team, monkeypatch):
    for change, objection in TAMPERINGS.items():
        with monkeypatch.context() as patch:
            tamper(patch, change)
            with pytest.raises(KeystoneError, match=f"approved no draft.*{objection}"):
                team.propose(module="api")
        assert not any(labels(team.org).values())


def test_the_reviewer_refuses_an_overloaded_successor(team, monkeypatch):
    team.org.settings = OrgSettings(rules={"max_open_tasks": 1})
    busy = tasks_of(team.adopted(module="vault"))[0].successor.person
    assert busy not in [task.successor.person for task in tasks_of(team.propose(module="engine"))]
    tamper(monkeypatch, each(successor=busy))
    with pytest.raises(KeystoneError, match="would have 2 open tasks; the most is 1"):
        team.propose(module="api")


def test_those_who_are_marked_or_full_are_skipped_and_what_is_left_is_stated(team):
    team.org.settings = OrgSettings(rules={"max_open_tasks": 1})
    team.ask("set_availability", person="ben", state="away", day="next month")
    team.ask("set_availability", person="cy", state="leaving", day="2026-01-01")
    sheet = team.propose()
    assert sorted(task.successor.person for task in tasks_of(sheet)) == ["dee", "eve"]
    reach = {one.module: one.reach for one in sheet.modules}
    assert reach["app:vault"] == "nobody"
    assert next(one for one in sheet.modules if one.module == "app:engine").lone
    team.ask("set_availability", person="ben", state="back")
    assert "ben" in [task.successor.person for task in tasks_of(team.propose())]


def test_asking_again_gives_the_same_plan_brought_up_to_date(team):
    with ThreadPoolExecutor(3) as pool:
        sheets = list(pool.map(lambda _: team.propose(), range(3)))
    assert {(one.plan, one.revision) for one in sheets} == {("P1", 1)}
    stored = labels(team.org)
    team.go_to(1)
    again = team.propose()
    assert (again.plan, again.revision, labels(team.org)) == ("P1", 2, stored)

    team.ask("adopt_plan", plan="P1")
    assert "under way already" in team.propose(last_day="next week").note
    overlapping = team.propose(people=["ada", "ben"])
    assert {one.other_plan for one in overlapping.modules} == {"P1"}
    with pytest.raises(KeystoneError, match="nothing to adopt"):
        team.ask("adopt_plan", plan=overlapping.plan)


def test_a_marked_last_day_sets_the_horizon_and_plans_outlive_it(team):
    team.ask("set_availability", person="ada", state="leaving", day="31 July")
    sheet = team.propose()
    assert sheet.due == date(2025, 7, 31)
    assert {task.mentor.person for task in tasks_of(sheet)} == {"ada"}
    team.go_to(40)
    assert len(team.ask("what_if_leaves", people=["ada"]).modules) == 3
    after = team.propose()
    assert ((after.due - after.start).days, len(after.modules)) == (90, 3)
    assert {task.mentor for task in tasks_of(after)} == {None}


def test_a_module_with_nobody_leaving_and_requests_that_make_no_plan(team):
    sheet = team.propose(people=[], module="engine")
    assert (sheet.people, sheet.area, sheet.modules[0].without) == ([], "app:engine", ["ada"])
    assert {task.successor.person for task in tasks_of(sheet)} <= set(OTHERS)
    assert "needs a plan" in team.propose(people=[], module="ui").reason
    assert "Without Eve, nothing needs" in team.propose(people=["eve"]).reason
    assert team.propose(people=["zed"]).kind == "person"
    for bad, words in ({"people": []}, "Say whom"), ({"last_day": "2099-01-01"}, "too far"):
        with pytest.raises(KeystoneError, match=words):
            team.propose(**bad)
    with pytest.raises(Refused):
        team.propose(caller=member("ben"))
    assert labels(team.org)["Run"] == 1


def test_an_erasure_leaves_no_trace_in_a_plan(team):
    successor = tasks_of(team.adopted())[0].successor.person
    for person in (successor, "ada"):
        erase_from(team.org.memory, Naming([team.org.fingerprinter()(person)]))
        nodes = cypher(team.org, "MATCH (n) WHERE NOT n:Source RETURN properties(n) AS node")
        assert not [
            text for text in map(str, nodes) if f"'{person}'" in text or f'"{person}"' in text
        ]
        assert len(team.ask("list_plans").plans) == (person != "ada")


def test_kill_9_during_a_review_leaves_no_half_plan_and_no_scratch_graph(team, make_keystone):
    assert subprocess.run([sys.executable, "-c", DIE_IN_THE_FORK]).returncode == -9
    database = team.org.database
    assert any("scratch" in name for name in database.graph_names())
    assert leftovers(team.org)
    assert team.ask("list_plans").plans == []

    make_keystone()
    assert not any("scratch" in name for name in database.graph_names())
    assert team.propose().plan == "P1"
    assert (leftovers(team.org), labels(team.org)["Run"]) == ([], 1)
