"""A JSON API that takes one token: its credentials, waits and refusals."""

import re
import time
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import count
from time import sleep
from typing import Any, ClassVar, Self

import httpx
from pydantic import SecretStr

from keystone_graph.base.errors import KeystoneError
from keystone_graph.connectors.http import (
    Forbidden,
    Inapplicable,
    Json,
    NotFound,
    RateLimited,
    Sleep,
    Transport,
    Unavailable,
    quote,
    retry_after,
    with_retries,
)

TIMEOUT_SECONDS = 30
_TRIES, _THROTTLED_TRIES = 3, 6


class Api(Transport):
    """Use it in a `with`, which also reports an answer of the wrong shape."""

    longest_wait: ClassVar[float] = 120  # for one request; beyond it the next sync carries on
    follows_redirects: ClassVar[bool] = False

    def __init__(
        self,
        service: str,
        url: str,
        token_setting: str,
        headers: dict[str, str],
        address_setting: str = "",
    ) -> None:
        self._credential = re.split("[ =](?=[^=])", headers["Authorization"])[-1]
        self.sleep: Sleep | None = sleep
        super().__init__(
            service,
            url,
            {"Accept": "application/json", **headers},
            timeout=TIMEOUT_SECONDS,
            address_setting=address_setting or f"{service}'s address",
            token_setting=token_setting,
            follow_redirects=self.follows_redirects,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self.close()
        if isinstance(
            error, LookupError | TypeError | ValueError | AttributeError | RecursionError
        ):
            raise KeystoneError(
                f"{self.service} did not answer as its API does "
                f"({type(error).__name__}). Check {self._address_setting} in the environment."
            ) from error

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
        waited, limits = 0.0, count(1)  # counted across failures too

        def after_limit(limit: RateLimited, _: int) -> float | None:
            nonlocal waited
            times = next(limits)
            waited += (seconds := limit.seconds or 2.0**times)
            return seconds if waited <= self.longest_wait and times < _THROTTLED_TRIES else None

        def after_failure(error: Unavailable, times: int) -> float | None:
            return None if once or times == _TRIES else times

        exchange = partial(self.exchange, method, path, json=body, params=given)
        let_in = partial(with_retries, exchange, RateLimited, after_limit, self.sleep)
        return with_retries(let_in, Unavailable, after_failure, self.sleep)

    def wait_asked_by(self, response: httpx.Response) -> float | None:
        by_linear = response.status_code == 400 and '"RATELIMITED"' in response.text
        if not (by_linear or response.status_code in (429, 529)):
            return None
        for limit in ("requests", "complexity"):  # Linear's, which end at a time in milliseconds
            reset = response.headers.get(f"x-ratelimit-{limit}-reset", "")
            if response.headers.get(f"x-ratelimit-{limit}-remaining") == "0" and reset.isdecimal():
                return retry_after(response.headers) or max(1.0, int(reset) / 1000 - time.time())
        return retry_after(response.headers) or 0

    def refusal(self, words: object, kind: type[Forbidden] = Forbidden) -> Forbidden:
        said = quote(str(words).replace(self._credential, "[secret]"))
        return kind(
            f"{self.service} refused ({said}). See docs/services.md for what Keystone needs."
        )

    def refusal_in(self, response: httpx.Response) -> KeystoneError:
        if response.status_code == 404 or response.is_redirect:
            return NotFound(
                f"{self.service} shows nothing at {response.url.path}. Check the name in "
                f"keystone.toml, the service's address, and that {self._token_setting} may see it."
            )
        kind = Inapplicable if response.status_code in (400, 409, 422) else Forbidden
        return self.refusal(f"HTTP {response.status_code}: {response.text[:1000]}", kind)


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


def checked_token(token: SecretStr | str | None, setting: str) -> str:
    text = (token.get_secret_value() if isinstance(token, SecretStr) else token or "").strip()
    if not (text and text.isascii() and text.isprintable()):
        raise KeystoneError(f"Set {setting} to the token, in the environment or .env.")
    return text
