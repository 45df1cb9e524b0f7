"""Reads a repository's pull requests into its cache.

Lists are cheap, and give only each pull request's id and time of update. Details are dear, and are
fetched only for those that the cache lacks in that state.
"""

import logging
from collections.abc import Callable
from functools import partial

from keystone_graph.base.text import count
from keystone_graph.connectors.github import queries
from keystone_graph.connectors.github.cache import Kind, Listed, ReadPosition, Store
from keystone_graph.connectors.github.convert import epoch, to_open_pull, to_pull
from keystone_graph.connectors.github.records import OpenPull, Pull
from keystone_graph.connectors.github.session import (
    PAGE,
    BadCursor,
    GraphQLResponse,
    PageSize,
    Session,
    next_cursor,
    nodes,
)
from keystone_graph.connectors.http import Json, Unavailable

log = logging.getLogger(__name__)

_BATCH = 25
_SMALL_PAGE = 10
# More pull requests than this that GitHub cannot send are an outage, not oddities.
_MOST_GIVEN_UP = 5
# An update may show in GitHub's lists later than its timestamp says.
_OVERLAP_SECONDS = 3600
_DETAILS: dict[Kind, tuple[str, Callable[[Json], Pull | OpenPull]]] = {
    "merged": (queries.MERGED_DETAILS, to_pull),
    "open": (queries.OPEN_DETAILS, to_open_pull),
}


class PullSync:
    def __init__(
        self, session: Session, full_name: str, store: Store, progress: ReadPosition
    ) -> None:
        self._session = session
        self._full_name = full_name
        self._store = store
        self._progress = progress
        self._list_size = PageSize()
        self._batch_size = PageSize(_BATCH)
        self._given_up = 0

    def read_merged(self, on_progress: Callable[[int, int], None]) -> None:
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
                "GitHub sent %s of %s incomplete. The next sync asks again.",
                count(len(self._progress.owed), "pull request"),
                self._full_name,
            )

    def read_open(self) -> set[int]:
        """Returns the numbers of all that are open."""
        numbers: set[int] = set()
        cursor = None
        while True:
            page, listed, _ = self._list(queries.OPEN_LIST, cursor)
            numbers.update(pull.number for pull in listed)
            self._fetch("open", self._lacking("open", listed))
            if not (cursor := next_cursor(page)):
                return numbers

    def _walk(self, on_progress: Callable[[int, int], None]) -> bool:
        """Goes back to what is known. Returns whether that took more than the first page."""
        progress, done = self._progress, self._store.count("merged")
        floor = progress.read_until - _OVERLAP_SECONDS
        while True:
            first = progress.cursor is None
            page, listed, has_gaps = self._list(queries.MERGED_LIST, progress.cursor)
            total = page["totalCount"]
            if first:
                progress.walk_began = max((pull.updated for pull in listed), default=0)
            if has_gaps:
                progress.walk_began = 0  # so that the next walk comes this way again
            lacking = self._lacking("merged", listed)
            self._fetch("merged", lacking)
            done += len(lacking)
            reached_known = any(pull.updated < floor for pull in listed)
            progress.cursor = None if reached_known else next_cursor(page)
            if progress.cursor is None:
                progress.read_until = max(progress.read_until, progress.walk_began)
            self._store.checkpoint(progress)
            on_progress(min(done, total), total)
            if progress.cursor is None:
                return not first and progress.walk_began > 0

    def _list(self, document: str, cursor: str | None) -> tuple[Json, list[Listed], bool]:
        """A page, the pull requests on it, and whether GitHub failed to send any."""
        answer = self._session.shrinking(
            self._list_size,
            lambda size: self._session.ask_repository(
                document, self._full_name, size=size, after=cursor
            ),
        )
        page = answer.data["repository"]["pullRequests"]
        listed = [Listed(n["id"], n["number"], epoch(n["updatedAt"])) for n in nodes(page)]
        return page, listed, answer.is_flawed()

    def _lacking(self, kind: Kind, listed: list[Listed]) -> list[Listed]:
        return [pull for pull in listed if not self._store.has(kind, pull)]

    def _fetch(self, kind: Kind, wanted: list[Listed]) -> None:
        """Stages the pull requests a batch at a time."""
        while wanted:
            try:
                found = self._session.shrinking(self._batch_size, partial(self._ask, kind, wanted))
            except Unavailable:
                self._given_up += wanted[0].number not in self._progress.owed
                if self._given_up > _MOST_GIVEN_UP:
                    raise
                # If GitHub is down this fails too. If not, one pull request is too much for it.
                self._session.ask_repository(queries.CODEOWNERS, self._full_name)
                found = [(None, False)]
            batch, wanted = wanted[: len(found)], wanted[len(found) :]
            staged = []
            for listed, (node, complete) in zip(batch, found, strict=True):
                if kind == "merged":
                    self._progress.owed.pop(listed.number, None)
                    if not complete:
                        self._progress.owed[listed.number] = listed
                if node:
                    # Dated 0, a partial record never replaces a whole one, nor passes for one.
                    staged.append((listed.updated if complete else 0, _DETAILS[kind][1](node)))
            self._store.checkpoint(self._progress, kind, staged)

    def _ask(self, kind: Kind, wanted: list[Listed], size: int) -> list[tuple[Json | None, bool]]:
        """The first few pull requests, each with whether it came whole."""
        ids = [pull.id for pull in wanted[:size]]
        inner = PAGE if size > 1 else _SMALL_PAGE
        answer = self._session.graphql(_DETAILS[kind][0], ids=ids, size=inner)
        refused = [error for error in answer.errors if error.get("type") == "FORBIDDEN"]
        found: list[tuple[Json | None, bool]] = []
        for position, node in enumerate(answer.data["nodes"]):
            if node is None and any(e.get("path", [])[1:2] == [position] for e in refused):
                raise self._session.failure(refused)
            whole = node is None or self._complete(node)
            found.append((node, whole and not answer.is_flawed("nodes", position)))
        return found

    def _complete(self, node: Json) -> bool:
        """Reads every list in the node to its end. Returns whether nothing was missing."""
        whole = True
        for field in queries.MORE.keys() & node.keys():
            items, cursor, pages = nodes(node[field]), next_cursor(node[field]), PageSize()
            while cursor:
                answer = self._session.shrinking(pages, partial(self._more, node, field, cursor))
                page = (answer.data["node"] or {}).get(field)
                items += nodes(page)
                cursor = next_cursor(page)
                whole &= not answer.is_flawed()
            node[field] = {"nodes": items}
        commits = [self._complete(entry["commit"]) for entry in nodes(node.get("commits"))]
        return whole and all(commits)

    def _more(self, node: Json, field: str, cursor: str, size: int) -> GraphQLResponse:
        return self._session.graphql(queries.MORE[field], id=node["id"], size=size, after=cursor)
