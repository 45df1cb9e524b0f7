"""What planners say takes effect at once, lasts, and can be taken back."""

from datetime import date
from functools import partial
from unittest.mock import patch

import pytest

from bot.admin.backup import restore_backup, take_backup
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.callers import Caller, Role
from keystone_graph.base.dates import start_of
from keystone_graph.base.errors import DatabaseDown, KeystoneError, Refused
from keystone_graph.ingest.sync import sync
from keystone_graph.plans.interview import asking
from tests.support.asking import ask, card, shares, sync_repos
from tests.support.repos import Repo
from tests.support.swaps import swap_before
from tests.support.talking import talk
from tests.support.team import PAT, member, tasks_of

approx = pytest.approx


def risks(org):
    return [one.module for one in ask(org, "risk_scan").modules]


def test_what_an_outsider_knows_is_not_retained_and_they_get_no_work(world):
    ask(world, "mark_person", person="ben", standing="outsider")
    billing = ask(world, "module_risk", module="billing")
    assert (billing.status, billing.holders[0].standing) == ("fragile", "outsider")
    assert "ben" not in [one.person for one in ask(world, "keystones").people]
    assert "ben" not in [one.person for one in ask(world, "successors", people=["ada"]).candidates]
    assert "ben" not in [
        task.successor.person for task in tasks_of(ask(world, "succession_review", people=["ada"]))
    ]
    assert ask(world, "changes_since", since="2025-06-29").riskier == []


def test_a_bot_is_taken_out_and_can_be_brought_back(world):
    before = shares(world, "billing")
    ask(world, "mark_person", person="dee", standing="bot")
    assert shares(world, "billing") == approx({"ben": 1})
    ask(world, "mark_person", person="dee", standing="member")
    assert shares(world, "billing") == approx(before)


def test_a_mark_whose_rebuild_was_cut_off_can_be_repeated_and_undone(world):
    def cut_off(org):
        raise DatabaseDown("It has gone.")

    before = shares(world, "billing")
    with patch("keystone_graph.ingest.sync.rebuild", cut_off), pytest.raises(DatabaseDown):
        ask(world, "mark_person", person="dee", standing="bot")
    ask(world, "mark_person", person="dee", standing="bot")
    assert shares(world, "billing") == approx({"ben": 1})
    ask(world, "undo")
    assert shares(world, "billing") == approx(before)


def test_a_rebuild_waits_for_a_write(world):
    ask(world, "mark_person", person="dee", standing="bot")
    rebuild = partial(ask, world, "mark_person", person="dee", standing="member")
    with swap_before(asking, "knowers", world.facts, rebuild):
        started = ask(world, "start_interview", module="billing")
    assert [holder.person for holder in started.holders] == ["ben"]
    assert "dee" in shares(world, "billing")


def test_someone_who_was_taken_for_a_bot(org, tmp_path):
    repo = Repo(tmp_path / "app")
    repo.pr("jenkins", ["x/f"])
    repo.pr("al", ["x/f"])
    sync_repos(org, repo)
    ask(org, "mark_person", person="jenkins", standing="member")
    assert shares(org, "x") == approx({"al": 0.5, "jenkins": 0.5})


def test_keystone_toml_wins(make_keystone, world):
    org = make_keystone({"orgs": {"acme": {"humans": ["dee"]}}}).org()
    with pytest.raises(KeystoneError, match=r"keystone\.toml"):
        ask(org, "mark_person", person="dee", standing="bot")


def test_a_merge_shows_at_once_and_marks_follow_it(world):
    before = shares(world, "web:app")
    ask(world, "mark_person", person="sam2", standing="outsider")
    ask(world, "merge_people", people=["sam1", "sam2"])
    assert shares(world, "web:app")["sam1"] == approx(before["sam1"] + before["sam2"])
    sync(world)
    assert Snapshot(world).directory.people["sam1"].standing == "outsider"
    ask(world, "merge_people", people=["sam1", "sam2"], same=False)
    assert shares(world, "web:app") == approx(before)
    assert "duplicate" not in [one.kind for one in ask(world, "review_setup").items]


