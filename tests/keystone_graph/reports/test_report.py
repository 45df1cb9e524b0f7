import json
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.cards.render import render
from bot.cards.report_page import report_page
from bot.delivery.outbox import deliver_due
from keystone_graph.base.callers import Audience
from keystone_graph.base.errors import KeystoneError, Refused
from keystone_graph.db.query import Query
from keystone_graph.memory.migrations.format_1 import store_work_logs
from keystone_graph.reports import past
from keystone_graph.reports.goals import goal_words, read_goal
from keystone_graph.reports.trend import MOST_POINTS, trend_days
from tests.support.asking import ask, result, sync_repos
from tests.support.block_kit import check_blocks
from tests.support.posting import Mailbox, adopted_plan
from tests.support.repos import Repo
from tests.support.talking import shown, talk
from tests.support.team import PAT, member

TODAY = date(2025, 6, 30)


@pytest.fixture(scope="module")
def mending(tmp_path_factory):
    """Ada alone wrote a, b and c. Ben caught up on a and b in the last month. Olga left d."""
    repo = Repo(tmp_path_factory.mktemp("mending") / "app")
    for n in range(6):
        repo.pr("olga", [f"d/{n}.py"], days=330 - n)
    for n in range(18):
        repo.pr("ada", [f"{'abc'[n % 3]}/{n}.py"], days=250 - 8 * n)
    for n in range(8):
        repo.pr("ben", [f"{'ab'[n % 2]}/new{n}.py"], days=7 - n)
    return repo


def test_the_trend_agrees_with_a_sync_as_of_each_day(org, mending):
    sync_repos(org, mending)
    trend = ask(org, "risk_report").trend
    assert [one.at_risk for one in trend] == [0, 0, 0, 0, 0, 1, 1, 4, 2]
    for point in trend[-4:]:
        sync_repos(org, mending, as_of=point.day)
        tally = ask(org, "risk_scan").tally
        assert (tally.orphaned, tally.single) == (point.orphaned, point.single)


def test_a_graph_without_stored_work_gives_the_same_report_once_migrated(world):
    stored = ask(world, "risk_report")
    as_it_was = "MATCH (m:Module), (b:Build) SET m.work_log = NULL, b.format = 1"
    world.facts.write(Query("forget_work", "", as_it_was))
    store_work_logs(world, world.memory)
    past._read.clear()
    assert ask(world, "risk_report") == stored


def test_only_a_planners_own_report_knows_of_a_leaver(keystone, world):
    def shared():
        return result(world, "risk_report", PAT, Audience.SHARED).data

    before, learner = shared(), shared().fix_first[0].who
    talk(keystone, f"leaving {learner.person} 2025-11-19")
    assert shared() == before
    assert learner not in [fix.who for fix in ask(world, "risk_report").fix_first]
    talk(keystone, f"back {learner.person}")
    adopted_plan(world, caller=PAT)
    after = shared()
    assert 0 < after.achieved.tasks_open < ask(world, "risk_report").achieved.tasks_open
    assert after.model_copy(update={"achieved": before.achieved}) == before
    assert b"Olga" not in report_page(after).content


def test_the_card_has_a_chart_a_page_and_buttons_that_plan(world):
    answer = result(world, "risk_report")
    message = render([answer])
    check_blocks(message.blocks)
    assert [one.name.rpartition(".")[2] for one in message.files] == ["png", "html"]
    presses = [
        json.loads(one["accessory"]["value"]) for one in message.blocks if "accessory" in one
    ]
    assert len(presses) == len(answer.data.fix_first) == 3
    call = presses[0]["calls"][0]
    assert ask(world, call["tool"], **call["args"]).modules


def test_text_in_the_page_stays_text(world):
    report = ask(world, "risk_report")
    report.scope = report.fix_first[0].module = report.parts[0].name = "</title><script>x</script>"
    page = report_page(report).content.decode()
    assert "&lt;script&gt;" in page
    assert "<script" not in page


def test_goals_are_judged_by_pace_and_can_be_undone(keystone, org, mending, clock):
    sync_repos(org, mending)
    for goal in ("no module with one holder", "no orphaned modules", "at most 2 modules at risk"):
        talk(keystone, f"goal {goal} by 31 October")
    talk(keystone, "goal no critical module with one holder by 1 November")

    def states():
        return [one.state for one in ask(org, "risk_report").goals]

    assert states() == ["on course", "off course", "met", "not judged"]
    assert "Off course" in shown(talk(keystone, "digest preview"))
    talk(keystone, "undo")
    talk(keystone, "goal drop g1")
    assert states() == ["off course", "met"]
    talk(keystone, "undo")
    clock.now += 130 * 86_400
    assert states() == ["missed", "missed", "met"]
    with pytest.raises(Refused):
        talk(keystone, "goal no orphans by 2030-01-01", caller=member("ben"))


def test_a_digest_carries_the_report_once_a_month(keystone, world, clock):
    ask(world, "subscribe_digest", channel="C0123456789", when="tuesday monthly")
    mailbox = Mailbox()
    for _ in range(6):  # Mondays from 7 July
        clock.now += 7 * 86_400
        deliver_due(keystone, mailbox)
    assert [len(message.files) for _, message in mailbox.posts] == [2, 0, 0, 0, 2, 0]


@given(st.dates(date(1970, 1, 2), TODAY))
def test_a_trend_runs_from_its_start_to_today(since):
    days = trend_days(TODAY, since)
    assert (days[0], days[-1]) == (since, TODAY)
    assert days == sorted(set(days))
    assert len(days) <= MOST_POINTS


@given(
    st.sampled_from(["no", "at most 3", "fewer than 2", "under 30% of", "10% of"]),
    st.sampled_from(["critical module with one holder", "fragile modules", "orphans in web"]),
    st.integers(1, 900),
)
def test_a_goal_reads_back_from_its_own_words(amount, what, days):
    goal = read_goal(f"{amount} {what} by {TODAY + timedelta(days)}", TODAY)
    assert read_goal(goal_words(goal), TODAY) == goal


@pytest.mark.parametrize("text", ["be good", "no bugs by 1 May", "no orphans by 2020-01-01"])
def test_what_is_no_goal_is_refused(text):
    with pytest.raises(KeystoneError):
        read_goal(text, TODAY)
