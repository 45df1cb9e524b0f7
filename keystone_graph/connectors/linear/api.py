"""Linear's GraphQL API, and every document that is sent to it."""

import re

from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.page_settings import PageCredentials
from keystone_graph.connectors.api import Api, checked_token
from keystone_graph.connectors.http import Forbidden, Json, checked_url

SIGNATURE = "Opened by Keystone for a plan."  # ends the tickets that Keystone opened

_PERSON = "fragment Person on User { name email app }"
_COMMENTS = """fragment Comments on CommentConnection {
  nodes { body createdAt user { ...Person } botActor { type } externalUser { name email } }
  pageInfo { hasNextPage endCursor }
}"""

TEAM = """query Team($key: String!) {
  teams(filter: {key: {eq: $key}}) { nodes { id visibility } }
}"""
VERSIONS = """query Versions($team: ID!, $after: String) {
  issues(filter: {team: {id: {eq: $team}}}, includeArchived: true, first: 250, after: $after) {
    nodes { id updatedAt trashed }
    pageInfo { hasNextPage endCursor }
  }
}"""
ISSUES = f"""query Issues($team: ID!, $ids: [ID!]!, $first: Int!) {{
  issues(
    filter: {{team: {{id: {{eq: $team}}}}, id: {{in: $ids}}}}, includeArchived: true, first: $first
  ) {{
    nodes {{
      id identifier title url description createdAt updatedAt archivedAt trashed state {{ type }}
      creator {{ ...Person }} assignee {{ ...Person }}
      attachments(first: 20, includeArchived: true) {{ nodes {{ url }} }}
      comments(first: 25, includeArchived: true) {{ ...Comments }}
    }}
  }}
}} {_COMMENTS} {_PERSON}"""
MORE_COMMENTS = f"""query MoreComments($id: String!, $after: String) {{
  issue(id: $id) {{ comments(first: 100, after: $after, includeArchived: true) {{ ...Comments }} }}
}} {_COMMENTS} {_PERSON}"""
FIND = """query Find($id: ID!) {
  issues(filter: {id: {eq: $id}}, includeArchived: true) { nodes { url } }
}"""
CREATE = """mutation Create($input: IssueCreateInput!) {
  issueCreate(input: $input) { issue { url } }
}"""


def linear_api(credentials: PageCredentials) -> Api:
    key = checked_token(credentials.linear_api_key, "LINEAR_API_KEY")
    url = checked_url(credentials.linear_api_url, "LINEAR_API_URL").removesuffix("/graphql")
    return Api("Linear", url, "LINEAR_API_KEY", {"Authorization": key})  # a key has no "Bearer"


def ask(api: Api, document: str, **variables: object) -> Json:
    answer = api.post("/graphql", {"query": document, "variables": variables})
    if answer.get("errors"):  # a partial list would pass for deletions
        raise api.refusal(answer["errors"][0]["message"])
    return dict(answer["data"])


def try_scope(api: Api, document: str, **variables: object) -> None:
    """Raises only for want of a scope, which Linear tells in words and not by its status."""
    try:
        ask(api, document, **variables)
    except Forbidden as error:
        if re.search("scope|forbidden|HTTP 403", str(error), re.IGNORECASE):
            raise Forbidden(str(error)) from None


def find_team(api: Api, key: str) -> Json:
    teams = ask(api, TEAM, key=key)["teams"]["nodes"]
    if not teams:
        raise KeystoneError(
            f"Linear shows no team {key}. Check the key, and that LINEAR_API_KEY may see it."
        )
    return dict(teams[0])
