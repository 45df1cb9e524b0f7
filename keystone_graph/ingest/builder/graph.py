"""Writes an organisation's rows. A whole build is the same work, with an empty state."""

import uuid
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import date

from keystone_graph.base.dates import end_of
from keystone_graph.base.errors import KeystoneError, NoUsableHistory
from keystone_graph.db.build_info import BuildInfo, RepoInfo
from keystone_graph.db.columns import Ints, digest_of, stacked
from keystone_graph.db.parts import Ledger, Part
from keystone_graph.db.writers import Writer
from keystone_graph.ingest.builder.current import Current
from keystone_graph.ingest.builder.dependencies import Dependencies, find_dependencies
from keystone_graph.ingest.builder.facts import save_facts
from keystone_graph.ingest.builder.history import NONE
from keystone_graph.ingest.builder.pages import mentionable_of, write_pages
from keystone_graph.ingest.builder.people import People, Remembered
from keystone_graph.ingest.builder.repo_input import RepoInput
from keystone_graph.ingest.builder.repo_rows import write_repo
from keystone_graph.ingest.builder.state import (
    RepoState,
    State,
    load_ledger,
    save_ledger,
    save_state,
)
from keystone_graph.ingest.builder.summary import Summary, summarise
from keystone_graph.ingest.builder.usage import Usage, usage_of
from keystone_graph.ingest.pages import cached_pages
from keystone_graph.ingest.repos.contents import load_contents
from keystone_graph.memory.org import Org

# A history with no more than this part reviewed does not record reviews as a rule.
STRAY_REVIEWS = 0.02
FILES_SAVED_AT_ONCE = 4


