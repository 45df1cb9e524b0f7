import json
import math
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.assistant.assistant import Assistant, Request
from bot.cards.press import Press
from keystone_graph.access.viewer import TERMINAL
from keystone_graph.analysis.context import Context
from keystone_graph.base.callers import OPERATOR, Caller, Role
from keystone_graph.base.errors import KeystoneError, Refused
from keystone_graph.connectors.codeowners.rules import owning_rule, parse
from keystone_graph.tools.catalog.calls import catalog
from tests.support.asking import ask, sync_repos
from tests.support.block_kit import check_blocks, pings
from tests.support.github import FakeGitHub
from tests.support.posting import adopted_plan, own_copies, words
from tests.support.repos import Repo
from tests.support.world import ADA

PATH = ".github/CODEOWNERS"
OWNERS = "\ufeff# Owners\r\n* @acme/core lead@example.com\r\n/legacy/ @olga"


@pytest.fixture
def shop(world_repos, tmp_path):
    (repo,) = own_copies(world_repos[:1], tmp_path)
    repo.pr(ADA, {PATH: OWNERS})
    return repo


@pytest.fixture
def github(shop):
    with FakeGitHub() as github:
        github.add_repository("acme/shop", shop.path, {PATH: OWNERS}, writers=["ada"])
        shop.git("remote", "set-url", "origin", f"{github.web_url}/acme/shop.git")
        yield github


@pytest.fixture
def connect(make_keystone, github, shop):
    def make(write_to=("Acme/Shop",)):
        config = {"orgs": {"acme": {"write_to": list(write_to)}}}
        keystone = make_keystone(config, github_token=github.token, github_api_url=github.api_url)
        sync_repos(keystone.org(), shop)
        return keystone

    return make


def answer(keystone, text):
    reply = Assistant(keystone).answer(Request(Context(keystone.org("acme"), TERMINAL)), text)
    check_blocks(reply.message.blocks)
    assert not pings(reply.message.blocks)
    return reply


def confirm(org, caller=OPERATOR, code=None):
    code = code or ask(org, "draft_actions").repos[0].code
    return ask(org, "open_drafts", caller=caller, plan="P1", repo="shop", code=code)


def test_the_patch_applies_and_its_addresses_stay_in_the_file(keystone, org, shop):
    sync_repos(org, shop)
    plan = adopted_plan(org, caller=OPERATOR)
    reply = answer(keystone, "drafts")
    patch, texts = reply.message.files
    assert reply.private
    assert b"lead@example.com" in patch.content
    shown = json.dumps(reply.as_json()) + words(reply.message) + texts.content.decode()
    assert "lead@" not in shown + repr(reply.results)

    (shop.path / "owners.patch").write_bytes(patch.content)
    shop.git("apply", "owners.patch")
    before, after = parse(OWNERS), parse((shop.path / PATH).read_bytes().decode())
    successors = tuple(f"@{task.successor}" for task in plan.takeovers)
    for path in shop.git("ls-files").splitlines():
        gained = successors if path.startswith("parser/") else ()
        assert owning_rule(after, path).owners == owning_rule(before, path).owners + gained


def test_one_click_opens_everything_once_and_says_nothing_of_leaving(connect, github):
    keystone = connect()
    org = keystone.org()
    plan = adopted_plan(org, caller=OPERATOR)
    drafts = answer(keystone, "drafts P1")
    assert not github.issues
    assert "has no write access to shop" in words(drafts.message)
    (button,) = (block["accessory"] for block in drafts.message.blocks if "accessory" in block)
    assert "confirm" in button

    def click(replica):
        return Assistant(replica).press(
            Request(Context(replica.org(), TERMINAL)), Press.from_action(button)
        )

    with ThreadPoolExecutor(2) as pool:
        for reply in pool.map(click, [keystone, connect()]):
            assert reply.message.text == "Plan P1 is on GitHub, in acme/shop"
    requests = len(github.requests)
    click(keystone)
    assert len(github.requests) == requests
    assert (len(github.issues), len(github.pulls_opened)) == (len(plan.takeovers), 1)
    assert f"@{plan.takeovers[0].successor}".encode() in github.pulls_opened[0]["contents"][PATH]

    posted = "".join(one["title"] + one["body"] for one in github.issues + github.pulls_opened)
    assert plan.takeovers[0].reading[0].url in posted
    assert "<!channel>" not in posted
    assert not re.findall(r"(?i)leav|last day|depart|succe|handover|retained|\bnov|2025", posted)
    assert "Open on GitHub" not in words(answer(keystone, "drafts").message)


def test_a_retry_takes_up_what_failed_even_if_github_had_carried_it_out(connect, github):
    org = connect().org()
    plan = adopted_plan(org, caller=OPERATOR)
    github.fail("lost", on="CreateIssue")
    github.fail(502, on="Issues", skip=2, times=math.inf)
    failed = confirm(org)
    assert failed.failures
    assert failed.drafts.unopened == failed.drafts.everything
    assert len(github.issues) == 1
    github.recover()
    assert not confirm(org).drafts.unopened
    assert (len(github.issues), len(github.pulls_opened)) == (len(plan.takeovers), 1)


def test_opening_needs_the_opt_in_an_adopted_plan_a_planner_and_the_drafts_shown(connect, github):
    org = connect().org()
    ask(org, "succession_review", people=["ada"])
    with pytest.raises(Refused, match="Adopt the plan"):
        confirm(org)
    ask(org, "adopt_plan", plan="P1")
    with pytest.raises(Refused, match="write_to"):
        confirm(connect(write_to=["acme/web"]).org())
    with pytest.raises(Refused, match="planners"):
        confirm(org, Caller("UASK", Role.ASKER))
    shown = ask(org, "draft_actions").repos[0].code
    ask(org, "decline_task", task="P1.1")
    with pytest.raises(KeystoneError, match="not the present drafts"):
        confirm(org, code=shown)
    assert ask(org, "draft_actions").left_out[0].endswith("declined")
    assert not github.issues + github.pulls_opened
    assert not catalog()["open_drafts"].for_models


def test_a_successor_with_no_login_is_flagged_and_a_missing_file_is_made(keystone, org, tmp_path):
    repo = Repo(tmp_path / "tiny")
    for n in range(12):
        reviewer = ["Kim Park <kim@example.com>", "lee"][n % 2]
        repo.pr("ada", [f"core/part{n}.py"], reviewers=[reviewer], days=60 - 5 * n)
    sync_repos(org, repo)
    assert answer(keystone, "drafts").outcome == "not_in_graph"
    plan = adopted_plan(org, caller=OPERATOR)
    assert {task.successor for task in plan.takeovers} == {"Kim Park", "lee"}
    (drafts,) = ask(org, "draft_actions").repos
    assert [warning.split(",")[0] for warning in drafts.warnings] == [
        "Kim Park has no known GitHub login"
    ]
    assert len(drafts.issues) == 2
    (repo.path / "owners.patch").write_text(drafts.patch.diff)
    repo.git("apply", "owners.patch")
    assert (repo.path / PATH).read_text() == "/core/ @lee\n"


def test_a_file_that_is_not_utf8_gets_no_patch_that_would_not_apply(org, shop):
    shop.pr(ADA, {PATH: "# Équipe\n* @acme/core\n".encode("latin-1")})
    sync_repos(org, shop)
    adopted_plan(org, caller=OPERATOR)
    (drafts,) = ask(org, "draft_actions").repos
    assert drafts.patch is None
    assert "UTF-8" in drafts.warnings[0]
    assert drafts.issues
