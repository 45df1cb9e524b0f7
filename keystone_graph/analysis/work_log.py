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
    logs, half_life = {}, rules.half_life
    erased = {one["module"]: one for one in graph.read(ERASED_WORK, nobody=NOBODY, unit=UNIT)}
    for row in graph.read(WORK_LOGS):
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
