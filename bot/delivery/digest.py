"""A subscription's next digest."""

from functools import cache, partial

from bot.cards.card import Message, call
from bot.cards.render import render
from bot.delivery.outgoing import CannotPostThere, NothingToSay, Outgoing, Poster, recipient
from keystone_graph.analysis.context import Context
from keystone_graph.base.results import Result
from keystone_graph.memory.org import Org
from keystone_graph.memory.subscriptions import Subscription, is_unchanged, record_digest
from keystone_graph.reports.digest import Digest
from keystone_graph.tools.catalog.calls import call_tool


def digest_for(org: Org, poster: Poster, subscription: Subscription) -> Outgoing:
    @cache
    def preview() -> Result:
        context = Context(org, recipient(org, poster, subscription.to))
        return call_tool(context, call("preview_digest"))

    def message() -> Message:
        digest = preview().data
        if isinstance(digest, Digest) and subscription.for_plans and not digest.plans:
            raise NothingToSay
        return render([preview()])

    def address() -> str:
        if not isinstance(preview().data, Digest):
            raise CannotPostThere(
                "Its repository or team is gone, or has another audience. "
                "Choose again with: /keystone digest subscribe in all"
            )
        return subscription.to

    def remember() -> None:
        if isinstance(digest := preview().data, Digest):
            record_digest(org, subscription, digest.told)

    return Outgoing(
        kind="digest",
        key=subscription.key,
        address=address,
        message=message,
        owner=subscription.subscriber,
        subject="The digest",
        if_lost="The next one covers its days too. "
        "To see it now, ask there: /keystone digest preview",
        channel=subscription.to,
        next_due=lambda: subscription.schedule.next_after(org.clock()),
        is_wanted=partial(is_unchanged, org, subscription),
        on_posted=remember,
    )
