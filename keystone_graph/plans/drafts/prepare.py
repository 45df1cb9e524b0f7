"""Drafts a plan's issues and CODEOWNERS patches, and sends nothing."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from pydantic import Field

from keystone_graph.access.confidential import as_the_team_knows
from keystone_graph.analysis.directory import Repo
from keystone_graph.analysis.snapshot import NOT_OURS, Snapshot
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.results import Evidence, Model, Named
from keystone_graph.base.text import code_of, count, sanitize
from keystone_graph.base.web_urls import GITHUB
from keystone_graph.connectors.codeowners.dialects import is_owner
from keystone_graph.connectors.codeowners.patch import Addition, add_owners, unified_diff
from keystone_graph.connectors.forges.credentials import Hosted
from keystone_graph.ingest.repos.cache import load_repo_cache
from keystone_graph.memory.person_ids import as_stored
from keystone_graph.memory.plan_store import opened_urls
from keystone_graph.memory.plans import Plan
from keystone_graph.plans.drafts import wording
from keystone_graph.plans.progress import progress_of
from keystone_graph.plans.task_kinds import kind_of
from keystone_graph.plans.task_progress import TaskProgress

_ADDRESS_OWNER = re.compile(r"(?<=\s)[^\s@]+@\S+")


class IssueDraft(Model):
    task: str
    module: str
    successor: Named
    title: str
    body: str
    reading: list[Evidence]
    also: list[str] = Field(default_factory=list)
    """Its successor's other tasks in the module, which it lists."""
    url: str | None
    """Once it has been opened."""
    key: str = Field(exclude=True)


class PatchDraft(Model):
    path: str
    added: list[str]
    """The new and changed lines, without any email address."""
    title: str
    body: str
    url: str | None
    key: str = Field(exclude=True)
    # The real file may hold email addresses, so the diff reaches no JSON, card or model.
    diff: str = Field(exclude=True, repr=False)
    files: list[str] = Field(exclude=True, repr=False)
    additions: list[Addition] = Field(exclude=True)
    dialect: str = Field(exclude=True)


class RepoDrafts(Model):
    repo: str
    forge: str | None
    """GitHub, GitLab or Gitea, if it is read from one."""
    github: str | None
    """Its name on that forge, whichever it is."""
    issues: list[IssueDraft]
    patch: PatchDraft | None
    warnings: list[str]
    blocked: str | None
    """Why they cannot be opened there."""

    @property
    def everything(self) -> list[IssueDraft | PatchDraft]:
        return [*self.issues, self.patch] if self.patch else [*self.issues]

    @property
    def unopened(self) -> list[IssueDraft | PatchDraft]:
        return [draft for draft in self.everything if not draft.url]

    @property
    def code(self) -> str:
        """Stands for all that would be posted, so that a click confirms just what was shown."""
        texts = [(one.title, one.body) for one in self.everything]
        said = (self.forge, self.github, texts, self.patch and self.patch.additions)
        return code_of(repr(said))


def prepare(snapshot: Snapshot, plan: Plan) -> tuple[list[RepoDrafts], list[str]]:
    """Also says which tasks were left out."""
    by_repo: dict[str, list[TaskProgress]] = defaultdict(list)
    left_out = []
    shared = progress_of(snapshot, as_the_team_knows(plan, snapshot.rules.horizon_days))
    others = [task for task in shared.other_tasks if task.is_open]
    for pairing in shared.pairings:
        if reason := _why_left_out(snapshot, pairing):
            left_out.append(f"{pairing.successor.name} on {pairing.module}: {reason}")
        else:
            by_repo[snapshot.directory.modules[pairing.modules[0]].repo].append(pairing)
    urls = opened_urls(snapshot.org, plan)
    drafts = [
        _Drafter(snapshot, plan, snapshot.directory.repos[name], urls).draft(pairings, others)
        for name, pairings in by_repo.items()
    ]
    drafted = {task for repo in drafts for issue in repo.issues for task in issue.also}
    if rest := [task for task in others if task.task not in drafted]:
        # On-call, access and the like are nothing for a repository that may be public.
        left_out.append(f"{count(len(rest), 'task')} with no pairing's issue, such as transfers")
    return drafts, left_out


def mentor_of(snapshot: Snapshot, pairing: TaskProgress) -> str | None:
    """The name of someone to pair with, while they are there to pair with."""
    mentor = pairing.mentor
    there = (
        mentor and mentor.person in snapshot.directory.people and snapshot.is_active(mentor.person)
    )
    return mentor.name if mentor and there else None


def can_take(snapshot: Snapshot, person: str) -> bool:
    absence = snapshot.absences.get(person)
    found = snapshot.directory.people.get(person)
    return bool(found and found.standing not in NOT_OURS) and (
        absence is None or absence.state == "away"
    )


def forge_holding(snapshot: Snapshot, repo: Repo) -> Hosted | None:
    return snapshot.org.forges.readable(repo.site) if repo.hosted_as else None


def forge_title(snapshot: Snapshot, repo: Repo) -> str | None:
    hosted = snapshot.org.forges.at(repo.site) if repo.hosted_as else None
    return hosted.credentials.title if hosted else None


