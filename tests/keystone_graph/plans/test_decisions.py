from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.cards.render import render
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.callers import OPERATOR, Caller, Role
from keystone_graph.base.errors import KeystoneError, Refused
from keystone_graph.base.settings import OrgSettings, Source
from keystone_graph.ingest.sync import sync
from keystone_graph.memory.plan_store import read_plan
from keystone_graph.tools.catalog.calls import catalog
from tests.support.asking import card, erase_from_org, result
from tests.support.team import OTHERS, member, tasks_of


def outsider(sheet, module):
    inside = {task.successor.person for task in tasks_of(sheet, module)}
    return next(person for person in OTHERS if person not in inside)


def test_no_model_can_decide():
    decisions = ("adopt_plan", "discard_plan", "swap_successor", "accept_task", "decline_task")
    assert not any(catalog()[name].for_models for name in decisions)


def test_clicks_at_once_adopt_once_and_states_only_move_forward(team):
    team.propose()
    planners = [Caller(f"U{n}", Role.PLANNER) for n in range(4)]
    with ThreadPoolExecutor(4) as pool:
        sheets = list(pool.map(lambda who: team.ask("adopt_plan", who, plan="p1"), planners))
    (winner,) = (who for who, sheet in zip(planners, sheets, strict=True) if not sheet.note)
    assert {sheet.report_to for sheet in sheets} == {winner.id}

    moved = team.ask("adopt_plan", plan="P1", channel="<#C0ENG|eng>", tell=True)
    assert (moved.report_to, moved.tell_successors) == ("C0ENG", True)
    with pytest.raises(KeystoneError, match="no channel id"):
        team.ask("adopt_plan", plan="P1", channel="#eng")
    assert team.ask("discard_plan", plan="P1").message.startswith("Closed")
    assert team.ask("discard_plan", plan="P1").message == "P1 was closed already."

    assert team.propose().plan == "P2"
    team.ask("discard_plan", plan="P2")
    for tool, args in ("adopt_plan", {"plan": "P2"}), ("swap_successor", {"task": "P2.1"}):
        with pytest.raises(KeystoneError, match="P2 was discarded"):
            team.ask(tool, **args)
    assert team.ask("adopt_plan", OPERATOR, plan=team.propose().plan).report_to is None


def test_a_proposal_that_has_gone_stale_is_not_adopted(team):
    team.org.settings = OrgSettings(rules={"max_open_tasks": 1})
    whole, part = team.propose(), team.propose(module="api")
    team.ask("adopt_plan", plan=part.plan)
    with pytest.raises(KeystoneError, match="has changed since its review"):
        team.ask("adopt_plan", plan=whole.plan)
    team.ask("discard_plan", plan=part.plan)
    team.go_to(8)
    with pytest.raises(KeystoneError, match="Too much time"):
        team.ask("adopt_plan", plan=whole.plan)


def test_asking_again_keeps_a_planners_edits(team):
    sheet = team.propose()
    old, new = tasks_of(sheet, "engine")[0], outsider(sheet, "engine")
    swapped = team.ask("swap_successor", task=old.task, person=new)
    team.go_to(8)
    again = team.propose()
    assert [one.task for one in tasks_of(again)] == [one.task for one in tasks_of(swapped)]
    assert "edits and its interview are kept" in again.note
    assert team.ask("adopt_plan", plan="P1").start == again.today


def test_a_swap_is_reviewed_again_and_an_old_card_cannot_adopt_it(team):
    sheet = team.propose()
    (old, partner), new = tasks_of(sheet, "engine"), outsider(sheet, "engine")
    assert new in [one.person for one in team.ask("swap_successor", task=old.task).candidates]
    swapped = team.ask("swap_successor", task=old.task, person=new)
    pair = tasks_of(swapped, "engine")
    assert [one.successor.person for one in pair] == [partner.successor.person, new]
    assert (pair[0].task, len(pair[1].reading)) == (partner.task, 3)
    assert tasks_of(swapped, "api") == tasks_of(sheet, "api")
    steps = team.ask("show_plan", plan="P1", steps=True).steps
    assert [step.role for step in steps[5:]] == ["Analyst", *["Planner", "Reviewer"] * 2]

    twice = team.ask("swap_successor", task=old.task, person=new)
    assert (twice.revision, tasks_of(twice)) == (2, tasks_of(swapped))
    assert team.ask("adopt_plan", plan="P1", revision=1).state == "proposed"
    assert team.ask("adopt_plan", plan="P1", revision=2).state == "adopted"


