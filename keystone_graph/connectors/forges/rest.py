"""What the forges share that are read through a REST API with numbered pages."""

import time
from abc import abstractmethod
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, ClassVar, Protocol

from msgspec.structs import replace

from keystone_graph.base.dates import moment
from keystone_graph.base.text import issues_closed_by
from keystone_graph.connectors.api import Api, checked_token, paged
from keystone_graph.connectors.forges.cache import Kind, Listed, Store, open_store
from keystone_graph.connectors.forges.forge import Forge, OnProgress
from keystone_graph.connectors.forges.records import OpenPull, Pull, Repository
from keystone_graph.connectors.forges.walk import MOST_GIVEN_UP, ListPage, PullWalk
from keystone_graph.connectors.http import Forbidden, Json, NotFound, Unavailable, checked_url

PULLS_AT_ONCE = 4
_MOST_CLOSED = 10
_SETTLING_SECONDS = 120  # times are to the second, and the two clocks differ


class ForgeApi(Api):
    longest_wait = 3900  # a limit may start anew only every hour
    follows_redirects = True  # to a repository that was renamed
    page_size: dict[str, int]

    def page(self, path: str, number: int, **params: object) -> tuple[list[Json], bool, int]:
        """Its items, whether more follow, and how many there are in all, where that is said.

        The address in `Link` is not followed, since it may name another host.
        """
        response = self.send("GET", path, params=self.page_size | params | {"page": number})
        items, headers = response.json() or [], response.headers
        total = int(headers.get("x-total") or headers.get("x-total-count") or 0)
        # Some of Gitea's lists have a total alone. Its admins may have made pages smaller.
        has_more = "next" in response.links if response.links else number * len(items) < total
        return [*items], bool(items) and has_more, total

    def get_all(self, path: str, **params: object) -> Iterator[Json]:
        def ask(number: int | None) -> tuple[list[Json], int | None]:
            items, has_more, _ = self.page(path, number or 1, **params)
            return items, (number or 1) + 1 if has_more else None

        return paged(ask)

    def find(self, path: str, **params: object) -> Any:
        """None if there is no such thing."""
        with suppress(NotFound):
            return self.get(path, params)
        return None


class PullReader(Protocol):
    """Of one repository. An `item` is a pull request as it is listed."""

    def page(self, kind: Kind, number: int) -> tuple[list[Json], bool, int]: ...

    def item(self, number: int) -> Json | None:
        """None if it has been deleted."""

    def number(self, item: Json) -> int: ...

    def merged(self, item: Json) -> Pull | None:
        """None if it was closed without a merge."""

    def open(self, item: Json) -> OpenPull: ...

    def writers(self) -> list[str]: ...

    def hidden_issues(self, kept: Callable[[], set[int]]) -> set[int]:
        """Those of the issues in the cache that may no longer be shown."""


class RestForge(Forge):
    api_path: ClassVar[str]
    page_size_parameter: ClassVar[str]

    def repository(self, name: str) -> Repository:
        with self._api() as api:
            return self._to_repository(self._found(api, name))

    def clone_token(self, name: str) -> str:
        return checked_token(self.credentials.token, self.credentials.setting("TOKEN"))

    def update(self, name: str, cache: Path, on_progress: OnProgress) -> str:
        with self._api() as api:
            found = self._found(api, name)
            reader, writers = self._pull_reader(api, found), None
            with suppress(Forbidden, NotFound):
                writers = sorted(reader.writers())
            with open_store(cache) as store:
                walk = _RestWalk(reader, self._to_repository(found), str(found["id"]), store)
                return walk.run(writers, on_progress)

    @abstractmethod
    def _path(self, name: str) -> str:
        """Of a repository, in the API."""

    @abstractmethod
    def _to_repository(self, found: Json) -> Repository: ...

    @abstractmethod
    def _pull_reader(self, api: ForgeApi, found: Json) -> PullReader: ...

    def _api(self) -> ForgeApi:
        address = self.credentials.setting("URL")
        url = checked_url(self.credentials.web_url, address) + self.api_path
        headers = {"Authorization": f"Bearer {self.clone_token('')}"}
        api = ForgeApi(
            self.credentials.title, url, self.credentials.setting("TOKEN"), headers, address
        )
        api.sleep, api.page_size = self._sleep, {self.page_size_parameter: 100}
        return api

    def _found(self, api: ForgeApi, name: str) -> Json:
        if not (found := api.find(self._path(name))):
            raise self._not_found(name)
        return dict(found)

    def _not_found(self, name: str) -> NotFound:
        return NotFound(
            f"{self.credentials.title} has no {name} that the token may see. "
            f"Check the name, its access to it, and {self.credentials.setting('URL')}."
        )


def closed_issues(title: str, body: str | None) -> list[int]:
    """The numbers of those in its own repository that a pull request says it closes."""
    return issues_closed_by(f"{title}\n{body or ''}")[:_MOST_CLOSED]


class _RestWalk(PullWalk):
    def __init__(
        self, reader: PullReader, repository: Repository, repository_id: str, store: Store
    ) -> None:
        super().__init__(repository, repository_id, store)
        self._reader = reader
        self._items: dict[int, Json] = {}

    def run(self, writers: list[str] | None, on_progress: OnProgress) -> str:
        """An issue can turn confidential with no change to the pull request that closed it."""
        pulls = cache(self._store.merged_with_updates)
        hidden = self._reader.hidden_issues(
            lambda: {issue.number for _, pull in pulls() for issue in pull.closes}
        )
        without = [
            (updated, replace(pull, closes=shown))
            for updated, pull in (pulls() if hidden else ())
            if (shown := tuple(it for it in pull.closes if it.number not in hidden)) != pull.closes
        ]
        self._store.checkpoint(self._progress, "merged", without)
        return super().run(writers, on_progress)

    def _list(self, kind: Kind, cursor: str | None) -> ListPage:
        number = int(cursor or 1)
        items, has_more, total = self._reader.page(kind, number)
        self._items = {self._reader.number(item): item for item in items}
        listed = [Listed("", at, moment(item["updated_at"])) for at, item in self._items.items()]
        return ListPage(listed, str(number + 1) if has_more else None, total)

    def _fetch(self, kind: Kind, wanted: list[Listed]) -> None:
        """What was read before a failure is kept."""
        staged = []
        pool = ThreadPoolExecutor(PULLS_AT_ONCE)
        try:
            for listed, pull in zip(
                wanted, pool.map(partial(self._read, kind), wanted), strict=True
            ):
                is_settled = listed.updated < time.time() - _SETTLING_SECONDS
                # Dated a second early, it is read again at the next sync.
                staged += [(listed.updated - (not is_settled), pull)] if pull else []
        finally:
            pool.shutdown(cancel_futures=True)
            self._store.checkpoint(self._progress, kind, staged)

    def _read(self, kind: Kind, listed: Listed) -> Pull | OpenPull | None:
        """One that the forge cannot send holds up no other."""
        owed = self._progress.owed
        try:
            item = self._items.get(listed.number) or self._reader.item(listed.number)
            read = self._reader.merged if kind == "merged" else self._reader.open
            pull = read(item) if item else None
        except (Unavailable, NotFound):
            self._given_up += listed.number not in owed
            if self._given_up > MOST_GIVEN_UP:
                raise
            owed.update({listed.number: listed} if kind == "merged" else {})
            return None
        owed.pop(listed.number, None)
        return pull