def why_not_writable(snapshot: Snapshot, repo: Repo) -> str | None:
    if not (hosted := forge_holding(snapshot, repo)):
        return "This repository is not read from its forge with a token."
    if not any(snapshot.hosted_repo(name) is repo for name in snapshot.org.settings.write_to):
        name = hosted.name if snapshot.hosted_repo(hosted.name) is repo else hosted.address
        return f"Whoever runs Keystone has to add {name} to write_to in keystone.toml."
    if snapshot.build.pinned:
        return "The graph stands at a past date. Sync without --as-of first."
    return None


def _why_left_out(snapshot: Snapshot, pairing: TaskProgress) -> str | None:
    if pairing.answer == "declined":
        return "declined"
    if not pairing.modules:
        return "the folder was deleted or retired"
    return None if can_take(snapshot, pairing.successor.person) else "choose another successor"


class _Drafter:
    def __init__(self, snapshot: Snapshot, plan: Plan, repo: Repo, urls: Mapping[str, str]) -> None:
        self._snapshot, self._plan, self._repo, self._urls = snapshot, plan, repo, urls
        self._key = f"{snapshot.org.name}/{plan.id}/{plan.began}"
        self._warnings: dict[str, None] = {}
        cached = load_repo_cache(snapshot.org.folder / repo.key)
        self._tree = cached.tree() if cached else None
        self._dialect = self._tree.dialect(repo.site) if self._tree else GITHUB

    def draft(self, pairings: Sequence[TaskProgress], others: Sequence[TaskProgress]) -> RepoDrafts:
        owners = [(pairing, self._owner(pairing.successor)) for pairing in pairings]
        try:
            patch = self._patch([(one, owner) for one, owner in owners if owner])
        except KeystoneError as error:
            patch = None
            self._warn(f"No patch. {error}")
        return RepoDrafts(
            repo=self._repo.name,
            forge=forge_title(self._snapshot, self._repo),
            github=self._repo.hosted_as,
            issues=[self._issue(one, owner, others) for one, owner in owners if one.is_open],
            patch=patch,
            warnings=list(self._warnings),
            blocked=self._blocked(),
        )

    def _owner(self, successor: Named) -> str | None:
        repo, writers = self._repo, self._repo.writers
        person = self._snapshot.directory.people[successor.person]
        titles = {one.kind: one.title for one in self._snapshot.org.forges}
        login, forge = person.login_in(repo), titles[self._dialect]
        if person.login and not login:
            self._warn(
                f"{successor.name} has done nothing on {forge} yet, so the patch lacks them."
            )
            return None
        if not login or not is_owner(f"@{login}", self._dialect):
            self._warn(
                f"{successor.name} has no known {forge} login, so the patch leaves them out. "
                'Give it under aliases in keystone.toml: "@login" = ["Their Name"]'
            )
            return None
        if self._dialect != GITHUB and not repo.hosted_as:
            self._warn(f"Check that each @name in the patch is that person's on {forge}.")
        if writers is not None and successor.person not in writers:
            self._warn(
                f"{successor.name} has no write access to {self._repo.name}. "
                f"{forge} may ignore them as a code owner until they get it."
            )
        return f"@{login}"

    def _issue(
        self, pairing: TaskProgress, owner: str | None, others: Sequence[TaskProgress]
    ) -> IssueDraft:
        own = [
            task
            for task in others
            if (task.module, task.successor) == (pairing.module, pairing.successor)
            and not kind_of(task).is_typed
        ]
        # The stored successor, since merging two aliases must not open the issue again.
        successor = next(task.successor for task in self._plan.tasks if task.id == pairing.task)
        key = f"{self._key}/{pairing.task}/{as_stored(successor)}"
        return IssueDraft(
            task=pairing.task,
            module=pairing.module,
            successor=pairing.successor,
            title=wording.issue_title(pairing),
            body=wording.issue_body(pairing, owner, mentor_of(self._snapshot, pairing), own),
            also=[task.task for task in own],
            reading=pairing.reading,
            url=self._urls.get(key),
            key=key,
        )

    def _patch(self, owners: Sequence[tuple[TaskProgress, str]]) -> PatchDraft | None:
        if not owners:
            return None
        directory, tree = self._snapshot.directory, self._tree
        if tree is None:
            raise KeystoneError("This machine has not read the repository. Run: keystone sync")
        path, text = tree.owners_path(self._repo.site), tree.codeowners
        if tree.codeowners_path and (text is None or "\ufffd" in text):
            raise KeystoneError(f"{path} is not a UTF-8 text file under 3 MB. Save it as one.")
        additions = [
            Addition(module.folder, tuple(directory.apart_from(module)), owner)
            for pairing, owner in owners
            for module in map(directory.modules.__getitem__, pairing.modules)
        ]
        diff = unified_diff(path, text, add_owners(text, additions, tree.files, self._dialect))
        if not diff:
            raise KeystoneError(f"{path} names these successors already.")
        added = [line[1:] for line in diff.partition("\n@@")[2].split("\n") if line[:1] == "+"]
        key = f"{self._key}/{self._repo.name}"
        return PatchDraft(
            path=path,
            added=[sanitize(_ADDRESS_OWNER.sub("(address)", line)).strip() for line in added],
            title=wording.PULL_TITLE,
            body=wording.pull_body(owners),
            url=self._urls.get(key),
            key=key,
            diff=diff,
            files=list(tree.files),
            additions=additions,
            dialect=self._dialect,
        )

    def _blocked(self) -> str | None:
        if why := why_not_writable(self._snapshot, self._repo):
            return why
        return None if self._plan.state == "adopted" else "Adopt the plan first."

    def _warn(self, text: str) -> None:
        self._warnings[text] = None
