"""Each caller's last few changes. What takes one back is worked out from what it wrote."""

import uuid
from collections.abc import Iterable, Iterator

from pydantic import Field

from keystone_graph.base.callers import Role
from keystone_graph.base.results import Model
from keystone_graph.db.database import Row
from keystone_graph.db.schema import MEMORY_LABELS
from keystone_graph.memory.person_ids import people_in
from keystone_graph.memory.store import Store, Table, Transaction, seal, uid_in

KEPT_EACH = 20
_TASK = "task "


class RecordEdit(Model):
    """What a change did to one record: its key and the parts that differ, on either side."""

    label: str
    before: Row | None
    """None if the change made the record."""
    after: Row | None
    """None if the change deleted it."""
    people: list[str]
    """All whom the whole record names."""

    @property
    def uid(self) -> str:
        return uid_in(self.label, self.before or self.after or {})

    @property
    def has_words(self) -> bool:
        sides = filter(None, (self.before, self.after))
        return any(side.get(name) for side in sides for name in MEMORY_LABELS[self.label].free_text)


class Undo(Model):
    id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    caller: str
    number: int = 0
    summary: str = ""
    role: Role = Role.ASKER
    """What it takes to undo it."""
    people: list[str] = Field(default_factory=list)
    edits: list[RecordEdit] | None = Field(default_factory=list)
    """None for a change that is final."""


UNDOS = Table("Undo", Undo)


def keep_change(store: Store, pending: Transaction, change: Undo) -> None:
    """Adds its undo record to a transaction. A final change also ends the way back past it."""
    edits = list(_edits_in(pending))
    change.people = sorted({*change.people, *(person for edit in edits for person in edit.people)})
    if change.edits is not None:
        change.edits = edits
    elif emptied := {edit.uid for edit in edits if edit.has_words}:
        _drop_words(store, emptied)
    earlier = _changes_of(store, change.caller)
    change.number = earlier[-1].number + 1 if earlier else 1
    store.delete(UNDOS, *earlier[: 1 - KEPT_EACH])
    store.put(UNDOS, change)


def last_change(store: Store, caller: str) -> Undo | None:
    return next(reversed(_changes_of(store, caller)), None)


def take_back(store: Store, pending: Transaction, edits: Iterable[RecordEdit]) -> bool:
    """False if some part that they changed has changed again. The transaction must then fail."""
    for edit in edits:
        stored = store.stored(edit.label, edit.uid)
        now = stored and _parts(stored.fields)
        if now is None and edit.before is None:
            continue
        if (now is None) != (edit.after is None):
            return False
        if now and not _holds(now, edit.after):
            return False
        whole = edit.before and _whole((now or {}) | edit.before)
        pending.written[edit.uid] = seal(edit.label, whole, stored) if whole else None
    return True


def edit_between(label: str, before: Row | None, after: Row | None) -> RecordEdit:
    about, people = MEMORY_LABELS[label], sorted(people_in([before, after]))
    if before is None or after is None:  # a new record's words need no copy
        compared = about.stays_once_set or {*(after or ())} - {
            *about.free_text,
            *about.never_undone,
        }
        made = after and {name: after.get(name) for name in sorted({*compared, *about.key})}
        return RecordEdit(label=label, before=before, after=made, people=people)
    old, new = _parts(before), _parts(after)
    differing = {name for name in old | new if old.get(name) != new.get(name)}
    names = sorted(differing.difference(about.never_undone).union(about.key))
    before, after = ({name: side.get(name) for name in names} for side in (old, new))
    return RecordEdit(label=label, before=before, after=after, people=people)


def _edits_in(pending: Transaction) -> Iterator[RecordEdit]:
    for uid, new in pending.written.items():
        old = pending.seen.get(uid)
        if (either := new or old) and either.label != "Delivery":  # it follows its digest
            before = pending.before.get(uid) or (old.fields if old else None)
            if new and uid in pending.on_undo:
                before = new.fields | pending.on_undo[uid]
            yield edit_between(either.label, before, new.fields if new else None)


def _changes_of(store: Store, caller: str) -> list[Undo]:
    return sorted(store.all(UNDOS, caller), key=lambda change: change.number)


def _drop_words(store: Store, uids: set[str]) -> None:
    """No copy may outlast words that were deleted for good.

    The change itself stays, or its maker's `undo` would take back an earlier one in its place.
    """
    for change in store.all(UNDOS):
        edits = change.edits or ()
        if any(edit.uid in uids for edit in edits) and any(edit.has_words for edit in edits):
            store.put(UNDOS, change.model_copy(update={"edits": None}))


def _holds(now: object, then: object) -> bool:
    """Whether a value is as it was, but for fields that a later release has added."""
    if isinstance(now, dict) and isinstance(then, dict):
        return all(_holds(now.get(name), value) for name, value in then.items())
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return all(map(_holds, now, then))
    return now == then


def _parts(fields: Row) -> Row:
    """Each task of a plan is a part, so that changes to two of them do not clash."""
    tasks = {f"{_TASK}{task['number']}": task for task in fields.get("tasks", ())}
    return fields | ({"tasks": [], **tasks} if "tasks" in fields else {})


def _whole(parts: Row) -> Row:
    fields = {name: part for name, part in parts.items() if not name.startswith(_TASK)}
    tasks = filter(None, (parts[name] for name in parts.keys() - fields.keys()))
    return fields | (
        {"tasks": sorted(tasks, key=lambda task: task["number"])} if "tasks" in parts else {}
    )
