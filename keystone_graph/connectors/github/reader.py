"""GitHub as a source of history."""

import time
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from keystone_graph.connectors.codeowners.rules import LOCATIONS, MAX_BYTES
from keystone_graph.connectors.github import queries
from keystone_graph.connectors.github.cache import open_store
from keystone_graph.connectors.github.convert import to_repository
from keystone_graph.connectors.github.pulls import PullSync
from keystone_graph.connectors.github.records import Credentials, GitHubData, Repository
from keystone_graph.connectors.github.session import (
    PageSize,
    Session,
    next_cursor,
    nodes,
    not_found,
    open_session,
)
from keystone_graph.connectors.github.tokens import Tokens
from keystone_graph.connectors.http import Forbidden, Json, NotFound, Sleep

_MAY_WRITE = ("WRITE", "MAINTAIN", "ADMIN")


class GitHubReader:
    def __init__(
        self, credentials: Credentials, *, sleep: Sleep = time.sleep, timeout: float = 30
    ) -> None:
        self._tokens = Tokens(credentials, timeout)
        self._sleep = sleep

    def repositories(
        self,
        owner: str,
        include: Sequence[str] = (),
        exclude: Sequence[str] = (),
        forks: bool = False,
        archived: bool = False,
    ) -> list[Repository]:
        """Those of an organisation or a user, by name. Patterns are globs that ignore case."""
        with open_session(self._tokens, owner, self._sleep, owner=True) as session:
            try:
                items = _list_repositories(session, owner)
            except NotFound:
                raise not_found(owner) from None
        chosen = {
            item["full_name"].lower(): to_repository(item)
            for item in items
            if _matches(item["full_name"], [f"{owner}/*"])
            and (not include or _matches(item["full_name"], include))
            and not _matches(item["full_name"], exclude)
            and (forks or not item["fork"])
            and (archived or not item.get("archived"))
            and not item.get("disabled")
        }
        return [chosen[name] for name in sorted(chosen)]

    def repository(self, full_name: str) -> Repository:
        """The repository under its present name."""
        with open_session(self._tokens, full_name, self._sleep) as session:
            return _find(session)

    def clone_token(self, full_name: str) -> str:
        """The password for git over HTTPS, with the user name `x-access-token`."""
        with open_session(self._tokens, full_name, self._sleep) as session:
            return session.token()

    def update(self, full_name: str, cache: Path, on_progress: Callable[[int, int], None]) -> str:
        """Brings the cache up to date and returns its revision.

        `on_progress` gets the number of merged pull requests read so far, and of all.
        """
        with open_session(self._tokens, full_name, self._sleep) as session:
            repository = _find(session)
            name = repository.full_name
            found = session.retrying(
                lambda: session.whole(session.ask_repository(queries.CODEOWNERS, name))
            )["repository"]
            path, text = _codeowners(session, name, found)
            frame = GitHubData(repository, {}, [], path, text, _writers(session, name))
            with open_store(cache) as store:
                pulls = PullSync(session, name, store, store.progress(found["id"]))
                pulls.read_merged(on_progress)
                return store.publish(frame, pulls.read_open())


def _find(session: Session) -> Repository:
    try:
        return to_repository(session.get(f"/repos/{session.scope}"))
    except NotFound:
        raise not_found(session.scope) from None


def _list_repositories(session: Session, owner: str) -> list[Json]:
    if session.tokens.credentials.is_app:
        return list(session.get_all("/installation/repositories", "repositories"))
    try:
        return list(session.get_all(f"/orgs/{owner}/repos?sort=full_name"))
    except NotFound:
        public = list(session.get_all(f"/users/{owner}/repos"))
    # A user's private repositories show only in the token's own list.
    try:
        return [*public, *session.get_all("/user/repos?affiliation=owner,collaborator")]
    except Forbidden:  # a token that belongs to no user, as in GitHub Actions
        return public


def _matches(full_name: str, patterns: Iterable[str]) -> bool:
    """A pattern with a slash is held against `owner/repo`, any other against `repo`."""
    full_name = full_name.lower()
    return any(
        fnmatchcase(full_name if "/" in pattern else full_name.partition("/")[2], pattern)
        for pattern in (pattern.strip().lower() for pattern in patterns)
    )


def _codeowners(session: Session, name: str, found: Json) -> tuple[str | None, str | None]:
    for position, path in enumerate(LOCATIONS):
        if blob := found[f"at{position}"]:
            if blob["byteSize"] > MAX_BYTES:
                return path, None
            content = session.blob(name, blob["oid"])
            try:
                return path, content.decode()
            except UnicodeDecodeError:
                return path, content.decode("utf-8-sig", "replace")
    return None, None


def _writers(session: Session, name: str) -> list[str] | None:
    def ask(cursor: str | None, size: int) -> Json | None:
        try:
            answer = session.ask_repository(queries.COLLABORATORS, name, size=size, after=cursor)
        except Forbidden:
            return None
        if answer.is_flawed():
            raise session.failure(answer.errors)
        return None if answer.errors else answer.data["repository"]["collaborators"]

    logins: set[str] = set()
    cursor, pages = None, PageSize()
    while page := session.shrinking(pages, partial(ask, cursor)):
        edges = nodes(page, "edges")
        logins.update(edge["node"]["login"] for edge in edges if edge["permission"] in _MAY_WRITE)
        if not (cursor := next_cursor(page)):
            return sorted(logins)
    return None
