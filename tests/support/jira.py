"""A stand-in for Jira Cloud; see page_service.py."""

import json
import re

from tests.support.page_service import BASIC, PageService
from tests.support.service import TOKEN, Refusal, found, only

TYPES = [
    {"id": "1", "name": "Epic", "subtask": False, "hierarchyLevel": 1},
    {"id": "2", "name": "Bug", "subtask": False, "hierarchyLevel": 0},
    {"id": "3", "name": "Task", "subtask": False, "hierarchyLevel": 0},
    {"id": "4", "name": "Subtask", "subtask": True, "hierarchyLevel": -1},
]


class Jira(PageService):
    routes = (
        ("GET /rest/api/3/myself", "myself"),
        (r"GET /rest/api/3/project/(\w+)", "project"),
        ("GET /rest/api/3/search/jql", "search"),
        ("POST /rest/api/3/issue/bulkfetch", "fetch"),
        (r"GET /rest/api/3/issue/(\d+)/comment", "comments"),
        ("POST /rest/api/3/issue", "create"),
        (r"(?:GET|PUT|DELETE) /rest/api/3/user/properties/([\w-]+)", "user_property"),
        ("GET /rest/api/3/mypermissions", "permissions"),
    )
    scopes = (
        ("read:jira-user", ["myself"]),
        ("read:jira-work", ["project", "search", "fetch", "comments", "permissions"]),
        ("write:jira-work", ["create", "user_property"]),
    )

    def __init__(self, *places):
        super().__init__(*places)
        self.properties = {}

    @property
    def env(self):
        return {"jira_token": TOKEN, "jira_api_url": self.url + self.prefix}

    def authenticate(self, request):
        if not request.path.endswith("/search/jql"):  # which takes a bad token for a stranger
            super().authenticate(request)

    def myself(self, request):
        return {"accountId": "557058:0"}

    def project(self, request, key):
        found(one for one in self.places if one == key)
        return {"id": self._project(key), "key": key, "issueTypes": TYPES}

    def permissions(self, request):
        only(request.query, "projectKey", "permissions")
        asked = request.query["permissions"].split(",")
        return {"permissions": {name: {"havePermission": name not in self.lacks} for name in asked}}

    def search(self, request):
        only(request.query, "jql", "fields", "maxResults", "nextPageToken")
        jql = re.fullmatch(
            r'(project|labels) = "([\w-]+)" ORDER BY created ASC', request.query["jql"]
        )
        if not jql:
            raise Refusal(400, "Unbounded JQL queries are not allowed here.")
        issues = [
            self._issue(one, request.query.get("fields", "id").split(","))
            for one in self.live()
            if jql[2] in ([one.place] if jql[1] == "project" else one.labels)
            and one.indexed
            and request.headers["Authorization"] == BASIC
        ]
        issues, token = self.slice(issues, request.query.get("nextPageToken"))
        return {"issues": issues, "isLast": not token} | ({"nextPageToken": token} if token else {})

    def fetch(self, request):
        only(request.body, "issueIdsOrKeys", "fields")
        if not 1 <= len(ids := request.body["issueIdsOrKeys"]) <= 100:
            raise Refusal(400, "Between 1 and 100 issues")
        wanted = (one for one in self.live() if str(one.number) in ids)
        return {"issues": [self._issue(one, request.body["fields"]) for one in wanted]}

    def comments(self, request, number):
        only(request.query, "startAt", "maxResults")
        issue = found(one for one in self.live() if one.number == int(number))
        return self._comments(issue, int(request.query.get("startAt", 0)))

    def create(self, request):
        fields = request.body["fields"]
        only(fields, "project", "issuetype", "summary", "description", "labels")
        if "project" not in fields:
            raise Refusal(400, "Specify a valid project ID or key")
        place = found(one for one in self.places if self._project(one) == fields["project"]["id"])
        if not re.fullmatch(".{1,255}", fields["summary"]) or fields["issuetype"]["id"] != "3":
            raise Refusal(400, "The summary or the type is invalid.")
        if '"text": ""' in json.dumps(fields["description"]):
            raise Refusal(400, "INVALID_INPUT")
        made = self.add(place, fields["summary"], raw=fields["description"], indexed=False)
        made.labels = fields["labels"]
        return 201, {"id": str(made.number), "key": f"{place}-{made.number}"}, {}

    def user_property(self, request, key):
        if request.query != self.myself(request):
            raise Refusal(403, "Only for one's own account")
        if request.method == "PUT":
            if request.body is None:
                raise Refusal(400, "The property value can not be empty.")
            status, self.properties[key] = 200 if key in self.properties else 201, request.body
            return status, "", {}
        found(one for one in self.properties if one == key)
        if request.method == "DELETE":
            del self.properties[key]
            return 204, "", {}
        return {"key": key, "value": self.properties[key]}

    def _issue(self, issue, wanted):
        fields = {
            "project": {"id": self._project(issue.place), "key": issue.place},
            "summary": issue.title,
            "description": issue.raw or _document(issue.text),
            "comment": self._comments(issue, 0),
            "creator": _user(issue.writers[0]),
            "assignee": issue.assignee and _user(issue.assignee),
            "created": _time(issue.created),
            "updated": _time(issue.updated),
            "status": {"statusCategory": {"key": "done" if issue.closed else "new"}},
            "security": {"id": "1", "name": "Board"} if issue.restricted else None,
            "issuerestriction": {
                "issuerestrictions": {"projectrole": [{"restrictionValue": r} for r in issue.roles]}
                if issue.roles
                else {},
                "shouldDisplay": True,
            },
            "parent": issue.parent and _parent(issue.parent),
            "labels": issue.labels,
        }
        only(wanted, "id", "key", *fields)
        shown = {name: fields[name] for name in wanted if name in fields}
        return {"id": str(issue.number), "key": f"{issue.place}-{issue.number}", "fields": shown}

    def _comments(self, issue, start):
        comments = [
            {"author": _user(one.by), "body": _document(one.text), "created": _time(issue.updated)}
            | {"jsdPublic": not one.internal}
            | ({"visibility": {"type": "role", "value": "Admins"}} if one.restricted else {})
            for one in issue.comments[start : start + self.page_size]
        ]
        return {"comments": comments, "startAt": start, "total": len(issue.comments)}

    def _project(self, key):
        return str(9000 + self.places.index(key))


def _parent(issue):
    return {
        "id": str(issue.number),
        "fields": {"issuetype": TYPES[0 if issue.type == "epic" else 2]},
    }


def _time(moment):
    return moment.strftime("%Y-%m-%dT%H:%M:%S.000+0000")


def _user(user):
    shown = {"displayName": user.name, "accountType": "app" if user.bot else "atlassian"}
    return shown | ({"emailAddress": user.email} if user.email else {})


def _document(text):
    paragraph = {"type": "paragraph", "content": [{"type": "text", "text": text}]}
    return {"type": "doc", "version": 1, "content": [paragraph]} if text else None
