import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from bot.assistant import audit
from bot.assistant.assistant import Assistant, Request
from bot.cards.press import Press
from bot.delivery.outbox import deliver_due
from bot.delivery.outgoing import CannotPostThere, PostFailed
from keystone_graph.access.viewer import Viewer
from keystone_graph.analysis.context import Context
from keystone_graph.base.callers import Audience, Caller, Role
from keystone_graph.base.settings import DAY
from keystone_graph.memory.deliveries import LOST_AFTER_SECONDS
from keystone_graph.memory.plan_store import read_plan
from keystone_graph.memory.subscriptions import subscriptions
from tests.support.asking import ask, sync_repos
from tests.support.posting import Mailbox, adopted_plan, own_copies, words
from tests.support.slack import FakeSlack
from tests.support.world import ADA, BEN, DEE, HOSTILE_TITLE

PAT = Caller("UPAT", Role.ADMIN)
HOUR, WEEK = 3600, 7 * DAY
LEAVING = re.compile(r"leav|last day|depart|succe|handover|retained|gone|\bNov\b", re.IGNORECASE)


class Killed(BaseException):
    """Nothing catches it, so nothing is tidied up."""


@pytest.fixture
def mailbox():
    return Mailbox(ben="UBEN", cy="UCY", dee="UDEE")


@pytest.fixture
def after(keystone, mailbox, clock):
    """Lets time pass and delivers; gives the texts that were posted, by destination."""

    def run(seconds):
        clock.now += seconds
        mailbox.posts.clear()
        deliver_due(keystone, mailbox)
        return {to: "\n".join(mailbox.texts(to)) for to, _ in mailbox.posts}

    return run


@pytest.fixture
def shop(org, world_repos, tmp_path):
    repos = own_copies(world_repos, tmp_path)
    sync_repos(org, *repos)
    return repos[0]


def subscribe(org, channel="CENG", **args):
    return ask(org, "subscribe_digest", caller=PAT, channel=channel, **args)


def audited(keystone):
    entries = map(audit.entry_of, audit.read_lines(keystone.database))
    return [(entry.action, entry.channel, entry.outcome) for entry in entries]


def test_two_replicas_and_a_restart_post_ten_digests_in_ten_weeks(
    world, make_keystone, mailbox, clock
):
    # New York's 01:30 comes twice on 2 November, the seventh Sunday.
    first_sunday = datetime(2025, 9, 21, tzinfo=UTC).timestamp()
    clock.now = first_sunday - DAY
    subscribe(world, when="sunday 1:30 new_york")
    replicas, posted_at = [make_keystone(), make_keystone()], []
    with ThreadPoolExecutor(2) as pool:
        for week in range(10):
            for hour in (5, 5.5, 5.6, 6.5, 7, 50):
                if week == 3 and hour < 50:  # both are down over this week's slot
                    continue
                if week == 3:
                    replicas = [make_keystone(), make_keystone()]
                clock.now, before = first_sunday + week * WEEK + hour * HOUR, len(mailbox.posts)
                list(pool.map(deliver_due, replicas, [mailbox] * 2))
                posted_at += [hour] * (len(mailbox.posts) - before)
    assert posted_at == [5.5, 5.5, 5.5, 50, 5.5, 5.5, 5.5, 6.5, 6.5, 6.5]
    assert audited(replicas[0]) == [("digest", "CENG", "posted")] * 10
    assert subscriptions(world)["CENG"].last_posted == first_sunday + 9 * WEEK + 6.5 * HOUR


def test_a_replica_that_arrives_during_a_post_leaves_it_alone(world, make_keystone, mailbox, clock):
    class Overtaken(Mailbox):
        def post(self, org, to, message):
            deliver_due(make_keystone(), mailbox)
            super().post(org, to, message)

    subscribe(world)
    clock.now += 5 * WEEK
    deliver_due(make_keystone(), first := Overtaken())
    deliver_due(make_keystone(), mailbox)
    assert (len(first.posts), len(mailbox.posts)) == (1, 0)


