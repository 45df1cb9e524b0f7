"""A Slack request, read from its payload."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from bot.cards.home import HomeState
from bot.cards.modal import ModalState, refilling_call, submitted_call
from bot.cards.press import ACTION_PREFIX, Press
from bot.slack.modals import Modal
from keystone_graph.base.results import Call
from keystone_graph.base.text import code_of

Payload = Mapping[str, Any]

RETRY_SECONDS = 900  # Slack's last retry comes after five minutes

# Every other subtype is an edit, a deletion or a notice, and so no question.
_SPOKEN = (None, "file_share", "thread_broadcast")


@dataclass(frozen=True)
class SlackRequest:
    kind: str  # as the audit trail names it
    key: str  # the same for every delivery of it; empty for what Keystone fetched itself
    user: str
    channel: str | None = None  # None on Home
    text: str = ""
    message: str | None = None  # the `ts` of what they wrote
    content: Payload = field(default_factory=dict)  # that message, with its files and tables
    version: float = 0  # when they wrote it, or last changed it
    thread: str | None = None  # the thread that it happened in
    response_url: str | None = None
    action: Payload = field(default_factory=dict)
    home: HomeState | None = None
    shared_outside: bool = False  # by the payload's own word, which is newer than any cache
    unseen_dm: bool = False  # asked in a DM without the bot; `channel` is then the one with it
    deleted: bool = False  # for an "edit": the message is gone
    messages_tab: bool = False  # for a "home": it was that tab, the agent view, that was opened

    entered: Press | None = None  # what a modal's entries call
    modal: Modal = field(default_factory=Modal)

    @property
    def press(self) -> Press | None:
        if self.entered:
            return self.entered
        is_press = self.action.get("action_id", "").startswith(ACTION_PREFIX)
        return Press.from_action(self.action) if is_press else None

    @property
    def org(self) -> str | None:
        """The organisation that the payload asks for."""
        if press := self.press:
            return press.org
        return self.home.org if self.home else None


def read_command(body: Payload) -> SlackRequest:
    return SlackRequest(
        "command",
        body["trigger_id"],
        body["user_id"],
        body["channel_id"],
        body.get("text", ""),
        response_url=body["response_url"],
    )


def read_message(body: Payload) -> SlackRequest | None:
    event = body["event"]
    mention = event["type"] == "app_mention"
    if not mention and event.get("channel_type") != "im":
        return None
    if not mention and event.get("subtype") in ("message_changed", "message_deleted"):
        return _read_edit(event)
    if not is_spoken(event):
        return None
    said = as_request("mention" if mention else "dm", event["channel"], event)
    return replace(said, shared_outside=bool(body.get("is_ext_shared_channel")))


def is_spoken(message: Payload) -> bool:
    is_theirs = message.get("user") and not message.get("bot_id")
    return bool(is_theirs) and message.get("subtype") in _SPOKEN


def as_request(kind: str, channel: str, message: Payload) -> SlackRequest:
    """An edited mention comes again under its old `ts`, so its version is part of the key."""
    ts, thread = message["ts"], message.get("thread_ts")
    version = max(float(ts), float(message.get("edited", {}).get("ts", 0)))
    return SlackRequest(
        kind,
        f"{channel}:{ts}:{version}:{checksum_of(message)}",
        message["user"],
        channel,
        message.get("text", ""),
        message=ts,
        content=message,
        version=version,
        thread=thread if thread != ts else None,
    )


def checksum_of(message: Payload) -> str:
    """Of what its writer put in it. Slack also reports a change when it adds a link's preview."""
    files = [file.get("id") for file in files_in(message)]
    said = json.dumps([message.get("text", ""), files, tables_in(message)], sort_keys=True)
    return code_of(said)


def files_in(message: Payload) -> list[Payload]:
    return [file for file in message.get("files") or () if file.get("mode") != "tombstone"]


def tables_in(message: Payload) -> list[list[list[Payload | None]]]:
    return [
        block.get("rows") or []
        for holder in (message, *(message.get("attachments") or ()))
        for block in holder.get("blocks") or ()
        if block.get("type") == "table"
    ]


def _read_edit(event: Payload) -> SlackRequest | None:
    before, after = event.get("previous_message") or {}, event.get("message")
    if not is_spoken(before) or (after and checksum_of(after) == checksum_of(before)):
        return None
    is_gone = not (after and is_spoken(after))  # one with replies leaves a tombstone
    edit = as_request("edit", event["channel"], before if is_gone else event["message"])
    is_dated = edit.content.get("edited") != before.get("edited")
    return replace(
        edit,
        key=f"{event['channel']}:{event['ts']}:edit",
        version=edit.version if is_dated else float(event["ts"]),
        deleted=is_gone,
    )


def read_home_opened(body: Payload) -> SlackRequest | None:
    event = body["event"]
    if event.get("tab") not in ("home", "messages"):
        return None
    return SlackRequest(
        "home", body["event_id"], event["user"], messages_tab=event["tab"] != "home"
    )


def read_press(body: Payload) -> SlackRequest:
    container, view = body["container"], body.get("view")
    return SlackRequest(
        "press",
        body["trigger_id"],
        body["user"]["id"],
        None if view else container["channel_id"],
        thread=container.get("thread_ts") or body.get("message", {}).get("thread_ts"),
        response_url=body.get("response_url"),
        action=body["actions"][0],
        home=view and HomeState.of(view),
    )


def read_submission(body: Payload) -> SlackRequest:
    return _from_modal("submission", body, submitted_call(body["view"]))


def read_refill(body: Payload) -> SlackRequest:
    return _from_modal("refill", body, refilling_call(body["view"], body["actions"][0]["block_id"]))


def _from_modal(kind: str, body: Payload, call: Call) -> SlackRequest:
    state = ModalState.of(body["view"])
    return SlackRequest(
        kind,
        body["trigger_id"],
        body["user"]["id"],
        state.channel,
        home=None if state.channel else HomeState(org=state.org),
        entered=Press(org=state.org, calls=[call]),
    )


def read_home_pick(body: Payload) -> SlackRequest:
    state = HomeState.of(body.get("view", {})).after(body["actions"][0])
    return SlackRequest("home", body["trigger_id"], body["user"]["id"], home=state)


def read_search(body: Payload) -> SlackRequest:
    state = HomeState.of(body.get("view", {}))
    return SlackRequest("search", "", body["user"]["id"], text=body.get("value", ""), home=state)
