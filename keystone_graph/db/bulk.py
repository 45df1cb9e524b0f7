"""Loads a new graph through GRAPH.BULK, whose binary format this module writes.

FalkorDB's own loader wants CSV files, trims strings and guesses the types inside arrays; packing
the rows directly is exact and several times faster.
"""

import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any

from keystone_graph.db.database import Graph

ROWS_PER_COMMAND = 10_000

_NULL, _STRING = b"\x00", b"\x03"
_bool = struct.Struct("=B?").pack
_double = struct.Struct("=Bd").pack
_long = struct.Struct("=Bq").pack
_ends = struct.Struct("=QQ").pack


class BulkLoader:
    """Nodes get the ids 0, 1, 2… in the order added, and edges name their ends by those ids."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._begun = False
        self._node_count = 0

    def add_nodes(self, label: str, fields: Sequence[str], rows: Iterable[Sequence[Any]]) -> int:
        """Returns the id of the first node."""
        first = self._node_count
        packed = (b"".join(map(_pack, row)) for row in rows)
        self._node_count += self._send_all(label, fields, packed, lambda rows: (rows, 0, 1, 0))
        return first

    def add_edges(self, kind: str, fields: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        """Each row is the source's id, the target's id, then the fields."""
        packed = (_ends(row[0], row[1]) + b"".join(map(_pack, row[2:])) for row in rows)
        self._send_all(kind, fields, packed, lambda rows: (0, rows, 0, 1))

    def _send_all(
        self,
        name: str,
        fields: Sequence[str],
        packed: Iterator[bytes],
        counts_for: Callable[[int], tuple[int, ...]],
    ) -> int:
        """Packs each batch while the server loads the one before. Returns the number of rows."""
        header = _text(name) + struct.pack("=I", len(fields)) + b"".join(map(_text, fields))
        rows, sending = 0, None
        with ThreadPoolExecutor(1) as sender:
            while True:
                batch = list(islice(packed, ROWS_PER_COMMAND))
                if sending:
                    sending.result()
                if not batch:
                    return rows
                rows += len(batch)
                body = b"".join([header, *batch])
                sending = sender.submit(self._send, counts_for(len(batch)), body)

    def _send(self, counts: tuple[int, ...], body: bytes) -> None:
        begin = () if self._begun else ("BEGIN",)
        self._graph.database.command(
            "GRAPH.BULK", self._graph.name, *begin, *counts, body, long_timeout=True
        )
        self._begun = True


def _text(value: str) -> bytes:
    return value.encode(errors="replace").replace(b"\x00", b"") + b"\x00"


def _pack(value: Any) -> bytes:
    kind = type(value)
    if kind is float:
        return _double(2, value)
    if kind is str:
        return _STRING + _text(value)
    if kind is int:
        return _long(4, value)
    if kind is bool:
        return _bool(1, value)
    if value is None:
        return _NULL
    if not isinstance(value, list | tuple) or None in value:
        raise TypeError(f"a property cannot hold this {kind.__name__}")
    return _long(5, len(value)) + b"".join(map(_pack, value))
