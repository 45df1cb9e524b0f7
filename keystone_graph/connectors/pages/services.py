"""The one way to a space, database, project or team, whichever service holds it."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from keystone_graph.base.errors import KeystoneError, Refused
from keystone_graph.base.page_settings import PageCredentials, Place, Service
from keystone_graph.base.text import printable, shorten, without_secrets
from keystone_graph.connectors.api import Api
from keystone_graph.connectors.confluence.reader import ConfluenceReader, confluence_api
from keystone_graph.connectors.http import Forbidden, Inapplicable, NotFound, Unauthorized
from keystone_graph.connectors.jira.reader import JiraReader, jira_api
from keystone_graph.connectors.jira.writer import JiraWriter
from keystone_graph.connectors.linear.api import linear_api
from keystone_graph.connectors.linear.reader import LinearReader
from keystone_graph.connectors.linear.writer import LinearWriter
from keystone_graph.connectors.notion.reader import NotionReader, notion_api
from keystone_graph.connectors.pages.atlassian import atlassian_site
from keystone_graph.connectors.pages.records import PageReader, TicketWriter, Trial

_MAX_TITLE, _MAX_BODY = 255, 10_000
_APIS: dict[Service, Callable[[PageCredentials], Api]] = {
    "confluence": confluence_api,
    "notion": notion_api,
    "jira": jira_api,
    "linear": linear_api,
}


class Access(NamedTuple):
    private: bool
    refused: list[Trial]


@contextmanager
def open_reader(place: Place, credentials: PageCredentials) -> Iterator[PageReader]:
    with _APIS[place.service](credentials) as api:
        yield _reader(api, place, credentials)


def try_access(place: Place, credentials: PageCredentials) -> Access:
    """Tries every permission that the settings call for. Raises if the place cannot be seen."""
    with _APIS[place.service](credentials) as api:
        reader = _reader(api, place, credentials)
        reader.check()
        writing = _writer(api, place, credentials).trials() if place.write else ()
        trials = (*reader.trials(), *writing)
        return Access(reader.private, [trial for trial in trials if _is_refused(trial)])


def open_ticket(place: Place, credentials: PageCredentials, key: str, title: str, body: str) -> str:
    """The URL of the one ticket for this key, new or from an earlier call. Text is plain."""
    if not place.write:
        raise Refused(
            f"Keystone may not open tickets in {place.name}. "
            "Give a Jira project or a Linear team `write = true` in keystone.toml."
        )
    title = shorten(" ".join(without_secrets(printable(title)).split()), _MAX_TITLE)
    if not title or len(body) > _MAX_BODY:
        raise KeystoneError(f"A ticket needs a title, and a text under {_MAX_BODY:,} characters.")
    digest = hashlib.sha256(f"{place.key}:{key}".encode()).hexdigest()[:32]  # the key is private
    with _APIS[place.service](credentials) as api:
        writer = _writer(api, place, credentials)
        return writer.open_ticket(digest, title, without_secrets(printable(body)))


def _reader(api: Api, place: Place, credentials: PageCredentials) -> PageReader:
    match place.service:
        case "confluence":
            return ConfluenceReader(api, atlassian_site(credentials), place.key)
        case "notion":
            return NotionReader(api, place.key)
        case "jira":
            return JiraReader(api, atlassian_site(credentials), place.key)
        case "linear":
            return LinearReader(api, place.key)


def _writer(api: Api, place: Place, credentials: PageCredentials) -> TicketWriter:
    if place.service == "jira":
        return JiraWriter(api, atlassian_site(credentials), place.key)
    return LinearWriter(api, place.key)


def _is_refused(trial: Trial) -> bool:
    """A service checks the scope first, and only then finds a request invalid or a page missing."""
    try:
        with suppress(Inapplicable, NotFound):
            trial.request()
    except (Forbidden, Unauthorized):  # Atlassian answers a missing scope with 401
        return True
    return False
