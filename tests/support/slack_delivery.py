"""The two ways in which a payload reaches an app: Socket Mode and signed HTTP."""

import contextlib
import hashlib
import hmac
import itertools
import json
import socket
import threading
import time
import uuid
from dataclasses import dataclass
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from tests.support.slack_workspace import APP

MOST_CONNECTIONS = 10


@dataclass
class Ack:
    body: dict | None
    seconds: float
    status: int = 200


@dataclass
class Envelope:
    id: str
    sent: float
    acked: threading.Event
    ack: Ack | None = None

    def wait(self, timeout=10):
        assert self.acked.wait(timeout), "the envelope was never acknowledged"
        return self.ack


def _kind(payload):
    if "command" in payload:
        return "slash_commands"
    return (
        "events_api" if payload["type"] in ("event_callback", "url_verification") else "interactive"
    )


def signed_request(payload, secret, *, retry=0, timestamp=None):
    """The body and headers of the HTTP request that carries a payload."""
    if _kind(payload) == "events_api":
        body, content_type = json.dumps(payload), "application/json"
    else:
        form = payload if "command" in payload else {"payload": json.dumps(payload)}
        body, content_type = urlencode(form), "application/x-www-form-urlencoded"
    stamp = str(int(time.time() if timestamp is None else timestamp))
    digest = hmac.new(secret.encode(), f"v0:{stamp}:{body}".encode(), hashlib.sha256).hexdigest()
    headers = {
        "content-type": content_type,
        "x-slack-request-timestamp": stamp,
        "x-slack-signature": f"v0={digest}",
    }
    if retry:
        headers |= {"x-slack-retry-num": str(retry), "x-slack-retry-reason": "http_timeout"}
    return body, headers


def deliver(target, body, headers):
    """Gives a request to a Bolt app in this process, or posts it to a URL."""
    start = time.monotonic()
    if isinstance(target, str):
        try:
            reply = build_opener(ProxyHandler({})).open(Request(target, body.encode(), headers))
        except HTTPError as refusal:
            reply = refusal
        with reply:
            status, text = reply.status, reply.read().decode()
    else:
        from slack_bolt import BoltRequest

        reply = target.dispatch(BoltRequest(body=body, headers=headers))
        status, text = reply.status, reply.body
    answer = json.loads(text) if text.startswith("{") else {"text": text} if text else None
    return Ack(answer, time.monotonic() - start, status)


class SocketMode:
    def __init__(self):
        self.connections = []
        self.opened = 0
        self.envelopes = {}
        self._turn = itertools.count()
        self._server = serve(self._attend, "127.0.0.1", 0, ping_interval=None, close_timeout=0.1)
        self.url = f"ws://127.0.0.1:{self._server.socket.getsockname()[1]}/link?app_id={APP}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def close(self):
        self.drop()
        self._server.shutdown()

    def wait_for_connections(self, count=1, timeout=10):
        deadline = time.monotonic() + timeout
        while len(self.connections) < count:
            assert time.monotonic() < deadline, f"{len(self.connections)} of {count} connected"
            time.sleep(0.005)

    def send(self, payload, *, retry=0, connection=None):
        """Sends to the connections in turn, or to the one with that index. Does not wait."""
        self.wait_for_connections()
        envelope = Envelope(str(uuid.uuid4()), time.monotonic(), threading.Event())
        self.envelopes[envelope.id] = envelope
        frame = {"envelope_id": envelope.id, "type": _kind(payload), "payload": payload}
        frame["accepts_response_payload"] = frame["type"] != "events_api"
        if frame["type"] == "events_api":
            frame |= {"retry_attempt": retry, "retry_reason": "timeout" if retry else ""}
        index = next(self._turn) % len(self.connections) if connection is None else connection
        self.connections[index].send(json.dumps(frame))
        return envelope

    def drop(self, connection=None):
        """Cuts every connection, or the one with that index, as a failing network would."""
        for each in self._take(connection):
            with contextlib.suppress(OSError):
                each.socket.shutdown(socket.SHUT_RDWR)

    def disconnect(self, reason="refresh_requested", connection=None):
        """Asks the app to connect anew, as Slack does every few hours."""
        for each in self._take(connection):
            each.send(json.dumps({"type": "disconnect", "reason": reason}))

    def _take(self, index):
        taken = self.connections[:] if index is None else [self.connections[index]]
        for connection in taken:
            self._forget(connection)
        return taken

    def _forget(self, connection):
        with contextlib.suppress(ValueError):
            self.connections.remove(connection)

    def _attend(self, connection):
        if len(self.connections) >= MOST_CONNECTIONS:
            connection.send(json.dumps({"type": "disconnect", "reason": "too_many_websockets"}))
            return
        hello = {"type": "hello", "num_connections": len(self.connections) + 1}
        with contextlib.suppress(ConnectionClosed):
            connection.send(json.dumps(hello | {"connection_info": {"app_id": APP}}))
            self.connections.append(connection)
            self.opened += 1
            for frame in map(json.loads, connection):
                envelope = self.envelopes[frame["envelope_id"]]
                envelope.ack = Ack(frame.get("payload"), time.monotonic() - envelope.sent)
                envelope.acked.set()
        self._forget(connection)
