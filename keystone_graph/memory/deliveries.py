"""What is waiting to be posted. Replicas agree through this on who posts it, and only once."""

from dataclasses import asdict, dataclass

from keystone_graph.db.query import Query
from keystone_graph.memory.org import Org

FIRST_RETRY_SECONDS = 60
LONGEST_RETRY_SECONDS = 3600
LOST_AFTER_SECONDS = 900  # longer than any post takes, its waits for a rate limit included

_SETTLED = dict.fromkeys(("sending", "failures", "problem", "warned"))

DELIVERIES = Query(
    "deliveries",
    "Every digest and DM that is or was to be posted.",
    "MATCH (d:Delivery) RETURN properties(d) AS delivery",
)
DELIVERY_AT = Query(
    "delivery_at",
    "The message that began a thread.",
    "MATCH (d:Delivery {thread: $thread}) RETURN d.key AS key",
)
EXPECT_DELIVERY = Query(
    "expect_delivery",
    "Queues a message to a person, unless it was queued before.",
    """
    MERGE (d:Delivery {key: $key}) ON CREATE SET d.due = $due, d.person = $person, d.turn = 0
    RETURN properties(d) AS delivery
    """,
)
ADVANCE_DELIVERY = Query(
    "advance_delivery",
    "Replaces a delivery, if nobody else has since the caller read it.",
    """
    MATCH (d:Delivery {key: $key, turn: $turn}) SET d = $whole
    RETURN properties(d) AS delivery
    """,
)


@dataclass(frozen=True)
class Delivery:
    key: str
    turn: int  # counts its changes
    due: int | None = None
    sending: int | None = None  # when a process began to post it and has not reported back
    failures: int = 0
    problem: str | None = None  # why the last attempt failed
    warned: bool = False  # whether its owner has been told of that
    person: str | None = None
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


def deliveries(org: Org) -> dict[str, Delivery]:
    found = (Delivery(**row["delivery"]) for row in org.memory.read(DELIVERIES))
    return {delivery.key: delivery for delivery in found}


def key_posted_at(org: Org, thread: str) -> str | None:
    return next((row["key"] for row in org.memory.read(DELIVERY_AT, thread=thread)), None)


def enqueue(org: Org, key: str, person: str) -> Delivery:
    (row,) = org.memory.write(EXPECT_DELIVERY, key=key, person=person, due=int(org.clock()))
    return Delivery(**row["delivery"])


def claim(org: Org, delivery: Delivery, next_due: int | None) -> Delivery | None:
    """None if another process was first. A claim that is never settled is not posted again."""
    now = int(org.clock())
    return _advance(org, delivery, sending=now, began=now, due=next_due)


def mark_sent(org: Org, claimed: Delivery, thread: str | None = None) -> bool:
    return _advance(org, claimed, **_SETTLED, thread=thread) is not None


def skip(org: Org, delivery: Delivery, next_due: int | None) -> None:
    _advance(org, delivery, **_SETTLED, due=next_due)


def retry_later(org: Org, claimed: Delivery, problem: str, warned: bool) -> None:
    """Once its owner is warned, it waits for a person, and so is tried only seldom."""
    wait = min(FIRST_RETRY_SECONDS * 2 ** min(claimed.failures, 20), LONGEST_RETRY_SECONDS)
    wait = LONGEST_RETRY_SECONDS if warned else wait
    again = {"due": int(org.clock()) + wait, "failures": claimed.failures + 1}
    _advance(org, claimed, **again, sending=None, problem=problem, warned=warned)


def _advance(org: Org, delivery: Delivery, **changes: object) -> Delivery | None:
    # Whole, since FalkorDB 4.16 can drop the wrong property when one SET removes several.
    merged = asdict(delivery) | changes | {"turn": delivery.turn + 1}
    whole = {name: value for name, value in merged.items() if value is not None}
    rows = org.memory.write(ADVANCE_DELIVERY, key=delivery.key, turn=delivery.turn, whole=whole)
    return Delivery(**rows[0]["delivery"]) if rows else None
