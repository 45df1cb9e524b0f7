"""`keystone digest`."""

from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.options import OrgOption, open_keystone
from keystone_graph.access.viewer import TERMINAL
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.text import count

if TYPE_CHECKING:
    from bot.app import KeystoneApp


def digest(
    org: OrgOption = None,
    post: Annotated[
        bool, typer.Option("--post", help="Post whatever is due to Slack. Safe to run from cron.")
    ] = False,
    repo: Annotated[str | None, typer.Option(metavar="NAME", help="Only this repository.")] = None,
    channel: Annotated[
        str | None, typer.Option(metavar="ID", help="As that channel or user would get it.")
    ] = None,
) -> None:
    """Print the digest, or post those that are due."""
    from bot.assistant.assistant import Assistant, Request
    from bot.cards.card import call
    from bot.cards.press import Press
    from bot.cli.terminal import print_message
    from keystone_graph.analysis.context import Context

    if post and (repo or channel):
        raise KeystoneError("--post follows the subscriptions, so it takes no --repo or --channel.")
    with open_keystone() as keystone:
        if post:
            return _post_due(keystone, org)
        context = Context(keystone.org(org), TERMINAL)
        preview = Press(
            org=context.org.name, calls=[call("preview_digest", repo=repo, channel=channel)]
        )
        reply = Assistant(keystone).press(Request(context), preview)
    print_message(reply.message, org=org)
    return None


def _post_due(keystone: "KeystoneApp", org: str | None) -> None:
    from bot.delivery.outbox import deliver_due
    from bot.slack.poster import slack_poster

    if org and keystone.org(org).name not in keystone.org_names():
        raise KeystoneError(f"There is no organisation {org}. Check the spelling, or sync it.")
    report = deliver_due(keystone, slack_poster(keystone), org)
    posted = [count(number, kind) for kind, number in report.posted.items()]
    if posted or not report.problems:
        print(f"Posted {' and '.join(posted)}." if posted else "Nothing is due.")
    if report.problems:
        raise KeystoneError("\n".join(report.problems))
