"""Posts what is due, once: digests, questions to holders, and DMs to successors and planners."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial

from bot.app import KeystoneApp
from bot.assistant import audit
from bot.assistant.interviewer import Interviewer
from bot.cards.card import Message
from bot.cards.deliveries import build_warning
from bot.delivery.digest import digest_for
from bot.delivery.interview import InterviewMail
from bot.delivery.notices import notices_for_learners, notices_for_planners
from bot.delivery.outgoing import (
    CannotPostThere,
    NothingToSay,
    Outgoing,
    Poster,
)
from bot.delivery.participants import messages_to_participants
from bot.delivery.plan_notices import plan_notices
from bot.delivery.reminders import task_reminders
from keystone_graph.access.viewer import UNRESTRICTED
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.callers import USER, id_in
from keystone_graph.base.errors import DatabaseDown, KeystoneError
from keystone_graph.base.results import Named
from keystone_graph.memory import deliveries as queue
from keystone_graph.memory.deliveries import Delivery
from keystone_graph.memory.org import Org, synced_orgs
from keystone_graph.memory.plan_store import plans_in
from keystone_graph.memory.store import Transaction
from keystone_graph.memory.subscriptions import (
    end_subscription,
    subscribe_plans,
    subscriptions,
)
from keystone_graph.tools.catalog.calls import blaming_a_swap

WARN_AFTER_FAILURES = 6  # about half an hour of retries

log = logging.getLogger(__name__)


@dataclass
class DeliveryReport:
    posted: Counter[str] = field(default_factory=Counter)  # by kind
    problems: list[str] = field(default_factory=list)


def deliver_due(keystone: KeystoneApp, poster: Poster, org: str | None = None) -> DeliveryReport:
    """Safe to call at any time from any replica. One failure holds up nothing else."""
    report = DeliveryReport()
    for name in [org] if org else synced_orgs(keystone.database):
        outbox = _Outbox(keystone, keystone.org(name), poster, report)
        outbox.guarded(outbox.deliver)
    return report


@dataclass
class _Outbox:
    keystone: KeystoneApp
    org: Org
    poster: Poster
    report: DeliveryReport

    @cached_property
    def snapshot(self) -> Snapshot:
        return Snapshot(self.org, UNRESTRICTED)

    def deliver(self) -> None:
        plans = plans_in(self.org.store, "adopted")
        subscribe_plans(self.org, plans)
        waiting = queue.deliveries(self.org.store)
        reported_to = {plan.report_to for plan in plans}
        for subscription in subscriptions(self.org).values():
            if subscription.for_plans and subscription.to not in reported_to:
                end_subscription(self.org, subscription, plans)
            elif subscription.key in waiting:
                self._post_all([digest_for(self.org, self.poster, subscription)], waiting)
        for source in (
            messages_to_participants,
            plan_notices,
            notices_for_learners,
            notices_for_planners,
        ):
            self.guarded(partial(self._post_all, source(self.snapshot, self.poster), waiting))
        self.guarded(self._remind)
        self.guarded(self._interview)

    def _remind(self) -> None:
        sent = queue.deliveries(self.org.store)  # with what has just gone out
        self._post_all(task_reminders(self.snapshot, self.poster, sent), sent)

    def guarded(self, work: Callable[[], None]) -> None:
        try:
            with blaming_a_swap(lambda: self.snapshot):
                work()
        except DatabaseDown:
            raise
        except KeystoneError as error:
            self._problem(f"Could not deliver for {self.org.name}: {error}")
        except Exception:
            log.exception("A delivery for %s failed", self.org.name)
            self.report.problems.append(f"A delivery for {self.org.name} failed. See the log.")

    def _interview(self) -> None:
        """Last, since a model may be slow."""
        interviewer = Interviewer(self.keystone, self.org)
        self.guarded(interviewer.follow_up_thin_answers)
        mail = InterviewMail(self.org, self.poster, interviewer)
        self._post_all(mail.news(), mail.waiting)
        for holder in mail.holders():
            self.guarded(partial(self._post_all, mail.questions_for(holder), mail.waiting))
        interviewer.read_answers()

    def _post_all(self, messages: Iterable[Outgoing], waiting: Mapping[str, Delivery]) -> None:
        for outgoing in messages:
            self.guarded(partial(self._post_if_due, outgoing, waiting.get(outgoing.key)))

    def _post_if_due(self, outgoing: Outgoing, delivery: Delivery | None) -> None:
        org = self.org
        new = Delivery(outgoing.key, outgoing.kind, outgoing.question, person=outgoing.person)
        delivery = delivery or queue.enqueue(org, new)
        if delivery.is_lost(org.clock()) and queue.mark_sent(org, delivery):
            self._record(outgoing.kind, outgoing.channel, "interrupted")
            advice = f"Keystone stopped while posting it, and never posts twice. {outgoing.if_lost}"
            self._warn(outgoing, outgoing.channel, "may not have arrived", advice)
        if not delivery.is_due(org.clock()):
            return
        try:
            message = outgoing.message()
        except NothingToSay:
            queue.skip(org, delivery, outgoing.next_due())
            return

        def claim(_: Transaction) -> Delivery | None:
            return queue.claim(org, delivery, outgoing.next_due()) if outgoing.is_wanted() else None

        if message and (claimed := org.store.atomically(claim)):
            self._post(outgoing, message, claimed)

    def _post(self, outgoing: Outgoing, message: Message, claimed: Delivery) -> None:
        to = None
        try:
            to = outgoing.address()
            thread = self.poster.post(self.org, to, message)
        except KeystoneError as error:
            self._record(outgoing.kind, to, "failed")
            self._problem(f"{outgoing.subject} was not posted{f' to {to}' if to else ''}. {error}")
            lasting = isinstance(error, CannotPostThere)
            warned = claimed.warned
            if not warned and (lasting or claimed.failures + 1 >= WARN_AFTER_FAILURES):
                unlinked = error.unlinked if isinstance(error, CannotPostThere) else None
                advice = f"{error} I keep trying."
                warned = self._warn(outgoing, to, "could not be posted", advice, unlinked)
            queue.retry_later(self.org, claimed, str(error), warned)
            return
        outgoing.on_posted()
        queue.mark_sent(self.org, claimed, thread)
        self._record(outgoing.kind, to, "posted")
        self.report.posted[outgoing.kind] += 1

    def _warn(
        self,
        outgoing: Outgoing,
        to: str | None,
        what: str,
        advice: str,
        unlinked: Named | None = None,
    ) -> bool:
        """The operator and MCP clients have no DM; the log and `digest` tell them."""
        if not id_in(outgoing.owner, USER):
            log.warning("%s %s. %s", outgoing.subject, what, advice)
            return True
        try:
            self.poster.post(
                self.org,
                outgoing.owner,
                build_warning(self.org.name, outgoing.subject, to, what, advice, unlinked),
            )
        except KeystoneError as error:
            log.warning("%s could not be told of a failed post: %s", outgoing.owner, error)
            return False
        self._record("delivery warning", outgoing.owner, "posted")
        return True

    def _problem(self, text: str) -> None:
        log.warning("%s", text)
        self.report.problems.append(text)

    def _record(self, kind: str, to: str | None, outcome: str) -> None:
        org = self.org.name
        audit.record(
            self.keystone, actor="keystone", action=kind, org=org, channel=to, outcome=outcome
        )
