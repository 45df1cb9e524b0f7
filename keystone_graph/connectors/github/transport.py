"""One HTTP exchange with GitHub, and what each kind of failure means."""

import ssl
import time
from collections.abc import Mapping
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import httpx
import msgspec

from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.text import sanitize

Json = dict[str, Any]

LOOPBACK = ("localhost", "127.0.0.1", "::1")
_DEFAULT_WAIT = 60.0
# The limit on creating things comes dressed as a validation error, and names no time.
_TOO_QUICKLY, _TOO_QUICKLY_WAIT = "submitted too quickly", 10.0
_HEADERS = {"User-Agent": "keystone", "Accept": "application/vnd.github+json"}
PERMISSIONS = "See docs/github.md for the permissions that Keystone needs."


class NotFound(KeystoneError):
    """It does not exist, or the credentials may not see it: GitHub does not say which."""


class Forbidden(KeystoneError):
    """The credentials lack a permission."""


class Inapplicable(Forbidden):
    """The credentials were let in, but the request is invalid or the repository is empty."""


class TurnedOff(Forbidden):
    """The repository does not use this feature."""


class Unauthorized(KeystoneError):
    """The credentials are wrong or have expired."""


class Unavailable(KeystoneError):
    """No usable answer came. A smaller or later request may get one."""


class RateLimited(KeystoneError):
    def __init__(self, seconds: float) -> None:
        minutes = max(1, round(seconds / 60))
        super().__init__(f"GitHub's rate limit is used up. Try again in {minutes} min.")
        self.seconds = seconds


def is_passing(error: Exception) -> bool:
    """Whether GitHub could not answer, as opposed to answering no."""
    return isinstance(error, Unavailable | RateLimited)


def rest_url(api_url: str) -> str:
    url = api_url.strip().rstrip("/")
    try:
        parts = urlsplit(url)
        secure = parts.scheme == "https" or (parts.scheme == "http" and parts.hostname in LOOPBACK)
        valid = secure and parts.hostname and not parts.username and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise KeystoneError(
            "GITHUB_API_URL must be an https address with no password in it, such as "
            "https://api.github.com or https://github.example.com/api/v3."
        )
    return url.removesuffix("/graphql") + "/v3" if url.endswith("/api/graphql") else url


def graphql_url(api_url: str) -> str:
    return rest_url(api_url).removesuffix("/v3") + "/graphql"


def connect(api_url: str, timeout: float) -> httpx.Client:
    # Redirects lead to a renamed repository; httpx drops the token if one leaves the host.
    return httpx.Client(
        base_url=rest_url(api_url),
        headers=_HEADERS,
        timeout=timeout,
        verify=certificates(),
        follow_redirects=True,
    )


def send(github: httpx.Client, method: str, url: str, token: str, body: Json | None = None) -> Any:
    """The JSON of the answer, which may still hold GraphQL errors other than a rate limit."""
    host, headers = github.base_url.host, {"Authorization": f"Bearer {token}"}
    try:
        response = github.request(method, url, json=body, headers=headers)
    except httpx.TimeoutException:
        raise Unavailable(f"{host} did not answer in time. Try again later.") from None
    except httpx.HTTPError as failure:
        hint = " Set SSL_CERT_FILE." if "CERTIFICATE_VERIFY" in str(failure) else ""
        raise Unavailable(
            f"The connection to {host} failed ({type(failure).__name__}).{hint} "
            "Check the network and GITHUB_API_URL, and try again."
        ) from None
    if response.is_error:
        raise _refusal(response)
    try:
        answer = msgspec.json.decode(response.content)
    except msgspec.DecodeError:
        raise Unavailable(
            f"{host} did not answer as GitHub's API does. Check GITHUB_API_URL: "
            "for Enterprise Server it ends in /api/v3."
        ) from None
    errors = answer.get("errors") if isinstance(answer, dict) else None
    if any(map(_is_rate_limit, errors or ())):
        raise RateLimited(_wait(response.headers))
    if any(_TOO_QUICKLY in str(error.get("message")) for error in errors or ()):
        raise RateLimited(_wait(response.headers, _TOO_QUICKLY_WAIT))
    return answer


def quote(message: object) -> str:
    """GitHub's own words, fit to be shown."""
    return sanitize(" ".join(str(message).split()))[:300].rstrip(".")


@cache
def certificates() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _is_rate_limit(error: Json) -> bool:
    kind, message = str(error.get("type")), str(error.get("message"))
    return kind.startswith("RATE_LIMIT") or "rate limit" in message.lower()


def _wait(headers: Mapping[str, str], default: float = _DEFAULT_WAIT) -> float:
    if headers.get("retry-after", "").isdigit():
        return float(headers["retry-after"])
    reset = headers.get("x-ratelimit-reset", "")
    if headers.get("x-ratelimit-remaining") == "0" and reset.isdigit():
        left = int(reset) - time.time()
        if left > 0:
            return left + 1
    return default


def _refusal(response: httpx.Response) -> KeystoneError:
    status, headers = response.status_code, response.headers
    try:
        message = quote(response.json()["message"])
    except (ValueError, KeyError, TypeError):
        message = response.reason_phrase
    limited = "retry-after" in headers or headers.get("x-ratelimit-remaining") == "0"
    if status == 429 or (status == 403 and (limited or "rate limit" in message.lower())):
        return RateLimited(_wait(headers))
    if status >= 500:
        return Unavailable(f"GitHub keeps failing (HTTP {status}). Try again later.")
    if status == 401:
        return Unauthorized(
            f"GitHub rejected the credentials ({message}). "
            "Check GITHUB_TOKEN, or GITHUB_APP_ID and GITHUB_APP_PRIVATE_KEY."
        )
    if status == 404:
        return NotFound(f"GitHub has nothing at {response.url.path}. Check GITHUB_API_URL.")
    kind = {409: Inapplicable, 410: TurnedOff, 422: Inapplicable}.get(status, Forbidden)
    return kind(f"GitHub refused (HTTP {status}: {message}). {PERMISSIONS}")