@dataclass
class GraphBuild:
    org: Org
    repos: Sequence[RepoInput]  # by name
    said: Remembered
    pinned: date | None
    writer: Writer
    before: State
    after: State = field(default_factory=lambda: State(uuid.uuid4().hex))
    ledgers: dict[str, Ledger] = field(default_factory=dict)  # of those written, by key

    def write(self) -> BuildInfo:
        usages = {one.key: usage for one in self.repos if (usage := self._usage(one))}
        repos = [one for one in self.repos if one.key in usages]
        newest = max((one.newest for one in usages.values()), default=0)
        as_of = end_of(self.pinned) if self.pinned else newest
        pages = [one for one in cached_pages(self.org) if not self.pinned or one.at <= as_of]
        people = People([*usages.values()], self.org.settings, self.said)
        shared = Part(self.writer, self.before.ledger)
        person_nodes = people.write(shared)
        for repo in repos:
            with repo.isolated():
                self._write_repo(repo, usages[repo.key], people, person_nodes, as_of, bool(pages))
        for key in self.before.repos.keys() - usages.keys():
            Part(self.writer, load_ledger(self.org.folder / key, self.before.repos[key])).close()

        states = {one.cached.name: self.after.repos[one.key] for one in repos}
        summaries = [one.summary for one in states.values()]
        skipped = sum((Counter(one.skipped) for one in summaries), Counter[str]())
        if not any(one.by_people or (one.changes and people.has_erased) for one in summaries):
            raise _no_history(skipped, self.repos)
        imports = self._write_dependencies(shared, repos, summaries)
        current = Current(
            summaries, [one.id for one in people.all], person_nodes, as_of, self.org.rules
        )
        current.write_people(shared)
        current.write_modules(shared, imports.rank)
        if pages:
            named = {name: one.mentionable for name, one in states.items() if one.mentionable}
            write_pages(shared, pages, named, people)
        self.after.ledger = shared.close()
        return BuildInfo(
            inputs="",
            revision=self.after.revision,
            as_of=as_of,
            half_life=self.org.rules.half_life,
            has_epochs=True,
            pinned=self.pinned,
            repos=[*map(self._repo_info, repos, summaries)],
            changes=sum(one.changes for one in summaries),
            people=len(people.all),
            active_people=int(current.is_active.sum()),
            modules=len(imports.rank),
            texts=sum(one.texts for one in summaries) + shared.count("Text"),
            dependencies=len(imports.user),
            unresolved_imports=imports.unresolved,
            unparsed_files=imports.unparsed,
            skipped=dict(skipped.most_common()),
            bots=people.bots,
        )

    def save(self) -> None:
        """For the next build to start from. Only facts that gave rows become the last good ones."""

        def save_repo(repo: RepoInput) -> None:
            save_ledger(repo.folder, self.after.revision, self.ledgers[repo.key])
            if repo.facts and not repo.is_saved:
                save_facts(repo.folder, repo.facts)

        with ThreadPoolExecutor(FILES_SAVED_AT_ONCE) as pool:
            saved = pool.map(save_repo, (one for one in self.repos if one.key in self.ledgers))
            save_state(self.org.folder, self.after)
            list(saved)

    def _usage(self, repo: RepoInput) -> Usage | None:
        known = self.before.repos.get(repo.key)
        if known and not repo.failure and known.facts_digest == repo.digest:
            return known.usage
        with repo.isolated():
            return usage_of(repo.facts) if repo.facts else None

    def _write_repo(
        self,
        repo: RepoInput,
        usage: Usage,
        people: People,
        person_nodes: Ints,
        as_of: int,
        has_pages: bool,
    ) -> None:
        known, until, rules = (
            self.before.repos.get(repo.key),
            min(usage.newest, as_of),
            self.org.rules,
        )
        signers = [*map(people.signer, usage.signatures)]
        facts_digest = repo.facts.made_from if repo.failure and repo.facts else repo.digest
        digest = digest_of(
            *(facts_digest, repo.named, until, has_pages, people.erasures, vars(rules)),
            [(one.person != NONE and int(person_nodes[one.person]), *one[1:]) for one in signers],
            [people.with_logins([login]) for login in usage.logins],
        )
        if known and known.rows_digest == digest:
            self.after.repos[repo.key] = known
            return
        assert repo.facts
        part = Part(self.writer, load_ledger(repo.folder, known) if known else None)
        rows = write_repo(part, repo.named, repo.facts, people, person_nodes, rules, until)
        self.ledgers[repo.key] = part.close()
        self.after.repos[repo.key] = RepoState(
            *(self.after.revision, facts_digest, digest, usage),
            summarise(rows, person_nodes, until),
            mentionable_of(rows) if has_pages else None,
        )

    def _write_dependencies(
        self, shared: Part, repos: Sequence[RepoInput], summaries: Sequence[Summary]
    ) -> Dependencies:
        folders = {one.cached.name: one.folder for one in repos}
        found = self.after.dependencies = find_dependencies(
            dict(zip(folders, summaries, strict=True)),
            lambda name: load_contents(folders[name]).scan(),
            self.org.facts,
            self.before.dependencies,
        )
        nodes = stacked([one.modules for one in summaries]).node
        ends = nodes[found.user], nodes[found.used]
        shared.edges("DEPENDS_ON", *ends, n=found.imports, file=found.file, line=found.line)
        return found

    def _repo_info(self, repo: RepoInput, summary: Summary) -> RepoInfo:
        return RepoInfo(
            key=repo.key,
            name=repo.cached.name,
            read_at=self.org.clock(),
            prs=summary.prs,
            direct=summary.direct,
            reviewed=summary.reviewed > (summary.prs + summary.direct) * STRAY_REVIEWS,
        )


def _no_history(skipped: Counter[str], repos: Sequence[RepoInput]) -> KeystoneError:
    if failures := [one.failure for one in repos if one.failure]:
        return KeystoneError("\n".join(failures))
    why = ", ".join(f"{reason}: {n}" for reason, n in skipped.most_common())
    return NoUsableHistory(
        f"There is no usable history{f' (skipped: {why})' if why else ''}. "
        "Give a repository with changes by people, or a later --as-of date."
    )
