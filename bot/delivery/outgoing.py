"""A message that Keystone posts by itself, whom it is for, and what posts it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Protocol
from zoneinfo import ZoneInfo

from bot.cards.card import Message
from keystone_graph.access.viewer import ANYONE, Viewer
from keystone_graph.analysis.context import Context
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.analysis.workplace import Workplace
from keystone_graph.base.callers import USER, Audience, Caller, Role, id_in
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.results import Named
from keystone_graph.memory.links import link_of
from keystone_graph.memory.org import Org


class PostFailed(KeystoneError):
    """It may work later."""


class CannotPostThere(KeystoneError):
    """A person must act first: the bot is out of the channel, or may not post in it."""

    def __init__(self, message: str, unlinked: Named | None = None) -> None:
        super().__init__(message)
        self.unlinked = unlinked  # whom a link to their Slack user would let it reach


class NothingToSay(Exception):
    """Raised in place of a message that is not needed this time."""


class Poster(Protocol):
    workplace: Workplace | None

    def post(self, org: Org, to: str, message: Message) -> str | None:
        """`to` is a channel's id, or a user's id for a DM. Access is checked first.

        Gives the name of the thread that the message begins.
        """

    def user_of(self, org: Org, person: str) -> str | None:
        """The Slack user who is this person in the graph, if that is known."""

    def planners(self, org: Org) -> list[str]:
        """The Slack users who may plan in it."""

    def is_planner(self, org: Org, user: str) -> bool:
        """Whether they are among those, without listing the whole workspace."""

    def timezone_of(self, user: str) -> str:
        """Where a user works, as Slack has it."""

    def name_of(self, user: str) -> str:
        """What Slack calls a user."""


@dataclass(frozen=True, kw_only=True)
class Outgoing:
    """It is posted once for each `key`, or once for each time that it is due."""

    kind: str
    key: str
    address: Callable[[], str]  # a channel or a user; raises `CannotPostThere`
    message: Callable[[], Message | None]  # made once it is due; None has it wait
    person: str | None = None  # with whom its record is erased
    question: int | None = None  # the question that a reply in its thread is about
    owner: str  # the user who is told if it cannot be posted…
    subject: str  # …how they are told what it was…
    if_lost: str  # …and what to do if nobody knows whether it arrived
    # For a message that comes again and again:
    channel: str | None = None
    next_due: Callable[[], int | None] = lambda: None
    is_wanted: Callable[[], bool] = lambda: True  # asked in the same write as its claim
    on_posted: Callable[[], None] = lambda: None


def private_notice(
    org: Org,
    poster: Poster,
    key: str,
    to: str,
    person: str,
    message: Callable[[Snapshot], Message | None],
) -> Outgoing:
    """A DM to a user, made from what they may see."""
    return Outgoing(
        kind="notice",
        key=key,
        address=lambda: to,
        message=lambda: message(Snapshot(org, recipient(org, poster, to))),
        person=person,
        owner=to,
        subject="A notice",
        if_lost="See: /keystone setup",
    )


def recipient(org: Org, poster: Poster, to: str, person: str | None = None) -> Viewer:
    """`to` is a channel or a user, whose role is looked up as the message goes out."""
    if not id_in(to, USER):
        return replace(ANYONE, channel=to)
    role = Role.PLANNER if poster.is_planner(org, to) else Role.ASKER
    link = None if person else link_of(Snapshot(org).store, to)
    return Viewer(Caller(to, role, link.person if link else person), Audience.PRIVATE, to)


def context_of(org: Org, poster: Poster, person: str) -> Context:
    """What someone in the history may see, also before they are linked to a user."""
    user = poster.user_of(org, person)
    unlinked = Viewer(Caller("", Role.ASKER, person), Audience.PRIVATE)
    viewer = recipient(org, poster, user, person) if user else unlinked
    return Context(org, viewer, workplace=poster.workplace)


def local_time(org: Org, poster: Poster, user: str | None) -> datetime:
    return datetime.fromtimestamp(
        org.clock(), ZoneInfo(poster.timezone_of(user) if user else "UTC")
    )


def not_in_slack(who: Named) -> CannotPostThere:
    return CannotPostThere(f"I don't know {who.name} in Slack.", unlinked=who)


def outside_audience(who: Named) -> CannotPostThere:
    return CannotPostThere(
        f"{who.name} is outside the audience of that repository. "
        "An admin can change it with: /keystone audiences"
    )
