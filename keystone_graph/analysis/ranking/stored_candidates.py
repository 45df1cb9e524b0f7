"""Stores on each module who could step in for it, and what put them there."""

from collections.abc import Mapping
from typing import Literal

import msgspec

from keystone_graph.analysis.ranking.activity import Activity
from keystone_graph.analysis.ranking.features import FeatureIndex, Features, Tie
from keystone_graph.analysis.ranking.model import Ranked, rank, shipped_weights
from keystone_graph.db.database import Graph
from keystone_graph.db.query import Query

# One property a module: an edge for each candidate would take longer to write than to work out.
STORE_CANDIDATES = Query(
    "derive_cover",
    "Stores each module's best-placed active people.",
    "MATCH (m:Module) SET m.cover = $covers[id(m) - $first]",
)


class StoredCandidate(msgspec.Struct, array_like=True, gc=False):
    person: str
    fit: float
    months: int  # of the last twelve, in which they worked in the module
    tie: Tie | Literal["here"]  # which work counted most
    via: str | None  # the other module in which that work lies


def compute_candidates(activity: Activity) -> dict[int, str]:
    """As they are stored, by the module's node."""
    index, weights = FeatureIndex(activity), shipped_weights()
    return {
        module: msgspec.json.encode(
            [_stored(activity, index, module, one, weights) for one in rank(index, module, weights)]
        ).decode()
        for module in activity.modules
    }


def store_candidates(graph: Graph, covers: Mapping[int, str]) -> None:
    if covers:
        nodes = range(min(covers), max(covers) + 1)
        graph.write(STORE_CANDIDATES, covers=[*map(covers.get, nodes)], first=nodes.start)


def read_candidates(stored: str) -> list[StoredCandidate]:
    """Best first."""
    return msgspec.json.decode(stored, type=list[StoredCandidate])


def _stored(
    activity: Activity, index: FeatureIndex, module: int, one: Ranked, weights: Features
) -> StoredCandidate:
    own = one.features
    here = (
        weights.knowledge * own.knowledge + weights.months * own.months + weights.focus * own.focus
    )
    co_changing, beside = weights.co_changing * own.co_changing, weights.beside * own.beside
    person, months = activity.people[one.person].id, activity.modules[module].months
    stored = StoredCandidate(
        person, float(f"{one.fit:.4g}"), months.get(one.person, 0), "here", None
    )
    if not own.knowledge or here < max(co_changing, beside):
        stored.tie = "co_changing" if co_changing > beside else "beside" if beside else "repository"
        stored.via = activity.modules[index.via(one.person, module, stored.tie)].id
    return stored
