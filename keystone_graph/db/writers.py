"""The two ways in which rows reach a graph: a load of a new one, and one query on a live one."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from keystone_graph.db import bulk
from keystone_graph.db.bulk import BulkLoader
from keystone_graph.db.columns import Column, Ints, ints, values_of
from keystone_graph.db.database import Graph
from keystone_graph.db.query import Query
from keystone_graph.db.schema import INDEXES

# The server answers nobody during a write, and takes about a second for this many rows.
MOST_UPDATED_ROWS = 20_000
LEAST_RESERVED = 64

Fields = Mapping[str, Column]

RESERVE_NODES = Query(
    "reserve_nodes",
    "Blank nodes, so that the ids of an update's new nodes are known before it is written.",
    "UNWIND range(1, $count) AS each CREATE (n:Reserved) RETURN collect(id(n)) AS nodes",
)

_NODE = "WITH row, row[0] AS node MATCH (n) WHERE id(n) = node"
_ENDS = f"{_NODE} WITH row, n, row[1] AS target MATCH (to) WHERE id(to) = target WITH row, n, to"
_BULK_TYPES = {"b": bulk.BOOL, "f": bulk.DOUBLE, "i": bulk.LONG}


class NeedsWholeLoad(Exception):
    """Too much has changed for one query, or it is not known what the graph holds."""


class GraphWriter:
    """Gathers changes to a graph, as the steps of one query. `rows` picks from the columns."""

    def __init__(self, graph: Graph, is_limited: bool = True) -> None:
        self._graph, self._is_limited = graph, is_limited
        self._steps: dict[str, list[tuple[Any, ...]]] = defaultdict(list)
        self._reserved: list[int] = []
        self._rows = 0

    def reserve(self, count: int) -> Ints:
        """Ids for the new nodes of the next `put_nodes`."""
        self._check_size(count)
        if count > len(self._reserved):
            more = self._graph.write(RESERVE_NODES, count=max(count, LEAST_RESERVED))
            self._reserved += more[0]["nodes"]
        nodes, self._reserved = self._reserved[:count], self._reserved[count:]
        return ints(nodes)

    def put_nodes(self, label: str, nodes: Ints, fields: Fields, rows: Ints) -> None:
        step = f"{_NODE} SET n:{label}{_setting('n', fields, 1)} REMOVE n:Reserved"
        self._add(step, [nodes, *fields.values()], rows)

    def put_edges(self, kind: str, ends: tuple[Ints, Ints], fields: Fields, rows: Ints) -> None:
        step = f"{_ENDS} MERGE (n)-[e:{kind}]->(to){_setting('e', fields, 2)}"
        self._add(step, [*ends, *fields.values()], rows)

    def put_properties(self, nodes: Ints, fields: Fields, rows: Ints) -> None:
        self._add(_NODE + _setting("n", fields, 1), [nodes, *fields.values()], rows)

    def drop_nodes(self, nodes: Ints) -> None:
        self._add(f"{_NODE} DETACH DELETE n", [nodes], np.arange(len(nodes)))

    def drop_edges(self, kind: str, ends: tuple[Ints, Ints]) -> None:
        step = f"{_ENDS} MATCH (n)-[e:{kind}]->(to) DELETE e"
        self._add(step, ends, np.arange(len(ends[0])))

    def commit(self, guard: str = "", last: str = "", **params: object) -> bool:
        """One query, so all of it lands or none. None does if `guard` matches nothing."""
        steps = [f"UNWIND $rows{at} AS row {step}" for at, step in enumerate(self._steps)]
        steps.append("MATCH (n:Reserved) DELETE n")  # also those of a sync that was killed
        calls = "".join(f"\nCALL {{ {step} }}" for step in steps)
        query = Query("update", "", f"{guard}{calls}\n{last} RETURN count(*) AS matched")
        rows = {f"rows{at}": rows for at, rows in enumerate(self._steps.values())}
        return bool(self._graph.write(query, **rows, **params)[0]["matched"])

    def _add(self, step: str, columns: Sequence[Column], rows: Ints) -> None:
        if len(rows):
            self._check_size(len(rows))
            self._rows += len(rows)
            self._steps[step] += zip(*(values_of(column, rows) for column in columns), strict=True)

    def _check_size(self, more: int) -> None:
        if self._is_limited and self._rows + more > MOST_UPDATED_ROWS:
            raise NeedsWholeLoad


def _setting(variable: str, fields: Fields, first: int) -> str:
    each = ", ".join(f"{variable}.{name} = row[{at}]" for at, name in enumerate(fields, first))
    return each and f" SET {each}"


class _Load(GraphWriter):
    """Nodes and edges go in bulk, which is many times faster. Later properties cannot."""

    def __init__(self, graph: Graph, loader: BulkLoader) -> None:
        super().__init__(graph, is_limited=False)
        self._loader = loader

    def reserve(self, count: int) -> Ints:
        return np.arange(count) + self._loader.node_count

    def put_nodes(self, label: str, nodes: Ints, fields: Fields, rows: Ints) -> None:
        assert nodes[0] == self._loader.node_count  # they must follow their `reserve` at once
        self._loader.add_packed_nodes(label, [*fields], _packed((), fields, rows))

    def put_edges(self, kind: str, ends: tuple[Ints, Ints], fields: Fields, rows: Ints) -> None:
        self._loader.add_packed_edges(kind, [*fields], _packed(ends, fields, rows))


@contextmanager
def loading(empty: Graph) -> Iterator[GraphWriter]:
    with BulkLoader(empty) as loader:
        yield (load := _Load(empty, loader))
    load.commit()


def _packed(ends: Sequence[Ints], fields: Fields, rows: Ints) -> Iterator[bytes]:
    for start in range(0, len(rows), bulk.ROWS_AT_ONCE):
        some = rows[start : start + bulk.ROWS_AT_ONCE]
        columns = [end[some].view("V8").tolist() for end in ends]
        columns += (_packed_column(column, some) for column in fields.values())
        yield from map(b"".join, zip(*columns, strict=True))


def _packed_column(column: Column, rows: Ints) -> list[bytes]:
    if not isinstance(column, np.ndarray):
        return [*map(bulk.pack, values_of(column, rows))]
    cells = np.empty(len(rows), [("type", "u1"), ("value", column.dtype)])
    cells["type"], cells["value"] = _BULK_TYPES[column.dtype.kind], column[rows]
    packed: list[bytes] = cells.view(f"V{cells.itemsize}").tolist()
    return packed


def create_indexes(graph: Graph) -> None:
    """The server fills them in the background. No query has to wait for that."""
    for index in INDEXES:
        graph.write(index)
