"""What planners have said of people, teams and modules. History cannot know any of it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

from keystone_graph.memory.org import Org
from keystone_graph.memory.store import Table

WAS_A_BOT, WAS_ONE_PERSON = "was a bot", "was one person"

MarkKind = Literal[
    "standing",  # of a person: member, outsider or bot
    "same",  # two people are one…
    "apart",  # …or are not
    "module",  # critical, retired, accepted or normal
    "audience",  # of a repository
    "branch",  # of a repository: the one to read
    "team",  # with the Slack group or a forge's team that it follows, if any
    "membership",
    "newcomer",  # someone with no commits yet
    "claim",  # a Slack user says that they are this person
    "deactivated",  # this person's Slack account
]


@dataclass(frozen=True)
class Mark:
    """People and modules are stored ids. Marks say who is who, so `Directory` follows these."""

    kind: MarkKind
    subject: str
    value: str = ""
    people: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()  # a fingerprint of an address for each, as names can be shared
    apart: tuple[str, ...] = ()  # for a module: the folders in it that are other modules
    text: str = ""  # a team's name, the reason for accepting a risk, or a branch turned down
    until: date | None = None

    @property
    def id(self) -> str:
        return " ".join([self.kind, self.subject, *self.people])


MARKS = Table("Mark", Mark)


def all_marks(org: Org) -> list[Mark]:
    """Oldest first."""
    return org.store.all(MARKS)


def replace_marks(org: Org, removed: Iterable[Mark], added: Sequence[Mark]) -> None:
    kept = {mark.id for mark in added}
    with org.store.transaction():
        org.store.delete(MARKS, *(mark for mark in removed if mark.id not in kept))
        org.store.put(MARKS, *added)


def changes_identities(mark: Mark) -> bool:
    """Whether the graph has to be built again for it."""
    return mark.kind == "same" or mark.value == "bot" or mark.text in (WAS_A_BOT, WAS_ONE_PERSON)
