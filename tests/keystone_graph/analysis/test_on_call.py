from datetime import date
from types import SimpleNamespace

import pytest

from bot.admin.doctor.services import check_pagerduty
from keystone_graph.access.viewer import TERMINAL
from keystone_graph.analysis.context import Context
from keystone_graph.analysis.workplace import Colleague
from keystone_graph.base.results import Call
from keystone_graph.connectors import api
from keystone_graph.connectors.pagerduty.records import PagerDutyCredentials
from keystone_graph.ingest.sync import rebuild
from keystone_graph.memory.links import choose_link
from keystone_graph.tools.catalog.calls import call_tool
from tests.support.asking import card, sync_repos
from tests.support.pagerduty import PagerDuty
from tests.support.service import TOKEN
from tests.support.team import member


@pytest.fixture
def pagerduty(team, monkeypatch):
    """Cy has another address there, and Zed is not in the history."""
    monkeypatch.setattr(api, "sleep", lambda _: None)
    addresses = {one: f"{one.title()}@users.noreply.github.com" for one in ("ada", "ben", "dee")}
    with PagerDuty(**addresses, cy="cy@acme.example", zed="zed@acme.example") as service:
        service.add_schedule("Engine", {"Weeks": ["ada", "ben"], "Old": ["ada"]}, ended=["Old"])
        service.add_schedule(
            "Web", {"Days": ["ada", "cy", "zed"], "Nights": ["ada", None]}, v3=True
        )
        service.add_schedule("Data", {"Weeks": ["ben", "dee"]}, overrides=[("ada", 6)])
        service.policies["Shop"] = [["Engine"], ["ada", "zed"]]
        team.org.pagerduty = PagerDutyCredentials(service.url, TOKEN)
        team.sync()
        yield service


def duties(team, *people, **more):
    return {one.title: one for one in team.ask("what_if_leaves", people=people, **more).on_call}


def test_who_is_left_in_both_kinds_of_schedule_and_each_level(team, pagerduty):
    left = {title: one.left for title, one in duties(team, "ada").items()}
    assert left == {"Web (Nights)": 0, "Engine": 1, "Shop (level 2)": 1, "Shop (level 1)": 1}
    assert duties(team, "ada", "ben")["Engine"].left == 0
    text = card(team.org, "what_if_leaves", people=["ada"])
    assert "Engine> is left with only Ben; " in text
    assert ("is left with one person" in text, "Zed" in text) == (True, False)
    assert b"acme.example" not in (team.org.folder / "on-call").read_bytes()


def test_shifts_after_a_last_day_are_only_for_those_who_may_know_it(team, pagerduty):
    team.ask("set_availability", person="ada", state="leaving", day="2025-07-31")
    found = duties(team, "ada")
    starts = [
        date(2025, 7, 28),
        date(2025, 8, 11),
        date(2025, 8, 25),
        date(2025, 9, 8),
        date(2025, 9, 22),
    ]
    assert found["Engine"].shifts_after == starts
    assert (found["Data"].left, found["Data"].shifts_after) == (None, [date(2025, 8, 11)])
    assert duties(team, "ben")["Engine"].left == 0

    assert not any(one.shifts_after for one in duties(team, "ada", caller=member("dee")).values())
    assert duties(team, "ben", caller=member("dee"))["Engine"].left == 1


def test_people_are_matched_by_an_alias_or_a_link_and_never_by_name(team, pagerduty):
    assert duties(team, "cy") == {}
    choose_link(team.org.store, "U0CY", "cy")
    workplace = SimpleNamespace(colleagues=lambda: [Colleague("U0CY", "C", "CY@acme.example")])
    context = Context(team.org, TERMINAL, workplace=workplace)
    asked = call_tool(context, Call(tool="what_if_leaves", args={"people": ["cy"]}))
    assert [(one.title, one.left) for one in asked.data.on_call] == [("Web (Days)", 2)]

    team.org.settings = team.org.settings.model_copy(
        update={"aliases": {"cy": ["cy@acme.example"]}}
    )
    assert [*duties(team, "cy")] == ["Web (Days)"]


