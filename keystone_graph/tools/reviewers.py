"""Second reviewers: how a plan gets done in the course of ordinary work."""

import re

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.results import Data, Nothing
from keystone_graph.db.database import Row
from keystone_graph.plans.progress import visible_plans
from keystone_graph.plans.second_reviewers import Suggestion, open_pulls, pick_reviewers
from keystone_graph.tools.catalog.declaration import Args, Job, RepoFilter, tool

_PULL = re.compile(
    r"(?:(?:.*/)?(?P<repo>[^/#!]+)(?:[#!]|/pull/)|[#!])?(?P<number>\d{1,9})(?:[/?#|>].*)?"
)


class ReviewersArgs(Args):
    pr: str | None = None
    """One open PR: repo#12, its number or its address. By default, all that matter."""
    repo: RepoFilter = None


class Reviewers(Data):
    suggestions: list[Suggestion]
    relevant: int
    """Open PRs that touch a planned or thinly held module."""
    served: int
    """Of those, the ones that have a successor on them already."""


@tool("reviewers [{pr}] [in {repo}]", "reviewers for {pr}", job=Job.PLANS)
def suggest_reviewers(context: Context, args: ReviewersArgs) -> Reviewers | Nothing:
    """Whom to add as a second reviewer to open PRs, so that knowledge spreads."""
    snapshot, scope = context.snapshot, context.scope(args.repo)
    pulls = open_pulls(snapshot)
    if not pulls:
        return Nothing(reason=why_none_is_open(snapshot))
    pulls = [
        pull for pull in pulls if not scope.name or any(one in scope for one, _ in pull["touches"])
    ]
    pulls = matching(pulls, args.pr) if args.pr else [pull for pull in pulls if not pull["draft"]]
    if args.pr and not pulls:
        return Nothing(reason=f"{args.pr[:100]} was not an open PR at the last sync.")
    picks = pick_reviewers(snapshot, pulls, visible_plans(context), anywhere=bool(args.pr))
    if args.pr and not picks.relevant:
        return Nothing(reason=f"{pulls[0]['id']} touches no code or CI module that has a history.")
    return Reviewers(**vars(picks))


def why_none_is_open(snapshot: Snapshot) -> str:
    if snapshot.build.pinned:
        return "A graph built with --as-of has no open PRs. For today's, run: keystone sync"
    if any(repo.github for repo in snapshot.directory.repos.values()):
        return "No PR was open at the last sync."
    return (
        "Keystone knows of no open PRs. A git history holds none: set GITHUB_TOKEN "
        "and sync the repositories by name, as in: keystone sync owner/repo"
    )


def _repo_of(pull: Row) -> str:
    return re.split("[#!]", pull["id"])[0]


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
        if repo in ("", _repo_of(pull).lower()) or f"/{repo}/pull/" in (pull["url"] or "").lower()
    ]
    found = [pull for pull in found if pull["id"].lower() == text.lower()] or found
    if len(found) > 1:
        raise KeystoneError(f"Which do you mean: {', '.join(pull['id'] for pull in found[:8])}?")
    return found
