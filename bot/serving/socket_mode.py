"""The Socket Mode connection, which the SDK opens again whenever it drops."""

import logging
import socket
from contextlib import suppress

from slack_bolt import App
from slack_bolt.adapter.socket_mode import SocketModeHandler

from bot.slack.client import calling_slack

PING_SECONDS = 2  # also how soon a dropped connection is noticed; a silent one takes four times it


class SocketConnection:
    def __init__(self, bolt: App, app_token: str) -> None:
        self._handler = SocketModeHandler(
            bolt,
            app_token,
            logger=logging.getLogger("slack_sdk.socket_mode"),
            ping_interval=PING_SECONDS,
            receive_buffer_size=65_536,
            concurrency=32,
        )

    def open(self) -> None:
        with calling_slack():
            self._handler.client.connect()

    def is_open(self) -> bool:
        return self._handler.client.is_connected()

    def close(self) -> None:
        client = self._handler.client
        client.auto_reconnect_enabled = False
        client.current_session_state.terminated = True
        # Otherwise the SDK waits out a read, and Slack sends here what nobody will answer.
        if client.current_session and (connection := client.current_session.sock):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RD)
        client.close()
