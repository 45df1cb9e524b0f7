"""Graphs that live only while they are worked on: a sync's staging graph, a plan's fork."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from keystone_graph.base.errors import DatabaseDown
from keystone_graph.db.database import LONG_QUERY_SECONDS, Database, Graph
from keystone_graph.db.holds import unheld
from keystone_graph.db.lease import Lease

_MARK = "}:scratch:"


@contextmanager
def scratch_graph(beside: Graph) -> Iterator[Graph]:
    # The braces give it the live graph's slot in a cluster, which RENAME needs.
    name = f"{{{beside.name}{_MARK}{uuid.uuid4().hex}"
    graph = beside.database.graph(name, LONG_QUERY_SECONDS)
    with Lease(beside.database, name).held():
        try:
            yield graph
        finally:
            with suppress(DatabaseDown):  # the next sweep takes it
                graph.delete()


def swap_in(scratch: Graph, live: Graph) -> None:
    """A reader sees the old graph or the new one, also across a crash."""
    with unheld(live):
        live.database.command("RENAME", scratch.name, live.name, long_timeout=True)


def delete_abandoned_graphs(database: Database) -> None:
    """Deletes the scratch graphs of processes that died."""
    for name in database.graph_names():
        if _MARK in name and Lease(database, name).is_free():
            database.graph(name).delete()
