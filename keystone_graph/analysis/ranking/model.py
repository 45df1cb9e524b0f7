"""Orders a module's candidates by a weighted sum of their features."""

from functools import cache
from math import exp
from operator import mul
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from keystone_graph.analysis.ranking.features import FeatureIndex, Features

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
KEPT = 20  # enough for several leavers, and for those who are away


class Fitted(msgspec.Struct, kw_only=True):
    """The weights file, which `python -m bench.fit_ranking` writes."""

    format: Literal[1] = 1
    fitted_on: list[str]
    weights: dict[str, float]


class Ranked(NamedTuple):
    person: int
    fit: float  # the part of the module's coming work that the model expects them to do
    features: Features


@cache
def shipped() -> Fitted:
    return msgspec.json.decode(WEIGHTS_FILE.read_bytes(), type=Fitted)


def shipped_weights() -> Features:
    return Features(**shipped().weights)


def rank(index: FeatureIndex, module: int, weights: Features) -> list[Ranked]:
    """Best first. Who leaves does not change the order of the others, so it is made once."""
    features = index.features(module)
    odds = {person: exp(sum(map(mul, weights, own))) for person, own in features.items()}
    total = sum(odds.values())
    best = sorted(odds, key=odds.__getitem__, reverse=True)[:KEPT]
    return [Ranked(person, odds[person] / total, features[person]) for person in best]
