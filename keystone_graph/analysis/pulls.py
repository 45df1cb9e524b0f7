"""Finds the pull request, or the commit, that someone names."""

import re

from keystone_graph.access.repos import repo_of
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.web_urls import repository_of
from keystone_graph.db.database import Row
from keystone_graph.db.query import Query

_PULL = re.compile(
    r"(?:(?:.*/)?(?P<repo>(?!-/)[^/#!]+)(?:[#!]|/pulls?/|(?:/-)?/merge_requests/)|[#!])?"
    r"(?P<number>\d{1,9})(?:[/?#|>].*)?"
)
_COMMIT = re.compile(r"(?:[^@\s]+@|(?=\d*[a-f]))(?P<sha>[0-9a-f]{7})[0-9a-f]*")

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
COMMIT_BY_ID = Query(
    "commits_named",
    "The commits without a PR whose id holds some text.",
    """
    MATCH (pr:PR) WHERE pr.number IS NULL AND pr.id CONTAINS $text
    RETURN id(pr) AS node, pr.id AS id, pr.title AS title, pr.url AS url LIMIT 1
    """,
)
MERGED_DETAILS = Query(
    "merged_pull_details",
    "A merged PR's people and modules, and those of its files that still exist.",
    """
    MATCH (pr) WHERE id(pr) = $node
    WITH pr OPTIONAL MATCH (pr)<-[r:AUTHORED|REVIEWED]-(p)
    WITH pr, r, p ORDER BY r.weight DESC, p.id
    WITH pr, collect(CASE type(r) WHEN 'AUTHORED' THEN p.id END) AS authors,
         collect(CASE type(r) WHEN 'REVIEWED' THEN p.id END) AS reviewers
    MATCH (pr)-[:TOUCHES]->(m)
    WITH authors, reviewers, m
    OPTIONAL MATCH (m)<-[:PART_OF]-(f) WHERE string.join([',', f.changes, ',']) CONTAINS $listed
    RETURN authors, reviewers, collect(DISTINCT m.id) AS modules, collect(f.path) AS paths
    """,
)


def find_pull(snapshot: Snapshot, text: str) -> Row | None:
    """With its people, modules and paths. Only one that is merged has a `node`."""
    facts = snapshot.facts
    if commit := _COMMIT.fullmatch(text):
        merged = facts.read(COMMIT_BY_ID, text=f"@{commit['sha']}")
    else:
        number = read_pull(text)[1]
        for pull in matching(facts.read(OPEN_BY_NUMBER, number=number), text):
            return pull
        merged = matching(facts.read(MERGED_BY_NUMBER, number=number), text)
    for pull in merged:
        return pull | facts.read(MERGED_DETAILS, node=pull["node"], listed=f",{pull['node']},")[0]
    return None


def read_pull(text: str) -> tuple[str, int]:
    """The repository, lowered or empty, and the number."""
    asked = _PULL.fullmatch(text.split("|")[0].strip("<>"))
    if not asked:
        raise KeystoneError(f"Cannot read “{text[:60]}” as a PR. Write repo#12, or its address.")
    return (asked["repo"] or "").lower(), int(asked["number"])


def matching(pulls: list[Row], text: str) -> list[Row]:
    repo, number = read_pull(text)
    numbered = [pull for pull in pulls if pull["number"] == number]
    found = [
        pull
        for pull in numbered
        if repo in ("", repo_of(pull["id"].lower()))
        or (repository_of(pull["url"] or "") or "").lower().endswith(f"/{repo}")
    ]
    found = [pull for pull in found if pull["id"].lower() == text.lower()] or found
    if len(found) > 1:
        raise KeystoneError(f"Which do you mean: {', '.join(pull['id'] for pull in found[:8])}?")
    return found
