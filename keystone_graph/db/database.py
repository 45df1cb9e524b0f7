"""The connection to FalkorDB, and the graphs in it."""

import math
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self, TypeVar

import falkordb
import redis
from redis.exceptions import RedisClusterException

from keystone_graph.base.errors import DatabaseDown
from keystone_graph.db.clients import connect, parse_address, primaries
from keystone_graph.db.durability import always_logged, compact_log, rewrite_log
from keystone_graph.db.errors import explain, was_turned_away
from keystone_graph.db.joining import join_embedded
from keystone_graph.db.query import Query
from keystone_graph.db.schema import KEYS_GRAPH, MEMORY_PREFIX, TRAIL_GRAPH

Row = dict[str, Any]
T = TypeVar("T")

QUERY_SECONDS = 10.0
LONG_QUERY_SECONDS = 600.0
GRACE_SECONDS = 20.0  # a query's time limit starts only when it leaves the server's queue
_READ_COMMANDS = {"EXISTS", "INFO", "PING"}
_KEYLESS_COMMANDS = {"CONFIG GET", "GRAPH.CONFIG", "INFO", "PING"}
_UNSENDABLE = re.compile("[\x00\ud800-\udfff]")

LABELS = Query("labels", "Every label of a graph.", "CALL db.labels() YIELD label RETURN label")


class Database:
    """One per process; safe to share between threads."""

    def __init__(self, home: Path, url: str | None = None, query_seconds: float = QUERY_SECONDS):
        self.query_seconds = query_seconds
        self._address = parse_address(url) if url else None
        self.title = (
            f"FalkorDB at {self._address.place}" if self._address else "The embedded FalkorDB"
        )
        self._server = None if url else join_embedded(home)
        self.memory_written = threading.Event()
        self._most_rows: int | None = None
        try:
            with self._translated():
                if self._server:
                    self._server.ensure_running()
                # Two, so that a server which has gone silent holds no question for minutes.
                self._quick = self._connect(query_seconds)
                self._slow = self._connect(max(query_seconds, LONG_QUERY_SECONDS))
        except BaseException:
            self._leave()
            raise

    @property
    def embedded(self) -> bool:
        return self._address is None

    def graph(self, name: str, seconds: float | None = None) -> "Graph":
        return Graph(self, name, seconds or self.query_seconds)

    def graph_names(self) -> list[str]:
        """Without the two that all organisations share."""
        lists = self.send(
            lambda client: [send("GRAPH.LIST") for send in primaries(client)], read_only=True
        )
        return sorted({name for names in lists for name in names} - {KEYS_GRAPH, TRAIL_GRAPH})

    def command(self, *args: str | bytes | int | float, long_timeout: bool = False) -> Any:
        """Runs one Redis command. In a cluster, one that names no key goes to one of the nodes."""

        def request(client: Any) -> Any:
            keyless = args[0] in _KEYLESS_COMMANDS
            return (primaries(client)[0] if keyless else client.execute_command)(*args)

        return self.send(request, read_only=args[0] in _READ_COMMANDS, long_timeout=long_timeout)

    def rewrite_files(self) -> bool:
        """Leaves nothing that was deleted in the append-only files. False if that failed."""
        return all(
            self.send(lambda client: list(map(rewrite_log, primaries(client))), read_only=True)
        )

    def send(
        self, request: Callable[[Any], T], *, read_only: bool, long_timeout: bool = False
    ) -> T:
        """Gives the client to `request`, and starts the embedded server again if it has died.

        A server that was just killed still looks connected. A read that meets one is sent again.
        A write may have been carried out, so it is repeated only if the server turned it away.
        """
        client = self._slow if long_timeout else self._quick
        with self._translated():
            if self._server is None:
                return request(client)
            if not _answers(client):
                self._server.ensure_running()
            try:
                return request(client)
            except redis.ConnectionError as error:
                if not (read_only or isinstance(error, redis.BusyLoadingError)):
                    raise
            self._server.ensure_running()
            return request(client)

    def check_complete(self, rows: int) -> None:
        """FalkorDB cuts a result off at RESULTSET_SIZE without a word, as its image has it do."""
        if self._most_rows in (None, rows):
            self._most_rows = -1
            with suppress(redis.ResponseError, DatabaseDown):  # hosted servers may not tell
                self._most_rows = int(self.command("GRAPH.CONFIG", "GET", "RESULTSET_SIZE")[1])
        if rows == self._most_rows:
            raise DatabaseDown(
                f"{self.title} cuts results off at {rows:,} rows, so the answer would be wrong. "
                "On that server, set RESULTSET_SIZE to -1."
            )

    def close(self) -> None:
        if self._server:  # an outside server runs for long enough to do this by itself
            with suppress(redis.RedisError):
                compact_log(self._quick.execute_command)
        for client in (self._quick, self._slow):
            client.close()
        self._leave()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _leave(self) -> None:
        if self._server:
            self._server.leave()
            self._server = None

    def _connect(self, seconds: float) -> Any:
        options: dict[str, Any] = {
            "socket_connect_timeout": 5,
            "socket_timeout": seconds + GRACE_SECONDS,
            "max_connections": 1000,
            "decode_responses": True,
            "encoding_errors": "replace",  # or one garbled text would stop a backup and a restore
            "protocol": 2,
        }
        if self._server:
            # Without driver_info, the client does not search the disk for its own version.
            once: dict[str, Any] = {"retry": None, "driver_info": None, **options}
            return redis.Redis(unix_socket_path=str(self._server.socket_path), **once)
        assert self._address
        return connect(self._address, options)

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except (redis.RedisError, RedisClusterException) as error:
            if self._server and isinstance(error, redis.ConnectionError):
                self._server.check_disk()
            if explained := explain(error, self.title):
                raise explained from None
            raise


