"""Which modules change together, and who lies between people that share none.

The algorithms run in a scratch graph of modules and people alone. In the live one each round would
cost a pass over all the changes, and ties would fall to node ids, which differ between builds.
"""

from dataclasses import dataclass
from itertools import permutations
from weakref import WeakKeyDictionary

from keystone_graph.analysis.directory import Directory
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.paths import split_module_id
from keystone_graph.db.build_info import DECAY, decay_of
from keystone_graph.db.bulk import BulkLoader
from keystone_graph.db.query import Query
from keystone_graph.db.scratch import scratch_graph

CO_KNOWS_SHARE = 0.05
CLUSTER_ROUNDS = 3
BROKER_SAMPLE = 32

CO_CHANGES = Query(
    "co_changes",
    "For each module, those that most often change with it.",
    f"""
    MATCH (m:Module)-[c:CO_CHANGES]->(other)
    WITH m, collect(other.id) AS others, collect(c.weight) AS weights
    RETURN m.id AS module, others, weights, {DECAY} AS decay
    """,
)
CLUSTERS = Query(
    "clusters",
    "Labels the groups of modules that change together.",
    """
    CALL algo.labelPropagation({nodeLabels: ['Module'], relationshipTypes: ['CO_CHANGES'],
                                maxIterations: $rounds})
    YIELD node, communityId
    SET node.cluster = communityId
    """,
)
JOIN_CLUSTERS = Query(
    "join_clusters",
    "Propagation makes close pairs swap labels for ever. A cluster tied more to another joins it.",
    """
    MATCH (a:Module)-[c:CO_CHANGES]->(b)
    WITH a.cluster AS own, b.cluster AS other, sum(c.weight) AS weight, collect(a) AS members
    ORDER BY weight DESC, other
    WITH own, collect(other)[0] AS nearest, collect(members) AS groups WHERE nearest < own
    UNWIND groups AS members UNWIND members AS m
    SET m.cluster = nearest
    """,
)
MODULE_CLUSTERS = Query(
    "module_clusters",
    "The cluster of each module.",
    "MATCH (m:Module) RETURN m.id AS module, m.cluster AS cluster",
)
BROKERS = Query(
    "brokers",
    "How often a person lies between two others who share no module.",
    """
    CALL algo.betweenness({nodeLabels: ['Person'], relationshipTypes: ['CO_KNOWS'],
                           samplingSize: $sample, samplingSeed: 1})
    YIELD node, score
    RETURN node.id AS person, score
    """,
)


@dataclass
class Structure:
    cluster: dict[str, int]  # by module
    broker: dict[str, float]  # by person


_known: WeakKeyDictionary[Directory, Structure] = WeakKeyDictionary()


def structure_of(snapshot: Snapshot) -> Structure:
    if snapshot.directory not in _known:
        _known[snapshot.directory] = _work_out(snapshot)
    return _known[snapshot.directory]


def _work_out(snapshot: Snapshot) -> Structure:
    modules, found = snapshot.directory.modules, Structure({}, {})
    holders = [
        [who for who, share in zip(one.holders, one.shares, strict=True) if share >= CO_KNOWS_SHARE]
        for one in modules.values()
    ]
    people = {who: at for at, who in enumerate(sorted({who for own in holders for who in own}))}
    nodes = {id_: at for at, id_ in enumerate(sorted(modules, key=split_module_id), len(people))}
    co_knows = sorted({(people[a], people[b]) for own in holders for a, b in permutations(own, 2)})
    co_changes = sorted(
        (nodes[row["module"]], nodes[other], weight * row["decay"])
        for row in snapshot.facts.read(CO_CHANGES, **decay_of(snapshot.build))
        for other, weight in zip(row["others"], row["weights"], strict=True)
    )
    with scratch_graph(snapshot.facts) as graph:
        with BulkLoader(graph) as loader:
            loader.add_nodes("Person", ["id"], zip(people))
            loader.add_nodes("Module", ["id"], zip(nodes))
            loader.add_edges("CO_KNOWS", (), co_knows)
            loader.add_edges("CO_CHANGES", ["weight"], co_changes)
        if co_changes:  # the algorithms refuse an edge type of which there is none
            graph.write(CLUSTERS, rounds=CLUSTER_ROUNDS)
            graph.write(JOIN_CLUSTERS)
            found.cluster = {row["module"]: row["cluster"] for row in graph.read(MODULE_CLUSTERS)}
        if co_knows:
            rows = graph.read(BROKERS, sample=BROKER_SAMPLE)
            found.broker = {row["person"]: row["score"] for row in rows}
    return found
