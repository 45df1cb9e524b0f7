"""Holds an interview's threads against what has been heard of them.

Slack's events come late, out of order, or never. So the thread itself is read, and whatever is new
in it is acted on once, in the order in which it was written.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

from slack_sdk import WebClient

from bot.slack.client import SlackFailed, calling_slack
from bot.slack.request import Payload, SlackRequest, as_request, checksum_of, is_spoken
from bot.slack.sending import thread_name
from bot.slack.workspace import PAGE
from keystone_graph.db.lease import Lease
from keystone_graph.memory.deliveries import deliveries
from keystone_graph.memory.org import Org
from keystone_graph.memory.questions import Question, change_question, read_question

WAIT_SECONDS = 120

# In place of a checksum. One that Slack only failed to list may be listed again.
_DELETED, _UNLISTED = "deleted", "unlisted"

Threads = Mapping[str, list[Payload]]  # the messages, by the thread's name


@dataclass
class Exchange:
    """The threads of a question and its reminders, or that of one DM which brought its answer."""

    number: int
    with_holder: bool
    posted: int = 0
    threads: list[str] = field(default_factory=list)  # the newest last

    def read(self, client: WebClient) -> Threads:
        """Without a thread that is gone, as when a workspace keeps messages only for a time."""
        found = {}
        for thread in self.threads:
            channel, _, ts = thread.partition(":")
            try:
                with calling_slack():
                    pages = client.conversations_replies(channel=channel, ts=ts, limit=PAGE)
                    messages = [message for page in pages for message in page["messages"]]
            except SlackFailed as failure:
                if not failure.lasting:
                    raise
                continue
            if any(message["ts"] == ts and message.get("bot_id") for message in messages):
                found[thread] = messages
        return found

    def news(
        self, question: Question, threads: Threads, event: SlackRequest | None = None
    ) -> list[SlackRequest]:
        """`question` must have been read before `threads`, or a new reply would seem deleted."""
        entries = [entry.split() for entry in question.heard]
        heard = {ts: (float(version), checksum) for ts, version, checksum in entries}
        since = min((float(version) for _, version, _ in entries), default=math.inf)
        replies = {reply.message or "": reply for reply in _listed(threads, since)}
        listed = {message["ts"] for messages in threads.values() for message in messages}
        if self.with_holder and len(threads) == len(self.threads):
            replies |= self._unlisted(question, listed)
        if event and (ts := event.message):
            is_gone = ts not in listed and thread_of(event) in threads
            is_newer = ts not in replies or event.version > replies[ts].version
            if event.deleted or (is_newer and not is_gone):
                replies[ts] = replace(event, kind=replies.get(ts, event).kind)
        return [
            replace(reply, kind="edit" if ts in heard or reply.deleted else reply.kind)
            for ts, reply in sorted(replies.items())
            if ts not in heard or _differs(reply, *heard[ts])
        ]

    def _unlisted(self, question: Question, listed: set[str]) -> dict[str, SlackRequest]:
        channel, _, thread = self.threads[-1].partition(":")
        gone = SlackRequest("edit", "", "", channel, thread=thread, deleted=True)
        return {
            ts: replace(gone, message=ts, version=float(max(*listed, ts)))
            for ts in set(question.messages) - listed
            if ts > min(listed) and ts.replace(".", "", 1).isdecimal()
        }


def exchanges_in(org: Org) -> list[Exchange]:
    found: dict[object, Exchange] = {}
    for delivery in sorted(
        deliveries(org.store).values(), key=lambda delivery: delivery.began or 0
    ):
        if delivery.thread and delivery.question:
            number, with_holder = delivery.question, delivery.kind != "answer"
            key = number if with_holder else delivery.key
            exchange = found.setdefault(key, Exchange(number, with_holder))
            exchange.posted = delivery.began or 0
            exchange.threads.append(delivery.thread)
    return list(found.values())


def thread_of(reply: SlackRequest) -> str:
    return thread_name(str(reply.channel), str(reply.thread))


def hear_thread(
    client: WebClient, org: Org, event: SlackRequest, act: Callable[[SlackRequest], object]
) -> None:
    """Acts on all that is new around an event. If Slack does not say, only on the event."""
    for exchange in (found for found in exchanges_in(org) if thread_of(event) in found.threads):
        lease = Lease(org.database, f"replies:{org.name}:{exchange.number}:{event.channel}")
        with lease.held(WAIT_SECONDS):
            if not (question := read_question(org.store, exchange.number)):
                act(event)
                return
            threads: Threads = {}
            with suppress(SlackFailed):
                threads = exchange.read(client)
            for reply in exchange.news(question, threads, event):
                if reply.channel == event.channel:
                    try:
                        act(replace(reply, user=event.user))
                    finally:  # of a failure, its writer is told
                        _note_heard(org, question, reply)


def _listed(threads: Threads, since: float) -> Iterator[SlackRequest]:
    """What Keystone replied to before it noted anything as heard, it had heard too."""
    for thread, messages in threads.items():
        own = (float(message["ts"]) for message in messages if message.get("bot_id"))
        replied = max((ts for ts in own if ts <= since), default=0)
        for message in filter(is_spoken, messages):
            kind = "edit" if float(message["ts"]) < replied else "dm"
            reply = as_request(kind, thread.partition(":")[0], message)
            if reply.version > replied:
                yield reply


def _state_of(reply: SlackRequest) -> str:
    if reply.deleted:
        return _DELETED if reply.key else _UNLISTED
    return checksum_of(reply.content)


def _differs(reply: SlackRequest, version: float, state: str) -> bool:
    is_later = reply.deleted or reply.version >= version or state == _UNLISTED
    return state not in (_DELETED, _state_of(reply)) and is_later


def _note_heard(org: Org, question: Question, reply: SlackRequest) -> None:
    entry = f"{reply.message} {reply.version} {_state_of(reply)}"
    change_question(org.store, question, lambda present: {"heard": [*present.heard, entry]})
