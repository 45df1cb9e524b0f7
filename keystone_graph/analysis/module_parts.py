"""Divides a pass over the whole history among several queries, each for some of the modules.

The server then needs little memory for it, and other people's writes get their turn in between.
"""

from keystone_graph.db.database import Graph
from keystone_graph.db.query import Query

TOUCHES_PER_PART = 15_000

TOUCHES_IN_PART = """
    MATCH (m:Module) WHERE id(m) % $parts = $part
    WITH m MATCH (m)<-[t:TOUCHES]-(pr)"""
EDGE_COUNTS = Query(
    "edge_counts",
    "How many edges of each type there are.",
    "CALL db.meta.stats() YIELD relTypes RETURN relTypes AS counts",
)


def edge_counts(graph: Graph) -> dict[str, int]:
    return {kind: n for row in graph.read(EDGE_COUNTS) for kind, n in row["counts"].items()}


def module_parts(graph: Graph) -> list[dict[str, int]]:
    """The parameters of each run of a query that begins with `TOUCHES_IN_PART`."""
    parts = edge_counts(graph).get("TOUCHES", 0) // TOUCHES_PER_PART + 1
    return [{"parts": parts, "part": part} for part in range(parts)]
