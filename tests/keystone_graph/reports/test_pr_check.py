import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.cards.render import render
from bot.delivery.outbox import deliver_due
from keystone_graph.backtest.cuts import Replay
from keystone_graph.backtest.routing import gini, replay_routing
from keystone_graph.backtest.routing_table import format_routing
from keystone_graph.base.callers import Audience
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.web_urls import GITHUB
from keystone_graph.connectors.codeowners.patch import check_nothing_orphaned, revise
from keystone_graph.memory.questions import Question, add_questions
from keystone_graph.reports.pr_polling import SETTLED, poll
from tests.support.asking import ask, result, sync_repos
from tests.support.block_kit import check_blocks
from tests.support.github import FakeGitHub
from tests.support.posting import Mailbox, own_copies
from tests.support.repos import Repo
from tests.support.world import ADA, BEN, DEE, OLGA

RULE = "# Ledger\n\nAmounts must never be rounded twice, since totals would then drift apart.\n"
PATH = ".github/CODEOWNERS"
OWNERS = (
    "* @acme/core\r\n/legacy/   @olga # old\r\n/gone/ @ada\r\n/billing/ @ben @cy\r\n/link @ada\r\n"
)


@pytest.fixture
def shop(world_repos, tmp_path):
    (repo,) = own_copies(world_repos[:1], tmp_path)
    repo.pr(OLGA, {"legacy/README.md": RULE}, days=490)
    (repo.path / "link").symlink_to("parser")
    repo.pr(ADA, {PATH: OWNERS})
    return repo


@pytest.fixture
def github(shop):
    with FakeGitHub() as github:
        github.add_repository("acme/shop", shop.path, {PATH: OWNERS}, ["ada", "ben", "cy", "dee"])
        shop.git("remote", "set-url", "origin", f"{github.web_url}/acme/shop.git")
        yield github


@pytest.fixture
def connect(make_keystone, github, shop):
    def make(**check):
        settings = {"write_to": "acme/shop", "check": {"repos": "Acme/Shop", **check}}
        env = {"github_token": github.token, "github_api_url": github.api_url}
        keystone = make_keystone({"orgs": {"acme": settings}}, **env)
        sync_repos(keystone.org(), shop)
        return keystone

    return make


def opened(github, number, author="ada", path="parser/new.py", **fields):
    return github.add_open_pull("acme/shop", author, [path], number=number, days=1, **fields)


def look(org):
    poll(org, lambda person: True)


def test_the_command_needs_no_sync_and_fails_only_if_strict(cli, shop, tmp_path):
    shop.git("checkout", "-qb", "topic")
    shop.commit(ADA, ["parser/README.md"])
    assert cli("check", shop.path, "--base", "main", "--strict") == (0, "", "")
    shop.commit(ADA, ["parser/new.py"])
    code, out, _ = cli("check", shop.path, "--base", "main", "--json", "--strict")
    (found,) = json.loads(out)["findings"]
    assert (code, found["module"], found["reviewer"]["person"]) == (1, "shop:parser", "ben")
    assert cli("check", shop.path, "--base", "main", "--reviewer", "@ben")[:2] == (0, "")
    assert "no commit called" in cli("check", shop.path, "--base=--all")[2]
    subprocess.run(["git", "clone", "-q", "--depth=1", shop.path.as_uri(), tmp_path / "ci"])
    code, _, said = cli("check", tmp_path / "ci", "--base", "main")
    assert (code, "fetch-depth" in said) == (0, True)


def test_notes_and_answers_reach_no_log_and_no_pr(cli, shop, github, connect):
    opened(github, 301, "dee", "legacy/old1.py")
    org = connect().org()
    asked = {"holder": "olga", "module": "shop:legacy", "text": "Why?", "state": "confirmed"}
    answered = {
        "answer": "The bank insists",
        "answered_by": "olga",
        "answered_at": int(org.clock()),
    }
    add_questions(org.store, [Question(**asked, **answered, files=["legacy/old1.py"])])
    found = result(org, "check_pr", pr="shop#301")
    check_blocks(render([found]).blocks)
    assert found.data.findings[0].reviewer
    assert found.data.findings[0].rules
    assert "The bank" in found.data.findings[0].answers[0].text
    look(org)
    shop.git("checkout", "-qb", "topic")
    shop.commit(DEE, ["legacy/old1.py"])
    for public in (github.comments[0]["body"], cli("check", shop.path, "--base", "main")[1]):
        assert "rounded twice" in public
        assert "The bank" not in public
    assert "The bank" in cli("check", shop.path, "--base", "main", "--notes")[1]


