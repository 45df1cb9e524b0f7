"""The words of the graph's texts, in a file on this machine that SQLite's FTS5 searches.

The file is a cache. Only a catch-up fills it, and it gives out nothing but counts and node ids.
"""

import fcntl
import json
import os
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zlib import crc32

from keystone_graph.access.repos import repo_of
from keystone_graph.analysis.snapshot import GraphReplaced, Snapshot
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.words import stems_in
from keystone_graph.db.build_info import read_revision
from keystone_graph.db.database import Row
from keystone_graph.db.keys import Keys
from keystone_graph.db.query import Query
from keystone_graph.memory.org import Org

if TYPE_CHECKING:
    from sqlite3 import Connection

VERSION = 2  # raise it after a change to the tables, or to how a text is cut into words
NODES_AT_ONCE, TEXTS_AT_ONCE = 20_000, 1000
WAIT_SECONDS = 60  # for a catch-up in another thread or process
CACHE_KILOBYTES = 32_000

Worth = Callable[[float, int], float]  # of a text, by the summed weights of its words and its time

# A change's digest is positive here, and any other text's negative. In the graph of an earlier
# release, which has none, a node's id stands in for as long as that build lasts.
_DIGEST = "coalesce(n.digest, $build + id(n)) * CASE WHEN n:PR THEN 1 ELSE -1 END"
LAST_NODE = Query("last_node", "The highest node id.", "MATCH (n) RETURN max(id(n)) AS node")
DIGESTS_BETWEEN = Query(
    "digests_between",
    "The digest and time of each change and text in a range of node ids.",
    f"""
    MATCH (n) WHERE id(n) >= $start AND id(n) < $end WITH n WHERE n:PR OR n:Text
    RETURN toJSON(collect([id(n), {_DIGEST}, coalesce(n.at, 0)])) AS nodes
    """,
)
TEXTS_TO_INDEX = Query(
    "texts_to_index",
    "All that is searched of some changes and texts.",
    f"""
    UNWIND $nodes AS wanted MATCH (n) WHERE id(n) = wanted WITH n WHERE n:PR OR n:Text
    RETURN {_DIGEST} AS digest,
           n.id AS id, n.source AS source,
           string.join([one IN [n.title, n.text, n.paths] | coalesce(one, '')], ' ') AS text
    """,
)

_LISTED = "(SELECT value FROM json_each(?))"  # a mark for each would soon pass SQLite's limit
_TABLES = (
    """CREATE TABLE texts (
        key INTEGER PRIMARY KEY, digest INTEGER UNIQUE, id TEXT, repo TEXT, source TEXT
    )""",
    "CREATE VIRTUAL TABLE words USING fts5(text, tokenize=ascii, detail=none, columnsize=0)",
    "CREATE TABLE nodes (node INTEGER PRIMARY KEY, digest INTEGER, at INTEGER)",
    "CREATE INDEX nodes_of_text ON nodes (digest, at)",
    "CREATE TABLE build (revision TEXT)",  # empty unless the rest is that build's, whole
)


class TextIndex:
    """The part of the index that a snapshot's viewer may read."""

    def __init__(self, snapshot: Snapshot, *, changes_only: bool) -> None:
        self._snapshot, self._changes_only = snapshot, changes_only

    def count(self, word: str) -> int:
        """In how many texts it stands."""
        having, places = self._having(None)
        return int(self._file.read(f"SELECT count(*) {having}", [_phrase(word), *places])[0][0])

    def best(
        self,
        weights: Mapping[str, float],
        repo: str | None,
        limit: int,
        worth: Worth,
    ) -> dict[int, float]:
        """The nodes that are worth the most, in order, each with the weight of its words."""
        having, places = self._having(repo)
        each = " UNION ALL ".join([f"SELECT ? AS weight, digest, id {having}"] * len(weights))
        sql = f"""
            SELECT node, weight
            FROM (SELECT digest, id, round(sum(weight), 9) AS weight FROM ({each}) GROUP BY digest)
            CROSS JOIN nodes USING (digest)
            ORDER BY worth(weight, at) DESC, digest < 0, at DESC, id, digest LIMIT ?
        """
        values = [value for word in weights for value in (weights[word], _phrase(word), *places)]
        return dict(self._file.read(sql, [*values, limit], worth))

    @cached_property
    def _file(self) -> "_File":
        return _File(self._snapshot.org, self._snapshot.build.revision)

    def _having(self, repo: str | None) -> tuple[str, list[str]]:
        """SQL for the readable texts with a word, and its values after that word."""
        snapshot = self._snapshot
        # A change is listed by its title, whereas a text is quoted.
        withheld = snapshot.repos.hidden if self._changes_only else snapshot.repos.unquoted
        repos = [one for one in snapshot.audiences if one not in withheld and repo in (None, one)]
        sources = snapshot.records.quoted_sources
        sql = f"""
            FROM words CROSS JOIN texts ON key = words.rowid
            WHERE words MATCH ? AND (repo IN {_LISTED} OR source IN {_LISTED})
        """
        return sql + " AND digest > 0" * self._changes_only, [
            json.dumps(repos),
            json.dumps([*sources]),
        ]


