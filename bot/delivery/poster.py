"""The interface through which scheduled messages, such as digests, are posted."""

from typing import Protocol

from bot.cards.card import Message
from keystone_graph.base.errors import KeystoneError
from keystone_graph.memory.org import Org


class PostFailed(KeystoneError):
    """It may work later."""


class CannotPostThere(KeystoneError):
    """A person must act first: the bot is out of the channel, or may not post in it."""


class Poster(Protocol):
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