def test_the_tool_reads_merged_prs(org, shop):
    number = shop.pr(BEN, ["billing/invoice1.py"])
    served = shop.pr(BEN, ["billing/invoice2.py"], reviewers=[DEE])
    sync_repos(org, shop)
    assert ask(org, "check_pr", pr=f"#{number}").findings[0].reviewer.person == "dee"
    assert not ask(org, "check_pr", pr=f"#{served}").findings
    assert "no open PR" in ask(org, "check_pr", pr="999").reason


def test_one_comment_is_made_across_replicas_and_edited_in_place(github, connect):
    orgs = [connect().org(), connect().org()]
    pull = opened(github, 301)
    opened(github, 302, draft=True)
    opened(github, 303, "renovate[bot]", "legacy/old1.py")
    github.fail("lost", on="POST /repos/acme/shop/issues")
    look(orgs[0])
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(look, orgs * 2))
    (comment,) = github.comments
    assert "@ben" in comment["body"]
    assert "%" not in comment["body"]
    github.touch(pull, reviews=[{"author": pull["author"] | {"login": "ben"}, "state": "APPROVED"}])
    look(orgs[1])
    assert [SETTLED in one["body"] for one in github.comments] == [True]


def test_reviews_are_requested_once_and_within_the_cap(github, connect):
    org = connect(notify="review", weekly_cap=1).org()
    pulls = [opened(github, number) for number in (301, 302)]
    look(org)
    look(org)
    (comment,) = github.comments
    (asked,) = (pull for pull in pulls if pull["reviewRequests"])
    assert "@ben" in comment["body"]
    github.touch(asked, reviewRequests=[])
    look(org)
    assert not asked["reviewRequests"]


def test_a_dm_takes_the_place_of_the_comment(github, connect):
    keystone, mailbox = connect(notify="dm"), Mailbox(ben="UBEN")
    opened(github, 301)
    for _ in range(2):
        look(keystone.org())
        deliver_due(keystone, mailbox)
    assert ["shop#301" in text for text in mailbox.texts("UBEN")] == [True]
    assert not github.comments


def test_owners_are_mended_once_and_no_path_loses_its_last(github, connect):
    org = connect().org()
    found = result(org, "review_owners")
    check_blocks(render([found]).blocks)
    assert {(one.kind, one.line, one.fix) for one in found.data.findings} == {
        ("gone", 2, None),
        ("dead_path", 3, "remove the line"),
        ("holds_nothing", 4, "take them off"),
    }
    assert not result(org, "review_owners", audience=Audience.CHANNEL).data.patches
    with pytest.raises(KeystoneError, match="not the present patch"):
        ask(org, "open_owners_patch", repo="shop", code="0")
    for _ in range(2):
        ask(org, "open_owners_patch", repo="shop", code=found.data.patches[0].code)
    (pull,) = github.pulls_opened
    mended = OWNERS.replace("/gone/ @ada\r\n", "").replace(" @cy", "")
    assert pull["contents"][PATH].decode() == mended


def test_a_sole_owner_who_is_gone_is_replaced_and_risky_code_gets_owners(org, shop):
    shop.pr(ADA, {PATH: "/parser/ @olga\n"})
    sync_repos(org, shop)
    (patch,) = ask(org, "review_owners").patches
    assert sorted(patch.new.splitlines()) == ["/billing/ @ben @dee", "/parser/ @ada @ben"]


def test_an_edit_that_orphans_a_path_is_refused():
    old = "/a/ @x\n/a/b/ @y\n"
    check_nothing_orphaned(old, revise(old, {}, [2]), ["a/1", "a/b/2"], GITHUB)
    with pytest.raises(KeystoneError, match="without an owner"):
        check_nothing_orphaned(old, revise(old, {}, [1]), ["a/1", "a/b/2"], GITHUB)


def test_the_replay_adds_reviews_only_where_the_check_spoke(org, tmp_path):
    repo = Repo(tmp_path / "app")
    for days in range(300, 0, -20):
        repo.pr("ada", ["core/a.py"], reviewers=["ben"] * (days > 250), days=days)
        repo.pr("ben", ["ui/b.py"], reviewers=["cy", "ada"], days=days)
    found = replay_routing(Replay(repo.path, org.settings, int(org.clock())), org)
    ours = found.added["keystone"]
    assert found.spoke == ours.reviews - found.actual.reviews == found.prs // 2
    assert ours.files_at_risk <= found.actual.files_at_risk
    assert "Top expert, swapped in" in format_routing({"app": found})
    assert (gini([2, 2]), gini([0, 0, 0, 4])) == (0, 0.75)
