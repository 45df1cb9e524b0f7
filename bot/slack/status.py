"""The line that says what Keystone is doing while a model works. It never delays an answer."""

import queue
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from slack_sdk import WebClient

from bot.slack.client import SlackFailed, calling_slack, respond, tidy_up
from bot.slack.request import SlackRequest
from keystone_graph.base.results import Call
from keystone_graph.tools.catalog.calls import catalog
from keystone_graph.tools.catalog.declaration import Job

THINKING = "is reading your question…"
QUIET_SECONDS = 0.5  # a quicker answer needs no status
QUIET_SECONDS_BEFORE_A_MESSAGE = 3.0

_DOING = {
    Job.RISK: "is working out the risk…",
    Job.CODE: "is looking at the code's history…",
    Job.PLANS: "is looking at plans and handovers…",
    Job.PEOPLE: "is looking at people and teams…",
}


@contextmanager
def status_line(
    client: WebClient, incoming: SlackRequest, stopping: threading.Event
) -> Iterator[Callable[[Call], None]]:
    """Gives what to call before each tool."""
    line = _StatusLine(client, incoming)
    # No daemon, so that a server which is stopping still clears the line.
    threading.Thread(target=line.keep, args=(stopping,), name="status", daemon=False).start()
    try:
        yield lambda call: line.texts.put(
            _DOING.get(
                tool.job if (tool := catalog().get(call.tool)) else Job.UPKEEP, "is working…"
            )
        )
    finally:
        line.done.set()
        line.texts.put(None)


class _StatusLine:
    """An agent's thread has a status of Slack's own. Elsewhere a short message stands in for it."""

    def __init__(self, client: WebClient, incoming: SlackRequest) -> None:
        self.texts: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self.done = threading.Event()
        self._client = client
        self._channel = incoming.channel or ""
        self._response_url = incoming.response_url
        self._thread = incoming.thread or (incoming.message if incoming.kind == "mention" else None)
        self._posted: str | None = None

    def keep(self, stopping: threading.Event) -> None:
        if self.done.wait(QUIET_SECONDS if self._thread else QUIET_SECONDS_BEFORE_A_MESSAGE):
            return
        shown = None
        text: str | None = THINKING
        with suppress(SlackFailed), calling_slack():
            while text and not self.done.is_set():
                if text != shown and self.texts.empty():
                    self._show(text, is_first=shown is None)
                    shown = text
                text = self.texts.get()
        tidy_up(self._clear, stopping)

    def _show(self, text: str, is_first: bool) -> None:
        channel, line = self._channel, f"Keystone {text}"
        if self._thread:
            if is_first:  # it takes no words of ours
                self._set_status("processing")
        elif self._response_url:
            if is_first:  # the URL can be used only five times
                respond(self._response_url, retry=False, response_type="ephemeral", text=line)
        elif self._posted:
            self._client.chat_update(channel=channel, ts=self._posted, text=line)
        else:
            self._posted = self._client.chat_postMessage(channel=channel, text=line)["ts"]

    def _clear(self) -> None:
        if self._thread:
            self._set_status("active")
        elif self._posted:
            self._client.chat_delete(channel=self._channel, ts=self._posted)

    def _set_status(self, status: str) -> None:
        """Slack refuses it for an app that is no agent, which leaves the 👀."""
        self._client.agents_sessions_setStatus(
            channel_id=self._channel, thread_ts=self._thread, status=status
        )
