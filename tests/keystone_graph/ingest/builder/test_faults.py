"""The ways in which real histories mislead, each with its right result."""

import pytest

from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.errors import KeystoneError
from tests.support.asking import ask, result, shares, sync_repos
from tests.support.repos import END, signature

approx = pytest.approx


def people(org):
    return set(Snapshot(org).directory.people)


def modules(org):
    return set(Snapshot(org).directory.modules)


def merge(repo, branch, message, by="merger", days=0):
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "-m", message, branch, author=by, days=days)


def test_one_person_under_many_signatures(org, repo):
    repo.commit("Al Smith <1+al@users.noreply.github.com>", {".mailmap": "<al@corp.io> <x@y.io>"})
    for author in (
        "asmith <al@users.noreply.github.com>",
        "al smith <al@corp.io>",
        "Someone Else <X@y.io>",
    ):
        repo.commit(author, ["x/f"])
    repo.commit("ben", ["x/f"], "Fix (#1)\n\nApprovers:\n  - Al Smith (https://github.com/AL)")
    sync_repos(org, repo)
    assert {one.lower() for one in people(org)} == {"al", "ben"}
    assert Snapshot(org).directory.follow_person("Someone Else").name == "Al Smith"


def test_namesakes_with_logins_stay_two(org, repo):
    for login in ("1+sam1", "2+sam2"):
        repo.commit(f"Sam Lee <{login}@users.noreply.github.com>", ["x/f"])
    sync_repos(org, repo)
    assert shares(org, "x") == {"sam1": 0.5, "sam2": 0.5}
    unknown = ask(org, "what_if_leaves", people=["Sam Lee"])
    assert unknown.ambiguous
    assert {one.label for one in unknown.choices} == {"Sam Lee (sam1)", "Sam Lee (sam2)"}


def test_a_shared_first_name_or_address_joins_nobody(org, repo):
    for author in ("Alex <a@x.io>", "Alex Ray <a@x.io>", "Alex <b@x.io>", "Alex Wu <b@x.io>"):
        repo.commit(author, ["x/f"])
    repo.commit("Cy Ng <root@localhost>", ["x/f"])
    repo.commit("Di Oz <root@localhost>", ["x/f"])
    sync_repos(org, repo)
    assert people(org) == {"Alex Ray", "Alex Wu", "Cy Ng", "Di Oz"}


def test_aliases_in_the_settings_and_handles_in_trailers(make_keystone, repo):
    repo.commit("Tobin C. Harding <me@t.io>", ["x/f"])
    repo.commit("old-login", ["x/f"], "Fix (#2)\n\nReviewed By: tcharding")
    repo.commit("new-login", ["x/f"])
    org = make_keystone({"orgs": {"acme": {"aliases": {"new-login": ["OLD-login"]}}}}).org()
    sync_repos(org, repo)
    assert shares(org, "x") == approx({"new-login": 2 / 3.4, "Tobin C. Harding": 1.4 / 3.4})


def test_the_only_author_left_a_year_ago(org, repo):
    for day in range(6):
        repo.pr("al", ["x/f"], days=400 + day)
    repo.pr("ben", ["y/f"])
    sync_repos(org, repo)
    assert ask(org, "module_risk", module="x").status == "orphaned"
    assert ask(org, "what_if_leaves", people=["al"]).inactive_since is not None
    named = ask(org, "successors", people=["ben"], module="x").candidates
    assert "al" not in [one.person for one in named]


def test_knowledge_follows_a_move_and_the_mover_earns_nothing(org, repo):
    repo.commit("al", ["x/f", "x/g", "x/dropped"], days=9)
    repo.commit("cy", ["x/dropped"], days=9)
    repo.git("rm", "-q", "x/dropped")
    repo.commit("cy", days=9)
    repo.move("ben", "x", "y", days=9)
    repo.move("ben", "y", "z/inner", days=9)
    sync_repos(org, repo)
    assert modules(org) == {"app:z/inner"}
    assert shares(org, "z/inner") == shares(org, "x")
    assert shares(org, "x") == approx({"al": 0.888, "cy": 0.112}, abs=1e-3)  # cy's file is gone


def test_a_path_used_again_is_another_file(org, repo):
    repo.commit("al", ["x/f"])
    repo.move("ben", "x/f", "y/f")
    repo.commit("cy", ["x/f"])
    sync_repos(org, repo)
    assert (shares(org, "x"), shares(org, "y")) == ({"cy": 1}, {"al": 1})


