"""Knowledge is of the code that exists, and of those who wrote it."""

from datetime import timedelta

import pytest

from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.ingest.builder.chores import Chores
from tests.support.asking import ask, card, erase_from_org, result, shares, sync_repos
from tests.support.repos import END, Repo

approx = pytest.approx
AGENT = "Copilot <198982749+Copilot@users.noreply.github.com>"


def test_after_a_rewrite_its_authors_lead_and_the_proof_is_of_live_code(org, repo):
    for n in range(30):
        repo.pr("old", [f"src/part{n % 3}.c"], "In C", days=40)
    repo.git("rm", "-qr", "src")
    repo.pr("new", ["src/lib.rs", "src/main.rs", "src/a.rs"], "In Rust", days=5)
    sync_repos(org, repo)
    assert shares(org, "src")["new"] > 0.85
    assert {one.title for one in result(org, "who_knows", topic="src").sources} == {"In Rust"}
    assert "In Rust" in card(org, "who_knows", topic="src")


def test_a_path_used_again_years_later_is_a_new_file(org, repo):
    for _ in range(3):
        repo.pr("old", ["src/main.py", "keep/f.py"], days=300)
    repo.git("rm", "-q", "src/main.py")
    repo.commit("old", days=290)
    repo.pr("new", ["src/main.py"])
    sync_repos(org, repo)
    assert shares(org, "src")["new"] > 0.85


@pytest.mark.parametrize("beside", ["pyproject.toml", "tsconfig.json", "logo.png", "README.md"])
def test_work_beside_the_code_makes_no_successor(org, repo, beside):
    for n in range(8):
        repo.pr("lead", ["pkg/core.py"], days=30 * n)
        repo.pr("packager", [f"pkg/{beside}"], days=30 * n)
    for days in (70, 10):
        repo.pr("coder", ["pkg/core.py"], days=days)
    sync_repos(org, repo)
    first, second = ask(org, "successors", people=["lead"], module="pkg").candidates
    assert (first.person, second.person, second.basis) == ("coder", "packager", "thin")


def test_settings_are_the_code_of_a_module_that_has_no_other(org, repo):
    repo.pr("al", ["deploy/values.yaml"])
    repo.pr("ben", ["deploy/run.sh"])
    sync_repos(org, repo)
    assert shares(org, "deploy") == approx({"al": 0.5, "ben": 0.5})


def test_one_edit_across_many_modules_counts_little(org, repo):
    folders = [f"m{n}" for n in range(5)]
    for folder in folders:
        repo.write("al", {f"{folder}/main.go": 300})
    for _ in range(5):
        repo.write("sweeper", {f"{folder}/main.go": 1 for folder in folders})
    sync_repos(org, repo)
    assert shares(org, "m0")["sweeper"] == approx(5**0.7 / (5**0.7 + 300**0.7))


def test_reverts_relands_and_releases_earn_nothing_but_show_activity(org, repo):
    repo.pr("al", ["x/f.py"], "Add the cache")
    for title in ('Revert "Add the cache (#1)"', "Add the cache", "Reland: cache", "Release 1.2.0"):
        repo.pr("ben", ["x/f.py"], title)
    sync_repos(org, repo)
    assert shares(org, "x") == {"al": 1}
    assert Snapshot(org).is_active("ben")


@pytest.mark.parametrize(
    ("title", "is_chore"),
    [
        *((title, True) for title in ('Reapply "x"', "revert: x", "[core] Revert x", "x (reland)")),
        *((title, True) for title in ("chore(release): 1.2.0 [skip ci]", "Bump version to 2.1")),
        ("[maven-release-plugin] prepare for next development iteration", True),
        ("Rollback support for migrations", False),
        ("Reapply settings on reconnect", False),
        ("Release the lock on failure", False),
        ("Update version parsing for 1.2", False),
    ],
)
def test_which_titles_are_chores(title, is_chore):
    assert bool(Chores().kind_of(title)) == is_chore


def test_only_counted_files_count_toward_the_limit(org, repo):
    repo.pr("al", ["x/feature.go", *(f"vendor/lib/f{n}.go" for n in range(310))])
    sync_repos(org, repo)
    assert shares(org, "x") == {"al": 1}


@pytest.mark.parametrize("moved_first", [False, True])
def test_a_repository_merged_in_with_its_history(org, repo, tmp_path, moved_first):
    other = Repo(tmp_path / "other")
    for _ in range(3):
        other.pr("al", ["src/main.py", "util.py"], days=50)
    repo.pr("ben", ["src/main.py"], days=60)
    repo.git("remote", "add", "origin", "https://github.com/acme/app")
    if moved_first:
        (other.path / "core").mkdir()
        other.git("mv", "src", "util.py", "core")
        other.commit("al", days=20)
    repo.git("fetch", "-q", str(other.path), "main")
    merge = ("merge", "--allow-unrelated-histories", "--no-commit", "FETCH_HEAD")
    repo.git(*merge, *(() if moved_first else ("-s", "ours")))
    if not moved_first:
        repo.git("read-tree", "--prefix=core/", "-u", "FETCH_HEAD")
    repo.commit("ben", message="Add core")
    sync_repos(org, repo)
    assert shares(org, "app:core/") == approx({"al": 1})
    assert shares(org, "app:src") == {"ben": 1}
    theirs = result(org, "who_knows", topic="app:core/").sources
    assert theirs
    assert all("/commit/" in one.url for one in theirs)  # its numbers are another repository's


