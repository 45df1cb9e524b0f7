"""Git and GitHub together, through the real client and a stand-in."""

import subprocess
from datetime import timedelta

import pytest

from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.settings import Source
from keystone_graph.db.build_info import read_build
from keystone_graph.ingest.repos.reading import Reader
from keystone_graph.ingest.sync import rebuild, sync
from tests.support.asking import ask, result, shares
from tests.support.github import FakeGitHub
from tests.support.github_data import comment, commit
from tests.support.repos import END, Repo

approx = pytest.approx


@pytest.fixture
def github():
    with FakeGitHub() as github:
        yield github


@pytest.fixture
def org(make_keystone, github):
    return make_keystone(github_token=github.token, github_api_url=github.api_url).org("acme")


@pytest.fixture
def repo(tmp_path, github):
    repo = Repo(tmp_path / "app")
    github.add_repository("acme/app", clone_url=f"file://{repo.path}")
    sha = repo.commit("al", ["x/f"], "Start (#1)", days=9)
    github.add_pull("acme/app", "al", ["x/f"], reviews=["ben"], merge_commit=sha, days=9)
    return repo


def sync_app(org, **options):
    return sync(org, [Source(location="acme/app")], **options)


def test_a_pr_seen_in_both_counts_once_and_git_adds_moves(org, repo, github):
    repo.move("cy", "x", "y", days=9)
    repo.commit("di", ["y/direct"], days=9)
    sync_app(org)
    assert shares(org, "y") == approx({"al": 1 / 2.4, "di": 1 / 2.4, "ben": 0.4 / 2.4})
    assert f"{github.web_url}/acme/app/pull/1" in [
        one.url for one in result(org, "who_knows", topic="y").sources
    ]
    assert not sync(org).rebuilt


def test_a_local_clone_gets_its_reviews_from_its_remote(org, repo, github):
    repo.git("remote", "add", "origin", f"{github.web_url}/acme/app.git")
    sync(org, [Source(location=str(repo.path)), Source(location="acme/app")])
    assert shares(org, "x") == approx({"al": 1 / 1.4, "ben": 0.4 / 1.4})


def test_rebased_commits_are_one_pr(org, repo, github):
    repo.commit("cy", ["y/a"])
    last = repo.commit("cy", ["y/b"])
    github.add_pull("acme/app", "cy", ["y/a", "y/b"], merge_commit=last)
    sync_app(org)
    (cy,) = ask(org, "who_knows", topic="y").people
    assert (cy.authored, cy.evidence[0].id) == (1, "app#2")


def test_own_comments_agents_and_deleted_accounts_earn_nothing(org, repo, github):
    sha = repo.commit("cy", ["y/a"], "More (#2)")
    reviews = [("cy", "COMMENTED"), None, "coderabbitai[bot]", "di", ("di", "COMMENTED")]
    github.add_pull("acme/app", "cy", ["y/a"], reviews=reviews, merge_commit=sha)
    sync_app(org)
    assert shares(org, "y") == approx({"cy": 1 / 1.4, "di": 0.4 / 1.4})


def test_a_renamed_repository_keeps_its_modules(org, repo, github):
    sync_app(org)
    github.rename("acme/app", "acme/shop")
    assert not sync(org).failures
    assert list(Snapshot(org).directory.modules) == ["app:x"]
    assert Snapshot(org).directory.repos["app"].hosted_as == "acme/shop"


def test_a_whole_owner_with_patterns_survives_an_outage(org, repo, github, tmp_path):
    for name in ("web", "sandbox"):
        other = Repo(tmp_path / name)
        other.pr("cy", ["z/f"])
        github.add_repository(f"acme/{name}", clone_url=f"file://{other.path}")
    sync(org, [Source(location="acme/*", exclude=["sand*"])])
    assert ask(org, "overview").repos == ["app", "web"]
    github.token = "revoked"
    assert sync(org).failures
    assert set(result(org, "overview").basis.stale) == {"app", "web"}


def test_as_of_leaves_out_later_prs(org, repo, github):
    github.add_pull("acme/app", "cy", ["x/f"], merge_commit=repo.commit("cy", ["x/f"], "Late (#2)"))
    sync_app(org, as_of=END.date() - timedelta(3))
    assert set(Snapshot(org).directory.people) == {"al", "ben"}


def test_the_token_reaches_git_through_the_environment_alone(org, github, monkeypatch):
    github.add_repository("acme/app")  # its clone address is on the stand-in, which serves no git
    calls, run = [], subprocess.run

    def spy(command, **options):
        calls.append((command, options["env"]))
        return run(command, **options)

    monkeypatch.setattr(subprocess, "run", spy)
    with pytest.raises(KeystoneError, match="Cannot fetch") as failure:
        sync_app(org)
    ((command, env),) = [call for call in calls if "ls-remote" in call[0]]
    (header,) = [value for value in env.values() if value.startswith("Authorization: Basic ")]
    stored = b"".join(path.read_bytes() for path in org.folder.rglob("*") if path.is_file())
    for secret in (github.token, header.split()[-1]):
        assert secret not in f"{command} {failure.value} {stored}"


def test_the_brief_lists_open_prs_and_waiting_reviews(org, repo, github):
    repo.commit("al", ["x/product.py"])
    github.add_open_pull("acme/app", "al", ["x/f"], title="Half done")
    github.add_open_pull("acme/app", "ben", ["x/f"], requested=["al"])
    sync_app(org)
    brief = ask(org, "handover_brief", subject="x")
    assert [one.id for one in brief.modules[0].open_prs] == ["app#2"]
    assert [one.id for one in brief.pending_reviews] == ["app#3"]
    assert "Half done" in brief.modules[0].questions[0]


