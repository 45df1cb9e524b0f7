"""Ranks who could step in for each module: its holders, with recent work counting most."""

from keystone_graph.rules import DAY, Rules
from keystone_graph.store.database import Graph
from keystone_graph.store.query import Query

COULD_COVER = Query(
    "derive_could_cover",
    "The best-placed active people for each module.",
    """
    MATCH (p:Person {active: true})-[r:AUTHORED|REVIEWED]->(pr:PR)-[t:TOUCHES]->(m:Module)
    WITH m, p, sum(r.weight * t.share * 0.5 ^ (($as_of - pr.at) / $half_life)) AS fit
    ORDER BY fit DESC, p.id
    WITH m, collect([p, fit])[0..12] AS best UNWIND best AS one
    WITH m, one[0] AS p, one[1] AS fit
    CREATE (p)-[:COULD_COVER {fit: fit}]->(m)
    """,
)


def derive_cover(graph: Graph, as_of: int, rules: Rules) -> None:
    graph.write(COULD_COVER, as_of=as_of, half_life=90.0 * DAY)
