"""What Keystone knows of a repository, whichever forge holds it. Times are epoch seconds."""

from collections.abc import Iterable

from msgspec import Struct

from keystone_graph.base.text import sanitize

MAX_TEXT = 20_000


class Account(Struct, frozen=True):
    """A commit's author may have no login. An App's login ends in `[bot]`."""

    login: str | None
    name: str
    email: str
    bot: bool
    forge: str = ""  # on which the login holds; empty for GitHub


class Review(Struct, frozen=True):
    account: Account
    state: str  # APPROVED, CHANGES_REQUESTED, COMMENTED or DISMISSED
    at: int


class Comment(Struct, frozen=True):
    account: Account
    text: str
    url: str
    at: int


class IssueRef(Struct, frozen=True):
    number: int
    title: str
    url: str
    opening: Comment | None = None


class Pull(Struct, frozen=True):
    number: int
    title: str
    url: str
    merged_at: int
    merge_commit: str | None
    base: str
    head: str
    authors: tuple[Account, ...]  # the opener, then those who wrote its commits
    reviews: tuple[Review, ...]
    files: tuple[str, ...]  # without those that were only renamed
    changed_files: int  # the forge's own count, renamed files included
    closes: tuple[IssueRef, ...]
    body: str = ""
    discussion: tuple[Comment, ...] = ()  # by people, oldest first
    commits: tuple[str, ...] = ()  # their ids, on a forge that can merge them unchanged


class OpenPull(Struct, frozen=True):
    number: int
    title: str
    url: str
    author: Account | None
    created_at: int
    draft: bool
    files: tuple[str, ...]
    requested: tuple[str, ...]  # logins whose review is awaited
    reviewed: tuple[str, ...]


class LivePull(Struct, frozen=True):
    """An open pull request as it is now, for the check."""

    repository: str  # under its present name, since a redirect would turn a POST into a GET
    number: int
    title: str
    url: str
    author: str | None  # None for an App or a deleted account
    draft: bool
    created: int
    updated: int
    requested: tuple[str, ...]


class Repository(Struct, frozen=True):
    full_name: str
    clone_url: str
    web_url: str
    default_branch: str | None
    public: bool = False
    fork: bool = False
    archived: bool = False


class ForgeData(Struct, frozen=True):
    repository: Repository
    merged: dict[int, Pull]
    open: list[OpenPull]
    writers: list[str] | None  # None if the credentials may not see who has write access


def kept_text(text: str | None) -> str:
    return sanitize(text or "")[:MAX_TEXT]


def comment_of(account: Account | None, text: str | None, url: str, at: int) -> Comment | None:
    """Only what a person said."""
    is_said = account and text and not account.bot
    return Comment(account, kept_text(text), url, at) if account and is_said else None


def authors_of(opener: Account | None, writers: Iterable[Account]) -> tuple[Account, ...]:
    """Once for each address, since each is evidence of who made some commits."""
    writers = list(dict.fromkeys(writers))
    own = [writer for writer in writers if opener and writer.login == opener.login]
    first = own or filter(None, [opener])
    return tuple(dict.fromkeys([*first, *writers]))


def reviewers_in(reviews: Iterable[Review], author: Account | None) -> tuple[str, ...]:
    logins = (review.account.login for review in reviews if review.account != author)
    return tuple(dict.fromkeys(filter(None, logins)))


def oldest_first(comments: Iterable[Comment | None]) -> tuple[Comment, ...]:
    return tuple(sorted(filter(None, comments), key=lambda comment: comment.at))
