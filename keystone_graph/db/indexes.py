"""The facts graph's indexes."""

from keystone_graph.db.database import Graph
from keystone_graph.db.query import Query

INDEXES = (
    Query("index_people", "Finds a person by id.", "CREATE INDEX FOR (p:Person) ON (p.id)"),
    Query("index_modules", "Finds a module by id.", "CREATE INDEX FOR (m:Module) ON (m.id)"),
    Query("index_times", "Finds the changes of a period.", "CREATE INDEX FOR (pr:PR) ON (pr.at)"),
    Query("index_numbers", "Finds a PR by number.", "CREATE INDEX FOR (pr:PR) ON (pr.number)"),
)


def create_indexes(graph: Graph) -> None:
    """The server fills them in the background. No query has to wait for that."""
    for index in INDEXES:
        graph.write(index)
