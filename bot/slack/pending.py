"""Questions that were acknowledged and await a reply, so that none is dropped unsaid.

The asker is told rather than answered, since the dead replica may have carried the request out.
Only who asked and where is stored, never what.
"""

import json
import logging
import secrets
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import suppress
from functools import partial

from bot.app import KeystoneApp
from bot.cards.render import notice
from bot.slack.client import SlackFailed
from bot.slack.dispatcher import Dispatcher
from bot.slack.request import SlackRequest
from bot.slack.sending import post_card
from bot.slack.workers import Workers
from bot.slack.workspace import Workspace
from keystone_graph.base.errors import DatabaseDown, Refused
from keystone_graph.base.settings import DAY
from keystone_graph.db.database import Row
from keystone_graph.db.keys import Keys
from keystone_graph.db.lease import Busy, Lease

BEAT_SECONDS = 10
DEAD_AFTER_SECONDS = 30
GIVE_UP_SECONDS = 3600
MOST_ACK_DELAY_SECONDS = 1.0
WRITERS = 16
INTERRUPTED = (
    "Keystone was interrupted while it worked on your request. If you got no answer, ask again. "
    "If you asked for a change, check first whether it was made."
)

log = logging.getLogger(__name__)


class PendingQuestions:
    def __init__(self, keystone: KeystoneApp, workspace: Workspace, dispatcher: Dispatcher) -> None:
        self._keys = Keys(keystone.database)
        self._telling = Lease(keystone.database, "interrupted")
        self._workspace = workspace
        self._dispatcher = dispatcher
        self._replica = secrets.token_hex(8)
        self._writers = Workers("pending", WRITERS, 5000)
        self._open: set[str] = set()
        self._undeleted: set[str] = set()
        self._keeping_up = True

    def note(self, incoming: SlackRequest) -> Callable[[bool], None]:
        """Comes before the ack, which waits only for a database that keeps up.

        Gives what to call at the end, with whether the asker has heard anything.
        """
        if incoming.kind in ("home", "refill"):
            return lambda heard: None
        name = f"pending:{self._replica}:{secrets.token_hex(8)}"
        self._open.add(name)
        place = json.dumps([incoming.user, incoming.channel, incoming.thread])
        stored = self._writers.start(partial(self._store, name, place, time.monotonic()))
        if stored and self._keeping_up and wait([stored], MOST_ACK_DELAY_SECONDS).not_done:
            self._keeping_up = False

        def delete(_: object) -> None:
            self._undeleted.add(name)
            self._open.discard(name)
            self._writers.start(partial(self._delete, name))

        def end(heard: bool) -> None:
            if not heard:
                with suppress(DatabaseDown):  # as a dead replica would have left it
                    self._keys.put(name.replace(self._replica, "nobody"), place, DAY)
            if stored:
                stored.add_done_callback(delete)  # or the note could come after its deletion
            else:
                self._open.discard(name)

        return end

    def beat(self) -> None:
        """Tells the other replicas that this one lives."""
        if self._open or self._undeleted:
            self._keys.put(f"replica:{self._replica}", 1, DEAD_AFTER_SECONDS)
        for name in self._undeleted.copy():
            self._writers.start(partial(self._delete, name))

    def tell_askers_of_dead_replicas(self) -> None:
        """A note goes only once its asker is told, so neither Slack nor a second death loses it."""
        if not self._abandoned():
            return
        with suppress(Busy), self._telling.held():
            for place, rows in self._abandoned().items():
                is_settled = self._tell(*json.loads(place))
                for row in rows:
                    if is_settled or row["age"] > GIVE_UP_SECONDS:
                        self._keys.delete(row["name"])

    def finish(self) -> None:
        self._writers.finish()
        for name in self._undeleted.copy():
            self._delete(name)

    def _store(self, name: str, place: str, asked_at: float) -> None:
        with suppress(DatabaseDown):
            self._keys.put(name, place, DAY)
        self._keeping_up = time.monotonic() - asked_at < MOST_ACK_DELAY_SECONDS

    def _delete(self, name: str) -> None:
        with suppress(DatabaseDown):  # the next beat tries again
            if name in self._undeleted:
                self._keys.delete(name)
                self._undeleted.discard(name)

    def _abandoned(self) -> dict[str, list[Row]]:
        """By the asker and their place."""
        found = defaultdict(list)
        for row in self._keys.starting_with("pending:"):
            replica = row["name"].split(":")[1]
            is_overdue = replica != self._replica and row["age"] >= DEAD_AFTER_SECONDS
            if is_overdue and not self._keys.get(f"replica:{replica}"):
                found[row["value"]].append(row)
        return found

    def _tell(self, user: str, channel: str | None, thread: str | None) -> bool:
        """False if it is worth trying again."""
        message = notice(INTERRUPTED)
        if channel:
            with suppress(SlackFailed):
                asked = SlackRequest("notice", "", user, channel, thread=thread)
                self._dispatcher.replies.ephemeral(asked, message)
                return True
        try:
            self._dispatcher.access.authorize(user)
            post_card(self._workspace.client, self._workspace.dm_with(user), message)
        except (SlackFailed, Refused) as failure:
            log.warning("%s could not be told of an interrupted request: %s", user, failure)
            return isinstance(failure, Refused) or failure.lasting
        return True
