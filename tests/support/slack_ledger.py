"""A stand-in Slack for long runs: it files each reply under its question and forgets the rest."""

import re
import threading
from collections import defaultdict, deque

from bot.cards.splitting import CONTINUED
from bot.slack.pending import INTERRUPTED
from tests.support.slack import FakeSlack


class LedgerSlack(FakeSlack):
    """A command is known by its response_url, and a message by its thread."""

    def __init__(self):
        super().__init__()
        self.calls = deque(maxlen=100)
        self.ephemerals = deque(maxlen=100)
        self._replies = defaultdict(list)  # the texts, by question
        self._notices = defaultdict(list)
        self._last_command = {}  # by channel, and by the DM with whoever gave it
        self._last_mention = {}  # by channel, since a private answer to one is in no thread
        self._bounced = {}  # by DM: the command whose response_url failed last
        self._arrived = threading.Condition()

    def command(self, user, channel, text=""):
        payload = super().command(user, channel, text)
        for place in (channel, self.dm(user)):
            self._last_command[place.id] = _question(payload)
        return payload

    def mention(self, user, channel, text, **more):
        payload = super().mention(user, channel, text, **more)
        self._last_mention[channel.id] = _question(payload)
        return payload

    def replies_to(self, payload, timeout=0):
        """Waits for the first. Later ones join the same list."""
        replies = self._replies[_question(payload)]
        with self._arrived:
            self._arrived.wait_for(lambda: replies, timeout)
        return replies

    def notices_of(self, payload):
        """That it was interrupted. One names only a place, so it is for the last command there."""
        return self._notices[_question(payload)]

    def _answer(self, path, token, args):
        status, headers, answer = super()._answer(path, token, args)
        if path.startswith("/response/") and not answer["ok"]:
            question = path.rpartition("/")[2]
            self._bounced[self.dm(self.response_urls[question]["user"]).id] = question
        return status, headers, answer

    def _run(self, area, name, token, args):
        answer = super()._run(area, name, token, args)
        text, thread, channel = args.get("text", ""), args.get("thread_ts"), args.get("channel")
        if text and INTERRUPTED.startswith(text[:60]):
            self._notices[thread or self._last_command.get(channel)].append(text)
        elif re.fullmatch(r"Keystone is .*…", text):
            pass  # a status line, which the answer replaces
        elif text.startswith(CONTINUED):
            pass  # a later part of the same reply
        elif area == "response":
            self._file(name, text)
        elif name in ("chat.postMessage", "chat.postEphemeral"):
            if name == "chat.postEphemeral":
                thread = thread or self._last_mention.get(channel)
            bounced = None if thread else self._bounced.pop(channel, None)
            if thread or (bounced and not self._replies[bounced]):
                self._file(thread or bounced, text)
        return answer

    def _file(self, question, text):
        with self._arrived:
            self._replies[question].append(text)
            self._arrived.notify_all()


def _question(payload):
    if "response_url" in payload:
        return payload["response_url"].rpartition("/")[2]
    return payload["event"].get("thread_ts") or payload["event"]["ts"]