class Graph:
    def __init__(self, database: Database, name: str, seconds: float) -> None:
        self.database = database
        self.name = name
        self._timeout_ms = max(1, round(seconds * 1000))
        self._long_timeout = seconds > database.query_seconds

    def read(self, query: Query, /, **params: object) -> list[Row]:
        """A graph that does not exist yet has no rows."""
        try:
            rows = self._run(query.cypher, params, read_only=True)
        except redis.ResponseError as error:
            if "empty key" in str(error):
                return []
            raise
        if rows:
            self.database.check_complete(len(rows))
        return rows

    def write(self, query: Query, /, **params: object) -> list[Row]:
        """One query is atomic, so each change to memory is a single one."""
        labels = [row["label"] for row in self.read(LABELS)] if "DELETE" in query.cypher else []
        cypher = query.cypher if query.is_index else always_logged(query.cypher, labels)
        rows = self._run(cypher, params, read_only=False, repair_log=not query.is_index)
        if self.name.startswith(MEMORY_PREFIX):
            self.database.memory_written.set()
        return rows

    def exists(self) -> bool:
        return bool(self.database.command("EXISTS", self.name))

    def delete(self) -> None:
        self.database.command("DEL", self.name, long_timeout=True)

    def _run(
        self, cypher: str, params: Mapping[str, object], read_only: bool, repair_log: bool = False
    ) -> list[Row]:
        def request(client: Any) -> Any:
            graph = falkordb.Graph(client, self.name)
            run = graph.ro_query if read_only else graph.query
            try:
                return run(cypher, sendable(params) or None, timeout=self._timeout_ms)
            except redis.ResponseError as error:
                if repair_log and not was_turned_away(error):
                    for server in primaries(client):
                        rewrite_log(server)
                raise

        result = self.database.send(request, read_only=read_only, long_timeout=self._long_timeout)
        columns = [name for _, name in result.header or ()]
        return [dict(zip(columns, row, strict=True)) for row in result.result_set or ()]


def _answers(client: Any) -> bool:
    """Taking a connection from the pool checks it, without a round trip."""
    pool = client.connection_pool
    try:
        pool.release(pool.get_connection())
    except redis.ConnectionError:
        return False
    return True


def sendable(value: object) -> object:
    """The client writes unknown types into the query unquoted, so only plain data may pass."""
    if isinstance(value, str):
        return _UNSENDABLE.sub("\ufffd", value)
    if type(value) is float and not math.isfinite(value):
        raise TypeError(f"{value} cannot be a query parameter")
    if value is None or type(value) in (bool, int, float):
        return value
    if isinstance(value, Mapping):
        return {key: sendable(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [sendable(item) for item in value]
    raise TypeError(f"{type(value).__name__} cannot be a query parameter")
