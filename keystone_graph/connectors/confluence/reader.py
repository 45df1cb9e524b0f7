"""The current pages of a space, with their comments and everyone who edited them."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import islice
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from keystone_graph.base.dates import moment
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.page_settings import PageCredentials
from keystone_graph.connectors.api import Api, paged
from keystone_graph.connectors.http import Forbidden, Json, NotFound, Unauthorized
from keystone_graph.connectors.pages.atlassian import atlassian_api
from keystone_graph.connectors.pages.plain_text import MAX_HTML, from_html
from keystone_graph.connectors.pages.records import (
    MAX_COMMENTS,
    Page,
    PageReader,
    Part,
    Trial,
    Writer,
    batches,
    writer_of,
)

_V1, _V2 = "/wiki/rest/api/content", "/wiki/api/v2"
_MENTIONED = re.compile(r'ri:account-id="([\w:-]{1,128})"')
_LIMIT = 250
_MOST_VERSIONS = 1000
_WITH_TEXT = {"body-format": "storage"}
_RESTRICTIONS = "ancestors,restrictions.read.restrictions.user,restrictions.read.restrictions.group"


def confluence_api(credentials: PageCredentials) -> Api:
    token, url = credentials.confluence_token, credentials.confluence_api_url
    return atlassian_api("Confluence", credentials, token, url)


class ConfluenceReader(PageReader):
    def __init__(self, api: Api, site: str, space: str) -> None:
        self._api, self._site, self._space = api, site, space
        self._people: dict[str | None, Writer | None] = {None: None}
        self._bots: dict[str, str | None] = {}  # their names
        self._space_id = ""

    def check(self) -> None:
        spaces = self._api.get(f"{_V2}/spaces", {"keys": self._space})["results"]
        if not spaces:
            raise KeystoneError(
                f"Confluence shows no space {self._space}. Check the key and its letter case, "
                "and that the token's account may view it."
            )
        self._space_id = spaces[0]["id"]

    def trials(self) -> Iterator[Trial]:
        page: Json = {"id": "0"}  # whether it exists is checked after the scope

        def read_page() -> None:
            page.update(next(self._current_pages(), {}))

        def read_comments() -> None:
            next(self._comments(f"{_V2}/pages/{page['id']}"), None)

        yield Trial("read:page:confluence", read_page)
        yield Trial("read:comment:confluence", read_comments)
        yield Trial("read:content-details:confluence", partial(next, self._search(), None))
        yield Trial("read:content.metadata:confluence", lambda: self._ancestors(page["id"]))
        yield Trial("read:user:confluence", lambda: self._users([page.get("authorId") or "0"]))

    def versions(self) -> dict[str, str]:
        self.check()
        versions = {page["id"]: str(page["version"]["number"]) for page in self._current_pages()}
        return {id: versions[id] for id in self._unrestricted(versions)}

    def read(self, ids: Sequence[str]) -> Iterator[Page]:
        for batch in batches(ids, 25):
            wanted = {"id": ",".join(batch), "space-id": self._space_id, "status": "current"}
            for page in self._list(f"{_V2}/pages", wanted | _WITH_TEXT):
                with suppress(NotFound):  # deleted this moment
                    yield self._page(page)

    def _current_pages(self) -> Iterator[Json]:
        return self._list(f"{_V2}/pages", {"space-id": self._space_id, "status": "current"})

    def _search(self) -> Iterator[Json]:
        cql = f'space = "{self._space}" and type not in (comment, attachment, blogpost)'
        return self._list(f"{_V1}/search", {"cql": cql, "expand": _RESTRICTIONS})

    def _unrestricted(self, ids: Iterable[str]) -> Iterator[str]:
        """The space's audience does not hold for a page that only some may view, nor below it.

        The search tells that of most pages at once. But it lags, leaves out what is archived, and
        need not tell of an app's own types, so the rest are asked about one by one.
        """
        found = {row.get("id"): row for row in self._search()}

        @cache
        def is_open(id: str) -> bool | None:
            told = _is_open((found.get(id, {}).get("restrictions") or {}).get("read"))
            return _is_open(self._if_shown(self._restriction, id)) if told is None else told

        for id in ids:
            above = found.get(id, {}).get("ancestors")
            if above is None:
                above = self._if_shown(self._ancestors, id)
            verdicts = {is_open(id), *(is_open(ancestor["id"]) for ancestor in above or ())}
            if verdicts == {True} and above is not None:
                yield id
            elif False not in verdicts:
                self.unchecked += 1

    def _restriction(self, id: str) -> Any:
        expand = {"expand": "restrictions.user,restrictions.group"}
        return self._api.get(f"{_V1}/{id}/restriction/byOperation/read", expand)

    def _ancestors(self, id: str) -> Any:
        return self._api.get(f"{_V2}/pages/{id}/ancestors", {"limit": _LIMIT})["results"]

    def _users(self, accounts: list[str]) -> Any:
        return self._api.post(f"{_V2}/users-bulk", {"accountIds": accounts})["results"]

    @staticmethod
    def _if_shown(ask: Callable[[str], Any], id: str) -> Any:
        with suppress(NotFound, Forbidden, Unauthorized):
            return ask(id)

    def _page(self, page: Json) -> Page:
        path = f"{_V2}/pages/{page['id']}"
        versions = islice(self._list(f"{path}/versions", {}), _MOST_VERSIONS)
        editors = [page.get("authorId"), *(version.get("authorId") for version in versions)]
        comments = list(islice(self._comments(path), MAX_COMMENTS + 1))
        parts = (page, *comments)
        mentioned = (account for part in parts for account in _MENTIONED.findall(_storage(part)))
        self._look_up([*editors, *(part["version"].get("authorId") for part in parts), *mentioned])
        comments = [one for one in comments if one["version"].get("authorId") not in self._bots]
        return Page(
            id=f"confluence:{page['id']}",
            kind="page",
            title=page["title"],
            url=f"{self._site}/wiki{page['_links']['webui']}",
            at=moment(page["version"]["createdAt"]),
            body=self._part(page),
            comments=tuple(map(self._part, comments)),
            editors=tuple(filter(None, map(self._people.get, editors))),
            cut=len(_storage(page)) > MAX_HTML,
        )

    def _comments(self, page_path: str) -> Iterator[Json]:
        for kind in ("footer-comments", "inline-comments"):
            threads = [f"{page_path}/{kind}"]
            while threads:
                for comment in self._list(threads.pop(), _WITH_TEXT):
                    yield comment
                    threads.append(f"{_V2}/{kind}/{comment['id']}/children")

    def _part(self, content: Json) -> Part:
        version = content["version"]
        writer = self._people[version.get("authorId")]
        text = from_html(_storage(content), self._name_of)
        return Part(text, writer, moment(version["createdAt"]))

    def _name_of(self, account: str) -> str | None:
        person = self._people.get(account)
        return person.name if person else self._bots.get(account)

    def _look_up(self, accounts: list[str | None]) -> None:
        for batch in batches(sorted({a for a in accounts if a and a not in self._people}), _LIMIT):
            self._people.update(dict.fromkeys(batch))
            for user in self._users(batch):
                name = user.get("displayName") or user.get("publicName")
                if user.get("accountType") == "app":
                    self._bots[user["accountId"]] = name
                else:
                    self._people[user["accountId"]] = writer_of(name, user.get("email"))

    def _list(self, path: str, params: Json) -> Iterator[Json]:
        def ask(link: str | None) -> tuple[list[Json], str | None]:
            # Only the link's query is used: its path is wrong for a token with scopes.
            following = dict(parse_qsl(urlsplit(link or "").query))
            answer = self._api.get(path, {**following, "limit": _LIMIT, **params})
            return answer["results"], answer.get("_links", {}).get("next")

        return paged(ask)


def _is_open(restriction: Any) -> bool | None:
    """None unless it says who may view."""
    try:
        only = restriction["restrictions"]
        return not (only["user"]["results"] or only["group"]["results"])
    except (KeyError, TypeError):
        return None


def _storage(content: Json) -> str:
    return str(((content.get("body") or {}).get("storage") or {}).get("value") or "")
