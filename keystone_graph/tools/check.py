"""The check of one PR."""

from keystone_graph.analysis.change_log import not_counted
from keystone_graph.analysis.context import Context
from keystone_graph.analysis.pulls import find_pull
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.results import Data, Nothing
from keystone_graph.plans.progress import visible_plans
from keystone_graph.reports.pr_check import Checker, Finding, Proposal
from keystone_graph.reports.pr_reading import add_reading
from keystone_graph.tools.catalog.declaration import Args, Job, tool
from keystone_graph.tools.reviewers import why_none_is_open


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
    pull = find_pull(snapshot, args.pr)
    if pull is None:
        return not_found(snapshot, args.pr)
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


def not_found(snapshot: Snapshot, text: str) -> Nothing:
    has_forge = any(repo.hosted_as for repo in snapshot.directory.repos.values())
    why = "It may be newer than the last sync." if has_forge else why_none_is_open(snapshot)
    return Nothing(
        reason=f"{text[:100]} is no open PR, nor a merged one that counts. "
        f"{not_counted(snapshot)} {why}"
    )
