"""Who asks, in what role, who will see the answer, and their ids in Slack."""

import re
from dataclasses import dataclass
from enum import Enum, IntEnum

USER, CHANNEL = "UW", "CG"  # the letters that their ids begin with

_ID = re.compile(r"(?:<[#@])?([A-Z][A-Z0-9_]{1,30})(?:(?:\|[^<>]*)?>)?")


class Role(IntEnum):
    ASKER = 1
    PLANNER = 2
    ADMIN = 3


class Audience(Enum):
    PRIVATE = "private"  # the caller alone
    CHANNEL = "channel"  # others too
    SHARED = "shared"  # others too, because the caller pressed "share" on a private answer


@dataclass(frozen=True)
class Caller:
    id: str  # a Slack user id, "operator" or "mcp"
    role: Role
    person: str | None = None  # who they are in the graph, where that is known
    timezone: str = "UTC"


OPERATOR = Caller("operator", Role.ADMIN)


def id_in(text: str, kinds: str) -> str | None:
    """An id as it is, or as Slack sends a #channel or an @person."""
    found = _ID.fullmatch(text.strip())
    return found[1] if found and found[1][0] in kinds else None
