"""Reads one project's merge requests. Nothing confidential or internal becomes a record."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from keystone_graph.base.dates import moment
from keystone_graph.base.text import fold, printable, sanitize
from keystone_graph.base.web_urls import GITLAB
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

DEVELOPER = 30  # the lowest access level that may push
_BOT = re.compile(r"(?:project|group)_\d+_bot|service_account_|.*-bot$|GitLabDuo$")
# A deleted account, or the stand-in for someone in an imported project.
_NOBODY = re.compile(r"ghost\d*$|import_user_|.*_placeholder_")
_NOREPLY = re.compile(r"\d+-([\w.-]+)@users\.noreply\.(?!github\.com)", re.ASCII)
_MERGES = ("Merge branch ", "Merge remote-tracking ")  # older servers list no parents


class MergeRequests:
    def __init__(self, api: ForgeApi, path: str, project: Json | None = None) -> None:
        self._api, self._path, self._project = api, path, project or {}

    def page(self, kind: Kind, number: int) -> tuple[list[Json], bool, int]:
        if self._project.get("merge_requests_access_level") == "disabled":
            return [], False, 0
        state, order = ("merged", "updated_at") if kind == "merged" else ("opened", "created_at")
        path = f"{self._path}/merge_requests"
        return self._api.page(path, number, state=state, order_by=order, sort="desc")

    def item(self, number: int) -> Any:
        return self._api.find(f"{self._path}/merge_requests/{number}")

    def number(self, item: Json) -> int:
        return int(item["iid"])

    def merged(self, item: Json) -> Pull:
        number, opener = item["iid"], self._by(item)
        merged_at = moment(item["merged_at"] or item["updated_at"])
        diffs, commits = self._diffs(number), self._all(number, "commits")
        notes = self.notes(number) if item["user_notes_count"] else []
        written = (
            _author(commit, opener)
            for commit in reversed(commits)
            if len(commit["parent_ids"]) < 2 and not commit["title"].startswith(_MERGES)
        )
        return Pull(
            number=number,
            title=sanitize(item["title"]),
            url=item["web_url"],
            merged_at=merged_at,
            merge_commit=item["merge_commit_sha"] or item["squash_commit_sha"] or item["sha"],
            base=item["target_branch"],
            head=item["source_branch"],
            authors=authors_of(opener, written),
            reviews=self._reviews(number, notes, merged_at),
            files=_edited(diffs),
            changed_files=len(diffs),
            closes=self._issues(closed_issues("", item["description"])),
            body=kept_text(item["description"]) if opener else "",
            discussion=oldest_first(
                self._comment(note, note["body"], f"{item['web_url']}#note_{note['id']}")
                for note in notes
            ),
            commits=tuple(commit["id"] for commit in commits),
        )

    def open(self, item: Json) -> OpenPull:
        number, author = item["iid"], self._by(item)
        reviewed = self.reviewers(number, author)
        asked = (user["username"] for user in item["reviewers"] or ())
        return OpenPull(
            number=number,
            title=sanitize(item["title"]),
            url=item["web_url"],
            author=author,
            created_at=moment(item["created_at"]),
            draft=item["draft"],
            files=self.files(number),
            requested=tuple(login for login in asked if login not in reviewed),
            reviewed=reviewed,
        )

    def writers(self) -> list[str]:
        members = self._api.get_all(f"{self._path}/members/all")
        active = (member for member in members if member["state"] == "active")
        return [member["username"] for member in active if member["access_level"] >= DEVELOPER]

    def hidden_issues(self, kept: Callable[[], set[int]]) -> set[int]:
        numbers = sorted(kept())
        asked = (numbers[at : at + 100] for at in range(0, len(numbers), 100))
        return {*numbers} - {issue.number for some in asked for issue in self._issues(some)}

    def files(self, number: int) -> tuple[str, ...]:
        return _edited(self._diffs(number))

    def reviewers(self, number: int, author: Account | None = None) -> tuple[str, ...]:
        return reviewers_in(self._reviews(number, self.notes(number), 0), author)

    def notes(self, number: int) -> list[Json]:
        """GitLab cannot be asked to leave out the internal ones, so they are dropped unread."""
        notes = self._all(number, "notes", sort="asc")
        hidden = ("system", "internal", "confidential")
        return [note for note in notes if not any(map(note.get, hidden))]

    def _diffs(self, number: int) -> list[Json]:
        return self._all(number, "diffs", per_page=30)  # some versions fail on a larger page

    def _all(self, number: int, part: str, **params: object) -> list[Json]:
        return list(self._api.get_all(f"{self._path}/merge_requests/{number}/{part}", **params))

    def _by(self, said: Json) -> Account | None:
        """An import signs with the project's creator what it finds no other account for."""
        user, created = said["author"], self._project.get("created_at")
        is_older = created and moment(said["created_at"]) < moment(created)
        is_importer = is_older and user and user["id"] == self._project.get("creator_id")
        return None if is_importer else to_account(user)

    def _reviews(self, number: int, notes: list[Json], undated: int) -> tuple[Review, ...]:
        """Approvals, and comments on lines of the change."""
        approvals = self._api.get(f"{self._path}/merge_requests/{number}/approvals")["approved_by"]
        on_lines = [
            Review(account, "COMMENTED", moment(note["created_at"]))
            for note in notes
            if note["type"] == "DiffNote" and (account := self._by(note))
        ]
        approved = [
            Review(account, "APPROVED", moment(at) if (at := one.get("approved_at")) else undated)
            for one in approvals
            if (account := to_account(one["user"]))
        ]
        return (*on_lines, *approved)

    def _comment(self, said: Json, text: str | None, url: str) -> Comment | None:
        return comment_of(self._by(said), text, url, moment(said["created_at"]))

    def _issues(self, numbers: list[int]) -> tuple[IssueRef, ...]:
        """Not through `closes_issues`, which would send the confidential ones too."""
        asked, issues = {"iids[]": numbers, "confidential": "false"}, []
        with suppress(Forbidden, NotFound):
            issues = list(self._api.get_all(f"{self._path}/issues", **asked)) if numbers else []
        return tuple(
            IssueRef(
                issue["iid"],
                sanitize(issue["title"]),
                issue["web_url"],
                self._comment(issue, issue["description"], issue["web_url"]),
            )
            for issue in issues
            if not issue["confidential"]
        )


def to_account(user: Json | None) -> Account | None:
    if not user or _NOBODY.match(login := user["username"]):
        return None
    return Account(login, printable(user["name"] or login), "", bool(_BOT.match(login)), GITLAB)


def _author(commit: Json, opener: Account | None) -> Account:
    """GitLab does not say whose a commit is. One under the opener's own name is theirs."""
    name, address = printable(commit["author_name"]), commit["author_email"]
    if opener and fold(name) in (fold(opener.name), fold(opener.login or "")):
        return replace(opener, email=address)
    if hidden := _NOREPLY.match(address):
        return Account(hidden[1], name, address, bool(_BOT.match(hidden[1])), GITLAB)
    return Account(None, name, address, False)


def _edited(diffs: list[Json]) -> tuple[str, ...]:
    is_edited = ("diff", "collapsed", "too_large")
    return tuple(
        one["new_path"] for one in diffs if not one["renamed_file"] or any(map(one.get, is_edited))
    )
