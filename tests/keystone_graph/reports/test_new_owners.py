import re
from collections import Counter

import pytest

from tests.support.asking import ask, card, sync_repos
from tests.support.repos import Repo

PARTS = [f"part{n}" for n in range(12)]


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "app")


def left_by_olga(repo, *maintainers):
    """Each part was hers, and the maintainers have since added a little to each."""
    repo.commit("olga", {"CODEOWNERS": "".join(f"/{one}/ @olga\n" for one in PARTS)}, days=230)
    for part in PARTS:
        for n in range(6):
            repo.pr("olga", [f"{part}/{n}.py"], days=220)
    for part in PARTS:
        for person in maintainers:
            repo.pr(person, [f"{part}/{person}.py"], days=5)


def proposed(org):
    findings = ask(org, "review_owners").findings
    return Counter(login for one in findings for login in re.findall(r"@\w+", one.fix or ""))


def test_lines_are_spread_over_those_who_are_placed(org, repo):
    left_by_olga(repo, "al", "ben", "cy")
    sync_repos(org, repo)
    assert proposed(org) == {"@al": 4, "@ben": 4, "@cy": 4}
    assert all(one.fix for one in ask(org, "review_owners").findings)


def test_what_one_person_cannot_take_has_nobody_also_after_the_patch(org, repo):
    left_by_olga(repo, "al")
    for day in range(4):
        for person in ("ben", "cy", "di"):
            repo.pr(person, [f"site/{day}.py"], days=day)
    sync_repos(org, repo)
    assert proposed(org) == {"@al": 3}
    assert "nobody is placed but @al" in card(org, "review_owners")
    repo.commit("ben", {"CODEOWNERS": ask(org, "review_owners").patches[0].new})
    sync_repos(org, repo)
    assert not proposed(org)


def test_whoever_holds_most_of_a_module_is_always_named(org, repo):
    for day in range(6):
        repo.pr("al", [f"{one}/{day}.py" for one in PARTS], days=day)
        for person in ("ben", "cy", "di"):
            repo.pr(person, [f"site/{day}.py"], days=day)
    sync_repos(org, repo)
    assert proposed(org) == {"@al": 12}


@pytest.mark.parametrize("today", ["Kim <k@new.io>", "Kim <k2@users.noreply.github.com>"])
def test_an_owner_who_may_be_active_under_another_address_stays(org, repo, today):
    old = "Kim <kj@users.noreply.github.com>"
    repo.commit(old, {"CODEOWNERS": "/core/ @kj @al\n", "core/a.py": "a"}, days=300)
    for day in range(4):
        repo.pr(today, [f"core/{day}.py"], days=day)
        repo.pr("al", [f"core/{day}.py"], days=day)
    sync_repos(org, repo)
    found = ask(org, "review_owners")
    assert (found.findings, found.patches) == ([], [])
    assert "Kim (kj) may be Kim" in found.warnings[0]
    (item,) = (one for one in ask(org, "review_setup").items if one.kind == "duplicate")
    ask(org, "merge_people", people=item.people, same=False)
    assert [one.fix for one in ask(org, "review_owners").findings] == ["take them off"]
