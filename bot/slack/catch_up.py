"""Fetches the replies, edits and deletions that no event brought, as while `serve` was down."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import replace

from bot.app import KeystoneApp
from bot.slack.access import AccessControl
from bot.slack.client import SlackFailed
from bot.slack.request import SlackRequest
from bot.slack.threads import Exchange, exchanges_in
from bot.slack.workspace import Workspace
from keystone_graph.base.errors import Refused
from keystone_graph.base.settings import DAY
from keystone_graph.memory.org import Org, synced_orgs
from keystone_graph.memory.questions import questions_of, read_question

READS_A_PASS = 20  # of up to two threads each; Slack allows 50 calls a minute
AGAIN_SECONDS, RECENT_DAYS = 3600, 14

log = logging.getLogger(__name__)


class CatchUp:
    """Reads every thread after the start, and recent ones hourly, in case Slack was cut off."""

    def __init__(
        self, keystone: KeystoneApp, workspace: Workspace, hear: Callable[[SlackRequest], None]
    ) -> None:
        self._keystone = keystone
        self._workspace = workspace
        self._access = AccessControl(keystone, workspace)
        self._hear = hear
        self._read_at: dict[str, float] = {}

    def run(self) -> None:
        for _, org, exchange in sorted(self._due(), key=lambda due: due[0])[:READS_A_PASS]:
            try:
                self._fetch(org, exchange)
            except (SlackFailed, Refused) as failure:
                if isinstance(failure, SlackFailed) and not failure.lasting:
                    raise
                log.info("The replies to Q%s were not fetched: %s", exchange.number, failure)
            self._read_at[exchange.threads[0]] = self._keystone.clock()

    def _due(self) -> Iterator[tuple[tuple[float, ...], Org, Exchange]]:
        """With its place in line. Open questions go first, lest a reminder follow an answer."""
        now = self._keystone.clock()
        for org in map(self._keystone.org, synced_orgs(self._keystone.database)):
            questions = {question.number: question for question in questions_of(org.store)}
            for exchange in exchanges_in(org) if questions else ():
                if question := questions.get(exchange.number):
                    read_at = self._read_at.get(exchange.threads[0], 0)
                    last = max(exchange.posted, question.answered_at or 0)
                    is_recent = now - last < RECENT_DAYS * DAY
                    if not read_at or (is_recent and now - read_at >= AGAIN_SECONDS):
                        yield (read_at, question.state != "open", -last), org, exchange

    def _fetch(self, org: Org, exchange: Exchange) -> None:
        """Hearing one reply reads the rest too, but only if Slack answers again."""
        question = read_question(org.store, exchange.number)
        news = exchange.news(question, exchange.read(self._workspace.client)) if question else []
        for reply in news:
            channel = str(reply.channel)
            if user := self._workspace.channel(channel).dm_with:
                self._access.authorize(user, channel, org.name)  # or they would be refused hourly
                self._hear(replace(reply, key="", user=user))
