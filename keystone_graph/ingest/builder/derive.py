"""Derives knowledge from the facts, inside the database."""

import math
from concurrent.futures import ThreadPoolExecutor

from keystone_graph.analysis.module_parts import TOUCHES_IN_PART, edge_counts, module_parts
from keystone_graph.analysis.ranking.activity import read_activity
from keystone_graph.analysis.ranking.stored_candidates import compute_candidates, store_candidates
from keystone_graph.analysis.work_log import compute_work_logs, store_work_logs
from keystone_graph.base.settings import DAY, Rules
from keystone_graph.db.database import Graph
from keystone_graph.db.query import Query

LISTED_HOLDERS = 12
NEIGHBOURS = 8
COSMETIC_PROOF = 0.05  # a typo fixed today proves as much as real work of four years ago
DORMANT_IMPORTANCE = 0.0025  # so that its weight, a square root, is a twentieth
WIDEST_CO_CHANGE = 10  # a change to more modules says little about any two of them
CO_KNOWS_SHARE = 0.05
# Each round and each sample costs a pass over the whole graph's size, PRs included.
CLUSTER_ROUNDS = 3
BROKER_SAMPLE = 32

KNOWS = Query(
    "derive_knows",
    "Each person's knowledge of each module, and the changes to live code that prove it.",
    TOUCHES_IN_PART
    + """
    WITH m, t, pr, t.credit * 0.5 ^ (($as_of - pr.at) / $half_life) AS part
    WITH m, pr, part, pr.at AS at, CASE WHEN t.live THEN id(pr) END AS proof,
         part * sqrt(t.files) * CASE WHEN pr.cosmetic THEN $cosmetic ELSE 1 END AS substance
    ORDER BY substance DESC
    MATCH (pr)<-[r:AUTHORED|REVIEWED]-(p)
    WITH m, p, at, proof, r.weight * part AS gain, type(r) = 'AUTHORED' AS own
    WITH m, p, sum(gain) AS score, max(at) AS last, count(at) AS changes,
         count(CASE WHEN own THEN 1 END) AS authored,
         collect(CASE WHEN own THEN proof END) AS wrote,
         collect(CASE WHEN NOT own THEN proof END) AS read
    WHERE score > 0
    CREATE (p)-[:KNOWS {
        score: score, authored: authored, reviewed: changes - authored, last: last,
        live: size(wrote) + size(read), wrote: wrote[0..3], read: read[0..3]}]->(m)
    """,
)
UNHELD = Query(
    "derive_unheld",
    "The agents' part of each module, and what nobody knows of it, where that is most of it.",
    """
    MATCH (pr:PR) WHERE pr.unheld OR pr.agent WITH pr, pr.unheld AS unheld
    MATCH (pr)-[t:TOUCHES]->(m)
    WITH m, pr, unheld, t.credit * 0.5 ^ (($as_of - pr.at) / $half_life) AS part
    ORDER BY unheld DESC, part DESC
    WITH m, sum(CASE WHEN pr.agent THEN part ELSE 0 END) AS agents,
         sum(CASE WHEN pr.agent AND unheld THEN part ELSE 0 END) AS alone,
         sum(CASE WHEN unheld THEN part ELSE 0 END) AS unheld,
         collect(CASE WHEN pr.agent THEN id(pr) END)[0..2] AS cited
    WITH m, agents, alone, cited, CASE WHEN unheld * 2 > m.work THEN unheld END AS unheld
    SET m.by_agents = agents / m.work, m.by_agents_alone = alone / m.work, m.agent_changes = cited,
        m.unheld = unheld, m.total = unheld
    """,
)
SHARES = Query(
    "derive_shares",
    "Shares, and the cost of an edge on a shortest path: the better known, the cheaper.",
    """
    MATCH (m:Module)<-[k:KNOWS]-()
    WITH m, sum(k.score) AS known, collect(k) AS edges
    SET m.total = known + coalesce(m.unheld, 0)
    WITH m.total AS total, edges UNWIND edges AS k
    SET k.share = k.score / total, k.cost = 1 - log(k.score / total)
    """,
)
HOLDERS = Query(
    "derive_holders",
    "What active people hold of each module, and the largest of them.",
    """
    MATCH (p:Person {active: true})-[k:KNOWS]->(m:Module)
    WITH m, p.id AS person, k.share AS share ORDER BY share DESC, person
    WITH m, sum(share) AS held, collect(person) AS people, collect(share) AS shares
    SET m.held = held, m.holders = people[0..$listed], m.shares = shares[0..$listed]
    """,
)
ACTIVITY = Query(
    "derive_activity",
    "How busy each module is.",
    """
    MATCH (m:Module)<-[t:TOUCHES]-(pr:PR)
    WITH m, count(pr) AS changes, max(pr.at) AS last,
         sum(t.credit * 0.5 ^ (($as_of - pr.at) / $half_life)) AS work,
         count(CASE WHEN t.live THEN 1 END) AS live,
         sum(CASE WHEN pr.at >= $recently THEN 1 ELSE 0 END) AS recent,
         sum(CASE WHEN pr.at >= $recently THEN t.share ELSE 0 END) AS recent_work
    SET m.changes = changes, m.last = last, m.work = work, m.live = live,
        m.recent = toInteger(recent), m.recent_work = recent_work
    """,
)
CO_CHANGES = Query(
    "derive_co_changes",
    "For each module, those that most often change with it.",
    """
    MATCH (m:Module) WHERE m.kind <> 'root'
    WITH m MATCH (m)<-[t:TOUCHES]-(pr) WHERE t.live
    WITH pr, collect(m) AS modules WHERE size(modules) > 1 AND size(modules) <= $widest
    WITH modules, 0.5 ^ (($as_of - pr.at) / $half_life) / (size(modules) - 1) AS part
    UNWIND modules AS a UNWIND modules AS b
    WITH a, b, part WHERE id(a) <> id(b)
    WITH a, b, count(part) AS n, sum(part) AS weight WHERE n > 1
    WITH a, b, n, weight ORDER BY weight DESC, b.id
    WITH a, collect([b, n, weight])[0..$neighbours] AS nearest
    UNWIND nearest AS near
    WITH a, near[0] AS b, near[1] AS n, near[2] AS weight
    CREATE (a)-[:CO_CHANGES {n: n, weight: weight}]->(b)
    """,
)
CO_KNOWS = Query(
    "derive_co_knows",
    "Active people who hold parts of the same modules.",
    """
    MATCH (p:Person {active: true})-[k:KNOWS]->(m:Module) WHERE k.share >= $least
    WITH m, collect([p, k.share]) AS holders
    UNWIND holders AS one UNWIND holders AS other
    WITH one[0] AS a, other[0] AS b,
         CASE WHEN one[1] < other[1] THEN one[1] ELSE other[1] END AS overlap
    WHERE id(a) <> id(b)
    WITH a, b, count(overlap) AS modules, sum(overlap) AS weight
    CREATE (a)-[:CO_KNOWS {modules: modules, weight: weight}]->(b)
    """,
)
IMPORTANCE = Query(
    "derive_importance",
    "The amount of live code, raised by PageRank over imports, and lowered if dormant.",
    """
    CALL algo.pageRank('Module', $over) YIELD node, score
    WITH min(score) AS least, collect([node, score]) AS ranks
    UNWIND ranks AS rank
    WITH rank[0] AS m, CASE WHEN $over = 'DEPENDS_ON' THEN rank[1] / least ELSE 1 END AS used
    SET m.importance = m.size * sqrt(used) * CASE WHEN m.dormant THEN $dormant ELSE 1 END
    """,
)
CLUSTERS = Query(
    "derive_clusters",
    "Groups of modules that change together.",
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
BROKERS = Query(
    "derive_brokers",
    "How often a person lies between two others who share no module.",
    """
    CALL algo.betweenness({nodeLabels: ['Person'], relationshipTypes: ['CO_KNOWS'],
                           samplingSize: $sample, samplingSeed: 1})
    YIELD node, score
    SET node.broker = score
    """,
)


def derive_activity(graph: Graph, as_of: int, rules: Rules) -> None:
    recently = as_of - rules.pace_days * DAY
    graph.write(ACTIVITY, as_of=as_of, half_life=rules.half_life, recently=recently)
    graph.write(UNHELD, as_of=as_of, half_life=rules.half_life)


def derive_knowledge(graph: Graph, as_of: int, rules: Rules) -> None:
    """KNOWS edges and what each module's active people hold. A plan's fork needs no more."""
    for part in module_parts(graph):
        graph.write(KNOWS, as_of=as_of, half_life=rules.half_life, cosmetic=COSMETIC_PROOF, **part)
    graph.write(SHARES)
    graph.write(HOLDERS, listed=max(LISTED_HOLDERS, math.ceil(1 / rules.leaver_share)))


def derive_co_changes(graph: Graph, as_of: int, rules: Rules) -> None:
    graph.write(
        CO_CHANGES,
        as_of=as_of,
        half_life=rules.half_life,
        widest=WIDEST_CO_CHANGE,
        neighbours=NEIGHBOURS,
    )


def derive(graph: Graph, as_of: int, rules: Rules) -> None:
    """What only reads, or runs in Python, goes beside the writes.

    Those stay in one thread: two at once that bring new properties can leave the log wrong.
    """
    with ThreadPoolExecutor(2) as beside:
        logs = beside.submit(compute_work_logs, graph, rules)
        derive_activity(graph, as_of, rules)
        derive_knowledge(graph, as_of, rules)
        derive_co_changes(graph, as_of, rules)
        candidates = beside.submit(compute_candidates, read_activity(graph, as_of, rules))
        store_work_logs(graph, logs.result())
        _run_algorithms(graph)
        store_candidates(graph, candidates.result())


def _run_algorithms(graph: Graph) -> None:
    graph.write(CO_KNOWS, least=CO_KNOWS_SHARE)
    edges = edge_counts(graph)  # the algorithms refuse an edge type of which there is none
    over = "DEPENDS_ON" if edges.get("DEPENDS_ON") else "IN"
    graph.write(IMPORTANCE, over=over, dormant=DORMANT_IMPORTANCE)
    if edges.get("CO_CHANGES"):
        graph.write(CLUSTERS, rounds=CLUSTER_ROUNDS)
        graph.write(JOIN_CLUSTERS)
    if edges.get("CO_KNOWS"):
        graph.write(BROKERS, sample=BROKER_SAMPLE)
