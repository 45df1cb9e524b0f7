"""A strict stand-in for Slack on loopback, written from its documentation.

    with FakeSlack() as slack:
        ada, channel = slack.add_user("ada"), slack.add_channel("eng")
        app = App(client=WebClient(slack.bot_token, base_url=slack.api_url), signing_secret=…)
        slack.deliver(app, slack.command(ada, channel, "risk"))  # or slack.socket.send(…).wait()
        reply = slack.wait_for_call("response_url")

People and channels are in slack_workspace.py, payloads in slack_payloads.py, methods and scopes in
slack_api.py, and Socket Mode in slack_delivery.py.
"""

import copy
import functools
import json
import threading
import time
from collections import defaultdict, deque
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.support.slack_api import DEFAULT_SCOPES, WebApi
from tests.support.slack_delivery import SocketMode, deliver, signed_request
from tests.support.slack_payloads import Payloads
from tests.support.slack_workspace import ApiError


@dataclass
class Call:
    method: str  # a Web API method, "response_url" or "upload"
    args: dict
    answer: dict
    status: int

    @property
    def ok(self):
        return self.answer["ok"]


class FakeSlack(Payloads):
    bot_token = "xoxb-stand-in-bot"
    app_token = "xapp-stand-in-app"
    signing_secret = "stand-in-signing-secret"

    def __init__(self, scopes=DEFAULT_SCOPES):
        super().__init__()
        self.scopes = set(scopes)
        self.calls = []
        self._api = WebApi(self)
        self._faults = defaultdict(deque)
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.slack = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.api_url = f"{self.url}/api/"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        if "socket" in vars(self):
            self.socket.close()
        self._server.shutdown()
        self._server.server_close()

    @functools.cached_property
    def socket(self):
        return SocketMode()

    @property
    def env(self):
        """The environment that points a process at this Slack."""
        return {
            "SLACK_API_URL": self.api_url,
            "SLACK_BOT_TOKEN": self.bot_token,
            "SLACK_APP_TOKEN": self.app_token,
            "SLACK_SIGNING_SECRET": self.signing_secret,
        }

    def deliver(self, target, payload, *, retry=0, secret=None, timestamp=None):
        """Sends signed HTTP to a Bolt app or a URL, and returns the Ack."""
        secret = secret or self.signing_secret
        return deliver(target, *signed_request(payload, secret, retry=retry, timestamp=timestamp))

    def submit(self, view, ack):
        self._api.take_ack(view, ack)

    def fail(self, method, fault, *, times=1, retry_after=0):
        """Makes the next calls of a method fail: `fault` is an HTTP status or an error's name."""
        self._faults[method].extend([(fault, retry_after)] * times)

    def recover(self):
        self._faults.clear()

    def calls_to(self, *methods):
        """The calls of these methods that succeeded."""
        return [call for call in self.calls if call.method in methods and call.ok]

    @property
    def refused(self):
        return [call for call in self.calls if not call.ok]

    def wait_for(self, predicate, timeout=10):
        """Waits until `predicate()` gives something true, and returns that."""
        deadline = time.monotonic() + timeout
        while not (found := predicate()):
            seen = [(call.method, "ok" if call.ok else call.answer) for call in self.calls[-20:]]
            assert time.monotonic() < deadline, f"waited in vain; the last calls were {seen}"
            time.sleep(0.005)
        return found

    def wait_for_call(self, method, number=1, timeout=10):
        """Waits for the first (or second…) successful call of a method."""
        return self.wait_for(lambda: self.calls_to(method)[number - 1 :], timeout)[0]

    def _answer(self, path, token, args):
        _, area, name = path.split("/", 2)
        method = {"response": "response_url", "upload": "upload"}.get(area, name)
        with self._lock:
            status, headers = 200, {"x-oauth-scopes": ",".join(sorted(self.scopes))}
            try:
                if self._faults[method]:
                    fault, retry_after = self._faults[method].popleft()
                    if isinstance(fault, int):
                        status, fault = fault, "ratelimited" if fault == 429 else "internal_error"
                    if status == 429:
                        headers["Retry-After"] = str(retry_after)
                    raise ApiError(fault)
                answer = copy.deepcopy(self._run(area, name, token, args))
            except ApiError as error:
                answer = error.answer
                if area != "api" and status == 200:
                    status = 404 if answer["error"].endswith("_url") else 400
            self.calls.append(Call(method, args, answer, status))
        return status, headers, answer

    def _run(self, area, name, token, args):
        if area == "response":
            return self._api.respond(name, args)
        if area == "upload":
            self.files[name]["content"] = args["content"]
            return {"ok": True}
        return self._api.call(name, token, args)


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        args = dict(parse_qsl(url.query))
        if url.path.startswith("/upload/"):
            args["content"] = body
        elif self.headers.get_content_type() == "application/json":
            args |= json.loads(body or "{}")
        else:
            args |= parse_qsl(body.decode(), keep_blank_values=True)
        token = self.headers.get("authorization", "").removeprefix("Bearer ")
        token = args.pop("token", None) or token
        status, headers, answer = self.server.slack._answer(url.path, token, args)
        encoded = json.dumps(answer).encode()
        self.send_response(status)
        headers |= {"content-type": "application/json", "content-length": str(len(encoded))}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(encoded)

    def do_GET(self):
        self.do_POST()

    def log_message(self, *_):
        pass
