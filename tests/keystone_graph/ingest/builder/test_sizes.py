"""Size counts, and each author earns what they wrote."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keystone_graph.ingest.builder.history import Edits
from keystone_graph.ingest.builder.sizes import TRACE, lines_written, part_surviving, worth_of
from tests.support.asking import ask, shares, sync_repos
from tests.support.repos import lines, signature

approx = pytest.approx


def first(org, topic):
    return ask(org, "who_knows", topic=topic).people[0]


def test_two_features_outweigh_six_one_line_fixes(org, repo):
    for days in (200, 150):
        repo.write("al", {"x/a.py": 1200}, days=days)
    for _ in range(6):
        repo.write("ben", {"x/a.py": 1})
    sync_repos(org, repo)
    assert shares(org, "x")["al"] > 0.9
    assert first(org, "x/a.py").share == approx(shares(org, "x")["al"], abs=1e-3)


def test_one_fresh_line_does_not_outweigh_thousands_of_old_ones(org, repo):
    repo.write("al", {"x/a.py": 4000}, days=5 * 365)
    repo.write("ben", {"x/a.py": 1})
    sync_repos(org, repo)
    assert (first(org, "x").person, first(org, "x/a.py").person) == ("al", "al")


def test_whoever_replaced_every_line_leads_even_at_the_same_size(org, repo):
    for _ in range(20):
        repo.write("al", {"x/a.py": 10}, days=9)
    text = (repo.path / "x/a.py").read_text()
    repo.pr("ben", {"x/a.py": text.replace("compute", "produce")}, days=8)
    sync_repos(org, repo)
    assert first(org, "x/a.py").person == "ben"
    assert shares(org, "x")["ben"] > 0.9


def test_a_change_of_white_space_is_no_rewrite(org, repo):
    repo.write("al", {"x/a.py": 400})
    repo.pr("ben", {"x/a.py": (repo.path / "x/a.py").read_text().replace(" = ", "    =    ")})
    sync_repos(org, repo)
    assert shares(org, "x")["al"] > 0.95


@pytest.mark.parametrize(
    ("title", "beside", "earns"),
    [
        ("Add the billing engine", {}, True),
        ("Import the billing engine", {}, False),
        ("Add zlib 1.3", {}, False),
        ("Add the billing engine", {"x/lib/LICENSE": 20}, False),
    ],
)
def test_a_huge_feature_earns_and_an_import_does_not(org, repo, title, beside, earns):
    repo.write("al", {"x/a.py": 100})
    repo.write("ben", {f"x/lib/f{n}.py": 10 for n in range(450)} | beside, title)
    sync_repos(org, repo)
    assert ("ben" in shares(org, "x")) == earns


@pytest.mark.parametrize("title", ["Regenerate the client", "Run prettier", "style: semicolons"])
def test_a_regeneration_or_a_reformat_of_few_files_takes_nothing_over(org, repo, title):
    repo.write("al", {"x/a.py": 400})
    repo.pr("ben", {"x/a.py": lines(400)}, title)
    sync_repos(org, repo)
    assert shares(org, "x")["al"] > 0.95


@pytest.mark.parametrize(
    "title", ["feat: import contacts", "Vendor onboarding portal", "Let users regenerate keys"]
)
def test_a_feature_earns_whatever_its_subject(org, repo, title):
    repo.write("al", {"x/a.py": 10})
    repo.write("ben", {f"x/f{n}.py": 40 for n in range(25)}, title)
    sync_repos(org, repo)
    assert shares(org, "x")["ben"] > 0.9


@pytest.mark.parametrize(("had", "has"), [(100, 400), (1, 10)])
def test_a_shorter_rewrite_leads_too(org, repo, had, has):
    for _ in range(10):
        repo.write("al", {"x/a.py": had})
    repo.pr("ben", {"x/a.py": lines(has)})
    sync_repos(org, repo)
    assert shares(org, "x")["ben"] > 0.9


def test_a_rewrite_that_was_reverted_takes_nothing_away(org, repo):
    repo.write("al", {"x/a.py": 500}, days=9)
    was = (repo.path / "x/a.py").read_text()
    repo.pr("ben", {"x/a.py": lines(500)}, "Redo it", days=8)
    repo.pr("ben", {"x/a.py": was}, 'Revert "Redo it (#2)"')
    sync_repos(org, repo)
    assert shares(org, "x")["al"] > 0.9


def test_moving_code_to_another_file_is_not_writing_it(org, repo):
    repo.write("al", {"x/a.py": 900}, days=9)
    text = (repo.path / "x/a.py").read_text().splitlines(keepends=True)
    repo.pr("ben", {"x/a.py": "".join(text[:600]), "x/b.py": "".join(text[600:]) + lines(5)})
    sync_repos(org, repo)
    assert shares(org, "x")["al"] > 0.95
    assert [one.file_count for one in ask(org, "what_if_leaves", people=["ben"]).losses] == [0]


def test_the_proof_is_a_substantial_change_that_they_wrote(org, repo):
    repo.write("al", {"x/a.py": 300}, "Add retries", days=400)
    repo.write("al", {"x/a.py": 2}, "Log the delay", days=30)
    repo.write("al", {"x/a.py": 200}, "Clean up double spaces")
    signed = f"Add jitter (#9)\n\nCo-authored-by: {signature('al')}"
    repo.commit("ben", {"x/b.py": lines(900)}, signed)
    sync_repos(org, repo)
    al = next(one for one in ask(org, "who_knows", topic="x").people if one.person == "al")
    assert ([one.title for one in al.evidence], al.authored) == (["Add retries"], 4)


def test_in_a_batch_each_holds_what_they_wrote(org, repo):
    repo.commit("cy", ["README"])
    repo.git("checkout", "-qb", "queue")
    repo.commit("al", {"core/a.py": lines(50)})
    repo.commit("ben", {"web/a.py": lines(50)})
    repo.commit("ben", {"core/b.py": lines(10)})
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "queue", "-m", "Merge pull request #4 from acme/queue")
    sync_repos(org, repo)
    assert shares(org, "web") == {"ben": 1}
    assert shares(org, "core") == approx({"al": 5 / 6, "ben": 1 / 6})
    assert [one.person for one in ask(org, "who_knows", topic="core/a.py").people] == ["al"]


def test_a_generated_header_is_read_until_it_goes(org, repo):
    repo.write("al", {"x/a.go": 10})
    repo.pr("ben", {"x/client.go": "// Code generated by mockgen. DO NOT EDIT.\n" + lines(900)})
    sync_repos(org, repo)
    assert shares(org, "x") == {"al": 1}
    repo.pr("ben", {"x/client.go": lines(900)})
    sync_repos(org, repo)
    assert shares(org, "x")["ben"] > 0.9


def test_code_that_the_team_keeps_writing_is_theirs_though_marked_vendored(org, repo):
    marks = "*.ipynb linguist-vendored\nlibs/** linguist-vendored\n"
    repo.commit("cy", {".gitattributes": marks, "app/main.py": lines(9)})
    for n in range(4):
        repo.write("al", {f"analysis/churn{n}.ipynb": 50}, "Model the churn")
        repo.write("ben", {"libs/chart.js": 50}, f"Update chart.js to 4.{n}")
    sync_repos(org, repo)
    assert shares(org, "analysis") == {"al": 1}
    assert "ben" not in shares(org, "app")


_COUNT = st.integers(-1, 9000)


@given(st.lists(st.tuples(st.integers(0, 3), _COUNT, _COUNT, _COUNT, _COUNT), min_size=1))
def test_what_survives_of_a_file_rests_on_its_own_later_edits(rows):
    def surviving(rows):
        file, *sizes = np.array(rows).T
        edits = Edits(file, file, file, *sizes, file * 0)
        assert (lines_written(edits) > 0).all()
        return part_surviving(edits, file, np.ones(len(file), bool))

    own = [at for at, row in enumerate(rows) if row[0] == rows[0][0]]
    parts = surviving(rows)[own].tolist()
    assert parts == surviving([rows[at] for at in own]).tolist() == sorted(parts)
    assert (parts[0] >= TRACE, parts[-1]) == (True, 1)


@given(st.floats(3, 1e5), st.floats(3, 1e5))
def test_more_lines_earn_more_but_less_than_apart(one, other):
    small, large, both = worth_of(np.array([*sorted([one, other]), one + other]))
    assert small <= large < both < small + large
