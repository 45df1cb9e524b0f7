"""Scores each method's names against what really happened, with bootstrap intervals."""

import random
from collections.abc import Mapping, Sequence
from statistics import fmean, quantiles

from pydantic import Field

from keystone_graph.analysis.ranking.features import FeatureIndex, Features
from keystone_graph.analysis.ranking.model import rank
from keystone_graph.backtest.cases import HOLDER_SHARE, MIN_CHANGES, NAMED, Case, Trial
from keystone_graph.backtest.handover import HandoverCase, HandoverScores, score_handovers
from keystone_graph.backtest.losses import LossCase, LossScores, score_losses
from keystone_graph.backtest.routing import Routing
from keystone_graph.backtest.stalls import StallCase, Stalls, score_stalls
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.results import Model

REPORT_FORMAT = 1
RESAMPLES = 1000
MIN_CUTS_FOR_INTERVAL = 3
METHODS = {
    "keystone": "Keystone",
    "next_largest": "Next-largest holders",
    "recent_holders": "Holders, 90-day half-life",
    "busiest": "Busiest overall",
    "fixed_weight": "Fixed-weight score",
    "random": "Random",
    "hindsight": "Hindsight",
}

CaseScores = dict[str, tuple[float, float, float]]  # by method: captured@3, hit@1 and precision@3
CaseResult = tuple[bool, CaseScores]  # of one case, after whether its holder really left
_Cuts = Sequence[Sequence[CaseScores]]  # one repository's cases, cut by cut


class Scores(Model):
    """Each figure is given by method, averaged in each repository and then over them."""

    cases: int
    captured_at_3: dict[str, float]
    """The part of the later work that the three named did."""
    hit_at_1: dict[str, float]
    """How often the first named was among the three who did most."""
    precision_at_3: dict[str, float]
    """The part of the three named who were among the three who did most."""
    interval: dict[str, tuple[float, float]]
    """95% for captured@3. Empty where there are too few cuts to resample."""
    lead_interval: dict[str, tuple[float, float]]
    """95% for Keystone's captured@3 less the method's, on the same resamples."""


class BacktestReport(Model):
    format: int = REPORT_FORMAT
    mean: Scores
    departures: Scores | None
    """Only the cases whose holder really left."""
    repositories: dict[str, Scores | None]
    stalls: Stalls
    handover: HandoverScores
    losses: LossScores
    routing: dict[str, Routing] = Field(default_factory=dict)
    """The replay of the check's advice, for each repository that records its reviewers."""
    fitted_on: list[str]
    """Those of the repositories that the weights were fitted on, which flatters Keystone."""


def predictions(trial: Trial, weights: Features) -> list[list[int]]:
    """Whom Keystone names in each case."""
    index = FeatureIndex(trial.activity)
    ranked = ((case.holder, rank(index, case.module, weights)) for case in trial.cases)
    return [[one.person for one in best if one.person != holder][:NAMED] for holder, best in ranked]


def judge(trial: Trial, weights: Features) -> list[CaseResult]:
    outcomes = []
    for case, ours in zip(trial.cases, predictions(trial, weights), strict=True):
        named = {"keystone": ours, **case.named}
        outcomes.append(
            (case.left, {method: score_case(case, named[method]) for method in METHODS})
        )
    return outcomes


def score_case(case: Case, named: Sequence[int]) -> tuple[float, float, float]:
    later = case.later
    top = set(sorted(filter(later.get, later), key=lambda one: (-later[one], one))[:NAMED])
    return (
        sum(later.get(person, 0) for person in named) / sum(later.values()),
        len(top.intersection(named[:1])),
        len(top.intersection(named)) / NAMED,
    )


def summarise(
    judged: Mapping[str, Sequence[Sequence[CaseResult]]],
    fitted_on: Sequence[str] = (),
    stalls: Sequence[StallCase] = (),
    handovers: Mapping[str, Sequence[HandoverCase]] | None = None,
    losses: Mapping[str, Sequence[LossCase]] | None = None,
) -> BacktestReport:
    """`judged` has each repository's outcomes, cut by cut."""
    every = {name: [[marks for _, marks in cut] for cut in cuts] for name, cuts in judged.items()}
    departed = [[[marks for left, marks in cut if left] for cut in one] for one in judged.values()]
    mean = _scores([*every.values()])
    if mean is None:
        raise KeystoneError(
            "There is nothing to test on. That takes 18 months of history, and a module with "
            f"{MIN_CHANGES} changes and a holder of {HOLDER_SHARE:.0%} in which others then "
            "worked. Give an older or busier repository."
        )
    return BacktestReport(
        mean=mean,
        departures=_scores(departed),
        repositories={name: _scores([cuts]) for name, cuts in every.items()},
        stalls=score_stalls(stalls),
        handover=score_handovers(handovers or {}),
        losses=score_losses(losses or {}),
        fitted_on=[name for name in judged if name in fitted_on],
    )


def _scores(repositories: Sequence[_Cuts]) -> Scores | None:
    filled = [[cut for cut in cuts if cut] for cuts in repositories if any(cuts)]
    if not filled:
        return None
    cases = [[marks for cut in cuts for marks in cut] for cuts in filled]
    captured, hit, precision = (
        {name: fmean(fmean(marks[name][at] for marks in one) for one in cases) for name in METHODS}
        for at in range(3)
    )
    draws = _resample(filled) if sum(map(len, filled)) >= MIN_CUTS_FOR_INTERVAL else {}
    return Scores(
        cases=sum(map(len, cases)),
        captured_at_3=captured,
        hit_at_1=hit,
        precision_at_3=precision,
        interval={name: _middle_95(values) for name, values in draws.items()},
        lead_interval={
            name: _middle_95([a - b for a, b in zip(draws["keystone"], values, strict=True)])
            for name, values in draws.items()
            if name != "keystone"
        },
    )


def _resample(repositories: Sequence[_Cuts]) -> dict[str, list[float]]:
    """Draws repositories, then whole cuts in each, since the cases of a cut share their people."""
    sums = [
        [(len(cut), *(sum(marks[name][0] for marks in cut) for name in METHODS)) for cut in cuts]
        for cuts in repositories
    ]
    choices = random.Random(0).choices
    draws: dict[str, list[float]] = {name: [] for name in METHODS}
    for _ in range(RESAMPLES):
        totals = [
            [*map(sum, zip(*choices(cuts, k=len(cuts)), strict=True))]
            for cuts in choices(sums, k=len(sums))
        ]
        for at, name in enumerate(METHODS, 1):
            draws[name].append(fmean(total[at] / total[0] for total in totals))
    return draws


def _middle_95(values: Sequence[float]) -> tuple[float, float]:
    points = quantiles(values, n=40, method="inclusive")
    return points[0], points[-1]
