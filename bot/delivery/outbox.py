"""Posts what is due, once: digests, questions to holders, and DMs to successors and planners."""

import logging
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial

from bot.app import KeystoneApp
from bot.assistant import audit
from bot.assistant.interviewer import Interviewer
from bot.cards.card import Message, call
from bot.cards.deliveries import build_invitation, build_warning
from bot.cards.render import render
from bot.delivery.interview import InterviewMail, Letter
from bot.delivery.notices import Notice, notices_for_planners
from bot.delivery.plan_notices import plan_notices
from bot.delivery.poster import CannotPostThere, Poster
from bot.delivery.recipients import outside_audience, recipient
from bot.delivery.review_requests import notices_for_learners
from keystone_graph.access.viewer import UNRESTRICTED
from keystone_graph.analysis.context import Context
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.errors import DatabaseDown, KeystoneError
from keystone_graph.base.slack_ids import USER, id_in
from keystone_graph.memory import deliveries as queue
from keystone_graph.memory.deliveries import Delivery
from keystone_graph.memory.org import Org, synced_orgs
from keystone_graph.memory.plan_store import plans_in
from keystone_graph.memory.plans import Plan, Task
from keystone_graph.memory.subscriptions import (
    Subscription,
    end_subscription,
    record_digest,
    subscribe_plans,
    subscriptions,
)
from keystone_graph.plans.drafts.prepare import mentor_of
from keystone_graph.plans.progress import progress_of
from keystone_graph.reports.digest import Digest
from keystone_graph.tools.catalog.calls import blaming_a_swap, call_tool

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


