"""Works out who could step in for a module when that is first asked, and what put them there.

Each day changes every candidate's score, so a sync stores none.
"""

import threading
from collections.abc import Collection
from functools import cached_property
from typing import Literal

import msgspec

from keystone_graph.analysis.ranking.activity import (
    PersonActivity,
    read_activity,
    read_people,
    read_ties,
)
from keystone_graph.analysis.ranking.features import FeatureIndex, Features, Tie
from keystone_graph.analysis.ranking.model import Ranked, rank, shipped_weights
from keystone_graph.base.paths import split_module_id
from keystone_graph.db.build_info import BuildInfo
from keystone_graph.db.database import Graph
from keystone_graph.db.query import Query

STORED_CANDIDATES = Query(
    "covers",
    "The best-placed people for some modules, in a graph of a release that stored them.",
    "UNWIND $modules AS id MATCH (m:Module {id: id}) RETURN id, coalesce(m.cover, '[]') AS cover",
)


class Placing(msgspec.Struct, array_like=True, gc=False):
    person: str
    fit: float
    months: int  # of the last twelve, in which they worked in the module
    tie: Tie | Literal["here"]  # which work counted most
    via: str | None  # the other module in which that work lies


class Ranking:
    """Of one build, for all who ask."""

    def __init__(self, graph: Graph, build: BuildInfo) -> None:
        self._graph, self._build = graph, build
        self._lock = threading.Lock()
        self._repos: dict[str, FeatureIndex] = {}
        self._positions: dict[str, int] = {}  # of modules, in their repository
        self._ranked: dict[str, list[Placing]] = {}

    def of(self, modules: Collection[str]) -> dict[str, list[Placing]]:
        """Best first. The modules must exist."""
        if wanted := [module for module in modules if module not in self._ranked]:
            with self._lock:
                self._ranked |= self._rank(wanted) if self._build.has_epochs else self._read(wanted)
        return {module: self._ranked[module] for module in modules}

    def _rank(self, ids: Collection[str]) -> dict[str, list[Placing]]:
        places = {id_: (self._index(split_module_id(id_)[0]), self._positions[id_]) for id_ in ids}
        modules = {id_: index.activity.modules[at] for id_, (index, at) in places.items()}
        read_ties(self._graph, self._build, modules, self._positions)
        weights = shipped_weights()
        return {
            id_: [_placing(index, at, one, weights) for one in rank(index, at, weights)]
            for id_, (index, at) in places.items()
        }

    def _index(self, repo: str) -> FeatureIndex:
        if repo not in self._repos:
            activity = read_activity(self._graph, self._build, repo, self._people)
            self._positions.update((module.id, at) for at, module in activity.modules.items())
            self._repos[repo] = FeatureIndex(activity)
        return self._repos[repo]

    @cached_property
    def _people(self) -> dict[int, PersonActivity]:
        return read_people(self._graph, self._build)

    def _read(self, modules: Collection[str]) -> dict[str, list[Placing]]:
        rows = self._graph.read(STORED_CANDIDATES, modules=modules)
        return {row["id"]: msgspec.json.decode(row["cover"], type=list[Placing]) for row in rows}


def _placing(index: FeatureIndex, module: int, one: Ranked, weights: Features) -> Placing:
    own, activity = one.features, index.activity
    here = (
        weights.knowledge * own.knowledge + weights.months * own.months + weights.focus * own.focus
    )
    co_changing, beside = weights.co_changing * own.co_changing, weights.beside * own.beside
    person, months = activity.people[one.person].id, activity.modules[module].months
    placing = Placing(person, float(f"{one.fit:.4g}"), months.get(one.person, 0), "here", None)
    if not own.knowledge or here < max(co_changing, beside):
        placing.tie = (
            "co_changing" if co_changing > beside else "beside" if beside else "repository"
        )
        placing.via = activity.modules[index.via(one.person, module, placing.tie)].id
    return placing
