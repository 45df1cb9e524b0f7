import json

import pytest

from bot.cards.brief_file import brief_markdown
from keystone_graph.access.viewer import TERMINAL
from keystone_graph.analysis.context import Context
from keystone_graph.backtest.cuts import Replay
from keystone_graph.backtest.handover import handover_cases, histories_at
from keystone_graph.base.callers import Audience, Caller, Role
from keystone_graph.base.dates import day_of
from keystone_graph.base.settings import OrgSettings
from keystone_graph.memory.questions import add_questions
from keystone_graph.plans.handover.need import by_need, first_files
from keystone_graph.plans.handover.questions import draft_questions
from tests.support.asking import ask, card, sync_repos
from tests.support.repos import END, Repo

DEFECT = "# FIXME: two posts can reorder the debit and the credit, which is wrong.\n"
RETRY = "# FIXME: the nightly batch should never retry a refund.\n"
README = (
    "# Ledger\n\nThe FIXME on the nightly batch: never retry a refund, as the bank pays twice.\n"
)
REASON = "The bank drops idle sockets after a minute, and each retry then charged twice."


@pytest.fixture(scope="module")
def ledger(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("ledger") / "app")
    repo.git("remote", "add", "origin", "https://github.com/acme/app.git")
    start = {
        "ledger/post.py": "x = 1\n" + DEFECT,
        "ledger/copy.py": DEFECT,
        "ledger/refund.py": RETRY,
        "ledger/README.md": README,
        "ledger/fonts/a.woff": "# HACK: a font that has a long comment in it\n",
    }
    repo.pr("ada", start, "Start", days=300)
    repo.pr("ada", ["ledger/rates.py"], "Cache exchange rates", days=200)
    repo.commit("ben", ["ledger/rates.py"], 'Revert "Cache exchange rates (#2)" (#90)', days=199)
    for days, title in enumerate(["Fix a race in close", "Fix a payout race", "Fix rounding"]):
        repo.write("ada", {"ledger/settle.py": 1}, title, days=100 - days)
    repo.pr("ada", ["ledger/store.py"], "Move balances to Postgres, part 1", days=90)
    repo.pr("ada", ["ledger/queue.py"], "Split the payout queue, part 1", days=80)
    repo.pr("ada", ["ledger/queue.py"], "Split the payout queue, part 2", days=79)
    repo.pr("ada", ["ledger/http.py"], "Disable keep-alive", days=70)
    repo.commit("ada", ["ledger/pool.py"], f"Disable pooling (#91)\n\n{REASON}", days=60)
    repo.pr("ada", ["ledger/batch.py"], "Batch the statements", days=50)
    repo.commit("ada", ["ledger/batch.py"], 'Revert "Batch the statements"', days=49)
    repo.commit("ada", ["ledger/batch.py"], 'Reapply "Batch the statements"', days=48)
    repo.pr("ben", {"ledger/tax.py": "# FIXME: the rate is off by one for every leap year\n"})
    repo.write("ada", {"ledger/settle.py": 1}, "Update the SDK to 2.1", days=0)
    return repo


def drafted(org):
    context = Context(org, TERMINAL)
    return draft_questions(context, "ada", [context.directory.modules["app:ledger"]])


def about(questions, words):
    return [one for one in questions if words in one.text]


def test_each_question_is_about_something_and_links_to_it(org, ledger):
    sync_repos(org, ledger)
    questions = drafted(org)
    for words, file, url in (
        ("was reverted in app#90, whose message gives no reason", "rates.py", "/pull/90"),
        ("2 fixes for races", "settle.py", "/pull/4"),
        ("part 1”) has no follow-up", "store.py", "/pull/6"),
        ("keep-alive”) gives no reason", "http.py", "/pull/9"),
    ):
        (found,) = about(questions, words)
        assert (found.files, found.url[-len(url) :]) == ([f"ledger/{file}"], url)
    (defect,) = about(questions, "reorder")  # two files have it
    assert defect.url.endswith(
        ("post.py#L2", "copy.py#L1", "post.py?plain=1#L2", "copy.py?plain=1#L1")
    )
    assert "reproduce one" in about(questions, "settle.py")[0].text
    # Answered in the README or the message, continued, another's, a font, and a version bump.
    for words in "nightly", "pooling", "payout queue", "leap", "font", "SDK":
        assert not about(questions, words)