@dataclass(frozen=True)
class _Notification:
    kind: str
    owner: str  # the user who is told if it cannot be posted
    subject: str  # how they are told what it was
    if_lost: str  # and what to do if nobody knows whether it arrived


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
        plans = plans_in(self.org, "adopted")
        subscribe_plans(self.org, plans)
        # In this order: a claim on a delivery then proves that the subscription read is current.
        waiting = queue.deliveries(self.org)
        reported_to = {plan.report_to for plan in plans}
        for subscription in subscriptions(self.org).values():
            if subscription.for_plans and subscription.to not in reported_to:
                end_subscription(self.org, subscription, plans)
            elif delivery := waiting.get(subscription.key):
                self.guarded(partial(self._digest, subscription, delivery))
        for plan in plans:
            for task in plan.tasks if plan.tell_successors else ():
                if task.state == "assigned":
                    self.guarded(partial(self._invite, plan, task, waiting))
        for notices in (notices_for_learners, notices_for_planners, plan_notices):
            for notice in notices(self.snapshot, self.poster):
                self.guarded(partial(self._notify, notice, waiting))
        self.guarded(self._interview)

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

    def _digest(self, subscription: Subscription, delivery: Delivery) -> None:
        notification = _Notification(
            "digest",
            subscription.subscriber,
            "The digest",
            "The next one covers its days too. To see it now, ask there: /keystone digest preview",
        )
        if not self._is_due(delivery, notification, subscription.to):
            return
        context = Context(self.org, recipient(self.org, self.poster, subscription.to))
        result = call_tool(context, call("preview_digest"))
        digest = result.data
        next_due = subscription.schedule.next_after(self.org.clock())
        if not isinstance(digest, Digest):

            def refuse() -> str:
                raise CannotPostThere(
                    "Its repository or team is gone, or has another audience. "
                    "Choose again with: /keystone digest subscribe in all"
                )

            self._send(delivery, notification, refuse, render([result]), next_due)
            return
        if subscription.for_plans and not digest.plans:
            queue.skip(self.org, delivery, next_due)
            return
        self._send(
            delivery,
            notification,
            lambda: subscription.to,
            render([result]),
            next_due=next_due,
            on_posted=partial(record_digest, self.org, subscription, digest.told),
        )

    def _invite(self, plan: Plan, task: Task, waiting: Mapping[str, Delivery]) -> None:
        key = f"task:{task.id}:{task.began}:{task.successor}"
        delivery = waiting.get(key) or queue.enqueue(self.org, key, task.successor)
        notification = _Notification(
            "invitation",
            plan.adopter or plan.author,
            f"The DM to {task.successor} about task {task.id}",
            "They can see the task with: /keystone plans",
        )
        if not self._is_due(delivery, notification, None):
            return
        (pairing,) = (
            one for one in progress_of(self.snapshot, plan).pairings if one.task == task.id
        )
        successor = pairing.successor
        if not pairing.is_open:
            queue.skip(self.org, delivery, None)
        if not pairing.is_open or successor.person in self.snapshot.absences:
            return

        def find_user() -> str:
            if user := self.poster.user_of(self.org, successor.person):
                viewer = recipient(self.org, self.poster, user, successor.person)
                if not Snapshot(self.org, viewer).repos.shows(task.module):
                    raise outside_audience(successor.name)
                return user
            raise CannotPostThere(
                f"I don't know {successor.name} in Slack. They can tell me with: "
                f"/keystone link {successor.person}"
            )

        message = build_invitation(self.org.name, pairing, mentor_of(self.snapshot, pairing))
        self._send(delivery, notification, find_user, message)

    def _notify(self, notice: Notice, waiting: Mapping[str, Delivery]) -> None:
        delivery = waiting.get(notice.key) or queue.enqueue(self.org, notice.key, notice.person)
        notification = _Notification("notice", notice.to, "A notice", "See: /keystone setup")
        if not self._is_due(delivery, notification, None):
            return
        seen = Snapshot(self.org, recipient(self.org, self.poster, notice.to))
        if message := notice.message(seen):
            self._send(delivery, notification, lambda: notice.to, message)

    def _interview(self) -> None:
        """Last, since a model may be slow."""
        interviewer = Interviewer(self.keystone, self.org)
        self.guarded(interviewer.follow_up_thin_answers)
        mail = InterviewMail(self.org, self.poster, interviewer)
        for letter in mail.news():
            self.guarded(partial(self._post_letter, letter, mail.waiting))

        def ask(holder: str) -> None:
            for letter in mail.questions_for(holder):
                self._post_letter(letter, mail.waiting)

        for holder in mail.holders():
            self.guarded(partial(ask, holder))
        interviewer.read_answers()

    def _post_letter(self, letter: Letter, waiting: Mapping[str, Delivery]) -> None:
        delivery = waiting.get(letter.key) or queue.enqueue(self.org, letter.key, letter.person)
        notification = _Notification(
            letter.kind, letter.owner, letter.subject, "It is listed in: /keystone questions"
        )
        if self._is_due(delivery, notification, None):
            self._send(delivery, notification, letter.address, letter.message())

    def _is_due(self, delivery: Delivery, notification: _Notification, to: str | None) -> bool:
        now = self.org.clock()
        if delivery.is_lost(now) and queue.mark_sent(self.org, delivery):
            self._record(notification.kind, to, "interrupted")
            advice = (
                f"Keystone stopped while posting it, and never posts twice. {notification.if_lost}"
            )
            self._warn(notification, to, "may not have arrived", advice)
        return delivery.is_due(now)

    def _send(
        self,
        delivery: Delivery,
        notification: _Notification,
        address: Callable[[], str],
        message: Message,
        next_due: int | None = None,
        on_posted: Callable[[], None] = lambda: None,
    ) -> None:
        claimed = queue.claim(self.org, delivery, next_due)
        if claimed is None:
            return
        to = None
        try:
            to = address()
            thread = self.poster.post(self.org, to, message)
        except KeystoneError as error:
            self._record(notification.kind, to, "failed")
            self._problem(
                f"{notification.subject} was not posted{f' to {to}' if to else ''}. {error}"
            )
            lasting = isinstance(error, CannotPostThere)
            warned = claimed.warned
            if not warned and (lasting or claimed.failures + 1 >= WARN_AFTER_FAILURES):
                warned = self._warn(
                    notification, to, "could not be posted", f"{error} I keep trying."
                )
            queue.retry_later(self.org, claimed, str(error), warned)
            return
        on_posted()
        queue.mark_sent(self.org, claimed, thread)
        self._record(notification.kind, to, "posted")
        self.report.posted[notification.kind] += 1

    def _warn(self, notification: _Notification, to: str | None, what: str, advice: str) -> bool:
        """The operator and MCP clients have no DM; the log and `digest` tell them."""
        if not id_in(notification.owner, USER):
            log.warning("%s %s. %s", notification.subject, what, advice)
            return True
        try:
            self.poster.post(
                self.org, notification.owner, build_warning(notification.subject, to, what, advice)
            )
        except KeystoneError as error:
            log.warning("%s could not be told of a failed post: %s", notification.owner, error)
            return False
        self._record("delivery warning", notification.owner, "posted")
        return True

    def _problem(self, text: str) -> None:
        log.warning("%s", text)
        self.report.problems.append(text)

    def _record(self, kind: str, to: str | None, outcome: str) -> None:
        org = self.org.name
        audit.record(
            self.keystone, actor="keystone", action=kind, org=org, channel=to, outcome=outcome
        )
