"""Who knows a module, a folder or a topic, and how safe that is."""

from typing import Annotated

from pydantic import Field

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.dependencies import dependents_of
from keystone_graph.analysis.files import knowers_of_files, one_path_meant
from keystone_graph.analysis.knowledge import agent_work, holdings, knowers
from keystone_graph.analysis.lookup import Area, Unknown, match_areas, near_modules
from keystone_graph.analysis.risk import DIGITS, Status, bus_factor, is_watched, status_of
from keystone_graph.analysis.risk_scan import RiskScan, scan_risks
from keystone_graph.analysis.search import knowers_of_topic
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.paths import module_id
from keystone_graph.base.results import AgentWork, Data, Evidence, Holding, ModuleMark, Nothing
from keystone_graph.base.settings import DAY
from keystone_graph.db.build_info import DECAY, decay_of
from keystone_graph.db.database import Row
from keystone_graph.db.query import Query
from keystone_graph.tools.catalog.declaration import (
    Args,
    Job,
    Limit,
    RepoFilter,
    Slot,
    tool,
)

LISTED_HOLDERS = 10
MODULE_HOLDERS = 3
LISTED_RISKS = 3

AREA_SIZE = Query(
    "area_size",
    "How many changes touch some modules; one that touches several counts once.",
    """
    UNWIND $modules AS id MATCH (:Module {id: id})<-[:TOUCHES]-(pr:PR)
    WITH DISTINCT pr
    RETURN count(pr) AS changes, count(CASE WHEN pr.at >= $since THEN 1 END) AS recent
    """,
)
AREA_KNOWERS = Query(
    "area_knowers",
    "What each person knows of some modules together, with evidence from the one they know best.",
    f"""
    UNWIND $modules AS id MATCH (m:Module {{id: id}})<-[k:KNOWS]-(p)
    WITH p, k, m, k.score * {DECAY} AS score
    WITH p, k, score ORDER BY k.live = 0, score DESC, m.id
    WITH p, sum(score) AS score, max(k.last) AS last, collect(k)[0] AS best
    RETURN p.id AS person, score, last, best.wrote AS wrote, best.read AS read, best.live AS live
    ORDER BY score DESC, person
    """,
)
AREA_COUNTS = Query(
    "area_counts",
    "How many changes to some modules each of some people wrote and reviewed.",
    """
    UNWIND $modules AS id MATCH (:Module {id: id})<-[:TOUCHES]-(pr)
    WITH DISTINCT pr MATCH (pr)<-[r:AUTHORED|REVIEWED]-(p)
    WITH p, count(r) AS changes, count(CASE type(r) WHEN 'AUTHORED' THEN 1 END) AS authored
    WHERE p.id IN $people
    RETURN p.id AS person, authored, changes - authored AS reviewed
    """,
)


class WhoArgs(Args):
    topic: Annotated[str, Slot.TOPIC]
    """A module, folder, file or repository; or a subject such as "retry logic"."""
    repo: RepoFilter = None
    limit: Limit = 25


class WhoKnows(Data):
    subject: str
    modules: list[str]
    """The modules that were summed. Empty for a topic."""
    people: list[Holding]
    total_people: int
    matched_changes: int | None = None
    """For a topic: how many changes were like it."""
    found_words: list[str] = Field(default_factory=list)
    """For a topic: its words that some change has. The answer is about these alone."""
    missing_words: list[str] = Field(default_factory=list)
    """For a topic: its words that no change has."""
    relied_on: list[Evidence] = Field(default_factory=list)
    """For a topic: the most important of those changes."""
    module_holders: list[Holding] = Field(default_factory=list)
    """For a file, or a folder inside a module: the largest holders of that whole module."""
    asked_for: str | None = None
    """A file or folder that has no counted history of its own, so that this is of its module."""
    agents: AgentWork | None = None


@tool("who {topic} [in {repo}]", job=Job.CODE)
def who_knows(context: Context, args: WhoArgs) -> WhoKnows:
    """Who knows a module, folder, file or topic, with each person's share."""
    snapshot, scope = context.snapshot, context.scope(args.repo)
    repo = scope.repo
    asked = args.topic.removeprefix("the ")
    asked = f"{repo}:{asked}" if repo and ":" not in asked else asked
    areas = match_areas(snapshot.directory, asked)
    if inside := [area for area in areas if any(module.id in scope for module in area.modules)]:
        area = inside[0] if len(inside) == 1 else context.area(asked)
        return _who_knows_area(snapshot, area, args.limit)
    is_path = any(mark in args.topic for mark in "/:") and " " not in args.topic
    topic = None if is_path else knowers_of_topic(snapshot, args.topic, scope)
    if topic is None:
        raise Unknown("module", args.topic, near_modules(snapshot.directory, args.topic))
    return WhoKnows(
        subject=args.topic,
        modules=[],
        people=holdings(snapshot, topic.rows[: args.limit]),
        total_people=len(topic.rows),
        matched_changes=topic.matched,
        found_words=topic.found_words,
        missing_words=topic.missing_words,
        relied_on=topic.weightiest,
    )


