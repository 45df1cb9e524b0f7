"""The pages that are rows of a database, with their text properties and open comments."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from uuid import UUID

from keystone_graph.base.dates import moment
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.page_settings import PageCredentials
from keystone_graph.connectors.api import Api, checked_token, paged
from keystone_graph.connectors.http import Forbidden, Json, NotFound, checked_url
from keystone_graph.connectors.pages.plain_text import MAX_MARKDOWN, NameOf, from_markdown
from keystone_graph.connectors.pages.records import (
    MAX_COMMENTS,
    Page,
    PageReader,
    Part,
    Trial,
    Writer,
    writer_of,
)

_VERSION = "2026-03-11"
_ID = re.compile(r"([0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12})(?:[?#]|$)")
_OLDEST_FIRST = [{"timestamp": "created_time", "direction": "ascending"}]


_ATTRIBUTES = re.compile(r'\{(?:[\w-]+="[^"{}]*" ?)+\}$')
_FENCE = re.compile(r"`{3,}(?=[^`]*$)")
_IN_ROW = ("<td", "</tr")
# Another page's text, which has that page's readers. It goes even from what looks like code.
_SYNCED_FROM_ELSEWHERE = re.compile(
    r"^[\t ]*<synced_block_reference\b(?:[^>\n]*/>|.*?(?:</synced_block_reference> *$|\Z))",
    re.DOTALL | re.MULTILINE,
)
_BARE_TAG = re.compile(r"^</?[a-z]+_[a-z_]+\b[^>]*>")  # with an underscore, it is no HTML


def notion_api(credentials: PageCredentials) -> Api:
    token = checked_token(credentials.notion_token, "NOTION_TOKEN")
    headers = {"Authorization": f"Bearer {token}", "Notion-Version": _VERSION}
    url = checked_url(credentials.notion_api_url, "NOTION_API_URL")
    return Api("Notion", url, "NOTION_TOKEN", headers)


class NotionReader(PageReader):
    def __init__(self, api: Api, database: str) -> None:
        self._api, self._database = api, database
        self._rows: dict[str, Json] = {}
        self._people: dict[str, Writer | None] = {}
        self._bots: set[str] = set()

    def check(self) -> None:
        self._data_sources()

    def trials(self) -> Iterator[Trial]:
        queries = (f"/v1/data_sources/{source}/query" for source in self._data_sources())
        rows = (
            row for path in queries for row in self._api.post(path, {"page_size": 1})["results"]
        )
        nothing: Json = {"id": str(UUID(int=0))}
        row = next(rows, nothing)
        page, user, get = row["id"], row.get("created_by", nothing)["id"], self._api.get
        yield Trial("Read content", partial(get, f"/v1/pages/{page}/markdown"))
        yield Trial("Read comments", partial(get, "/v1/comments", {"block_id": page}), True)
        yield Trial("Read user information", partial(get, f"/v1/users/{user}"), True)

    def versions(self) -> dict[str, str]:
        rows = (row for source in self._data_sources() for row in self._query(source))
        self._rows = {r["id"]: r for r in rows if r["object"] == "page" and not r.get("in_trash")}
        return {id: row["last_edited_time"] for id, row in self._rows.items()}

    def read(self, ids: Sequence[str]) -> Iterator[Page]:
        for id in ids:
            with suppress(NotFound):  # deleted this moment
                yield self._page(self._rows[id])

    def _data_sources(self) -> list[str]:
        database = self._api.get(f"/v1/databases/{self._database}")
        return [] if database.get("in_trash") else [one["id"] for one in database["data_sources"]]

    def _query(self, source: str) -> Iterator[Json]:
        """A query ends at 10,000 rows, so the next begins where it did."""
        query: Json = {"sorts": _OLDEST_FIRST, "page_size": 100}
        statuses: set[str | None] = set()  # any answer may tell that the query is cut

        def ask(cursor: str | None) -> tuple[list[Json], str | None]:
            body = query | ({"start_cursor": cursor} if cursor else {})
            answer = self._api.post(f"/v1/data_sources/{source}/query", body)
            statuses.add((answer.get("request_status") or {}).get("type"))
            return answer["results"], answer["has_more"] and answer["next_cursor"]

        while True:
            rows = list(paged(ask))
            yield from rows
            if "incomplete" not in statuses:
                return
            statuses.clear()
            since = {"on_or_after": rows[-1]["created_time"]}
            later = {"timestamp": "created_time", "created_time": since}
            if query.get("filter") == later:
                raise KeystoneError("Notion lists only a part of this database. Split it.")
            query["filter"] = later

    def _page(self, row: Json) -> Page:
        content = self._api.get(f"/v1/pages/{row['id']}/markdown")
        lines = []
        for name, value in row["properties"].items():
            if value["type"] == "rich_text" and value["rich_text"]:
                lines.append(f"{name}: {_words(value['rich_text'])}")
            elif value["type"] == "url" and value["url"]:
                lines.append(f"{name}: {value['url']}")
        text = "\n\n".join([*lines, from_notion(content["markdown"], self._name_of)]).strip()
        at, creator = moment(row["last_edited_time"]), self._person(row["created_by"])
        return Page(
            id=f"notion:{row['id']}",
            kind="page",
            title=_title(row),
            url=row["url"],
            at=at,
            body=Part(text, self._person(row["last_edited_by"]), at),
            comments=tuple(self._comments(row["id"])),
            editors=(creator,) if creator else (),  # the API tells of nobody in between
            cut=bool(content.get("truncated")) or len(content["markdown"]) > MAX_MARKDOWN,
        )

    def _comments(self, page: str) -> Iterator[Part]:
        def ask(cursor: str | None) -> tuple[list[Json], str | None]:
            answer = self._api.get("/v1/comments", {"block_id": page, "start_cursor": cursor})
            return answer["results"], answer["has_more"] and answer["next_cursor"]

        with suppress(Forbidden):  # an integration need not be allowed to read comments
            for comment in islice(paged(ask), MAX_COMMENTS + 1):
                writer = self._person(comment["created_by"])
                if comment["created_by"]["id"] not in self._bots:
                    yield Part(
                        _words(comment["rich_text"]), writer, moment(comment["created_time"])
                    )

    def _name_of(self, address: str) -> str | None:
        """The title of a page outside this database is not for this database's readers."""
        if not (found := _ID.search(address)):
            return None
        id = str(UUID(found[1]))
        if address.startswith("http"):
            return _title(self._rows[id]) if id in self._rows else None
        person = self._person({"id": id})
        return person.name if person else None

    def _person(self, mention: Json) -> Writer | None:
        if (id := mention["id"]) not in self._people:
            self._people[id] = None
            with suppress(NotFound, Forbidden):  # has left, or the integration may not ask
                user = self._api.get(f"/v1/users/{id}")
                if user.get("type") == "bot":
                    self._bots.add(id)
                else:
                    address = (user.get("person") or {}).get("email")
                    self._people[id] = writer_of(user.get("name"), address)
        return self._people[id]


def _title(row: Json) -> str:
    titles = (value["title"] for value in row["properties"].values() if value["type"] == "title")
    return "".join(run["plain_text"] for title in titles for run in title)


def _words(runs: list[Json]) -> str:
    return "".join(
        run["plain_text"]
        + (f" ({run['href']})" if run.get("href") not in (None, run["plain_text"]) else "")
        for run in runs
    )


def from_notion(markdown: str, name_of: NameOf = lambda _: None) -> str:
    lines, fence, depth = [], "", 0
    for line in _SYNCED_FROM_ELSEWHERE.sub("", markdown[:MAX_MARKDOWN]).split("\n"):
        bare = line.strip()
        if fence:
            lines.append("\n" + line[:depth].lstrip("\t") + line[depth:])
            fence = "" if bare == fence else fence
            continue
        if opened := _FENCE.match(bare):
            fence, depth = opened[0], len(line) - len(line.lstrip("\t"))
        words = _ATTRIBUTES.sub("", _BARE_TAG.sub("", bare))
        lines.append(("" if bare.startswith(_IN_ROW) else "\n\n") + words)
    return from_markdown("".join(lines), tags=True, name_of=name_of)
