"""Notes, and Slack threads that someone chose to keep."""

import hashlib
from collections.abc import Callable, Sequence

from keystone_graph.base.callers import Caller
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.results import Model
from keystone_graph.memory.org import Org
from keystone_graph.memory.person_ids import PersonId
from keystone_graph.memory.store import Store, Table


class StoredNote(Model):
    id: str
    text: str
    author: str
    at: int
    shared: bool = False
    people: list[PersonId]
    modules: list[str]
    apart: list[str]


class Said(Model):
    """Each message of a thread is a record, so that it can be erased by itself."""

    thread: str
    position: int = 0
    place: str  # "#payments"
    readers: list[str]
    text: str
    url: str
    at: int
    signed: str
    user: str  # its writer in Slack…
    person: PersonId | None = None  # …and in the history
    keeper: str = ""


NOTES, MESSAGES = Table("Note", StoredNote), Table("Said", Said)


def store_note(
    org: Org, caller: Caller, text: str, people: list[str], modules: list[str], apart: list[str]
) -> StoredNote:
    """The same words from the same author are stored once."""
    id_ = hashlib.sha256(f"{caller.id} {text}".encode()).hexdigest()[:10]
    note = StoredNote(
        id=id_,
        text=text,
        author=caller.id,
        at=int(org.clock()),
        people=people,
        modules=modules,
        apart=apart,
    )
    earlier = org.store.get(NOTES, id_)
    org.store.put(NOTES, note := earlier if earlier and earlier.text == text else note)
    return note


def stored_notes(store: Store) -> list[StoredNote]:
    """Newest first."""
    return sorted(store.all(NOTES), key=lambda note: (-note.at, note.id))


def change_note(org: Org, id_: str, may_change: Callable[[str], bool], shared: bool | None) -> None:
    """`may_change` is given its author. With `shared` as None, it is deleted."""
    note = org.store.get(NOTES, id_.lower())
    if not (note and may_change(note.author)):
        raise KeystoneError(f"You have no note {id_[:20]}. See yours with: /keystone recall")
    if shared is None:
        org.store.delete(NOTES, note)
    else:
        org.store.put(NOTES, note.model_copy(update={"shared": shared}))


def keep_thread(org: Org, keeper: str, messages: Sequence[Said]) -> bool:
    """False if it takes the place of an earlier copy, which stays its first keeper's."""
    with org.store.transaction():
        earlier = _copy_of(org, messages[0].thread)
        keeper = earlier[0].keeper if earlier else keeper
        org.store.delete(MESSAGES, *earlier)
        org.store.put(
            MESSAGES,
            *(
                said.model_copy(update={"keeper": keeper, "position": at})
                for at, said in enumerate(messages)
            ),
        )
    return not earlier


def kept_messages(store: Store) -> list[Said]:
    return sorted(store.all(MESSAGES), key=lambda said: (said.thread, said.position))


def delete_thread(org: Org, thread: str, may_act_for: Callable[[str], bool]) -> bool:
    """For whoever kept it or wrote in it. False if there is no such thread."""
    messages = _copy_of(org, thread)
    if is_theirs := any(may_act_for(said.keeper) or may_act_for(said.user) for said in messages):
        org.store.delete(MESSAGES, *messages)
    return is_theirs


def _copy_of(org: Org, thread: str) -> list[Said]:
    return org.store.all(MESSAGES, thread, damaged_too=True)
