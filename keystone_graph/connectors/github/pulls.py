"""Lists pull requests through GraphQL, and fetches their details in batches."""

from collections.abc import Callable
from functools import partial

from keystone_graph.base.dates import moment
from keystone_graph.connectors.forges.cache import Kind, Listed, Store
from keystone_graph.connectors.forges.records import OpenPull, Pull, Repository
from keystone_graph.connectors.forges.walk import MOST_GIVEN_UP, ListPage, PullWalk
from keystone_graph.connectors.github import queries
from keystone_graph.connectors.github.convert import to_open_pull, to_pull
from keystone_graph.connectors.github.session import (
    PAGE,
    GraphQLResponse,
    PageSize,
    Session,
    next_cursor,
    nodes,
)
from keystone_graph.connectors.http import Json, Unavailable

_BATCH = 25
_SMALL_PAGE = 10
_LISTS: dict[Kind, str] = {"merged": queries.MERGED_LIST, "open": queries.OPEN_LIST}
_DETAILS: dict[Kind, tuple[str, Callable[[Json], Pull | OpenPull]]] = {
    "merged": (queries.MERGED_DETAILS, to_pull),
    "open": (queries.OPEN_DETAILS, to_open_pull),
}


class GitHubWalk(PullWalk):
    def __init__(
        self, session: Session, repository: Repository, repository_id: str, store: Store
    ) -> None:
        super().__init__(repository, repository_id, store)
        self._session, self._full_name = session, repository.full_name
        self._list_size = PageSize()
        self._batch_size = PageSize(_BATCH)

    def _list(self, kind: Kind, cursor: str | None) -> ListPage:
        answer = self._session.shrinking(
            self._list_size,
            lambda size: self._session.ask_repository(
                _LISTS[kind], self._full_name, size=size, after=cursor
            ),
        )
        page = answer.data["repository"]["pullRequests"]
        listed = [Listed(n["id"], n["number"], moment(n["updatedAt"])) for n in nodes(page)]
        return ListPage(listed, next_cursor(page), page["totalCount"], answer.is_flawed())

    def _fetch(self, kind: Kind, wanted: list[Listed]) -> None:
        while wanted:
            try:
                found = self._session.shrinking(self._batch_size, partial(self._ask, kind, wanted))
            except Unavailable:
                self._given_up += wanted[0].number not in self._progress.owed
                if self._given_up > MOST_GIVEN_UP:
                    raise
                # If GitHub is down this fails too. If not, one pull request is too much for it.
                self._session.ask_repository(queries.REPOSITORY, self._full_name)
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
