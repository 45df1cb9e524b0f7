"""The Web API methods of the stand-in Slack. `chat.update` is answered by `chat_update`."""

import json
import time

from tests.support.block_kit import check_blocks, check_view
from tests.support.slack_workspace import BOT, BOT_USER, TEAM, ApiError

_READ = {"public": "channels:read", "private": "groups:read", "dm": "im:read"}
_READ["group_dm"] = "mpim:read"
_HISTORY = {kind: scope.replace("read", "history") for kind, scope in _READ.items()}

# The scope that each method needs: none, one, or one for each kind of channel.
SCOPES = {
    "agents.sessions.setStatus": "chat:write",
    "apps.connections.open": None,
    "assistant.threads.setStatus": "chat:write",
    "assistant.threads.setSuggestedPrompts": "assistant:write",
    "auth.test": None,
    "chat.delete": "chat:write",
    "chat.getPermalink": None,
    "chat.postEphemeral": "chat:write",
    "chat.postMessage": "chat:write",
    "chat.update": "chat:write",
    "conversations.history": _HISTORY,
    "conversations.info": _READ,
    "conversations.members": _READ,
    "conversations.open": "im:write",
    "conversations.replies": _HISTORY,
    "files.completeUploadExternal": "files:write",
    "files.getUploadURLExternal": "files:write",
    "files.info": "files:read",
    "pins.list": "pins:read",
    "reactions.add": "reactions:write",
    "reactions.remove": "reactions:write",
    "usergroups.list": "usergroups:read",
    "usergroups.users.list": "usergroups:read",
    "users.info": "users:read",
    "users.list": "users:read",
    "views.open": None,
    "views.publish": None,
    "views.update": None,
}
DEFAULT_SCOPES = frozenset(
    {scope for scope in SCOPES.values() if isinstance(scope, str)}
    | {*_READ.values(), *_HISTORY.values(), "app_mentions:read", "commands", "users:read.email"}
)
TRIGGER_SECONDS = 3
MOST_CHARACTERS = 11_000  # of a whole message; reported, and in no documentation
RESPONSE_URL_USES, RESPONSE_URL_SECONDS = 5, 30 * 60


