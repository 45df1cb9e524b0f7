"""Groups of modules that change together, who holds each, and who bridges them."""

from collections import defaultdict

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.directory import Module
from keystone_graph.analysis.knowledge import named
from keystone_graph.analysis.risk import Retentions
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.analysis.structure import structure_of
from keystone_graph.base.results import Data, Model, Named, Nothing
from keystone_graph.db.build_info import DECAY, decay_of
from keystone_graph.db.query import Query
from keystone_graph.tools.catalog.declaration import Args, Job, Limit, RepoFilter, tool

REAL_PART = 0.1  # of a cluster, for someone to count as bridging it
LISTED = 5

CLUSTER_HOLDERS = Query(
    "cluster_holders",
    "The active people who know most of each of some groups of modules.",
    f"""
    UNWIND range(0, size($groups) - 1) AS group UNWIND $groups[group] AS id
    MATCH (m:Module {{id: id}})
    WITH group, m MATCH (m)<-[k:KNOWS]-(p) WHERE p.active AND NOT p.id IN $gone
    WITH group, p.id AS person, sum(k.score * {DECAY}) AS score
    ORDER BY score DESC, person
    RETURN group, collect([person, score])[0..10] AS holders
    """,
)


class MapArgs(Args):
    repo: RepoFilter = None
    limit: Limit = 12


class ClusterHolder(Named):
    share: float


class Cluster(Model):
    name: str
    """Its most important module."""
    modules: list[str]
    size: int
    at_risk: int
    """Modules that are orphaned or fragile, or have one main holder."""
    holders: list[ClusterHolder]


class Bridge(Named):
    clusters: list[str]


class KnowledgeMap(Data):
    repo: str | None
    clusters: list[Cluster]
    total: int
    bridges: list[Bridge]
    """People who hold a tenth or more of several of these clusters."""


@tool("map [in {repo}]", job=Job.CODE)
def knowledge_map(context: Context, args: MapArgs) -> KnowledgeMap | Nothing:
    """Clusters of modules that change together, who holds each, and who bridges them."""
    snapshot, retentions = context.snapshot, Retentions(context.snapshot)
    watched = retentions.watched(context.modules_in(context.scope(args.repo)))
    structure = structure_of(snapshot)
    members: dict[object, list[Module]] = defaultdict(list)
    for module in sorted(watched, key=lambda module: module.order):
        members[structure.cluster.get(module.id, module.id)].append(module)
    groups = sorted(members.values(), key=lambda group: -sum(module.weight for module in group))
    if not groups:
        return Nothing(reason="No code or CI module has enough changes to map yet.")
    listed = groups[: args.limit]
    held = _holders(snapshot, listed)
    clusters = [
        Cluster(
            name=group[0].id,
            modules=[module.id for module in group[:LISTED]],
            size=len(group),
            at_risk=sum(retentions.today(module).status != "healthy" for module in group),
            holders=held[at][:LISTED],
        )
        for at, group in enumerate(listed)
    ]
    bridged = defaultdict(list)
    for at, cluster in enumerate(clusters):
        for holder in held[at]:
            if holder.share >= REAL_PART:
                bridged[holder.person].append(cluster.name)
    spanning = sorted(
        (person for person, names in bridged.items() if len(names) > 1),
        key=lambda person: (-len(bridged[person]), -structure.broker.get(person, 0), person),
    )
    bridges = [
        Bridge(**vars(named(snapshot, one)), clusters=bridged[one]) for one in spanning[:LISTED]
    ]
    return KnowledgeMap(
        repo=context.scope(args.repo).name, clusters=clusters, total=len(groups), bridges=bridges
    )


def _holders(snapshot: Snapshot, groups: list[list[Module]]) -> list[list[ClusterHolder]]:
    ids = [[module.id for module in group] for group in groups]
    rows = snapshot.facts.read(
        CLUSTER_HOLDERS,
        groups=ids,
        gone=[*snapshot.gone, *snapshot.outsiders()],
        **decay_of(snapshot.build),
    )
    found = {row["group"]: row["holders"] for row in rows}
    totals = [sum(module.total for module in group) for group in groups]
    return [
        [
            ClusterHolder(**vars(named(snapshot, person)), share=score / total)
            for person, score in found.get(at, [])
        ]
        for at, total in enumerate(totals)
    ]
