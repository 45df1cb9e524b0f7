"""Reads many repositories at once, so that none can fail or hold up another."""

import errno
import logging
import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from functools import cache, cached_property

import msgspec

from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.settings import Source
from keystone_graph.base.text import printable, without_secrets
from keystone_graph.ingest.git.clones import NoCommits, partial_clone_advice
from keystone_graph.ingest.repos.cache import DamagedCache, RepoCache, load_repo_cache
from keystone_graph.ingest.repos.locate import Connect, RepoLocation, last_listed, locations_of
from keystone_graph.ingest.repos.refresh import Meanwhile, Progress, Refresh, public_despite
from keystone_graph.memory.org import Org

AT_ONCE = 8
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EROFS)

log = logging.getLogger(__name__)


@dataclass
class Reading:
    at: RepoLocation
    cached: RepoCache | None = None  # its last good data, if it could not be read
    was_read: bool = False
    stale: bool = False
    public: bool | None = False  # None if its forge is out of reach


_Outcome = tuple[Reading, str | None, list[str]]  # with its failure, if any, and notes


@dataclass
class Reader:
    org: Org
    as_of: date | None
    progress: Progress
    meanwhile: Meanwhile
    branches: Mapping[str, str]  # that admins chose, by key
    failures: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    answered: set[str] = field(default_factory=set)  # sources of which something was read
    sources_of: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by key
    _stopped: threading.Event = field(default_factory=threading.Event)
    _reporting: threading.Lock = field(default_factory=threading.Lock)

    def read(self, sources: Sequence[Source]) -> list[Reading]:
        readings: list[Reading] = []
        wanted: dict[str, RepoLocation] = {}
        # What is said of one repository holds over what is said of its owner.
        for source in sorted(sources, key=lambda source: source.location.endswith("/*")):
            try:
                for at in locations_of(source, self.org.forges, self._connect, self.org.folder):
                    wanted.setdefault(at.key, at)
                    self.sources_of[at.key].append(source.location)
            except Exception as error:
                self.failures.append(failure_of(source.location, error))
                for at in last_listed(source, self.org.folder):
                    self.sources_of[at.key].append(source.location)
                    if at.key not in wanted:
                        readings.append(self._last_good(at, public_despite(error)))
        # Threads would only wait for each other over work that is this short.
        unchanged = {key: self._unchanged(at) for key, at in wanted.items()}
        others = [at for key, at in wanted.items() if not unchanged[key]]
        with ThreadPoolExecutor(AT_ONCE) as pool:
            try:
                read = pool.map(self._read_one, others)
                for known in unchanged.values():
                    reading, failure, notes = known or next(read)
                    readings.append(reading)
                    if reading.was_read:
                        self.answered.update(self.sources_of[reading.at.key])
                    self.failures += filter(None, [failure])
                    self.notes += notes
            except BaseException:
                self._stopped.set()
                pool.shutdown(cancel_futures=True)
                raise
        return readings

    def _last_good(self, at: RepoLocation, public: bool | None) -> Reading:
        return Reading(at, self.usable_cache(at.key), stale=True, public=public)

    def usable_cache(self, key: str) -> RepoCache | None:
        cached = load_repo_cache(self.org.folder / key)
        if cached is None or cached.as_of != self.as_of:
            return None
        try:
            cached.commits(), cached.tree()
        except (msgspec.DecodeError, DamagedCache):
            return None
        return cached

    @cached_property
    def _connect(self) -> Connect:
        """Once for each forge, so that an App's tokens are kept."""
        return cache(lambda credentials: credentials.connect(self._sleep))

    def _refresh(self, at: RepoLocation) -> Refresh:
        chosen = self.branches.get(at.key)
        return Refresh(
            self.org, at, self._connect, self.as_of, self._report, self.meanwhile, chosen
        )

    def _unchanged(self, at: RepoLocation) -> _Outcome | None:
        refresh = self._refresh(at)
        with suppress(Exception):  # reading it meets the same error, and reports it
            if cached := refresh.unchanged_clone():
                return _outcome(refresh, cached)
        return None

    def _read_one(self, at: RepoLocation) -> _Outcome:
        refresh = self._refresh(at)
        try:
            cached = refresh.run()
        except Exception as error:
            kept = self._last_good(at, refresh.public)
            if isinstance(error, NoCommits) and at.is_listed and not kept.cached:
                return kept, None, [f"{at.location} is empty, so it was left out."]
            return kept, failure_of(at.location, error), []
        return _outcome(refresh, cached)

    def _report(self, doing: str, done: int, total: int) -> None:
        self._sleep(0)
        with self._reporting:
            self.progress(doing, done, total)

    def _sleep(self, seconds: float) -> None:
        """An interrupted sync does not wait for a rate limit, or for the end of a long read."""
        if self._stopped.wait(seconds):
            raise CancelledError


def failure_of(location: str, error: Exception) -> str:
    if isinstance(error, KeystoneError):
        return str(error) if location in str(error) else f"{location}: {error}"
    if isinstance(error, OSError) and error.errno in _NO_ROOM:
        raise error  # no fault of this repository
    log.debug("Reading %s failed.", location, exc_info=error)
    cause = printable(without_secrets(f"{type(error).__name__}: {error}"))[:200]
    cure = "Check the permissions" if isinstance(error, OSError) else "Report this as a bug"
    return f"{location} could not be read ({cause}). {cure}, or stop syncing it."


def _outcome(refresh: Refresh, cached: RepoCache) -> _Outcome:
    problem = refresh.problem
    stale = bool(problem and cached.forge_revision)
    notes = [partial_clone_advice(refresh.at.location)] if cached.partial else []
    if refresh.chosen not in (None, cached.branch):
        read = cached.branch or "HEAD"
        notes.append(f"{cached.name} has no branch {refresh.chosen}, so {read} was read.")
    return (
        Reading(refresh.at, cached, was_read=True, stale=stale, public=refresh.public),
        problem and f"{cached.name} was read from git, but not from {problem}",
        notes,
    )
