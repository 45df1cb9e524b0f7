"""Fits a handover's tasks into weeks, within the hours of each person who hands over."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from keystone_graph.memory.availability import Absence
from keystone_graph.memory.plans import Plan, Task

WORKDAYS = 5
REVIEW_MINUTES = 30
REVIEWS_PART = 0.3  # of the hours at most; others review the rest


@dataclass(frozen=True)
class Week:
    number: int
    first: date
    last: date

    def workdays(self, absence: Absence | None = None) -> list[date]:
        days = (self.first + timedelta(n) for n in range((self.last - self.first).days + 1))
        return [day for day in days if day.weekday() < WORKDAYS and _is_there(absence, day)]


def weeks_of(plan: Plan) -> list[Week]:
    """Seven days each, from the day after the plan was made."""
    return [
        Week(
            at + 1, plan.start + timedelta(day + 1), min(plan.due, plan.start + timedelta(day + 7))
        )
        for at, day in enumerate(range(0, (plan.due - plan.start).days, 7))
    ]


class Timetable:
    def __init__(self, plan: Plan, today: date, absences: Mapping[str, Absence]) -> None:
        self.plan, self._today, self._absences = plan, today, absences
        self.weeks = weeks_of(plan)
        self._coming = [week for week in self.weeks if week.last >= today]

    def minutes_in(self, week: Week, person: str) -> int:
        days = len(self._workdays(week, person))
        return int((self.plan.hours or 0) * 60 * days / WORKDAYS)

    def booked(self, week: Week, person: str) -> float:
        own = [task for task in self.plan.tasks if task.mentor == person]
        reviews = sum(task.minutes for task in own if task.write)
        spread = reviews * self.minutes_in(week, person) / (self._minutes(person) or 1)
        return spread + sum(task.minutes for task in own if task.week == week.number)

    def share_out_reviews(self) -> None:
        """The mentor reviews what successors write, for a part of their hours."""
        pairings = [task for task in self.plan.takeovers if task.write]
        wanted = Counter[str | None]()
        for task in pairings:
            wanted[task.mentor] += task.write * REVIEW_MINUTES
            task.minutes = 0
        for person in filter(None, wanted):
            room = REVIEWS_PART * self._minutes(person)
            for week in self.weeks:  # what is booked stays, so the fullest week sets the limit
                if whole := self.minutes_in(week, person):
                    free = max(0, 1 - self.booked(week, person) / whole)
                    room = min(room, free * self._minutes(person))
            for task in pairings:
                if task.mentor == person:
                    task.minutes = int(task.write * REVIEW_MINUTES * min(1, room / wanted[person]))

    def place(
        self, task: Task, *, anyway: bool = False, is_meeting: bool = False, from_week: int = 0
    ) -> None:
        """In the first week with room. With none it is left out, or `anyway` goes in the freest.

        A meeting gets a day on which both people are there.
        """
        task.week = task.day = None
        task.due = self.plan.due
        coming = [week for week in self._coming if week.number >= from_week] or self._coming
        free = {week: self._free(week, task, is_meeting) for week in coming}
        week = next((week for week in coming if free[week] >= task.minutes), None)
        if week is None and anyway:
            week = max(coming, key=free.__getitem__, default=self.weeks[-1])
        task.omitted = None if week else "no time"
        if week:
            task.day = self._meeting_day(week, task) if is_meeting else None
            task.week, task.due = week.number, week.last

    def _minutes(self, person: str) -> int:
        return sum(self.minutes_in(week, person) for week in self.weeks)

    def _workdays(self, week: Week, person: str | None) -> list[date]:
        return week.workdays(self._absences.get(person or ""))

    def _days_for(self, week: Week, task: Task, is_meeting: bool) -> Sequence[date]:
        days = [day for day in self._workdays(week, task.mentor) if day >= self._today]
        other = self._absences.get(task.successor) if is_meeting else None
        return [day for day in days if _is_there(other, day)]

    def _free(self, week: Week, task: Task, is_meeting: bool) -> float:
        if not task.mentor:
            return 0
        whole = self.minutes_in(week, task.mentor)
        workdays = len(self._workdays(week, task.mentor)) or 1
        left = whole * len(self._days_for(week, task, is_meeting)) / workdays
        return min(left, whole - self.booked(week, task.mentor))

    def _meeting_day(self, week: Week, task: Task) -> date:
        taken = Counter(one.day for one in self.plan.tasks if one.mentor == task.mentor)
        return min(self._days_for(week, task, True), key=taken.__getitem__, default=week.last)


def _is_there(absence: Absence | None, day: date) -> bool:
    if absence is None:
        return True
    if absence.state == "away":
        return not (absence.start or date.min) <= day <= (absence.day or date.max)
    return day <= (absence.day or (date.max if absence.state == "leaving" else date.min))
