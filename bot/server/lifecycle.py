"""Starts the parts of `keystone serve`, and stops them in the order that loses nothing."""

import logging
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from bot.app import KeystoneApp
from bot.assistant.assistant import Assistant, Request
from bot.cards.registry import builders
from bot.server.http import EVENTS_PATH, address_of, listen_on, serving_http
from bot.server.scheduler import Scheduler
from bot.server.socket_mode import SocketConnection
from bot.settings import Environment, secret_value
from bot.slack.app import SlackApp
from bot.slack.workspace import Workspace
from keystone_graph.access.viewer import TERMINAL
from keystone_graph.analysis.context import Context
from keystone_graph.base.errors import KeystoneError

log = logging.getLogger(__name__)


@contextmanager
def serving(keystone: KeystoneApp, host: str, port: int, *, http: bool = False) -> Iterator[str]:
    """Gives the address of the HTTP server. Leaving waits for the replies in flight."""
    workspace = Workspace(keystone)
    app_token = _app_token(keystone.settings.env, http)
    scheduler = Scheduler(keystone, workspace)
    app = SlackApp(keystone, workspace, after_write=scheduler.deliver_soon)
    stopping = threading.Event()
    checks = {
        "accepting": lambda: not stopping.is_set(),
        "database": lambda: bool(keystone.database.command("PING")),
    }
    with ExitStack() as parts:  # they stop in the opposite order
        listener = parts.enter_context(listen_on(host, port))
        address = address_of(listener, host)
        _warm_up(keystone)
        connection = SocketConnection(app.bolt, app_token) if app_token else None
        if connection:
            checks["slack"] = connection.is_open
        parts.enter_context(serving_http(listener, checks, None if connection else app.bolt))
        parts.callback(scheduler.finish_delivering)
        parts.callback(app.finish)
        if connection:
            parts.callback(connection.close)
            connection.open()
        parts.enter_context(scheduler.running(app.pending, app.catch_up))
        parts.callback(stopping.set)
        how = "Socket Mode" if connection else f"HTTP at {address}{EVENTS_PATH}"
        log.info("Serving %s by %s", workspace.identity["team"], how, extra={"address": address})
        yield address
        log.info("Stopping, once the replies in flight are sent")


def _warm_up(keystone: KeystoneApp) -> None:
    """Otherwise the first askers all load the tools and the router at once, and acks suffer."""
    builders()
    assistant = Assistant(keystone, use_models=False)
    for name in keystone.org_names():
        with suppress(KeystoneError):
            assistant.answer(
                Request(Context(keystone.org(name), TERMINAL)), "how are we doing overall?"
            )


def _app_token(env: Environment, http: bool) -> str | None:
    """None where Slack is to call over HTTP."""
    token = None if http else secret_value(env.slack_app_token)
    if not token and not secret_value(env.slack_signing_secret):
        raise KeystoneError(
            "--http needs SLACK_SIGNING_SECRET. The app's Basic Information page has it."
            if http
            else "Set SLACK_APP_TOKEN (xapp-…) for Socket Mode, or SLACK_SIGNING_SECRET for HTTP; "
            "see docs/slack.md."
        )
    return token
