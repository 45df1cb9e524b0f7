"""What has been read of one repository, kept in one SQLite file.

A sync stages pull requests as it reads them and publishes them in one transaction. So a reader
sees only complete snapshots, and a checkpoint costs the same however long the history is.
"""

import hashlib
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Literal, TypeVar

from msgspec import DecodeError, Struct, field, msgpack
from msgspec.structs import replace

from keystone_graph.base.errors import KeystoneError
from keystone_graph.connectors.forges.records import ForgeData, OpenPull, Pull

T = TypeVar("T")
Kind = Literal["merged", "open"]

_VERSION = 1
_DAMAGE = (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT)
_COLUMNS = "(kind TEXT, number INT, updated INT, digest INT, body BLOB, PRIMARY KEY (kind, number))"
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS staged {_COLUMNS};
CREATE TABLE IF NOT EXISTS published {_COLUMNS};
CREATE INDEX IF NOT EXISTS digests ON published (kind, digest);
CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, body BLOB);
PRAGMA user_version = {_VERSION};
COMMIT;
"""
# Of two syncs at once, the one that saw the later state of a pull request wins.
_UNLESS_OLDER = """ON CONFLICT DO UPDATE
SET updated = excluded.updated, digest = excluded.digest, body = excluded.body
WHERE excluded.updated >= updated"""


class Listed(Struct, frozen=True):
    id: str
    number: int
    updated: int


class ReadPosition(Struct):
    """How far the merged pull requests have been read, newest update first."""

    repository_id: str = ""
    read_until: int = 0  # all that were last updated before this have been seen
    walk_began: int = 0  # becomes `read_until` when the walk under way ends
    cursor: str | None = None
    owed: dict[int, Listed] = field(default_factory=dict)  # came incomplete; asked for again


def load_forge_data(cache: Path) -> ForgeData | None:
    """The last complete snapshot, if there is one."""
    return _read(cache, Store.snapshot)


def revision(cache: Path) -> str | None:
    """Changes when the content of the snapshot does, and only then."""
    return _read(cache, lambda store: store.note("revision", str))


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def note(self, name: str, shape: type[T]) -> T | None:
        row = self._db.execute("SELECT body FROM notes WHERE name = ?", (name,)).fetchone()
        return msgpack.decode(row[0], type=shape) if row else None

    def progress(self, repository_id: str) -> ReadPosition:
        """Starts afresh if another repository has taken the name."""
        progress = self.note("progress", ReadPosition)
        if progress and progress.repository_id == repository_id:
            return progress
        if progress:
            with self._db:
                for table in ("staged", "published", "notes"):
                    self._db.execute(f"DELETE FROM {table}")
        return ReadPosition(repository_id)

    def has(self, kind: Kind, pull: Listed) -> bool:
        row = self._db.execute(
            """SELECT 1 FROM (SELECT * FROM staged UNION ALL SELECT * FROM published)
            WHERE kind = ? AND number = ? AND updated >= ?""",
            (kind, pull.number, pull.updated),
        )
        return row.fetchone() is not None

    def count(self, kind: Kind) -> int:
        rows = self._db.execute(
            """SELECT (SELECT count(*) FROM published WHERE kind = :kind) + count(*)
            FROM staged WHERE kind = :kind AND NOT EXISTS
            (SELECT 1 FROM published WHERE kind = :kind AND number = staged.number)""",
            {"kind": kind},
        )
        return int(rows.fetchone()[0])

    def checkpoint(
        self,
        progress: ReadPosition,
        kind: Kind = "merged",
        pulls: Iterable[tuple[int, Pull | OpenPull]] = (),
    ) -> None:
        """Stages pull requests, each with the time of its last update."""
        with self._db:
            for updated, pull in pulls:
                body = msgpack.encode(pull)
                # Five bytes, so that the digests of millions add up within SQLite's integers.
                digest = int.from_bytes(hashlib.sha256(body).digest()[:5])
                self._db.execute(
                    f"INSERT INTO staged VALUES (?, ?, ?, ?, ?) {_UNLESS_OLDER}",
                    (kind, pull.number, updated, digest, body),
                )
            self._write_note("progress", progress)

    def publish(self, frame: ForgeData, still_open: Collection[int]) -> str:
        """`frame` is the snapshot without its pull requests. Returns the revision."""
        db = self._db
        with db:
            db.execute(f"INSERT INTO published SELECT * FROM staged WHERE true {_UNLESS_OLDER}")
            db.execute("DELETE FROM staged")
            were_open = db.execute("SELECT number FROM published WHERE kind = 'open'").fetchall()
            db.executemany(
                "DELETE FROM published WHERE kind = 'open' AND number = ?",
                (row for row in were_open if row[0] not in still_open),
            )
            (digests,) = db.execute("SELECT sum(digest) FROM published").fetchone()
            current = hashlib.sha256(msgpack.encode((frame, digests))).hexdigest()[:16]
            self._write_note("frame", frame)
            self._write_note("revision", current)
        return current

    def snapshot(self) -> ForgeData | None:
        with self._db:
            self._db.execute("BEGIN")
            frame = self.note("frame", ForgeData)
            if frame is None:
                return None
            merged = {pull.number: pull for pull in self._pulls("merged", Pull)}
            unmerged = [pull for pull in self._pulls("open", OpenPull) if pull.number not in merged]
        return replace(frame, merged=merged, open=unmerged)

    def merged_with_updates(self) -> list[tuple[int, Pull]]:
        """Each in its newest state, whether or not that is published yet."""
        rows = self._db.execute(
            """SELECT max(updated), body
            FROM (SELECT * FROM staged UNION ALL SELECT * FROM published)
            WHERE kind = 'merged' GROUP BY number"""
        )
        return [(updated, msgpack.decode(body, type=Pull)) for updated, body in rows]

    def _pulls(self, kind: Kind, shape: type[T]) -> Iterator[T]:
        decoder = msgpack.Decoder(shape)
        query = "SELECT body FROM published WHERE kind = ? ORDER BY number"
        return (decoder.decode(body) for (body,) in self._db.execute(query, (kind,)))

    def _write_note(self, name: str, value: object) -> None:
        self._db.execute("REPLACE INTO notes VALUES (?, ?)", (name, msgpack.encode(value)))


@contextmanager
def open_store(cache: Path) -> Iterator[Store]:
    """A cache that is damaged or of another version is begun anew."""
    try:
        cache.parent.mkdir(parents=True, exist_ok=True)
        if not _is_usable(cache):
            cache.unlink()
        cache.touch(mode=0o600)  # it holds email addresses
        with closing(_connect(cache)) as connection:
            if _version(connection) != _VERSION:
                connection.executescript(_SCHEMA)
            yield Store(connection)
    except (OSError, sqlite3.Error) as error:
        if _is_damage(error):
            cache.unlink(missing_ok=True)
            raise KeystoneError(f"{cache} was damaged and is now removed. Sync again.") from None
        raise _unusable(cache, error) from None


def _connect(cache: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(cache, timeout=60, isolation_level="IMMEDIATE")
    connection.execute("PRAGMA secure_delete = ON")  # for what has turned confidential
    return connection


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _is_damage(error: Exception) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE


def _unusable(cache: Path, error: Exception) -> KeystoneError:
    return KeystoneError(f"Cannot use {cache} ({error}). Check its permissions and the disk.")


def _is_usable(cache: Path) -> bool:
    if not cache.exists():
        return True
    try:
        with closing(_connect(cache)) as connection:
            return _version(connection) in (0, _VERSION)
    except sqlite3.Error as error:
        if _is_damage(error):
            return False
        raise


def _read(cache: Path, read: Callable[[Store], T | None]) -> T | None:
    if not cache.is_file():
        return None
    try:
        with closing(_connect(cache)) as connection:
            return read(Store(connection)) if _version(connection) == _VERSION else None
    except (sqlite3.Error, DecodeError) as error:
        if not (_is_damage(error) or isinstance(error, DecodeError)):
            raise _unusable(cache, error) from None
        # Left in place, damage that a sync does not come across would never be fixed.
        cache.unlink(missing_ok=True)
        return None
