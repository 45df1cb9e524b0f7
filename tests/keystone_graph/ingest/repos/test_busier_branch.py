"""A default branch that has fallen behind is pointed out, and an admin can switch."""

import shlex

import pytest

from bot.cards.render import render
from keystone_graph.base.callers import Audience, Caller, Role
from keystone_graph.base.errors import KeystoneError, Refused
from keystone_graph.base.settings import Source
from keystone_graph.ingest.git.clones import branch_to_read, branches_of, open_clone
from keystone_graph.ingest.repos.busier_branch import BusierBranch
from keystone_graph.ingest.sync import sync
from tests.support.asking import ask, card, result, shares, sync_repos
from tests.support.block_kit import check_blocks
from tests.support.repos import END, Repo

TEAM = ("ben", "cy")
PLANNER = Caller("U1", Role.PLANNER)


@pytest.fixture
def repo(tmp_path):
    """Its main is eight months old."""
    repo = Repo(tmp_path / "shop")
    for n in range(6):
        repo.pr("al", ["x/f.py"], days=260 - 4 * n)
    return repo


def work(repo, branch, people=TEAM, start="main", days=range(70, 0, -10), prs=True):
    repo.git("checkout", "-q", "-B", branch, start)
    for n, day in enumerate(days):
        (repo.pr if prs else repo.commit)(people[n % len(people)], ["x/f.py"], days=day)
    repo.git("checkout", "-q", "main")


def busier(repo):
    git = open_clone(repo.path)
    head = branch_to_read(git, None).head
    finder = BusierBranch(git, head, int(END.timestamp()), ["Robbie"])
    return finder.among(branches_of(git).tips(), lambda _: None)


def behind(org):
    return [(one.branch, one.busier_branch) for one in result(org, "overview").basis.behind]


@pytest.mark.parametrize("prs", [True, False])
@pytest.mark.parametrize("name", ["develop", "next", "branch-25.10"])
def test_it_is_told_from_what_was_cut_from_it(repo, name, prs):
    work(repo, name, prs=prs)
    repo.git("branch", "abandoned", f"{name}~1")
    work(repo, "dee/idea", ["dee"], name, [0] * 12, prs=False)
    work(repo, "release/2.0", TEAM, name, [0] * 3)
    work(repo, "dependabot/pip/x", ["dependabot[bot]"], name, [0], prs=False)
    assert busier(repo) == name


def test_a_hotfix_and_bots_do_not_bring_main_to_life(repo):
    work(repo, "develop")
    repo.pr("al", ["y/f.py"], days=3)
    for _ in range(3):
        repo.pr("dependabot[bot]", ["y/g.py"])
    assert busier(repo) == "develop"


@pytest.mark.parametrize(
    ("name", "people"),
    [
        ("release/1.x", TEAM),
        ("shop-2.3-stable", TEAM),
        ("1.x", TEAM),
        ("gh-pages", TEAM),
        ("rewrite", ["ben"] * 6 + ["cy"]),
        ("rewrite", ["Ben <a@x.example>", "Ben <b@x.example>"]),
        ("updates", ["renovate[bot]", "Robbie <r@x.example>", "ben"]),
    ],
)
def test_other_busy_branches_raise_no_warning(repo, name, people):
    work(repo, name, people)
    assert busier(repo) is None


def test_nor_does_one_with_a_root_of_its_own(repo):
    repo.git("checkout", "-q", "--orphan", "first")
    repo.commit("al", days=80)
    work(repo, "site", start="first")
    assert busier(repo) is None


def test_nor_one_that_keeps_an_old_version_going(repo):
    work(repo, "shop-2.3", start="main~2")
    assert busier(repo) is None


def test_nor_one_that_was_released_lately(repo):
    work(repo, "main", days=[40])
    work(repo, "develop", days=range(30, 0, -2))
    assert busier(repo) is None


def test_nor_one_that_keeps_up_with_a_busy_main(repo):
    work(repo, "rewrite", days=range(200, 0, -20))
    work(repo, "main", days=range(200, 0, -20))
    repo.git("checkout", "-q", "rewrite")
    repo.git("merge", "-q", "-s", "ours", "main")
    assert busier(repo) is None


