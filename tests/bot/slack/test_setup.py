"""The set-up, claims and deactivated accounts, through the real app."""

import pytest

from bot.delivery.outbox import deliver_due
from bot.slack.people import UserMatcher
from bot.slack.poster import slack_poster
from bot.slack.workspace import Workspace
from keystone_graph.analysis.snapshot import Snapshot
from tests.support.asking import ask, sync_repos
from tests.support.office import buttons
from tests.support.repos import Repo


def run_jobs(office):
    """What the scheduler does; gives the texts of the messages that this posted, by channel."""
    keystone, before = office.keystone, {one["ts"] for one in office._posts()}
    matcher = UserMatcher(keystone, Workspace(keystone))
    matcher.match_everyone()
    matcher.refresh_teams()
    deliver_due(keystone, slack_poster(keystone))
    return [one for one in office._posts() if one["ts"] not in before]


def test_a_planner_sets_up_by_presses_alone(office, slack, world):
    slack.add_user("Ada Lovelace")
    first = office.open().command(office.pat, "risk").ephemerals[0]
    assert "Set up" not in buttons(office.command(office.pat, "risk").ephemerals[0])
    shown = office.press(office.pat, "Set up", first).ephemerals[0]
    assert "Nobody in Slack has their name" in str(shown)
    assert "Does Ada Lovelace" not in str(shown)
    for _ in range(15):
        offered = buttons(shown)
        label = next(
            (one for one in ("One person", "Works here", "Critical") if one in offered), None
        )
        if label is None:
            break
        shown = office.press(office.pat, label, shown).ephemerals[0]
    assert "Set-up is done" in str(shown)
    assert "sam2" not in Snapshot(world).directory.people
    assert any("merge_people" in " ".join(entry.tools) for entry in office.trail())


def test_members_and_guests_neither_see_nor_press_it(office, slack):
    guest = slack.add_user("gus", "guest")
    office.eng.members.add(guest.id)
    assert "Set up" not in office.open().command(office.ann, "risk").text
    assert "for planners" in office.command(office.ann, "setup").text
    assert "not open to guests" in office.command(guest, "setup").text
    shown = office.command(office.pat, "setup").ephemerals[0]
    assert "for planners" in office.press(office.ann, "One person", shown).text


def test_an_account_that_only_merges_one_persons_work_is_asked_about(org, tmp_path):
    repo = Repo(tmp_path / "app")
    repo.commit("nightowl", ["x/f"], days=20)
    for n in range(6):
        repo.git("checkout", "-qb", f"b{n}")
        repo.commit("ada", ["x/f"])
        repo.git("checkout", "-q", "main")
        merge = f"Merge pull request #{n + 1} from acme/b{n}"
        repo.git("merge", "-q", "--no-ff", "-m", merge, f"b{n}", author="nightowl")
    sync_repos(org, repo)
    first = next(one for one in ask(org, "review_setup").items if one.kind != "audience")
    assert (first.kind, first.subject) == ("duplicate", "ada, nightowl")


@pytest.mark.parametrize(("label", "linked"), [("Yes, link them", True), ("No", False)])
def test_an_unproved_claim_waits_for_a_planner(office, slack, label, linked):
    assert "a planner has been asked" in office.open().command(office.ann, "link ada").text
    assert "not linked" in office.command(office.ann, "link").text
    posts = run_jobs(office)
    assert {one["channel"] for one in posts} == {slack.dm(office.pat).id, slack.dm(office.root).id}
    assert run_jobs(office) == []
    office.press(office.pat, label, next(one for one in posts if "PAT" in one["channel"]))
    assert ("linked to Ada" in office.command(office.ann, "link").text) == linked
    assert "claim" not in [one.kind for one in ask(office.keystone.org(), "review_setup").items]


def test_a_claim_that_the_address_proves_needs_nobody(office, slack):
    ben = slack.add_user("ben", email="ben@users.noreply.github.com")
    assert "now linked" in office.open().command(ben, "link ben").text


def test_a_deactivated_account_brings_planners_one_message(office, slack, world):
    ben = slack.add_user("ben", email="ben@users.noreply.github.com")
    assert run_jobs(office.open()) == []
    ben.kind = "deactivated"
    posts = run_jobs(office)
    assert ["Ben Okafor" in one["text"] for one in posts] == [True, True]
    assert run_jobs(office) == []
    own = next(one for one in posts if "PAT" in one["channel"])
    assert "shop:billing" in office.press(office.pat, "Mark as gone, and see what broke", own).text
    assert Snapshot(world).gone == {"ben"}


def test_a_team_follows_a_user_group(office, slack, world):
    ben, cy = (
        slack.add_user(one, email=f"{one}@users.noreply.github.com") for one in ("ben", "cy")
    )
    group = slack.add_group("payments", [ben, office.ann])
    run_jobs(office.open())
    said = office.command(office.pat, f"team Pay follow <!subteam^{group}|@payments>").text
    assert "with 1 member. 1 more could not be matched" in said
    slack.groups[group]["users"] = [cy.id]
    run_jobs(office)
    assert [one.person for one in ask(world, "list_teams", team="pay").members] == ["cy"]


def test_the_planner_is_reminded_of_the_hand_back(office, clock):
    office.open().command(office.pat, "away ada until 3 July")
    assert run_jobs(office) == []
    clock.now += 5 * 86_400
    assert ["Ada Lovelace is back" in one["text"] for one in run_jobs(office)] == [True]


def test_one_press_switches_to_the_branch_that_the_work_goes_to(office, org, tmp_path):
    repo = Repo(tmp_path / "app")
    repo.pr("al", ["x/f"], days=240)
    repo.git("checkout", "-qb", "develop")
    for person in ("ben", "cy") * 3:
        repo.pr(person, ["x/f"])
    sync_repos(org, repo)
    shown = office.open().command(office.root, "overview").ephemerals[0]
    assert "for admins" in office.press(office.pat, "Switch app to develop", shown).text
    assert "Undo" in office.press(office.root, "Switch app to develop", shown).text
    assert any("set_branch" in " ".join(entry.tools) for entry in office.trail())
    assert sync_repos(org, repo).build.repos[0].branch == "develop"
