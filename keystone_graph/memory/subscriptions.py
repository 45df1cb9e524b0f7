"""Which channels and people get a digest, when, and what the last one told them."""

from collections.abc import Iterable

from pydantic import Field

from keystone_graph.base.results import Model
from keystone_graph.db.database import Row
from keystone_graph.db.query import Query
from keystone_graph.memory.digest_schedule import Schedule
from keystone_graph.memory.org import Org
from keystone_graph.memory.plans import Plan

SUBSCRIPTIONS = Query(
    "subscriptions",
    "Every subscription, the ended ones too.",
    "MATCH (s:Subscription) RETURN properties(s) AS subscription",
)
SUBSCRIBE = Query(
    "subscribe",
    "Starts or changes a subscription. For a plan, only if none is running or was ended on it.",
    """
    MERGE (s:Subscription {to: $to}) ON CREATE SET s.dropped = []
    WITH s WHERE $plan IS NULL OR (s.dropped IS NOT NULL AND NOT $plan IN s.dropped)
    SET s += $fields, s.dropped = NULL
    MERGE (d:Delivery {key: $key}) ON CREATE SET d.turn = 0
    SET d.due = CASE WHEN d.due <= $now OR d.failures > 0 THEN $now ELSE $due END,
        d.turn = d.turn + CASE WHEN d.sending IS NULL THEN 1 ELSE 0 END, d.warned = NULL
    """,
)
END_SUBSCRIPTION = Query(
    "end_subscription",
    "Ends a subscription, and notes the plans that it carried, which must not start it again.",
    """
    MATCH (s:Subscription {to: $to}) WHERE s.dropped IS NULL
    MATCH (d:Delivery {key: $key})
    WITH s, d, d.turn + 1 AS turn
    SET s = {to: $to, dropped: $plans}, d = {key: $key, turn: turn}
    RETURN s.to AS to
    """,
)
RECORD_DIGEST = Query(
    "record_digest",
    "Remembers what a digest said, for the next one to start from.",
    """
    MATCH (s:Subscription {to: $to}) WHERE s.dropped IS NULL
    SET s += $told, s.last_posted = $now, s.last_report = coalesce($reported, s.last_report)
    """,
)


class DigestState(Model):
    """Where a digest left off."""

    covered: int
    """The newest change that it knew, so that one which is synced late is not skipped."""
    pairings: list[str]
    undocumented: list[str]
    absent_owner: list[str]
    unclear: str = "{}"
    """As JSON, the status last told of each module whose change it held back."""


class Subscription(Model):
    to: str
    """A Slack channel's id, or a user's for a DM."""
    subscriber: str
    """Who is told if it cannot be posted."""
    started: int
    schedule: Schedule = Field(default_factory=Schedule)
    repo: str | None = None
    for_plans: bool = False
    """It was started by a plan's adoption, and ends with the last plan that reports there."""
    last_posted: int | None = None
    last_report: int | None = None
    told: DigestState | None = Field(None, exclude=True)

    @property
    def key(self) -> str:
        return f"digest:{self.to}"


def subscriptions(org: Org) -> dict[str, Subscription]:
    """Those that are running, by where they go."""
    return {
        to: Subscription.model_validate(
            node | {"schedule": node, "told": node if "covered" in node else None}
        )
        for to, node in _nodes(org).items()
        if "dropped" not in node
    }


def subscribe(org: Org, subscription: Subscription, plan: Plan | None = None) -> None:
    """A digest that is overdue or has failed is due at once; any other, at the next slot."""
    now, schedule = int(org.clock()), subscription.schedule
    fields = subscription.model_dump(include={"subscriber", "started", "repo", "for_plans"})
    org.memory.write(
        SUBSCRIBE,
        to=subscription.to,
        key=subscription.key,
        fields=fields | schedule.model_dump(),
        plan=plan and plan.id,
        now=now,
        due=schedule.next_after(subscription.started if plan else now),
    )


def subscribe_plans(org: Org, plans: Iterable[Plan]) -> None:
    """Adopting a plan subscribes the place that it reports to."""
    known = _nodes(org)
    for plan in plans:
        dropped = known.get(plan.report_to or "", {"dropped": []}).get("dropped")
        if plan.report_to and dropped is not None and plan.id not in dropped:
            subscription = Subscription(
                to=plan.report_to,
                subscriber=plan.adopter or plan.author,
                started=int(plan.adopted_at or org.clock()),
                schedule=Schedule(timezone=plan.timezone),
                for_plans=True,
            )
            subscribe(org, subscription, plan)


def end_subscription(org: Org, subscription: Subscription, plans: Iterable[Plan]) -> bool:
    """False if it had ended already."""
    to = subscription.to
    carried = [plan.id for plan in plans if plan.report_to == to]
    return bool(org.memory.write(END_SUBSCRIPTION, to=to, key=subscription.key, plans=carried))


def record_digest(org: Org, subscription: Subscription, told: DigestState) -> None:
    now = int(org.clock())
    reported = now if subscription.schedule.carries_report(subscription.last_report, now) else None
    org.memory.write(
        RECORD_DIGEST, to=subscription.to, told=told.model_dump(), now=now, reported=reported
    )


def _nodes(org: Org) -> dict[str, Row]:
    nodes = (row["subscription"] for row in org.memory.read(SUBSCRIPTIONS))
    return {node["to"]: node for node in nodes}
