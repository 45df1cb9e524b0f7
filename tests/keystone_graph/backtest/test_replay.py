import copy
import json
import shutil

import pytest

from keystone_graph.analysis.ranking.model import shipped_weights
from keystone_graph.backtest.cases import trials
from keystone_graph.backtest.cuts import Replay
from keystone_graph.backtest.losses import score_losses
from keystone_graph.backtest.scores import predictions
from keystone_graph.base.dates import day_of
from keystone_graph.base.settings import OrgSettings
from tests.support.asking import ask, sync_repos
from tests.support.repos import END, Repo

CUT = 185  # days before END; the history starts a year earlier
DEE_THEN, DEE_LATER = "Dee Rivera <dee@acme.test>", "Dee Rivera <dr@users.noreply.github.com>"


def continued(past, folder):
    repo = copy.copy(past)
    repo.path = shutil.copytree(past.path, folder / past.path.name)
    return repo


@pytest.fixture(scope="module")
def past(tmp_path_factory):
    """At the cut Ada holds most of `core`, then Ben, Cy and Dee. Eve is only in `site`."""
    repo = Repo(tmp_path_factory.mktemp("past") / "app")
    for days in (CUT + 365, 440, 430, 420):
        repo.pr("ben", ["core/old.py"], days=days)
    repo.pr("ben", ["site/page.js"], days=350)
    for days in range(260, 190, -10):
        repo.pr("ada", ["core/main.py"], days=days)
    for author, module in (("cy", "core"), ("cy", "core"), (DEE_THEN, "core"), ("eve", "site")):
        repo.pr(author, [f"{module}/more.py"], days=CUT + 2)
    return repo


@pytest.fixture(scope="module")
def history(past, tmp_path_factory):
    """Then Ada leaves, `core` moves, Dee gets a login and a newcomer arrives."""
    repo = continued(past, tmp_path_factory.mktemp("history"))
    repo.move("cy", "core", "kernel", days=150)
    for _ in range(3):
        repo.pr("cy", ["kernel/main.py"], reviewers=["eve"], days=100)
    repo.pr(DEE_LATER, ["kernel/fresh.py", "brand/new.py"], days=90)
    repo.pr("newt", ["kernel/main.py"], days=80)
    repo.pr("ben", ["kernel/main.py"], days=0)  # more than 180 days after the cut
    return repo


def replay_of(repo):
    return Replay(repo.path, OrgSettings(), int(END.timestamp()))


def ids(trial, people):
    return [trial.activity.people[one].id if one >= 0 else "newcomer" for one in people]


def test_later_work_is_mapped_back_to_the_modules_and_people_of_the_cut(keystone, history):
    (trial,) = trials(replay_of(history), keystone.org("backtest"))
    (case,) = trial.cases
    assert trial.activity.modules[case.module].id == "app:core"
    assert (ids(trial, [case.holder]), case.left) == (["ada"], True)
    assert dict(zip(ids(trial, case.later), case.later.values(), strict=True)) == pytest.approx(
        {"cy": 3, "eve": 1.2, "Dee Rivera": 0.5, "newcomer": 1}
    )
    assert ids(trial, case.named["next_largest"]) == ["ben", "cy", "Dee Rivera"]
    assert ids(trial, case.named["recent_holders"]) == ["cy", "Dee Rivera", "ben"]
    assert ids(trial, case.named["hindsight"]) == ["cy", "eve", "Dee Rivera"]
    assert all(len({*named} - {case.holder}) == 3 for named in case.named.values())


def test_changing_history_after_the_cut_changes_no_prediction(keystone, past, history, tmp_path):
    other = continued(past, tmp_path)
    merged = "Ben <ben@users.noreply.github.com> Dee Rivera <dee@acme.test>\n"
    rewrite = {".mailmap": merged, ".gitattributes": "core/more.py linguist-generated\n"}
    other.commit("ada", rewrite, days=CUT - 1)
    other.move("ada", "site", "core/site", days=CUT - 1)
    for days in (150, 140, 130, 120, 0):
        other.pr("ben", ["core/main.py"], reviewers=["ada"], days=days)

    (one,), (two,) = (
        trials(replay_of(repo), keystone.org("backtest")) for repo in (history, other)
    )
    assert one.activity == two.activity
    assert predictions(one, shipped_weights()) == predictions(two, shipped_weights())
    (first,), (second,) = one.cases, two.cases
    assert first.named.pop("hindsight") != second.named.pop("hindsight")
    assert first.named == second.named
    assert (first.left, second.left) == (True, False)


def test_the_backtest_scores_whom_the_bot_would_have_named(keystone, org, history):
    replay = replay_of(history)
    (trial,) = trials(replay, keystone.org("backtest"))
    sync_repos(org, history, as_of=day_of(replay.moments[0]))
    answer = ask(org, "successors", people=["ada"], module="app:core", each=9)
    (ours,) = predictions(trial, shipped_weights())
    by_fit = sorted(answer.candidates, key=lambda one: -one.fit)  # a card puts members first
    assert ids(trial, ours) == [one.person for one in by_fit[:3]]
    assert ours != trial.cases[0].named["next_largest"]


def test_the_command_reports_and_leaves_no_graph(keystone, cli, history):
    code, output, _ = cli("backtest", history.path, history.path, "--json")
    report = json.loads(output)
    assert (code, [*report["repositories"]], report["departures"]["cases"]) == (0, ["app"], 1)
    captured = report["mean"]["captured_at_3"]
    assert captured["next_largest"] == pytest.approx(3.5 / 5.7)
    assert captured["next_largest"] <= captured["keystone"] <= captured["hindsight"]
    assert "too little history" in cli("backtest", history.path)[1]
    assert keystone.database.graph_names() == []


def test_the_command_says_what_is_wrong(cli, past, history, tmp_path):
    for arguments, advice in (
        ([past.path], "18 months of history"),
        ([history.path, tmp_path / "nowhere"], "is not a folder"),
        ([history.path, "--org", "typo"], "no organisation typo"),
    ):
        code, output, errors = cli("backtest", *arguments)
        assert (code, output) == (1, "")
        assert advice in errors


def test_needed_at_4_is_the_later_work_in_the_first_four_modules(keystone, tmp_path):
    repo = Repo(tmp_path / "app")
    for rank, module in enumerate("abcde"):
        for _ in range(5 - rank):
            repo.write("ada", {f"{module}/main.py": 30}, days=CUT + (10 if rank else 365))
    for module in "bbbeee":
        repo.write("ben", {f"{module}/main.py": 1}, days=100)
    repo.write("ben", {"b/main.py": 1})
    (trial,) = trials(replay_of(repo), keystone.org("backtest"))
    assert trial.losses == [{"keystone": 0.5, "rule": 0.5, "hindsight": 1}]
    scores = score_losses({"app": trial.losses, "new": []})
    assert scores.needed_at_4 == trial.losses[0]
    assert scores.repositories["new"].needed_at_4["rule"] is None