def test_an_answer_ends_its_question_and_appears_in_the_brief(org, ledger):
    sync_repos(org, ledger)
    (defect,), (fixes,) = about(drafted(org), "reorder"), about(drafted(org), "2 fixes")
    said = {"answer": "# Locks <!channel>\nare taken by account.", "answered_by": "ada"}
    add_questions(org.store, [defect.model_copy(update=said | {"state": "confirmed"}), fixes])
    assert (len(about(drafted(org), "reorder")), len(about(drafted(org), "2 fixes"))) == (0, 1)

    brief = ask(org, "handover_brief", subject="ada")
    (module,) = brief.modules
    assert module.questions == [one.text for one in drafted(org)]
    assert [(one.id, one.by, one.confirmed) for one in module.answers] == [("Q1", "Ada", True)]
    assert not [one for one in module.read_first if "SDK" in one.title]
    assert brief.first_files[0].path == "ledger/settle.py"
    assert not [one for one in brief.first_files if one.path.endswith(("woff", "tax.py"))]
    text, shown = brief_markdown(brief), card(org, "handover_brief", subject="ada")
    assert "> \\# Locks \\<!channel>  \n> are taken by account." in text
    assert f"1. [ledger/settle.py]({brief.first_files[0].url})" in text
    assert f"]({fixes.url})" in text
    assert "&lt;!channel&gt;" in shown
    assert brief.first_files[0].url in shown


def test_a_restricted_answer_is_in_the_brief_only_for_those_who_may_read_it(org, ledger):
    sync_repos(org, ledger)
    said = {
        "answer": "Ask the bank.",
        "answered_by": "ada",
        "state": "answered",
        "restricted": True,
    }
    add_questions(org.store, [drafted(org)[0].model_copy(update=said)])

    def answers(role, audience):
        brief = ask(
            org, "handover_brief", caller=Caller("U1", role), audience=audience, subject="ada"
        )
        return [one.answer for one in brief.modules[0].answers]

    assert answers(Role.PLANNER, Audience.PRIVATE) == ["Ask the bank."]
    assert not answers(Role.PLANNER, Audience.SHARED)


@pytest.fixture(scope="module")
def departure(tmp_path_factory):
    """Ada wrote 40 files and kept changing one. After she leaves, Ben changes it and one more."""
    repo = Repo(tmp_path_factory.mktemp("departure") / "app")
    repo.pr("ada", [f"core/f{n:02}.py" for n in range(40)], days=550)
    repo.pr("ben", ["core/f39.py"], days=500)
    for days in range(300, 190, -5):
        repo.pr("ada", ["core/f39.py"], days=days)
    for path in ("f39", "f39", "f39", "f38"):
        repo.pr("ben", [f"core/{path}.py"], days=100)
    repo.pr("ben", ["core/f00.py"], days=0)  # too late to count
    return repo


def test_the_backtest_scores_the_files_that_the_brief_names(org, cli, departure):
    replay = Replay(departure.path, OrgSettings(), int(END.timestamp()))
    (cut,) = replay.cuts()
    assert [case.left for case in handover_cases(cut, org.rules)] == [True]
    handover = json.loads(cli("backtest", departure.path, "--json")[1])["handover"]
    assert handover["needed_at_10"] == handover["departures"]["needed_at_10"]
    assert handover["needed_at_10"] == pytest.approx(
        {"keystone": 0.75, "most_changed": 0.75, "sole_author": 0, "random": 0.25, "hindsight": 1}
    )
    sync_repos(org, departure, as_of=day_of(replay.moments[0]))
    snapshot = Context(org, TERMINAL).snapshot
    named = first_files(snapshot, "ada", [*snapshot.directory.modules.values()])
    scored = by_need(histories_at(cut), "ada", cut.past.as_of)
    assert [one.path for one in named] == [one.path for one in scored]
