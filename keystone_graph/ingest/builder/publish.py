"""Brings the live graph up to date in one step: by one query, or if much changed by a swap."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

from keystone_graph.base.errors import KeystoneError
from keystone_graph.db.build_info import SET_BUILD, BuildInfo, build_properties, write_build
from keystone_graph.db.columns import digest_of
from keystone_graph.db.database import LONG_QUERY_SECONDS, Graph
from keystone_graph.db.holds import unheld
from keystone_graph.db.scratch import scratch_graph, swap_in
from keystone_graph.db.writers import GraphWriter, NeedsWholeLoad, create_indexes, loading
from keystone_graph.ingest.builder.graph import GraphBuild
from keystone_graph.ingest.builder.people import WhoIsWho
from keystone_graph.ingest.builder.repo_input import EarlyHistories, RepoFault, RepoInput
from keystone_graph.ingest.builder.state import ROWS_VERSION, State, load_state
from keystone_graph.ingest.on_call import cached_rotas
from keystone_graph.ingest.pages import pages_revision
from keystone_graph.ingest.repos.cache import RepoCache
from keystone_graph.memory.erasure import erased_keys, erasures
from keystone_graph.memory.marks import all_marks, changes_identities
from keystone_graph.memory.org import Org

TAKEN_OVER = "Another sync took over, so this one changed nothing."
_UNLESS_TAKEN_OVER = "MATCH (b:Build) WHERE b.revision = $expected"


@dataclass
class Publisher:
    org: Org
    caches: Mapping[str, RepoCache]  # by key
    pinned: date | None
    early: EarlyHistories = field(default_factory=EarlyHistories)

    @cached_property
    def repos(self) -> list[RepoInput]:
        by_name = sorted(self.caches.items(), key=lambda item: item[1].name)
        return [RepoInput(self.org, key, cached, self.early) for key, cached in by_name]

    @property
    def failures(self) -> list[str]:
        return [repo.failure for repo in self.repos if repo.failure]

    @cached_property
    def inputs(self) -> str:
        """Equal digests mean equal graphs, so there is nothing to build."""
        return digest_of(
            ROWS_VERSION,
            self.org.settings.model_dump(mode="json"),
            self._said.erasures,
            self._said.marks,
            pages_revision(self.org),
            cached_rotas(self.org),
            self._said.fingerprint(""),  # changes when a restore brings another salt
            [(repo.named, repo.digest) for repo in self.repos],
        )

    @cached_property
    def _said(self) -> WhoIsWho:
        marks = [*filter(changes_identities, all_marks(self.org))]
        org = self.org
        return WhoIsWho(org.fingerprinter(), marks, erasures(org.memory), erased_keys(org))

    def publish(self, previous: BuildInfo | None, finish: Callable[[BuildInfo], None]) -> BuildInfo:
        """`finish` may complete the build's record, or raise, just before the graph changes.

        A repository's fault begins the rows again; the facts that were read are kept.
        """
        state = load_state(self.org.folder, previous.revision) if previous else None
        while True:
            try:
                return self._update(state, finish) if state else self._replace(finish)
            except NeedsWholeLoad:
                state = None
            except RepoFault:
                continue

    def load_into(self, empty: Graph) -> BuildInfo:
        """For a graph that is thrown away."""
        while True:
            with suppress(RepoFault), loading(empty) as writer:
                return self._build(writer, State()).write()
            empty.delete()

    def _update(self, state: State, finish: Callable[[BuildInfo], None]) -> BuildInfo:
        live = self.org.database.graph(self.org.facts.name, LONG_QUERY_SECONDS)
        graph = self._build(GraphWriter(live), state)
        build = graph.write()
        self._prepare(graph, build, finish)
        record = {"expected": state.revision, **build_properties(build)}
        with unheld(live):
            if not graph.writer.commit(_UNLESS_TAKEN_OVER, SET_BUILD, **record):
                raise KeystoneError(TAKEN_OVER)
        return build

    def _replace(self, finish: Callable[[BuildInfo], None]) -> BuildInfo:
        with scratch_graph(self.org.facts) as staging:
            with loading(staging) as writer:
                graph = self._build(writer, State())
                build = graph.write()
            self._prepare(graph, build, finish)
            write_build(staging, build)
            create_indexes(staging)  # last, since filling them holds up any write
            swap_in(staging, self.org.facts)
        return build

    def _build(self, writer: GraphWriter, state: State) -> GraphBuild:
        return GraphBuild(self.org, self.repos, self._said, self.pinned, writer, state)

    def _prepare(
        self, graph: GraphBuild, build: BuildInfo, finish: Callable[[BuildInfo], None]
    ) -> None:
        # After a fault it matches no inputs, so that the next sync tries again.
        build.inputs = build.revision if self.failures else self.inputs
        graph.save()
        finish(build)
