"""Makes one part of a graph equal to some tables, by writing only the rows that differ."""

from collections import Counter
from typing import Literal

import numpy as np
from msgspec import Struct

from keystone_graph.db.columns import Column, Digests, Flags, Ints, digests_of, mix, pair
from keystone_graph.db.writers import Fields, GraphWriter

Holds = Literal["nodes", "edges", "properties"]


class Written(Struct):
    """The rows that the graph has of one table, in the order of their keys."""

    holds: Holds
    name: str
    keys: Ints  # an edge's key is its two ends
    digests: Digests
    nodes: Ints  # empty, unless it holds nodes


Ledger = dict[str, Written]

_NO_NODES = np.zeros(0, np.int64)


class GraphPart:
    """Give it all of the part's tables, always in the same order, and then close it."""

    def __init__(self, writer: GraphWriter, before: Ledger | None = None) -> None:
        self._writer, self._before = writer, dict(before or {})
        self._after: Ledger = {}
        self._tables = Counter[str]()

    def nodes(self, label: str, keys: Column, /, **fields: Column) -> Ints:
        """Gives their ids. A node stays the same one for as long as its key does."""
        return self._put("nodes", label, digests_of(keys).view(np.int64), fields)

    def edges(self, kind: str, sources: Ints, targets: Ints, /, **fields: Column) -> None:
        """At most one between two nodes."""
        self._put("edges", kind, pair(sources, targets), fields)

    def properties(self, nodes: Ints, /, **fields: Column) -> None:
        """More of them, for nodes that any part has made."""
        self._put("properties", "", nodes, fields)

    def count(self, name: str) -> int:
        """Of the nodes or edges given so far."""
        return sum(len(table.keys) for table in self._after.values() if table.name == name)

    def close(self) -> Ledger:
        """Drops the tables that were not given again. The next build needs what this returns."""
        for table in self._before.values():
            self._drop(table, np.ones(len(table.keys), np.bool_))
        return self._after

    def _put(self, holds: Holds, name: str, keys: Ints, fields: Fields) -> Ints:
        self._tables[name] += 1
        if not len(keys):
            return _NO_NODES
        table = f"{name} {self._tables[name]}"
        order, digests = np.argsort(keys), mix(keys, *fields.values())
        is_known, is_same = np.zeros((2, len(keys)), np.bool_)
        nodes = np.zeros(len(keys) if holds == "nodes" else 0, np.int64)
        if before := self._before.pop(table, None):
            was = np.empty_like(order)
            was[order] = np.searchsorted(before.keys, keys[order]).clip(max=len(before.keys) - 1)
            is_known = before.keys[was] == keys
            is_same = is_known & (before.digests[was] == digests)
            nodes = before.nodes[was] if holds == "nodes" else nodes
            self._drop(before, np.bincount(was[is_known], minlength=len(before.keys)) == 0)

        rows = np.flatnonzero(~is_same)
        if holds == "nodes":
            nodes[~is_known] = self._writer.reserve(int(np.count_nonzero(~is_known)))
            self._writer.put_nodes(name, nodes, fields, rows)
        elif holds == "edges":
            self._writer.put_edges(name, _ends(keys), fields, rows)
        else:
            self._writer.put_properties(keys, fields, rows)
        kept = nodes[order] if holds == "nodes" else _NO_NODES
        self._after[table] = Written(holds, name, keys[order], digests[order], kept)
        return nodes

    def _drop(self, table: Written, gone: Flags) -> None:
        if table.holds == "nodes":
            self._writer.drop_nodes(table.nodes[gone])
        elif table.holds == "edges":
            self._writer.drop_edges(table.name, _ends(table.keys[gone]))


def _ends(keys: Ints) -> tuple[Ints, Ints]:
    return keys >> 32, keys & 0xFFFF_FFFF
