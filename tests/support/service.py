"""A stand-in's HTTP side: routes, scopes and faults. A subclass gives `authenticate`."""

import json
import re
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, parse_qsl, urlsplit

TOKEN = "stand-in-token"


@dataclass
class Request:
    method: str
    path: str
    query: dict
    body: dict | None
    headers: object
    reply: tuple | None = None

    def __str__(self):
        return f"{self.method} {self.path} {self.query} {self.body}"


class Refusal(Exception):
    """Its arguments are the status and the message."""


def iso(moment):
    return moment.strftime("%Y-%m-%dT%H:%M:%S.000Z")


def only(given, *allowed):
    if unknown := set(given or ()) - set(allowed):
        raise Refusal(400, f"Unknown: {sorted(unknown)}")


def found(things):
    for thing in things:
        return thing
    raise Refusal(404, "Not found")


class Service:
    routes = ()  # (method and path as a pattern, the name of the method that answers)
    scopes = ()  # (a scope, the methods that take it)
    lacking_status = 401

    def __init__(self):
        self.requests = []
        self.page_size, self.prefix = 2, ""
        self.lacks = set()  # scopes and permissions
        self._faults, self._lock = [], threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.service = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def fail(self, kind, times=1, *, on="", after=0):
        """A status, "throttle", "html", "drop", or "lost": carried out, but never answered."""
        self._faults += [(on, None)] * after + [(on, kind)] * times

    def recover(self):
        self._faults.clear()

    def throttled(self):
        return 429, {"message": "Rate limited"}, {"Retry-After": "7"}

    def handle(self, request):
        with self._lock:
            self.requests.append(request)
            fault = next((one for one in self._faults if one[0] in str(request)), None)
            kind = fault and self._faults.pop(self._faults.index(fault))[1]
            if kind in (None, "lost"):
                request.reply = self._answer(request)
                return None if kind else request.reply
        if isinstance(kind, int):
            return kind, {"message": "Injected failure"}, {}
        return {"throttle": self.throttled(), "html": (200, "<html>", {}), "drop": None}[kind]

    def _answer(self, request):
        try:
            self.authenticate(request)
            for pattern, name in self.routes:
                pattern = pattern.replace(" ", f" {self.prefix}")
                if match := re.fullmatch(pattern, f"{request.method} {request.path}"):
                    if any(scope in self.lacks and name in names for scope, names in self.scopes):
                        raise Refusal(self.lacking_status, "Unauthorized; scope does not match")
                    answer = getattr(self, name)(request, *match.groups())
                    return answer if isinstance(answer, tuple) else (200, answer, {})
            raise Refusal(404, "No such route")
        except Refusal as refusal:
            return refusal.args[0], {"message": refusal.args[1]}, {}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def answer(self):
        url = urlsplit(self.path)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = sent if "git" in self.headers.get("Content-Type", "") else json.loads(sent or "null")
        query = dict(parse_qsl(url.query))
        query |= {name: all for name, all in parse_qs(url.query).items() if name.endswith("[]")}
        request = Request(self.command, url.path, query, body, self.headers)
        if (reply := self.server.service.handle(request)) is None:
            self.close_connection = True
            return
        status, answer, headers = reply
        content = answer if isinstance(answer, str | bytes) else json.dumps(answer)
        content = content.encode() if isinstance(content, str) else content
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_DELETE = answer  # noqa: N815