def test_two_whom_history_joined_can_be_parted(org, tmp_path):
    repo = Repo(tmp_path / "app")
    repo.pr("Peter Smith <a@one.example>", ["x/f"])
    repo.pr("Peter John Smith <b@two.example>", ["x/f"])
    sync_repos(org, repo)
    assert len(shares(org, "x")) == 1
    ask(org, "merge_people", people=["Peter Smith", "Peter John Smith"], same=False)
    assert len(shares(org, "x")) == 2


def test_marks_on_modules(team):
    org = team.org
    assert risks(org) == ["app:engine", "app:api", "app:vault"]
    team.ask("mark_module", module="vault", mark="critical")
    assert risks(org)[0] == "app:vault"
    assert team.ask("what_if_leaves", people=["ada"]).modules[0].module == "app:vault"
    team.ask("mark_module", module="engine", mark="retired")
    assert "app:engine" not in [*risks(org), *(one.module for one in team.propose().modules)]
    team.ask("mark_module", module="api", mark="accepted", until="2025-07-10", reason="Sold soon")
    scan = ask(org, "risk_scan")
    assert (risks(org), scan.accepted[0].reason) == (["app:vault"], "Sold soon")
    team.go_to(10)
    assert risks(org) == ["app:vault", "app:api"]


def test_marks_survive_a_move_and_a_restore(team, keystone):
    team.ask("mark_module", module="engine", mark="retired")
    backup = take_backup(keystone)
    team.ask("mark_module", module="engine", mark="normal")
    team.repo.move("ben", "engine", "motor")
    team.sync()
    assert "app:motor" in risks(team.org)
    restore_backup(keystone, backup, overwrite=True)
    assert "app:motor" not in risks(team.org)


def test_a_module_overrules_its_repository(team):
    team.ask("mark_module", module="app", mark="retired")
    assert risks(team.org) == []
    team.ask("mark_module", module="api", mark="normal")
    assert risks(team.org) == ["app:api"]


def test_only_suitable_people_get_work(org, tmp_path):
    repo = Repo(tmp_path / "app")
    for _ in range(8):
        repo.pr("ada", ["core/f.py"])
        repo.pr("far", ["web/f.js"])
    repo.pr("passer", ["core/f.py"])
    sync_repos(org, repo)
    (core,) = ask(org, "succession_review", people=["ada"]).modules
    assert (core.reach, [one for one in core.tasks if one.is_takeover]) == ("nobody", [])
    assert "Nobody is placed to take this. Nearest" in card(org, "what_if_leaves", people=["ada"])
    assert ask(org, "handover_brief", subject="ada").modules[0].successor is None
    ask(org, "mark_person", person="passer", standing="member")
    (task,) = tasks_of(ask(org, "succession_review", people=["ada"]))
    assert task.successor.person == "passer"
    assert ask(org, "handover_brief", subject="ada").modules[0].successor.person == "passer"


def test_a_planner_may_pick_a_new_hire_and_hears_why_not_another(team):
    team.ask("add_person", name="Maya Chen", team="Core")
    team.ask("mark_person", person="eve", standing="outsider")
    task = tasks_of(team.propose(), "api")[0]
    assert "outsider" in team.ask("swap_successor", task=task.task, person="eve").reason
    swapped = team.ask("swap_successor", task=task.task, person="Maya")
    assert "Maya Chen" in [one.successor.name for one in tasks_of(swapped, "api")]
    assert team.ask("adopt_plan", plan=swapped.plan).state == "adopted"


