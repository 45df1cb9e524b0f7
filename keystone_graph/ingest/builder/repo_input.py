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
from keystone_graph.ingest.builder.facts import (
    FactsReader,
    RepoFacts,
    facts_digest,
    load_facts,
    save_facts,
)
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
                reading = FactsReader(cached, tree, now)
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
    _attempt: Attempt = Attempt.UPDATED
    _facts: RepoFacts | None = None
    _saved_digest: str | None = None

    @property
    def folder(self) -> Path:
        return self.org.folder / self.key

    @property
    def named(self) -> NamedRepo:
        return NamedRepo(
            self.cached.name, self.key, self.cached.hosted_as, self.cached.former_names
        )

    @cached_property
    def digest(self) -> str:
        """Of the facts that a sync without a fault takes."""
        return facts_digest(self.cached, self.org.settings, int(self.org.clock()))

    def facts(self) -> RepoFacts | None:
        """None if it is left out, or had no commit yet on the day asked for."""
        self._facts = self._facts or self._read_facts()
        return self._facts

    def save_facts(self) -> None:
        """They become the last good ones."""
        if self._facts and self._facts.made_from != self._saved_digest:
            save_facts(self.folder, self._facts)

    @contextmanager
    def isolated(self) -> Iterator[None]:
        try:
            yield
        except (NeedsWholeLoad, DatabaseDown, redis.RedisError):
            raise
        except Exception as error:
            self._facts, self._attempt = None, Attempt(self._attempt + 1)
            if self._attempt == Attempt.LAST_GOOD:
                self.failure = failure_of(self.cached.name, error)
            raise RepoFault from None

    def _read_facts(self) -> RepoFacts | None:
        wants_saved = self._attempt in (Attempt.UPDATED, Attempt.LAST_GOOD)
        saved = load_facts(self.folder) if wants_saved else None
        self._saved_digest = saved.made_from if saved else None
        if self.failure or self._saved_digest == self.digest:
            return saved if saved and saved.as_of == self.cached.as_of else None
        if not (tree := self.cached.tree()):
            return None
        reader = FactsReader(self.cached, tree, int(self.org.clock()))
        return reader.facts(self.org.settings, saved, self.early.pop(reader.history_digest, None))
