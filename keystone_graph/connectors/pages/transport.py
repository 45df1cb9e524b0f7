"""HTTP to Confluence, Notion, Jira and Linear: throttling, retries, and what a failure means."""

import base64
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from time import sleep
from typing import Any
from urllib.parse import urlsplit

import httpx
from pydantic import SecretStr

from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.page_settings import PageCredentials
from keystone_graph.connectors.github.transport import (
    LOOPBACK,
    Forbidden,
    Inapplicable,
    Json,
    NotFound,
    Unauthorized,
    Unavailable,
    certificates,
    quote,
)

TIMEOUT_SECONDS = 30
_LONGEST_WAIT = 120  # for one request; beyond it the next sync carries on
_TRIES, _THROTTLED_TRIES = 3, 6


class Api:
    def __init__(self, service: str, url: str, token_setting: str, headers: dict[str, str]) -> None:
        self._service, self._token_setting = service, token_setting
        self._credential = headers["Authorization"].split()[-1]
        self._client = httpx.Client(
            base_url=url,
            headers={"User-Agent": "keystone", "Accept": "application/json", **headers},
            timeout=TIMEOUT_SECONDS,
            verify=certificates(),
        )

    def close(self) -> None:
        self._client.close()

    def get(self, path: str, params: Mapping[str, Any] | None = None) -> Any:
        return self.send("GET", path, params=params).json()

    def post(self, path: str, body: Json, *, once: bool = False) -> Any:
        return self.send("POST", path, body, once=once).json()

    def send(
        self,
        method: str,
        path: str,
        body: Json | None = None,
        params: Mapping[str, Any] | None = None,
        *,
        once: bool = False,
    ) -> httpx.Response:
        """With `once`, a request that may have been carried out is not sent again."""
        given = {name: value for name, value in (params or {}).items() if value is not None}
        failures = throttles = 0
        waited = 0.0
        while True:
            try:
                response = self._exchange(method, path, body, given)
            except Unavailable:
                failures += 1
                if once or failures == _TRIES:
                    raise
                sleep(failures)
                continue
            if not _is_throttled(response):
                return self._accepted(response)
            throttles += 1
            wait = _wait(response.headers) or 2.0**throttles
            waited += wait
            if waited > _LONGEST_WAIT or throttles == _THROTTLED_TRIES:
                raise KeystoneError(
                    f"{self._service}'s rate limit is used up. "
                    f"Try again in {max(1, round(wait / 60))} min."
                )
            sleep(wait)

    def refusal(self, words: object, kind: type[Forbidden] = Forbidden) -> Forbidden:
        said = quote(str(words).replace(self._credential, "[secret]"))
        return kind(
            f"{self._service} refused ({said}). See docs/sources.md for what Keystone needs."
        )

    def _exchange(self, method: str, path: str, body: Json | None, params: Json) -> httpx.Response:
        try:
            response = self._client.request(method, path, json=body, params=params)
        except httpx.HTTPError as failure:
            raise Unavailable(
                f"The connection to {self._client.base_url.host} failed "
                f"({type(failure).__name__}). Check the network and {self._service}'s address."
            ) from None
        if response.is_server_error and not _is_throttled(response):
            raise Unavailable(
                f"{self._service} is failing (HTTP {response.status_code}). Try again later."
            )
        return response

    def _accepted(self, response: httpx.Response) -> httpx.Response:
        if response.is_success:
            return response
        if response.status_code == 401:
            raise Unauthorized(
                f"{self._service} rejected the credentials. Check {self._token_setting}."
            )
        if response.status_code == 404 or response.is_redirect:
            raise NotFound(
                f"{self._service} shows nothing at {response.url.path}. Check the name in "
                f"keystone.toml, the service's address, and that {self._token_setting} may see it."
            )
        kind = Inapplicable if response.status_code == 400 else Forbidden
        raise self.refusal(f"HTTP {response.status_code}: {response.text[:1000]}", kind)


def paged(ask: Callable[[Any], tuple[list[Json], Any]]) -> Iterator[Json]:
    """`ask` takes a cursor, None at first, and gives the items and the next cursor, if any."""
    cursor, seen = None, set()
    while True:
        items, cursor = ask(cursor)
        yield from items
        if not cursor:
            return
        if cursor in seen:
            raise Unavailable("The service sent the same part of a list twice. Try again later.")
        seen.add(cursor)


def checked_url(url: str | None, setting: str) -> str:
    with suppress(ValueError, httpx.InvalidURL):
        parts = urlsplit(url := (url or "").strip().rstrip("/"))
        secure = parts.scheme == "https" or (parts.scheme == "http" and parts.hostname in LOOPBACK)
        if secure and httpx.URL(url).host and "@" not in parts.netloc and parts.port != 0:
            return url
    raise KeystoneError(f"Set {setting} to an https address with no password in it.")


def checked_token(token: SecretStr | None, setting: str) -> str:
    text = token.get_secret_value().strip() if token else ""
    if not (text and text.isascii() and text.isprintable()):
        raise KeystoneError(f"Set {setting} to the token, in the environment or .env.")
    return text


def atlassian_site(credentials: PageCredentials) -> str:
    """People paste whichever page of the site they have open."""
    parts = urlsplit(checked_url(credentials.atlassian_url, "ATLASSIAN_URL"))
    return f"{parts.scheme}://{parts.netloc}"


def atlassian_api(
    service: str, credentials: PageCredentials, token: SecretStr | None, api_url: str | None
) -> Api:
    site, setting = atlassian_site(credentials), service.upper()
    if not credentials.atlassian_email:
        raise KeystoneError("Set ATLASSIAN_EMAIL to the address of the token's account.")
    pair = f"{credentials.atlassian_email}:{checked_token(token, f'{setting}_TOKEN')}"
    headers = {"Authorization": f"Basic {base64.b64encode(pair.encode()).decode()}"}
    url = checked_url(api_url or site, f"{setting}_API_URL")
    return Api(service, url, f"{setting}_TOKEN (with ATLASSIAN_EMAIL)", headers)


def _is_throttled(response: httpx.Response) -> bool:
    by_linear = response.status_code == 400 and '"RATELIMITED"' in response.text
    return by_linear or response.status_code in (429, 529)


def _wait(headers: Mapping[str, str]) -> float | None:
    if headers.get("retry-after", "").isdecimal():
        return float(headers["retry-after"])
    for limit in ("requests", "complexity"):  # Linear's, which end at a time in milliseconds
        reset = headers.get(f"x-ratelimit-{limit}-reset", "")
        if headers.get(f"x-ratelimit-{limit}-remaining") == "0" and reset.isdecimal():
            return max(1.0, int(reset) / 1000 - time.time())
    return None
