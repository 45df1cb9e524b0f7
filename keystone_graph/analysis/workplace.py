"""What the company's Slack says of its people. The terminal has no such directory."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from keystone_graph.memory.org import Org


@dataclass(frozen=True)
class Colleague:
    user: str
    name: str
    address: str | None = field(repr=False)
    active: bool = True  # false once the account is deactivated


class Workplace(Protocol):
    def colleagues(self) -> Sequence[Colleague]:
        """Full members, and those who were."""

    def user_of(self, org: Org, person: str) -> str | None:
        """The Slack user who is this person in the history, if that is known."""

    def group_members(self, group: str) -> Sequence[str]:
        """The users in a user group, given its id."""

    def group_id(self, handle: str) -> str | None:
        """Of the user group with this id, handle or name."""
