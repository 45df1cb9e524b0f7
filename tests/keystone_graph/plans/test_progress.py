from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.settings import OrgSettings
from keystone_graph.memory.subscriptions import PLACES, DigestPlace, Subscription
from keystone_graph.plans.pairing_progress import progress_status
from tests.support.asking import sync_repos
from tests.support.repos import END
from tests.support.team import OTHERS, tasks_of

approx = pytest.approx


def judged(team, task, day):
    team.go_to(day)
    pairings = team.ask("changes_since", since="P1").plans[0].pairings
    return next(one for one in pairings if one.task == task.task)


@pytest.mark.parametrize(
    ("progress", "elapsed", "idle", "expected"),
    [
        (0, 0, 0, "not started"),
        (0, 0.2, 20, "not started"),
        (0, 0.2, 21, "stalled"),
        (0.3, 0.4, 20, "on track"),
        (0.29, 0.4, 20, "behind"),
        (0.9, 0.4, 21, "stalled"),
        (sum([0.1] * 10), 1, 99, "done"),
    ],
)
def test_verdicts_at_their_edges(progress, elapsed, idle, expected):
    assert progress_status(progress, elapsed, idle, 21) == expected


@given(st.floats(0.001, 2), st.floats(0, 1), st.floats(0, 1), st.integers(0, 40))
def test_more_progress_never_reads_worse(progress, more, elapsed, idle):
    rank = ["stalled", "behind", "on track", "done"].index
    assert rank(progress_status(progress + more, elapsed, idle, 21)) >= rank(
        progress_status(progress, elapsed, idle, 21)
    )


def test_a_task_from_start_to_stall_to_being_covered(team):
    sheet = team.adopted()
    task, partner = tasks_of(sheet, "engine")
    who, target = task.successor.person, task.write + 0.4 * task.review
    assert (judged(team, task, 5).status, judged(team, task, 5).cause) == ("not started", None)
    assert (judged(team, task, 21).status, judged(team, task, 21).cause) == ("stalled", "quiet")

    pr = team.merge(who, "engine", 7)
    team.merge(who, "ui", 8)
    team.sync()
    early, later = judged(team, task, 10), judged(team, task, 27)
    assert (early.status, early.progress) == ("on track", approx(1 / target))
    assert [(one.id, one.role) for one in early.prs] == [(pr, "authored")]
    assert (later.status, later.cause) == ("behind", "quiet")

    team.merge("ada", "engine", 20, times=7)
    team.sync()
    stalled = judged(team, task, 28)
    assert (stalled.status, stalled.cause, stalled.covered_by) == ("stalled", "elsewhere", None)
    assert [(one.person, one.prs) for one in stalled.went_to] == [("ada", 7)]

    other = next(one for one in OTHERS if one not in (who, partner.successor.person))
    team.merge(other, "engine", 30, times=7)
    team.sync()
    covered = judged(team, task, 100)
    assert (covered.covered_by.person, covered.is_open, covered.overdue) == (other, False, True)


def test_one_pr_or_snapshots_by_another_do_not_cover_a_pairing(team):
    sheet = team.adopted()
    task = next(one for one in sheet.tasks if one.module == "app:api" and one.kind == "pairing")
    taken = {one.successor.person for one in sheet.tasks if one.module == "app:api"}
    other = next(one for one in OTHERS if one not in taken)
    team.repo.write(other, {"api/more.py": 3000}, days=-2)
    for _ in range(9):
        team.repo.write(other, {"api/public.api": 500}, days=-3)
    team.sync()
    assert judged(team, task, 5).covered_by is None


def test_progress_survives_a_move_and_a_merged_alias_and_notices_a_deletion(team):
    sheet = team.adopted()
    task = tasks_of(sheet, "engine")[0]
    who = task.successor.person
    team.merge(who, "engine", 2)
    team.repo.move("ada", "engine", "motor", days=-3)
    team.merge("newname", "motor", 4)
    team.repo.git("rm", "-rq", "vault")
    team.repo.commit("ada", days=-4)
    team.org.settings = OrgSettings(aliases={"newname": [who]})
    team.sync()
    moved = judged(team, task, 5)
    assert (moved.module, moved.planned_as) == ("app:motor", "app:engine")
    assert (moved.successor.person, moved.wrote) == ("newname", 2)
    assert judged(team, tasks_of(sheet, "vault")[0], 5).status == "removed"


def test_risk_then_is_what_a_sync_as_of_then_gives(team, keystone):
    team.merge("cy", "ui", 100, times=8)
    for person in OTHERS[1:]:
        team.merge(person, "engine", 200, times=4)
    team.go_to(201)
    team.sync()  # Ada and Ben are no longer active
    changes = team.ask("changes_since", since="2025-07-01")
    shifts = {one.module: one for one in changes.riskier + changes.recovered}
    assert [one.module for one in changes.recovered] == ["app:engine"]
    assert {module: one.status for module, one in shifts.items()} == {
        "app:vault": "orphaned",
        "app:api": "fragile",
        "app:ui": "single",
        "app:engine": "healthy",
    }
    sync_repos(team.org, team.repo, as_of=date(2025, 6, 30))
    then = {one.module: one for one in team.ask("module_wall").tiles}
    for module, shift in shifts.items():
        assert (shift.status_before, shift.retained_before) == (then[module].status, approx(1))


def test_since_a_date_or_the_last_digest(team):
    assert team.ask("changes_since").since == date(2025, 6, 23)

    def posted(to, days_ago):
        at = int(END.timestamp()) - days_ago * 86400
        running = Subscription(to=to, subscriber="U0PAT", started=0)
        team.org.store.put(PLACES, DigestPlace(to=to, running=running, last_posted=at))

    posted("C0ENG", 3)
    assert team.ask("changes_since", since="digest").since == date(2025, 6, 27)
    posted("U0PAT", 5)
    assert team.ask("changes_since", since="the last digest").since == date(2025, 6, 25)
    ever = team.ask("changes_since", since="0001-01-01")
    assert {one.status_before for one in ever.riskier} == {None}
    for since, words in ("2026-01-01", "still to come"), ("P9", "no plan"), ("soon", "as a date"):
        with pytest.raises(KeystoneError, match=words):
            team.ask("changes_since", since=since)