def catch_up(org: Org, stopping: Callable[[], bool] = lambda: False) -> None:
    """Does now what the next search would have to."""
    if revision := read_revision(org.facts):
        with suppress(GraphReplaced):
            _File(org, revision, stopping).catch_up()
    else:
        _delete(_folder(org).glob("*"))


def discard_index(org: Org) -> None:
    """Deletes this machine's copy now, and has each other replica delete its own."""
    Keys(org.database).put(_edition_key(org), uuid.uuid4().hex)
    _delete(_folder(org).glob("*"))


class _File:
    """The index of one build. SQLite's locks keep threads and processes apart."""

    def __init__(
        self, org: Org, revision: str, stopping: Callable[[], bool] = lambda: False
    ) -> None:
        self._facts = org.facts
        self._revision, self._stopping = revision, stopping
        self._build = (crc32(revision.encode()) + 1) << 30  # leaves the low bits to a node's id
        edition = Keys(org.database).get(_edition_key(org)) or 0
        self._path = _folder(org) / f"{VERSION}-{edition}.sqlite"

    def read(self, sql: str, values: Sequence[object], worth: Worth | None = None) -> list[Any]:
        def run(db: "Connection") -> list[Any]:
            if worth:
                db.create_function("worth", 2, worth)
            return db.execute(sql, values).fetchall()

        return self._when_current(run)

    def catch_up(self) -> None:
        self._when_current(lambda db: [])

    def _when_current(self, run: Callable[["Connection"], list[Any]]) -> list[Any]:
        import sqlite3

        # After a failure it looks again, since someone else may have made the file anew by then.
        for repair in (False, True, False):
            try:
                with self._opened(repair=repair) as db:
                    db.execute("BEGIN")
                    if not self._is_current(db):
                        db.execute("ROLLBACK")
                        self._update(db)
                    found = run(db)
                    db.execute("COMMIT")
                    return found
            except (sqlite3.DatabaseError, OSError) as error:
                cause = getattr(error, "strerror", error)
        raise KeystoneError(
            f"Cannot keep the search index in {self._path.parent} ({cause}). "
            "Check the free space and the permissions."
        )

    @contextmanager
    def _opened(self, *, repair: bool) -> Iterator["Connection"]:
        """A repair deletes a file that fails, and nobody else has it open meanwhile."""
        import sqlite3

        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (
            _locked(self._path.parent, fcntl.LOCK_EX if repair else fcntl.LOCK_SH),
            closing(sqlite3.connect(self._path, WAIT_SECONDS, isolation_level=None)) as db,
        ):
            try:
                yield db
            except sqlite3.DatabaseError as error:
                if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                    raise KeystoneError(
                        "The search index is still being built. Try again in a minute."
                    ) from None
                if repair:
                    self._path.unlink()
                raise

    def _is_current(self, db: "Connection") -> bool:
        return _has_tables(db) and [*db.execute("SELECT revision FROM build")] == [
            (self._revision,)
        ]

    def _update(self, db: "Connection") -> None:
        """One transaction, which is left open for the search. A kill leaves the file as it was."""
        self._path.chmod(0o600)
        db.execute("PRAGMA secure_delete = ON")
        db.execute(f"PRAGMA cache_size = -{CACHE_KILOBYTES}")
        db.execute("BEGIN IMMEDIATE")
        if self._is_current(db):  # someone else had the lock for it
            return
        self._check_build(db)
        files = self._path.parent.glob("*")
        _delete(file for file in files if not file.name.startswith(self._path.name))
        for table in () if _has_tables(db) else _TABLES:
            db.execute(table)
        db.execute("DELETE FROM build")
        end = max((row["node"] or 0 for row in self._facts.read(LAST_NODE)), default=0) + 1
        for start in range(0, end, NODES_AT_ONCE):
            self._update_nodes(db, start, min(start + NODES_AT_ONCE, end))
            self._check_build(db)
        db.execute("DELETE FROM nodes WHERE node >= ?", [end])
        _drop_unused(db)
        db.execute("INSERT INTO build VALUES (?)", [self._revision])

    def _check_build(self, db: "Connection") -> None:
        """What is indexed so far is kept, since each text was read together with its digest."""
        if read_revision(self._facts) != self._revision or self._stopping():
            db.execute("COMMIT")
            raise GraphReplaced("A sync brought new history in the middle of that. Ask again.")

    def _update_nodes(self, db: "Connection", start: int, end: int) -> None:
        rows = self._facts.read(DIGESTS_BETWEEN, build=self._build, start=start, end=end)
        now = {tuple(node) for row in rows for node in json.loads(row["nodes"])}
        before = {*db.execute("SELECT * FROM nodes WHERE node >= ? AND node < ?", [start, end])}
        db.executemany("DELETE FROM nodes WHERE node = ?", [row[:1] for row in before - now])
        db.executemany("INSERT INTO nodes VALUES (?, ?, ?)", sorted(now - before))
        # The plus keeps SQLite from walking the whole index of digests for each range.
        lacking = db.execute(
            """
            SELECT min(node) FROM nodes WHERE node >= ? AND node < ?
            AND digest NOT IN (SELECT digest FROM texts) GROUP BY +digest ORDER BY 1
            """,
            [start, end],
        )
        nodes = [node for (node,) in lacking]
        for at in range(0, len(nodes), TEXTS_AT_ONCE):
            some = nodes[at : at + TEXTS_AT_ONCE]
            for row in self._facts.read(TEXTS_TO_INDEX, nodes=some, build=self._build):
                _add(db, row)


