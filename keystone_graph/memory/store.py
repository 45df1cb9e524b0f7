"""The one store for memory's records: typed reads, and writes that land whole or not at all.

A record is a node that holds its JSON and a checksum of that. The checksum shows damage, and is the
revision too: a write lands only if every record that it rests on is still as it was read.
"""

import json
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, Generic, NamedTuple, TypeVar

import xxhash
from pydantic import TypeAdapter, ValidationError

from keystone_graph.base.errors import KeystoneError
from keystone_graph.db.database import Graph, Row, sendable
from keystone_graph.db.query import Query
from keystone_graph.db.schema import MEMORY_LABELS
from keystone_graph.memory.person_ids import STORING, IdToday

T = TypeVar("T")
MOST_CONFLICTS = 100  # each one means that someone else's write has landed

# In these, a record's label takes the place of `Label`.
READ_RECORDS = Query(
    "read_records",
    "Some records of one label, oldest first; as one text, which is far quicker to read than rows.",
    """
    MATCH (n:Label)
    WHERE ($uids IS NULL OR n.uid IN $uids) AND ($groups IS NULL OR n.group IN $groups)
    WITH n ORDER BY n.written
    WITH collect(string.join([n.uid, toString(n.checksum), n.json], ' ')) AS lines
    RETURN string.join(lines, $end) AS records
    """,
)
REVISION = Query(
    "records_revision",
    "Changes whenever a record of one label does.",
    "MATCH (n:Label) RETURN sum(n.checksum) AS revision",
)
NEXT_NUMBERS = Query(
    "next_numbers",
    "Takes some numbers that were never given before.",
    """
    MERGE (c:Counter {name: $name}) SET c.last = coalesce(c.last, 0) + $count
    RETURN c.last AS last
    """,
)
_FIND = """OPTIONAL MATCH (n:Label) WHERE n.uid IN $uids
WITH found, collect(n) AS more WITH found + more AS found"""
_IF_UNCHANGED = """WHERE all(n IN found WHERE n.checksum = coalesce($seen[n.uid], -1))
  AND size([n IN found WHERE NOT n.uid IN $deleted]) = $staying
FOREACH (n IN [n IN found WHERE $changed[n.uid] IS NOT NULL] | SET n = $changed[n.uid])"""
_DELETE = "FOREACH (n IN [n IN found WHERE n.uid IN $deleted] | DELETE n)"
_CREATE = "FOREACH (node IN $created.Label | CREATE (n:Label) SET n = node)"


class Conflict(KeystoneError):
    def __init__(self) -> None:
        super().__init__("Someone else changed that at the same moment. Try again.")


class Damaged(KeystoneError):
    def __init__(self) -> None:
        super().__init__("A stored record is damaged. Run: keystone doctor")


class Stored(NamedTuple):
    """A record as its node holds it."""

    label: str
    uid: str
    checksum: int
    json: str

    @property
    def fields(self) -> Row:
        try:
            return dict(json.loads(self.json))
        except ValueError:
            raise Damaged from None

    @property
    def is_damaged(self) -> bool:
        return self.checksum != _checksum(self.json)

    def node(self, written: int) -> Row:
        """`written` is in microseconds, and puts a label's records in order."""
        group = self.fields.get(MEMORY_LABELS[self.label].group) or ""
        held = {"uid": self.uid, "checksum": self.checksum, "json": self.json}
        return held | {"group": group, "written": written}


def stored_in(label: str, node: Row) -> Stored | None:
    """None for a node that is not the store's."""
    return Stored(label, node["uid"], node["checksum"], node["json"]) if "uid" in node else None


def seal(label: str, fields: Row, before: Stored | None = None) -> Stored:
    """Damage in `before` goes on showing until its words are replaced."""
    text = str(sendable(json.dumps(fields, ensure_ascii=False, separators=(",", ":"))))
    checksum, about = _checksum(text), MEMORY_LABELS[label]
    if before and before.is_damaged and about.free_text:
        words = before.fields
        checksum ^= all(fields.get(name) == words.get(name) for name in about.free_text)
    return Stored(label, uid_in(label, fields), checksum, text)


def uid_of(label: str, *key: object) -> str:
    """It begins with a letter, so that it can be a key of a map in Cypher."""
    return "r" + xxhash.xxh3_64_hexdigest(json.dumps([label, *key]).encode())


