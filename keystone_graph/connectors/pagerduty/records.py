"""Who is on call for what. A person is their address, or a stand-in for it."""

from datetime import date
from typing import Literal

from msgspec import Struct

SOURCE = "PagerDuty"


class PagerDutyCredentials(Struct, frozen=True):
    api_url: str = "https://api.pagerduty.com"
    token: str | None = None

    def __repr__(self) -> str:
        return "PagerDutyCredentials()"

    def __rich_repr__(self) -> list[tuple[str, str]]:
        return []


class Rotation(Struct, frozen=True):
    name: str
    members: tuple[str, ...]


class Shift(Struct, frozen=True):
    """Its days are those of the schedule's own time zone."""

    person: str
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
    direct: tuple[str, ...] = ()  # those whom a level names, and not through a schedule
