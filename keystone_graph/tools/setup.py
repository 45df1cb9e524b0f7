"""The set-up: a few questions with one-click replies, and which branch of a repository is read."""

import re

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.setup import SetupItem, setup_items
from keystone_graph.base.callers import Role
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.results import Data, Done
from keystone_graph.memory.marks import Mark
from keystone_graph.tools.catalog.declaration import Args, Job, Use, tool
from keystone_graph.tools.undo import change_marks

# What `git check-ref-format` refuses.
_NO_BRANCH = re.compile(
    r"[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|(?:^|/)(?:[./]|$)|\.lock(?:/|$)|\.$|^HEAD$"
)


class Setup(Data):
    items: list[SetupItem]


@tool("setup", use=Use.PRIVATE_READ, role=Role.PLANNER, job=Job.PEOPLE)
def review_setup(context: Context, args: Args) -> Setup:
    """The few questions that would most improve the answers: who works here, and what matters."""
    return Setup(items=setup_items(context.snapshot, context.workplace))


class BranchArgs(Args):
    repo: str
    branch: str


@tool("read {repo} from branch {branch}", use=Use.DECISION, role=Role.ADMIN, job=Job.PEOPLE)
def set_branch(context: Context, args: BranchArgs) -> Done:
    """Says which branch of a repository the syncs read."""
    name, branch, snapshot = context.repo(args.repo), args.branch, context.snapshot
    repo = next(repo for repo in snapshot.build.repos if repo.name == name)
    if any(one.branch and one.location in repo.locations for one in context.org.settings.sources):
        raise KeystoneError(f"keystone.toml gives {name} its branch. Change it there.")
    if _NO_BRANCH.search(branch):
        raise KeystoneError("Nothing was changed: git allows no branch of that name.")
    earlier = snapshot.branch_marks(name)
    if branch == repo.branch:
        mark = Mark("branch", name, branch, text=repo.busier_branch or "")
        return change_marks(context, f"{name} stays on {branch}.", earlier, [mark], Role.ADMIN)
    message = f"The next sync reads {name} from {branch}."
    return change_marks(context, message, earlier, [Mark("branch", name, branch)], Role.ADMIN)
