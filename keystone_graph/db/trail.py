"""Where the audit trail's lines are kept: a graph from which none is ever removed."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import redis

from keystone_graph.db.bulk import BulkLoader
from keystone_graph.db.database import Database
from keystone_graph.db.query import Query
from keystone_graph.db.schema import TRAIL_GRAPH
from keystone_graph.db.scratch import scratch_graph, swap_in

PAGE = 2000

INDEX_TRAIL = Query(
    "index_trail", "Finds audit entries by number.", "CREATE INDEX FOR (e:Entry) ON (e.number)"
)
TRAIL_END = Query(
    "trail_end",
    "The audit trail's length and last line.",
    "MATCH (t:Trail) RETURN t.length AS length, t.last AS last",
)
APPEND_ENTRY = Query(
    "append_entry",
    "Adds a line to the audit trail, if that still ends as the caller saw it.",
    """
    MERGE (t:Trail) ON CREATE SET t.length = 0, t.last = ''
    WITH t WHERE t.length = $length AND t.last = $last
    SET t.length = $length + 1, t.last = $line
    CREATE (e:Entry) SET e.number = $length + 1, e.line = $line RETURN 1
    """,
)
REWRITE_ENTRIES = Query(
    "rewrite_entries",
    "Replaces some lines of the audit trail, each if it is still as the caller saw it.",
    """
    UNWIND $rows AS row MATCH (e:Entry {number: row[0]}) WHERE e.line = row[1]
    SET e.line = row[2] RETURN count(e) AS rewritten
    """,
)
TRAIL_PAGE = Query(
    "trail_page",
    "Some lines of the audit trail, in order.",
    """
    MATCH (e:Entry) WHERE e.number > $after AND e.number <= $last
    RETURN e.number AS number, e.line AS line ORDER BY number
    """,
)


class Trail:
    def __init__(self, database: Database) -> None:
        self._graph = database.graph(TRAIL_GRAPH)

    def end(self) -> tuple[int, str]:
        """Its length and its last line."""
        rows = self._graph.read(TRAIL_END)
        return (rows[0]["length"], rows[0]["last"]) if rows else (0, "")

    def append(self, line: str, length: int, last: str) -> bool:
        """False if it does not end so any more."""
        if not length:
            with suppress(redis.ResponseError):  # another replica was first
                self._graph.write(INDEX_TRAIL)
        return bool(self._graph.write(APPEND_ENTRY, line=line, length=length, last=last))

    def rewrite(self, rows: Sequence[tuple[int, str, str]]) -> bool:
        """Each row is a number, its line and a new one. False if one was not as given."""
        (row,) = self._graph.write(REWRITE_ENTRIES, rows=rows)
        return bool(row["rewritten"] == len(rows))

    def line(self, number: int) -> str:
        return next((line for _, line in self._page(number - 1, number)), "")

    def lines(self, newest_first: bool = False) -> Iterator[str]:
        return (line for _, line in self.numbered(newest_first))

    def numbered(self, newest_first: bool = False) -> Iterator[tuple[int, str]]:
        """As it stood at the call, a page at a time."""
        length, step = self.end()[0], -1 if newest_first else 1
        for start in range(0, length, PAGE)[::step]:
            yield from self._page(start, min(start + PAGE, length))[::step]

    def replace(self, lines: Sequence[str], expected_length: int) -> bool:
        """False, with nothing changed, if it has grown since the caller looked."""
        with scratch_graph(self._graph) as scratch:
            with BulkLoader(scratch) as loader:
                loader.add_nodes("Trail", ["length", "last"], [(len(lines), lines[-1])])
                loader.add_nodes("Entry", ["number", "line"], enumerate(lines, 1))
            scratch.write(INDEX_TRAIL)
            if self.end()[0] != expected_length:
                return False
            swap_in(scratch, self._graph)
        return True

    def _page(self, after: int, last: int) -> list[tuple[int, str]]:
        rows = self._graph.read(TRAIL_PAGE, after=after, last=last)
        return [(row["number"], row["line"]) for row in rows]


def starts_with(lines: Sequence[str], beginning: Sequence[str]) -> bool:
    return lines[: len(beginning)] == beginning
