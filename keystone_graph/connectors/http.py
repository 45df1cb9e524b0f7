"""HTTP for every connector: one exchange, what its failure means, and how it is tried again."""

import ssl
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar
from urllib.parse import urlsplit

import httpx
import tenacity

from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.text import sanitize

T = TypeVar("T")
Json = dict[str, Any]
Sleep = Callable[[float], None]

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class NotFound(KeystoneError):
    """It does not exist, or the credentials may not see it: services do not say which."""


class Forbidden(KeystoneError):
    """The credentials lack a permission."""


class Inapplicable(Forbidden):
    """The credentials were let in, but the request is invalid or there is nothing to act on."""


class TurnedOff(Forbidden):
    """The repository does not use this feature."""


class Unauthorized(KeystoneError):
    """The credentials are wrong or have expired."""


class Unavailable(KeystoneError):
    """No usable answer came. A smaller or later request may get one."""


class RateLimited(KeystoneError):
    """The request was turned away at the door, and so was not carried out."""

    def __init__(self, service: str, seconds: float) -> None:
        minutes = max(1, round(seconds / 60))
        super().__init__(f"{service}'s rate limit is used up. Try again in {minutes} min.")
        self.seconds = seconds


class Transport:
    """A service's subclass says how it asks for a wait, and how its refusals are put."""

    def __init__(
        self,
        service: str,
        url: str,
        headers: Mapping[str, str],
        *,
        timeout: float,
        address_setting: str,
        token_setting: str,
        follow_redirects: bool = False,
    ) -> None:
        self.service, self._address_setting, self._token_setting = (
            service,
            address_setting,
            token_setting,
        )
        self._client = httpx.Client(
            base_url=url,
            headers={"User-Agent": "keystone", **headers},
            timeout=timeout,
            verify=_certificates(),
            follow_redirects=follow_redirects,  # httpx drops the token if one leaves the host
        )

    def close(self) -> None:
        self._client.close()

    def exchange(self, method: str, url: str, **request: Any) -> httpx.Response:
        """One attempt. Any answer but a success is raised."""
        host = self._client.base_url.host
        try:
            response = self._client.request(method, url, **request)
        except httpx.TimeoutException:
            raise Unavailable(f"{host} did not answer in time. Try again later.") from None
        except httpx.HTTPError as failure:
            hint = " Set SSL_CERT_FILE." if "CERTIFICATE_VERIFY" in str(failure) else ""
            raise Unavailable(
                f"The connection to {host} failed ({type(failure).__name__}).{hint} "
                f"Check the network and {self._address_setting}, and try again."
            ) from None
        if response.is_success:
            return response
        if (seconds := self.wait_asked_by(response)) is not None:
            raise RateLimited(self.service, seconds)
        if response.is_server_error:
            raise Unavailable(
                f"{self.service} is failing (HTTP {response.status_code}). Try again later."
            )
        if response.status_code == 401:
            raise Unauthorized(
                f"{self.service} rejected the credentials. Check {self._token_setting}."
            )
        raise self.refusal_in(response)

    def wait_asked_by(self, response: httpx.Response) -> float | None:
        """In seconds, or 0 if it names no time. None if the answer is no rate limit."""
        raise NotImplementedError

    def refusal_in(self, response: httpx.Response) -> KeystoneError:
        raise NotImplementedError


def with_retries(
    attempt: Callable[[], T],
    failure: type[KeystoneError],
    wait: Callable[[Any, int], float | None],
    sleep: Sleep | None,
) -> T:
    """`wait` is given each such failure and how many there have been. It gives up with None.

    With no `sleep`, someone is waiting for the answer, so the first failure is raised.
    """
    seconds: float | None = None

    def is_retried(state: tenacity.RetryCallState) -> bool:
        nonlocal seconds
        error = state.outcome.exception() if state.outcome else None
        seconds = wait(error, state.attempt_number) if isinstance(error, failure) else None
        return seconds is not None

    if sleep is None:
        return attempt()
    return tenacity.Retrying(sleep=sleep, retry=is_retried, wait=lambda _: seconds or 0)(attempt)


def retry_after(headers: Mapping[str, str]) -> float | None:
    return float(headers["retry-after"]) if headers.get("retry-after", "").isdecimal() else None


def is_let_in(request: Callable[[], object]) -> bool:
    """A service checks the permission first, and only then finds a request invalid."""
    try:
        request()
    except Inapplicable:
        return True
    except TurnedOff:
        raise
    except (Forbidden, NotFound):
        return False
    return True


def is_passing(error: Exception) -> bool:
    """Whether a service could not answer, as opposed to answering no."""
    return isinstance(error, Unavailable | RateLimited)


def checked_url(url: str | None, setting: str, example: str = "") -> str:
    with suppress(ValueError, httpx.InvalidURL):
        parts = urlsplit(url := (url or "").strip().rstrip("/"))
        secure = parts.scheme == "https" or (parts.scheme == "http" and parts.hostname in _LOOPBACK)
        if secure and httpx.URL(url).host and "@" not in parts.netloc and parts.port != 0:
            return url
    such_as = f", such as {example}" if example else ""
    raise KeystoneError(f"Set {setting} to an https address with no password in it{such_as}.")


def quote(message: object) -> str:
    """A service's own words, fit to be shown."""
    return sanitize(" ".join(str(message).split()))[:300].rstrip(".")


@cache
def _certificates() -> ssl.SSLContext:
    return httpx.create_ssl_context()
