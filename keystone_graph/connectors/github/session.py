"""Requests about one repository or owner, with the waiting and retrying that GitHub asks for."""

import base64
import re
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from keystone_graph.base.errors import KeystoneError
from keystone_graph.connectors.forges.walk import BadCursor
from keystone_graph.connectors.github.api import PERMISSIONS, GitHubApi, graphql_url
from keystone_graph.connectors.github.tokens import Tokens
from keystone_graph.connectors.http import (
    Forbidden,
    Json,
    NotFound,
    RateLimited,
    Sleep,
    Unauthorized,
    Unavailable,
    quote,
    with_retries,
)

T = TypeVar("T")

PAGE = 100
# Errors that asking again will not fix.
LASTING = frozenset({"FORBIDDEN", "NOT_FOUND", "INSUFFICIENT_SCOPES", "UNPROCESSABLE"})
_OWNER = r"[A-Za-z0-9][\w-]{0,99}"
_FULL_NAME = rf"{_OWNER}/(?!\.\.?$)[\w.-]{{1,100}}"
_RETRY_WAITS = (2, 8)
_MOST_RATE_WAITS = 6
_LONGEST_RATE_WAIT = 3900  # the primary limit starts anew every hour
_SUCCESSES_TO_GROW = 4


@dataclass(frozen=True)
class GraphQLResponse:
    data: Json
    errors: list[Json]

    def is_flawed(self, *path: str | int) -> bool:
        """Whether something under the path is missing that a later request may get."""
        return any(
            error.get("type") not in LASTING
            and all(a == b for a, b in zip(error.get("path") or (), path, strict=False))
            for error in self.errors
        )