@pytest.mark.parametrize("kind", ["own", "clone", "mirror", "url"])
def test_the_sync_says_so_and_its_command_switches(cli, keystone, repo, tmp_path, kind):
    work(repo, "develop")
    source = {"own": repo.path, "url": f"file://{repo.path}"}.get(kind, tmp_path / "copy/shop")
    if kind in ("clone", "mirror"):
        repo.git("clone", "-q", *["--mirror"] * (kind == "mirror"), str(repo.path), str(source))
    warning = "shop is read from main, but its work goes to develop"
    assert warning in cli("sync", source)[1]
    said = " ".join(cli("sync")[1].split())
    assert warning in cli("ask", "overview")[1]
    assert warning in cli("doctor")[1]
    assert cli(*shlex.split(said.partition(": keystone ")[2])[:4])[0] == 0
    assert "which the next sync reads" in " ".join(cli("ask", "overview")[1].split())
    said = cli("sync")[1]
    assert "shop (develop" in said
    assert "Warning" not in said
    assert "ben" in shares(keystone.org("default"), "shop:x")
    cli("ask", "undo")
    assert warning in cli("sync")[1]


def test_a_url_is_compared_again_when_only_another_branch_has_moved(org, repo):
    sync(org, [Source(location=f"file://{repo.path}")])
    work(repo, "next")
    sync(org)
    assert behind(org) == [("main", "next")]
    repo.git("branch", "-m", "next", "next/2")
    sync(org)
    assert behind(org) == [("main", "next/2")]


@pytest.mark.parametrize("name", ["<!channel>&`x`", "--upload-pack=x", "bot", "a'b$(c),d"])
def test_a_name_is_only_text(org, repo, name):
    work(repo, "plain")
    repo.git("update-ref", f"refs/heads/{name}", "plain")
    repo.git("branch", "-D", "plain")
    sync(org, [Source(location=f"file://{repo.path}")])
    for tool in ("overview", "review_setup"):
        blocks = render([result(org, tool)]).blocks
        check_blocks(blocks)
        assert "<!" not in str([one for one in blocks if one["type"] != "actions"])
    (item,) = (one for one in ask(org, "review_setup").items if one.kind == "branch")
    ask(org, "set_branch", **item.replies[0].call.args)
    assert sync(org).build.repos[0].branch == name
    with pytest.raises(KeystoneError, match="no branch of that name"):
        ask(org, "set_branch", repo="shop", branch="main:refs/heads/x")


def test_only_an_admin_is_offered_it_and_may_keep_main(org, repo):
    work(repo, "develop")
    sync_repos(org, repo)
    assert "Switch shop to develop" in card(org, "overview")
    shown = card(org, "overview", caller=PLANNER)
    assert "goes to develop" in shown
    assert "Switch" not in shown
    with pytest.raises(Refused):
        ask(org, "set_branch", caller=PLANNER, repo="shop", branch="develop")
    assert "stays on main" in ask(org, "set_branch", repo="shop", branch="main").message
    sync(org)
    assert not behind(org)


def test_a_restricted_repository_is_not_named(org, repo, tmp_path):
    work(repo, "develop")
    other = Repo(tmp_path / "site")
    other.pr("al", ["y/f.py"])
    sync_repos(org, repo, other)
    ask(org, "set_audience", repos="shop", readers="planners")
    assert behind(org)
    assert "shop" not in result(org, "overview", audience=Audience.CHANNEL).model_dump_json()


def test_the_settings_win(make_keystone, org, repo):
    work(repo, "develop")
    sync_repos(org, repo)
    ask(org, "set_branch", repo="shop", branch="develop")
    sources = [{"location": str(repo.path), "branch": "main"}]
    org = make_keystone({"orgs": {"acme": {"sources": sources}}}).org("acme")
    assert sync(org).build.repos[0].branch == "main"
    assert not behind(org)
    with pytest.raises(KeystoneError, match="Change it there"):
        ask(org, "set_branch", repo="shop", branch="develop")


def test_the_later_of_a_choice_and_the_flag_holds(org, repo):
    work(repo, "develop")
    sync(org, [Source(location=str(repo.path), branch="main")])
    ask(org, "set_branch", repo="shop", branch="develop")
    assert sync(org).build.repos[0].branch == "develop"
    sync(org, [Source(location=str(repo.path), branch="")])
    assert sync(org).build.repos[0].branch == "main"


@pytest.mark.parametrize("scheme", ["", "file://"])
def test_a_chosen_branch_that_is_gone_stops_nothing(org, repo, scheme):
    sync(org, [Source(location=f"{scheme}{repo.path}")])
    ask(org, "set_branch", repo="shop", branch="develop")
    report = sync(org)
    assert (report.failures, report.notes) == (
        [],
        ["shop has no branch develop, so main was read."],
    )
