"""The people, channels and messages of the stand-in Slack."""

import itertools
import time
from dataclasses import dataclass, field

TEAM, OTHER_TEAM = "T0HOME", "T0OTHER"
APP, BOT, BOT_USER = "A0KEYSTONE", "B0KEYSTONE", "U0KEYSTONE"


class ApiError(Exception):
    """Becomes Slack's `{"ok": false, "error": …}`."""

    def __init__(self, error, **more):
        super().__init__(error)
        self.answer = {"ok": False, "error": error, **more}


@dataclass
class User:
    id: str
    name: str
    kind: str
    email: str
    tz: str

    @property
    def team(self):
        return OTHER_TEAM if self.kind == "external" else TEAM

    def as_json(self, with_email):
        profile = {"real_name": self.name, "display_name": self.name, "team": self.team}
        if with_email and self.kind not in ("external", "bot"):
            profile["email"] = self.email
        return {
            "id": self.id,
            "team_id": self.team,
            "name": self.name,
            "real_name": self.name,
            "tz": self.tz,
            "deleted": self.kind == "deactivated",
            "is_admin": self.kind == "admin",
            "is_bot": self.kind == "bot",
            "is_restricted": self.kind in ("guest", "single_channel_guest"),
            "is_ultra_restricted": self.kind == "single_channel_guest",
            "profile": profile,
        }


@dataclass
class Channel:
    id: str
    name: str
    kind: str
    members: set[str]
    shared: bool = False
    archived: bool = False
    refusal: str | None = None  # of every post, such as restricted_action_read_only_channel
    messages: list[dict] = field(default_factory=list)
    pinned: list[dict] = field(default_factory=list)

    def as_json(self):
        common = {
            "id": self.id,
            "is_im": self.kind == "dm",
            "is_archived": self.archived,
            "is_shared": self.shared,
            "is_ext_shared": self.shared,
        }
        if self.kind == "dm":
            return common | {"user": min(self.members - {BOT_USER})}
        return common | {
            "name": self.name,
            "is_channel": self.kind != "group_dm",
            "is_mpim": self.kind == "group_dm",
            "is_private": self.kind != "public",
            "is_member": BOT_USER in self.members,
            "is_pending_ext_shared": False,
        }


class Workspace:
    def __init__(self):
        self._serial = itertools.count(1)
        self.users = {BOT_USER: User(BOT_USER, "keystone", "bot", "", "UTC")}
        self.channels = {}
        self.groups = {}
        self.ephemerals = []  # messages, each with its `channel` and the `recipient` who sees it
        self.homes = {}  # user id: view
        self.modals = []
        self.files = {}  # id: filename, title, alt_txt, content, channels
        self.shared_files = {}  # people's, by id: the file as a message has it, and its content
        self.has_agent_view = False  # which shuts guests out
        self.triggers = {}  # id: when it was issued
        self.response_urls = {}  # key: where it answers, and how often it has

    def new_id(self, prefix):
        return f"{prefix}{next(self._serial):08d}"

    def new_ts(self):
        return f"{int(time.time())}.{next(self._serial):06d}"

    def add_user(self, name, kind="member", *, email=None, tz="Europe/London", id=None):
        kinds = "member admin guest single_channel_guest external bot deactivated"
        assert kind in kinds.split(), f"kind is one of: {kinds}"
        user = User(id or self.new_id("U"), name, kind, email or f"{name}@example.com", tz)
        self.users[user.id] = user
        return user

    def add_channel(self, name, kind="public", *, members=(), bot=True, id=None):
        """`shared` is a public channel that another workspace is in."""
        assert kind in ("public", "private", "shared", "group_dm"), "for a DM, call dm(user)"
        inside = {user.id for user in members} | ({BOT_USER} if bot else set())
        shared = kind == "shared"
        channel = Channel(
            id or self.new_id("C"), name, "public" if shared else kind, inside, shared
        )
        self.channels[channel.id] = channel
        return channel

    def dm(self, user):
        """The conversation between the bot and that user."""
        members, shared = {user.id, BOT_USER}, user.kind == "external"
        channel = Channel(f"D{user.id[1:]}", "directmessage", "dm", members, shared)
        return self.channels.setdefault(channel.id, channel)

    def add_group(self, handle, members, *, id=None):
        id = id or self.new_id("S")
        self.groups[id] = {"id": id, "handle": handle, "users": [user.id for user in members]}
        return id

    def add_file(self, name, content):
        """For a message's `files`. A text becomes a snippet, of which that has only a preview."""
        file = {"id": self.new_id("F"), "name": name, "size": len(content)}
        if isinstance(content, str):
            file |= {"mode": "snippet", "mimetype": "text/plain", "preview": content[:20]}
        else:
            file |= {"mode": "hosted", "mimetype": "application/octet-stream"}
        self.shared_files[file["id"]] = file, content
        return file

    def add_message(self, channel, user, text, *, pinned=False, **more):
        message = {"type": "message", "user": user.id, "team": user.team, "text": text}
        message |= {"ts": self.new_ts(), **{key: value for key, value in more.items() if value}}
        channel.messages.append(message)
        if pinned:
            channel.pinned.append(message)
        return message
