"""Checks the open PRs of the repositories that opt in, and says what it finds, once."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import takewhile

from pydantic import TypeAdapter

from keystone_graph.access.viewer import ANYONE, UNRESTRICTED
from keystone_graph.analysis.context import Context
from keystone_graph.analysis.directory import Directory, Repo
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.errors import DatabaseDown, KeystoneError
from keystone_graph.base.settings import DAY
from keystone_graph.base.text import fold, shorten
from keystone_graph.base.web_urls import GITHUB, login_forge, pr_label
from keystone_graph.connectors.codeowners.dialects import is_owner
from keystone_graph.connectors.forges.forge import Forge
from keystone_graph.connectors.forges.markdown import plain
from keystone_graph.connectors.forges.records import LivePull
from keystone_graph.connectors.http import Forbidden, NotFound
from keystone_graph.db.keys import Keys
from keystone_graph.db.lease import Busy, Lease
from keystone_graph.ingest.builder.bots import is_bot
from keystone_graph.ingest.git.excluded_paths import ExcludedPaths
from keystone_graph.ingest.git.message import Signature
from keystone_graph.ingest.repos.cache import load_repo_cache
from keystone_graph.memory.nudges import NUDGES, Nudge, forget_nudges, nudges
from keystone_graph.memory.org import Org
from keystone_graph.plans.drafts.prepare import forge_holding
from keystone_graph.reports.pr_check import PROBLEMS, WEEK, Checker, Finding, Proposal, WeeklyCap
from keystone_graph.reports.pr_reading import add_reading

GRACE_SECONDS = 600  # for the author to ask for reviewers first
KEPT = 180 * DAY
FINDINGS = TypeAdapter(list[Finding])

log = logging.getLogger(__name__)


SETTLED = "Keystone has nothing more to suggest here."
QUOTED = 400


def poll(org: Org, can_dm: Callable[[str], bool]) -> None:
    """Safe on any number of replicas: one at a time looks, and it sees what the others said."""
    if org.settings.check.repos:
        with suppress(Busy), Lease(org.database, f"check:{org.name}").held() as lease:
            _Round(org, can_dm, lease).run()


class _Round:
    def __init__(self, org: Org, can_dm: Callable[[str], bool], lease: Lease) -> None:
        self._org, self._can_dm, self._lease = org, can_dm, lease
        self._settings, self._now = org.settings.check, org.clock()
        self._snapshot = Snapshot(org, UNRESTRICTED)  # to find repositories and people in
        self._excluded = cache(self._read_excluded)
        self._said, self._cap = nudges(org), WeeklyCap(self._settings.weekly_cap)
        for nudge in self._said.values():
            self._cap.note(nudge.at, nudge.author, ())
            for person, at in zip(nudge.named, nudge.named_at, strict=True):
                self._cap.note(at, None, [person])

    def run(self) -> None:
        if self._snapshot.build.pinned:
            raise KeystoneError("The graph stands at a past date. Sync without --as-of first.")
        snapshot, connect = self._snapshot, cache(lambda credentials: credentials.connect(None))
        for name in self._settings.repos:
            try:
                repo = snapshot.hosted_repo(name)
                if not (repo and (hosted := forge_holding(snapshot, repo))):
                    raise KeystoneError(f"It is not read from a forge. Run: keystone sync {name}")
                self._look(repo, connect(hosted.credentials), hosted.name)
            except DatabaseDown:
                raise
            except KeystoneError as error:
                log.warning("The PRs of %s were not checked. %s", name, error)
        if any(one.seen < self._now - KEPT for one in self._said.values()):
            forget_nudges(self._org, self._now - KEPT)

    def _look(self, repo: Repo, forge: Forge, name: str) -> None:
        keys, context = Keys(self._org.database), Context(self._org, ANYONE.within(repo.name))
        since = self._now - WEEK
        for pull in list(takewhile(lambda pull: pull.updated >= since, forge.open_pulls(name))):
            key = f"checked:{self._org.name}:{repo.name}#{pull.number}"
            if not self._is_ready(repo, pull) or keys.get(key) == pull.updated:
                continue
            try:
                self._check(context, repo, forge, pull)
            except (Forbidden, NotFound) as error:  # a locked PR must not hold up the others
                log.warning("%s was not checked. %s", pull.url, error)
            keys.put(key, pull.updated, DAY)

    def _is_ready(self, repo: Repo, pull: LivePull) -> bool:
        if pull.draft or not pull.author or pull.created > self._now - GRACE_SECONDS:
            return False
        if person := self._person(repo, pull.author):
            return self._snapshot.directory.people[person].standing != "bot"
        bots = map(fold, [*self._org.settings.bots, *self._snapshot.build.bots])
        return not (fold(pull.author) in bots or is_bot(Signature(login=pull.author)))

    def _check(self, context: Context, repo: Repo, forge: Forge, pull: LivePull) -> None:
        id_ = repo.name + pr_label(pull.number, pull.url)
        author = self._person(repo, pull.author or "")
        told = author or pull.author
        if id_ not in self._said and not self._cap.may_tell(told or "", self._now):
            return
        nudge = self._said.get(id_) or Nudge(pr=id_, url=pull.url, author=told, at=self._now)
        # Our own request must not wipe out the comment that explains it.
        reviewers = forge.reviewers_of(pull) | ({*pull.requested} - {*nudge.requested})
        change = Proposal(
            repo.name,
            [path for path in forge.files_of(pull) if path not in self._excluded(repo.key)],
            [author] if author else [],
            [*filter(None, map(partial(self._person, repo), reviewers))],
        )
        with self._snapshot.unchanged():
            checker = Checker(context.snapshot)
            findings = checker.findings(change, self._asking(repo, nudge), nudge.named)
            add_reading(context, findings, public=True)
        findings = [finding for finding in findings if finding.reviewer or finding.rules]
        if id_ not in self._said:
            if not findings:
                return
            self._cap.note(self._now, told, ())
        if not self._lease.renew():
            raise KeystoneError("Another replica took over.")
        self._say(repo, forge, pull, nudge, findings)

    def _say(
        self, repo: Repo, forge: Forge, pull: LivePull, nudge: Nudge, findings: list[Finding]
    ) -> None:
        directory, notify = self._snapshot.directory, self._settings.notify
        named = list(dict.fromkeys(one.reviewer.person for one in findings if one.reviewer))
        new = [person for person in named if person not in nudge.named]
        self._cap.note(self._now, None, new)
        nudge.named, nudge.named_at = nudge.named + new, nudge.named_at + [self._now] * len(new)
        nudge.seen = self._now
        nudge.direct = FINDINGS.dump_json(findings).decode() if notify == "dm" else None
        self._org.store.put(NUDGES, nudge)  # first, so that the cap counts what a crash cuts short
        if notify != "dm" and (text := comment_text(directory, findings)) != nudge.said:
            nudge.comment, nudge.said = forge.comment(pull, nudge.comment, text), text
            self._org.store.put(NUDGES, nudge)
        for login in (directory.people[one].login_in(repo) for one in named if notify == "review"):
            if login and login not in nudge.requested:  # once, so that taking it off holds
                forge.request_review(pull, login)
                nudge.requested.append(login)
                self._org.store.put(NUDGES, nudge)

    def _asking(self, repo: Repo, nudge: Nudge) -> Callable[[str], bool]:
        has_room, notify = self._cap.may_name(self._now), self._settings.notify

        def can_ask(person: str) -> bool:
            if notify == "review" and repo.writers is not None and person not in repo.writers:
                return False
            is_reached = notify != "dm" or self._can_dm(person)
            return is_reached and (person in nudge.named or has_room(person))

        return can_ask

    def _person(self, repo: Repo, login: str) -> str | None:
        found = self._snapshot.directory.with_login(login, login_forge(repo.site))
        return found.id if found else None

    def _read_excluded(self, key: str) -> ExcludedPaths:
        cached = load_repo_cache(self._org.folder / key)
        tree = cached.tree() if cached else None
        return ExcludedPaths(tree.attributes if tree else {}, self._org.settings.ignore)


def comment_text(directory: Directory, findings: Sequence[Finding]) -> str:
    """Anyone may read it on the forge, so no share, plan or availability is in it."""
    if not findings:
        return SETTLED
    parts = []
    for one in findings:
        module = directory.modules[one.module]
        repo, advice = directory.repos[module.repo], one.reason
        if one.reviewer:
            mention = f"@{directory.people[one.reviewer.person].login_in(repo) or ''}"
            who = (
                mention
                if is_owner(mention, login_forge(repo.site) or GITHUB)
                else plain(one.reviewer.name)
            )
            advice = f"Suggested reviewer: {who}, who {one.reason}"
        parts.append(f"**{plain(module.folder or module.repo)}** {PROBLEMS[one.kind]}. {advice}.")
        parts += [
            f"> {plain(shorten(rule.text, QUOTED))} ({plain(rule.title)})" for rule in one.rules
        ]
    return "\n\n".join([*parts, "<sub>A suggestion from Keystone. It blocks nothing.</sub>"])