def test_a_move_with_edits_is_followed_without_the_old_content(org, repo):
    text = "".join(f"line {n}\n" for n in range(50))
    repo.commit("al", {"x/f.py": text})
    old_blob = repo.git("rev-parse", "HEAD:x/f.py")
    repo.git("rm", "-q", "x/f.py")
    repo.commit("ben", {"y/f.py": text + "one more\n"})
    repo.commit("cy", ["z/f"])
    (repo.path / ".git/objects" / old_blob[:2] / old_blob[2:]).unlink()
    sync_repos(org, repo)
    assert (shares(org, "y"), shares(org, "z")) == ({"al": 1}, {"cy": 1})


def test_a_deleted_folder_is_no_module(org, repo):
    repo.commit("al", ["old/f"])
    repo.commit("ben", ["new/f", "README"])
    repo.git("rm", "-rq", "old")
    repo.commit("al")
    sync_repos(org, repo)
    assert modules(org) == {"app:.", "app:new"}
    assert shares(org, "app:.") == {"ben": 1}


def test_co_authors_split_the_credit(org, repo):
    repo.commit("al", ["x/f"], f"Fix (#1)\n\nCo-authored-by: {signature('ben')}")
    repo.commit("cy", ["x/f"])
    sync_repos(org, repo)
    assert shares(org, "x") == pytest.approx({"al": 1 / 2.8, "ben": 0.4 / 2.8, "cy": 0.5})


def test_a_merged_pr_credits_its_commits_and_not_the_merger(org, repo):
    repo.commit("cy", ["README"])
    repo.git("checkout", "-qb", "work")
    for author in ("al", "al", "ben"):
        repo.commit(author, ["x/f"])
    merge(repo, "work", "Merge pull request #4 from acme/work\n\nAdd x")
    sync_repos(org, repo)
    al, ben = ask(org, "who_knows", topic="x").people
    assert (al.person, al.share, al.authored, ben.person) == ("al", pytest.approx(2 / 3), 1, "ben")
    assert [(one.id, one.title, one.url) for one in al.evidence] == [("app#4", "Add x", None)]


def test_prs_on_a_release_branch_count_once(org, repo):
    repo.commit("cy", ["README"])
    repo.git("checkout", "-qb", "release")
    repo.pr("al", ["x/f"])
    repo.pr("ben", ["x/g"])
    merge(repo, "release", "Merge pull request #9 from acme/release")
    report = sync_repos(org, repo)
    assert shares(org, "x") == {"al": 0.5, "ben": 0.5}
    assert report.build.skipped == {"merges of other PRs": 1}


def test_reformatting_imports_and_generated_files_earn_nothing(org, repo):
    files = [f"x/f{n}" for n in range(20)]
    repo.commit("al", files)
    listed = repo.commit("ben", files[:2])
    repo.commit("ben", files, "Apply clang-format (#3)")
    repo.commit("ben", [f"x/bulk{n}" for n in range(301)], "Add bulk 2.1")
    repo.commit("ben", ["x/api.gen", "x/lib/a", "x/yarn.lock"])
    rules = "*.gen linguist-generated=true\r\nx/lib/** linguist-vendored\r\n"
    repo.commit("cy", {".git-blame-ignore-revs": f"# style\n{listed}\n", ".gitattributes": rules})
    report = sync_repos(org, repo)
    assert shares(org, "x") == {"al": 1}
    assert set(report.build.skipped.values()) == {1}
    assert len(report.build.skipped) == 4


@pytest.mark.parametrize(
    "agent",
    [
        "Copilot <175728472+Copilot@users.noreply.github.com>",
        "Claude Opus 4.5 <noreply@anthropic.com>",
        "Devin AI <devin@cognition.example>",
        "dependabot[bot] <49699333+dependabot[bot]@users.noreply.github.com>",
    ],
)
def test_agents_are_never_credited(org, repo, agent):
    repo.commit("al", ["x/f"], f"One (#11)\n\nCo-authored-by: {agent}")
    repo.commit(agent, ["x/f"], f"Two (#12)\n\nCo-authored-by: {signature('ben')}")
    repo.pr("cy", ["x/f"], reviewers=[agent])
    sync_repos(org, repo)
    assert shares(org, "x") == approx({"al": 1 / 3, "ben": 1 / 3, "cy": 1 / 3})


