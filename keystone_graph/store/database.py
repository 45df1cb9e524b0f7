"""The connection to FalkorDB, and the graphs in it."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import redis
from falkordb import FalkorDB

from keystone_graph.errors import DatabaseDown, KeystoneError
from keystone_graph.store.query import Query

if TYPE_CHECKING:
    from keystone_graph.store.embedded import EmbeddedServer

Row = dict[str, Any]

QUERY_SECONDS = 10.0
LONG_QUERY_SECONDS = 600.0
_CONNECTION = {
    "socket_connect_timeout": 5,
    "socket_timeout": LONG_QUERY_SECONDS,
    "max_connections": 1000,
}
_UNSENDABLE = re.compile("[\x00\ud800-\udfff]")
_CANNOT_WRITE = ("MISCONF", "OOM", "READONLY", "NOREPLICAS")


class Database:
    """One per process; safe to share between threads."""

    def __init__(self, home: Path, url: str | None = None, query_seconds: float = QUERY_SECONDS):
        self.query_seconds = query_seconds
        self._server = None if url else _join_embedded(home)
        self._address = _describe(url)
        try:
            with self._translated():
                self._client = _connect(url) if url else self._connect_embedded()
        except BaseException:
            self._leave()
            raise

    @property
    def embedded(self) -> bool:
        return self._server is not None

    def graph(self, name: str, seconds: float | None = None) -> "Graph":
        return Graph(self, name, seconds or self.query_seconds)

    def graph_names(self) -> list[str]:
        return sorted(self.command("GRAPH.LIST"))

    def command(self, *args: str | bytes | int | float) -> Any:
        """Runs one Redis command."""
        with self.connected() as client:
            return client.connection.execute_command(*args)

    @contextmanager
    def connected(self) -> Iterator[Any]:
        """Lends the client. A write is never sent twice, so a dead server is revived first."""
        with self._translated():
            if self._server and not self._answers():
                self._server.ensure_running()
            yield self._client

    def close(self) -> None:
        self._client.close()
        self._client.connection.connection_pool.disconnect()
        self._leave()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _leave(self) -> None:
        if self._server:
            self._server.leave()
            self._server = None

    def _answers(self) -> bool:
        """Taking a connection from the pool checks it, without a round trip."""
        pool = self._client.connection.connection_pool
        try:
            pool.release(pool.get_connection())
        except redis.ConnectionError:
            return False
        return True

    def _connect_embedded(self) -> Any:
        assert self._server
        self._server.ensure_running()
        return FalkorDB(unix_socket_path=str(self._server.socket_path), **_CONNECTION)

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except redis.AuthenticationError:
            raise DatabaseDown(
                f"{self._address} refused the password. Correct it in FALKORDB_URL: "
                "falkor://:PASSWORD@host:6379."
            ) from None
        except (redis.ConnectionError, redis.TimeoutError) as error:
            raise DatabaseDown(
                f"{self._address} cannot be reached ({str(error).rstrip('.')}). "
                "Check that it is running, then try again."
            ) from None
        except redis.ResponseError as error:
            reason = str(error)
            if isinstance(error, redis.ReadOnlyError) or reason.startswith(_CANNOT_WRITE):
                raise DatabaseDown(
                    f"{self._address} cannot store anything now. Check its disk and memory, "
                    "and that it is the primary."
                ) from None
            if "timed out" in reason:
                raise KeystoneError(
                    "That took the database too long. Narrow the question, "
                    "or raise limits.query_seconds."
                ) from None
            if reason.startswith("unknown command 'GRAPH."):
                raise DatabaseDown(
                    f"{self._address} is plain Redis. Point FALKORDB_URL at a FalkorDB server."
                ) from None
            raise


class Graph:
    def __init__(self, database: Database, name: str, seconds: float) -> None:
        self.database = database
        self.name = name
        self._timeout_ms = max(1, round(seconds * 1000))

    def read(self, query: Query, /, **params: object) -> list[Row]:
        """A graph that does not exist yet has no rows."""
        try:
            return self._run("ro_query", query, params)
        except redis.ResponseError as error:
            if "empty key" in str(error):
                return []
            raise

    def write(self, query: Query, /, **params: object) -> list[Row]:
        """One query is atomic, so each change to memory is a single one."""
        return self._run("query", query, params)

    def exists(self) -> bool:
        return bool(self.database.command("EXISTS", self.name))

    def delete(self) -> None:
        self.database.command("DEL", self.name)

    def _run(self, method: str, query: Query, params: Mapping[str, object]) -> list[Row]:
        with self.database.connected() as client:
            run = getattr(client.select_graph(self.name), method)
            result = run(query.cypher, _sendable(params) or None, timeout=self._timeout_ms)
        columns = [name for _, name in result.header or ()]
        return [dict(zip(columns, row, strict=True)) for row in result.result_set or ()]


def _sendable(value: object) -> object:
    """The client writes unknown types into the query unquoted, so only plain data may pass."""
    if isinstance(value, str):
        return _UNSENDABLE.sub("\ufffd", value)
    if value is None or type(value) in (bool, int, float):
        return value
    if isinstance(value, Mapping):
        return {key: _sendable(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [_sendable(item) for item in value]
    raise TypeError(f"{type(value).__name__} cannot be a query parameter")


def _join_embedded(home: Path) -> "EmbeddedServer":
    try:
        from keystone_graph.store.embedded import EmbeddedServer
    except ImportError:
        raise DatabaseDown(
            "There is no embedded FalkorDB for this platform. Set FALKORDB_URL to a server."
        ) from None
    try:
        return EmbeddedServer(home / "db")
    except OSError as error:
        raise DatabaseDown(
            f"Cannot keep data in {home} ({error.strerror}). "
            "Set KEYSTONE_HOME to a folder that you can write to."
        ) from None


def _connect(url: str) -> Any:
    tcp = {} if url.startswith("unix:") else {"socket_keepalive": True}
    try:
        return FalkorDB.from_url(url, protocol=2, **_CONNECTION, **tcp)
    except (ValueError, TypeError):
        raise DatabaseDown(
            "FALKORDB_URL is not a database address. Write falkor://:PASSWORD@host:6379, "
            "or falkors://… for TLS."
        ) from None


def _describe(url: str | None) -> str:
    if not url:
        return "The embedded FalkorDB"
    return f"FalkorDB at {url.rpartition('@')[2].rpartition('://')[2].partition('?')[0]}"
