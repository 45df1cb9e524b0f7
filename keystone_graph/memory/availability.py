"""Who is leaving, away or gone. Private: no card gives it as a reason."""

from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

from keystone_graph.memory.person_ids import PersonId
from keystone_graph.memory.store import Store, Table

State = Literal["leaving", "away", "gone"]


@dataclass(frozen=True)
class Absence:
    person: PersonId
    state: State
    day: date | None = None  # the last day at work, or the last day away
    start: date | None = None  # the first day away
    by: str | None = None  # the planner who said so


ABSENCES = Table("Availability", Absence)


def stored_absences(store: Store) -> dict[str, Absence]:
    """By person. Of two people who have become one, the newer mark holds."""
    return {absence.person: absence for absence in store.all(ABSENCES)}


def absences_on(store: Store, today: date, earliest_day: date | None = None) -> dict[str, Absence]:
    """Without leave that has ended. Whoever was leaving has gone once their last day has ended.

    `earliest_day` is the date in the last time zone in which they might be, if not `today`.
    """
    absences = {}
    for person, absence in stored_absences(store).items():
        last_day = absence.day or date.max
        if not (absence.state == "away" and last_day < today):
            has_left = absence.state == "leaving" and last_day < (earliest_day or today)
            absences[person] = replace(absence, state="gone") if has_left else absence
    return absences


def set_absence(store: Store, person: str, absence: Absence | None) -> None:
    with store.transaction():
        store.delete(ABSENCES, *(old for old in store.all(ABSENCES) if old.person == person))
        store.put(ABSENCES, *filter(None, [absence]))
