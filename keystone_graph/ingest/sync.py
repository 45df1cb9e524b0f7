"""Reads an organisation's sources, and brings its graph up to date."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from keystone_graph.analysis.directory import Directory
from keystone_graph.base.collector import gc_paused
from keystone_graph.base.errors import KeystoneError, NoRepositories, NoUsableHistory
from keystone_graph.base.settings import Source
from keystone_graph.db.build_info import READ_BUILD, BuildInfo, SourceInfo, read_build, write_build
from keystone_graph.db.holds import let_go
from keystone_graph.db.lease import Busy, Lease
from keystone_graph.db.scratch import delete_abandoned_graphs, scratch_graph, swap_in
from keystone_graph.db.writers import create_indexes
from keystone_graph.ingest.builder.publish import TAKEN_OVER, Publisher
from keystone_graph.ingest.builder.repo_input import EarlyHistories
from keystone_graph.ingest.migrations import migrate_caches
from keystone_graph.ingest.on_call import cached_on_call, refresh_on_call
from keystone_graph.ingest.pages import refresh_pages, source_health
from keystone_graph.ingest.repos.cache import RepoCache, load_repo_cache
from keystone_graph.ingest.repos.copies import Copy, Repository, group_copies
from keystone_graph.ingest.repos.names import Names
from keystone_graph.ingest.repos.reading import Reader, Reading
from keystone_graph.ingest.repos.refresh import Progress
from keystone_graph.ingest.repos.source_list import SourceList
from keystone_graph.memory.org import Org
from keystone_graph.memory.sources import repo_names, store_repo_names

WAIT_SECONDS = 600
REBUILD_WAIT_SECONDS = 20
_OF_A_READING = ("failing", "locations", "read_at", "public", "branch", "tip_at", "busier_branch")


@dataclass
class SyncReport:
    build: BuildInfo | None  # None once the last repository is dropped
    rebuilt: bool
    failures: list[str]
    notes: list[str] = field(default_factory=list)


def sync(
    org: Org,
    given: Sequence[Source] = (),
    *,
    as_of: date | None = None,
    forget: Sequence[str] = (),
    config_file: Path | None = None,
    progress: Progress = lambda doing, done, total: None,
    wait_seconds: float = WAIT_SECONDS,
) -> SyncReport:
    """`given` joins the sources that are known, and `forget` names repositories to drop.

    `config_file` is the keystone.toml in use: a source that was taken out of it is dropped too.
    """
    busy = f"Another sync of {org.name} is running. Try again when it has finished."
    with Lease(org.database, f"sync:{org.name}").held(wait_seconds, busy) as lease:
        delete_abandoned_graphs(org.database)
        try:
            with gc_paused():
                return _Sync(org, as_of, progress, lease.renew).run(given, forget, config_file)
        except OSError as error:
            raise KeystoneError(
                f"Cannot write under {org.folder} ({error.strerror}). Free some space or fix "
                "the permissions; the previous graph stays."
            ) from None


def rebuild(org: Org) -> bool:
    """Updates the graph from the history already read, as after a change to who is who.

    False if that has to wait for a sync: one is running, or this machine has not read it all.
    """
    let_go(org.facts)  # the sync that it waits for may be waiting for this hold
    with (
        suppress(Busy),
        gc_paused(),
        Lease(org.database, f"sync:{org.name}").held(REBUILD_WAIT_SECONDS) as lease,
    ):
        build = read_build(org.facts)
        return _Sync(org, build.pinned if build else None, lambda *_: None, lease.renew).rebuild()
    return False


@dataclass
class _Sync:
    org: Org
    as_of: date | None
    progress: Progress
    still_leased: Callable[[], bool]
    read: dict[str, Repository] = field(default_factory=dict)  # by key; empty in a rebuild
    early: EarlyHistories = field(default_factory=EarlyHistories)

    def run(
        self, given: Sequence[Source], forget: Sequence[str], config_file: Path | None
    ) -> SyncReport:
        sources, names = SourceList(self.org, given, config_file), Names(repo_names(self.org))
        for name in forget:
            sources.forget(name, names.keys_of(name) if name in self._held.values() else ())
        migrate_caches(self.org, self._held, sources)
        if not (sources.all or sources.dropped_any):
            raise NoRepositories(
                f"{self.org.name} has no repositories. Name one: keystone sync PATH_OR_URL"
            )

        branches = sources.chosen_branches([*names.records.values()])
        reader = Reader(self.org, self.as_of, self.progress, self.early.read, branches)
        readings = reader.read(list(sources.all.values()))
        self._withdraw_public(readings)
        new = dict.fromkeys(one.location for one in given if one.location in sources.all)
        added = [sources.all[location] for location in new if location in reader.answered]
        if new and not added:
            raise KeystoneError("\n".join(reader.failures or reader.notes))
        copies = self._copies(reader, readings, names)
        if not (copies or sources.dropped_any):
            raise _unchanged(reader.failures or reader.notes)
        caches = self._named_caches(copies, names, reader.notes)
        health = refresh_pages(self.org, self.progress)
        unread = [
            f"{source.source} is stale: {source.error} {source.quoting(self.org.clock())}"
            for source in health
            if source.error
        ]
        unread += [] if self.as_of else refresh_on_call(self.org)

        def remember() -> None:
            store_repo_names(self.org, names.records)
            sources.remember(added)

        try:
            report = self._publish(caches, remember)
        except NoUsableHistory:
            if not sources.dropped_any or added:
                raise
            report = self._publish_nothing(remember)
        sources.delete_forgotten()
        report.failures = [*reader.failures, *report.failures, *unread]
        report.notes = [*sources.notes(), *reader.notes, *names.notes]
        report.notes += (" ".join(warning) for source in health for warning in source.warnings())
        return report

    def rebuild(self) -> bool:
        if not self._previous:
            return False
        caches, repos = {}, Directory(self.org.facts, self._previous).repos.values()
        for repo in repos:
            cached = load_repo_cache(self.org.folder / repo.key)
            tree = cached.tree() if cached and cached.as_of else None
            if not cached or repo.tip != (tree.tip if tree else cached.head):
                return False
            site = cached.site or repo.site
            caches[repo.key] = replace(
                cached, name=repo.name, former_names=(*repo.former,), site=site
            )
        built = {source.source for source in self._previous.sources if source.pages}
        if built - {one.source for one in self._sources() if one.pages}:
            return False
        return bool(caches) and not self._publish(caches, lambda: None).failures

    @cached_property
    def _previous(self) -> BuildInfo | None:
        return read_build(self.org.facts)

    @cached_property
    def _held(self) -> dict[str, str]:
        """The name of each repository in the live graph, by its key."""
        stamps = (json.loads(row["stamp"]) for row in self.org.facts.read(READ_BUILD))
        return {repo["key"]: repo["name"] for stamp in stamps for repo in stamp.get("repos", ())}

    def _withdraw_public(self, readings: Sequence[Reading]) -> None:
        """At once, since the rest of the sync may take long, or fail."""
        closed = {reading.at.key for reading in readings if reading.public is False}
        if (build := self._previous) and (turned := closed & self._were_public):
            for repo in build.repos:
                repo.public &= repo.key not in turned
            write_build(self.org.facts, build)

    @cached_property
    def _were_public(self) -> set[str]:
        return (
            {repo.key for repo in self._previous.repos if repo.public} if self._previous else set()
        )

    def _copies(self, reader: Reader, readings: Sequence[Reading], names: Names) -> list[Copy]:
        """Refuses to go on if a repository would leave the graph only because it is unreadable."""
        copies = {}
        for reading in readings:
            if cached := reading.cached:
                at, sources = reading.at, reader.sources_of[reading.at.key]
                copies[at.key] = Copy(
                    at.key,
                    at.location,
                    cached,
                    reading.stale,
                    at.source.name,
                    reading.public,
                    sources,
                )
        wanted = {reading.at.key for reading in readings} & self._held.keys()
        lost = [
            key
            for key in wanted
            if copies.keys().isdisjoint((key, *names.keys_of(self._held[key])))
        ]
        if lost and self._previous:
            raise _unchanged(reader.failures or reader.notes)
        return sorted(copies.values(), key=lambda copy: (copy.key not in self._held, copy.key))

    def _named_caches(
        self, copies: Sequence[Copy], names: Names, notes: list[str]
    ) -> dict[str, RepoCache]:
        caches = {}
        for repo, named in names.assign(group_copies(copies)).items():
            copy = repo.freshest
            caches[copy.key] = replace(
                copy.cached, name=named.name, former_names=named.former, site=repo.site
            )
            notes += repo.describe_choice(named.name)
            self.read[copy.key] = repo
        return caches

    def _publish(self, caches: Mapping[str, RepoCache], remember: Callable[[], None]) -> SyncReport:
        publisher = Publisher(self.org, caches, self.as_of, self.early)
        if (build := self._previous) and build.inputs == publisher.inputs:
            remember()
            self._date(build)
            write_build(self.org.facts, build)
            return SyncReport(build, False, [])

        def finish(build: BuildInfo) -> None:
            faulty = {repo.key for repo in publisher.repos if repo.failure}
            left_out = (caches[key] for key in faulty - {repo.key for repo in build.repos})
            lost = {name for one in left_out for name in (one.name, *one.former_names)}
            if self._previous and not lost.isdisjoint(self._held.values()):
                raise _unchanged(publisher.failures)
            self._date(build, faulty)
            self._check_lease()
            remember()

        self.progress("Building the graph", 0, 0)
        return SyncReport(publisher.publish(self._previous, finish), True, publisher.failures)

    def _publish_nothing(self, remember: Callable[[], None]) -> SyncReport:
        """An empty graph keeps the organisation listed, so that no other becomes the default."""
        with scratch_graph(self.org.facts) as staging:
            create_indexes(staging)
            self._check_lease()
            remember()
            swap_in(staging, self.org.facts)
        return SyncReport(None, True, [])

    def _check_lease(self) -> None:
        if not self.still_leased():
            raise KeystoneError(TAKEN_OVER)

    def _date(self, build: BuildInfo, faulty: Collection[str] = ()) -> None:
        before = {repo.key: repo for repo in self._previous.repos} if self._previous else {}
        for repo in build.repos:
            was = before.get(repo.key, repo)
            if read := self.read.get(repo.key):
                copy = read.freshest
                repo.failing, repo.locations = copy.stale or repo.key in faulty, read.sources
                repo.read_at = was.read_at if repo.failing else self.org.clock()
                repo.public = read.is_public(self._were_public)
                repo.branch, repo.tip_at = copy.cached.branch, copy.cached.head_at
                repo.busier_branch = copy.cached.busier_branch
            else:
                for name in _OF_A_READING:
                    setattr(repo, name, getattr(was, name))
        build.sources = self._sources()

    def _sources(self) -> list[SourceInfo]:
        sources = [
            SourceInfo(
                source=one.source, pages=one.pages, read_at=one.read_at, failing=bool(one.error)
            )
            for one in source_health(self.org)
        ]
        on_call = None if self.as_of else cached_on_call(self.org)
        return [*sources, on_call.info] if on_call else sources


def _unchanged(causes: Sequence[str]) -> KeystoneError:
    return KeystoneError("\n".join([*causes, "The graph stays as it was."]))
