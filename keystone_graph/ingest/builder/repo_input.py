"""One repository on its way into a build, where its fault must not become another's."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import cached_property
from pathlib import Path

import redis

from keystone_graph.base.errors import DatabaseDown
from keystone_graph.db.writers import NeedsWholeLoad
from keystone_graph.ingest.builder.facts import RepoFacts, RepoReading, facts_digest, load_facts
from keystone_graph.ingest.builder.history import History
from keystone_graph.ingest.builder.repo_rows import NamedRepo
from keystone_graph.ingest.git.commits import Commit
from keystone_graph.ingest.repos.cache import RepoCache
from keystone_graph.ingest.repos.reading import failure_of
from keystone_graph.memory.org import Org


class EarlyHistories(dict[str, History]):
    """Read on one core while another still parses the repository's files. By their digest."""

    def read(self, cached: RepoCache, commits: Mapping[str, Commit], now: int) -> None:
        with suppress(Exception):  # the build meets the same fault, and reports it
            if tree := cached.tree():
                reading = RepoReading(cached, tree, now)
                self[reading.history_digest] = reading.whole_history(commits)


class RepoFault(Exception):
    """The build has to begin again, and will take that repository's facts from elsewhere."""


class Attempt(IntEnum):
    """Where a repository's facts come from. Each fault goes on to the next."""

    UPDATED = auto()
    READ_ANEW = auto()  # in case the saved facts are damaged
    LAST_GOOD = auto()
    LEFT_OUT = auto()


@dataclass
class RepoInput:
    org: Org
    key: str
    cached: RepoCache
    early: EarlyHistories
    failure: str | None = None  # why its last good facts stand in, or it is left out
    is_saved: bool = True
    _attempt: Attempt = Attempt.UPDATED

    @property
    def folder(self) -> Path:
        return self.org.folder / self.key

    @property
    def named(self) -> NamedRepo:
        return NamedRepo(self.cached.name, self.key, self.cached.github, self.cached.former_names)

    @cached_property
    def digest(self) -> str:
        """Of the facts that a sync without a fault takes."""
        return facts_digest(self.cached, self.org.settings)

    @cached_property
    def facts(self) -> RepoFacts | None:
        wants_saved = self._attempt in (Attempt.UPDATED, Attempt.LAST_GOOD)
        known = load_facts(self.folder) if wants_saved else None
        self.is_saved = bool(self.failure or (known and known.made_from == self.digest))
        if self.is_saved:
            return known
        if not (tree := self.cached.tree()):  # it had no commit yet on the day asked for
            return None
        reading = RepoReading(self.cached, tree, int(self.org.clock()))
        return reading.facts(self.org.settings, known, self.early.pop(reading.history_digest, None))

    @contextmanager
    def isolated(self) -> Iterator[None]:
        try:
            yield
        except (NeedsWholeLoad, DatabaseDown, redis.RedisError):
            raise
        except Exception as error:
            self._attempt = Attempt(self._attempt + 1)
            if self._attempt == Attempt.LAST_GOOD:
                self.failure = failure_of(self.cached.name, error)
            vars(self).pop("facts", None)
            raise RepoFault from None