class WebApi:
    def __init__(self, slack):
        self.slack = slack

    def call(self, method, token, args):
        if method not in SCOPES:
            raise ApiError("unknown_method")
        if token not in (self.slack.bot_token, self.slack.app_token):
            raise ApiError("invalid_auth" if token else "not_authed")
        if (token == self.slack.app_token) != (method == "apps.connections.open"):
            raise ApiError("not_allowed_token_type")
        scope = SCOPES[method]
        if isinstance(scope, dict):
            scope = scope[self._channel(args.get("channel"), joined=False).kind]
        if scope and scope not in self.slack.scopes:
            raise ApiError("missing_scope", needed=scope, provided=",".join(self.slack.scopes))
        return {"ok": True, **getattr(self, method.replace(".", "_").lower())(_Arguments(args))}

    def respond(self, key, args):
        """A post to a response_url."""
        target = self.slack.response_urls.get(key)
        if not target or time.monotonic() - target["issued"] > RESPONSE_URL_SECONDS:
            raise ApiError("expired_url")
        target["uses"] += 1
        if target["uses"] > RESPONSE_URL_USES:
            raise ApiError("used_url")
        channel, original = target["channel"], target["message"]
        public = args.get("response_type") == "in_channel"
        content = None
        if not args.get("delete_original") or args.get("text") or args.get("blocks"):
            content = _content(args)
        if original and args.get("delete_original"):
            for shown in (channel.messages, self.slack.ephemerals):
                shown[:] = [message for message in shown if message is not original]
        # A reply to a button replaces its message unless it says otherwise, and stays as private.
        elif original and args.get("replace_original", True):
            original.pop("blocks", None)
            original.update(content)
            content = None
        if content and public:
            self._post(channel, content)
        elif content:
            self._whisper(channel, target["user"].id, content)
        return {"ok": True}

    def auth_test(self, args):
        who = {"user": "keystone", "user_id": BOT_USER, "bot_id": BOT}
        return {"url": "https://example.slack.com/", "team": "Example", "team_id": TEAM, **who}

    def apps_connections_open(self, args):
        return {"url": self.slack.socket.url}

    def chat_postmessage(self, args):
        user = self.slack.users.get(args["channel"])
        channel = self.slack.dm(user) if user else self._writable(args["channel"])
        if channel.refusal:
            raise ApiError(channel.refusal)
        message = self._post(channel, _content(args))
        return {"channel": channel.id, "ts": message["ts"], "message": message}

    def chat_postephemeral(self, args):
        channel = self._writable(args["channel"])
        if self._user(args["user"]).id not in channel.members:
            raise ApiError("user_not_in_channel")
        return {"message_ts": self._whisper(channel, args["user"], _content(args))["ts"]}

    def chat_update(self, args):
        message = self._message(args["channel"], args["ts"])
        if message["user"] != BOT_USER:
            raise ApiError("cant_update_message")
        message.update(_content(args))
        return {"channel": args["channel"], "ts": args["ts"], "message": message}

    def chat_delete(self, args):
        message = self._message(args["channel"], args["ts"])
        if message["user"] != BOT_USER:
            raise ApiError("cant_delete_message")
        self._channel(args["channel"]).messages.remove(message)
        return {"channel": args["channel"], "ts": args["ts"]}

    def chat_getpermalink(self, args):
        message = self._message(args["channel"], args["message_ts"])
        return {"channel": args["channel"], "permalink": _permalink(args["channel"], message)}

    def conversations_open(self, args):
        user = self._user(args["users"])
        if user.kind == "deactivated":
            raise ApiError("user_disabled")
        return {"channel": {"id": self.slack.dm(user).id}}

    def conversations_info(self, args):
        return {"channel": self._channel(args["channel"], joined=False).as_json()}

    def conversations_members(self, args):
        return _page("members", sorted(self._channel(args["channel"], joined=False).members), args)

    def conversations_history(self, args):
        oldest, latest = float(args.get("oldest", 0)), float(args.get("latest", "inf"))
        messages = [
            message
            for message in reversed(self._channel(args["channel"]).messages)
            if "thread_ts" not in message and oldest < float(message["ts"]) < latest
        ]
        return _page("messages", messages, args)

    def conversations_replies(self, args):
        messages = self._channel(args["channel"]).messages
        thread = [one for one in messages if args["ts"] in (one["ts"], one.get("thread_ts"))]
        if not thread:
            raise ApiError("thread_not_found")
        return _page("messages", thread, args)

    def users_info(self, args):
        return {"user": self._user(args["user"]).as_json("users:read.email" in self.slack.scopes)}

    def users_list(self, args):
        with_email = "users:read.email" in self.slack.scopes
        users = list(self.slack.users.values())  # a load run adds some meanwhile
        return _page("members", [user.as_json(with_email) for user in users], args)

    def usergroups_list(self, args):
        hidden = () if args.get("include_users") in (True, "1", "true") else ("users",)
        groups = self.slack.groups.values()
        return {"usergroups": [{k: v for k, v in g.items() if k not in hidden} for g in groups]}

    def usergroups_users_list(self, args):
        if args["usergroup"] not in self.slack.groups:
            raise ApiError("no_such_subteam")
        return {"users": self.slack.groups[args["usergroup"]]["users"]}

    def views_publish(self, args):
        user, view = self._user(args["user_id"]), self._view(args, "home")
        self.slack.homes[user.id] = view
        return {"view": view}

    def views_open(self, args):
        if args["trigger_id"] not in self.slack.triggers:
            raise ApiError("invalid_trigger_id")
        issued = self.slack.triggers[args["trigger_id"]]
        if issued is None:
            raise ApiError("exchanged_trigger_id")
        if time.monotonic() - issued > TRIGGER_SECONDS:
            raise ApiError("expired_trigger_id")
        view = self._view(args, "modal")
        self.slack.triggers[args["trigger_id"]] = None
        self.slack.modals.append(view)
        return {"view": view}

    def views_update(self, args):
        name = "external_id" if args.get("external_id") else "id"
        wanted = args.get("external_id") or args["view_id"]
        shown = next((one for one in self.slack.modals if one.get(name) == wanted), None)
        if shown is None:
            raise ApiError("not_found")
        if args.get("hash") not in (None, shown["hash"]):
            raise ApiError("hash_conflict")
        view = self._view(args, "modal")
        # What was entered stays for as long as its block keeps its id.
        ids = {block.get("block_id") for block in view["blocks"]}
        entered = {id: one for id, one in shown.get("entered", {}).items() if id in ids}
        view |= {"id": shown["id"], "entered": entered}
        shown.clear()
        shown.update(view)
        return {"view": view}

    def take_ack(self, view, ack):
        """Does to a submitted modal what its ack says, and fails where Slack would."""
        assert ack.seconds < TRIGGER_SECONDS, "the user saw: We had some trouble connecting"
        answer = ack.body or {"response_action": "clear"}
        if answer["response_action"] == "errors":
            inputs = {block["block_id"] for block in view["blocks"] if block["type"] == "input"}
            assert answer["errors"].keys() <= inputs
            assert all(answer["errors"].values())
        elif answer["response_action"] == "push":
            self.slack.modals.append(self._view(answer, "modal"))
        else:
            assert answer == {"response_action": "clear"}
            self.slack.modals[:] = [one for one in self.slack.modals if one is not view]

    def pins_list(self, args):
        channel = self._channel(args["channel"])
        pinned = [m | {"permalink": _permalink(channel.id, m)} for m in channel.pinned]
        return {"items": [{"type": "message", "channel": channel.id, "message": m} for m in pinned]}

    def reactions_add(self, args):
        reactions = self._message(args["channel"], args["timestamp"]).setdefault("reactions", [])
        if _reaction(args) in reactions:
            raise ApiError("already_reacted")
        reactions.append(_reaction(args))
        return {}

    def reactions_remove(self, args):
        reactions = self._message(args["channel"], args["timestamp"]).get("reactions", [])
        if _reaction(args) not in reactions:
            raise ApiError("no_reaction")
        reactions.remove(_reaction(args))
        return {}

    def assistant_threads_setstatus(self, args):
        self._message(args["channel_id"], args["thread_ts"])["status"] = args["status"]
        return {}

    def agents_sessions_setstatus(self, args):
        if args["status"] not in ("active", "processing", "suspended", "closed"):
            raise ApiError("invalid_arguments")
        return self.assistant_threads_setstatus(args)

    def assistant_threads_setsuggestedprompts(self, args):
        prompts = _decoded(args["prompts"])
        is_sound = 0 < len(prompts) <= 4 and all(
            one.keys() == {"title", "message"} for one in prompts
        )
        if self._channel(args["channel_id"]).kind != "dm" or not is_sound:
            raise ApiError("invalid_arguments")
        return {}

    def files_info(self, args):
        if args["file"] not in self.slack.shared_files:
            raise ApiError("file_not_found")
        file, content = self.slack.shared_files[args["file"]]
        text = {"content": content, "is_truncated": False} if isinstance(content, str) else {}
        return {"file": file, **text}

    def files_getuploadurlexternal(self, args):
        if int(args["length"]) < 1 or len(args.get("alt_txt", "")) > 1000:
            raise ApiError("invalid_arguments")
        id = self.slack.new_id("F")
        self.slack.files[id] = {"id": id, "filename": args["filename"], "content": None}
        self.slack.files[id] |= {"alt_txt": args.get("alt_txt"), "channels": None}
        return {"file_id": id, "upload_url": f"{self.slack.url}/upload/{id}"}

    def files_completeuploadexternal(self, args):
        ids = filter(None, (args.get("channel_id") or args.get("channels") or "").split(","))
        channels = [self._channel(id) for id in ids]
        done = []
        for entry in _decoded(args["files"]):
            file = self.slack.files.get(entry["id"])
            if not file or file["content"] is None or file["channels"] is not None:
                raise ApiError("file_not_found")
            title = entry.get("title", file["filename"])
            file |= {"title": title, "channels": [channel.id for channel in channels]}
            link = f"https://example.slack.com/files/{BOT_USER}/{file['id']}"
            done.append({"id": file["id"], "title": title, "permalink": link})
        shared = {"text": args.get("initial_comment", ""), "thread_ts": args.get("thread_ts")}
        for channel in channels:
            self._post(channel, shared | {"files": done})
        return {"files": done}

    def _user(self, id):
        if id not in self.slack.users:
            raise ApiError("user_not_found")
        return self.slack.users[id]

    def _channel(self, id, joined=True):
        channel = self.slack.channels.get(id)
        if not channel or (BOT_USER not in channel.members and channel.kind != "public"):
            raise ApiError("channel_not_found")
        if joined and BOT_USER not in channel.members:
            raise ApiError("not_in_channel")
        return channel

    def _writable(self, id):
        channel = self._channel(id, joined="chat:write.public" not in self.slack.scopes)
        if channel.archived:
            raise ApiError("is_archived")
        return channel

    def _message(self, channel, ts):
        for message in self._channel(channel).messages:
            if message["ts"] == ts:
                return message
        raise ApiError("message_not_found")

    def _post(self, channel, content):
        return self.slack.add_message(channel, self.slack.users[BOT_USER], bot_id=BOT, **content)

    def _whisper(self, channel, user, content):
        message = {"channel": channel.id, "recipient": user, "ts": self.slack.new_ts(), **content}
        self.slack.ephemerals.append(message)
        return message

    def _view(self, args, kind):
        view = _decoded(args["view"])
        _checked(check_view, view, "invalid_arguments")
        if view["type"] != kind:
            raise ApiError("invalid_arguments")
        id = self.slack.new_id("V")
        return {"private_metadata": "", "callback_id": "", **view, "id": id, "hash": f"{id}.1"}


