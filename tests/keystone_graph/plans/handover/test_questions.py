"""Which questions are drafted, on repositories in which each has a near miss beside it."""

import shutil

import pytest

from keystone_graph.access.viewer import ANYONE, TERMINAL
from keystone_graph.analysis.context import Context
from keystone_graph.base.settings import Source
from keystone_graph.ingest.sync import sync
from keystone_graph.plans.handover.questions import draft_questions
from tests.support.asking import sync_repos
from tests.support.repos import Repo, lines, signature

HERS = "# FIXME: the second refund of an order is lost\n"
HIS = "# For now we sleep here for the slow socket of the vendor\n"


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "app")


def drafted(org, viewer=TERMINAL):
    context = Context(org, viewer)
    return [
        one.text for one in draft_questions(context, "ada", [*context.directory.modules.values()])
    ]


def asked(org, repo):
    sync_repos(org, repo)
    return drafted(org)


def test_a_comment_is_asked_of_whoever_wrote_it_and_not_of_whoever_wrote_the_file(org, repo):
    code = HERS + lines(40)
    repo.pr("ada", {"pay/-L1 [é]*.py": code}, days=9)
    repo.pr("ben", {"pay/-L1 [é]*.py": code + HIS}, days=8)
    (question,) = asked(org, repo)
    assert question.startswith(f"In -L1 [é]*.py, line 1, you wrote “{HERS[2:-1]}” (see app#1).")


def test_a_comment_that_she_only_moved_is_not_hers(org, repo):
    moved, rest = HIS + lines(8), lines(30)
    repo.pr("ben", {"pay/old.py": moved + rest}, days=9)
    repo.pr("ada", {"pay/old.py": rest, "pay/new.py": HERS + lines(40) + moved}, days=8)
    (question,) = asked(org, repo)
    assert "second refund" in question


def test_a_comment_that_she_only_reworded_is_not_hers(org, repo):
    rest = lines(30)
    repo.pr("ben", {"pay/bank.py": HIS + rest}, days=9)
    reworded = HIS.replace("vendor", "bank") + rest + HERS + lines(90)
    repo.pr("ada", {"pay/bank.py": reworded}, days=8)
    (question,) = asked(org, repo)
    assert "second refund" in question


def test_a_revert_is_asked_about_until_a_second_attempt_lands(org, repo):
    first = repo.commit("ada", ["pay/batch.py"], "Settle payouts in batches (#1)", days=9)
    undone = f'Revert "Settle payouts in batches (#1)" (#2)\n\nThis reverts commit {first}.'
    repo.commit("ada", ["pay/batch.py"], undone, days=8)
    assert any("was reverted" in one for one in asked(org, repo))
    repo.commit("ada", ["pay/batch.py"], "Settle payouts in small batches (#3)", days=7)
    assert not any("was reverted" in one for one in asked(org, repo))


def test_fixes_that_she_only_helped_with_are_not_hers(org, repo):
    code = lines(200)
    repo.pr("ada", {"pay/lock.py": code}, days=20)
    helped = f"\n\nCo-authored-by: {signature('ada')}"
    for day, what in enumerate(("refunds", "payouts", "fees")):
        code += lines(10)
        repo.commit("ben", {"pay/lock.py": code}, f"Fix a race in {what}{helped}", days=9 - day)
    assert not asked(org, repo)


def test_work_on_a_branch_is_traced_to_the_pr_that_merged_it(org, repo):
    repo.pr("ben", ["pay/start.py"], days=20)
    repo.git("switch", "-qc", "refunds")
    repo.commit("ada", {"pay/refund.py": HERS + lines(9)}, days=10)
    repo.git("switch", "-q", "main")
    title = "Merge pull request #7 from ada/refunds\n\nRefund orders"
    repo.git("merge", "--no-ff", "-m", title, "refunds", author="ben", days=5)
    (question,) = asked(org, repo)
    assert "(see app#7)" in question


def test_only_product_code_is_asked_about(org, repo):
    aside = ["examples/a.py", "scripts/b.py", "pay/test_c.py", "pay/d.sh", "pay/benchmarks/e.py"]
    repo.pr("ada", {"pay/refund.py": lines(9)} | {path: HERS + lines(9) for path in aside})
    assert asked(org, repo) == []


def test_a_reason_in_the_message_answers_a_comment(org, repo):
    reason = "The vendor's socket is slow, so we sleep here because it drops early writes."
    repo.commit("ada", {"pay/a.py": HIS + lines(5), "pay/b.py": HERS}, f"Pay (#1)\n\n{reason}")
    (question,) = asked(org, repo)
    assert "second refund" in question


def test_fixes_are_asked_about_together_only_if_they_share_a_subject(org, repo):
    for title in "session rotation when idle", "the logo", "late flush on session rotation", "tabs":
        repo.write("ada", {"pay/client.py": 3}, f"Fix {title}", days=5)
    (question,) = asked(org, repo)
    assert question.startswith("You made 2 fixes about “session rotation” in client.py")
    assert [f"app#{n} " in question for n in (1, 2, 3, 4)] == [True, False, True, False]


