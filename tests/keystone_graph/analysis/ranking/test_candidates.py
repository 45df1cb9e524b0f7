import pytest

from keystone_graph.analysis.ranking.candidates import candidates_for
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.results import collect_evidence
from keystone_graph.tools.what_if import Successors
from tests.support.asking import ask, sync_repos
from tests.support.repos import Repo


@pytest.fixture(scope="module")
def team_of_four(tmp_path_factory):
    """No reviews. Ben wrote more of `engine` than Cy, but long ago. `ui` changes with `api`."""
    repo = Repo(tmp_path_factory.mktemp("team") / "app")
    for days in range(330, 322, -1):
        repo.pr("ben", ["engine/core.py"], days=days)
    repo.pr("ben", ["notes/plan.txt"], days=170)
    for days in (130, 100, 70, 40, 10):
        repo.pr("ada", ["engine/core.py"], days=days)
        repo.pr("ada", ["api/routes.py", "ui/page.js"], days=days)
        repo.pr("dee", ["api/routes.py"], days=days)
        if days < 130:
            repo.pr("cy", ["engine/core.py"], days=days)
    repo.pr("ada", ["engine/core.py"])
    return repo


def named(org, module, leavers, limit=3):
    return candidates_for(Snapshot(org), [module], leavers, limit)[module]


def test_steady_recent_work_outranks_a_larger_old_holding(org, team_of_four):
    sync_repos(org, team_of_four)
    found = named(org, "app:engine", ["ada"])
    cy, ben = found[0], next(one for one in found if one.person == "ben")
    assert (cy.person, cy.basis) == ("cy", "solid")
    assert cy.share < ben.share
    assert cy.reason == "worked here in 4 of the last 12 months (wrote 4 in all)"
    assert ben.reason == "wrote 8 changes here, the last in Aug 2024"
    assert cy.fit > ben.fit
    assert found == sorted(found, key=lambda one: (not one.placed, -one.fit))


def test_an_outsider_cites_the_module_that_the_reason_names(org, team_of_four):
    sync_repos(org, team_of_four)
    dee = named(org, "app:ui", ["ada"])[0]
    assert dee.reason == "has not worked here, but holds 67% of app:api, which changes with it"
    assert (dee.person, dee.module, dee.share, dee.basis) == ("dee", "app:ui", 0, "thin")
    assert (dee.authored, dee.reviewed, dee.last) == (0, 0, None)
    held = next(one for one in ask(org, "who_knows", topic="app:api").people if one.person == "dee")
    assert dee.evidence == held.evidence != []
    path, sources = collect_evidence(Successors(people=[], modules=["app:ui"], candidates=[dee]))
    assert sources == dee.evidence
    assert not path.edges


def test_reviews_count_and_are_told_apart(world):
    ben = named(world, "shop:parser", ["ada"])[0]
    assert (ben.person, ben.basis, ben.authored, ben.reviewed) == ("ben", "solid", 0, 8)
    assert ben.reason.startswith("reviewed 8 changes here")
    assert {one.role for one in ben.evidence} == {"reviewed"}


def test_leavers_the_inactive_and_the_absent_are_never_named(world):
    everyone = [one.person for one in named(world, "shop:legacy", [], limit=10)]
    assert sorted(everyone) == ["ada", "ben", "cy", "dee"]  # not Olga, nor those only in `web`
    ask(world, "set_availability", person="ben", state="gone")
    rest = named(world, "shop:legacy", ["ada"], limit=10)
    assert [one.person for one in rest] == [one for one in everyone if one in ("cy", "dee")]
    assert {one.basis for one in rest} == {"thin"}
    assert named(world, "shop:legacy", ["ada", "cy", "dee"]) == []


def test_each_module_asked_about_has_an_entry(world):
    found = candidates_for(Snapshot(world), ["web:app", "no:such", "web:app"], ["cy"], 1)
    assert {module: len(best) for module, best in found.items()} == {"web:app": 1, "no:such": 0}


def test_a_review_that_weighs_nothing_is_no_tie(make_keystone, world_repos):
    org = make_keystone({"orgs": {"acme": {"rules": {"review_weight": 0}}}}).org("acme")
    sync_repos(org, *world_repos)
    ben = next(one for one in named(org, "shop:parser", ["ada"]) if one.person == "ben")
    assert (ben.share, ben.basis) == (0, "thin")
    assert "shop:billing" in ben.reason
