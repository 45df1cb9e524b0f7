"""What the columns of a history record."""

import pytest

from keystone_graph.ingest.builder.facts import load_facts
from tests.support.asking import shares, sync_repos
from tests.support.graphs import assert_as_fresh
from tests.support.repos import Repo, signature


def test_each_edit_has_its_size_and_its_commits_authors(org, repo):
    repo.commit("al", {"x/a": "1234", "x/b": "1"})
    repo.git("checkout", "-qb", "work")
    repo.commit("ben", {"x/a": "123456789"})
    (repo.path / "x/b").unlink()
    repo.commit("cy", message=f"Drop it\n\nCo-authored-by: {signature('di')}")
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "-m", "Merge pull request #1 from a/b", "work")
    key = sync_repos(org, repo).build.repos[0].key
    history = load_facts(org.folder / key).history
    edits, authors = history.edits, history.authors
    assert [
        (
            change,
            history.paths[path],
            before,
            after,
            [history.signatures[one].name for one in authors.signature[authors.commit == commit]],
        )
        for change, commit, path, before, after in zip(
            edits.change,
            edits.commit,
            edits.path,
            edits.bytes_before,
            edits.bytes_after,
            strict=True,
        )
    ] == [
        (0, "x/a", 0, 4, ["Al"]),
        (0, "x/b", 0, 1, ["Al"]),
        (1, "x/a", 4, 9, ["Ben"]),
        (1, "x/b", 1, 0, ["Cy", "Di"]),
    ]


def linked(site, number):
    return f"Fix\n\nPR-URL: https://github.com/acme/{site}/pull/{number}"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        # Each is a message, the days before the end, and a file; None deletes one.
        ([("Too late", 10, "x/b")], [("Next", 890, "x/c")]),
        ([("One (#1)", 800, "x/b")], [("Another (#1)", 700, "x/c")]),
        ([("Merge\n\nSee merge request a/b!3", 800, "x/b")], [("Fix (#7)", 799, "x/c")]),
        (
            [(linked("old", 1), 800, "x/b")],
            [(linked("new", 2), 799, "x/c"), (linked("new", 3), 798, "x/d")],
        ),
        ([("Drop it", 800, None)], [("Write it anew", 600, "x/a")]),
    ],
    ids=["date", "number", "forge", "site", "path"],
)
def test_a_commit_can_change_how_an_earlier_one_is_read(org, repo, before, after):
    repo.commit("al", ["x/a", "x/kept"], days=900)
    for author, commits in (("ben", before), ("cy", after)):
        for message, days, file in commits:
            if not file:
                (repo.path / "x/a").unlink()
            repo.commit(author, [file] if file else [], message, days)
        sync_repos(org, repo)
    assert_as_fresh(org)


def test_more_of_another_repository_goes_to_the_same_folder(org, repo, tmp_path):
    other = Repo(tmp_path / "other")
    repo.commit("al", ["x/a"], days=30)
    for author, days in (("ben", 20), ("cy", 10)):
        other.commit(author, ["x/a"], days=days)
        repo.git("fetch", "-q", str(other.path), "main")
        merging = "merge", "-q", "-s", "ours", "--allow-unrelated-histories", "--no-commit"
        repo.git(*merging, "FETCH_HEAD")
        repo.git("rm", "-rqf", "--ignore-unmatch", "lib")
        repo.git("read-tree", "--prefix=lib/", "-u", "FETCH_HEAD")
        repo.commit("al", message="Take it in", days=days)
        sync_repos(org, repo)
    assert shares(org, "app:x") == {"al": 1}
    assert_as_fresh(org)