def _who_knows_area(snapshot: Snapshot, area: Area, limit: int) -> WhoKnows:
    rows, ids = _summed(snapshot, area), [module.id for module in area.modules]
    meant = one_path_meant(snapshot, area) if area.part else {}
    paths = [module_id(area.modules[0].repo, path) for path in meant]
    own = knowers_of_files(snapshot, paths[0], *meant.values()) if paths else []
    if own:
        return WhoKnows(
            subject=paths[0],
            modules=ids,
            people=holdings(snapshot, own[:limit]),
            total_people=len(own),
            module_holders=holdings(snapshot, rows[:MODULE_HOLDERS]),
        )
    return WhoKnows(
        subject=area.name,
        modules=ids,
        people=_area_holdings(snapshot, area, rows[:limit]),
        total_people=len(rows),
        asked_for=area.part,
        agents=agent_work(snapshot, area.modules),
    )


class ModuleRiskArgs(Args):
    module: Annotated[str, Slot.MODULE]
    """A module, folder, file or repository."""


class ModuleRisk(Data):
    module: str
    modules: list[str]
    """The modules that were summed."""
    status: Status
    retained: float
    bus_factor: int | None
    """The fewest people who hold half, also counting those who are no longer active."""
    active_bus_factor: int | None
    """The fewest who hold half of what active people hold."""
    watched: bool
    """False for tests, docs and modules with few changes, which risk scans leave out."""
    changes: int
    recent_changes: int
    dependents: int
    documents: int
    holders: list[Holding]
    total_people: int
    dormant: bool
    mark: ModuleMark
    agents: AgentWork | None
    asked_for: str | None
    """The file or folder that was named, if this is of the module around it."""
    parts: RiskScan | None
    """For several modules: how each stands. `status` is then that of the worst."""


@tool("risk {module}", job=Job.RISK)
def module_risk(context: Context, args: ModuleRiskArgs) -> ModuleRisk | Nothing:
    """How safe one module is: its holders, its bus factor and what active people retain."""
    snapshot, area = context.snapshot, context.area(args.module)
    rows = _summed(snapshot, area)
    if not any(module.total for module in area.modules):
        return Nothing(
            reason=f"No counted change touches {area.name}, so I cannot tell who knows it."
        )
    active = [row["share"] for row in rows if snapshot.is_active(row["person"])]
    retained = min(1.0, round(sum(active), DIGITS))
    ids = [module.id for module in area.modules]
    (size,) = snapshot.facts.read(
        AREA_SIZE, modules=ids, since=snapshot.build.as_of - snapshot.rules.pace_days * DAY
    )
    status = status_of(retained, active, snapshot.rules)
    parts = scan_risks(snapshot, area.modules, None, LISTED_RISKS) if len(ids) > 1 else None
    return ModuleRisk(
        module=area.name,
        modules=ids,
        status=(parts and parts.tally.worst) or status,
        retained=retained,
        bus_factor=bus_factor(row["share"] for row in rows),
        active_bus_factor=bus_factor(active),
        watched=any(is_watched(module, snapshot.rules) for module in area.modules),
        changes=size["changes"],
        recent_changes=size["recent"],
        dependents=len(dependents_of(snapshot, ids, hops=1)),
        documents=sum(module.documents for module in area.modules),
        holders=_area_holdings(snapshot, area, rows[:LISTED_HOLDERS]),
        total_people=len(rows),
        dormant=area.modules[0].dormant,
        mark=area.modules[0].mark if len({one.mark for one in area.modules}) == 1 else "normal",
        agents=agent_work(snapshot, area.modules),
        asked_for=area.part,
        parts=parts,
    )


def _summed(snapshot: Snapshot, area: Area) -> list[Row]:
    """One row a person, largest first."""
    ids = [module.id for module in area.modules]
    if len(ids) == 1:
        return knowers(snapshot, ids)
    rows = snapshot.facts.read(AREA_KNOWERS, modules=ids, **decay_of(snapshot.build))
    total = sum(module.total for module in area.modules)
    return [row | {"module": area.name, "share": row["score"] / total} for row in rows]


def _area_holdings(snapshot: Snapshot, area: Area, rows: list[Row]) -> list[Holding]:
    if len(area.modules) > 1:
        people, modules = [row["person"] for row in rows], [module.id for module in area.modules]
        counted = snapshot.facts.read(AREA_COUNTS, people=people, modules=modules)
        counts = {row["person"]: row for row in counted}
        rows = [row | counts[row["person"]] for row in rows]
    return holdings(snapshot, rows)
