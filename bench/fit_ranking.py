"""Fits the ranking's weights: `python -m bench.fit_ranking CLONE… [--write]`.

Prints the backtest in which each repository is scored by weights fitted on the others alone, then
the weights fitted on all of them. `--write` makes those the ones that Keystone ships.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from keystone_graph.analysis.ranking.features import FeatureIndex, Features
from keystone_graph.analysis.ranking.model import WEIGHTS_FILE, Fitted
from keystone_graph.backtest.cases import Trial, trials
from keystone_graph.backtest.cuts import open_replays
from keystone_graph.backtest.scores import BacktestReport, judge, summarise
from keystone_graph.backtest.table import format_report
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.settings import OrgSettings
from keystone_graph.db.database import Database
from keystone_graph.memory.org import Org

RIDGE = 0.001
STEPS = 30
LONGEST_STEP = 0.5

Array = NDArray[np.float64]


class Example(NamedTuple):
    """One case. Each candidate has a row of features, and the part of the later work they did."""

    features: Array
    done: Array


def examples_of(cuts: Sequence[Trial]) -> list[Example]:
    found = []
    for trial in cuts:
        index = FeatureIndex(trial.activity)
        for case in trial.cases:
            features = index.features(case.module)
            features.pop(case.holder)
            if features:
                done = np.array([case.later.get(person, 0) for person in features])
                found.append(
                    Example(np.array([*features.values()]), done / sum(case.later.values()))
                )
    return found


def fit(repositories: Sequence[Sequence[Example]]) -> Features:
    """Newton's method on the cross-entropy of a softmax. Each repository weighs the same."""
    size = len(Features._fields)
    weights = np.zeros(size)
    for _ in range(STEPS):
        slope, curve = RIDGE * weights, RIDGE * np.eye(size)
        for examples in repositories:
            part = 1 / len(examples) / len(repositories)
            for features, done in examples:
                odds = np.exp(features @ weights)
                expected = odds / odds.sum()
                centred = features - expected @ features
                slope -= part * done @ centred
                curve += part * done.sum() * (centred.T * expected) @ centred
        step = np.linalg.solve(curve, slope)
        longest = np.abs(step).max()
        weights -= step / max(1, longest / LONGEST_STEP)
        if longest < 1e-5:
            break
    return Features(*weights.round(3).tolist())


def fit_and_test(repositories: Mapping[str, Sequence[Trial]]) -> tuple[Fitted, BacktestReport]:
    examples = {name: found for name, cuts in repositories.items() if (found := examples_of(cuts))}
    if len(examples) < 2:
        raise KeystoneError("Leaving a repository out takes at least two that have cases.")
    judged = {}
    for name, cuts in repositories.items():
        weights = fit([found for other, found in examples.items() if other != name])
        judged[name] = [judge(trial, weights) for trial in cuts]
    fitted = Fitted(fitted_on=sorted(examples), weights=fit([*examples.values()])._asdict())
    stalls = [case for cuts in repositories.values() for trial in cuts for case in trial.stalls]
    return fitted, summarise(judged, stalls=stalls)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", nargs="+", type=Path, metavar="CLONE")
    parser.add_argument("--write", action="store_true", help=f"replace {WEIGHTS_FILE.name}")
    arguments = parser.parse_args()
    repositories = {}
    try:
        replays = open_replays(arguments.clones, OrgSettings(), int(time.time()))
        with (
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home,
            Database(Path(home)) as database,
        ):
            like = Org("fit", database, Path(home), OrgSettings())
            for name, replay in replays.items():
                print(f"Replaying {name} at {replay.head[:12]}", file=sys.stderr)
                repositories[name] = [*trials(replay, like)]
        fitted, report = fit_and_test(repositories)
    except KeystoneError as error:
        raise SystemExit(str(error)) from None
    text = msgspec.json.format(msgspec.json.encode(fitted)).decode()
    print(format_report(report), text, sep="\n\n")
    if arguments.write:
        WEIGHTS_FILE.write_text(f"{text}\n")


if __name__ == "__main__":
    main()
