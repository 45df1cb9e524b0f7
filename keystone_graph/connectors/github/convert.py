"""Turns GitHub's JSON into records."""

from collections.abc import Iterator
from datetime import datetime

from msgspec.structs import replace

from keystone_graph.base.text import printable, sanitize
from keystone_graph.connectors.github.records import (
    Account,
    Comment,
    IssueRef,
    OpenPull,
    Pull,
    Repository,
    Review,
)
from keystone_graph.connectors.github.session import nodes
from keystone_graph.connectors.http import Json

_BOT = "[bot]"
_MAX_TEXT = 20_000


def epoch(timestamp: str) -> int:
    return int(datetime.fromisoformat(timestamp).timestamp())


def to_repository(item: Json) -> Repository:
    # An internal repository is for the members of an enterprise, whatever `private` says.
    public = item.get("private") is False and item.get("visibility", "public") == "public"
    return Repository(
        item["full_name"], item["clone_url"], item["html_url"], item.get("default_branch"), public
    )


def to_pull(node: Json) -> Pull:
    return Pull(
        number=node["number"],
        title=sanitize(node["title"]),
        url=node["url"],
        merged_at=epoch(node["mergedAt"]),
        merge_commit=(node["mergeCommit"] or {}).get("oid"),
        base=node["baseRefName"],
        head=node["headRefName"],
        authors=_authors(node),
        reviews=_reviews(node),
        files=_files(node),
        changed_files=node["changedFiles"],
        closes=tuple(
            IssueRef(issue["number"], sanitize(issue["title"]), issue["url"], _comment(issue))
            for issue in nodes(node["closingIssuesReferences"])
        ),
        body=sanitize(node["body"])[:_MAX_TEXT],
        discussion=_discussion(node),
    )


def to_open_pull(node: Json) -> OpenPull:
    author = _actor(node["author"])
    asked = (request["requestedReviewer"] or {} for request in nodes(node["reviewRequests"]))
    reviewers = (review.account.login for review in _reviews(node) if review.account != author)
    return OpenPull(
        number=node["number"],
        title=sanitize(node["title"]),
        url=node["url"],
        author=author,
        created_at=epoch(node["createdAt"]),
        draft=node["isDraft"],
        files=_files(node),
        requested=tuple(user["login"] for user in asked if "login" in user),
        reviewed=tuple(dict.fromkeys(filter(None, reviewers))),
    )


def _actor(actor: Json | None) -> Account | None:
    if actor is None:
        return None
    # A mannequin stands in for someone in imported history, until that person claims it.
    actor = actor.get("claimant") or actor
    login = actor["login"]
    if actor.get("__typename") == "Bot":
        login = login.removesuffix(_BOT) + _BOT
    if login == "ghost":  # every deleted account
        return None
    return Account(login, printable(actor.get("name") or login), "", login.endswith(_BOT))


def _commit_authors(pull: Json) -> Iterator[Account]:
    for commit in (entry["commit"] for entry in nodes(pull["commits"])):
        if commit["parents"]["totalCount"] > 1:
            continue
        for author in nodes(commit["authors"]):
            name, email = printable(author["name"] or ""), author["email"] or ""
            if account := _actor(author["user"]):
                yield replace(account, email=email)
            elif name or email:
                yield Account(None, name, email, name.endswith(_BOT) or f"{_BOT}@" in email)


def _authors(pull: Json) -> tuple[Account, ...]:
    """Once for each address, since each is evidence of who made some commits."""
    opener, writers = _actor(pull["author"]), list(dict.fromkeys(_commit_authors(pull)))
    own = [writer for writer in writers if opener and writer.login == opener.login]
    first = own or filter(None, [opener])
    return tuple(dict.fromkeys([*first, *writers]))


def _reviews(pull: Json) -> tuple[Review, ...]:
    return tuple(
        Review(account, review["state"], epoch(review["submittedAt"]))
        for review in nodes(pull["reviews"])
        if review["state"] != "PENDING"
        and review["submittedAt"]
        and (account := _actor(review["author"]))
    )


def _comment(node: Json) -> Comment | None:
    account = _actor(node["author"])
    if not (account and node["body"]) or account.bot or node.get("isMinimized"):
        return None
    text = sanitize(node["body"])[:_MAX_TEXT]
    return Comment(account, text, node["url"], epoch(node["createdAt"]))


def _discussion(pull: Json) -> tuple[Comment, ...]:
    said = [
        *nodes(pull["reviews"]),
        *nodes(pull["comments"]),
        *(one for thread in nodes(pull["reviewThreads"]) for one in nodes(thread["comments"])),
    ]
    submitted = (one for one in said if one.get("state") != "PENDING")
    return tuple(sorted(filter(None, map(_comment, submitted)), key=lambda one: one.at))


def _files(pull: Json) -> tuple[str, ...]:
    return tuple(
        file["path"]
        for file in nodes(pull["files"])
        if file["changeType"] != "RENAMED" or file["additions"] or file["deletions"]
    )