def test_a_failed_post_is_retried_and_holds_up_no_other(world, mailbox, after):
    subscribe(world)
    subscribe(world, "COPS")
    mailbox.faults["CENG"] = PostFailed("Slack is down.")
    assert after(WEEK).keys() == {"COPS"}
    assert ask(world, "digest_status", channel="CENG").running[0].problem == "Slack is down."
    assert [[*after(HOUR)] for _ in range(6)] == [[], [], [], [], ["UPAT"], []]
    mailbox.faults.clear()
    assert not after(30)
    assert after(HOUR).keys() == {"CENG"}
    assert not after(HOUR)


def test_a_death_while_posting_repeats_nothing_and_loses_no_news(shop, org, mailbox, after, clock):
    subscribe(org)
    after(WEEK)
    shop.pr(ADA, ["parser/fast.py"], "Tokenize in one pass", days=-8)
    clock.now += 2 * DAY
    sync_repos(org)
    mailbox.faults["CENG"] = Killed()
    with pytest.raises(Killed):
        after(5 * DAY)
    mailbox.faults.clear()
    assert not after(60)
    warned = after(LOST_AFTER_SECONDS)
    assert warned.keys() == {"UPAT"}
    assert "may not have arrived" in warned["UPAT"]
    assert not after(HOUR)
    assert "Tokenize in one pass" in after(WEEK)["CENG"]


def test_risks_are_told_when_they_come_and_go_and_a_quiet_week_is_one_line(
    shop, org, mailbox, after, clock
):
    subscribe(org)
    subscribe(org, "CWEB", repo="web")
    after(WEEK)
    for n in range(7):
        shop.pr(DEE, [f"vault/key{n}.py"], HOSTILE_TITLE, days=-8)
    owners = {".github/CODEOWNERS": "* @acme/core\n/legacy/ @acme/core\n/billing/ @olga\n"}
    shop.pr(BEN, owners | {"parser/README.md": "How the parser works. " * 9}, days=-8)
    clock.now += 2 * DAY
    sync_repos(org)
    posted = after(5 * DAY)
    new, fixed = posted["CENG"].split("*Resolved*")
    assert "nothing written: `shop:vault`" in new
    assert "almost nothing: `shop:billing`" in new
    assert "nothing written: `shop:parser`" in fixed
    assert "almost nothing: `shop:legacy`" in fixed
    assert "&lt;!channel&gt;" in fixed
    assert "Olga" not in posted["CENG"]
    assert "Nothing new in web" in posted["CWEB"]

    assert "Nothing new since 14 Jul 2025." in after(WEEK)["CENG"]
    assert [block["type"] for block in mailbox.posts[0][1].blocks] == ["section", "context"]


def test_a_private_mark_changes_nothing_in_a_digest(world, keystone, after):
    def preview():
        request = Request(Context(world, Viewer(PAT, Audience.PRIVATE, "CENG")))
        reply = Assistant(keystone).answer(request, "digest preview")
        return words(reply.message), reply.as_json()

    subscribe(world)
    after(WEEK)
    unmarked, risks = preview(), ask(world, "risk_scan").tally
    for person in ("ada", "ben"):
        ask(world, "set_availability", person=person, state="gone")
    assert ask(world, "risk_scan").tally != risks
    assert preview() == unmarked


def test_adoption_subscribes_and_no_post_says_why(world, keystone, after):
    plan = adopted_plan(world, caller=PAT, channel="CENG", tell=True)
    task = plan.takeovers[0]
    invited = after(0)
    assert "The schedule of Ada Lovelace could not be posted" in invited.pop("UPAT")
    assert invited.keys() == {f"U{one.successor.upper()}" for one in plan.takeovers}
    assert not after(HOUR)
    digest = after(WEEK)
    assert digest.keys() == {"CENG"}
    assert task.module in digest["CENG"]
    assert not LEAVING.findall("".join([*invited.values(), digest["CENG"]]))
    assert "Ada" not in digest["CENG"]
    assert " late" not in after(WEEK)["CENG"]
    ask(world, "announce_plan", caller=PAT, plan=plan.id)
    assert " late" in after(WEEK)["CENG"]  # the first week's walkthrough
    assert ("invitation", f"U{task.successor.upper()}", "posted") in audited(keystone)


