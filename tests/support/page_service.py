"""What the stand-ins for Confluence, Notion, Jira and Linear share: their documents.

`service.add("ENG", "Title", "Text.")` gives a Document, which a test changes in place. The text is
one plain paragraph; `raw` gives the service's own markup instead. Lists come two at a time, and an
unknown route or parameter is refused.
"""

import base64
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from uuid import UUID

from tests.support.service import TOKEN, Refusal, Service

EMAIL = "keystone@acme.example"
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


class PageService(Service):
    def __init__(self, *places):
        super().__init__()
        self.places, self.documents = list(places), []

    def add(self, place, title, text="", **more):
        self.documents.append(Document(len(self.documents) + 101, place, title, text, **more))
        return self.documents[-1]

    def live(self, place=None):
        return [one for one in self.documents if not one.deleted and place in (None, one.place)]

    def slice(self, items, cursor):
        """Some of the items, and the next cursor."""
        if cursor and not re.fullmatch(r"at\d+", cursor):
            raise Refusal(400, "Invalid cursor")
        start = int(cursor[2:]) if cursor else 0
        end = start + self.page_size
        return items[start:end], f"at{end}" if end < len(items) else None

    def authenticate(self, request):
        if request.headers["Authorization"] != BASIC:
            raise Refusal(401, "Unauthorized")
