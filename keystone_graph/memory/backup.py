"""A memory graph as plain data and back, knowing nothing of what its nodes mean."""

from collections import defaultdict
from typing import Any

from msgspec import Struct

from keystone_graph.db.bulk import BulkLoader
from keystone_graph.db.database import LONG_QUERY_SECONDS, Graph
from keystone_graph.db.query import Query
from keystone_graph.db.schema import MEMORY_PREFIX
from keystone_graph.db.scratch import scratch_graph, swap_in
from keystone_graph.memory.erasure import erase_from, erasures
from keystone_graph.memory.migrations.run import READ_FORMAT, check_format, migrate
from keystone_graph.memory.org import Org, fingerprinter_of
from keystone_graph.memory.store import Stored, stored_in

DUMP = Query(
    "dump_memory",
    "Every node and edge, in one query and two rows, so it is of one moment and never cut off.",
    """
    MATCH (n) RETURN 'nodes' AS part, collect([labels(n), id(n), properties(n)]) AS items
    UNION ALL
    MATCH (a)-[e]->(b)
    RETURN 'edges' AS part, collect([type(e), id(e), id(a), id(b), properties(e)]) AS items
    """,
)
SET_SALT = Query(
    "set_salt", "Changes the salt of the fingerprints.", "MATCH (f:Format) SET f.salt = $salt"
)


class StoredNode(Struct):
    labels: list[str]
    properties: dict[str, Any]


class StoredEdge(Struct):
    kind: str
    source: int  # a position among the nodes
    target: int
    properties: dict[str, Any]


class Memory(Struct):
    nodes: list[StoredNode]
    edges: list[StoredEdge]

    def format_property(self, name: str) -> Any:
        formats = (node.properties for node in self.nodes if "Format" in node.labels)
        return next(formats, {}).get(name)

    def damaged(self) -> list[Stored]:
        """The records that do not match their checksum."""
        records = (stored_in(node.labels[0], node.properties) for node in self.nodes)
        return [record for record in records if record and record.is_damaged]

    @property
    def is_blank(self) -> bool:
        return all("Format" in node.labels for node in self.nodes)


def dump_memory(org: Org) -> Memory:
    parts = {row["part"]: sorted(row["items"]) for row in _graph_of(org).read(DUMP)}
    nodes, edges = parts.get("nodes", []), parts.get("edges", [])
    position = {node[1]: at for at, node in enumerate(nodes)}
    return Memory(
        [StoredNode(labels, _in_order(held)) for labels, _, held in nodes],
        [
            StoredEdge(kind, position[a], position[b], _in_order(held))
            for kind, _, a, b, held in edges
        ],
    )


def check_readable(name: str, memory: Memory) -> None:
    check_format(memory.format_property("version") or 0, f"The backup of {name}")


def replace_memory(org: Org, memory: Memory) -> bool:
    """All or nothing. People erased since the backup stay out of the restored memory.

    False if the next sync would bring them back, their fingerprints being of another salt.
    """
    live = _graph_of(org)
    erased, salt = erasures(live), memory.format_property("salt")
    with scratch_graph(live) as scratch:
        with BulkLoader(scratch) as loader:
            _load(loader, memory)
        migrate(org, scratch, f"The backup of {org.name}")
        if erased and not erasures(scratch):  # then nothing that must last rests on its own salt
            salt = live.read(READ_FORMAT)[0]["salt"]
            scratch.write(SET_SALT, salt=salt)
        for naming in erased:
            erase_from(scratch, naming, fingerprinter_of(live))
        lasting = not erased or live.read(READ_FORMAT)[0]["salt"] == salt
        swap_in(scratch, live)
    return lasting


def _graph_of(org: Org) -> Graph:
    """Unlike `org.memory`, it makes no graph where there is none."""
    return org.database.graph(MEMORY_PREFIX + org.name, LONG_QUERY_SECONDS)


def _in_order(properties: dict[str, Any]) -> dict[str, Any]:
    return dict(sorted(properties.items()))


def _load(loader: BulkLoader, memory: Memory) -> None:
    by_label, by_kind = defaultdict(list), defaultdict(list)
    for at, node in enumerate(memory.nodes):
        by_label[":".join(node.labels)].append(at)
    for edge in memory.edges:
        by_kind[edge.kind].append(edge)

    ids: dict[int, int] = {}
    for label, positions in by_label.items():
        fields, rows = _table([memory.nodes[at].properties for at in positions])
        first = loader.add_nodes(label, fields, rows)
        ids.update({at: first + offset for offset, at in enumerate(positions)})
    for kind, edges in by_kind.items():
        fields, rows = _table([edge.properties for edge in edges])
        ends = ((ids[edge.source], ids[edge.target]) for edge in edges)
        loader.add_edges(kind, fields, ((*end, *row) for end, row in zip(ends, rows, strict=True)))


def _table(records: list[dict[str, Any]]) -> tuple[list[str], list[list[Any]]]:
    # A node with no field would take up no bytes, and the server would not count it.
    fields = sorted({name for record in records for name in record}) or ["unused"]
    return fields, [[record.get(name) for name in fields] for record in records]
