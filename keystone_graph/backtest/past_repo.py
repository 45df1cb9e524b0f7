"""One repository as it stood on some day, with a row for each change that counts."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct

from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.settings import Rules
from keystone_graph.db.build_info import BuildInfo, write_build
from keystone_graph.db.columns import Column, Ints, largest, lists, order_by, taken, where
from keystone_graph.db.database import Graph
from keystone_graph.db.parts import GraphPart
from keystone_graph.db.writers import loading
from keystone_graph.ingest.builder.credit import Credit, credit_changes
from keystone_graph.ingest.builder.current import Current
from keystone_graph.ingest.builder.facts import RepoFacts
from keystone_graph.ingest.builder.knowledge import Knowledge
from keystone_graph.ingest.builder.layout import ModuleFact
from keystone_graph.ingest.builder.people import People
from keystone_graph.ingest.builder.repo_rows import NamedRepo, write_repo
from keystone_graph.ingest.builder.summary import summarise
from keystone_graph.memory.org import Org
from keystone_graph.reports.scratch_org import scratch_org


class Touch(NamedTuple):
    module: int
    share: float
    live: float
    credit: float


class PastChange(Struct, gc=False):
    """People and modules are positions."""

    row: int  # in the history
    at: int
    label: str
    title: str
    files: list[str]
    authors: list[int]
    author_weight: float
    reviewers: list[int]
    touches: list[Touch]


@dataclass
class PastRepo:
    name: str
    as_of: int
    facts: RepoFacts
    people: People
    rules: Rules

    @property
    def modules(self) -> Sequence[ModuleFact]:
        return self.facts.layout.modules

    @cached_property
    def credit(self) -> Credit:
        return credit_changes(
            self.facts, [*map(self.people.signer, self.facts.history.signatures)], self.rules
        )

    @cached_property
    def last_seen(self) -> list[int]:
        """By person."""
        parts = self.credit.all_contributions
        return list(largest(parts.person, len(self.people.all), parts.seen).tolist())

    @cached_property
    def files(self) -> dict[str, int]:
        """The module of each file that counts."""
        module = self.facts.layout.module
        return {path: int(module[row]) for path, row in self.facts.places.counted_files().items()}

    @cached_property
    def changes(self) -> list[PastChange]:
        """Newest first."""
        history, credit = self.facts.history, self.credit
        rows = np.flatnonzero(credit.counts)
        rows = rows[order_by(history.changes.at[rows])[::-1]]

        def each(change: Ints, column: Column) -> list[Any]:
            return lists(change, history.size, column).values(rows)

        wrote, read = (
            where(credit.contributions, credit.contributions.authored == own)
            for own in (True, False)
        )
        weight, touches = np.zeros(history.size), credit.touches
        weight[wrote.change] = wrote.weight
        touched = [touches.module, touches.share, touches.live, credit.credit]
        by_change = zip(*(each(touches.change, column) for column in touched), strict=True)
        columns = (
            rows.tolist(),
            history.changes.at[rows].tolist(),
            history.changes.label.values(rows),
            history.changes.title.values(rows),
            each(credit.changed.change, taken(self.facts.places.path, credit.changed.file)),
            each(wrote.change, wrote.person),
            weight[rows].tolist(),
            each(read.change, read.person),
            [[*map(Touch, *own)] for own in by_change],
        )
        return [*map(PastChange, *columns)]

    @contextmanager
    def asked(self, like: Org, really: "PastRepo | None" = None) -> Iterator[Snapshot]:
        """In a graph that is thrown away, where a person's node is their position.

        `really` says who was at work, if this past has work that was made up.
        """
        with scratch_org(like) as org:
            write_build(org.facts, self._load(org.facts, really))
            yield Snapshot(org)

    def _load(self, graph: Graph, really: "PastRepo | None") -> BuildInfo:
        """By the steps of a sync."""
        with loading(graph) as writer:
            shared = GraphPart(writer)
            nodes = self.people.write(shared)
            named = NamedRepo(self.name, self.name)
            rows = write_repo(
                GraphPart(writer), named, self.facts, self.people, nodes, self.rules, self.as_of
            )
            summary = summarise(rows, nodes, self.as_of)
            if really:
                real = replace(rows, knowledge=Knowledge(really.facts, really.credit, self.rules))
                at_work = summarise(real, nodes, self.as_of)
                summary.seen, summary.parts = at_work.seen, at_work.parts
            current = Current([summary], self.people, nodes, self.as_of, self.rules)
            return current.write(shared, np.ones(len(self.modules)))
