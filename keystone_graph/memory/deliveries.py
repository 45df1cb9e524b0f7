"""What is waiting to be posted. Replicas agree through this on who posts it, and only once."""

from dataclasses import dataclass, replace
from typing import Any

from keystone_graph.memory.org import Org
from keystone_graph.memory.person_ids import PersonId
from keystone_graph.memory.store import Store, Table, Transaction

FIRST_RETRY_SECONDS = 60
LONGEST_RETRY_SECONDS = 3600
LOST_AFTER_SECONDS = 900  # longer than any post takes, its waits for a rate limit included


@dataclass(frozen=True)
class Delivery:
    key: str
    kind: str
    question: int | None = None  # the number of the question that it is about
    due: int | None = None
    sending: int | None = None  # when a process began to post it and has not reported back
    failures: int = 0
    problem: str | None = None  # why the last attempt failed
    warned: bool = False  # whether its owner has been told of that
    person: PersonId | None = None
    began: int | None = None  # when it was last claimed
    thread: str | None = None  # where it was posted, by which a reply to it is known

    @property
    def is_out(self) -> bool:
        """Of a message that goes once: it was posted, or may have been."""
        return self.due is None and self.began is not None

    def is_due(self, now: float) -> bool:
        return self.due is not None and self.due <= now and self.sending is None

    def is_lost(self, now: float) -> bool:
        return self.sending is not None and now - self.sending >= LOST_AFTER_SECONDS


DELIVERIES = Table("Delivery", Delivery)


def deliveries(store: Store) -> dict[str, Delivery]:
    return {delivery.key: delivery for delivery in store.all(DELIVERIES)}


def posted_at(org: Org, thread: str) -> Delivery | None:
    """The message that began a thread."""
    return next(iter(org.store.all(DELIVERIES, thread)), None)


def enqueue(org: Org, new: Delivery) -> Delivery:
    """Unless it was queued before."""

    def add(_: Transaction) -> Delivery:
        delivery = org.store.get(DELIVERIES, new.key) or replace(new, due=int(org.clock()))
        org.store.put(DELIVERIES, delivery)
        return delivery

    return org.store.atomically(add)


def claim(org: Org, delivery: Delivery, next_due: int | None) -> Delivery | None:
    """None if another process was first. A claim that is never settled is not posted again."""
    now = int(org.clock())
    return _advance(org, delivery, sending=now, began=now, due=next_due)


def mark_sent(org: Org, claimed: Delivery, thread: str | None = None) -> bool:
    return _end_claim(org, claimed, failures=0, problem=None, warned=False, thread=thread)


def skip(org: Org, delivery: Delivery, next_due: int | None) -> None:
    _advance(org, delivery, due=next_due, failures=0, problem=None, warned=False)


def retry_later(org: Org, claimed: Delivery, problem: str, warned: bool) -> None:
    """Once its owner is warned, it waits for a person, and so is tried only seldom."""
    wait = min(FIRST_RETRY_SECONDS * 2 ** min(claimed.failures, 20), LONGEST_RETRY_SECONDS)
    due = int(org.clock()) + (LONGEST_RETRY_SECONDS if warned else wait)
    _end_claim(org, claimed, due=due, failures=claimed.failures + 1, problem=problem, warned=warned)


def _advance(org: Org, seen: Delivery, **changes: Any) -> Delivery | None:
    def advanced(present: Delivery) -> Delivery | None:
        is_as_seen = replace(present, person=seen.person) == seen  # which may have today's id
        return replace(present, **changes) if is_as_seen else None

    return org.store.update(DELIVERIES, seen.key, advanced)


def _end_claim(org: Org, claimed: Delivery, **changes: Any) -> bool:
    def settled(present: Delivery) -> Delivery | None:
        is_claimed = present.sending == claimed.sending
        return replace(present, sending=None, **changes) if is_claimed else None

    return org.store.update(DELIVERIES, claimed.key, settled) is not None
