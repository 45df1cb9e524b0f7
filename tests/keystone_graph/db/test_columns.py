"""The array arithmetic, held against plain Python."""

from collections import defaultdict

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from msgspec import Struct

from keystone_graph.db.column_files import load_columns, save_columns
from keystone_graph.db.columns import (
    Floats,
    Strings,
    group_by,
    ints,
    lists,
    matches,
    mix,
    only_where,
    places_in_runs,
    stacked,
)

keys = st.lists(st.integers(0, 5), max_size=20)
texts = st.lists(st.text(st.characters(exclude_categories=["Cs"]), max_size=5), max_size=6)


@given(keys)
def test_groups(own):
    groups, distinct = group_by(ints(own)), sorted(set(own))
    assert groups.first.tolist() == [own.index(key) for key in distinct]
    assert [distinct[at] for at in groups.of] == own
    assert groups.sizes().tolist() == [own.count(key) for key in distinct]
    ordered = sorted(own)
    places = [at - ordered.index(key) for at, key in enumerate(ordered)]
    assert places_in_runs(ints(ordered)).tolist() == places


@given(keys, keys.map(sorted))
def test_matches(left, right):
    pairs = [(a, b) for a, one in enumerate(left) for b, other in enumerate(right) if one == other]
    assert [*zip(*matches(ints(left), ints(right)), strict=True)] == pairs


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 2))), st.sampled_from([None, 1, 2]))
def test_lists_have_the_same_digest_only_if_they_are_the_same(rows, most):
    rows.sort(key=lambda row: row[0])
    expected = defaultdict(list)
    for owner, value in rows:
        expected[owner].append(value)
    column = lists(ints(one for one, _ in rows), 6, ints(one for _, one in rows), most)
    values = [tuple(own) for own in column.values(np.arange(6))]
    assert values == [tuple(expected[owner][:most]) for owner in range(6)]
    digests = column.digests.tolist()
    assert len(set(values)) == len(set(digests)) == len({*zip(values, digests, strict=True)})


def test_rows_of_small_numbers_never_share_a_digest():
    columns = np.indices((40, 40, 40, 2)).reshape(4, -1)
    assert len(np.unique(mix(*columns))) == columns.shape[1]
    assert len({*only_where(np.array([True, False]), ints([0, 0])).digests}) == 2


class Table(Struct):
    text: Strings
    amount: Floats


@given(texts, texts, st.data())
def test_a_table_grows_and_comes_back_from_its_file_unless_that_is_damaged(
    tmp_path_factory, first, second, data
):
    path, both = tmp_path_factory.getbasetemp() / "table", first + second
    parts = [Table(Strings.of(own), np.ones(len(own)) / 3) for own in (first, second)]
    save_columns(path, 1, stacked(parts))
    table = load_columns(path, 1, Table)
    assert table.text.values(np.arange(len(both))) == both
    assert table.text.digests.tolist() == Strings.of(both).digests.tolist()
    assert table.amount.tolist() == [1 / 3] * len(both)
    assert load_columns(path, 2, Table) is None

    whole = bytearray(path.read_bytes())
    at = data.draw(st.integers(0, len(whole) - 1))
    whole[at] ^= 1
    path.write_bytes(data.draw(st.sampled_from([whole, whole[:at]])))
    assert load_columns(path, 1, Table) is None
