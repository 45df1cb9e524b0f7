"""Which channels and people get a digest, when, and what the last one told them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from pydantic import Field

from keystone_graph.base.results import Model
from keystone_graph.db.schema import MEMORY_LABELS
from keystone_graph.memory.deliveries import DELIVERIES, Delivery
from keystone_graph.memory.digest_schedule import Schedule
from keystone_graph.memory.org import Org
from keystone_graph.memory.plans import Plan
from keystone_graph.memory.store import Table, Transaction

_POSTED = MEMORY_LABELS["Subscription"].never_undone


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
        return _key_of(self.to)


class DigestPlace(Model):
    """A channel or a DM that gets the digest, or once did."""

    to: str
    running: Subscription | None = None
    """As it was set up. What posting changes is kept beside it, out of the way of `undo`."""
    told: DigestState | None = None
    last_posted: int | None = None
    last_report: int | None = None
    dropped: list[str] = Field(default_factory=list)
    """Once it has ended: the plans that it carried, which must not start it again."""

    @property
    def subscription(self) -> Subscription | None:
        posted = {name: getattr(self, name) for name in _POSTED}
        return self.running and self.running.model_copy(update=posted)

    def awaits(self, plan: Plan) -> bool:
        """Whether a plan that reports here would start its digest."""
        return not (self.running or plan.id in self.dropped)


PLACES = Table("Subscription", DigestPlace)


def subscriptions(org: Org) -> dict[str, Subscription]:
    """Those that are running, by where they go."""
    return {place.to: one for place in org.store.all(PLACES) if (one := place.subscription)}


def subscribe(org: Org, subscription: Subscription, plan: Plan | None = None) -> None:
    store, to = org.store, subscription.to

    def start(_: Transaction) -> None:
        place = store.get(PLACES, to) or DigestPlace(to=to)
        if plan and not place.awaits(plan):
            return
        place.running, place.dropped = subscription.model_copy(update=dict.fromkeys(_POSTED)), []
        store.put(PLACES, place)
        queue_digest(org, to, subscription.started if plan else None)

    store.atomically(start)


def queue_digest(org: Org, to: str, after: int | None = None) -> None:
    """A digest that is overdue or has failed is due at once; any other, at the next slot."""
    now, place = int(org.clock()), org.store.get(PLACES, to)
    new = Delivery(_key_of(to), "digest")
    if not (place and place.running):
        org.store.delete(DELIVERIES, new)
        return
    delivery = org.store.get(DELIVERIES, new.key) or new
    is_owed = delivery.failures or (delivery.due is not None and delivery.due <= now)
    due = now if is_owed else place.running.schedule.next_after(after or now)
    org.store.put(DELIVERIES, replace(delivery, due=due, warned=False))


def subscribe_plans(org: Org, plans: Iterable[Plan]) -> None:
    """Adopting a plan subscribes the place that it reports to."""
    places = {place.to: place for place in org.store.all(PLACES)}
    for plan in plans:
        place = places.get(plan.report_to or "")
        if plan.report_to and (not place or place.awaits(plan)):
            subscription = Subscription(
                to=plan.report_to,
                subscriber=plan.adopter or plan.author,
                started=int(plan.adopted_at or org.clock()),
                schedule=Schedule(timezone=plan.timezone),
                for_plans=True,
            )
            subscribe(org, subscription, plan)


def end_subscription(org: Org, subscription: Subscription, plans: Sequence[Plan]) -> bool:
    """False if it had ended already."""
    store, to = org.store, subscription.to

    def end(_: Transaction) -> bool:
        place = store.get(PLACES, to)
        if not (place and place.running):
            return False
        store.put(PLACES, DigestPlace(to=to, dropped=[p.id for p in plans if p.report_to == to]))
        queue_digest(org, to)
        return True

    return store.atomically(end)


def is_unchanged(org: Org, subscription: Subscription) -> bool:
    place = org.store.get(PLACES, subscription.to)
    return bool(place and place.subscription == subscription)


def record_digest(org: Org, subscription: Subscription, told: DigestState) -> None:
    """Remembers what a digest said, for the next one to start from."""
    now = int(org.clock())

    def posted(place: DigestPlace) -> DigestPlace | None:
        if not place.running:
            return None
        place.told, place.last_posted = told, now
        if subscription.schedule.carries_report(subscription.last_report, now):
            place.last_report = now
        return place

    org.store.update(PLACES, subscription.to, posted)


def _key_of(to: str) -> str:
    return f"digest:{to}"
