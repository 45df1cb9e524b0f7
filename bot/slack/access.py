"""The one access check: who may ask what, where, and where Keystone may post.

It reads the settings and asks Slack. It never opens a graph, and where it cannot tell, it refuses.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from bot.app import KeystoneApp
from bot.slack.client import SlackFailed
from bot.slack.workspace import Channel, User, Workspace
from keystone_graph.base.callers import Role
from keystone_graph.base.errors import DatabaseDown, KeystoneError, Refused

EVERYONE = "EVERYONE"
SHARED_OUTSIDE = (
    "People from outside the workspace are in this conversation, so I stay out of it. "
    "Ask me in a DM."
)
_ENTRY = re.compile(rf"{EVERYONE}|[UWS][A-Z0-9]*\d[A-Z0-9]*|[UWS][A-Z]{{8,}}")


@dataclass(frozen=True)
class Authorization:
    user: User
    role: Role
    orgs: Sequence[str]  # those open to this user here, the usual one first
    alone: bool  # in a DM with the bot, or on Home


class AccessControl:
    def __init__(self, keystone: KeystoneApp, workspace: Workspace) -> None:
        self._keystone = keystone
        self._workspace = workspace
        access = keystone.config.access
        self._holders = {
            Role.ADMIN: _entries("admin", access.admin),
            Role.PLANNER: _entries("plan", access.plan),
            Role.ASKER: _entries("ask", access.ask),
        }

    def authorize(
        self, user_id: str, channel_id: str | None = None, org: str | None = None
    ) -> Authorization:
        """With no channel, the user is alone with the bot. `org` is one that they asked for."""
        user = self._workspace.user(user_id)
        role = self._role_of(user)
        channel = self._channel(channel_id) if channel_id else None
        if channel and channel.dm_with not in (None, user.id):
            raise Refused("That is someone else's DM. Choose a channel.")
        if channel and not channel.dm_with:
            return Authorization(user, role, _including(self._orgs_in(channel), org), alone=False)
        return Authorization(user, role, _including(self._orgs_of(user), org), alone=True)

    def authorize_channel(self, user_id: str, channel_id: str, org: str) -> None:
        """For a channel that someone picked: they could have asked there themselves."""
        self.authorize(user_id, channel_id, org)
        if not self._workspace.in_channel(user_id, channel_id):
            raise Refused("You are not in that channel. Choose one that you are in.")

    def authorize_post(self, to: str, org: str) -> str:
        """For a post that nobody asked for just now, to a user or a channel. Gives the channel."""
        if to.startswith(("U", "W")):
            self.authorize(to, None, org)
            to = self._workspace.dm_with(to)
        channel = self._channel(to)
        if channel.dm_with:
            self.authorize(channel.dm_with, None, org)
        else:
            _including(self._orgs_in(channel), org)
        return channel.id

    def is_unseen_dm(self, channel_id: str) -> bool:
        if not channel_id.startswith("D"):
            return False
        try:
            self._workspace.channel(channel_id)
        except SlackFailed as failure:
            if failure.code != "channel_not_found":
                raise
            return True
        return False

    def planners(self, org: str) -> list[str]:
        return [user.id for user in self._workspace.everyone() if self.may_plan(user, org)]

    def may_plan(self, user: User, org: str) -> bool:
        with suppress(Refused):
            return self._role_of(user) >= Role.PLANNER and org in self._orgs_of(user)
        return False

    def _role_of(self, user: User) -> Role:
        if user.account_type != "nobody":
            for role, holders in self._holders.items():
                if user.id in holders or self._holds_as_member(user, role):
                    return role
        kind = {"guest": "guests", "outsider": "other workspaces"}.get(user.account_type, "you")
        raise Refused(
            f"Keystone is not open to {kind}. "
            "Whoever runs it can add you under [access] in its settings."
        )

    def _holds_as_member(self, user: User, role: Role) -> bool:
        holders = self._holders[role]
        if user.account_type != "member":
            return False
        if not holders:
            return user.is_admin and role > Role.ASKER
        groups = (one for one in holders if one.startswith("S"))
        return EVERYONE in holders or any(self._workspace.in_group(user.id, one) for one in groups)

    def _channel(self, channel_id: str) -> Channel:
        try:
            channel = self._workspace.channel(channel_id)
        except SlackFailed as failure:
            if failure.code != "channel_not_found":
                raise
            raise Refused(
                "I cannot see that conversation, so I cannot tell who would read an answer. "
                "Invite me with /invite @Keystone, or ask me in a DM."
            ) from None
        if channel.shared_outside:
            raise Refused(SHARED_OUTSIDE)
        return channel

    def _orgs_in(self, channel: Channel) -> list[str]:
        mapped = self._keystone.config.slack.channels.get(channel.id)
        return [mapped] if mapped else self._default_org()

    def _orgs_of(self, user: User) -> list[str]:
        """The default one, and that of every mapped channel which the user is in."""
        orgs = self._default_org()
        for channel, org in self._keystone.config.slack.channels.items():
            try:
                if org not in orgs and self._workspace.in_channel(user.id, channel):
                    orgs.append(org)
            except SlackFailed as failure:
                if not failure.lasting:
                    raise
        return orgs

    def _default_org(self) -> list[str]:
        try:
            return [self._keystone.org().name]
        except DatabaseDown:
            raise
        except KeystoneError:  # there are several, and none is the default
            return []


def _including(open_here: list[str], wanted: str | None) -> list[str]:
    if not open_here:
        raise Refused(
            "No organisation is open here. Ask in your team's channel, or have whoever runs "
            "Keystone set slack.channels or default_org."
        )
    if wanted and wanted not in open_here:
        raise Refused("That is about an organisation which is not open here. Use its own channel.")
    return open_here


def _entries(setting: str, given: Sequence[str]) -> list[str]:
    entries = [entry.strip().upper() for entry in given]
    for entry, written in zip(entries, given, strict=True):
        if not _ENTRY.fullmatch(entry):
            raise KeystoneError(
                f"access.{setting} has “{written[:50]}”. It takes the ids of users (U…) and of "
                "user groups (S…), or everyone. A profile's menu in Slack has “Copy member ID”."
            )
    return entries
