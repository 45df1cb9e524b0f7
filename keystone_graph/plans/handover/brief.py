"""What has to be handed over of one module."""

from collections.abc import Sequence
from datetime import date

from keystone_graph.analysis.knowledge import evidence_of
from keystone_graph.analysis.ranking.candidates import Candidate
from keystone_graph.analysis.risk import Status
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.results import Evidence, Holding, Model
from keystone_graph.db.query import Query
from keystone_graph.plans.handover.need import FirstFile
from keystone_graph.plans.handover.titles import is_routine
from keystone_graph.plans.handover.written import DocumentLink, Written

READ_FIRST = 5
LOOKED_AT = 60  # enough to find five among version bumps

READING_LIST = Query(
    "reading_list",
    "A person's changes to some modules that teach most: recent, and large there.",
    """
    UNWIND $pairs AS pair
    MATCH (m:Module {id: pair[1]})<-[t:TOUCHES]-(pr:PR)<-[:AUTHORED]-(p:Person)
    WHERE p.id = pair[0] AND coalesce(t.live, true) AND p.id IN coalesce(t.authors, [p.id])
    WITH m, pr, coalesce(t.credit, t.share) * 0.5 ^ (($as_of - pr.at) / $half_life) AS worth
    ORDER BY worth DESC, pr.id
    RETURN m.id AS module, collect(pr {.id, .title, .url, .at})[0..$limit] AS changes
    """,
)
SOLE_FILES = Query(
    "sole_files",
    "The files of a module that one person alone has written in.",
    """
    UNWIND $pairs AS pair
    MATCH (m:Module {id: pair[1]})<-[s:SOLE_AUTHOR]-(p:Person) WHERE p.id = pair[0]
    RETURN m.id AS module, s.files AS files, s.examples AS examples
    """,
)
OPEN_WORK = Query(
    "open_work",
    "The open PRs that some people wrote or are asked to review.",
    """
    MATCH (pr:OpenPR) WHERE pr.author IN $people OR any(one IN pr.requested WHERE one IN $people)
    OPTIONAL MATCH (pr)-[:WOULD_TOUCH]->(m:Module)
    RETURN pr.id AS id, pr.title AS title, pr.url AS url, pr.at AS at,
           coalesce(pr.author IN $people, false) AS theirs, collect(m.id) AS modules
    ORDER BY at DESC
    """,
)


class Ask(Model):
    text: str
    url: str | None
    """What it is about: a PR, a commit or a line."""
    files: list[str]


class Answered(Ask):
    id: str
    answer: str
    by: str | None
    day: date | None
    confirmed: bool


class Handover(Model):
    module: str
    status: Status
    """Without its holder."""
    retained: float
    holder: Holding
    successor: Candidate | None
    nearest: Candidate | None
    """Where nobody is placed to take it."""
    dependents: list[str]
    """The modules that import it directly, the heaviest use first."""
    first_files: list[FirstFile]
    sole_files: list[str]
    sole_file_count: int
    read_first: list[Evidence]
    open_prs: list[Evidence]
    owners: DocumentLink | None
    documents: list[DocumentLink]
    written: list[Written]
    written_count: int
    questions: list[str]
    asks: list[Ask]
    """The same questions, with their links and files."""
    answers: list[Answered]


def reading_lists(
    snapshot: Snapshot, pairs: Sequence[tuple[str, str]]
) -> dict[str, list[Evidence]]:
    """By module, for pairs of a person and a module."""
    rows = snapshot.facts.read(
        READING_LIST,
        pairs=pairs,
        as_of=snapshot.build.as_of,
        half_life=snapshot.rules.half_life,
        limit=LOOKED_AT,
    )
    return {
        row["module"]: [
            evidence_of(one, "authored") for one in row["changes"] if not is_routine(one["title"])
        ][:READ_FIRST]
        for row in rows
    }
