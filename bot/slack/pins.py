"""Pinned messages, as a place where knowledge is written down."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from bot.app import KeystoneApp
from bot.assistant.typed_text import as_markdown, with_labels
from bot.slack.cache import ttl_cached
from bot.slack.client import calling_slack
from bot.slack.workspace import CACHE_SECONDS, Workspace
from keystone_graph.access.viewer import Viewer
from keystone_graph.analysis.writings import Writing, WrittenSource
from keystone_graph.base.text import sanitize


class Pins:
    def __init__(self, keystone: KeystoneApp, workspace: Workspace) -> None:
        self._channels = keystone.config.slack.pins
        self._workspace = workspace
        self._pinned = ttl_cached(self._read_pins, CACHE_SECONDS, keystone.clock)

    def sources_for(self, org: str) -> tuple[WrittenSource, ...]:
        """One for each channel, so that a channel that fails does not spoil the rest."""
        channels = dict.fromkeys(one.upper() for one in self._channels.get(org, ()))
        return tuple(_ChannelPins(channel, self._workspace, self._pinned) for channel in channels)

    def _read_pins(self, channel: str) -> list[Mapping[str, Any]]:
        with calling_slack():
            items = self._workspace.client.pins_list(channel=channel)["items"]
        # Keystone's own cards name modules too, but pinning one documents nothing.
        own = self._workspace.identity["user_id"]
        return [one["message"] for one in items if one.get("message", {}).get("user", own) != own]


@dataclass(frozen=True)
class _ChannelPins:
    channel: str
    workspace: Workspace
    pinned: Callable[[str], list[Mapping[str, Any]]]

    @property
    def name(self) -> str:
        return f"pinned messages of {self.channel}"

    def read(self, viewer: Viewer) -> Iterator[Writing]:
        channel = self.workspace.channel(self.channel)
        user = viewer.caller.id
        is_member = self.workspace.user(user).account_type == "member"
        if not viewer.reads_pins(
            channel.private, is_member, lambda: self.workspace.in_channel(user, self.channel)
        ):
            return
        for message in self.pinned(self.channel):
            labelled = with_labels(message.get("text", ""), self.workspace.name_of)
            text = sanitize(as_markdown(labelled))
            source = f"Pinned in #{channel.name}"
            yield Writing("pin", message["ts"], source, text, message.get("permalink"))
