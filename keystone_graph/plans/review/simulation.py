"""Tries a plan out in a scratch graph: the modules' real facts, plus the planned PRs."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.db.build_info import DECAY
from keystone_graph.db.bulk import BulkLoader
from keystone_graph.db.query import Query
from keystone_graph.db.scratch import scratch_graph
from keystone_graph.plans.review.forecast import Batch

_NOBODY = ""  # holds what no person wrote or reviewed
_LEARNING = "\n"

HISTORY = Query(
    "module_history",
    "What each person knows of some modules, as of today.",
    f"""
    UNWIND $modules AS id MATCH (m:Module {{id: id}})<-[k:KNOWS]-(p:Person)
    RETURN m.id AS module, collect([p.id, k.score * {DECAY}]) AS people
    """,
)
HELD = Query(
    "held_in_fork",
    "What those who stay hold of each module of a fork, from its changes.",
    """
    MATCH (p:Person)-[r:AUTHORED|REVIEWED]->(pr:PR)-[t:TOUCHES]->(m:Module)
    WITH m, p, sum(r.weight * t.credit * 0.5 ^ (($as_of - pr.at) / $half_life)) AS score
    ORDER BY score DESC, p.id
    WITH m, sum(score) AS total,
         collect(CASE WHEN p.active AND score > 0 THEN [p.id, score] END) AS staying
    RETURN m.id AS module, [one IN staying | one[0]] AS holders,
           [one IN staying | one[1] / total] AS shares
    """,
)


@dataclass(frozen=True)
class Simulation:
    without: Collection[str]
    batches: list[Batch]
    weight: float  # what each planned PR earns in the module


@dataclass(frozen=True)
class SimulationResult:
    before: float
    after: float
    holders: list[str]
    shares: list[float]


@dataclass(frozen=True)
class _Change:
    module: str
    at: int
    share: float
    authors: Mapping[str, float]
    reviewers: Mapping[str, float]


def simulate(
    snapshot: Snapshot, simulations: Mapping[str, Simulation], merged: int, due: int
) -> dict[str, SimulationResult]:
    """Knowledge is a sum, so a module's whole history folds into one change with no loss.

    That keeps the fork small however long the history is.
    """
    if not simulations:
        return {}
    as_of, rules = snapshot.build.as_of, snapshot.rules
    rows = snapshot.facts.read(
        HISTORY, modules=list(simulations), as_of=as_of, half_life=rules.half_life
    )
    known = {row["module"]: dict(row["people"]) for row in rows}
    history = {
        module: known.get(module, {}) | {_NOBODY: snapshot.directory.modules[module].unheld}
        for module in simulations
    }

    def stays(module: str, person: str) -> bool:
        if person.endswith(_LEARNING):
            return True
        return (
            person != _NOBODY
            and snapshot.is_active(person)
            and person not in simulations[module].without
        )

    def learner(person: str) -> str:
        """Someone inactive whom a planner picked retains what they learn, but not their past."""
        return person if snapshot.is_active(person) else person + _LEARNING

    changes = [_Change(module, as_of, 1.0, history[module], {}) for module in simulations]
    for module, simulation in simulations.items():
        for batch in simulation.batches:
            authors = {learner(batch.author): 1.0} if batch.author else {}
            reviewers = dict.fromkeys(map(learner, batch.reviewers), rules.review_weight)
            changes += [_Change(module, merged, simulation.weight, authors, reviewers)] * batch.prs
    with scratch_graph(snapshot.facts) as fork:
        with BulkLoader(fork) as loader:
            _load(loader, changes, stays)
        held = fork.read(HELD, as_of=due, half_life=rules.half_life)
    return {
        module: SimulationResult(
            sum(weight for who, weight in history[module].items() if stays(module, who))
            / sum(history[module].values()),
            sum(row["shares"]),
            row["holders"],
            row["shares"],
        )
        for row in held
        for module in [row["module"]]
    }


def _load(bulk: BulkLoader, changes: Sequence[_Change], stays: Callable[[str, str], bool]) -> None:
    # A person has a node for each module, since one module's main holder can stay for another.
    roles = ((one.module, person) for one in changes for person in (*one.authors, *one.reviewers))
    people = {role: node for node, role in enumerate(dict.fromkeys(roles))}
    names = dict.fromkeys(change.module for change in changes)
    bulk.add_nodes("Person", ("id", "active"), ((who, stays(at, who)) for at, who in people))
    first = bulk.add_nodes("Module", ("id",), ((name,) for name in names))
    modules = {name: node for node, name in enumerate(names, first)}
    prs = list(enumerate(changes, bulk.add_nodes("PR", ("at",), ((one.at,) for one in changes))))
    bulk.add_edges(
        "TOUCHES",
        ("credit",),
        ((pr, modules[one.module], one.share) for pr, one in prs),
    )
    for kind, weights in (
        ("AUTHORED", [change.authors for change in changes]),
        ("REVIEWED", [change.reviewers for change in changes]),
    ):
        edges = (
            (people[one.module, person], pr, float(weight))
            for (pr, one), by_person in zip(prs, weights, strict=True)
            for person, weight in by_person.items()
        )
        bulk.add_edges(kind, ("weight",), edges)