def test_people_who_only_sound_like_bots(org, repo):
    logins = ("talbot", "travis", "Jan Visser <jan-bot@users.noreply.github.com>", "deploy-bot")
    for author in (*logins, "Claude Aimard <ca@x.io>", "Devin Aiken <da@x.io>"):
        repo.commit(author, ["x/f"])
    assert sync_repos(org, repo).build.bots == ["deploy-bot"]
    assert people(org) == {"talbot", "travis", "jan-bot", "Claude Aimard", "Devin Aiken"}


def test_new_files_are_no_reformatting_whatever_the_title(org, repo):
    repo.pr("al", [f"x/f{n}" for n in range(22)], "Add export with formatting options")
    sync_repos(org, repo)
    assert shares(org, "x") == {"al": 1}


def test_no_review_credit_for_an_author_or_a_second_review(org, repo):
    repo.pr("al", ["x/f"], reviewers=["al", "ben", "ben"])
    sync_repos(org, repo)
    assert shares(org, "x") == approx({"al": 1 / 1.4, "ben": 0.4 / 1.4})


@pytest.mark.parametrize("days", [[30, 20, -40_000], [30, -40_000, 20], [30, 20, 20_000]])
def test_an_absurd_date_does_not_move_as_of(org, repo, days):
    for day in days:
        repo.commit("al", ["x/f"], days=day)
    sync_repos(org, repo)
    assert (END.date() - Snapshot(org).as_of).days == 20


def test_a_date_far_out_of_line_does_not_move_as_of(org, repo):
    for day in (1030, 5, 1020):
        repo.commit("al", ["x/f"], days=day)
    sync_repos(org, repo)
    assert (END.date() - Snapshot(org).as_of).days == 1020


def test_a_shallow_clone_is_refused_with_the_cure(org, repo, tmp_path):
    repo.commit("al", ["x/f"])
    repo.commit("al", ["x/f"])
    repo.git("clone", "-q", "--depth=1", f"file://{repo.path}", str(tmp_path / "shallow"))
    repo.path = tmp_path / "shallow"
    with pytest.raises(KeystoneError, match="fetch --unshallow"):
        sync_repos(org, repo)


def test_no_usable_history_says_so(org, repo):
    repo.commit("renovate[bot]", ["x/f"])
    with pytest.raises(KeystoneError, match=r"no usable history \(skipped: by bots: 1\)"):
        sync_repos(org, repo)
    repo.commit("al", ["y/f"])
    sync_repos(org, repo)
    assert result(org, "module_risk", module="x").outcome == "not_in_graph"


def test_addresses_never_reach_the_graph(org, repo):
    repo.commit("al@secret.example <al@secret.example>", {"CODEOWNERS": "* own@secret.example"})
    repo.commit("al", ["x/f"], "Tell cy@secret.example (#1)\n\nReviewed-by: di@secret.example")
    sync_repos(org, repo)
    everything = org.database.command("GRAPH.RO_QUERY", org.facts.name, "MATCH (n) RETURN n")
    assert "Tell cy" in str(everything)
    assert "secret.example" not in str(everything)


def test_a_busy_folder_splits_unless_the_settings_name_it(make_keystone, repo):
    for folder in ("src/a", "src/b", "lib/c", "lib/d", "tests/e", "tests/f"):
        repo.commit("al", [f"{folder}/f"])
    org = make_keystone({"orgs": {"acme": {"modules": ["app:lib"]}}}).org()
    sync_repos(org, repo)
    assert modules(org) == {"app:src/a", "app:src/b", "app:lib", "app:tests"}


def test_a_name_without_its_middle_name_joins_only_where_one_fits(org, repo):
    names = ("Pat Lee Roe", "Pat Roe", "Jo Ann Poe", "Jo Kim Poe", "Jo Poe")
    for at, name in enumerate(names):
        repo.commit(f"{name} <{at}@x.io>", ["x/f"])
    sync_repos(org, repo)
    assert len(people(org)) == 4
    assert {"Jo Ann Poe", "Jo Kim Poe", "Jo Poe"} < people(org)


def test_an_alias_with_an_at_sign_gives_a_login(make_keystone, repo):
    org = make_keystone({"orgs": {"acme": {"aliases": {"@zq": ["Zed Quist"]}}}}).org("acme")
    repo.commit("Zed Quist <z@corp.example>", ["x/f"])
    sync_repos(org, repo)
    assert Snapshot(org).directory.people["zq"].login == "zq"
