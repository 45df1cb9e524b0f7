"""Loads a new graph through GRAPH.BULK, whose binary format this module writes.

FalkorDB's own loader wants CSV files, trims strings and guesses the types inside arrays; packing
the rows directly is exact and several times faster.
"""

import struct
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import Any, Self

from keystone_graph.db.database import Graph

ROWS_AT_ONCE, BYTES_PER_COMMAND = 2_000, 2_000_000
NULL, BOOL, DOUBLE, STRING, LONG, ARRAY = range(6)

_NULL, _STRING = bytes([NULL]), bytes([STRING])
_bool = struct.Struct("=B?").pack
_double = struct.Struct("=Bd").pack
_long = struct.Struct("=Bq").pack
_ends = struct.Struct("=QQ").pack


class BulkLoader:
    """Nodes get the ids 0, 1, 2… in the order added, and edges name their ends by those ids.

    Rows are sent in batches, the last when its `with` block ends.
    """

    def __init__(self, graph: Graph) -> None:
        self.node_count = 0
        self._graph = graph
        self._nodes: list[tuple[bytes, list[bytes]]] = []  # under their header
        self._edges: dict[bytes, list[bytes]] = defaultdict(list)
        self._bytes = 0
        self._sender = ThreadPoolExecutor(1)
        self._sending: Future[object] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        with self._sender:
            if not failure:
                self._send()
                if self._sending:
                    self._sending.result()

    def add_nodes(self, label: str, fields: Sequence[str], rows: Iterable[Sequence[Any]]) -> int:
        """Returns the id of the first node."""
        first = self.node_count
        self.add_packed_nodes(label, fields, (b"".join(map(pack, row)) for row in rows))
        return first

    def add_edges(self, kind: str, fields: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        """Each row is the source's id, the target's id, then the fields."""
        packed = (_ends(row[0], row[1]) + b"".join(map(pack, row[2:])) for row in rows)
        self.add_packed_edges(kind, fields, packed)

    def add_packed_nodes(self, label: str, fields: Sequence[str], rows: Iterator[bytes]) -> None:
        while some := [*islice(rows, ROWS_AT_ONCE)]:
            self._nodes.append((_header(label, fields), some))
            self.node_count += len(some)
            self._count(some)

    def add_packed_edges(self, kind: str, fields: Sequence[str], rows: Iterator[bytes]) -> None:
        while some := [*islice(rows, ROWS_AT_ONCE)]:
            self._edges[_header(kind, fields)] += some
            self._count(some)

    def _count(self, rows: Sequence[bytes]) -> None:
        self._bytes += sum(map(len, rows))
        if self._bytes > BYTES_PER_COMMAND:
            self._send()

    def _send(self) -> None:
        """The next batch is packed while the server loads this one."""
        nodes, edges = self._nodes, [*self._edges.items()]
        if not (nodes or edges):
            return
        self._nodes, self._edges, self._bytes = [], defaultdict(list), 0
        begin = () if self._sending else ("BEGIN",)
        counts = [sum(len(rows) for _, rows in batches) for batches in (nodes, edges)]
        bodies = [b"".join([header, *rows]) for header, rows in (*nodes, *edges)]
        if self._sending:
            self._sending.result()
        command = "GRAPH.BULK", self._graph.name, *begin, *counts, len(nodes), len(edges), *bodies
        self._sending = self._sender.submit(
            self._graph.database.command, *command, long_timeout=True
        )


def _header(name: str, fields: Sequence[str]) -> bytes:
    name_text, *field_texts = (pack(text).removeprefix(_STRING) for text in (name, *fields))
    return b"".join([name_text, struct.pack("=I", len(fields)), *field_texts])


def pack(value: Any) -> bytes:
    kind = type(value)
    if kind is str:
        return b"%b%b\0" % (_STRING, value.encode(errors="replace").replace(b"\0", b""))
    if kind is int:
        return _long(LONG, value)
    if kind is float:
        return _double(DOUBLE, value)
    if kind is bool:
        return _bool(BOOL, value)
    if value is None:
        return _NULL
    if not isinstance(value, list | tuple) or None in value:
        raise TypeError(f"a property cannot hold this {kind.__name__}")
    return _long(ARRAY, len(value)) + b"".join(map(pack, value))
