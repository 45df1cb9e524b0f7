"""A stand-in for Linear, which runs each document against a schema; see page_service.py."""

import time
from functools import partial
from uuid import UUID

from graphql import build_schema, graphql_sync

from tests.support.page_service import PageService, uuid_of
from tests.support.service import TOKEN, Refusal, iso, only

_LIST = "first: Int, after: String, includeArchived: Boolean"
SCHEMA = build_schema(f"""
scalar DateTime
type Query {{
  teams(filter: TeamFilter): TeamConnection!
  issues(filter: IssueFilter, {_LIST}): IssueConnection!
  issue(id: String!): Issue!
}}
type Mutation {{ issueCreate(input: IssueCreateInput!): IssuePayload! }}
input IssueCreateInput {{ id: String, teamId: String!, title: String, description: String }}
input IDComparator {{ eq: ID, in: [ID!] }}
input StringComparator {{ eq: String }}
input TeamFilter {{ id: IDComparator, key: StringComparator }}
input IssueFilter {{ id: IDComparator, team: TeamFilter }}
type IssuePayload {{ issue: Issue }}
type PageInfo {{ hasNextPage: Boolean!, endCursor: String }}
type TeamConnection {{ nodes: [Team!]! }}
type IssueConnection {{ nodes: [Issue!]!, pageInfo: PageInfo! }}
type CommentConnection {{ nodes: [Comment!]!, pageInfo: PageInfo! }}
type AttachmentConnection {{ nodes: [Attachment!]! }}
enum TeamVisibility {{ private, public, restricted }}
type Team {{ id: ID!, visibility: TeamVisibility! }}
type Attachment {{ url: String! }}
type WorkflowState {{ type: String! }}
type User {{ name: String!, email: String!, app: Boolean! }}
type ExternalUser {{ name: String!, email: String }}
type ActorBot {{ type: String! }}
type Comment {{
  body: String!, createdAt: DateTime!, user: User, botActor: ActorBot, externalUser: ExternalUser
}}
type Issue {{
  id: ID!, identifier: String!, title: String!, url: String!, description: String
  createdAt: DateTime!, updatedAt: DateTime!, archivedAt: DateTime, trashed: Boolean
  state: WorkflowState!, creator: User, assignee: User
  attachments({_LIST}): AttachmentConnection!, comments({_LIST}): CommentConnection!
}}
""")


class Linear(PageService):
    routes = (("POST /graphql", "graphql"),)
    schema = SCHEMA
    visibility = "public"

    @property
    def env(self):
        return {"linear_api_key": TOKEN, "linear_api_url": self.url}

    def authenticate(self, request):
        if request.headers["Authorization"] != TOKEN:
            raise Refusal(401, "Authentication required")

    def throttled(self):
        error = {"message": "Rate limit exceeded", "extensions": {"code": "RATELIMITED"}}
        headers = {
            "X-RateLimit-Requests-Remaining": "0",
            "X-RateLimit-Requests-Reset": str(int(time.time() + 7) * 1000),
        }
        return 400, {"errors": [error]}, headers

    def graphql(self, request):
        only(request.body, "query", "variables")
        root = {
            "teams": self._teams,
            "issues": self._issues,
            "issue": lambda _, id: next(self._issue(d) for d in self.documents if _id(d) == id),
            "issueCreate": self._create,
        }
        query, variables = request.body["query"], request.body["variables"]
        result = graphql_sync(self.schema, query, root, variable_values=variables)
        return 200 if result.data else 400, result.formatted, {}

    def _teams(self, _, filter):
        keys = [key for key in self.places if key == filter["key"]["eq"]]
        return {"nodes": [{"id": self._team(key), "visibility": self.visibility} for key in keys]}

    def _issues(self, _, filter, first=50, after=None, **options):
        ids = filter.get("id", {})
        team = filter.get("team", {}).get("id", {}).get("eq")
        issues = [
            self._issue(one)
            for one in self.documents
            if team in (None, self._team(one.place))
            and (not ids or _id(one) in ids.get("in", [ids.get("eq")]))
            and (options.get("includeArchived") or not (one.deleted or one.closed))
        ]
        return {"nodes": issues[:first]} if ids else self._connection(issues, _, first, after)

    def _create(self, _, input):
        if "Create issues" in self.lacks:
            raise ValueError("Invalid scope: `write` or `issues:create` required")
        if input["teamId"] not in map(self._team, self.places):
            raise ValueError("Entity not found: Team")
        if UUID(input["id"]).version != 4 or input["id"] in map(_id, self.documents):
            raise ValueError("The id is invalid or taken")
        place = next(one for one in self.places if self._team(one) == input["teamId"])
        made = self.add(place, input["title"], input["description"], uuid=input["id"])
        return {"issue": self._issue(made)}

    def _issue(self, issue):
        key = f"{issue.place}-{issue.number}"
        comments = [
            {"body": one.text, "createdAt": iso(issue.updated)}
            | ({"botActor": {"type": "workflow"}} if one.by.bot else {"user": _user(one.by)})
            for one in issue.comments
        ]
        return {
            "id": _id(issue),
            "identifier": key,
            "title": issue.title,
            "url": f"https://linear.app/acme/issue/{key}",
            "description": issue.raw or issue.text or None,
            "createdAt": iso(issue.created),
            "updatedAt": iso(issue.updated),
            "archivedAt": iso(issue.updated) if issue.closed or issue.deleted else None,
            "trashed": issue.deleted or None,
            "state": {"type": "completed" if issue.closed else "started"},
            "creator": _user(issue.writers[0]),
            "assignee": issue.assignee and _user(issue.assignee),
            "attachments": {"nodes": [{"url": url} for url in issue.links]},
            "comments": partial(self._connection, comments),
        }

    def _connection(self, items, _, first=50, after=None, **options):
        if first > 250:
            raise ValueError("first must not be greater than 250")
        nodes, cursor = self.slice(items, after)
        info = {"hasNextPage": bool(cursor), "endCursor": cursor or f"at{len(items)}"}
        return {"nodes": nodes, "pageInfo": info}

    def _team(self, key):
        return uuid_of(9000 + self.places.index(key))


def _id(issue):
    return issue.uuid or uuid_of(issue.number)


def _user(user):
    return {"name": user.name, "email": user.email or "", "app": user.bot}
