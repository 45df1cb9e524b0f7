"""Reads a repository's pull requests into its cache.

Lists are cheap, and say when each pull request was last updated. Details are dear, and are fetched
only for those that the cache lacks in that state.
"""

import logging
from abc import ABC, abstractmethod
from typing import NamedTuple

from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.text import count
from keystone_graph.connectors.forges.cache import Kind, Listed, Store
from keystone_graph.connectors.forges.forge import OnProgress
from keystone_graph.connectors.forges.records import ForgeData, Repository

log = logging.getLogger(__name__)

# More pull requests than this that a forge cannot send are an outage, not oddities.
MOST_GIVEN_UP = 5
# An update may show in a forge's lists later than its timestamp says.
_OVERLAP_SECONDS = 3600


class BadCursor(KeystoneError):
    """The forge no longer understands a saved place in a list."""


class ListPage(NamedTuple):
    listed: list[Listed]
    next_cursor: str | None
    total: int
    has_gaps: bool = False  # the forge failed to send some


class PullWalk(ABC):
    def __init__(self, repository: Repository, repository_id: str, store: Store) -> None:
        self._repository, self._store = repository, store
        self._progress = store.progress(repository_id)
        self._given_up = 0

    def run(self, writers: list[str] | None, on_progress: OnProgress) -> str:
        """Returns the cache's revision."""
        self._read_merged(on_progress)
        return self._store.publish(ForgeData(self._repository, {}, [], writers), self._read_open())

    @abstractmethod
    def _list(self, kind: Kind, cursor: str | None) -> ListPage:
        """Merged ones come by their last update, the newest first."""

    @abstractmethod
    def _fetch(self, kind: Kind, wanted: list[Listed]) -> None:
        """Stages them in the store."""

    def _read_merged(self, on_progress: OnProgress) -> None:
        owed_before = list(self._progress.owed.values())
        try:
            long_walk = self._walk(on_progress)
        except BadCursor:
            self._progress.cursor = None
            long_walk = self._walk(on_progress)
        if long_walk:
            # Whatever was updated meanwhile has moved to the top, behind the walk's back.
            self._walk(on_progress)
        self._fetch("merged", [pull for pull in owed_before if pull.number in self._progress.owed])
        if self._progress.owed:
            log.warning(
                "%s of %s came incomplete. The next sync asks again.",
                count(len(self._progress.owed), "pull request"),
                self._repository.full_name,
            )

    def _read_open(self) -> set[int]:
        """Returns the numbers of all that are open."""
        numbers: set[int] = set()
        cursor = None
        while True:
            page = self._list("open", cursor)
            numbers.update(pull.number for pull in page.listed)
            self._fetch("open", self._lacking("open", page.listed))
            if not (cursor := page.next_cursor):
                return numbers

    def _walk(self, on_progress: OnProgress) -> bool:
        """Goes back to what is known. Returns whether that took more than the first page."""
        progress, done = self._progress, self._store.count("merged")
        floor = progress.read_until - _OVERLAP_SECONDS
        while True:
            first = progress.cursor is None
            page = self._list("merged", progress.cursor)
            if first:
                progress.walk_began = max((pull.updated for pull in page.listed), default=0)
            if page.has_gaps:
                progress.walk_began = 0  # so that the next walk comes this way again
            lacking = self._lacking("merged", page.listed)
            self._fetch("merged", lacking)
            done += len(lacking)
            reached_known = any(pull.updated < floor for pull in page.listed)
            progress.cursor = None if reached_known else page.next_cursor
            if progress.cursor is None:
                progress.read_until = max(progress.read_until, progress.walk_began)
            self._store.checkpoint(progress)
            on_progress(min(done, page.total), page.total)
            if progress.cursor is None:
                return not first and progress.walk_began > 0

    def _lacking(self, kind: Kind, listed: list[Listed]) -> list[Listed]:
        return [pull for pull in listed if not self._store.has(kind, pull)]
