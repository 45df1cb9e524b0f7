"""The check of one PR."""

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.results import Data, Nothing
from keystone_graph.db.database import Row
from keystone_graph.db.query import Query
from keystone_graph.plans.progress import visible_plans
from keystone_graph.reports.pr_check import Checker, Finding, Proposal
from keystone_graph.reports.pr_reading import add_reading
from keystone_graph.tools.catalog.declaration import Args, Job, tool
from keystone_graph.tools.reviewers import matching, read_pull, why_none_is_open

OPEN_BY_NUMBER = Query(
    "open_pulls_numbered",
    "The open PRs that have one number, with their people, files and modules.",
    """
    MATCH (pr:OpenPR {number: $number}) OPTIONAL MATCH (pr)-[:WOULD_TOUCH]->(m:Module)
    RETURN pr.id AS id, pr.number AS number, pr.title AS title, pr.url AS url, pr.paths AS paths,
           [pr.author] AS authors, pr.requested + pr.reviewed AS reviewers, collect(m.id) AS modules
    """,
)
MERGED_BY_NUMBER = Query(
    "merged_pulls_numbered",
    "The merged PRs that have one number.",
    """
    MATCH (pr:PR {number: $number})
    RETURN id(pr) AS node, pr.id AS id, pr.number AS number, pr.title AS title, pr.url AS url
    """,
)
MERGED_DETAILS = Query(
    "merged_pull_details",
    "A merged PR's people and modules, and those of its files that still exist.",
    """
    MATCH (pr) WHERE id(pr) = $node
    WITH pr OPTIONAL MATCH (pr)<-[r:AUTHORED|REVIEWED]-(p)
    WITH pr, collect(CASE type(r) WHEN 'AUTHORED' THEN p.id END) AS authors,
         collect(CASE type(r) WHEN 'REVIEWED' THEN p.id END) AS reviewers
    MATCH (pr)-[:TOUCHES]->(m)
    WITH authors, reviewers, m
    OPTIONAL MATCH (m)<-[:PART_OF]-(f) WHERE (',' + f.changes + ',') CONTAINS $listed
    RETURN authors, reviewers, collect(DISTINCT m.id) AS modules, collect(f.path) AS paths
    """,
)


class CheckArgs(Args):
    pr: str
    """repo#12, its number or its address."""


class Checked(Data):
    pr: str
    title: str
    url: str | None
    merged: bool
    """Then it is held against who knows the code today."""
    findings: list[Finding]


@tool("check {pr}", job=Job.CODE)
def check_pr(context: Context, args: CheckArgs) -> Checked | Nothing:
    """Whether a pull request deepens a silo or touches code whose holders are gone."""
    snapshot = context.snapshot
    pull = _find(snapshot, args.pr)
    if pull is None:
        has_github = any(repo.github for repo in snapshot.directory.repos.values())
        why = "It may be newer than the last sync." if has_github else why_none_is_open(snapshot)
        return Nothing(reason=f"{args.pr[:100]} is no open PR, nor a merged one that counts. {why}")
    if pull["paths"] is None:
        return Nothing(reason="The files of open PRs have not been read yet. Run: keystone sync")
    findings = []
    if pull["modules"]:
        repo = snapshot.directory.modules[pull["modules"][0]].repo
        change = Proposal(repo, pull["paths"], pull["authors"], pull["reviewers"])
        found = Checker(snapshot, visible_plans(context)).findings(change)
        # An open PR's paths include generated files, which its modules leave out.
        findings = [one for one in found if one.module in pull["modules"]]
    add_reading(context, findings, public=False)
    return Checked(
        pr=pull["id"],
        title=pull["title"],
        url=pull["url"],
        merged="node" in pull,
        findings=findings,
    )


def _find(snapshot: Snapshot, text: str) -> Row | None:
    number = read_pull(text)[1]
    for pull in matching(snapshot.facts.read(OPEN_BY_NUMBER, number=number), text):
        return pull
    for pull in matching(snapshot.facts.read(MERGED_BY_NUMBER, number=number), text):
        node = pull["node"]
        return pull | snapshot.facts.read(MERGED_DETAILS, node=node, listed=f",{node},")[0]
    return None
