"""What Slack says about its people and channels. Each answer is trusted for a minute."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from bot.app import KeystoneApp
from bot.slack.cache import ttl_cached
from bot.slack.client import SlackFailed, calling_slack, web_client
from keystone_graph.analysis.workplace import Colleague
from keystone_graph.memory.org import Org

CACHE_SECONDS = 60
PAGE = 500

AccountType = Literal["member", "guest", "outsider", "nobody"]  # nobody: a bot, or deactivated


@dataclass(frozen=True)
class User:
    id: str
    name: str
    account_type: AccountType
    is_admin: bool
    timezone: str
    address: str | None = field(repr=False)
    deactivated: bool = False


@dataclass(frozen=True)
class Channel:
    id: str
    name: str
    private: bool
    shared_outside: bool
    dm_with: str | None  # for a DM with the bot, the user


class Workspace:
    """Raises SlackFailed where Slack does not say."""

    def __init__(self, keystone: KeystoneApp) -> None:
        self.client = web_client(keystone.settings)
        self.user = ttl_cached(self._read_user, CACHE_SECONDS, keystone.clock)
        self._everyone = ttl_cached(self._read_everyone, CACHE_SECONDS, keystone.clock)
        self.channel = ttl_cached(self._read_channel, CACHE_SECONDS, keystone.clock)
        self.channel_members = ttl_cached(self._read_members, CACHE_SECONDS, keystone.clock)
        self.group_members = ttl_cached(self._read_group, CACHE_SECONDS, keystone.clock)
        self._groups = ttl_cached(self._read_groups, CACHE_SECONDS, keystone.clock)

    @cached_property
    def identity(self) -> Mapping[str, str]:
        """The bot's `user_id`, and its workspace's `team_id` and name (`team`)."""
        with calling_slack():
            answer = self.client.auth_test()
        return {key: answer[key] for key in ("user_id", "team_id", "team")}

    def everyone(self) -> list[User]:
        return self._everyone("")

    def _read_everyone(self, _: str) -> list[User]:
        with calling_slack():
            pages = self.client.users_list(limit=PAGE)
            return [self._as_user(info) for page in pages for info in page["members"]]

    def groups(self) -> list[Mapping[str, Any]]:
        return self._groups("")

    def _read_groups(self, _: str) -> list[Mapping[str, Any]]:
        with calling_slack():
            return list(self.client.usergroups_list()["usergroups"])

    def name_of(self, mention: str) -> str | None:
        """Of @U…, #C… or !subteam^S…. None where Slack does not say."""
        with suppress(SlackFailed):
            if mention[0] in "@#":
                return (self.user if mention[0] == "@" else self.channel)(mention[1:]).name
            handles = {group["id"]: group["handle"] for group in self.groups()}
            return handles.get(mention.partition("^")[2])
        return None

    def in_channel(self, user: str, channel: str) -> bool:
        return user in self.channel_members(channel)

    def in_group(self, user: str, group: str) -> bool:
        return user in self.group_members(group)

    def dm_with(self, user: str) -> str:
        with calling_slack():
            return str(self.client.conversations_open(users=user)["channel"]["id"])

    def _read_user(self, user: str) -> User:
        with calling_slack():
            return self._as_user(self.client.users_info(user=user)["user"])

    def _read_channel(self, channel: str) -> Channel:
        with calling_slack():
            info = self.client.conversations_info(channel=channel)["channel"]
        return Channel(
            id=channel,
            name=info.get("name", ""),
            private=info.get("is_private", True),
            shared_outside=bool(info.get("is_ext_shared") or info.get("is_pending_ext_shared")),
            dm_with=info["user"] if info.get("is_im") else None,
        )

    def _read_members(self, channel: str) -> frozenset[str]:
        with calling_slack():
            pages = self.client.conversations_members(channel=channel, limit=PAGE)
            return frozenset(member for page in pages for member in page["members"])

    def _read_group(self, group: str) -> frozenset[str]:
        with calling_slack():
            return frozenset(self.client.usergroups_users_list(usergroup=group)["users"])

    def _as_user(self, info: Mapping[str, Any]) -> User:
        # On Enterprise Grid, `team_id` names only one of the workspaces that a user is in.
        teams = [info.get("team_id"), *(info.get("enterprise_user") or {}).get("teams", ())]
        account_type: AccountType = "member"
        if info.get("deleted") or info.get("is_bot") or info["id"] == "USLACKBOT":
            account_type = "nobody"
        elif info.get("is_stranger") or self.identity["team_id"] not in teams:
            account_type = "outsider"
        elif info.get("is_restricted") or info.get("is_ultra_restricted"):
            account_type = "guest"
        return User(
            id=info["id"],
            name=info.get("real_name") or info.get("name") or info["id"],
            account_type=account_type,
            is_admin=bool(info.get("is_admin") or info.get("is_owner")),
            timezone=info.get("tz") or "UTC",
            address=info.get("profile", {}).get("email"),
            deactivated=bool(info.get("deleted")) and not info.get("is_bot"),
        )


class SlackWorkplace:
    def __init__(self, workspace: Workspace, user_of: Callable[[Org, str], str | None]) -> None:
        self._workspace, self._user_of = workspace, user_of

    def user_of(self, org: Org, person: str) -> str | None:
        return self._user_of(org, person)

    def colleagues(self) -> Sequence[Colleague]:
        return [
            Colleague(user.id, user.name, user.address, not user.deactivated)
            for user in self._workspace.everyone()
            if user.account_type == "member" or user.deactivated
        ]

    def group_members(self, group: str) -> Sequence[str]:
        return sorted(self._workspace.group_members(group))

    def group_id(self, handle: str) -> str | None:
        fitting = (
            one["id"]
            for one in self._workspace.groups()
            if handle.lower() in (one["id"].lower(), one["handle"], one.get("name", "").lower())
        )
        return next(fitting, None)
