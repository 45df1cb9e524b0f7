"""Turns GitHub's JSON into records."""

from collections.abc import Iterator

from msgspec.structs import replace

from keystone_graph.base.dates import moment
from keystone_graph.base.text import printable, sanitize
from keystone_graph.connectors.forges.records import (
    Account,
    Comment,
    IssueRef,
    LivePull,
    OpenPull,
    Pull,
    Repository,
    Review,
    authors_of,
    comment_of,
    kept_text,
    oldest_first,
    reviewers_in,
)
from keystone_graph.connectors.github.session import nodes
from keystone_graph.connectors.http import Json

_BOT = "[bot]"


def to_repository(item: Json) -> Repository:
    # An internal repository is for the members of an enterprise, whatever `private` says.
    public = item.get("private") is False and item.get("visibility", "public") == "public"
    return Repository(
        item["full_name"],
        item["clone_url"],
        item["html_url"],
        item.get("default_branch"),
        public,
        item.get("fork", False),
        item.get("archived", False),
    )


def to_pull(node: Json) -> Pull:
    return Pull(
        number=node["number"],
        title=sanitize(node["title"]),
        url=node["url"],
        merged_at=moment(node["mergedAt"]),
        merge_commit=(node["mergeCommit"] or {}).get("oid"),
        base=node["baseRefName"],
        head=node["headRefName"],
        authors=authors_of(_actor(node["author"]), _commit_authors(node)),
        reviews=_reviews(node),
        files=_files(node),
        changed_files=node["changedFiles"],
        closes=tuple(
            IssueRef(issue["number"], sanitize(issue["title"]), issue["url"], _comment(issue))
            for issue in nodes(node["closingIssuesReferences"])
        ),
        body=kept_text(node["body"]),
        discussion=_discussion(node),
    )


def to_open_pull(node: Json) -> OpenPull:
    author = _actor(node["author"])
    asked = (request["requestedReviewer"] or {} for request in nodes(node["reviewRequests"]))
    return OpenPull(
        number=node["number"],
        title=sanitize(node["title"]),
        url=node["url"],
        author=author,
        created_at=moment(node["createdAt"]),
        draft=node["isDraft"],
        files=_files(node),
        requested=tuple(user["login"] for user in asked if "login" in user),
        reviewed=reviewers_in(_reviews(node), author),
    )


def to_live_pull(pull: Json) -> LivePull:
    """From the REST API."""
    user = pull["user"]
    return LivePull(
        pull["base"]["repo"]["full_name"],
        pull["number"],
        pull["title"],
        pull["html_url"],
        user["login"] if user and user["type"] == "User" else None,
        pull.get("draft", False),
        moment(pull["created_at"]),
        moment(pull["updated_at"]),
        tuple(one["login"] for one in pull["requested_reviewers"]),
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


def _reviews(pull: Json) -> tuple[Review, ...]:
    return tuple(
        Review(account, review["state"], moment(review["submittedAt"]))
        for review in nodes(pull["reviews"])
        if review["state"] != "PENDING"
        and review["submittedAt"]
        and (account := _actor(review["author"]))
    )


def _comment(node: Json) -> Comment | None:
    account = None if node.get("isMinimized") else _actor(node["author"])
    return comment_of(account, node["body"], node["url"], moment(node["createdAt"]))


def _discussion(pull: Json) -> tuple[Comment, ...]:
    said = [
        *nodes(pull["reviews"]),
        *nodes(pull["comments"]),
        *(one for thread in nodes(pull["reviewThreads"]) for one in nodes(thread["comments"])),
    ]
    submitted = (one for one in said if one.get("state") != "PENDING")
    return oldest_first(map(_comment, submitted))


def _files(pull: Json) -> tuple[str, ...]:
    return tuple(
        file["path"]
        for file in nodes(pull["files"])
        if file["changeType"] != "RENAMED" or file["additions"] or file["deletions"]
    )