def test_fixes_of_one_sort_of_failure_are_asked_about_across_a_module(org, repo):
    for name, title in ("a", "a deadlock on exit"), ("b", "a race in payouts"), ("c", "the logo"):
        repo.write("ada", {f"pay/{name}.py": 3}, f"Fix {title} when busy", days=5)
    assert asked(org, repo) == []
    repo.write("ada", {"pay/d.py": 3}, "Prevent a hang after a refund", days=4)
    (question,) = asked(org, repo)
    assert question.startswith("You made 3 fixes for races, deadlocks and hangs in app:pay")


def test_three_changes_about_one_thing_are_asked_about(org, repo):
    for title in "Parse tax rules", "Cache the tax rules per shop", "Remove unused tax rules":
        repo.write("ada", {"pay/tax.py": 3}, title, days=5)
    assert asked(org, repo) == []
    repo.write("ada", {"pay/tax.py": 3}, "Apply tax rules to gift cards", days=4)
    (question,) = asked(org, repo)
    assert question.startswith("You made 3 changes about “tax rules” in tax.py")


def test_many_fixes_count_in_a_file_with_one_job(org, repo):
    for name in "rates", "utils":
        for title in "rounding", "the weekend", "negative amounts":
            repo.write("ada", {f"pay/{name}.py": 3}, f"Fix {title}", days=5)
    (question,) = asked(org, repo)
    assert question.startswith("You made 3 fixes in rates.py")


def test_a_fix_is_not_asked_about_if_its_title_or_its_comment_gives_the_cause(org, repo):
    comment = "# Unlock first, because the callback takes the lock too.\n"
    repo.pr("ada", {"pay/a.py": comment + lines(5)}, "Fix a deadlock in payouts")
    repo.pr("ada", {"pay/b.py": lines(5)}, "Fix a crash when the cart is empty")
    repo.pr("ada", {"pay/c.py": lines(5)}, "Fix a leak in refunds")
    (question,) = asked(org, repo)
    assert "How did the leak come about" in question


def logic(name):
    return "".join(
        f"if {name}_number_{n}_of_the_day > {n}:\n    run_{name}({n})\n" for n in range(15)
    )


def test_a_design_is_asked_about_if_its_logic_is_new_and_lasts(org, repo):
    repo.pr("ada", {"pay/old.py": logic("tax") + lines(60)}, days=300)
    repo.pr("ada", {"pay/rates.py": logic("rate")}, "Add a cache of exchange rates", days=9)
    repo.pr("ada", {"pay/logo.py": lines(40)}, "Add a logo to the receipt", days=8)
    repo.pr("ada", {"pay/old.py": "\n", "pay/tax.py": logic("tax")}, "Add a switch for tax", days=7)
    (question,) = asked(org, repo)
    assert question.startswith("You began rates.py in app#2")
    repo.pr("ben", {"pay/rates.py": logic("quote")}, days=1)
    assert asked(org, repo) == []


def test_her_figures_are_named_but_not_to_someone_who_may_not_read_them(org, repo):
    borrowed = "# Adapted from the vendor's client\nPOLL_INTERVAL = 7\n"
    repo.pr("ada", {"pay/queue.py": "FLUSH_TIMEOUT = 45\n", "pay/poll.py": borrowed})
    (question,) = asked(org, repo)
    assert "line 1, you set FLUSH_TIMEOUT to 45" in question
    assert drafted(org, ANYONE) == []


def test_there_are_twelve_at_most_over_all_modules_and_none_twice(org, repo):
    forms = (
        "FIXME: {0} one {0}x {0}y {0}z is lost",
        "No idea why {0} {0}x {0}y {0}z hangs",
        "The {0} {0}x {0}y {0}z are empirically good",
        "For now {0} {0}x {0}y {0}z {0}w are slow",
    )
    for n, form in enumerate(forms * 4):
        comment = f"# {form.format('q' + chr(97 + n) * 3 + 'k')}\n"
        repo.pr("ada", {f"{at}/f{n}.py": comment + lines(3) for at in ("pay", "ship")})
    questions = asked(org, repo)
    assert len({one.partition("“")[2] for one in questions}) == len(questions) == 12
    assert drafted(org) == questions


@pytest.mark.parametrize("lacking", ["clone", "content"])
def test_without_the_history_at_hand_the_stored_shares_decide(org, repo, tmp_path, lacking):
    shared = lines(20)
    repo.pr("ben", {"pay/shared.py": HIS + shared}, days=9)
    repo.pr("ada", {"pay/shared.py": HIS + shared + lines(25), "pay/own.py": HERS + lines(9)})
    sync_repos(org, repo)
    origin = repo.path.rename(tmp_path / "origin")
    if lacking == "content":
        other = Repo(tmp_path / "other")
        other.git("-C", str(origin), "config", "uploadpack.allowFilter", "true")
        other.git("clone", "-q", "--bare", "--filter=blob:none", origin.as_uri(), str(repo.path))
    before = sorted(repo.path.rglob("*"))
    (question,) = drafted(org)
    assert "is lost”. Has" in question
    assert sorted(repo.path.rglob("*")) == before  # nothing was fetched


def test_the_clone_of_a_url_is_blamed(org, repo):
    repo.pr("ada", {"pay/own.py": HERS + lines(9)})
    sync(org, [Source(location=repo.path.as_uri())])
    shutil.rmtree(repo.path)
    (question,) = drafted(org)
    assert "(see app#1)" in question
