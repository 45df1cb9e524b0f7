"""The Socket Mode connection, which the SDK opens again whenever it drops."""

import logging
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

from slack_bolt import App
from slack_bolt.adapter.socket_mode import SocketModeHandler
from slack_sdk.errors import SlackClientNotConnectedError
from slack_sdk.socket_mode import SocketModeClient
from slack_sdk.socket_mode.request import SocketModeRequest

from bot.slack.client import calling_slack
from bot.slack.workers import start_threads

ACK_THREADS = 64  # each ack waits for a write, and in a burst those waits must not add up
PING_SECONDS = 2  # also how soon it reconnects; a silent connection is given four times as long

log = logging.getLogger(__name__)


class SocketConnection:
    def __init__(self, bolt: App, app_token: str) -> None:
        self._client = _Handler(
            bolt,
            app_token,
            logger=logging.getLogger("slack_sdk.socket_mode"),
            ping_interval=PING_SECONDS,
            receive_buffer_size=65_536,
            concurrency=ACK_THREADS,
        ).client
        start_threads(self._client.message_workers, ACK_THREADS)
        self._client.on_message_listeners.append(self._watch_for_the_end)

    def open(self) -> None:
        with calling_slack():
            self._client.connect()

    def is_open(self) -> bool:
        return self._client.is_connected()

    def close(self) -> None:
        client = self._client
        client.auto_reconnect_enabled = False
        client.current_session_state.terminated = True
        # Otherwise the SDK waits out a read, and Slack sends here what nobody will answer.
        if client.current_session and (connection := client.current_session.sock):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RD)
        client.close()

    def _watch_for_the_end(self, message: str) -> None:
        """Each connection starts with a hello, and so comes by here."""
        session = self._client.current_session
        if session and isinstance(connection := session.sock, socket.socket):
            watched = _Watched(connection, lambda: self._client.auto_reconnect_enabled)
            session.sock = cast(Any, watched)


class _Handler(SocketModeHandler):
    def handle(self, client: SocketModeClient, req: SocketModeRequest) -> None:  # type: ignore[override]
        try:
            super().handle(client, req)
        except SlackClientNotConnectedError:
            log.warning("The connection dropped before an ack. The request is still carried out.")


class _Watched:
    """The SDK takes a closed socket for a quiet one, and spins on it for five pings."""

    def __init__(self, connection: socket.socket, is_wanted: Callable[[], bool]) -> None:
        self._connection = connection
        self._is_wanted = is_wanted

    def recv(self, size: int) -> bytes:
        received = self._connection.recv(size)
        if size and not received and self._is_wanted():
            raise ConnectionResetError("Slack closed the connection")
        return received

    def __getattr__(self, name: str) -> Any:
        return getattr(self._connection, name)
