"""Who is on call for what."""

from datetime import date
from typing import Literal, NamedTuple

from msgspec import Struct

SOURCE = "PagerDuty"


class PagerDutyCredentials(Struct, frozen=True):
    api_url: str = "https://api.pagerduty.com"
    token: str | None = None

    def __repr__(self) -> str:
        return "PagerDutyCredentials()"

    def __rich_repr__(self) -> list[tuple[str, str]]:
        return []


class Member(NamedTuple):
    user: str  # PagerDuty's id
    address: str  # a stand-in for it


class Rotation(Struct, frozen=True):
    name: str
    members: tuple[Member, ...]
    last_day: date | None = None

    def runs_after(self, day: date) -> bool:
        return self.last_day is None or self.last_day > day


class Shift(Struct, frozen=True):
    """Its days are those of the schedule's own time zone."""

    member: Member
    first_day: date
    last_day: date


class Rota(Struct, frozen=True):
    """A schedule, or one level of an escalation policy."""

    id: str
    kind: Literal["schedule", "escalation"]
    name: str
    url: str | None
    rotations: tuple[Rotation, ...]  # a level has one, of everyone whom it can reach
    shifts: tuple[Shift, ...] = ()
    level: int | None = None
    direct: tuple[Member, ...] = ()  # those whom a level names, and not through a schedule
