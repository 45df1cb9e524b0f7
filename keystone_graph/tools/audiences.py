"""Lets an admin say who may see each repository."""

import re
from typing import Annotated

from keystone_graph.access.repos import UNTIL_SET, unsettled_repos
from keystone_graph.analysis.context import Context
from keystone_graph.analysis.lookup import Unknown, nearest
from keystone_graph.base.callers import Role
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.readers import Readers, readers_in_words, readers_of_repo
from keystone_graph.base.results import Data, Done, Model
from keystone_graph.base.text import code_of
from keystone_graph.memory.marks import Mark
from keystone_graph.tools.catalog.declaration import Args, Form, Job, Slot, Use, tool
from keystone_graph.tools.undo import change_marks


class RepoReaders(Model):
    repo: str
    readers: list[str]
    """Of its text. Once it is set, of its titles and paths too."""
    is_set: bool
    in_settings: bool
    unsettled: bool
    """It is neither set nor known to be public."""


class Audiences(Data):
    repos: list[RepoReaders]
    """The unsettled first."""
    seen: str


@tool("audiences", use=Use.READ_NOT_FOR_MODELS, role=Role.ADMIN, job=Job.PEOPLE)
def list_audiences(context: Context, args: Args) -> Audiences:
    """Who may see each repository."""
    audiences = context.snapshot.audiences
    unsettled = unsettled_repos(audiences)
    repos = [
        RepoReaders(repo=repo, **audience._asdict(), unsettled=repo in unsettled)
        for repo, audience in audiences.items()
    ]
    repos.sort(key=lambda row: (not row.unsettled, row.repo.lower()))
    return Audiences(repos=repos, seen=code_of(" ".join(unsettled)))


class AudienceArgs(Args):
    readers: Annotated[str, Slot.TOPIC]
    """`everyone`, or any of `planners`, `contributors` and channels."""
    repos: Annotated[str | None, Slot.TOPIC] = None
    """By default, all that are neither set nor known to be public."""
    but: Annotated[str | None, Slot.TOPIC] = None
    """Exceptions, which are kept to planners and contributors."""
    seen: str | None = None
    """From a button. It changes when another repository comes to be unsettled."""


@tool(
    "audience {readers} [for {repos}]",
    Form("audience everyone except {but}", {"readers": "everyone"}),
    use=Use.DECISION,
    role=Role.ADMIN,
    job=Job.PEOPLE,
)
def set_audience(context: Context, args: AudienceArgs) -> Done:
    """Says who may see some repositories, or all those that are not settled yet."""
    directory, audiences = context.directory, context.snapshot.audiences
    try:
        readers = readers_of_repo(_words(args.readers))
    except ValueError as error:
        raise KeystoneError(f"Nothing was changed: {error}.") from None
    unsettled = unsettled_repos(audiences)
    if args.seen and args.seen != code_of(" ".join(unsettled)):
        raise KeystoneError("Those repositories have changed since. Look again: /keystone setup")
    repos = _named(context, args.repos) if args.repos else unsettled
    exceptions = _named(context, args.but or "")
    wanted = dict.fromkeys(repos, readers) | dict.fromkeys(exceptions, UNTIL_SET)
    if not wanted:
        return Done(message="Every repository is settled. See them with: /keystone audiences")
    if fixed := [repo for repo in wanted if audiences[repo].in_settings]:
        raise KeystoneError(f"keystone.toml gives {fixed[0]} its audience. Change it there.")
    replaced = [
        mark
        for mark in directory.marks
        if mark.kind == "audience" and context.snapshot.repos.name_today(mark.subject) in wanted
    ]
    marks = [Mark("audience", repo, " ".join(readers)) for repo, readers in wanted.items()]
    groups = {
        group: [repo for repo in wanted if wanted[repo] == group] for group in wanted.values()
    }
    message = " ".join(_sentence(repos, readers) for readers, repos in groups.items())
    return change_marks(context, message, replaced, marks, Role.ADMIN)


def _words(text: str) -> list[str]:
    return [word for word in re.split(r"[\s,]+", text) if word and word.lower() != "and"]


def _named(context: Context, text: str) -> list[str]:
    """Also those that the admin has left themselves out of."""
    names = {repo.lower(): repo for repo in context.snapshot.audiences}
    asked = [word.lower().rpartition("/")[2] for word in _words(text)]
    if unknown := [word for word in asked if word not in names]:
        raise Unknown("repository", unknown[0], nearest(unknown[0], names))
    return [names[word] for word in asked]


def _sentence(repos: list[str], readers: Readers) -> str:
    subject = f"{repos[0]} is" if len(repos) == 1 else f"{len(repos):,} repositories are"
    return f"{subject} now for {readers_in_words(readers)}."
