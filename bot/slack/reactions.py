"""The 👀 on a message that is being worked on. It has its own threads, so it delays no answer."""

import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial

from slack_sdk import WebClient

from bot.slack.client import SlackFailed, calling_slack, tidy_up
from bot.slack.request import SlackRequest
from bot.slack.workers import Workers

WORKING = "eyes"
MOST_SHOWN = 100  # Slack removes about 20 a minute, so any more would stay on for long


class Reactions:
    """A reaction, because Slack's status line is only for threads."""

    def __init__(self, no_retry_client: WebClient) -> None:
        self._client = no_retry_client
        self._adders = Workers("react", 2, MOST_SHOWN)
        self._remover = Workers("unreact", 1, MOST_SHOWN)
        self._room = threading.Semaphore(MOST_SHOWN)
        self.stopping = threading.Event()

    @contextmanager
    def working(self, incoming: SlackRequest) -> Iterator[None]:
        channel, message = incoming.channel, incoming.message
        if not (channel and message and self._room.acquire(blocking=False)):
            yield
            return
        added = self._adders.start(lambda: self._add(channel, message))
        try:
            yield
        finally:
            if not added or not self._remover.start(lambda: self._remove(channel, message, added)):
                self._room.release()

    def finish(self) -> None:
        self.stopping.set()
        self._adders.finish()
        self._remover.finish()

    def _add(self, channel: str, message: str) -> bool:
        """Whether it may be there: a call that timed out can still have worked."""
        if self.stopping.is_set():
            return False
        try:
            with calling_slack():
                self._client.reactions_add(channel=channel, timestamp=message, name=WORKING)
        except SlackFailed as failure:
            return failure.code == "no connection"
        return True

    def _remove(self, channel: str, message: str, added: Future[bool]) -> None:
        if added.result():
            remove = self._client.reactions_remove
            tidy_up(
                partial(remove, channel=channel, timestamp=message, name=WORKING), self.stopping
            )
        self._room.release()
