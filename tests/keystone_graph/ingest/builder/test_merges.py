"""What a merge moved keeps its authors, and what it brings twice counts once."""

import pytest

from keystone_graph.base.settings import Source
from keystone_graph.ingest.builder.cherry_picks import COPIES
from keystone_graph.ingest.sync import sync
from tests.support.asking import shares, sync_repos
from tests.support.graphs import assert_as_fresh
from tests.support.repos import Repo


def text(word, lines=20):
    return "".join(f"{word} = {n}\n" for n in range(lines))


def merge(repo, branch, *options, message="Merge it", days=1):
    repo.git("merge", "-q", "--no-ff", "-m", message, *options, branch, days=days)


@pytest.fixture
def branched(org, repo):
    """On `side`, while main has gone on."""
    repo.commit("al", {"x/a.py": text("a"), "x/b.py": text("b")}, "Start", days=50)
    repo.git("branch", "side")
    repo.commit("al", {"x/a.py": "first = 1\n" + text("a")}, "Go on", days=40)
    sync_repos(org, repo)
    repo.git("checkout", "-q", "side")
    return repo


@pytest.mark.parametrize("edit", ["", "more = 1\n" * 3])
def test_a_folder_that_a_merge_renamed_keeps_its_authors(org, branched, edit):
    branched.commit("ben", {"x/c.py": text("c")}, days=30)
    branched.git("checkout", "-q", "main")
    merge(branched, "side", "--no-commit")
    branched.git("mv", "x", "y")
    branched.commit("cy", {"y/c.py": text("c") + edit}, "Merge pull request #1 from a/side")
    sync_repos(org, branched)
    assert shares(org, "app:y").keys() == {"al", "ben"}
    assert_as_fresh(org)


def test_a_file_follows_the_folder_that_main_renamed_meanwhile(org, branched):
    branched.commit("ben", {"x/c.py": text("c", 200)}, days=30)
    branched.git("checkout", "-q", "main")
    branched.move("cy", "x", "y", days=20)
    sync_repos(org, branched)
    branched.git("-c", "merge.directoryRenames=true", "merge", "-q", "-m", "Merge it", "side")
    sync_repos(org, branched)
    assert shares(org, "app:y")["ben"] > 0.25  # more than a file that is gone would give
    assert_as_fresh(org)


def test_our_files_do_not_follow_those_of_another_repository(org, repo, tmp_path):
    other = Repo(tmp_path / "other")
    other.commit("ben", {"x/a.py": text("theirs")}, days=40)
    repo.commit("al", {"x/a.py": text("ours")}, days=30)
    repo.git("fetch", "-q", str(other.path), "main")
    merge(repo, "FETCH_HEAD", "-s", "ours", "--allow-unrelated-histories", "--no-commit")
    repo.git("mv", "x", "own")
    repo.git("read-tree", "--prefix=lib/", "-u", "FETCH_HEAD")
    repo.commit("cy", message="Take it in")
    sync_repos(org, repo)
    assert (shares(org, "app:own"), shares(org, "app:lib")) == ({"al": 1}, {"ben": 1})


def fix(repo, message="Fix the leak", days=20, word="fixed"):
    before = (repo.path / "x/a.py").read_text()
    return repo.commit("ben", {"x/a.py": before + text(word, 5)}, message, days)


def in_two_syncs(org, repo):
    """Main as it is, and then with `side` merged. Gives how many changes were copies."""
    repo.git("checkout", "-q", "main")
    sync_repos(org, repo)
    merge(repo, "side", "-X", "ours")
    build = sync_repos(org, repo).build
    assert_as_fresh(org)
    return build.skipped.get(COPIES, 0)


@pytest.mark.parametrize("flags", [(), ("-x",)])
@pytest.mark.parametrize("message", ["Fix the leak", "Fix the leak (#7)"])
@pytest.mark.parametrize(("first", "second"), [("main", "side"), ("side", "main")])
def test_a_cherry_pick_counts_once(org, branched, keystone, flags, message, first, second):
    branched.git("checkout", "-q", first)
    sha = fix(branched, message)
    once = keystone.org("once")
    branched.git("checkout", "-qb", "once", "main")
    if first == "side":
        branched.git("cherry-pick", sha, days=20)
    sync(once, [Source(location=str(branched.path), branch="once")])
    branched.git("checkout", "-q", second)
    branched.git("cherry-pick", *flags, sha, days=20 - ("#" not in message))
    in_two_syncs(org, branched)
    assert shares(org, "app:x") == shares(once, "app:x")


@pytest.mark.parametrize("squashed", [True, False])
def test_a_backport_earns_nothing(org, branched, squashed):
    branched.git("checkout", "-q", "main")
    sha = fix(branched)
    branched.git("checkout", "-q", "-B", "side" if squashed else "backport", "side")
    branched.git("cherry-pick", *["-n"] * squashed, sha, days=10)
    if squashed:
        branched.commit("cy", message="[1.x] Backport a fix (#9)", days=10)
    else:
        branched.git("checkout", "-q", "side")
        merge(branched, "backport", message="Merge pull request #9 from cy/backport", days=9)
    assert in_two_syncs(org, branched) == 1
    assert shares(org, "app:x").keys() == {"al", "ben"}


def test_a_pick_that_had_a_conflict_is_a_copy(org, branched):
    fix(branched, word="adapted")
    branched.git("commit", "-q", "--amend", "--no-edit", days=10)
    branched.git("checkout", "-q", "main")
    fix(branched)
    assert in_two_syncs(org, branched) == 1


@pytest.mark.parametrize(("more", "copies"), [({}, 1), ({"x/new.py": text("new")}, 0)])
def test_a_squash_that_names_its_source_may_have_work_of_its_own(org, branched, more, copies):
    branched.git("checkout", "-q", "main")
    message = f"Backport (#9)\n\n(cherry picked from commit {fix(branched)})"
    branched.git("checkout", "-q", "side")
    branched.commit("cy", {"x/a.py": text("a") + "adapted = 1\n"} | more, message, days=10)
    assert in_two_syncs(org, branched) == copies


@pytest.mark.parametrize("days", [20, 10])
def test_commits_that_only_share_a_title_both_count(org, branched, days):
    fix(branched, word="one", days=days)
    branched.git("checkout", "-q", "main")
    fix(branched, word="two")
    assert in_two_syncs(org, branched) == 0


def test_so_does_a_patch_that_is_made_again(org, branched):
    for day, value in enumerate(["off", "on", "off", "on"]):
        branched.commit("ben", {"x/flag.py": f"{value}\n"}, f"Turn it {value}", days=20 - day)
    assert in_two_syncs(org, branched) == 0
