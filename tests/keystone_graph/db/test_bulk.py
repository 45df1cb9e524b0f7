import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keystone_graph.db.bulk import BulkLoader
from keystone_graph.db.query import Query

NODES = Query("nodes", "", "MATCH (n) RETURN properties(n) AS held ORDER BY id(n)")
EDGES = Query(
    "edges",
    "",
    "MATCH (a)-[e]->(b) RETURN id(a) AS source, id(b) AS target, e.value AS value ORDER BY id(e)",
)
scalars = (
    st.booleans()
    | st.integers(-(2**63), 2**63 - 1)
    # FalkorDB answers with 15 significant digits.
    | st.floats(-1e300, 1e300, allow_subnormal=False).map(lambda number: float(f"{number:.15g}"))
    | st.text(st.characters(codec="utf-8", exclude_characters="\x00"))
)
values = st.none() | st.recursive(scalars, st.lists, max_leaves=5)


def test_whatever_is_loaded_is_read_back(keystone, monkeypatch):
    monkeypatch.setattr("keystone_graph.db.bulk.BYTES_PER_COMMAND", 60)
    monkeypatch.setattr("keystone_graph.db.bulk.ROWS_AT_ONCE", 2)
    graph = keystone.database.graph("g")

    @settings(max_examples=60)
    @given(st.lists(st.tuples(values, values), min_size=1, max_size=7), st.data())
    def check(rows, data):
        ends = st.integers(0, len(rows) - 1)
        edges = data.draw(st.lists(st.tuples(ends, ends, values), max_size=7))
        graph.delete()
        with BulkLoader(graph) as loader:
            assert loader.add_nodes("A", ["x", "y"], rows[:2]) == 0
            assert loader.add_nodes("B", ["x", "y"], rows[2:]) == len(rows[:2])
            loader.add_edges("E", ["value"], edges)

        held = [(row["held"].get("x"), row["held"].get("y")) for row in graph.read(NODES)]
        # By their text, since True == 1 == 1.0.
        assert repr(held) == repr(rows)
        assert repr([tuple(row.values()) for row in graph.read(EDGES)]) == repr(edges)

    check()


def test_text_that_cannot_be_stored_does_not_shift_the_next_field(keystone):
    graph = keystone.database.graph("g")
    with BulkLoader(graph) as loader:
        loader.add_nodes("A", ["x", "y"], [("a\x00b\ud800", 7)])
    assert graph.read(NODES) == [{"held": {"x": "ab?", "y": 7}}]


@pytest.mark.parametrize("value", [{"a": 1}, b"bytes", [None]])
def test_what_no_property_can_hold_is_refused(keystone, value):
    with pytest.raises(TypeError):
        BulkLoader(keystone.database.graph("g")).add_nodes("A", ["x"], [(value,)])
