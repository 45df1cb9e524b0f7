"""GitHub's addresses, and how it asks for a wait or refuses."""

import time
from collections.abc import Mapping
from typing import Any

import httpx
import msgspec

from keystone_graph.base.errors import KeystoneError
from keystone_graph.connectors.http import (
    Forbidden,
    Inapplicable,
    Json,
    NotFound,
    RateLimited,
    Transport,
    TurnedOff,
    Unavailable,
    checked_url,
    quote,
    retry_after,
)

_DEFAULT_WAIT = 60.0
# The limit on creating things comes dressed as a validation error, and names no time.
_TOO_QUICKLY, _TOO_QUICKLY_WAIT = "submitted too quickly", 10.0
PERMISSIONS = "See docs/services.md for the permissions that Keystone needs."


def rest_url(api_url: str) -> str:
    example = "https://api.github.com or https://github.example.com/api/v3"
    url = checked_url(api_url, "GITHUB_API_URL", example)
    return url.removesuffix("/graphql") + "/v3" if url.endswith("/api/graphql") else url


def graphql_url(api_url: str) -> str:
    return rest_url(api_url).removesuffix("/v3") + "/graphql"


class GitHubApi(Transport):
    def __init__(self, api_url: str, timeout: float) -> None:
        super().__init__(
            "GitHub",
            rest_url(api_url),
            {"Accept": "application/vnd.github+json"},
            timeout=timeout,
            address_setting="GITHUB_API_URL",
            token_setting="GITHUB_TOKEN, or GITHUB_APP_ID and GITHUB_APP_PRIVATE_KEY",
            follow_redirects=True,  # to a repository that was renamed
        )

    def send(self, method: str, url: str, token: str, body: Json | None = None) -> Any:
        """The JSON of the answer, which may still hold GraphQL errors other than a rate limit."""
        response = self.exchange(
            method, url, json=body, headers={"Authorization": f"Bearer {token}"}
        )
        try:
            answer = msgspec.json.decode(response.content)
        except msgspec.DecodeError:
            raise Unavailable(
                f"{response.url.host} did not answer as GitHub's API does. Check GITHUB_API_URL: "
                "for Enterprise Server it ends in /api/v3."
            ) from None
        errors = answer.get("errors") if isinstance(answer, dict) else None
        if any(map(_is_rate_limit, errors or ())):
            raise RateLimited(self.service, _wait(response.headers))
        if any(_TOO_QUICKLY in str(error.get("message")) for error in errors or ()):
            raise RateLimited(self.service, _wait(response.headers, _TOO_QUICKLY_WAIT))
        return answer

    def wait_asked_by(self, response: httpx.Response) -> float | None:
        status, headers = response.status_code, response.headers
        limited = "retry-after" in headers or headers.get("x-ratelimit-remaining") == "0"
        limited = limited or "rate limit" in _message_in(response).lower()
        return _wait(headers) if status == 429 or (status == 403 and limited) else None

    def refusal_in(self, response: httpx.Response) -> KeystoneError:
        if (status := response.status_code) == 404:
            return NotFound(f"GitHub has nothing at {response.url.path}. Check GITHUB_API_URL.")
        kind = {409: Inapplicable, 410: TurnedOff, 422: Inapplicable}.get(status, Forbidden)
        return kind(f"GitHub refused (HTTP {status}: {_message_in(response)}). {PERMISSIONS}")


def _message_in(response: httpx.Response) -> str:
    try:
        return quote(response.json()["message"])
    except (ValueError, KeyError, TypeError):
        return response.reason_phrase


def _is_rate_limit(error: Json) -> bool:
    kind, message = str(error.get("type")), str(error.get("message"))
    return kind.startswith("RATE_LIMIT") or "rate limit" in message.lower()


def _wait(headers: Mapping[str, str], default: float = _DEFAULT_WAIT) -> float:
    if (seconds := retry_after(headers)) is not None:
        return seconds
    reset = headers.get("x-ratelimit-reset", "")
    is_used_up = headers.get("x-ratelimit-remaining") == "0" and reset.isdigit()
    left = int(reset) - time.time() if is_used_up else 0
    return left + 1 if left > 0 else default
