"""The tickets of a team, archived ones too, with their comments and links."""

from collections.abc import Iterator, Sequence
from itertools import islice

from keystone_graph.base.dates import moment
from keystone_graph.connectors.api import Api, paged
from keystone_graph.connectors.http import Json
from keystone_graph.connectors.linear import api as linear
from keystone_graph.connectors.pages.plain_text import MAX_MARKDOWN, from_markdown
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

_BATCH = 25  # keeps a query under Linear's limit on complexity
_CLOSED = ("completed", "canceled", "duplicate")


class LinearReader(PageReader):
    def __init__(self, api: Api, team: str) -> None:
        self._api, self._key, self._team = api, team, ""

    def check(self) -> None:
        team = linear.find_team(self._api, self._key)
        self._team, self.private = team["id"], team["visibility"] != "public"

    def trials(self) -> Iterator[Trial]:
        wanted = {"team": self._team, "ids": [], "first": 1}
        yield Trial("Read", lambda: linear.try_scope(self._api, linear.ISSUES, **wanted))

    def versions(self) -> dict[str, str]:
        def ask(after: str | None) -> tuple[list[Json], str | None]:
            answer = linear.ask(self._api, linear.VERSIONS, team=self._team, after=after)
            return _split(answer["issues"])

        self.check()
        return {one["id"]: one["updatedAt"] for one in paged(ask) if not one["trashed"]}

    def read(self, ids: Sequence[str]) -> Iterator[Page]:
        for batch in batches(ids, _BATCH):
            answer = linear.ask(self._api, linear.ISSUES, team=self._team, ids=batch, first=_BATCH)
            for issue in answer["issues"]["nodes"]:
                if not issue["trashed"] and linear.SIGNATURE not in (issue["description"] or ""):
                    yield self._ticket(issue)

    def _ticket(self, issue: Json) -> Page:
        comments = []
        for one in islice(self._comments(issue), MAX_COMMENTS + 1):
            writer = _person(one["user"] or one["externalUser"])
            if writer or not (one["botActor"] or one["user"]):
                comments.append(Part(from_markdown(one["body"]), writer, moment(one["createdAt"])))
        description = issue["description"] or ""
        links = [one["url"] for one in issue["attachments"]["nodes"]]  # its pull requests
        text = "\n\n".join([from_markdown(description), *links]).strip()
        return Page(
            id=f"linear:{issue['id']}",
            kind="ticket",
            key=issue["identifier"],
            title=issue["title"],
            url=issue["url"],
            at=moment(issue["updatedAt"]),
            body=Part(text, _person(issue["creator"]), moment(issue["createdAt"])),
            comments=tuple(comments),
            editors=tuple(comment.writer for comment in comments if comment.writer),
            cut=len(description) > MAX_MARKDOWN,
            open=issue["state"]["type"] not in _CLOSED and not issue["archivedAt"],
            assignee=_person(issue["assignee"]),
        )

    def _comments(self, issue: Json) -> Iterator[Json]:
        def ask(after: str | None) -> tuple[list[Json], str | None]:
            if after is None:
                return _split(issue["comments"])
            more = linear.ask(self._api, linear.MORE_COMMENTS, id=issue["id"], after=after)
            return _split(more["issue"]["comments"])

        return paged(ask)


def _split(connection: Json) -> tuple[list[Json], str | None]:
    info = connection["pageInfo"]
    return connection["nodes"], info["endCursor"] if info["hasNextPage"] else None


def _person(user: Json | None) -> Writer | None:
    return writer_of(user["name"], user["email"]) if user and not user.get("app") else None
