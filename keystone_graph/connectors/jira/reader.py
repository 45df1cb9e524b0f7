"""The tickets of a project, with their comments."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from keystone_graph.base.dates import moment
from keystone_graph.base.page_settings import PageCredentials
from keystone_graph.connectors.api import Api, paged
from keystone_graph.connectors.http import Json, NotFound
from keystone_graph.connectors.jira.adf import from_adf
from keystone_graph.connectors.pages.atlassian import atlassian_api
from keystone_graph.connectors.pages.records import (
    MAX_COMMENTS,
    Page,
    PageReader,
    Part,
    Trial,
    Writer,
    batches,
    writer_of,
)

V3 = "/rest/api/3"
LABEL = "keystone-task"  # of tickets that Keystone opened
_SCOPE = ["updated", "security", "issuerestriction", "parent", "labels"]
_CONTENT = ["project", "summary", "description", "comment", "creator", "created", "assignee"]


def jira_api(credentials: PageCredentials) -> Api:
    return atlassian_api("Jira", credentials, credentials.jira_token, credentials.jira_api_url)


def search(api: Api, restriction: str, fields: list[str]) -> Iterator[Json]:
    jql = f"{restriction} ORDER BY created ASC"

    def ask(token: str | None) -> tuple[list[Json], str | None]:
        query = {"jql": jql, "fields": ",".join(fields), "maxResults": 1000, "nextPageToken": token}
        answer = api.get(f"{V3}/search/jql", query)
        return answer["issues"], answer.get("nextPageToken")

    return paged(ask)


def permission_trial(api: Api, project: str, permission: str) -> Trial:
    """The account's own permission, which no scope can give."""

    def ask() -> None:
        answer = api.get(f"{V3}/mypermissions", {"projectKey": project, "permissions": permission})
        if not answer["permissions"][permission]["havePermission"]:
            raise api.refusal(permission)

    return Trial(f"the permission {permission.replace('_', ' ').title()}", ask)


class JiraReader(PageReader):
    def __init__(self, api: Api, site: str, project: str) -> None:
        self._api, self._site, self._project = api, site, project
        self._project_id = ""

    def check(self) -> None:
        # A search with a bad token is answered as a stranger's, with no tickets and no error.
        self._api.get(f"{V3}/myself")
        self._project_id = self._api.get(f"{V3}/project/{self._project}")["id"]

    def trials(self) -> Iterator[Trial]:
        issue: Json = {"id": "0"}  # whether it exists is checked after the scope

        def find() -> None:
            issue.update(next(self._listed(), {}))

        def read_comments() -> None:
            self._api.get(f"{V3}/issue/{issue['id']}/comment")

        yield permission_trial(self._api, self._project, "BROWSE_PROJECTS")
        yield Trial("read:jira-work, to search", find)
        yield Trial("read:jira-work, to read tickets", lambda: self._fetch([issue["id"]]))
        yield Trial("read:jira-work, to read comments", read_comments)

    def versions(self) -> dict[str, str]:
        self.check()
        issues = {issue["id"]: issue["fields"] for issue in self._listed()}
        return {
            id: fields["updated"]
            for id, fields in issues.items()
            if _in_scope(fields) and not _is_restricted(issues.get(_parent_task(fields), {}))
        }

    def read(self, ids: Sequence[str]) -> Iterator[Page]:
        for batch in batches(ids, 100):
            for issue in self._fetch(batch):
                fields = issue["fields"]  # the search lags, so its word on scope is not the last
                if fields["project"]["id"] == self._project_id and _in_scope(fields):
                    with suppress(NotFound):
                        yield self._ticket(issue, fields)

    def _listed(self) -> Iterator[Json]:
        return search(self._api, f'project = "{self._project}"', _SCOPE)

    def _fetch(self, ids: list[str]) -> list[Json]:
        wanted = {"issueIdsOrKeys": ids, "fields": [*_SCOPE, *_CONTENT, "status"]}
        return list(self._api.post(f"{V3}/issue/bulkfetch", wanted)["issues"])

    def _ticket(self, issue: Json, fields: Json) -> Page:
        comments = [
            Part(from_adf(one.get("body")), _person(one.get("author")), moment(one["created"]))
            for one in self._comments(issue["id"], fields.get("comment") or {})
            if _is_for_all(one) and not _is_bot(one.get("author"))
        ]
        text = from_adf(fields.get("description"))
        return Page(
            id=f"jira:{issue['id']}",
            kind="ticket",
            key=issue["key"],
            title=fields["summary"],
            url=f"{self._site}/browse/{issue['key']}",
            at=moment(fields["updated"]),
            body=Part(text, _person(fields.get("creator")), moment(fields["created"])),
            comments=tuple(comments),
            editors=tuple(comment.writer for comment in comments if comment.writer),
            open=fields["status"]["statusCategory"]["key"] != "done",
            assignee=_person(fields.get("assignee")),
        )

    def _comments(self, issue: str, embedded: Json) -> list[Json]:
        def ask(start: int | None) -> tuple[list[Json], int | None]:
            answer = self._api.get(f"{V3}/issue/{issue}/comment", {"startAt": start})
            end = answer["startAt"] + len(answer["comments"])
            return answer["comments"], end if answer["comments"] and end < answer["total"] else None

        some: list[Json] = embedded.get("comments", [])
        is_all = len(some) >= embedded.get("total", 0)
        return some if is_all else list(islice(paged(ask), MAX_COMMENTS + 1))


def _in_scope(fields: Json) -> bool:
    """A plan's task is not knowledge."""
    return not _is_restricted(fields) and LABEL not in (fields.get("labels") or ())


def _is_restricted(fields: Json) -> bool:
    """By a security level or, in a team-managed project, to some roles."""
    roles = (fields.get("issuerestriction") or {}).get("issuerestrictions") or {}
    return bool(fields.get("security")) or any(roles.values())


def _parent_task(fields: Json) -> str | None:
    """Of a subtask, which has that one's readers. An epic does not pass its own on."""
    parent = fields.get("parent") or {}
    is_epic = ((parent.get("fields") or {}).get("issuetype") or {}).get("hierarchyLevel")
    return None if is_epic else parent.get("id")


def _is_for_all(comment: Json) -> bool:
    """Not for one role or group, nor an internal note of Service Management."""
    return not comment.get("visibility") and comment.get("jsdPublic") is not False


def _is_bot(user: Json | None) -> bool:
    return user is not None and user.get("accountType") == "app"


def _person(user: Json | None) -> Writer | None:
    if not user or _is_bot(user):
        return None
    return writer_of(user.get("displayName"), user.get("emailAddress"))
