"""The facts graph's indexes."""

import time

from keystone_graph.base.errors import KeystoneError
from keystone_graph.db.database import LONG_QUERY_SECONDS, Graph
from keystone_graph.db.query import Query

INDEXES = (
    Query("index_people", "Finds a person by id.", "CREATE INDEX FOR (p:Person) ON (p.id)"),
    Query("index_modules", "Finds a module by id.", "CREATE INDEX FOR (m:Module) ON (m.id)"),
    Query("index_times", "Finds the changes of a period.", "CREATE INDEX FOR (pr:PR) ON (pr.at)"),
    Query("index_numbers", "Finds a PR by number.", "CREATE INDEX FOR (pr:PR) ON (pr.number)"),
    Query(
        "index_texts",
        "Finds discussions, issues, documents, pages and tickets by their words.",
        "CREATE FULLTEXT INDEX FOR (t:Text) ON (t.title, t.text, t.names)",
    ),
    # The largest is last, since filling one holds up the making of the next.
    Query(
        "index_topics",
        "Finds changes by the words of their titles, paths and descriptions.",
        "CREATE FULLTEXT INDEX FOR (pr:PR) ON (pr.title, pr.paths, pr.text, pr.names)",
    ),
)


UNFINISHED_INDEXES = Query(
    "unfinished_indexes",
    "The indexes that the server is still filling.",
    "CALL db.indexes() YIELD label, status WHERE status <> 'OPERATIONAL' RETURN label",
)


def create_indexes(graph: Graph) -> None:
    """The server fills them in the background. Only a full-text search has to wait for that."""
    for index in INDEXES:
        graph.write(index)


def await_indexes(graph: Graph, seconds: float = LONG_QUERY_SECONDS) -> None:
    deadline = time.monotonic() + seconds
    while graph.read(UNFINISHED_INDEXES):
        if time.monotonic() > deadline:
            raise KeystoneError("The search index is still being built. Try again in a minute.")
        time.sleep(0.02)
