from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from keystone_graph.analysis.ranking.activity import Activity, ModuleActivity, PersonActivity
from keystone_graph.analysis.ranking.features import FeatureIndex
from keystone_graph.analysis.ranking.model import KEPT, rank, shipped_weights

IDS = ["a:.", "a:lib", "a:src/x", "a:src/y", "a:test/x"]
amounts = st.floats(1e-6, 1e4)


@st.composite
def activities(draw):
    people = {
        at: PersonActivity(f"p{at}", draw(st.floats(0, 180)), *draw(st.tuples(*[amounts] * 3)))
        for at in range(draw(st.integers(1, 6)))
    }
    modules = {}
    for node, id_ in enumerate(IDS):
        known = draw(st.dictionaries(st.sampled_from([*people]), amounts))
        recent = {one: score / 2 for one, score in known.items() if draw(st.booleans())}
        others = [at for at in range(4) if at != node]
        near = draw(st.dictionaries(st.sampled_from(others), amounts)) if node < 4 else {}
        months = dict.fromkeys(recent, 1)
        modules[node] = ModuleActivity(id_, recent, months, sum(known.values()), near, known)
    return Activity(people, modules, 1 / 6)


@settings(max_examples=25)
@given(activities())
def test_every_candidate_has_a_tie_that_can_be_shown(activity):
    index = FeatureIndex(activity)
    for node, module in activity.modules.items():
        ranked = rank(index, node, shipped_weights())
        assert {one.person for one in ranked} >= module.known.keys()
        assert not ranked or abs(sum(one.fit for one in ranked) - 1) < 1e-9
        for person, _, own in ranked:
            ties = [tie for tie in ("co_changing", "beside") if getattr(own, tie)]
            for tie in ties or ([] if own.knowledge else ["repository"]):
                via = index.via(person, node, tie)
                assert via != node
                assert person in activity.modules[via].recent


@settings(max_examples=25)
@given(activities(), amounts)
def test_knowing_more_of_a_module_never_lowers_the_fit(activity, more):
    def fit():
        ranked = rank(FeatureIndex(activity), 2, shipped_weights())
        return next((one.fit for one in ranked if one.person == 0), 0)

    before, module = fit(), activity.modules[2]
    known = {**module.known, 0: module.known.get(0, 0) + more}
    activity.modules[2] = replace(module, known=known)
    assert fit() >= before - 1e-9


def test_a_crowd_is_cut_short_and_equals_keep_their_order():
    crowd = dict.fromkeys(range(50), 1.0)
    people = {at: PersonActivity(f"p{at:02}", 0, 1, 1, 0) for at in crowd}
    index = FeatureIndex(Activity(people, {0: ModuleActivity("a:x", total=50, known=crowd)}, 1 / 6))
    assert [one.person for one in rank(index, 0, shipped_weights())] == [*range(KEPT)]
