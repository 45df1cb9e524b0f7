"""Reads who knows what, and the changes that show it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Literal

from keystone_graph.analysis.directory import Module
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.dates import day_of
from keystone_graph.base.results import AgentWork, Evidence, Holding, Named
from keystone_graph.db.database import Row
from keystone_graph.db.query import Query

EVIDENCE_EACH = 3
NOTABLE_AGENT_SHARE = 0.1

Part = Literal["authored", "reviewed"]

_EDGE = """
    RETURN p.id AS person, m.id AS module, k.share AS share,
           k.authored AS authored, k.reviewed AS reviewed, k.last AS last,
           k.wrote AS wrote, k.read AS read, k.live AS live
    """
KNOWN_BY = Query(
    "known_by",
    "What some people know, from a least share up.",
    """
    UNWIND $people AS id MATCH (p:Person {id: id})-[k:KNOWS]->(m:Module) WHERE k.share >= $least"""
    + _EDGE,
)
KNOWERS = Query(
    "knowers",
    "Everyone who knows any of some modules.",
    """
    UNWIND $modules AS id MATCH (m:Module {id: id})<-[k:KNOWS]-(p:Person)"""
    + _EDGE,
)
KNOWN_PAIRS = Query(
    "known_pairs",
    "What one person knows of one module, for several such pairs.",
    """
    UNWIND $pairs AS pair
    MATCH (p:Person {id: pair[0]}) MATCH (m:Module {id: pair[1]})
    WITH p, m MATCH (p)-[k:KNOWS]->(m)"""
    + _EDGE,
)
CHANGES = Query(
    "changes_by_node",
    "The changes that KNOWS edges point to.",
    """
    UNWIND $nodes AS node MATCH (pr) WHERE id(pr) = node
    RETURN node, pr.id AS id, pr.title AS title, pr.url AS url, pr.at AS at
    """,
)


def known_by(snapshot: Snapshot, people: Collection[str], least: float = 0) -> list[Row]:
    return snapshot.facts.read(KNOWN_BY, people=people, least=least) if people else []


def known_pairs(snapshot: Snapshot, pairs: Collection[tuple[str, str]]) -> list[Row]:
    """Each pair is a person and a module."""
    return snapshot.facts.read(KNOWN_PAIRS, pairs=pairs) if pairs else []


def knowers(snapshot: Snapshot, modules: Collection[str]) -> list[Row]:
    """Largest first."""
    rows = snapshot.facts.read(KNOWERS, modules=modules)
    for row in rows:
        row["score"] = row["share"] * snapshot.directory.modules[row["module"]].total
    return sorted(rows, key=lambda row: (-row["score"], row["person"]))


def named(snapshot: Snapshot, person: str) -> Named:
    """Someone whom only memory still knows goes by their id."""
    is_known = person in snapshot.directory.people
    return Named(person=person, name=snapshot.directory.name_of(person) if is_known else person)


def evidence_of(row: Row, role: Part | None = None) -> Evidence:
    """From a row with a change's `id`, `title`, `url` and `at`."""
    return Evidence(
        id=row["id"], title=row["title"], url=row["url"], day=day_of(row["at"]), role=role
    )


def holdings(snapshot: Snapshot, rows: Sequence[Row]) -> list[Holding]:
    """Turns rows shaped like those of `knowers` into holdings, with their evidence."""
    cited = [_cited(row) for row in rows]
    nodes = sorted({node for pairs in cited for node, _ in pairs})
    changes = (
        {row["node"]: row for row in snapshot.facts.read(CHANGES, nodes=nodes)} if nodes else {}
    )
    return [
        Holding(
            person=row["person"],
            name=snapshot.directory.name_of(row["person"]),
            module=row["module"],
            share=row["share"],
            authored=row["authored"],
            reviewed=row["reviewed"],
            last=row["last"] and day_of(row["last"]),
            active=snapshot.is_active(row["person"]),
            standing=snapshot.directory.people[row["person"]].standing,
            leaves_on=snapshot.announced_last_day(row["person"]),
            minor=row.get("live") == 0,
            evidence=[evidence_of(changes[node], role) for node, role in pairs],
        )
        for row, pairs in zip(rows, cited, strict=True)
    ]


def sum_by_person(
    snapshot: Snapshot, subject: str, changes: Iterable[tuple[Row, float]]
) -> list[Row]:
    """Rows like those of `knowers`, from changes with their `people`, and what each counts."""
    as_of, half_life = snapshot.build.as_of, snapshot.rules.half_life
    decayed = [(row, part * 0.5 ** ((as_of - row["at"]) / half_life)) for row, part in changes]
    people: dict[str, Row] = defaultdict(lambda: {"score": 0.0, "last": 0, "wrote": [], "read": []})
    parts = [
        (weight * part, change, person, authored)
        for change, part in decayed
        for person, weight, authored in change["people"]
    ]
    for score, change, person, authored in sorted(parts, key=lambda one: (-one[0], one[1]["id"])):
        row = people[person]
        row["score"] += score
        row["last"] = max(row["last"], change["at"])
        row["wrote" if authored else "read"].append(change["node"])
    total = sum(row["score"] for row in people.values())
    for person, row in people.items():
        row.update(person=person, module=subject, share=row["score"] / (total or 1))
        row.update(authored=len(row["wrote"]), reviewed=len(row["read"]))
        row.update(wrote=row["wrote"][:EVIDENCE_EACH], read=row["read"][:EVIDENCE_EACH])
    known = (row for row in people.values() if row["score"])
    return sorted(known, key=lambda row: (-row["share"], row["person"]))


def agent_work(snapshot: Snapshot, modules: Sequence[Module]) -> AgentWork | None:
    """Over some modules together. None where it is too little to mention."""
    work = sum(module.work for module in modules) or 1
    share = sum(module.by_agents * module.work for module in modules) / work
    if share < NOTABLE_AGENT_SHARE:
        return None
    most = max(modules, key=lambda module: module.by_agents * module.work)
    return AgentWork(
        share=share,
        alone=sum(module.by_agents_alone * module.work for module in modules) / work,
        evidence=[*map(evidence_of, snapshot.facts.read(CHANGES, nodes=most.agent_changes))],
    )


def shares_by_module(rows: Iterable[Row]) -> dict[str, dict[str, float]]:
    shares: dict[str, dict[str, float]] = {}
    for row in rows:
        shares.setdefault(row["module"], {})[row["person"]] = row["share"]
    return shares


def _cited(row: Row) -> list[tuple[int, Part]]:
    """Their most important own changes, and a review if they have one."""
    wrote = row["wrote"][: EVIDENCE_EACH - bool(row["read"])]
    parts: dict[Part, list[int]] = {"authored": wrote, "reviewed": row["read"]}
    return [(node, part) for part, nodes in parts.items() for node in nodes][:EVIDENCE_EACH]
