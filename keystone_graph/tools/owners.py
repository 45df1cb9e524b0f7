"""CODEOWNERS against the history, and the click that opens its patch."""

import hashlib
from collections.abc import Callable
from typing import Annotated

from pydantic import Field

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.directory import Repo
from keystone_graph.analysis.scope import EVERYWHERE, Scope
from keystone_graph.base.callers import Role
from keystone_graph.base.errors import KeystoneError, Refused
from keystone_graph.base.results import Data, Done, Model
from keystone_graph.connectors.codeowners.patch import unified_diff
from keystone_graph.db.lease import Lease
from keystone_graph.ingest.repos.cache import load_repo_cache
from keystone_graph.plans.drafts.prepare import forge_holding, forge_title, why_not_writable
from keystone_graph.reports.owners_review import OwnersFinding, OwnersReview
from keystone_graph.tools.catalog.declaration import Args, Job, RepoFilter, Slot, Use, tool
from keystone_graph.tools.drafts import WAIT_SECONDS
from keystone_graph.tools.undo import record_final

TITLE = "Bring CODEOWNERS up to date"
BODY = (
    "This matches CODEOWNERS to the files that exist and to who works on them. "
    "Every path that has an owner keeps at least one."
)


class OwnersArgs(Args):
    repo: RepoFilter = None


class OpenOwnersArgs(Args):
    repo: Annotated[str, Slot.REPO]
    code: str
    """From the button on the review. It changes when the patch does."""


class OwnersPatch(Model):
    repo: str
    forge: str | None
    github: str | None
    """Its name on that forge, whichever it is."""
    path: str
    code: str
    blocked: str | None
    """Why it cannot be opened there."""
    # The real file may hold email addresses, so its text reaches no JSON, card or model.
    old: str | None = Field(exclude=True, repr=False)
    new: str = Field(exclude=True, repr=False)

    @property
    def diff(self) -> str:
        return unified_diff(self.path, self.old, self.new)


class Owners(Data):
    findings: list[OwnersFinding]
    patches: list[OwnersPatch]
    """Only for a planner in private."""
    warnings: list[str]


@tool("owners [in {repo}]", job=Job.RISK)
def review_owners(context: Context, args: OwnersArgs) -> Owners:
    """CODEOWNERS lines whose people or paths are gone, and risky code with no code owner."""
    scope, found = context.scope(args.repo), Owners(findings=[], patches=[], warnings=[])
    for name in sorted({module.repo for module in context.modules_in(scope)}):
        _review(context, context.directory.repos[name], scope, found)
    if not context.viewer.is_private_planner:
        found.patches = []
    return found


@tool("owners open {repo} {code}", use=Use.DECISION, role=Role.PLANNER, job=Job.RISK)
def open_owners_patch(context: Context, args: OpenOwnersArgs) -> Done:
    """Open the CODEOWNERS patch of one repository as a PR, once, as it was shown."""
    from keystone_graph.connectors.forges.forge import for_writing

    org, repo = context.org, context.repo(args.repo)
    found = Owners(findings=[], patches=[], warnings=[])
    _review(context, context.directory.repos[repo], EVERYWHERE, found)
    patch = next((patch for patch in found.patches if patch.code == args.code.lower()), None)
    if patch is None:
        raise KeystoneError(
            "That is not the present patch, so nothing was opened. "
            f"Look at it again: /keystone owners in {repo}"
        )
    hosted = forge_holding(context.snapshot, context.directory.repos[repo])
    if patch.blocked or not hosted:
        raise Refused(f"Nothing was opened. {patch.blocked}")
    busy = "Someone is opening this right now. Try again in a few minutes."
    with Lease(org.database, f"drafts:{org.name}:owners:{repo}").held(WAIT_SECONDS, busy):
        key, writer = f"{org.name}/owners/{patch.code}", for_writing(hosted.credentials)
        url = writer.open_pull(hosted.name, key, {patch.path: _edit(patch)}, TITLE, BODY)
    record_final(context, f"Opened {url}")
    return Done(message=f"The patch is a PR: {url}")


def _edit(patch: OwnersPatch) -> Callable[[str | None], str]:
    def edit(present: str | None) -> str:
        if present != patch.old:
            raise KeystoneError(
                f"{patch.path} has changed since the last sync, so nothing was opened. "
                "Run keystone sync, and look again."
            )
        return patch.new

    return edit


def _review(context: Context, repo: Repo, scope: Scope, found: Owners) -> None:
    cached = load_repo_cache(context.org.folder / repo.key)
    tree = cached.tree() if cached else None
    if not cached or not tree:
        found.warnings.append(f"This machine has not read {repo.name}. Run: keystone sync")
        return
    old = tree.codeowners
    path = tree.owners_path(repo.site)
    if tree.codeowners_path and (old is None or "\ufffd" in old):
        found.warnings.append(
            f"{path} in {repo.name} is not UTF-8 text under 3 MB. Save it as such."
        )
        return
    commits = list(cached.commits().values()) if old else []
    review = OwnersReview(context.snapshot, repo, tree, commits, scope)
    found.findings += review.findings
    if review.unknown:
        unknown = ", ".join(sorted(review.unknown)[:8])
        found.warnings.append(f"Not in the history of {repo.name}, so not judged: {unknown}")
    if review.doubtful:
        name = context.directory.name_of
        pairs = "; ".join(
            f"{name(one)} may be {name(now)}" for one, now in [*review.doubtful.items()][:8]
        )
        found.warnings.append(
            f"Not judged in {repo.name}, since they may be active under another name: {pairs}. "
            "A planner settles that in /keystone setup, or with `same` or `apart`."
        )
    if not review.has_reviews and any(finding.owner for finding in review.findings):
        found.warnings.append(
            f"{repo.name} records no reviews: an owner who only reviews looks idle."
        )
    if review.text != (old or ""):
        said = repr((repo.hosted_as, path, old, review.text)).encode()
        part = f"Open the whole patch from: /keystone owners in {repo.name}" if scope.team else None
        found.patches.append(
            OwnersPatch(
                repo=repo.name,
                forge=forge_title(context.snapshot, repo),
                github=repo.hosted_as,
                path=path,
                code=hashlib.sha256(said).hexdigest()[:8],
                blocked=why_not_writable(context.snapshot, repo) or part,
                old=old,
                new=review.text,
            )
        )
