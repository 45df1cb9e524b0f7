"""Every list leads with the code in which someone will be missed."""

from datetime import timedelta

import pytest

from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.file_roles import is_supporting
from tests.support.asking import ask, card, erase_from_org, sync_repos
from tests.support.repos import END, Repo, lines
from tests.support.team import PAT


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """`core` is healthy, but Ada is alone in its busiest file. Her CI and sample would break."""
    repo = Repo(tmp_path_factory.mktemp("losses") / "shop")
    readme = "# Core\n\nPrices each order and takes the payment. It has been here from the start.\n"
    repo.commit("ben", {"core/README.md": readme}, days=300)
    for person in ("ben", "cy", "dee"):
        for days in (170, 165, 160, 150):
            repo.write(person, {f"core/{person}.py": 400}, days=days)
    for days in range(120, 0, -4):
        repo.write("ada", {"core/pricing.py": 8}, "Price it", days=days)
        repo.write("ada", {".github/ci.yml": 30, "sample-app/main.py": 30}, days=days)
        repo.pr("eve", {"version/version.go": lines(1)}, days=days)
    for days in range(70, 0, -10):
        repo.write("ada", {"mail/send.py": 50}, days=days)
    for _ in range(4):
        repo.write("flo", {"export/csv.py": 300})
    return repo


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "app")


@pytest.fixture
def synced(org, shop):
    sync_repos(org, shop)
    return org


def test_a_healthy_module_leads_if_they_are_alone_in_its_busiest_files(synced):
    answer = ask(synced, "what_if_leaves", people=["ada"])
    core, mail, *rest = answer.losses
    assert (core.module, core.status, core.files) == ("shop:core", "healthy", ["core/pricing.py"])
    assert core.about == "Prices each order and takes the payment"
    assert {one.person for one in core.successors} == {"ben", "cy", "dee"}
    assert (mail.module, mail.status) == ("shop:mail", "orphaned")
    assert {one.module for one in rest if one.supporting} == {"shop:.github", "shop:sample-app"}
    assert answer.modules == [mail, *rest]
    assert "the largest gap is in shop:core" in card(synced, "what_if_leaves", people=["ada"])


def test_every_list_has_that_order(synced):
    due = str((END + timedelta(60)).date())
    plan = ask(synced, "succession_review", caller=PAT, people=["ada"], last_day=due)
    brief = ask(synced, "handover_brief", caller=PAT, subject="ada")
    (ada,) = ask(synced, "keystones").people
    for rows in (plan.modules, brief.modules, ada.modules, ask(synced, "risk_scan").modules):
        assert [one.module for one in rows[:2]] == ["shop:core", "shop:mail"]
    assert not any(one.supporting for one in ask(synced, "overview").risks)
    assert "sample-app" not in (plan.next_step.text if plan.next_step else "")


def test_supporting_code_leads_once_it_is_marked_critical(synced):
    ask(synced, "mark_module", caller=PAT, module=".github", mark="critical")
    assert ask(synced, "what_if_leaves", people=["ada"]).losses[0].module == "shop:.github"


def test_four_commits_or_a_version_number_make_no_keystone(synced):
    assert [one.person for one in ask(synced, "keystones").people] == ["ada"]
    assert ask(synced, "what_if_leaves", people=["eve"]).losses == []
    (new,) = ask(synced, "what_if_leaves", people=["flo"]).losses
    assert (new.module, new.judged) == ("shop:export", False)


def test_whoever_holds_most_of_a_project_is_a_keystone_however_quiet(org, repo):
    for days in range(500, 400, -10):
        repo.write("al", {"x/a.py": 400}, days=days)
    repo.write("al", {"x/a.py": 5}, days=20)
    for days in range(8):
        repo.write("ben", {"x/a.py": 5}, days=days)
    sync_repos(org, repo)
    assert [one.person for one in ask(org, "keystones").people] == ["al"]


def test_the_last_writer_of_a_busy_file_is_missed_though_another_wrote_most(org, repo):
    repo.write("old", {"core/a.py": 1000}, days=420)
    for days in range(30):
        repo.write("al", {"core/a.py": 5} | ({"tiny/a.py": 5} if days < 6 else {}), days=30 - days)
    sync_repos(org, repo)
    core = ask(org, "what_if_leaves", people=["al"]).losses[0]
    assert (core.module, core.files, core.file_count) == ("app:core", ["core/a.py"], 0)


def test_the_headline_names_no_trifle(org, repo):
    repo.write("ben", {"core/a.py": 900})
    repo.write("al", {"core/b.py": 3})
    for _ in range(9):
        repo.write("al", {"tools/deploy.py": 90})
    sync_repos(org, repo)
    assert "leaves: 1 module orphaned" in card(org, "what_if_leaves", people=["al"])


def test_small_siblings_share_a_row_and_long_paths_are_shortened(org, repo):
    deep = "services/payments/src/main/java/com/acme/payments"
    repo.commit("al", {f"{deep}/pom.xml": "<project/>"}, days=50)
    for days in range(40, 0, -1):
        repo.write("al", {f"{deep}/Pay.java": 30}, days=days)
    for name in "abc":
        repo.write("al", {f"plugins/{name}/main.py": 30})
    sync_repos(org, repo)
    shown = card(org, "what_if_leaves", people=["al"])
    assert "3 smaller modules" in shown
    assert "acme/payments" in shown
    assert "main/java" not in shown


def test_migrations_are_one_module(org, repo):
    for n in range(30):
        repo.write("al", {f"prisma/migrations/{n}_step/migration.sql": 9, "src/app.ts": 9})
    sync_repos(org, repo)
    modules = Snapshot(org).directory.modules.values()
    assert [one.supporting for one in modules if "prisma" in one.id] == [True]


@pytest.mark.parametrize(
    ("path", "supports"),
    [
        ("sdk-samples/android/Main.kt", True),
        ("PayExampleMacOS/App.swift", True),
        ("pkg/store/mock_store.go", True),
        ("db/migrate/2020_add.rb", True),
        ("scripts/release.py", True),
        ("app/src/main/java/com/example/Pay.java", False),
        ("src/sampler/sample_rate.rs", False),
        ("agent/tools/search.py", False),
        ("app/assets/scripts/cart.js", False),
    ],
)
def test_supporting_code(path, supports):
    assert is_supporting(path) == supports


def test_a_long_description_is_cut_only_once_an_erased_name_is_out_of_it(org, repo):
    said = "Prices each order and takes the payment, and is kept running by Johanna Lindqvist now."
    repo.commit("al", {"core/README.md": f"# Core\n\n{said}\n"})
    for _ in range(6):
        repo.write("al", {"core/a.py": 30})
    repo.write("Johanna Lindqvist <johanna@acme.test>", {"core/b.py": 5})
    sync_repos(org, repo)
    erase_from_org(Snapshot(org), Snapshot(org).directory.people["Johanna Lindqvist"])
    (core,) = ask(org, "what_if_leaves", people=["al"]).losses
    assert core.about.startswith("Prices each order")
    assert "Johanna" not in core.about
