"""The message shortcut that keeps a thread, so that `why` can quote it."""

from collections.abc import Iterator

from bot.app import KeystoneApp
from bot.assistant import audit
from bot.assistant.typed_text import as_markdown
from bot.cards.card import Button, Card, call
from bot.slack.client import SlackFailed, calling_slack
from bot.slack.content import Content, content_of, not_kept
from bot.slack.dispatcher import AuthorizedRequest
from bot.slack.replies import Replies
from bot.slack.request import Payload, SlackRequest, is_spoken
from bot.slack.workspace import Workspace
from keystone_graph.base.callers import Role
from keystone_graph.base.errors import KeystoneError, Refused
from keystone_graph.base.readers import EVERYONE
from keystone_graph.base.text import as_kept, code_of, count, sanitize
from keystone_graph.memory.erasure import erased_from
from keystone_graph.memory.notes import Said, keep_thread
from keystone_graph.tools.undo import undoable

KEEP_THREAD = "keep_thread"
MOST_MESSAGES = 200


def read_shortcut(body: Payload) -> SlackRequest:
    message = body["message"]
    return SlackRequest(
        "shortcut",
        body["trigger_id"],
        body["user"]["id"],
        body["channel"]["id"],
        message=message["ts"],
        thread=message.get("thread_ts"),
        response_url=body["response_url"],
    )


class ThreadKeeper:
    def __init__(self, keystone: KeystoneApp, workspace: Workspace) -> None:
        self._keystone = keystone
        self._workspace = workspace

    def handle(self, authorized: AuthorizedRequest) -> None:
        incoming, context = authorized.incoming, authorized.request.context
        if authorized.authorization.alone:
            raise Refused("Only a thread in a channel can be kept. Here, use: /keystone note TEXT")
        messages, is_cut = self._replies(incoming)
        contents = {
            message["ts"]: content_of(self._workspace, message.get("text", ""), message)
            for message in filter(is_spoken, messages)
        }
        said = list(self._fit_to_keep(authorized, messages, contents))
        if not said:
            raise KeystoneError("That thread has no text that I can keep. Bots' is left out.")
        thread, org = said[0].thread, context.org.name
        forget = call("forget_thread", thread=thread)
        with undoable(context, f"Thread {thread} is kept.", role=Role.ASKER) as change:
            if not keep_thread(context.org, context.caller.id, said):
                change.edits = None  # the first copy is gone
        audit.record(
            self._keystone,
            actor=incoming.user,
            action=incoming.kind,
            org=org,
            channel=incoming.channel,
            tools=[f"{KEEP_THREAD} {thread}"],
            outcome="from_memory",
        )
        readers = (
            "to everyone who may ask" if EVERYONE in said[0].readers else "in this channel only"
        )
        card = Card(org)
        card.section(f"Kept {count(len(said), 'message')}. Keystone can quote them {readers}.")
        if left_out := [name for content in contents.values() for name in content.left_out]:
            card.section(not_kept(left_out))
        cut = f"Only the first {MOST_MESSAGES} were read. " * is_cut
        card.footnote(f"{cut}Keep the thread again to take in later replies, edits and deletions.")
        card.buttons(Button("Forget it", forget))
        Replies(self._workspace).ephemeral(incoming, card.message())

    def _replies(self, incoming: SlackRequest) -> tuple[list[Payload], bool]:
        """Also whether there are more."""
        messages: list[Payload] = []
        try:
            with calling_slack():
                for page in self._workspace.client.conversations_replies(
                    channel=str(incoming.channel),
                    ts=str(incoming.thread or incoming.message),
                    limit=MOST_MESSAGES,
                ):
                    messages += page["messages"]
                    if len(messages) > MOST_MESSAGES:
                        break
        except SlackFailed as failure:
            if failure.code != "not_in_channel":
                raise
            raise KeystoneError("I cannot read this channel. First: /invite @Keystone") from None
        once = list({message["ts"]: message for message in messages}.values())
        return once[:MOST_MESSAGES], len(messages) > MOST_MESSAGES

    def _fit_to_keep(
        self, authorized: AuthorizedRequest, messages: list[Payload], contents: dict[str, Content]
    ) -> Iterator[Said]:
        incoming, org = authorized.incoming, authorized.request.context.org
        channel, first = self._workspace.channel(str(incoming.channel)), messages[0]["ts"]
        with calling_slack():
            link = self._workspace.client.chat_getPermalink(channel=channel.id, message_ts=first)
        folder = link["permalink"].partition("?")[0].rpartition("/")[0]
        erased = erased_from(org)
        for one in filter(is_spoken, messages):
            written = contents[one["ts"]].mrkdwn
            if not (text := as_kept(as_markdown(written)).strip()):
                continue
            user = self._workspace.user(one["user"])
            if not erased.include(user.name, user.id, user.address or ""):
                yield Said(
                    thread=code_of(f"{channel.id} {first}"),
                    place=f"#{channel.name}",
                    readers=[channel.id if channel.private else EVERYONE],
                    text=erased.taken_from(text),
                    url=f"{folder}/p{one['ts'].replace('.', '')}?thread_ts={first}",
                    at=int(float(one["ts"])),
                    signed=sanitize(user.name),
                    user=user.id,
                    person=authorized.request.person_of(user.id),
                )
