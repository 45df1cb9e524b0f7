"""Stored notes."""

import hashlib

from keystone_graph.base.callers import Caller
from keystone_graph.base.errors import KeystoneError
from keystone_graph.db.database import Row
from keystone_graph.db.query import Query
from keystone_graph.memory.org import Org

_NOTE = """
    RETURN n.id AS id, n.text AS text, n.author AS author, n.at AS at, n.shared AS shared,
           n.people AS people, n.modules AS modules, n.apart AS apart
    ORDER BY at DESC, id
    """
ADD_NOTE = Query(
    "add_note",
    "Stores a note; the same words from the same author are stored once.",
    """
    MERGE (n:Note {id: $id})
    ON CREATE SET n.text = $text, n.author = $author, n.at = $at, n.shared = false,
                  n.people = $people, n.modules = $modules, n.apart = $apart"""
    + _NOTE,
)
NOTES = Query("notes", "Every note, newest first.", "MATCH (n:Note)" + _NOTE)
SHARE_NOTE = Query(
    "share_note",
    "Lets everyone who may ask see a note; for its author.",
    "MATCH (n:Note {id: $id}) WHERE n.author = $caller SET n.shared = $shared RETURN n.id",
)
DELETE_NOTE = Query(
    "delete_note",
    "Deletes a note; for its author or a planner.",
    "MATCH (n:Note {id: $id}) WHERE $planner OR n.author = $caller DELETE n RETURN 1",
)


def store_note(
    org: Org, caller: Caller, text: str, people: list[str], modules: list[str], apart: list[str]
) -> Row:
    (row,) = org.memory.write(
        ADD_NOTE,
        id=hashlib.sha256(f"{caller.id} {text}".encode()).hexdigest()[:10],
        text=text,
        author=caller.id,
        at=int(org.clock()),
        people=people,
        modules=modules,
        apart=apart,
    )
    return row


def stored_notes(org: Org) -> list[Row]:
    return org.memory.read(NOTES)


def change_note(org: Org, caller: Caller, change: Query, id_: str, **params: object) -> None:
    if not org.memory.write(change, id=id_.lower(), caller=caller.id, **params):
        raise KeystoneError(f"You have no note {id_[:20]}. See yours with: /keystone recall")
