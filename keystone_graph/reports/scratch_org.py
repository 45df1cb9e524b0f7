"""An organisation whose graph is built for one question, and then thrown away."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from keystone_graph.db.database import Graph
from keystone_graph.db.scratch import scratch_graph
from keystone_graph.memory.migrations.run import migrate
from keystone_graph.memory.org import Org


@dataclass(kw_only=True)
class ScratchOrg(Org):
    graph: Graph
    remembered: Graph

    @property
    def facts(self) -> Graph:
        return self.graph

    @cached_property
    def memory(self) -> Graph:
        return self.remembered


@contextmanager
def scratch_org(like: Org, memory: Graph | None = None) -> Iterator[ScratchOrg]:
    """It has the settings of `like`, and remembers nothing unless it is given a memory to read."""
    with (
        TemporaryDirectory() as home,
        scratch_graph(like.facts) as graph,
        scratch_graph(like.facts) as blank,
    ):
        org = ScratchOrg(
            f"{like.name}+scratch",
            like.database,
            Path(home),
            like.settings,
            clock=like.clock,
            graph=graph,
            remembered=memory or blank,
        )
        if memory is None:
            migrate(org, blank, "A scratch graph")
        yield org