def uid_in(label: str, fields: Row) -> str:
    return uid_of(label, *(fields[name] for name in MEMORY_LABELS[label].key))


def _checksum(text: str) -> int:
    return xxhash.xxh32_intdigest(text.encode())


@dataclass(frozen=True)
class Table(Generic[T]):
    """The records of one label of `MEMORY_LABELS`, and their type: a model or a dataclass."""

    label: str
    record: type[T]

    @cached_property
    def _adapter(self) -> TypeAdapter[T]:
        return TypeAdapter(self.record)

    def fields_of(self, record: T) -> Row:
        return dict(self._adapter.dump_python(record, mode="json", context=STORING))

    def load(self, stored: Stored, id_today: IdToday | None = None) -> T:
        try:
            return self._adapter.validate_json(stored.json, context=id_today)
        except ValidationError:
            if not stored.is_damaged:
                raise
            raise Damaged from None


@dataclass
class Transaction:
    """What has been read and written so far, by uid."""

    graph: str
    seen: dict[str, Stored] = field(default_factory=dict)
    missing: dict[str, str] = field(default_factory=dict)  # the label of each that was not there
    relied_on: set[str] = field(default_factory=set)
    written: dict[str, Stored | None] = field(default_factory=dict)  # None: deleted
    before: dict[str, Row] = field(default_factory=dict)  # the fields that a put replaced
    on_undo: dict[str, Row] = field(default_factory=dict)


_open: ContextVar[Transaction | None] = ContextVar("transaction", default=None)


