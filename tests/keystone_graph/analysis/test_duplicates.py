import tomllib

import pytest

from keystone_graph.analysis.duplicates import find_duplicates
from keystone_graph.analysis.snapshot import Snapshot
from tests.support.asking import sync_repos
from tests.support.repos import Repo


def login(name, handle):
    return f"{name} <{handle}@users.noreply.github.com>"


def test_each_line_merges_its_people_and_no_one_else(make_keystone, tmp_path):
    repo = Repo(tmp_path / "shop")
    authors = [
        login("Zoë R. B. Quist", "zq"),
        "Zoe Brandt Quist <one@a.example>",
        "Christopher Vale <two@a.example>",
        "Chris Vale <three@a.example>",
        "Valechris <four@a.example>",
        "Ann B. Cole <five@a.example>",
        "Ann K. Cole <six@a.example>",
        "Andre Wolf <seven@a.example>",
        "Andrew <eight@a.example>",
    ]
    for author in authors:
        repo.pr(author, ["src/a.py"])
    repo.pr(login("Sam Lee", "sam1"), ["src/a.py"], reviewers=[login("Sam Lee", "sam2")])

    def synced(aliases):
        org = make_keystone({"orgs": {"acme": {"aliases": aliases}}}).org("acme")
        sync_repos(org, repo)
        return Snapshot(org)

    before = synced({"zq": ["zoe@old.example"]})
    found = find_duplicates(before)
    assert [({person.id for person in one.people}, one.replaces) for one in found] == [
        ({"Christopher Vale", "Chris Vale", "Valechris"}, []),
        ({"zq", "Zoe Brandt Quist"}, ["zq"]),
    ]
    assert found[1].line == '"zq" = ["zoe@old.example", "Zoe Brandt Quist"]'

    people = len(before.directory.people)
    after = synced(tomllib.loads("\n".join(one.line for one in found)))
    assert len(after.directory.people) == people - 3
    assert find_duplicates(after) == []


@pytest.mark.parametrize(
    ("name", "login"), [("Barak Bar Orion", "barakb"), ("David Zimberknopf", "dudizimber")]
)
def test_a_login_made_of_part_of_a_name(org, tmp_path, name, login):
    repo = Repo(tmp_path / "other")
    repo.commit(f"{name} <someone@corp.example>", ["x/f"])
    repo.commit(login, ["x/f"])
    sync_repos(org, repo)
    (found,) = find_duplicates(Snapshot(org))
    assert {one.id for one in found.people} == {name, login}


def test_a_line_merges_by_a_login_that_only_a_fork_showed(make_keystone, tmp_path):
    repo = Repo(tmp_path / "shop")
    repo.commit("TomWald <old@b.example>", ["x/f"])
    repo.git("checkout", "-b", "topic")
    repo.commit("Tom Wald <tw@a.example>", ["x/g"])
    repo.git("checkout", "-")
    repo.git("merge", "--no-ff", "-m", "Merge pull request #7 from TomWald/topic", "topic")

    def synced(line):
        org = make_keystone({"orgs": {"acme": {"aliases": tomllib.loads(line)}}}).org("acme")
        sync_repos(org, repo)
        return Snapshot(org)

    (found,) = find_duplicates(synced(""))
    assert [one.name for one in synced(found.line).directory.people.values()] == ["Tom Wald"]
