"""Brings a memory graph up to this version's format, whether it is live or from a backup.

To change how something is stored, add a migration at the end of the list and never edit an
earlier one. Each is a single query that also checks and raises the version. So a kill leaves it
done or not begun, and of two replicas that start together one finds nothing to do.
"""

import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from keystone_graph.base.errors import DatabaseDown, KeystoneError
from keystone_graph.db.database import LONG_QUERY_SECONDS, Graph, Row
from keystone_graph.db.query import Query
from keystone_graph.memory.migrations import format_1

if TYPE_CHECKING:
    from keystone_graph.memory.org import Org

FIRST_FORMAT = 1
# The properties that queries spell out in a CREATE or MERGE; db/durability.py says why they matter.
SPELT_OUT = ("at", "format", "handoff", "name", "number", "only_for", "people", "thread", "turn")

READ_FORMAT = Query(
    "read_format",
    "The memory's format version, and the salt of its fingerprints.",
    "MATCH (f:Format) RETURN f.version AS version, f.salt AS salt",
)
OPEN_MEMORY = Query(
    "open_memory",
    "The memory's format version, and how many of some property names the server knows.",
    """
    MATCH (f:Format) CALL db.propertyKeys() YIELD propertyKey
    RETURN f.version AS version, sum(CASE WHEN propertyKey IN $names THEN 1 ELSE 0 END) AS known
    """,
)
LEARN_NAMES = Query(
    "learn_names",
    "Makes the server number and log some property names.",
    "CREATE (n) SET n = $properties WITH n DELETE n",
)
START_MEMORY = Query(
    "start_memory",
    "Marks a new memory graph with its format.",
    """
    MERGE (f:Format) ON CREATE SET f.version = $version, f.salt = $salt
    RETURN f.version AS version, f.salt AS salt
    """,
)
_IF_NEXT = """\
MATCH (f:Format {version: $version - 1})
SET f.version = $version, f.migrations = coalesce(f.migrations, []) + $name
WITH f
"""


@dataclass(frozen=True)
class Migration:
    name: str
    cypher: str  # goes on from one row, or from none if it has been applied
    # Gives the query's parameters. It can be cut off and run again, also by two replicas at once.
    prepare: Callable[["Org", Graph], Row] = lambda org, memory: {}


MIGRATIONS = [
    Migration("one_store", format_1.REPLACE_RECORDS, format_1.converted_records),
    Migration("work_logs", "RETURN 1", format_1.store_work_logs),
]


def latest_format() -> int:
    return FIRST_FORMAT + len(MIGRATIONS)


def migrate(org: "Org", memory: Graph, owner: str) -> None:
    """Starts the graph if there is none. `owner` is what a message calls the data."""
    (found, *_) = memory.read(OPEN_MEMORY, names=SPELT_OUT) or memory.write(
        START_MEMORY, version=latest_format(), salt=secrets.token_hex(16)
    )
    check_format(found["version"], owner)
    if found.get("known", 0) < len(SPELT_OUT):
        with suppress(DatabaseDown):  # a server that takes no writes can still answer
            memory.write(LEARN_NAMES, properties=dict.fromkeys(SPELT_OUT, 0))
    unhurried = memory.database.graph(memory.name, LONG_QUERY_SECONDS)
    for version, one in enumerate(MIGRATIONS, FIRST_FORMAT + 1):
        if version > found["version"]:
            query = Query(one.name, "A migration.", _IF_NEXT + one.cypher)
            unhurried.write(query, **one.prepare(org, unhurried), version=version, name=one.name)


def check_format(version: int, owner: str) -> None:
    if version > latest_format():
        raise KeystoneError(f"{owner} was written by a newer Keystone. Upgrade this one first.")