def test_a_planner_may_go_past_the_cap_and_a_refusal_gives_its_reason(team):
    team.org.settings = OrgSettings(rules={"max_open_tasks": 1})
    sheet = team.propose()
    task, person = tasks_of(sheet, "api")[0].task, outsider(sheet, "api")
    team.ask("set_availability", person=person, state="leaving", day="2026-01-01")
    assert "marked as leaving" in team.ask("swap_successor", task=task, person=person).reason
    assert "spread what they know" in team.ask("swap_successor", task=task, person="ada").reason
    assert read_plan(team.org.store, "P1").revision == 1
    team.ask("set_availability", person=person, state="back")
    assert "more than a plan would" in team.ask("swap_successor", task=task, person=person).note
    assert team.ask("adopt_plan", plan="P1").state == "adopted"


def test_only_its_successor_answers_a_task_and_a_declined_one_can_be_swapped(team):
    sheet = team.propose()
    task, partner = tasks_of(sheet, "engine")
    holder = member(task.successor.person)
    with pytest.raises(KeystoneError, match="no task"):
        team.ask("accept_task", holder, task=task.task)
    team.ask("adopt_plan", plan="P1", tell=True)
    for id_ in (task.task, "P7.1"):  # neither answer tells whether there is such a plan
        with pytest.raises(KeystoneError, match="You have no task"):
            team.ask("decline_task", member(partner.successor.person), task=id_)
        with pytest.raises(Refused, match="link"):
            team.ask("decline_task", Caller("U0ROOT", Role.ADMIN), task=id_)
    for tool in ("accept_task", "accept_task", "decline_task", "decline_task"):
        team.ask(tool, holder, task=task.task)
    with pytest.raises(KeystoneError, match="it was declined"):
        team.ask("accept_task", holder, task=task.task)
    assert team.ask("list_plans").plans[0].declined == 1

    team.repo.move("eve", "engine", "motor", days=-30)
    team.go_to(50)
    team.sync()
    swapped = team.ask("swap_successor", task=task.task, person=outsider(sheet, "engine"))
    kept, fresh = tasks_of(swapped, "motor")
    assert (kept.task, kept.start, kept.write) == (partner.task, partner.start, partner.write)
    assert ((fresh.start - sheet.start).days, fresh.due) == (50, sheet.due)
    assert fresh.write + fresh.review == 1  # its half of the 3 PRs that 40 days now bring


def test_availability(team):
    task = tasks_of(team.adopted())[0]
    person = task.successor.person
    assert task.task in team.ask("set_availability", person=person, state="away").tasks
    past = team.ask("set_availability", person=person, state="leaving", day="2025-06-01")
    assert past.state == "gone"
    assert team.ask("set_availability", person=person, state="gone").day == past.day
    with pytest.raises(KeystoneError, match="has passed"):
        team.ask("set_availability", person=person, state="away", day="yesterday")
    with pytest.raises(Refused):
        team.ask("set_availability", member(person), person=person, state="back")


def test_a_plan_whose_mentor_now_goes_sooner_is_not_adopted(team):
    team.propose()
    team.ask("set_availability", person="ada", state="leaving", day="31 July")
    with pytest.raises(KeystoneError, match="gone before it ends"):
        team.ask("adopt_plan", plan="P1")
    assert team.adopted().state == "adopted"
    assert team.ask("digest_status", channel="me").running


def test_a_done_task_is_not_swapped_and_a_declined_one_does_not_stall(team):
    done, declined = tasks_of(team.adopted(), "engine")
    team.ask("decline_task", OPERATOR, task=declined.task)
    team.merge(done.successor.person, "engine", 5, times=done.write + done.review)
    team.go_to(40)
    team.sync()
    with pytest.raises(KeystoneError, match="is done"):
        team.ask("swap_successor", task=done.task, person=outsider(team.propose(), "engine"))
    assert "1 to be reassigned" in render([result(team.org, "changes_since", since="P1")]).text


def test_a_plan_follows_a_renamed_repository_and_a_moved_folder(team):
    team.adopted(people=[], module="engine")
    team.repo.move("eve", "engine", "motor", days=-1)
    team.go_to(2)
    sync(team.org, [Source(location=str(team.repo.path), name="car")])
    again = team.propose(people=[], module="motor")
    assert (again.plan, again.area) == ("P1", "car:motor")
    assert {task.status for task in tasks_of(again)} == {"not started"}


def test_sessions_that_went_with_an_erased_successor_are_not_blamed_on_time(team):
    (engine,) = [one for one in team.adopted().modules if "engine" in one.module]
    person = next(task.successor.person for task in engine.tasks if task.week)
    erase_from_org(Snapshot(team.org), Snapshot(team.org).directory.people[person])
    assert "no time" not in card(team.org, "show_plan", plan="P1", tasks=True)


def test_a_module_whose_successors_are_erased_has_no_forecast(team):
    for task in tasks_of(team.adopted(), "engine"):
        snapshot = Snapshot(team.org)
        erase_from_org(snapshot, snapshot.directory.people[task.successor.person])
    (engine,) = [one for one in team.ask("show_plan", plan="P1").modules if "engine" in one.module]
    assert (engine.reach, engine.after) == ("nobody", engine.before)
