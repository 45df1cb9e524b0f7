"""Opens a ticket at most once for its key.

A ticket carries its key as a label, but Jira's search lags behind a write. So each attempt is
first noted in a property of the token's own account, which every replica reads back at once.
"""

import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from keystone_graph.base.errors import KeystoneError
from keystone_graph.connectors.api import Api
from keystone_graph.connectors.http import Json, NotFound, Unavailable
from keystone_graph.connectors.jira.adf import to_adf
from keystone_graph.connectors.jira.reader import LABEL, V3, permission_trial, search
from keystone_graph.connectors.pages.records import Trial

SEARCH_LAG_SECONDS = 600


class JiraWriter:
    def __init__(self, api: Api, site: str, project: str) -> None:
        self._api, self._site, self._project = api, site, project

    def trials(self) -> Iterator[Trial]:
        """Jira takes neither a ticket without fields nor a property without a value."""
        create = partial(self._api.post, f"{V3}/issue", {"fields": {}})
        note = partial(
            self._api.send, "PUT", f"{V3}/user/properties/{LABEL}", None, self._account()
        )
        yield permission_trial(self._api, self._project, "CREATE_ISSUES")
        yield Trial("write:jira-work, to open tickets", create)
        yield Trial("write:jira-work, to set its own user properties", note)

    def open_ticket(self, key: str, title: str, body: str) -> str:
        label = f"keystone-{key}"
        account = self._account()
        path, note = f"{V3}/user/properties/{label}", {}
        with suppress(NotFound):
            note = self._api.get(path, account)["value"]
        if ticket := note.get("ticket") or self._labelled(label):
            return self._url(ticket)

        fields = self._fields(label, title, body)
        if time.time() - note.get("began", 0) < SEARCH_LAG_SECONDS:
            raise _under_way()
        noted = self._api.send("PUT", path, {"began": time.time()}, account, once=True)
        if not note and noted.status_code != 201:  # another replica made the note first
            raise _under_way()
        try:
            ticket = self._api.post(f"{V3}/issue", {"fields": fields}, once=True)["key"]
        except Unavailable:
            if not (ticket := self._labelled(label)):
                raise _under_way() from None
        except KeystoneError:
            self._api.send("DELETE", path, params=account)  # turned away, so nothing was made
            raise
        with suppress(KeystoneError):  # the label will do
            self._api.send("PUT", path, {"ticket": ticket}, account)
        return self._url(ticket)

    def _account(self) -> Json:
        return {"accountId": self._api.get(f"{V3}/myself")["accountId"]}

    def _fields(self, label: str, title: str, body: str) -> Json:
        project = self._api.get(f"{V3}/project/{self._project}")
        types = [one for one in project["issueTypes"] if not one.get("hierarchyLevel")]
        if not types:
            raise KeystoneError(f"Jira {self._project} has no ordinary ticket type. Add Task.")
        return {
            "project": {"id": project["id"]},
            "issuetype": {"id": min(types, key=lambda one: one["name"] != "Task")["id"]},
            "summary": title,
            "description": to_adf(body),
            "labels": [LABEL, label],
        }

    def _labelled(self, label: str) -> str | None:
        """The oldest, since a clone takes the label along."""
        issues = search(self._api, f'labels = "{label}"', ["key"])
        return next((issue["key"] for issue in issues), None)

    def _url(self, ticket: str) -> str:
        return f"{self._site}/browse/{ticket}"


def _under_way() -> KeystoneError:
    return KeystoneError(
        "Jira may have opened this ticket, but does not show it yet. "
        f"Try again in {SEARCH_LAG_SECONDS // 60} minutes; it will not be opened twice."
    )
