"""Subscribing to the digest, and looking at it now."""

from datetime import datetime
from typing import Annotated

from pydantic import Field

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.scope import find_scope
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.callers import CHANNEL, USER, Role, id_in
from keystone_graph.base.errors import KeystoneError, Refused
from keystone_graph.base.results import Data, Done, Model
from keystone_graph.memory.deliveries import deliveries
from keystone_graph.memory.digest_schedule import Schedule, zone_named
from keystone_graph.memory.plan_store import plans_in
from keystone_graph.memory.subscriptions import (
    Subscription,
    end_subscription,
    subscribe,
    subscribe_plans,
    subscriptions,
)
from keystone_graph.reports.digest import Digest, compose
from keystone_graph.reports.goals import GoalStanding, current_goals
from keystone_graph.reports.report import Report, compose_report
from keystone_graph.tools.catalog.declaration import Args, RepoFilter, Slot, Use, tool
from keystone_graph.tools.undo import undoable


class PlaceArgs(Args):
    channel: str | None = None
    """A Slack channel or its id. By default, where it is asked."""


class PreviewArgs(PlaceArgs):
    repo: RepoFilter = None


class SubscribeArgs(PlaceArgs):
    when: Annotated[str, Slot.TOPIC] = ""
    """A day, a time and a time zone, such as "friday 16:00 Europe/Berlin". Each is optional.
    With "monthly" or "quarterly" it carries the report that often, and with "never" not."""
    repo: Annotated[
        str | None, Slot.REPO, Field(description='Only this repository or team, or "all".')
    ] = None


class Subscribed(Model):
    subscription: Subscription
    next_post: datetime | None
    plans: list[str]
    problem: str | None
    """Why the last attempt to post failed."""


class DigestStatus(Data):
    outcome = "from_memory"
    here: str | None
    """The channel or person asked about; none in the terminal, which lists them all."""
    running: list[Subscribed]
    changed: bool = False


class FullDigest(Digest):
    goals: list[GoalStanding]
    report: Report | None
    """In the first digest of a month or a quarter, where that was asked for."""


@tool("digest [to {channel}]")
def digest_status(context: Context, args: PlaceArgs) -> DigestStatus:
    """Whether this channel gets the digest, and when."""
    return _status(context, _place(context, args.channel))


@tool("digest preview [in {repo}] [to {channel}]", "digest now")
def preview_digest(context: Context, args: PreviewArgs) -> FullDigest:
    """The digest as it would be posted now: plans' progress, new and fixed risks, PRs to read."""
    to = _place(context, args.channel)
    subscription = subscriptions(context.org).get(to or "")
    plans = context.records.plans_reported_to(to) if to else context.records.followed_plans()
    plans = [plan for plan in plans if to or context.viewer.follows_every_task(plan)]
    # Even a planner's preview shows what the channel would see.
    public = Snapshot(context.org, context.viewer.as_posted_to(to))
    scope = find_scope(public, args.repo or (subscription.repo if subscription else None))
    now = context.org.clock()
    due = subscription and subscription.schedule.carries_report(subscription.last_report, now)
    report = compose_report(public, scope) if due else None
    return FullDigest(
        **vars(compose(public, plans, subscription, scope)),
        goals=report.goals if report else current_goals(public, scope),
        report=report,
    )


@tool(
    "digest subscribe [on] [{when}] [in {repo}] [to {channel}]",
    "digest subscribe to {channel} [on] {when} [in {repo}]",
    "digest report {when} [in {repo}] [to {channel}]",
    use=Use.CHANNEL_DECISION,
    role=Role.PLANNER,
)
def subscribe_digest(context: Context, args: SubscribeArgs) -> DigestStatus:
    """Post the digest here every week, or change its day, time, time zone or repository."""
    org, caller, to = context.org, context.caller, _named_place(context, args.channel)
    own_zone = Schedule(timezone=zone_named(caller.timezone) or "UTC")
    before = subscriptions(org).get(to) or Subscription(
        to=to, subscriber=caller.id, started=int(org.clock()), schedule=own_zone
    )
    changes = {
        "subscriber": caller.id,
        "for_plans": False,
        # Nobody chose the zone of a subscription that a plan started.
        "schedule": (own_zone if before.for_plans else before.schedule).changed(args.when),
    }
    if args.repo:
        everything = args.repo.lower() == "all" and "all" not in context.directory.repos
        readers = Snapshot(org, context.viewer.as_posted_to(to))
        changes["repo"] = None if everything else find_scope(readers, args.repo).name
    with undoable(context, "The digest is subscribed."):
        subscribe(org, before.model_copy(update=changes))
    return _status(context, to, changed=True)


@tool(
    "digest stop [to {channel}]",
    "digest unsubscribe",
    use=Use.CHANNEL_DECISION,
    role=Role.PLANNER,
    confirm="Stop this digest?",
)
def stop_digest(context: Context, args: PlaceArgs) -> Done:
    """End the digest here, with the progress of the plans that report here."""
    org, to = context.org, _named_place(context, args.channel)
    plans = plans_in(context.store, "adopted")
    subscribe_plans(org, plans)  # or one adopted just now would start it again
    subscription = subscriptions(org).get(to)
    with undoable(context) as change:
        if subscription and end_subscription(org, subscription, plans):
            change.summary = "The digest is stopped."
    if change.summary:
        return Done(
            message="The digest is stopped. Start it again with: /keystone digest subscribe"
        )
    return Done(message="No digest goes there, so there is nothing to stop.")


def _status(context: Context, to: str | None, changed: bool = False) -> DigestStatus:
    org = context.org
    queue, sees_all = deliveries(org.store), to is None and context.viewer.is_planner
    running = [
        Subscribed(
            subscription=one,
            next_post=one.schedule.local(delivery.due) if delivery.due else None,
            plans=[plan.id for plan in context.records.plans_reported_to(one.to)],
            problem=delivery.problem,
        )
        for one in subscriptions(org).values()
        if (sees_all or one.to == to) and (delivery := queue.get(one.key))
    ]
    return DigestStatus(here=to, running=running, changed=changed)


def _place(context: Context, named: str | None) -> str | None:
    """A DM goes by its person's id, as a plan's progress does."""
    caller = context.caller
    in_slack = bool(id_in(caller.id, USER))
    here = caller.id if in_slack and (context.channel or "").startswith("D") else context.channel
    if named is None:
        return here
    if named.lower() == "me" and in_slack:
        place = caller.id
    elif found := id_in(named, CHANNEL + USER):
        place = found
    else:
        raise KeystoneError(
            "Name the channel by its id, such as C0123456789 (it is under the channel's details), "
            "or ask in the channel itself."
        )
    if not context.viewer.may_name_place(place):
        raise Refused("Ask in that channel itself. Only an admin can name another.")
    if place != here and not context.viewer.is_private:
        raise Refused("Another place's digest is shown to you alone. Ask with: /keystone digest")
    return place


def _named_place(context: Context, named: str | None) -> str:
    place = _place(context, named)
    if place is None:
        raise KeystoneError("Say which channel: add “to” and its id, such as: to C0123456789")
    return place
