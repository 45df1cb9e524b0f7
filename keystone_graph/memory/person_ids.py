"""People in stored records. An id that was stored may since have been merged into another.

A field of type `PersonId` is read as today's id through a snapshot's store, and written back as it
was stored. So no other code follows merges, and taking one back gives everyone their own again.
"""

from collections.abc import Callable
from typing import Annotated, Any

from pydantic import AfterValidator, PlainSerializer, SerializationInfo, ValidationInfo

IdToday = Callable[[str], str]
STORING = "storing"

# The fields that hold people, in a record or at any depth in it. An erasure goes by these.
PERSON_FIELDS = {"person", "user", "successor", "mentor", "without", "listed_people"}
PERSON_FIELDS |= {"holder", "answered_by", "asker", "passed_by", "requested"}
MEMBER_FIELDS = {
    "people",
    "leavers",
    "successors",
    "excluded",
}  # lists that can do without one of them


class _Merged(str):
    """Today's id of someone who was stored under another."""

    stored: str


def as_stored(person: str) -> str:
    return person.stored if isinstance(person, _Merged) else person


def people_in(value: Any, name: str = "") -> set[str]:
    """Everyone whom a record's fields name."""
    if isinstance(value, dict):
        return {person for key, item in value.items() for person in people_in(item, key)}
    if isinstance(value, list):
        return {person for item in value for person in people_in(item, name)}
    return {value} if value and (name in PERSON_FIELDS or name in MEMBER_FIELDS) else set()


def _follow(stored: str, info: ValidationInfo) -> str:
    if not info.context or (today := info.context(stored)) == stored:
        return stored
    merged = _Merged(today)
    merged.stored = stored
    return merged


def _dump(person: str, info: SerializationInfo) -> str:
    return str(as_stored(person) if info.context == STORING else person)


PersonId = Annotated[str, AfterValidator(_follow), PlainSerializer(_dump, return_type=str)]
