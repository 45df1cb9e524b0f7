"""Named values that all processes share, and that may expire: leases, counters, turns.

They are nodes of one graph, since a hosted FalkorDB allows no plain Redis keys. Each operation is
one query, and so atomic. Time is the server's, so the replicas' clocks need not agree.
"""

from contextlib import suppress
from typing import Any
from weakref import WeakSet

import redis

from keystone_graph.db.database import Database, Row
from keystone_graph.db.query import Query
from keystone_graph.db.schema import KEYS_GRAPH

FOREVER = 1000 * 365 * 86_400

_LIVE = "MATCH (k:Key {name: $name}) WHERE k.until > timestamp()"
_ANY = "MERGE (k:Key {name: $name}) WITH k, coalesce(k.until, 0) > timestamp() AS live\n"
_STORE = "SET k.value = $value, k.since = timestamp(), k.until = timestamp() + $ms RETURN k.since"

INDEX_KEYS = Query("index_keys", "Finds a key by name.", "CREATE INDEX FOR (k:Key) ON (k.name)")
GET_KEY = Query("get_key", "A key's value, until it expires.", _LIVE + " RETURN k.value AS value")
LIST_KEYS = Query(
    "list_keys",
    "The keys of one kind, with their age in seconds.",
    """
    MATCH (k:Key) WITH k WHERE k.name STARTS WITH $prefix AND k.until > timestamp()
    RETURN k.name AS name, k.value AS value, (timestamp() - k.since) / 1000.0 AS age
    """,
)
PUT_KEY = Query("put_key", "Sets a key.", _ANY + _STORE)
CLAIM_KEY = Query("claim_key", "Sets a key that is free.", _ANY + "WHERE NOT live " + _STORE)
RENEW_KEY = Query(
    "renew_key", "Extends a key that still has a value.", _LIVE + " AND k.value = $value " + _STORE
)
DELETE_KEY = Query(
    "delete_key",
    "Deletes a key, if it has the value given or none is given.",
    "MATCH (k:Key {name: $name}) WHERE $value IS NULL OR k.value = $value DELETE k RETURN 1",
)
ADD_TO_KEY = Query(
    "add_to_key",
    "Adds to a count, unless that would pass a limit. An expired count starts again.",
    _ANY
    + """WITH k, CASE WHEN live THEN toInteger(k.value) ELSE 0 END + $amount AS total,
     CASE WHEN live THEN k.until ELSE timestamp() + $ms END AS until
WHERE $limit IS NULL OR total <= $limit
SET k.value = total, k.until = until RETURN total""",
)
SWEEP_KEYS = Query(
    "sweep_keys",
    "Deletes the keys that have expired.",
    "MATCH (k:Key) WHERE coalesce(k.until, 0) <= timestamp() DELETE k",
)

_indexed: WeakSet[Database] = WeakSet()


class Keys:
    def __init__(self, database: Database) -> None:
        self._graph = database.graph(KEYS_GRAPH)

    def get(self, name: str) -> Any:
        return next((row["value"] for row in self._graph.read(GET_KEY, name=name)), None)

    def starting_with(self, prefix: str) -> list[Row]:
        return self._graph.read(LIST_KEYS, prefix=prefix)

    def put(self, name: str, value: str | int, seconds: float = FOREVER) -> None:
        self._write(PUT_KEY, name=name, value=value, ms=_ms(seconds))

    def claim(self, name: str, value: str | int, seconds: float) -> bool:
        """False if the key is taken."""
        return bool(self._write(CLAIM_KEY, name=name, value=value, ms=_ms(seconds)))

    def renew(self, name: str, value: str, seconds: float) -> bool:
        return bool(self._write(RENEW_KEY, name=name, value=value, ms=_ms(seconds)))

    def delete(self, name: str, value: str | None = None) -> bool:
        """True for only one of those who try at once."""
        return bool(self._write(DELETE_KEY, name=name, value=value))

    def add(self, name: str, amount: int, seconds: float, limit: int | None = None) -> int | None:
        """The new count, or None if it would pass the limit. It lasts from its first addition."""
        rows = self._write(ADD_TO_KEY, name=name, amount=amount, ms=_ms(seconds), limit=limit)
        return int(rows[0]["total"]) if rows else None

    def sweep(self) -> None:
        self._write(SWEEP_KEYS)

    def _write(self, query: Query, /, **params: object) -> list[Row]:
        """The index comes first, so that `name` is in the log before two writes can race for it."""
        if self._graph.database not in _indexed:
            with suppress(redis.ResponseError):  # it is there already
                self._graph.write(INDEX_KEYS)
            _indexed.add(self._graph.database)
        return self._graph.write(query, **params)


def _ms(seconds: float) -> int:
    return max(1, round(seconds * 1000))
