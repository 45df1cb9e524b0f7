"""Reads one repository's pull requests from Gitea."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from keystone_graph.base.dates import moment
from keystone_graph.base.text import printable, sanitize
from keystone_graph.base.web_urls import GITEA
from keystone_graph.connectors.forges.cache import Kind
from keystone_graph.connectors.forges.records import (
    Account,
    Comment,
    IssueRef,
    OpenPull,
    Pull,
    Review,
    authors_of,
    comment_of,
    kept_text,
    oldest_first,
    reviewers_in,
)
from keystone_graph.connectors.forges.rest import ForgeApi, closed_issues
from keystone_graph.connectors.http import Forbidden, Json, NotFound

_STATES = {"APPROVED": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED", "COMMENT": "COMMENTED"}
_ASKED = "REQUEST_REVIEW"
_GHOST = -1  # every deleted account; other ids below zero are Gitea's own, such as its actions


class GiteaPulls:
    def __init__(self, api: ForgeApi, name: str, created: int = 0) -> None:
        self._api, self._repository, self._created = api, f"/repos/{name}", created

    def page(self, kind: Kind, number: int) -> tuple[list[Json], bool, int]:
        state, order = ("closed", "recentupdate") if kind == "merged" else ("open", "oldest")
        with suppress(NotFound):  # pull requests are turned off, as in a mirror
            return self._api.page(f"{self._repository}/pulls", number, state=state, sort=order)
        return [], False, 0

    def item(self, number: int) -> Any:
        return self._api.find(f"{self._repository}/pulls/{number}")

    def number(self, item: Json) -> int:
        return int(item["number"])

    def merged(self, item: Json) -> Pull | None:
        if not item["merged"]:
            return None
        number, opener = item["number"], self._by(item)
        files, reviews = self._all(number, "files"), self._all(number, "reviews")
        commits = self._all(number, "commits", files="false", verification="false")
        written = (commit for commit in reversed(commits) if len(commit["parents"] or ()) < 2)
        return Pull(
            number=number,
            title=sanitize(item["title"]),
            url=item["html_url"],
            merged_at=moment(item["merged_at"] or item["closed_at"]),
            merge_commit=item["merge_commit_sha"] or None,
            base=item["base"]["ref"],
            head=item["head"]["label"],
            authors=authors_of(opener, map(_author, written)),
            reviews=self._reviews(reviews),
            files=_edited(files),
            changed_files=len(files),
            closes=tuple(
                filter(None, map(self._issue, closed_issues(item["title"], item["body"])))
            ),
            body=kept_text(item["body"]) if opener else "",
            discussion=oldest_first(map(self._comment, self._discussion(item, reviews))),
            commits=tuple(commit["sha"] for commit in commits),
        )

    def open(self, item: Json) -> OpenPull:
        number, author = item["number"], self._by(item)
        reviews = self._all(number, "reviews")
        # The pull request's own list of requested reviewers keeps those who have answered.
        last = {one["user"]["login"]: one["state"] for one in reviews if one["user"]}
        return OpenPull(
            number=number,
            title=sanitize(item["title"]),
            url=item["html_url"],
            author=author,
            created_at=moment(item["created_at"]),
            draft=item.get("draft", False),
            files=self.files(number),
            requested=tuple(login for login, state in last.items() if state == _ASKED),
            reviewed=reviewers_in(self._reviews(reviews), author),
        )

    def writers(self) -> list[str]:
        return [user["login"] for user in self._api.get(f"{self._repository}/assignees")]

    def hidden_issues(self, kept: Callable[[], set[int]]) -> set[int]:
        return set()  # all are as visible as their repository

    def files(self, number: int) -> tuple[str, ...]:
        return _edited(self._all(number, "files"))

    def reviewers(self, number: int) -> tuple[str, ...]:
        return reviewers_in(self._reviews(self._all(number, "reviews")), None)

    def _all(self, number: int, part: str, **params: object) -> list[Json]:
        return list(self._api.get_all(f"{self._repository}/pulls/{number}/{part}", **params))

    def _by(self, said: Json) -> Account | None:
        """What is older than the repository was migrated, and is signed by whoever did that."""
        return to_account(said["user"]) if _at(said) >= self._created else None

    def _reviews(self, reviews: list[Json]) -> tuple[Review, ...]:
        return tuple(
            Review(account, "DISMISSED" if one["dismissed"] else _STATES[one["state"]], _at(one))
            for one in reviews
            if one["state"] in _STATES and (account := self._by(one))
        )

    def _discussion(self, item: Json, reviews: list[Json]) -> list[Json]:
        number, said = item["number"], [one for one in reviews if one["state"] in _STATES]
        for review in [one for one in said if one["comments_count"]]:
            path = f"{self._repository}/pulls/{number}/reviews/{review['id']}/comments"
            said += self._api.get(path)
        if item["comments"]:
            with suppress(Forbidden):  # it takes the scope for issues
                said += self._api.get(f"{self._repository}/issues/{number}/comments")
        return said

    def _comment(self, said: Json) -> Comment | None:
        return comment_of(self._by(said), said["body"], said["html_url"], _at(said))

    def _issue(self, number: int) -> IssueRef | None:
        with suppress(Forbidden):
            issue = self._api.find(f"{self._repository}/issues/{number}")
            if issue and not issue["pull_request"]:
                title = sanitize(issue["title"])
                return IssueRef(number, title, issue["html_url"], self._comment(issue))
        return None


def to_account(user: Json | None) -> Account | None:
    if not user or user["id"] in (0, _GHOST):
        return None
    name = printable(user["full_name"] or user["login"])
    return Account(user["login"], name, "", user["id"] < 0, GITEA)


def _author(commit: Json) -> Account:
    signed = commit["commit"]["author"]
    if account := to_account(commit["author"]):
        return replace(account, email=signed["email"])
    return Account(None, printable(signed["name"]), signed["email"], False)


def _at(said: Json) -> int:
    return moment(said.get("submitted_at") or said["created_at"])


def _edited(files: list[Json]) -> tuple[str, ...]:
    return tuple(one["filename"] for one in files if one["status"] != "renamed" or one["changes"])
