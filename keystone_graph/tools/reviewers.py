"""Second reviewers: how a plan gets done in the course of ordinary work."""

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.pulls import matching
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.results import Data, Nothing
from keystone_graph.plans.progress import visible_plans
from keystone_graph.plans.second_reviewers import Suggestion, open_pulls, pick_reviewers
from keystone_graph.tools.catalog.declaration import Args, Job, RepoFilter, tool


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
    if any(repo.hosted_as for repo in snapshot.directory.repos.values()):
        return "No PR was open at the last sync."
    return (
        "Keystone knows of no open PRs. A git history holds none: set GITHUB_TOKEN, "
        "or the address and token of your GitLab or Gitea, and run: keystone sync"
    )
