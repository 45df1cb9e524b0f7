"""Each module's work in order of time, from which its standing on any past day follows.

A sync stores it on the module as one text. Adding up the edges for each question would take
seconds in a large organisation.
"""

from array import array
from collections.abc import Mapping
from dataclasses import dataclass

import msgspec

from keystone_graph.base.settings import Rules
from keystone_graph.db.database import Graph
from keystone_graph.db.query import Query

NOBODY = -1  # in place of a person, for the work that nobody holds
UNIT = 10**9  # whole numbers are shorter than fractions, and quicker to read

COMPUTE_WORK_LOGS = Query(
    "compute_work_logs",
    "Each module's work, from a graph of release 0.1.0, which stored none.",
    """
    MATCH (m:Module) WITH m MATCH (m)<-[t:TOUCHES]-(pr)
    WITH m, pr, pr.at AS at, coalesce(t.credit, t.share) * $unit AS credit ORDER BY at
    OPTIONAL MATCH (pr)<-[r:AUTHORED|REVIEWED]-(p)
    WITH m, collect(at) AS times, collect(coalesce(id(p), $nobody)) AS people,
         collect(toInteger(round(credit * coalesce(r.weight, 1)))) AS scores,
         collect(id(pr)) AS changes
    WITH m, times, people, scores, changes, list.dedup(changes)[$least - 1] AS enough
    RETURN m.id AS module,
           toJSON([times, people, scores,
                   [at IN range(0, size(times) - 1) WHERE changes[at] = enough | times[at]][0]])
           AS log
    """,
)
WORK_LOGS = Query(
    "work_logs",
    "The stored work of every module.",
    "MATCH (m:Module) WHERE m.work_log IS NOT NULL RETURN m.id AS module, m.work_log AS log",
)
ERASED_WORK = Query(
    "erased_work",
    "Erased authors' work where nobody holds it. The stored work has only its reviewers.",
    """
    MATCH (m:Module) WHERE m.unheld > 0
    WITH m MATCH (m)<-[t:TOUCHES]-(pr:PR) WHERE pr.unheld AND indegree(pr, 'REVIEWED') > 0
    RETURN m.id AS module, collect([pr.at, $nobody, toInteger(round(t.credit * $unit))]) AS work
    """,
)
PERSON_NODES = Query(
    "person_nodes",
    "The node of each person, by which a module's work names them.",
    "MATCH (p:Person) RETURN p.id AS person, id(p) AS node",
)

_decode = msgspec.json.Decoder(tuple[list[int], list[int], list[int], int | None]).decode


@dataclass(frozen=True)
class WorkLog:
    """Three columns, oldest first, with a row for each person's part in each change."""

    times: "array[int]"
    people: "array[int]"
    scores: "array[float]"  # decayed to the build's "as of"
    judged_from: int | None  # when it reached `min_changes`


def read_work_logs(graph: Graph, as_of: int, rules: Rules) -> Mapping[str, WorkLog]:
    rows = graph.read(WORK_LOGS) or graph.read(
        COMPUTE_WORK_LOGS, unit=UNIT, nobody=NOBODY, least=rules.min_changes
    )
    logs, half_life = {}, rules.half_life
    erased = {one["module"]: one for one in graph.read(ERASED_WORK, nobody=NOBODY, unit=UNIT)}
    for row in rows:
        times, people, scores, judged_from = _decode(row["log"])
        if more := erased.get(row["module"]):
            work = sorted([*zip(times, people, scores, strict=True), *map(tuple, more["work"])])
            times, people, scores = map(list, zip(*work, strict=True))
        decayed = [
            score * 0.5 ** ((as_of - at) / half_life)
            for at, score in zip(times, scores, strict=True)
        ]
        logs[row["module"]] = WorkLog(
            array("q", times), array("i", people), array("d", decayed), judged_from
        )
    return logs


def person_nodes(graph: Graph) -> Mapping[str, int]:
    return {row["person"]: row["node"] for row in graph.read(PERSON_NODES)}
