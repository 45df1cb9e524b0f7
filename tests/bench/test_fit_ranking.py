import numpy as np
import pytest

from bench.fit_ranking import Example, fit, fit_and_test
from keystone_graph.analysis.ranking.activity import Activity, ModuleActivity, PersonActivity
from keystone_graph.backtest.cases import Case, Trial
from keystone_graph.backtest.scores import METHODS


def test_the_fit_finds_the_weights_that_made_the_data():
    true = np.array([0.5, 1.0, 0.0, 0.3, -0.2, 0.4, -0.6])
    examples = []
    for features in np.random.default_rng(0).normal(size=(40, 10, len(true))):
        odds = np.exp(features @ true)
        examples.append(Example(features, 0.8 * odds / odds.sum()))  # newcomers did the rest
    assert fit([examples[:5], examples[5:]]) == pytest.approx(true, abs=0.01)


def test_a_repository_is_scored_by_weights_that_never_saw_it():
    known = {at: 2.0**at for at in range(8)}
    people = {at: PersonActivity(f"p{at}", 0, score, score, 0) for at, score in known.items()}
    activity = Activity(people, {0: ModuleActivity("app:core", total=255, known=known)}, 1)

    def where_the_work_goes_to(person):
        named = {method: [] for method in METHODS if method != "keystone"}
        return [Trial(activity, [Case(0, 7, False, {person: 5.0}, named)])]

    def captured(**repositories):
        return fit_and_test(repositories)[1].mean.captured_at_3["keystone"]

    largest, smallest = where_the_work_goes_to(6), where_the_work_goes_to(0)
    assert captured(one=largest, two=largest) == captured(one=smallest, two=smallest) == 1
    assert captured(one=largest, two=smallest) == 0