@pytest.mark.parametrize(("button", "state"), [(0, "accepted"), (1, "declined")])
def test_a_successor_answers_with_a_button(world, keystone, mailbox, after, button, state):
    plan = adopted_plan(world, caller=PAT, tell=True)
    after(0)
    task, (user, message) = plan.takeovers[0], mailbox.posts[-1]
    (buttons,) = (block["elements"] for block in message.blocks if block["type"] == "actions")
    request = Request(
        Context(world, Viewer(Caller(user, Role.ASKER, task.successor), Audience.PRIVATE))
    )
    Assistant(keystone).press(request, Press.from_action(buttons[button]))
    assert read_plan(world.store, plan.id).tasks[0].state == state


def test_an_unknown_successor_is_reported_once_and_told_when_linked(world, mailbox, after):
    users, mailbox.users = mailbox.users, {}
    plan = adopted_plan(world, caller=PAT, tell=True)
    assert "Ben Okafor in Slack" in after(0)["UPAT"]
    assert not after(HOUR)
    mailbox.users = users
    assert after(HOUR).keys() == {users[task.successor] for task in plan.takeovers}


def test_a_plans_digest_follows_the_plan(world, after):
    plan = adopted_plan(world, caller=PAT)
    assert after(0).keys() == {"UPAT"}  # nobody asked for the successors to be told
    assert after(WEEK).keys() == {"UPAT"}
    ask(world, "adopt_plan", caller=PAT, plan=plan.id, channel="CENG")
    assert after(WEEK).keys() == {"CENG"}
    ask(world, "stop_digest", caller=PAT, channel="CENG")
    assert not after(WEEK)
    ask(world, "adopt_plan", caller=PAT, plan=plan.id, channel="me")
    assert after(WEEK).keys() == {"UPAT"}
    ask(world, "discard_plan", caller=PAT, plan=plan.id)
    assert not after(WEEK)
    assert not subscriptions(world)


def test_a_finished_plan_is_reported_once(shop, org, after, clock):
    plan = adopted_plan(org, caller=PAT)
    for task in plan.takeovers:
        for n in range(int(task.target) + 1):
            shop.pr(task.successor, [f"parser/{task.successor}{n}.py"], days=-1)
    for task in (task for task in plan.tasks if not task.is_takeover):
        ask(org, "finish_task", caller=PAT, task=task.id)
    clock.now += 2 * DAY
    sync_repos(org)
    assert f"{len(plan.tasks)} done" in after(5 * DAY)["UPAT"]
    assert not after(WEEK)


def test_a_lasting_refusal_is_told_once(world, mailbox, after):
    subscribe(world)
    mailbox.faults["CENG"] = CannotPostThere("Invite the bot.")
    assert "Invite the bot." in after(WEEK)["UPAT"]
    assert not after(DAY)
    mailbox.faults.clear()
    subscribe(world)
    assert after(0).keys() == {"CENG"}


def test_cron_posts_through_slack_and_tells_the_subscriber_if_it_cannot(world, cli, monkeypatch):
    with FakeSlack() as slack:
        for name, value in slack.env.items():
            monkeypatch.setenv(name, value)
        pat = slack.add_user("pat", "admin", id=PAT.id)
        inside, outside = slack.add_channel("eng"), slack.add_channel("ops", "private", bot=False)
        subscribe(world, inside.id)  # by the tests' clock, long ago
        subscribe(world, outside.id)

        code, out, err = cli("digest", "--post")
        assert (code, out) == (1, "Posted 1 digest.\n")
        assert "/invite" in err
        assert cli("digest", "--post")[:2] == (0, "Nothing is due.\n")
        assert len(inside.messages) == 1
        (warning,) = slack.dm(pat).messages
        assert "could not be posted" in warning["text"]
    assert "Nothing new" in cli("digest", "--channel", inside.id)[1]
    assert cli("digest", "--post", "--repo", "web")[0] == 1
