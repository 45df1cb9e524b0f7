import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keystone_graph.analysis.risk import bus_factor
from keystone_graph.db.database import Database
from keystone_graph.db.query import Query
from keystone_graph.memory.org import Org
from tests.support.asking import ask, sync_repos
from tests.support.repos import Repo, lines, signature

approx = pytest.approx


def test_a_tiny_repository_worked_out_on_paper(make_keystone, tmp_path):
    repo = Repo(tmp_path / "app")
    repo.write("old", {"x/a": 30}, days=730)  # old 1/4
    repo.write("al", {"x/a": 30}, reviewers=["ben"], days=365)  # al 1/2, ben 0.2
    repo.write("al", {"x/a": 10, "x/b": 5, "x/c": 9, "y/a": 6})  # al 0.8
    pair = f"Pair (#9)\n\nCo-authored-by: {signature('cy')}"
    repo.commit("al", {"x/d": lines(30)}, pair)  # al 1/1.4, cy 0.4/1.4
    repo.write("ben", {"x/a": 15, "y/a": 15, "x/go.sum": 99}, reviewers=["cy"])  # ben 1/2, cy 0.2
    repo.write("ben", {"y/a": 30})
    org = make_keystone(
        {"orgs": {"acme": {"rules": {"min_changes": 5, "occasional_changes": 0}}}}
    ).org()
    sync_repos(org, repo)

    known = {"al": 1.3 + 1 / 1.4, "ben": 0.7, "cy": 0.2 + 0.4 / 1.4, "old": 0.25}  # 3.45 in all
    risk = ask(org, "module_risk", module="x")
    assert {one.person: one.share * 3.45 for one in risk.holders} == approx(known)
    assert (risk.bus_factor, risk.active_bus_factor, risk.changes) == (1, 1, 5)
    assert (risk.status, risk.retained) == ("single", approx(3.2 / 3.45))

    (lost,) = ask(org, "what_if_leaves", people=["al"]).modules
    assert (lost.module, lost.status) == ("app:x", "fragile")
    assert lost.retained == approx((known["ben"] + known["cy"]) / 3.45)
    assert lost.retained_before == approx(3.2 / 3.45)
    (lost,) = ask(org, "what_if_leaves", people=["al", "ben"]).modules
    assert (lost.status, lost.retained) == ("orphaned", approx(known["cy"] / 3.45))
    assert [one.person for one in lost.successors] == ["cy"]
    spared = ask(org, "what_if_leaves", people=["ben"])
    assert (spared.modules, spared.one_holder_left[0].holder.person) == ([], "al")
    assert ask(org, "keystones").people == []  # al wrote 3 changes, and it takes `min_changes`

    # y holds al 0.2, ben 1.5 and cy 0.2; a repository is the sum of its modules.
    whole = ask(org, "module_risk", module="app")
    assert whole.holders[0].share == approx((known["al"] + 0.2) / 5.35)
    assert (whole.changes, whole.bus_factor, whole.holders[0].authored) == (6, 2, 3)


def test_exactly_half_retained_is_not_fragile(org, tmp_path):
    repo = Repo(tmp_path / "app")
    for day in (3, 50, 77):
        for author in ("al", "ben"):
            repo.pr(author, ["x/a"], days=day)
    sync_repos(org, repo)
    assert ask(org, "what_if_leaves", people=["al"]).modules == []


@given(st.lists(st.integers(1, 100), min_size=1))
def test_the_bus_factor_is_the_fewest_who_reach_half(scores):
    largest, n = sorted(scores, reverse=True), bus_factor(scores)
    assert 2 * sum(largest[: n - 1]) < sum(scores) <= 2 * sum(largest[:n])


PEOPLE = ["al", "ben", "cy", "di", "ed", "old"]


@pytest.fixture(scope="module")
def throwaway(tmp_path_factory):
    """GRAPH.COPY can hang a server that keeps a log, so it gets one that does not."""
    home = tmp_path_factory.mktemp("throwaway")
    with Database(home) as database:
        database.command("CONFIG SET", "appendonly", "no")
        rng, repo = random.Random(7), Repo(home / "app")
        for day in range(600, 0, -8):
            pool = PEOPLE if day > 300 else PEOPLE[:-1]
            folder = rng.randrange(5)
            author = pool[folder] if rng.random() < 0.5 else rng.choice(pool)
            files = [f"m{folder}/a", *[f"m{rng.randrange(6)}/b"] * rng.randrange(2)]
            repo.pr(author, files, reviewers=rng.sample(pool, rng.randrange(3)), days=day)
        org = Org("acme", database, home)
        sync_repos(org, repo)
        yield org


@settings(max_examples=25)
@given(leavers=st.sets(st.sampled_from(PEOPLE), min_size=1, max_size=4))
def test_a_what_if_equals_deleting_the_people_on_a_fork(throwaway, leavers):
    org, database = throwaway, throwaway.database

    def on_fork(cypher):
        return fork.write(Query("test", "", cypher), leavers=leavers, half_life=org.rules.half_life)

    database.command("GRAPH.COPY", org.facts.name, "fork")
    fork = database.graph("fork")
    before = on_fork(
        """MATCH (p)-[k:KNOWS]->(m) WHERE m.changes >= 6
        RETURN m.id AS id, sum(k.score) AS total,
               sum(CASE WHEN p.id IN $leavers THEN k.score ELSE 0 END) AS theirs"""
    )
    on_fork("MATCH (p:Person) WHERE p.id IN $leavers DETACH DELETE p")
    rows = on_fork(
        """MATCH ({active: true})-[r:AUTHORED|REVIEWED]->(pr)-[t:TOUCHES]->(m)
        RETURN m.id AS id,
               sum(r.weight * t.credit * 0.5 ^ ((m.epoch - pr.at) / $half_life)) AS kept"""
    )
    fork.delete()

    kept = {row["id"]: row["kept"] for row in rows}
    retained = {
        row["id"]: kept.get(row["id"], 0) / row["total"]
        for row in before
        if row["theirs"] / row["total"] >= 0.1
    }
    expected = {module: share for module, share in retained.items() if share < 0.5}
    answer = ask(org, "what_if_leaves", people=sorted(leavers)).modules
    assert {one.module: one.retained for one in answer} == approx(expected, abs=1e-8)
    for one in answer:
        assert one.status == ("orphaned" if expected[one.module] < 0.25 else "fragile")
        assert {who.person for who in one.successors}.isdisjoint({*leavers, "old"})
