"""What the stand-ins for Confluence, Notion, Jira and Linear share: documents, HTTP and faults.

`service.add("ENG", "Title", "Text.")` gives a Document, which a test changes in place. The text is
one plain paragraph; `raw` gives the service's own markup instead. Lists come two at a time, and an
unknown route or parameter is refused.
"""

import base64
import json
import re
import threading
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit
from uuid import UUID

TOKEN, EMAIL = "stand-in-token", "keystone@acme.example"
BASIC = "Basic " + base64.b64encode(f"{EMAIL}:{TOKEN}".encode()).decode()
START = datetime(2024, 3, 1, tzinfo=UTC)


def uuid_of(number):
    return str(UUID(int=number, version=4))


@dataclass(frozen=True)
class User:
    number: int
    name: str
    email: str | None
    bot: bool = False


ADA = User(1, "Ada King", "ada@acme.example")
BO = User(2, "Bo Chen", "bo@acme.example")
ROBOT = User(3, "Automation", None, bot=True)
USERS = (ADA, BO, ROBOT)


@dataclass
class Comment:
    text: str
    by: User = BO
    restricted: bool = False  # Jira
    internal: bool = False  # Jira Service Management
    reply: bool = False  # Confluence: to the first comment
    inline: bool = False  # Confluence


@dataclass
class Document:
    number: int
    place: str
    title: str
    text: str
    raw: object = None
    writers: list = field(default_factory=lambda: [ADA])  # of each version
    comments: list = field(default_factory=list)
    assignee: User | None = None
    closed: bool = False
    deleted: bool = False
    restricted: bool = False  # Confluence, Jira
    roles: list = field(default_factory=list)  # a team-managed Jira project: who alone may see it
    parent: "Document | None" = None  # Confluence, Jira
    type: str = "page"  # Confluence: also "folder", or an app's own; Jira: "epic"
    labels: list = field(default_factory=list)  # Jira
    indexed: bool = True  # the search of Confluence and Jira lags
    links: list = field(default_factory=list)  # Linear
    uuid: str | None = None  # Linear

    def edit(self, text, by=BO):
        self.text = text
        self.writers.append(by)

    @property
    def created(self):
        return START + timedelta(minutes=self.number)

    @property
    def updated(self):
        return self.created + timedelta(days=len(self.writers) - 1)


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


class PageService:
    routes = ()  # (method and path as a pattern, the name of the method that answers)
    scopes = ()  # (a scope, the methods that take it)
    lacking_status = 401

    def __init__(self, *places):
        self.places, self.documents, self.requests = list(places), [], []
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

    def add(self, place, title, text="", **more):
        self.documents.append(Document(len(self.documents) + 101, place, title, text, **more))
        return self.documents[-1]

    def live(self, place=None):
        return [one for one in self.documents if not one.deleted and place in (None, one.place)]

    def fail(self, kind, times=1, *, on="", after=0):
        """A status, "throttle", "html", "drop", or "lost": carried out, but never answered."""
        self._faults += [(on, None)] * after + [(on, kind)] * times

    def recover(self):
        self._faults.clear()

    def slice(self, items, cursor):
        """Some of the items, and the next cursor."""
        if cursor and not re.fullmatch(r"at\d+", cursor):
            raise Refusal(400, "Invalid cursor")
        start = int(cursor[2:]) if cursor else 0
        end = start + self.page_size
        return items[start:end], f"at{end}" if end < len(items) else None

    def throttled(self):
        return 429, {"message": "Rate limited"}, {"Retry-After": "7"}

    def authenticate(self, request):
        if request.headers["Authorization"] != BASIC:
            raise Refusal(401, "Unauthorized")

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
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        request = Request(self.command, url.path, dict(parse_qsl(url.query)), body, self.headers)
        if (reply := self.server.service.handle(request)) is None:
            self.close_connection = True
            return
        status, answer, headers = reply
        content = (answer if isinstance(answer, str) else json.dumps(answer)).encode()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_DELETE = answer  # noqa: N815
