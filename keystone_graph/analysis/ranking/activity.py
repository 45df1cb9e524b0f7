"""What the ranking reads from the graph. A person is their node, and a module its position."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

import msgspec

from keystone_graph.base.paths import split_module_id
from keystone_graph.base.settings import DAY
from keystone_graph.db.build_info import DECAY, BuildInfo, decay_of
from keystone_graph.db.database import Graph
from keystone_graph.db.query import Query

MONTHS = 12
YEAR = 365 * DAY
RECENT_HALF_LIFE = 90.0 * DAY
PACE_HALF_LIFE = 30.0 * DAY

PEOPLE = Query(
    "ranking_people",
    "The people who can be ranked, with their sums as of their own last change.",
    """
    MATCH (p:Person {active: true})
    RETURN collect([id(p), p.id, p.last, p.known, p.recent, p.pace]) AS people
    """,
)
RECENT_LOGS = Query(
    "ranking_recent_logs",
    "What was done lately in each module of one repository.",
    """
    MATCH (:Repo {name: $repo})<-[:IN]-(m)
    RETURN collect(m.id) AS modules,
           collect(CASE WHEN m.last > $since THEN m.recent_log ELSE '' END) AS work
    """,
)
TIES = Query(
    "ranking_ties",
    "What active people know of some modules, and the modules that change with each.",
    f"""
    UNWIND $modules AS id MATCH (m:Module {{id: id}})
    WITH m OPTIONAL MATCH (m)-[c:CO_CHANGES]->(near)
    WITH m, collect(near.id) AS near, collect(c.weight) AS weights
    OPTIONAL MATCH (m)<-[k:KNOWS]-(p) WHERE p.active
    WITH m, near, weights, collect(id(p)) AS people, collect(k.score) AS scores
    RETURN m.id AS id, m.total AS total, {DECAY} AS decay, near, weights, people, scores
    """,
)

_decode = msgspec.json.Decoder(tuple[list[int], list[int], list[float], list[bool]]).decode


@dataclass
class PersonActivity:
    id: str
    days_since: float  # their last change
    pace: float  # the knowledge that they gained anywhere, at a half-life of a month
    known: float  # in all modules
    recent: float  # the same


@dataclass
class ModuleActivity:
    """All but `near` are by person, and leave out those who are inactive."""

    id: str
    recent: dict[int, float] = field(default_factory=dict)  # work at a half-life of 90 days
    months: dict[int, int] = field(default_factory=dict)
    # These are read only for the modules that are ranked.
    total: float = 0  # everyone's knowledge of it
    near: dict[int, float] = field(default_factory=dict)  # what changes with it, and how much
    known: dict[int, float] = field(default_factory=dict)


@dataclass
class Activity:
    """Of one repository."""

    people: Mapping[int, PersonActivity]
    modules: dict[int, ModuleActivity]
    usual_pace: float  # for each unit of knowledge, after one half-life of even work


def read_people(graph: Graph, build: BuildInfo) -> dict[int, PersonActivity]:
    return {
        node: PersonActivity(
            id_,
            max(0, age) / DAY,
            pace * 0.5 ** (age / PACE_HALF_LIFE),
            known * 0.5 ** (age / build.half_life),
            recent * 0.5 ** (age / RECENT_HALF_LIFE),
        )
        for row in graph.read(PEOPLE)
        for node, id_, last, known, recent, pace in row["people"]
        for age in [build.as_of - last]
    }


def read_activity(
    graph: Graph, build: BuildInfo, repo: str, people: Mapping[int, PersonActivity]
) -> Activity:
    (row,) = graph.read(RECENT_LOGS, repo=repo, since=build.as_of - YEAR)
    work = dict(zip(row["modules"], row["work"], strict=True))
    modules = dict(enumerate(map(ModuleActivity, sorted(work, key=split_module_id))))
    for module in (one for one in modules.values() if work[one.id]):
        recent, months = module.recent, defaultdict[int, set[int]](set)
        for at, person, gain, is_live in zip(*_decode(work[module.id]), strict=True):
            if person in people and 0 <= (age := build.as_of - at) < YEAR:
                recent[person] = recent.get(person, 0) + gain * 0.5 ** (age / RECENT_HALF_LIFE)
                if is_live:
                    months[person].add(age * MONTHS // YEAR)
        module.months = {person: len(own) for person, own in months.items()}
    return Activity(people, modules, 2 * PACE_HALF_LIFE / build.half_life)


def read_ties(
    graph: Graph,
    build: BuildInfo,
    modules: Mapping[str, ModuleActivity],
    positions: Mapping[str, int],
) -> None:
    """Fills in the rest of some modules."""
    for row in graph.read(TIES, modules=[*modules], **decay_of(build)):
        module, decay = modules[row["id"]], row["decay"]
        near = zip(map(positions.__getitem__, row["near"]), row["weights"], strict=True)
        known = zip(row["people"], row["scores"], strict=True)
        module.total = row["total"] * decay
        module.near = {at: weight * decay for at, weight in sorted(near)}
        module.known = {person: score * decay for person, score in known}