@contextmanager
def _locked(folder: Path, mode: int) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, mode)
        yield
    finally:
        os.close(descriptor)


def _add(db: "Connection", row: Row) -> None:
    repo = None if row["source"] else repo_of(row["id"]) or row["id"]
    added = db.execute(
        "INSERT OR IGNORE INTO texts VALUES (NULL, ?, ?, ?, ?)",
        [row["digest"], row["id"], repo, row["source"]],
    )
    if added.rowcount:
        words = " ".join(dict.fromkeys(stems_in(row["text"])))
        db.execute("INSERT INTO words (rowid, text) VALUES (?, ?)", [added.lastrowid, words])


def _drop_unused(db: "Connection") -> None:
    db.execute(
        """
        CREATE TEMP TABLE unused AS
        SELECT key, id, source FROM texts
        WHERE NOT EXISTS (SELECT 1 FROM nodes WHERE nodes.digest = texts.digest)
        """
    )
    db.execute("DELETE FROM words WHERE rowid IN (SELECT key FROM unused)")
    dropped = db.execute("DELETE FROM texts WHERE key IN (SELECT key FROM unused)").rowcount
    # FTS5 only marks a row as deleted. The words of a page, a document or a change that has gone
    # altogether must leave the file.
    gone = "SELECT id, source FROM unused EXCEPT SELECT id, source FROM texts LIMIT 1"
    if dropped and db.execute(gone).fetchall():
        db.execute("INSERT INTO words (words) VALUES ('optimize')")


def _has_tables(db: "Connection") -> bool:
    return bool(db.execute("SELECT count(*) FROM sqlite_master").fetchall()[0][0])


def _phrase(word: str) -> str:
    """Between quotes, nothing is FTS5's syntax."""
    return '"' + word.replace('"', '""') + '"'


def _folder(org: Org) -> Path:
    return org.folder / "search"


def _edition_key(org: Org) -> str:
    return f"search-edition:{org.name}"


def _delete(files: Iterable[Path]) -> None:
    for file in files:
        file.unlink(missing_ok=True)