class PageSize:
    """Halves when a page times out, and grows back after a run of good ones."""

    def __init__(self, most: int = PAGE) -> None:
        self.most = self.size = most
        self._successes = 0

    def shrink(self) -> None:
        self.size, self._successes = max(1, self.size // 2), 0

    def note_success(self) -> None:
        self._successes += 1
        if self._successes == _SUCCESSES_TO_GROW:
            self.size, self._successes = min(self.most, self.size * 2), 0


@dataclass(frozen=True)
class Session:
    github: GitHubApi
    tokens: Tokens
    scope: str
    sleep: Sleep | None  # None: someone is waiting, so fail at once

    def token(self) -> str:
        return self.retrying(lambda: self._within_limits(lambda token: token))

    def get(self, path: str) -> Any:
        return self.retrying(lambda: self._send("GET", path))

    def post(self, path: str, body: Json) -> Any:
        return self._send("POST", path, body)

    def patch(self, path: str, body: Json) -> Any:
        return self._send("PATCH", path, body)

    def get_all(self, path: str, key: str | None = None) -> Iterator[Json]:
        """Every item of a REST list, which may stand under a key."""
        page, items = 0, None
        while items is None or len(items) == PAGE:
            page += 1
            answer = self.get(f"{path}{'&' if '?' in path else '?'}per_page={PAGE}&page={page}")
            items = answer[key] if key else answer
            yield from items

    def blob(self, full_name: str, oid: str) -> bytes:
        """GraphQL would cut a long file short, and does not give its exact bytes."""
        return base64.b64decode(self.get(f"/repos/{full_name}/git/blobs/{oid}")["content"])

    def graphql(self, document: str, **variables: object) -> GraphQLResponse:
        """One attempt. The data may be partial."""
        url = graphql_url(self.tokens.credentials.api_url)
        body = self._send("POST", url, {"query": document, "variables": variables})
        data, errors = body.get("data"), body.get("errors") or []
        too_heavy = any(error.get("type") == "RESOURCE_LIMITS_EXCEEDED" for error in errors)
        if not data or too_heavy:
            raise self.failure(errors)
        return GraphQLResponse(data, errors)

    def ask_repository(self, document: str, full_name: str, **variables: object) -> GraphQLResponse:
        owner, name = full_name.split("/")
        answer = self.graphql(document, owner=owner, name=name, **variables)
        if answer.data["repository"] is None:
            raise self.failure(answer.errors)
        return answer

    def whole(self, answer: GraphQLResponse) -> Json:
        """The data of an answer that is of no use in part."""
        if answer.errors:
            raise self.failure(answer.errors)
        return answer.data

    def retrying(self, attempt: Callable[[], T]) -> T:
        return self.shrinking(PageSize(1), lambda _: attempt())

    def shrinking(self, pages: PageSize, attempt: Callable[[int], T]) -> T:
        """Tries smaller and smaller pages, then the smallest a few more times. For reads only."""
        waits = iter(_RETRY_WAITS)

        def wait(error: Unavailable, failures: int) -> float | None:
            seconds = 1 if pages.size > 1 else next(waits, None)
            pages.shrink()
            return seconds

        result = with_retries(lambda: attempt(pages.size), Unavailable, wait, self.sleep)
        pages.note_success()
        return result

    def failure(self, errors: list[Json]) -> KeystoneError:
        error = errors[0] if errors else {}
        kind, message = error.get("type"), quote(error.get("message", "no data"))
        if kind == "NOT_FOUND":
            return not_found(self.scope)
        if kind == "INVALID_CURSOR_ARGUMENTS":
            return BadCursor(f"GitHub lost the place in a list ({message}). Sync again.")
        if kind == "UNPROCESSABLE":
            return KeystoneError(f"GitHub refused a change to {self.scope}: {message}.")
        if kind in LASTING:
            return Forbidden(f"GitHub refused access to {self.scope}: {message}. {PERMISSIONS}")
        if "locations" in error and kind is None and "went wrong" not in message:
            return KeystoneError(
                f"GitHub did not accept Keystone's query: {message}. "
                "If this is Enterprise Server, upgrade it."
            )
        return Unavailable(f"GitHub could not answer ({message}). Try again later.")

    def _send(self, method: str, url: str, body: Json | None = None) -> Any:
        return self._within_limits(lambda token: self.github.send(method, url, token, body))

    def _within_limits(self, request: Callable[[str], T]) -> T:
        """Repeats only what GitHub turned away at the door, and so did not carry out."""

        def signed() -> T:
            try:
                return request(self.tokens.get(self.scope))
            except Unauthorized:
                if not self.tokens.forget(self.scope):
                    raise
            return request(self.tokens.get(self.scope))

        return with_retries(signed, RateLimited, _rate_wait, self.sleep)


def _rate_wait(limit: RateLimited, times: int) -> float | None:
    if times > _MOST_RATE_WAITS or limit.seconds > _LONGEST_RATE_WAIT:
        return None
    return max(limit.seconds, 60 * 2.0 ** (times - 2) if times > 1 else 1)


@contextmanager
def open_session(
    tokens: Tokens, scope: str, sleep: Sleep | None, *, owner: bool = False
) -> Iterator[Session]:
    if not re.fullmatch(_OWNER if owner else _FULL_NAME, scope, re.ASCII):
        form = "an organisation or a user" if owner else "owner/repo"
        raise KeystoneError(f"{quote(scope)!r} is not a name on GitHub. Give it as {form}.")
    with closing(GitHubApi(tokens.credentials.api_url, tokens.timeout)) as github:
        yield Session(github, tokens, scope, sleep)


def not_found(scope: str) -> NotFound:
    return NotFound(
        f"GitHub has no {scope} that these credentials may see. "
        "Check the name, their access to it, and GITHUB_API_URL."
    )


def nodes(connection: Json | None, key: str = "nodes") -> list[Json]:
    """A list's items. GitHub may send null for the list and for any of them."""
    return [node for node in (connection or {}).get(key) or () if node]


def next_cursor(connection: Json | None) -> str | None:
    page = connection["pageInfo"] if connection else None
    return page["endCursor"] if page and page["hasNextPage"] else None
