"""Averages in which each repository weighs the same, however many cases it has."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean


def mean_by_method(
    repositories: Iterable[Sequence[Mapping[str, float]]], methods: Iterable[str]
) -> dict[str, float | None]:
    """Each case has a score for each method. None where there is no case."""
    filled = [cases for cases in repositories if cases]
    return {
        method: fmean(fmean(one[method] for one in cases) for cases in filled) if filled else None
        for method in methods
    }
