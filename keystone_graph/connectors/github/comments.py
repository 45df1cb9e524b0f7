"""Reads a repository's open PRs as they are now, and keeps one comment on each."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from time import sleep

from keystone_graph.connectors.github.session import Session
from keystone_graph.connectors.http import Inapplicable, Json, NotFound

MARKER = "<!-- keystone:check -->"
SECONDS_BETWEEN_WRITES = 1  # as GitHub asks


@dataclass(frozen=True)
class LivePull:
    repository: str  # under its present name, since a redirect would turn a POST into a GET
    number: int
    title: str
    url: str
    author: str | None  # None for an App or a deleted account
    draft: bool
    created: float
    updated: float
    requested: tuple[str, ...]


class Pulls:
    def __init__(self, session: Session) -> None:
        self._session = session

    def updated_since(self, moment: float) -> Iterator[LivePull]:
        listed = f"/repos/{self._session.scope}/pulls?state=open&sort=updated&direction=desc"
        for pull in map(_live, self._session.get_all(listed)):
            if pull.updated < moment:
                return
            yield pull

    def files(self, pull: LivePull) -> list[str]:
        """Without those that were only renamed."""
        files = self._session.get_all(_path(pull, "pulls", "files"))
        return [one["filename"] for one in files if one["status"] != "renamed" or one["changes"]]

    def reviewers(self, pull: LivePull) -> set[str]:
        reviews = self._session.get_all(_path(pull, "pulls", "reviews"))
        done = (review["user"] for review in reviews if review["state"] != "PENDING")
        return {*pull.requested, *(user["login"] for user in done if user)}

    def comment(self, pull: LivePull, known: int | None, text: str) -> int:
        """The comment's id. One whose answer was lost is found by its marker, which no quote of it
        begins with. One that somebody deleted stays deleted."""
        path, body = _path(pull, "issues", "comments"), {"body": f"{MARKER}\n{text}"}
        if known is None:
            ours = (one for one in self._session.get_all(path) if one["body"].startswith(MARKER))
            known = next((int(comment["id"]) for comment in ours), None)
        sleep(SECONDS_BETWEEN_WRITES)
        if known is None:
            return int(self._session.post(path, body)["id"])
        with suppress(NotFound):
            self._session.patch(f"/repos/{pull.repository}/issues/comments/{known}", body)
        return known

    def request_review(self, pull: LivePull, login: str) -> None:
        sleep(SECONDS_BETWEEN_WRITES)
        with suppress(Inapplicable):  # they are no collaborator; the comment still names them
            self._session.post(_path(pull, "pulls", "requested_reviewers"), {"reviewers": [login]})


def _path(pull: LivePull, kind: str, part: str) -> str:
    return f"/repos/{pull.repository}/{kind}/{pull.number}/{part}"


def _live(pull: Json) -> LivePull:
    user = pull["user"]
    return LivePull(
        pull["base"]["repo"]["full_name"],
        pull["number"],
        pull["title"],
        pull["html_url"],
        user["login"] if user and user["type"] == "User" else None,
        pull.get("draft", False),
        datetime.fromisoformat(pull["created_at"]).timestamp(),
        datetime.fromisoformat(pull["updated_at"]).timestamp(),
        tuple(one["login"] for one in pull["requested_reviewers"]),
    )