def test_whoever_is_leaving_does_not_count_as_staying(org, tmp_path):
    repo = Repo(tmp_path / "app")
    for author in ["ben"] * 11 + ["ada"] * 8 + ["cy"] * 4:
        repo.pr(author, ["core/f.py"])
    sync_repos(org, repo)
    ask(org, "set_availability", person="ben", state="leaving", day="in two weeks")
    (core,) = ask(org, "succession_review", people=["ada"]).modules
    assert (core.before, core.tasks[0].successor.person) == (approx(4 / 23), "cy")
    (private,) = ask(org, "what_if_leaves", people=["ada"]).modules
    assert (private.status, private.also_leaving[0].person) == ("orphaned", "ben")
    assert ask(org, "what_if_leaves", caller=member("cy"), people=["ada"]).modules == []


def test_leave_has_two_dates_cover_and_a_hand_back(team, keystone):
    plan = team.adopted()
    holder = tasks_of(plan)[0].successor.person
    marked = talk(keystone, f"away {holder} from 6 July to 10 July").results[0].data
    assert (str(marked.start), str(marked.day)) == ("2025-07-06", "2025-07-10")
    assert holder not in Snapshot(team.org).absences
    assert tasks_of(team.ask("show_plan", plan=plan.plan))[0].away.end == marked.day
    assert team.ask("list_people").people[0].availability.start == marked.start

    away = team.ask("set_availability", person="ada", state="away", start="1 July", day="9 July")
    assert {one.module for one in away.cover} == {"app:engine", "app:api", "app:vault"}
    assert holder not in [one.cover.person for one in away.cover]
    pr = team.merge("cy", "engine", 3)
    team.go_to(8)
    team.sync()
    (back,) = team.ask("set_availability", person="ada", state="back").hand_back
    assert (back.module, back.read_first[0].id) == ("app:engine", pr)


CHANGES = [
    "mark ben as outsider",
    "mark dee as bot",
    "mark parser as accepted until 1 August because it is sold, and soon",
    "mark shop as retired",
    "same sam1 sam2",
    "team Core add ada ben",
    "add Maya Chen to Front End",
    "away cy from 6 July to 10 July",
    "leaving cy 1 August",
    "note The parser is slow",
    "link ada for U0ADA",
    "digest subscribe friday 16:00 to me",
]


def test_undo_takes_back_each_change_in_turn(keystone, world):
    def state():
        asked = ("people", "risk", "teams", "recall", "link for U0ADA", "digest to me")
        return [talk(keystone, text).results[0].data for text in asked]

    states = []
    for text in CHANGES:
        states.append(state())
        assert talk(keystone, text).mode == "command", text
        assert state() != states[-1], text
    for text in reversed(CHANGES):
        assert talk(keystone, "undo").outcome == "from_memory", text
        assert state() == states.pop(), text
    assert talk(keystone, "undo").outcome == "not_in_graph"


def test_undo_leaves_alone_what_another_has_changed_since(world):
    ask(world, "mark_module", caller=PAT, module="parser", mark="critical")
    other = Caller("U0OTHER", Role.PLANNER)
    ask(world, "mark_module", caller=other, module="parser", mark="retired")
    assert "someone else" in ask(world, "undo", caller=PAT).reason
    assert ask(world, "module_risk", module="parser").mark == "retired"


def test_only_planners_mark(world):
    with pytest.raises(Refused):
        ask(world, "mark_person", caller=member("ben"), person="ben", standing="member")


@pytest.mark.parametrize(
    ("hours", "active"), [(0.1, True), (23.9, True), (35.9, True), (36.1, False)]
)
@pytest.mark.parametrize("marked_on_the_day", [False, True])
def test_a_leaver_is_active_until_their_last_day_has_ended_everywhere(
    world, clock, hours, active, marked_on_the_day
):
    moment = start_of(date(2025, 7, 4)) + hours * 3600
    clock.now = moment if marked_on_the_day else clock.now
    ask(world, "set_availability", person="ada", state="leaving", day="2025-07-04")
    clock.now = moment
    seen = ask(world, "who_knows", caller=Caller("U0ANN", Role.ASKER), topic="parser")
    assert {one.person: one.active for one in seen.people}["ada"] is active