def test_the_transfer_closes_when_no_place_and_no_later_shift_is_left(team, pagerduty):
    def transfer():
        tasks = team.ask("show_plan", plan="P1").tasks
        return next(task for task in tasks if task.title == "Take over on-call")

    team.adopted(last_day="31 July")
    assert [item.text for item in transfer().items] == [
        "Web (Nights)",
        "Engine",
        "Shop (level 2)",
        "Data",
    ]
    assert not transfer().is_received
    pagerduty.add_schedule("Engine", {"Weeks": ["ben", "dee"]}, overrides=[("ada", 1)])
    del pagerduty.schedules["Web"]
    pagerduty.policies["Shop"] = [["Engine"], ["zed"]]
    team.sync()
    assert (transfer().status, transfer().progress) == ("on track", 0.75)
    pagerduty.add_schedule("Data", {"Weeks": ["ben", "dee"]})
    team.sync()
    assert transfer().status == "done"

    team.org.pagerduty = PagerDutyCredentials()  # then nothing is known
    team.sync()
    assert (transfer().status, duties(team, "ben")) == ("not started", {})


@pytest.mark.parametrize("fault", [500, 401, "html", "drop"])
def test_a_failure_keeps_the_last_copy_and_stops_nothing_else(team, pagerduty, fault):
    pagerduty.fail(fault, 9, on="/v3/schedules/Web")
    newest = team.merge("ben", "ui", 0)
    (failure,) = sync_repos(team.org, team.repo).failures
    assert failure.startswith("PagerDuty is stale: ")
    assert (newest in card(team.org, "list_changes"), len(duties(team, "ada"))) == (True, 4)
    assert "Stale: PagerDuty, last read" in card(team.org, "what_if_leaves", people=["ada"])


def test_a_machine_without_the_copy_does_not_rebuild(team, pagerduty):
    assert rebuild(team.org)
    (team.org.folder / "on-call").unlink()
    assert (rebuild(team.org), len(duties(team, "ada"))) == (False, 4)


def test_doctor_names_a_missing_scope(pagerduty, make_keystone):
    settings = make_keystone(**pagerduty.env).settings
    assert [one.status for one in check_pagerduty(settings)] == ["ok"]
    pagerduty.lacks = {"schedules.read"}
    assert [one.says for one in check_pagerduty(settings)] == [
        "PAGERDUTY_TOKEN lacks “schedules.read”."
    ]


def test_neither_a_deleted_user_nor_a_new_address_hands_a_rota_over(team, pagerduty):
    def progress():
        team.sync()
        tasks = team.ask("show_plan", plan="P1").tasks
        return next(task.progress for task in tasks if task.title == "Take over on-call")

    team.adopted(last_day="31 July")
    pagerduty.addresses["ada"] = "former@acme.example"
    assert progress() == 0
    del pagerduty.addresses["ada"]
    assert progress() == 0.75  # the nights have nobody


def test_a_rotation_that_ends_before_the_last_day_is_no_duty(team, pagerduty):
    pagerduty.add_schedule("Ops", {"Until": ["ada"], "Weeks": ["ben", "dee"]}, ended=["Until"])
    pagerduty.ends_at = "2025-07-15T00:00:00Z"
    team.sync()
    assert duties(team, "ada")["Ops (Until)"].left == 0
    team.ask("set_availability", person="ada", state="leaving", day="2025-07-31")
    assert "Ops (Until)" not in duties(team, "ada")


def test_the_duties_of_someone_who_has_gone_wait_for_a_taker(team, pagerduty):
    pagerduty.addresses["eve"] = "eve@users.noreply.github.com"
    pagerduty.add_schedule("Solo", {"Weeks": ["eve"]})
    team.sync()
    team.ask("set_availability", person="eve", state="gone")
    step = team.adopted(people=["eve"]).next_step
    assert step.text == "Nobody takes “Take over on-call”."
    team.ask("swap_successor", task=step.call.args["task"], person="ben")
    assert "Take over on-call (1) · *Ben*" in card(team.org, "show_plan", plan="P1")


def test_an_account_without_shift_based_schedules_is_read(team, pagerduty):
    pagerduty.fail(403, 2, on="/v3/schedules")
    assert (sync_repos(team.org, team.repo).failures, len(duties(team, "ada"))) == ([], 3)
    pagerduty.policies["Shop"].append(["Web"])
    assert "PagerDuty is stale" in sync_repos(team.org, team.repo).failures[0]