@dataclass(frozen=True)
class Store:
    """`snapshot.store` reads people by today's ids, and `org.store` as they were stored."""

    graph: Graph
    id_today: IdToday | None = None

    def all(self, table: Table[T], *groups: str, damaged_too: bool = False) -> list[T]:
        """Those in some groups, or all; the one that was written last comes last."""
        about = MEMORY_LABELS[table.label]
        found = self._read(table.label, None, groups or None)
        for uid, stored in self._pending().items():
            found.pop(uid, None)
            is_listed = stored and stored.label == table.label
            if stored and is_listed and (not groups or stored.fields[about.group] in groups):
                found[uid] = stored
        return [
            table.load(stored, self.id_today)
            for stored in found.values()
            if damaged_too or not (about.is_quoted and stored.is_damaged)
        ]

    def get(self, table: Table[T], *key: object) -> T | None:
        stored = self.stored(table.label, uid_of(table.label, *key))
        return table.load(stored, self.id_today) if stored else None

    def stored(self, label: str, uid: str) -> Stored | None:
        """A transaction that has asked for a record lands only if nobody changes that."""
        if pending := self._transaction():
            pending.relied_on.add(uid)
        return self._current(label, [uid]).get(uid)

    def put(self, table: Table[T], *records: T, on_undo: Row | None = None) -> None:
        """Adds or replaces. With `on_undo`, an undo sets those fields and leaves the rest."""

        def put_all(pending: Transaction) -> None:
            wanted = [(uid_in(table.label, one), one) for one in map(table.fields_of, records)]
            present = self._current(table.label, [uid for uid, _ in wanted])
            for uid, fields in wanted:
                old = present.get(uid)
                # Through its type, since an older record may lack fields that came later.
                was = old and table.fields_of(table.load(old))
                if was != fields:
                    pending.written[uid] = seal(table.label, fields, old)
                    if on_undo:
                        pending.on_undo[uid] = on_undo
                    if was and uid in pending.seen:
                        pending.before.setdefault(uid, was)

        self.atomically(put_all)

    def delete(self, table: Table[T], *records: T) -> None:
        def delete_all(pending: Transaction) -> None:
            uids = [uid_in(table.label, table.fields_of(record)) for record in records]
            pending.written.update(dict.fromkeys(self._current(table.label, uids)))

        self.atomically(delete_all)

    def update(
        self,
        table: Table[T],
        key: object,
        decide: Callable[[T], T | None],
        on_undo: Row | None = None,
    ) -> T | None:
        """Stores what `decide` makes of a record. If someone else was first, it is asked again."""

        def update_one(_: Transaction) -> T | None:
            present = self.get(table, key)
            if changed := present and decide(present):
                self.put(table, changed, on_undo=on_undo)
            return changed

        return self.atomically(update_one)

    def next_numbers(self, name: str, count: int = 1) -> range:
        """They are taken at once, so a transaction that fails leaves a gap."""
        last = self.graph.write(NEXT_NUMBERS, name=name, count=count)[0]["last"] if count else 0
        return range(last - count + 1, last + 1)

    def revision(self, table: Table[Any]) -> object:
        return self.graph.read(_labelled(REVISION, table.label))

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        """All that is put or deleted within is one write, and reads within see it already.

        Raises `Conflict`, with nothing changed, if someone else was first.
        """
        if pending := self._transaction():
            yield pending
            return
        token = _open.set(pending := Transaction(self.graph.name))
        try:
            yield pending
        finally:
            _open.reset(token)
        self._commit(pending)

    def atomically(self, work: Callable[[Transaction], T]) -> T:
        """A transaction that is begun again after a conflict."""

        def attempt() -> T:
            with self.transaction() as pending:
                return work(pending)

        return attempt() if self._transaction() else despite_conflicts(attempt)

    def _transaction(self) -> Transaction | None:
        pending = _open.get()
        return pending if pending and pending.graph == self.graph.name else None

    def _pending(self) -> Mapping[str, Stored | None]:
        return pending.written if (pending := self._transaction()) else {}

    def _current(self, label: str, uids: list[str]) -> dict[str, Stored]:
        pending = self._transaction()
        known = (
            {**dict.fromkeys(pending.missing), **pending.seen, **pending.written} if pending else {}
        )
        if unread := [uid for uid in uids if uid not in known]:
            known |= self._read(label, unread, None)
            if pending:
                pending.missing |= {uid: label for uid in unread if uid not in known}
        return {uid: stored for uid in uids if (stored := known.get(uid))}

    def _read(
        self, label: str, uids: Iterable[str] | None, groups: Iterable[str] | None
    ) -> dict[str, Stored]:
        rows = self.graph.read(_labelled(READ_RECORDS, label), uids=uids, groups=groups, end="\n")
        lines = (line.split(" ", 2) for row in rows for line in row["records"].split("\n") if line)
        found = {uid: Stored(label, uid, int(checksum), text) for uid, checksum, text in lines}
        if pending := self._transaction():
            uids = (uid for uid in found if uid not in pending.missing)
            return {uid: pending.seen.setdefault(uid, found[uid]) for uid in uids}
        return found

    def _commit(self, pending: Transaction) -> None:
        if not pending.written:
            return
        uids = pending.written.keys() | pending.relied_on
        seen = {uid: pending.seen[uid] for uid in uids if uid in pending.seen}
        deleted = [uid for uid in seen if pending.written.get(uid, True) is None]
        changed, created = dict[str, Row](), dict[str, list[Row]]()
        for written, new in enumerate(
            filter(None, pending.written.values()), time.time_ns() // 1000
        ):
            if new.uid in seen:
                changed[new.uid] = new.node(written)
            else:
                created.setdefault(new.label, []).append(new.node(written))
        labels = {*pending.missing.values(), *created, *(one.label for one in seen.values())}
        if not self.graph.write(
            write_query(frozenset(labels), frozenset(created), bool(deleted)),
            uids=uids,
            seen={uid: stored.checksum for uid, stored in seen.items()},
            staying=len(seen) - len(deleted),
            deleted=deleted,
            changed=changed,
            created=created,
        ):
            raise Conflict


def despite_conflicts(work: Callable[[], T]) -> T:
    for _ in range(MOST_CONFLICTS - 1):
        with suppress(Conflict):
            return work()
    return work()


@cache
def write_query(labels: frozenset[str], created: frozenset[str], deletes: bool) -> Query:
    """Cypher takes no label as a parameter, so there is a clause for each."""
    clauses = [
        "WITH [] AS found",
        *(_FIND.replace("Label", label) for label in sorted(labels)),
        _IF_UNCHANGED,
        *[_DELETE] * deletes,
        *(_CREATE.replace("Label", label) for label in sorted(created)),
        "RETURN 1 AS written",
    ]
    purpose = "Changes, deletes and adds records, if those that were read are still the same."
    return Query("write_records", purpose, "\n".join(clauses))


@cache
def _labelled(query: Query, label: str) -> Query:
    return Query(query.name, query.purpose, query.cypher.replace("Label", label))
