"""Each caller's last few changes, with what would take each back."""

import uuid
from collections.abc import Sequence
from typing import Any

import msgspec

from keystone_graph.db.query import Query
from keystone_graph.memory.marks import Mark
from keystone_graph.memory.org import Org

KEPT_EACH = 20

PUSH_UNDO = Query(
    "push_undo",
    "Keeps a change. Others' earlier changes to the same thing can no longer be taken back.",
    """
    OPTIONAL MATCH (other:Undo {subject: $subject}) WHERE other.caller <> $caller
    SET other.overtaken = true
    WITH count(other) AS overtaken
    OPTIONAL MATCH (own:Undo {caller: $caller})
    WITH coalesce(max(own.number), 0) + 1 AS number, collect(own) AS earlier
    CREATE (:Undo {id: $id, caller: $caller, number: number, subject: $subject, people: $people,
                   change: $change, overtaken: false})
    WITH number, earlier UNWIND earlier AS old
    WITH old, number WHERE old.number <= number - $kept
    DELETE old
    """,
)
LAST_UNDO = Query(
    "last_undo",
    "A caller's last change.",
    """
    MATCH (u:Undo {caller: $caller})
    RETURN u.id AS id, u.change AS change, u.overtaken AS overtaken ORDER BY u.number DESC LIMIT 1
    """,
)
DROP_UNDO = Query("drop_undo", "Forgets a change.", "MATCH (u:Undo {id: $id}) DELETE u")
DROP_UNDOS = Query(
    "drop_undos",
    "Forgets everyone's changes to one thing, if they hold some text.",
    "MATCH (u:Undo {subject: $subject}) WHERE u.change CONTAINS $holding DELETE u",
)


class Change(msgspec.Struct, omit_defaults=True):
    """With neither calls nor marks, it cannot be taken back."""

    summary: str
    calls: list[dict[str, Any]] = []  # tool calls that take it back
    marks_before: list[Mark] = []
    marks_after: list[Mark] = []


def push_change(org: Org, caller: str, subject: str, people: Sequence[str], change: Change) -> None:
    org.memory.write(
        PUSH_UNDO,
        id=uuid.uuid4().hex,
        caller=caller,
        subject=subject,
        people=people,
        change=msgspec.json.encode(change).decode(),
        kept=KEPT_EACH,
    )


def last_change(org: Org, caller: str) -> tuple[str, Change, bool] | None:
    """Its id, the change, and whether someone else has changed the same thing since."""
    for row in org.memory.read(LAST_UNDO, caller=caller):
        return row["id"], msgspec.json.decode(row["change"], type=Change), row["overtaken"]
    return None


def drop_changes(org: Org, subject: str, holding: str) -> None:
    org.memory.write(DROP_UNDOS, subject=subject, holding=holding)


def drop_change(org: Org, id_: str) -> None:
    org.memory.write(DROP_UNDO, id=id_)
