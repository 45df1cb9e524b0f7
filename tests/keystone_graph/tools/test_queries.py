"""The general tools: modules, people's load, the log, one change, and its code."""

from dataclasses import replace

import pytest

from keystone_graph.access.viewer import TERMINAL
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.errors import Refused
from tests.support.asking import ask, erase_from_org, sync_repos
from tests.support.repos import Repo
from tests.support.talking import ASH, PAT, shown, talk


def modules(org, **args):
    return [row.module for row in ask(org, "query_modules", **args).modules]


def test_modules_are_filtered_sorted_and_counted(world):
    every = ask(world, "query_modules")
    assert every.tally == ask(world, "risk_scan").tally
    assert sum(repo.total for repo in every.repos) == every.total == every.out_of
    assert modules(world, status="orphaned") == modules(world, holders=0) == ["shop:legacy"]
    assert modules(world, documented=True) == ["shop:billing"]
    assert modules(world, sort="dependents")[0] == "shop:parser"
    assert modules(world, holder="ben", sort="share") == ["shop:billing", "shop:parser"]
    assert modules(world, repo="web") == ["web:app"]
    assert modules(world, mark="critical") == []
    ask(world, "mark_module", module="parser", mark="critical")
    assert modules(world, mark="critical", status="single", documented=False) == ["shop:parser"]


def test_with_leavers_modules_and_loads_agree_with_the_what_if(world):
    what_if = ask(world, "what_if_leaves", people=["ada", "ben"])
    broken = [one.module for one in what_if.modules]
    assert modules(world, without=["ada", "ben"], status="broken") == broken != []
    loads = ask(world, "list_people", without=["ada", "ben"])
    taken = {it.module: one.person for one in loads.people for it in one.steps_in}
    assert taken == {one.module: one.successors[0].person for one in what_if.modules}


def test_the_log_counts_by_place_person_and_period(world):
    def log(**args):
        return ask(world, "list_changes", **args)

    billing = log(subject="billing", limit=3)
    assert (billing.total, len(billing.changes), billing.authors[0].changes) == (8, 3, 8)
    days = [change.day for change in billing.changes]
    assert days == sorted(days, reverse=True)
    assert log(subject="billing", since=str(days[1]), until=str(days[1])).total == 1
    assert log(subject="billing", author="ada").total == log(subject="ben", repo="web").total == 0
    assert log(subject="billing/invoice3.py").changes == log(words="switch invoices").changes[:1]
    assert log(subject="olga").total == 6
    assert log(subject="billing", until="May").until.day == 31


@pytest.fixture
def locks(world, tmp_path):
    repo = Repo(tmp_path / "locks")
    code = "# It must be called with the lock held.\nTOKEN = 'ghp_" + "a1" * 18 + "'\nFREE = 1\n"
    guide = "# A guide for all who work here\n\nCommits must be signed.\n\n"
    guide += "You must never edit `other/made.py` by hand.\n"
    repo.commit(
        "ada",
        {"AGENTS.md": guide, "main.py": "RUN = 1\n", "other/made.py": "MADE = 1\n"},
        "Start",
        days=9,
    )
    repo.commit("ada", {"core/lock.py": code}, "Add a lock (#7)\n\nTwo writers tore the file.")
    sync_repos(world, repo)
    return world


def test_a_change_is_read_with_its_text_people_and_files(locks, make_keystone):
    change = ask(locks, "read_change", pr="locks#7")
    assert (change.description, change.files) == ("Two writers tore the file.", ["core/lock.py"])
    assert [one.person for one in change.authors] == ["ada"]
    commit = ask(locks, "list_changes", subject="locks:other").changes[0]
    assert ask(locks, "read_change", pr=commit.id).title == "Start"
    kept_back = shown(talk(make_keystone(), "pr locks#7", ASH))
    assert ("tore" in kept_back, "may not be quoted here" in kept_back) == (False, True)


def test_code_is_read_only_once_allowed_within_its_audience_and_without_secrets(locks):
    with pytest.raises(Refused, match=r"agent\.read_code"):
        ask(locks, "read_code", path="core/lock.py")
    allowed = replace(locks, models_read_code=True)
    for args in ({"path": "core/lock.py"}, {"pr": "locks#7"}):
        code = ask(allowed, "read_code", caller=PAT, **args).code
        assert ("FREE = 1" in code, "ghp_" in code) == (True, False)
        with pytest.raises(Refused, match="may not be quoted"):
            ask(allowed, "read_code", caller=ASH, **args)
    assert ask(allowed, "read_code", path="core/lock.py", line=3).code == "FREE = 1"
    assert len(ask(allowed, "read_code", path="billing").files) >= 8


def test_the_rules_about_a_file_come_first_and_those_about_other_code_go(locks):
    found = ask(locks, "get_context", topic="core/lock.py")
    rules = ["It must be called with the lock held.", "Commits must be signed."]
    assert ([rule.text for rule in found.rules], found.about_file) == (rules, 1)


def test_an_erased_person_is_in_neither_the_code_nor_the_log(world, tmp_path):
    repo = Repo(tmp_path / "locks")
    repo.commit("ada", {"core/lock.py": "# You must ask Olga Petrova before any change.\nA = 1\n"})
    sync_repos(world, repo)
    snapshot = Snapshot(world, TERMINAL)
    erase_from_org(snapshot, snapshot.directory.people["olga"])
    (rule,) = ask(world, "get_context", topic="core/lock.py").rules
    assert rule.text == "You must ask [erased] before any change."
    assert ask(world, "list_changes", subject="legacy").changes == []


def test_a_module_that_someone_is_learning_already_is_no_further_load(world):
    def loads():
        return {one.person: one.load for one in ask(world, "list_people", without=["ada"]).people}

    before = loads()
    ask(world, "succession_review", people=["ada"])
    ask(world, "adopt_plan", plan="P1")
    assert loads() == before == {"ben": 1}


def test_words_are_not_searched_in_text_that_may_not_be_quoted(locks):
    totals = [ask(locks, "list_changes", caller=who, words="tore").total for who in (PAT, ASH)]
    assert totals == [1, 0]


def test_a_filtered_comparison_of_repositories_says_what_fits(world, make_keystone):
    card = shown(talk(make_keystone(), "modules --by repo --status healthy"))
    assert ("1 of 4 modules fit" in card, "No product code" in card) == (True, False)
