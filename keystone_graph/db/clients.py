"""A Redis client for whatever answers at an address: one server, a cluster or a Sentinel."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from urllib.parse import quote

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from keystone_graph.base.errors import DatabaseDown

_SERVER = r"(?P<place>(?:[\w.-]+|\[[\da-f:.]+\])(?::\d{1,5})?)(?P<rest>(?:/\d*)?(?:\?\w+=.*)?)"
_TCP = re.compile(rf"(?P<scheme>falkors?|rediss?)://(?:(?P<login>.*)@)??{_SERVER}", re.I)
_UNIX = re.compile(r"unix://(?:[^/]*@)?(?P<place>/[^?]+)(?:\?.*)?")


Command = Callable[..., Any]


@dataclass(frozen=True)
class Address:
    place: str  # safe to show
    url: str = field(repr=False)


def parse_address(url: str) -> Address:
    """Reads FALKORDB_URL so that no part of its password can end up in a message.

    A password may hold @ / # or ? as they are, which a URL parser would take for the host.
    """
    url = url.strip().strip("\"'")
    if found := _UNIX.fullmatch(url):
        return Address(found["place"], url)
    if found := _TCP.fullmatch(url):
        login = f"{quote(found['login'], safe=':%', errors='replace')}@" if found["login"] else ""
        scheme = found["scheme"].lower()
        return Address(found["place"], f"{scheme}://{login}{found['place']}{found['rest']}")
    raise not_an_address()


def not_an_address() -> DatabaseDown:
    return DatabaseDown(
        "FALKORDB_URL is not a database address. Write falkor://:PASSWORD@host:6379, "
        "or falkors://… for TLS."
    )


def connect(address: Address, options: dict[str, Any]) -> Any:
    """None of them sends a command twice, since a write may have been carried out."""
    url = address.url.replace("falkor", "redis", 1) if address.url[0] == "f" else address.url
    if not url.startswith("unix:"):
        options = {**options, "socket_keepalive": True}
    try:
        first: Any = redis.Redis.from_url(url, **options)
        mode = first.info("server").get("redis_mode")
    except (ValueError, TypeError):
        raise not_an_address() from None
    if mode not in ("cluster", "sentinel"):
        return first
    with first:
        if mode == "sentinel":
            return _primary_behind(first, options | redis.connection.parse_url(url))  # type: ignore[no-untyped-call]
        return redis.RedisCluster.from_url(url, retry=Retry(NoBackoff(), 0), **options)


def primaries(client: Any) -> list[Command]:
    """For the commands that name no key, and so have to be sent to each server."""
    if isinstance(client, redis.RedisCluster):
        nodes = client.get_primaries()  # type: ignore[no-untyped-call]
        return [partial(client.execute_command, target_nodes=node) for node in nodes]
    return [client.execute_command]


def _primary_behind(sentinel: Any, options: dict[str, Any]) -> Any:
    services = list(sentinel.sentinel_masters())
    if len(services) != 1:
        raise DatabaseDown(
            f"That Sentinel watches {len(services)} primaries. "
            "Point FALKORDB_URL at one that watches FalkorDB's alone."
        )
    places = [(options.pop("host"), options.pop("port", 6379))]
    places += [(one["ip"], one["port"]) for one in sentinel.sentinel_sentinels(services[0])]
    if options.pop("connection_class", None):
        options["ssl"] = True
    asking = options | {"db": 0, "socket_timeout": 5, "retry": None}
    watchers: Any = redis.Sentinel(places, sentinel_kwargs=asking, **options)
    return watchers.master_for(services[0])
