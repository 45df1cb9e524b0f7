"""Whole syncs of repositories that are not on GitHub."""

from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.callers import OPERATOR
from keystone_graph.ingest.builder.pull_matching import drop_issue_numbers
from keystone_graph.ingest.git.commits import read_commits
from keystone_graph.ingest.git.git import Git
from tests.support.asking import ask, sync_repos
from tests.support.posting import adopted_plan, own_copies
from tests.support.repos import Repo
from tests.support.world import ADA


def test_among_merge_requests_a_hash_names_an_issue(tmp_path):
    repo = Repo(tmp_path / "app")
    repo.commit("ann", ["x/f"], "On GitHub (#1)", days=400)
    repo.commit("ann", ["x/f"], "First\n\nSee merge request g/p!2", days=200)
    repo.commit("ann", ["x/f"], "Between (#7)", days=150)
    repo.commit("ann", ["x/f"], "Second\n\nSee merge request g/p!3", days=100)
    repo.commit("ann", ["x/f"], "Latest (#8)", days=1)
    git = Git(repo.path)
    for forge, numbers in (("github", {1, 2, 3, 8}), ("gitlab", {1, 2, 3})):
        commits = read_commits(git, git.ask("rev-parse", "HEAD"), {}, lambda *_: None).values()
        drop_issue_numbers(commits, (), forge)
        assert {one.message.number for one in commits} == {None, *numbers}


def test_gitlabs_codeowners_is_read_and_patched(make_keystone, world_repos, tmp_path):
    (repo,) = own_copies(world_repos[:1], tmp_path)
    repo.git("remote", "set-url", "origin", "git@gitlab.com:acme/shop.git")
    repo.pr(ADA, {".gitlab/CODEOWNERS": "[Core] @team\n*\n[Audit] @audit\n*\n"})
    org = make_keystone().org()
    sync_repos(org, repo)
    modules = Snapshot(org).directory.modules.values()
    assert {tuple(module.owners) for module in modules} == {("@team", "@audit")}
    adopted_plan(org, caller=OPERATOR)
    patch = ask(org, "draft_actions").repos[0].patch
    assert patch.path == ".gitlab/CODEOWNERS"
    assert {line.split()[1] for line in patch.added} == {"@team"}
