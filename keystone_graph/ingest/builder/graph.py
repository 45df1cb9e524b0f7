"""Writes an organisation's rows. A whole build is the same work, with an empty state."""

import uuid
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import date

import msgspec

from keystone_graph.base.dates import end_of
from keystone_graph.base.errors import KeystoneError, NoUsableHistory
from keystone_graph.connectors.pagerduty.records import Rota
from keystone_graph.db.build_info import BuildInfo, RepoInfo
from keystone_graph.db.columns import Ints, digest_of, stacked
from keystone_graph.db.parts import GraphPart, Ledger
from keystone_graph.db.writers import GraphWriter
from keystone_graph.ingest.builder.current import Current
from keystone_graph.ingest.builder.dependencies import Dependencies, find_dependencies
from keystone_graph.ingest.builder.history import NONE
from keystone_graph.ingest.builder.pages import mentionable_of, write_pages
from keystone_graph.ingest.builder.people import People, WhoIsWho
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
from keystone_graph.ingest.on_call import cached_rotas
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
    said: WhoIsWho
    pinned: date | None
    writer: GraphWriter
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
        shared = GraphPart(self.writer, self.before.ledger)
        person_nodes = people.write(shared)
        for repo in repos:
            with repo.isolated():
                self._write_repo(repo, usages[repo.key], people, person_nodes, as_of, bool(pages))
        for key in self.before.repos.keys() - usages.keys():
            GraphPart(
                self.writer, load_ledger(self.org.folder / key, self.before.repos[key])
            ).close()

        states = {one.cached.name: self.after.repos[one.key] for one in repos}
        summaries = [one.summary for one in states.values()]
        skipped = sum((Counter(one.skipped) for one in summaries), Counter[str]())
        if not any(one.by_people or (one.changes and people.has_erased) for one in summaries):
            raise _no_history(skipped, self.repos)
        imports = self._write_dependencies(shared, repos, summaries)
        current = Current(summaries, people, person_nodes, as_of, self.org.rules)
        build = current.write(shared, imports.rank)
        if pages:
            named = {name: one.mentionable for name, one in states.items() if one.mentionable}
            write_pages(shared, pages, named, people)
        _write_rotas(shared, [] if self.pinned else cached_rotas(self.org), people)
        self.after.ledger = shared.close()
        build.revision, build.pinned = self.after.revision, self.pinned
        build.repos = [*map(self._repo_info, repos, summaries)]
        build.texts = sum(one.texts for one in summaries) + shared.count("Text")
        build.dependencies = len(imports.user)
        build.unresolved_imports, build.unparsed_files = imports.unresolved, imports.unparsed
        build.skipped = dict(skipped.most_common())
        return build

    def save(self) -> None:
        """For the next build to start from. Only facts that gave rows become the last good ones."""

        def save_repo(repo: RepoInput) -> None:
            save_ledger(repo.folder, self.after.revision, self.ledgers[repo.key])
            repo.save_facts()

        with ThreadPoolExecutor(FILES_SAVED_AT_ONCE) as pool:
            saved = pool.map(save_repo, (one for one in self.repos if one.key in self.ledgers))
            save_state(self.org.folder, self.after)
            list(saved)

    def _usage(self, repo: RepoInput) -> Usage | None:
        previous = self.before.repos.get(repo.key)
        if previous and not repo.failure and previous.facts_digest == repo.digest:
            return previous.usage
        with repo.isolated():
            facts = repo.facts()
            return usage_of(facts) if facts else None

    def _write_repo(
        self,
        repo: RepoInput,
        usage: Usage,
        people: People,
        person_nodes: Ints,
        as_of: int,
        has_pages: bool,
    ) -> None:
        previous, rules = self.before.repos.get(repo.key), self.org.rules
        until = min(usage.newest, as_of)
        last_good = repo.facts() if repo.failure else None
        facts_digest = last_good.made_from if last_good else repo.digest
        signers = map(people.signer, usage.signatures)
        its_people = (
            [(one.person != NONE and int(person_nodes[one.person]), *one[1:]) for one in signers],
            [people.with_logins([login], usage.forge) for login in usage.logins],
            [people.accounts.fitting(lead) for lead in usage.leads],
            people.erasures,
        )
        digest = digest_of(facts_digest, repo.named, its_people, until, has_pages, vars(rules))
        if previous and previous.rows_digest == digest:
            self.after.repos[repo.key] = previous
            return
        facts = repo.facts()
        assert facts
        part = GraphPart(self.writer, load_ledger(repo.folder, previous) if previous else None)
        rows = write_repo(part, repo.named, facts, people, person_nodes, rules, until)
        self.ledgers[repo.key] = part.close()
        self.after.repos[repo.key] = RepoState(
            revision=self.after.revision,
            facts_digest=facts_digest,
            rows_digest=digest,
            usage=usage,
            summary=summarise(rows, person_nodes, until),
            mentionable=mentionable_of(rows) if has_pages else None,
        )

    def _write_dependencies(
        self, shared: GraphPart, repos: Sequence[RepoInput], summaries: Sequence[Summary]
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


def _write_rotas(part: GraphPart, rotas: Sequence[Rota], people: People) -> None:
    """A schedule may be called after someone who was erased."""
    unnamed = (
        msgspec.structs.replace(
            rota,
            name=people.unnamed(rota.name),
            rotations=tuple(
                msgspec.structs.replace(it, name=people.unnamed(it.name)) for it in rota.rotations
            ),
        )
        for rota in rotas
    )
    records = [msgspec.json.encode(rota).decode() for rota in unnamed]
    part.nodes("Rota", [rota.id for rota in rotas], record=records)


def _no_history(skipped: Counter[str], repos: Sequence[RepoInput]) -> KeystoneError:
    if failures := [one.failure for one in repos if one.failure]:
        return KeystoneError("\n".join(failures))
    why = ", ".join(f"{reason}: {n}" for reason, n in skipped.most_common())
    return NoUsableHistory(
        f"There is no usable history{f' (skipped: {why})' if why else ''}. "
        "Give a repository with changes by people, or a later --as-of date."
    )
