"""Sends requests as Slack would, and remembers what came of each."""

import re
import time
from dataclasses import dataclass, field
from typing import Any

from bench.harness import Harness

EVENT_RETRIES = 3
TOLD_WITHIN_SECONDS = 60  # what Keystone promises the askers of a replica that died


@dataclass
class Request:
    kind: str
    success: str  # the pattern of a reply that says it was done
    subject: str = ""  # what it writes to…
    value: str = ""  # …and what it writes there
    user: str = ""
    at: float = field(default_factory=time.monotonic)
    acknowledged: bool = False
    replies: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)  # that it was interrupted

    @property
    def times_done(self) -> int:
        return sum(bool(re.match(self.success, text)) for text in self.replies)

    @property
    def is_done(self) -> bool:
        return self.times_done > 0

    @property
    def is_open(self) -> bool:
        """Keystone may still be working on it."""
        is_recent = time.monotonic() - self.at < TOLD_WITHIN_SECONDS
        return is_recent and not (self.replies or self.notices)

    @property
    def outcome(self) -> str:
        if self.replies:
            return "done" if self.is_done else "told of a failure"
        if self.notices:
            return "told of an interruption"
        return "acknowledged and never replied to" if self.acknowledged else "never acknowledged"

    @property
    def cause(self) -> str:
        """Of its failure, in Keystone's own words if it had any."""
        return ": ".join([self.kind, self.outcome, *(self.replies or self.notices)])


class FrontDesk:
    def __init__(self, harness: Harness, patience: float) -> None:
        self.requests: list[Request] = []
        self._harness, self._slack, self._patience = harness, harness.slack, patience

    def of(self, *kinds: str) -> list[Request]:
        return [one for one in self.requests if one.kind in kinds]

    def command(self, request: Request, text: str, user: Any = None) -> None:
        """By a new planner in a new channel, so that whatever is said there is about this alone.

        Slack never sends a command again. If it gets no ack, it tells the user so itself.
        """
        user = user or self._slack.add_user(request.kind, "admin")
        payload = self._slack.command(user, self._slack.add_channel("team"), text)
        self._send(request, user, payload)
        self._slack.replies_to(payload, self._patience * request.acknowledged)

    def reply(self, request: Request, text: str, user: Any, thread: str) -> None:
        """Slack sends an event again until it sees an ack. Here it always misses the first."""
        payload = self._slack.direct_message(user, text, thread_ts=thread)
        self._send(request, user, payload)
        for retry in range(1, 1 + EVENT_RETRIES):
            if self._harness.send(payload, retry) is not None:
                request.acknowledged = True
                break
        self._slack.replies_to(payload, self._patience * request.acknowledged)

    def _send(self, request: Request, user: Any, payload: dict[str, Any]) -> None:
        request.user = user.id
        request.replies = self._slack.replies_to(payload)
        request.notices = self._slack.notices_of(payload)
        self.requests.append(request)
        request.acknowledged = self._harness.send(payload) is not None
