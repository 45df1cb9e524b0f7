"""Scheduled syncs and digests. Every job is safe to run on any number of replicas."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial

from apscheduler.schedulers.background import BackgroundScheduler

from bot import telemetry
from bot.admin.kept_backups import back_up_daily, missing_memory
from bot.app import KeystoneApp
from bot.assistant.conversations import forget_old
from bot.delivery.outbox import deliver_due
from bot.server.syncs import Syncs
from bot.slack.catch_up import CatchUp
from bot.slack.pending import BEAT_SECONDS, PendingQuestions
from bot.slack.people import UserMatcher
from bot.slack.poster import slack_poster
from bot.slack.workers import Workers
from bot.slack.workspace import Workspace
from keystone_graph.analysis import text_index
from keystone_graph.base.errors import KeystoneError
from keystone_graph.db.keys import Keys
from keystone_graph.memory.org import Org
from keystone_graph.reports.pr_polling import poll

MINUTE, HOUR = 60, 3600
MATCH_SECONDS = 15 * MINUTE
POLL_SECONDS = 2 * MINUTE
INDEX_SECONDS = 10

log = logging.getLogger(__name__)


class Scheduler:
    def __init__(self, keystone: KeystoneApp, workspace: Workspace) -> None:
        self._keystone = keystone
        self._poster = slack_poster(keystone, workspace)
        self._people = UserMatcher(keystone, workspace)
        self._syncs = Syncs(keystone, after_sync=self._people.match_everyone)
        self._deliverer = Workers("deliver", 1, 1)
        self._stopping = threading.Event()

    def deliver(self) -> None:
        _run("deliver", lambda: deliver_due(self._keystone, self._poster))

    def deliver_soon(self) -> None:
        """After a write. One pass that has not begun yet serves all the writes before it."""
        self._deliverer.start(self.deliver)

    def finish_delivering(self) -> None:
        self._deliverer.finish()

    def check_pulls(self) -> None:
        for org in map(self._keystone.org, self._keystone.config.orgs):
            _run("check", partial(poll, org, partial(self._can_dm, org)))

    def index_texts(self) -> None:
        """Any replica may have synced, and each has a search index of its own."""
        for org in map(self._keystone.org, self._keystone.org_names()):
            _run("index", partial(text_index.catch_up, org, self._stopping.is_set))

    def _can_dm(self, org: Org, person: str) -> bool:
        return self._poster.user_of(org, person) is not None

    def _guard_memory(self) -> None:
        if self._keystone.loss.is_missing():
            log.error("%s", missing_memory(self._keystone))
        else:
            back_up_daily(self._keystone)

    @contextmanager
    def running(self, pending: PendingQuestions, catch_up: CatchUp) -> Iterator[None]:
        # It would warn of every minute that a long sync spans.
        logging.getLogger("apscheduler").setLevel(logging.ERROR)
        scheduler = BackgroundScheduler(
            timezone=UTC, job_defaults={"coalesce": True, "misfire_grace_time": None}
        )

        def every(seconds: float, job: Callable[[], None]) -> None:
            scheduler.add_job(job, "interval", seconds=seconds, next_run_time=datetime.now(UTC))

        def hear_and_deliver() -> None:
            _run("catch up", catch_up.run)
            self.deliver()

        keys = Keys(self._keystone.database)
        every(MINUTE, hear_and_deliver)
        every(POLL_SECONDS, self.check_pulls)
        every(INDEX_SECONDS, lambda: _run("indexes", self.index_texts))
        every(BEAT_SECONDS, lambda: _run("beat", pending.beat))
        every(BEAT_SECONDS, lambda: _run("orphans", pending.tell_askers_of_dead_replicas))
        every(BEAT_SECONDS, lambda: _run("note", self._keystone.loss.note_writes))
        every(10 * MINUTE, lambda: _run("sweep", keys.sweep))
        every(10 * MINUTE, lambda: _run("backup", self._guard_memory))
        every(HOUR, lambda: _run("forget", lambda: forget_old(self._keystone)))
        every(MATCH_SECONDS, lambda: _run("match", self._people.match_everyone))
        every(MATCH_SECONDS, lambda: _run("teams", self._people.refresh_teams))
        if self._syncs.seconds:
            every(
                min(max(self._syncs.seconds, 1), MINUTE), lambda: _run("sync", self._syncs.run_due)
            )
        scheduler.start()
        try:
            yield
        finally:
            self._stopping.set()
            self._syncs.stop()
            scheduler.shutdown()


def _run(name: str, job: Callable[[], object]) -> None:
    try:
        with telemetry.span(f"job.{name}"):
            job()
    except KeystoneError as error:
        log.warning("The %s job will try again: %s", name, error)
    except Exception:
        log.exception("The %s job failed", name)