class _Arguments(dict):
    def __missing__(self, name):
        raise ApiError("invalid_arguments", detail=f"missing required field: {name}")


def _decoded(value):
    return json.loads(value) if isinstance(value, str) else value


def _checked(check, value, error):
    try:
        check(value)
    except AssertionError as problem:
        raise ApiError(error, response_metadata={"messages": [str(problem)]}) from None


def _content(args):
    content = {"text": args.get("text") or ""}
    content |= {key: args[key] for key in ("thread_ts", "metadata") if args.get(key)}
    if args.get("blocks") is not None:
        content["blocks"] = _decoded(args["blocks"])
        _checked(check_blocks, content["blocks"], "invalid_blocks")
        if len(json.dumps(content["blocks"], ensure_ascii=False)) >= MOST_CHARACTERS:
            raise ApiError("msg_blocks_too_long")
    if not content["text"] and not content.get("blocks"):
        raise ApiError("no_text")
    if len(content["text"]) > 40_000:
        raise ApiError("msg_too_long")
    return content


def _page(name, items, args):
    start = int(args.get("cursor") or 0)
    end = start + int(args.get("limit", 100))
    cursor = {"next_cursor": str(end) if end < len(items) else ""}
    return {name: items[start:end], "has_more": end < len(items), "response_metadata": cursor}


def _permalink(channel, message):
    return f"https://example.slack.com/archives/{channel}/p{message['ts'].replace('.', '')}"


def _reaction(args):
    return {"name": args["name"], "users": [BOT_USER], "count": 1}
