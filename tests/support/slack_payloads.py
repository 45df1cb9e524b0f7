"""What Slack sends to an app when somebody does something."""

import time
import uuid

from tests.support.slack_workspace import APP, BOT_USER, TEAM, Workspace

_CHANNEL_TYPES = {"dm": "im", "group_dm": "mpim", "private": "group", "public": "channel"}


class Payloads(Workspace):
    """Each builder also does what the deed implies: whoever speaks in a channel is a member."""

    url: str

    def command(self, user, channel, text="", command="/keystone"):
        self._enter(user, channel)
        return {
            "api_app_id": APP,
            "team_id": TEAM,
            "team_domain": "example",
            "is_enterprise_install": "false",
            "channel_id": channel.id,
            "channel_name": "privategroup" if channel.kind == "private" else channel.name,
            "user_id": user.id,
            "user_name": user.name,
            "command": command,
            "text": text,
            "response_url": self._response_url(user, channel),
            "trigger_id": self._trigger(),
        }

    def mention(self, user, channel, text, **more):
        event = self._said(user, channel, f"<@{BOT_USER}> {text}", **more)
        return self.event(event | {"type": "app_mention"}, channel)

    def direct_message(self, user, text, **more):
        return self.message(user, self.dm(user), text, **more)

    def message(self, user, channel, text, **more):
        event = self._said(user, channel, text, **more)
        return self.event(event | {"channel_type": _CHANNEL_TYPES[channel.kind]}, channel)

    def edit(self, said, text):
        """Of the message in an earlier event. With no text, deletes it."""
        channel = self.channels[said["channel"]]
        shown = next((one for one in channel.messages if one["ts"] == said["ts"]), said)
        before, ts = dict(shown), self.new_ts()
        event = {"type": "message", "channel": channel.id, "hidden": True, "ts": ts}
        event |= {"channel_type": _CHANNEL_TYPES[channel.kind], "previous_message": before}
        if text is None:
            channel.messages[:] = [one for one in channel.messages if one is not shown]
            event |= {"subtype": "message_deleted", "deleted_ts": said["ts"]}
            return self.event(event, channel)
        is_mention = said["type"] == "app_mention"
        shown["text"] = f"<@{BOT_USER}> {text}" if is_mention else text
        shown["edited"] = {"user": said["user"], "ts": ts}
        if is_mention:  # it comes again, under its old ts
            return self.event(said | shown | {"type": "app_mention"}, channel)
        return self.event(event | {"subtype": "message_changed", "message": dict(shown)}, channel)

    def home_opened(self, user, tab="home"):
        event = {"type": "app_home_opened", "user": user.id, "channel": self.dm(user).id}
        return self.event(event | {"tab": tab, "event_ts": self.new_ts()}, self.dm(user))

    def event(self, event, channel=None):
        return {
            "type": "event_callback",
            "api_app_id": APP,
            "team_id": TEAM,
            "event_id": f"Ev{uuid.uuid4().hex}",
            "event_time": int(time.time()),
            "event": event,
            "authorizations": [{"team_id": TEAM, "user_id": BOT_USER, "is_bot": True}],
            "is_ext_shared_channel": bool(channel and channel.shared),
        }

    def block_action(self, user, action_id, *, channel=None, message=None, view=None, **action):
        """A press or a pick: in `view`, else in `channel`, else on the user's Home.

        Given the message or view that holds the control, its type, value and block id are read
        from there. `action` adds to them: `value=…`, or `type="static_select", selected_option=…`.
        """
        place = self._place(user, channel, message, view)
        shown = _control(message or place.get("view", {}), action_id)
        assert shown or action or not (message or view), f"no control {action_id!r} is shown"
        pressed = {"type": "button", "block_id": "b1", **shown, "action_id": action_id, **action}
        if channel and not view:
            place["response_url"] = self._response_url(user, channel, message)
        more = {"actions": [pressed | {"action_ts": self.new_ts()}], "trigger_id": self._trigger()}
        return self._interaction("block_actions", user) | place | more

    def block_suggestion(self, user, action_id, value, *, channel=None, message=None, view=None):
        typed = {"action_id": action_id, "block_id": "b1", "value": value}
        place = self._place(user, channel, message, view)
        return self._interaction("block_suggestion", user) | place | typed

    def view_submission(self, user, view, values):
        """`view` is one of `modals`; `values` is `{block_id: {action_id: state}}`."""
        more = {"view": view | {"state": {"values": values}}, "trigger_id": self._trigger()}
        return self._interaction("view_submission", user) | more | {"response_urls": []}

    def _enter(self, user, channel):
        is_shut_out = self.has_agent_view and user.kind.endswith("guest")
        assert not is_shut_out, "a guest may not use an app that has the agent view"
        channel.members.add(user.id)

    def _said(self, user, channel, text, *, thread_ts=None, files=None, table=None):
        """Neither `files` nor a pasted `table`, a list of rows, is in the text."""
        self._enter(user, channel)
        pasted = table and {"type": "table", "rows": [list(map(_cell, row)) for row in table]}
        message = self.add_message(
            channel,
            user,
            text,
            thread_ts=thread_ts,
            files=files,
            subtype=files and "file_share",
            attachments=table and [{"fallback": "[no preview available]", "blocks": [pasted]}],
        )
        teams = {"user_team": user.team, "source_team": user.team} if channel.shared else {}
        bot = {"bot_id": f"B{user.id[1:]}"} if user.kind == "bot" else {}
        return message | teams | bot | {"channel": channel.id, "event_ts": message["ts"]}

    def _interaction(self, kind, user):
        return {
            "type": kind,
            "api_app_id": APP,
            "team": {"id": TEAM, "domain": "example"},
            "user": {"id": user.id, "username": user.name, "team_id": user.team},
            "enterprise": None,
            "is_enterprise_install": False,
        }

    def _place(self, user, channel, message, view):
        if view or not channel:
            view = view or self.homes.get(user.id) or {"id": "V0HOME", "type": "home", "blocks": []}
            container = {"type": "view", "view_id": view["id"]}
            return {"container": container, "view": {"state": {"values": {}}, **view}}
        self._enter(user, channel)
        message = message or {"type": "message", "user": BOT_USER, "ts": self.new_ts()}
        private = "recipient" in message
        container = {"type": "message", "channel_id": channel.id, "message_ts": message["ts"]}
        if "thread_ts" in message:
            container["thread_ts"] = message["thread_ts"]
        return {
            "container": container | {"is_ephemeral": private},
            "channel": {"id": channel.id, "name": channel.name},
            "state": {"values": {}},
        } | ({} if private else {"message": message})  # Slack keeps no copy of a private reply

    def _trigger(self):
        id = uuid.uuid4().hex
        self.triggers[id] = time.monotonic()
        return id

    def _response_url(self, user, channel, message=None):
        key = self.new_id("R")
        target = {"user": user, "channel": channel, "message": message}
        self.response_urls[key] = target | {"uses": 0, "issued": time.monotonic()}
        return f"{self.url}/response/{key}"


def _cell(value):
    """A text, a number, a list of rich text's elements, or None for an empty cell."""
    if isinstance(value, list):
        return {"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": value}]}
    if isinstance(value, int):
        return {"type": "raw_number", "value": value}
    return value and {"type": "raw_text", "text": value}


def _control(holder, action_id):
    for block in holder.get("blocks", []):
        for element in [*block.get("elements", []), block.get("accessory"), block.get("element")]:
            if element and element.get("action_id") == action_id:
                kept = {key: element[key] for key in ("type", "text", "value") if key in element}
                return kept | {"block_id": block.get("block_id", "b1")}
    return {}