def test_a_repository_renamed_under_a_whole_owner_keeps_its_modules(org, repo, github):
    sync(org, [Source(location="acme/*")])
    github.rename("acme/app", "acme/shop")
    for _ in range(2):
        assert not sync(org).failures
        assert list(Snapshot(org).directory.modules) == ["app:x"]


def test_an_issues_number_in_a_commit_does_not_replace_its_pr(org, repo, github):
    repo.git("checkout", "-qb", "fix")
    repo.commit("cy", ["y/a"], "Fix the crash (#77)")
    repo.git("checkout", "-q", "main")
    repo.git("merge", "--no-ff", "fix", "-m", "Merge pull request #2 from cy/fix")
    merge = repo.git("rev-parse", "HEAD")
    github.add_pull("acme/app", "cy", ["y/a"], reviews=["di"], merge_commit=merge)
    assert sync_app(org).build.repos[0].prs == 2
    assert shares(org, "y") == approx({"cy": 1 / 1.4, "di": 0.4 / 1.4})


def test_every_address_of_a_login_is_that_person(org, repo, github):
    opener = {"__typename": "User", "login": "jd42", "name": None}
    linked = ["Jane Doe <jane@corp.example>", "jane <jane@home.example>"]
    commits = [commit(one) for one in linked]
    for one in commits:
        one["authors"][0]["user"] = {"login": "jd42", "name": None}
    sha = repo.commit(linked[0], ["y/a"], f"Both (#2)\n\nCo-authored-by: {linked[1]}")
    github.add_pull("acme/app", opener, ["y/a"], merge_commit=sha, commits=commits)
    unlinked = "J D <jd@laptop.example>"
    for number in (3, 4):
        sha = repo.commit(unlinked, ["y/a"], f"More (#{number})")
        github.add_pull("acme/app", opener, ["y/a"], merge_commit=sha, commits=[commit(unlinked)])
    sync_app(org)
    assert shares(org, "y") == {"jd42": 1}
    assert ask(org, "suggest_reviewers").reason == "No PR was open at the last sync."


def test_descriptions_discussions_and_issues_are_quoted_but_no_bot(org, repo, github):
    sha = repo.commit("cy", ["y/a"], "More (#2)")
    pull = github.add_pull("acme/app", "cy", ["y/a"], merge_commit=sha)
    at = pull["mergedAt"]
    issue = comment("fay", "Uploads stall whenever the disk quota is reached.", at)
    pull.update(
        body="Sockets are pooled because handshakes are slow.",
        comments=[comment("helper[bot]", "Coverage of the marmalade module has dropped.", at)],
        reviewThreads=[
            {"comments": [comment("eve", "A mutex would starve the audio thread.", at)]}
        ],
        closingIssuesReferences=[issue | {"number": 9, "title": "Stalls"}],
    )
    sync_app(org)

    def sources(text):
        return [(one.source, one.writer) for one in ask(org, "explain", text=text).passages]

    assert sources("pooled sockets") == [("app#2", "Cy")]
    assert sources("not a mutex") == [("discussion of app#2", "Eve")]
    assert sources("uploads stall") == [("issue closed by app#2", "Fay")]
    assert sources("marmalade") == []


def is_public(org):
    return read_build(org.facts).repos[0].public


@pytest.mark.parametrize("location", ["acme/app", "acme/*", "clone"])
def test_a_repository_is_public_only_while_github_says_so(
    org, repo, github, make_keystone, monkeypatch, location
):
    monkeypatch.setattr(Reader, "_sleep", lambda *_: None)
    repo.git("remote", "add", "origin", f"{github.web_url}/acme/app.git")
    sync(org, [Source(location=str(repo.path) if location == "clone" else location)])
    for fault, public in [(502, True), ("primary_rest", True), (401, False), (502, False)]:
        github.fail(fault, times=99)
        assert not sync(org).rebuilt
        assert is_public(org) is public
        github.recover()
    for internal in (True, False):
        github.find("acme/app").internal = internal
        sync(org)
        assert is_public(org) is not internal
    sync(make_keystone(github_api_url=github.api_url).org("acme"))
    assert not is_public(org)


def test_a_fork_is_not_public_because_its_upstream_is(org, repo, github):
    repo.git("remote", "add", "origin", f"{github.web_url}/secret/app.git")
    repo.git("remote", "add", "upstream", f"{github.web_url}/acme/app.git")
    sync(org, [Source(location=str(repo.path))])
    assert not is_public(org)


def test_a_sync_that_fails_still_notes_what_turned_private(org, repo, github, tmp_path):
    sync_app(org)
    github.find("acme/app").private = True
    with pytest.raises(KeystoneError, match="not a folder"):
        sync(org, [Source(location=str(tmp_path / "missing"))])
    assert not is_public(org)


def test_the_build_lists_every_source_of_a_repository(org, repo, github):
    sync_app(org)
    locations = [str(repo.path), "acme/*", "acme/app"]
    assert not sync(org, [Source(location=location) for location in locations]).rebuilt
    org.settings.bots.append("ben")
    assert rebuild(org)
    (built,) = read_build(org.facts).repos
    assert (built.locations, built.public, built.reviewed) == (locations, True, False)
    github.token = "revoked"
    assert sync(org).build.repos[0].locations == locations


def test_the_branch_that_github_names_is_read_through_an_outage(org, repo, github):
    repo.git("remote", "add", "origin", f"{github.web_url}/acme/app.git")
    repo.git("branch", "develop")
    github.find("acme/app").default_branch = "develop"
    assert sync(org, [Source(location=str(repo.path))]).build.repos[0].branch == "develop"
    github.token = "revoked"
    assert sync(org).build.repos[0].branch == "develop"
