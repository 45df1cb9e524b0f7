"""Who is leaving, away or gone. Private: no card gives it as a reason."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

from keystone_graph.db.query import Query
from keystone_graph.memory.org import Org

State = Literal["leaving", "away", "gone"]

AVAILABILITY = Query(
    "availability",
    "Every mark, oldest first.",
    """
    MATCH (a:Availability) RETURN a.person AS person, a.state AS state, a.day AS day,
           a.start AS start, a.by AS by
    ORDER BY a.marked
    """,
)
MARK_AVAILABILITY = Query(
    "mark_availability",
    "Replaces the marks under any of a person's names; a null state only clears them.",
    """
    OPTIONAL MATCH (old:Availability) WHERE old.person IN $names
    DELETE old
    WITH count(old) AS cleared WHERE $state IS NOT NULL
    CREATE (:Availability {person: $person, state: $state, day: $day, start: $start, by: $by,
                           marked: timestamp()})
    """,
)


@dataclass(frozen=True)
class Absence:
    state: State
    day: date | None  # the last day at work, or the last day away
    start: date | None = None  # the first day away
    by: str | None = None  # the planner who said so


def stored_absences(org: Org) -> dict[str, Absence]:
    """By stored id, oldest first."""
    return {
        row["person"]: Absence(row["state"], _date(row["day"]), _date(row["start"]), row["by"])
        for row in org.memory.read(AVAILABILITY)
    }


def absences_on(org: Org, today: date, earliest_day: date | None = None) -> dict[str, Absence]:
    """Without leave that has ended. Whoever was leaving has gone once their last day has ended.

    `earliest_day` is the date in the last time zone in which they might be, if not `today`.
    """
    absences = {}
    for person, one in stored_absences(org).items():
        if not (one.state == "away" and one.day and one.day < today):
            has_left = one.state == "leaving" and one.day and one.day < (earliest_day or today)
            absences[person] = replace(one, state="gone") if has_left else one
    return absences


def _date(stored: str | None) -> date | None:
    return date.fromisoformat(stored) if stored else None


def set_absence(org: Org, names: Sequence[str], absence: Absence | None) -> None:
    """`names` are all the ids of one person, today's first."""
    org.memory.write(
        MARK_AVAILABILITY,
        person=names[0],
        names=names,
        state=absence and absence.state,
        day=absence and absence.day and absence.day.isoformat(),
        start=absence and absence.start and absence.start.isoformat(),
        by=absence and absence.by,
    )