def test_old_commits_that_were_rebased_are_old(org, repo):
    repo.pr("ben", ["x/f"], days=5)
    (repo.path / "x" / "g").write_text("from long ago")
    repo.git("add", "-A")
    written = (END - timedelta(1500)).isoformat()
    repo.git("commit", "-qm", "Old work", author="al", GIT_AUTHOR_DATE=written)
    sync_repos(org, repo)
    assert not Snapshot(org).is_active("al")
    assert shares(org, "x")["al"] < 0.1


def test_one_number_used_twice_is_two_changes_with_no_guessed_link(org, repo):
    repo.git("remote", "add", "origin", "https://github.com/acme/app")
    repo.commit("al", ["x/f"], "Parse (#7)", days=900)
    repo.commit("ben", ["y/f"], "Render (#7)", days=3)
    repo.commit("ben", ["y/g"], "Render more (#7)", days=2)
    sync_repos(org, repo)
    assert (shares(org, "x"), shares(org, "y")) == ({"al": 1}, {"ben": 1})
    sources = result(org, "who_knows", topic="app").sources
    assert len({one.id for one in sources}) == 2
    assert all("/commit/" in one.url for one in sources)


@pytest.mark.parametrize("joint", [" & ", " and ", ", ", " + "])
def test_a_pair_as_the_author(org, repo, joint):
    repo.commit(f"Ann Lee{joint}Bo Ray <pair@corp.example>", ["x/f"])
    repo.commit("Ann Lee <ann@corp.example>", ["x/f"])
    repo.commit("Wu, Li <li@corp.example>", ["y/f"])
    sync_repos(org, repo)
    assert shares(org, "x") == approx({"Ann Lee": 0.75, "Bo Ray": 0.25})
    assert shares(org, "y") == {"Wu, Li": 1}


def test_the_agents_part_is_given_and_what_nobody_saw_is_a_risk(org, repo):
    for n in range(8):
        repo.pr(AGENT, ["seen/f.py"], reviewers=["al", "ben", "cy"][: 1 + n % 3])
        repo.pr(AGENT if n else "al", ["unseen/f.py"])
        repo.pr(AGENT, ["nobody/f.py"])
    sync_repos(org, repo)
    risks = {one.module: one for one in ask(org, "risk_scan").modules}
    assert (risks["app:unseen"].status, risks["app:unseen"].retained) == ("orphaned", approx(1 / 8))
    assert (risks["app:nobody"].status, risks["app:nobody"].agents.alone) == ("orphaned", approx(1))
    seen = ask(org, "module_risk", module="seen")
    assert (seen.retained, seen.agents.share, seen.agents.alone) == approx((1, 1, 0))
    assert "88% with no person as author" in card(org, "module_risk", module="unseen")
    assert "Orphaned" in card(org, "module_risk", module="nobody")
    assert ask(org, "succession_review", module="unseen").modules[0].before == approx(1 / 8)


def test_what_only_an_erased_person_knew_stays_a_risk(org, repo):
    for _ in range(6):
        repo.pr("al", ["x/f.py"], "Tune the secret sauce")
    repo.pr("ben", ["y/f.py"])
    sync_repos(org, repo)
    erase_from_org(Snapshot(org), Snapshot(org).directory.people["al"])
    assert [(one.module, one.status) for one in ask(org, "risk_scan").modules] == [
        ("app:x", "orphaned")
    ]
    dump = org.database.command("GRAPH.RO_QUERY", org.facts.name, "MATCH (n:PR) RETURN n")
    assert "sauce" not in str(dump)


def test_it_stays_a_risk_though_others_reviewed_it_and_the_trend_agrees(org, repo):
    for days in range(70, -1, -10):
        repo.pr("al", ["x/f.py"], reviewers=["ben"], days=days)
    sync_repos(org, repo)
    (then,) = ask(org, "what_if_leaves", people=["al"]).modules
    erase_from_org(Snapshot(org), Snapshot(org).directory.people["al"])
    now = ask(org, "module_risk", module="x")
    assert (now.status, now.retained) == ("fragile", approx(then.retained))
    assert "no change in risk" in card(org, "changes_since", since="2025-06-20")


def test_the_only_author_can_be_erased_with_their_sweeps(org, repo):
    for _ in range(6):
        repo.pr("al", [f"{folder}/version.py" for folder in "abcd"])
    sync_repos(org, repo)
    erase_from_org(Snapshot(org), Snapshot(org).directory.people["al"])
    assert Snapshot(org).directory.people == {}
    assert ask(org, "module_risk", module="a").retained == 0
