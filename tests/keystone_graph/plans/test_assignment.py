from collections import Counter
from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from keystone_graph.plans.assignment import assign

MODULES, PEOPLE = st.sampled_from("abc"), st.sampled_from("xyz")
AMOUNTS = st.lists(st.integers(0, 20), max_size=2).map(sorted)


def test_the_best_placed_person_goes_where_nobody_else_can():
    costs = {("big", "ann"): 0, ("big", "bo"): 5, ("small", "ann"): 0}
    pairs = assign({"big": [200], "small": [100]}, costs, {"ann": [0], "bo": [0]})
    assert pairs == [("big", "bo"), ("small", "ann")]


@settings(max_examples=60)
@given(
    st.fixed_dictionaries({module: AMOUNTS.map(lambda one: one[::-1]) for module in "abc"}),
    st.dictionaries(st.tuples(MODULES, PEOPLE), st.integers(0, 6), min_size=4, max_size=7),
    st.fixed_dictionaries(
        dict.fromkeys("xyz", st.lists(st.integers(0, 4), max_size=2).map(sorted))
    ),
)
def test_no_other_assignment_is_worth_more(seats, costs, loads):
    def worth(pairs):
        total = -sum(costs[pair] for pair in pairs)
        for side, (amounts, sign) in enumerate([(seats, 1), (loads, -1)]):
            for name, used in Counter(pair[side] for pair in pairs).items():
                if used > len(amounts[name]):
                    return float("-inf")
                total += sign * sum(amounts[name][:used])
        return total

    choices = (pairs for size in range(len(costs) + 1) for pairs in combinations(costs, size))
    assert worth(assign(seats, costs, loads)) == max(map(worth, choices))
