"""Every GraphQL document that Keystone sends. `make conformance` checks all that stand here."""

_PAGE = "pageInfo { hasNextPage endCursor }"
_REPOSITORY = "repository(owner: $owner, name: $name)"
_BLOB = "... on Blob { oid byteSize }"
# User.email is left alone: asking for it fails the whole query without a further scope.
_ACTOR = "__typename login ... on User { name } ... on Mannequin { claimant { login name } }"
_AUTHOR = "name email user { login name }"
_SAID = f"body url createdAt author {{ {_ACTOR} }}"
_NODES = {
    "files": "path changeType additions deletions",
    "reviews": f"state submittedAt {_SAID}",
    "commits": (
        "commit { id parents { totalCount } "
        f"authors(first: 10) {{ {_PAGE} nodes {{ {_AUTHOR} }} }} }}"
    ),
    "closingIssuesReferences": f"number title {_SAID}",
    "reviewRequests": "requestedReviewer { ... on User { login } }",
    "authors": _AUTHOR,
}


def _list(field: str, arguments: str = "first: $size") -> str:
    return f"{field}({arguments}) {{ {_PAGE} nodes {{ {_NODES[field]} }} }}"


def _more(field: str, parent: str) -> str:
    return f"""query More($id: ID!, $size: Int!, $after: String) {{
      node(id: $id) {{ ... on {parent} {{ {_list(field, "first: $size, after: $after")} }} }}
    }}"""


def _listing(name: str, state: str, order: str) -> str:
    return f"""query {name}($owner: String!, $name: String!, $size: Int!, $after: String) {{
      {_REPOSITORY} {{
        pullRequests(
          states: {state}, orderBy: {{field: {order}, direction: DESC}}, first: $size, after: $after
        ) {{ totalCount {_PAGE} nodes {{ id number updatedAt }} }}
      }}
    }}"""


# The rest of each list inside a pull request, by the list's field.
MORE = {field: _more(field, "Commit" if field == "authors" else "PullRequest") for field in _NODES}

# GitHub cannot sort by merge time. Merging updates a pull request, so this order finds it.
MERGED_LIST = _listing("MergedList", "MERGED", "UPDATED_AT")
OPEN_LIST = _listing("OpenList", "OPEN", "CREATED_AT")

# A discussion is read only this far: each thread asked for costs rate-limit points.
_SHOWN = f"isMinimized {_SAID}"
_DISCUSSION = (
    f"comments(first: 30) {{ nodes {{ {_SHOWN} }} }} "
    "reviewThreads(first: 10) "
    f"{{ nodes {{ comments(first: 10) {{ nodes {{ state {_SHOWN} }} }} }} }}"
)

# Every commit asked for costs rate-limit points, so the first page of them is short.
MERGED_DETAILS = f"""query MergedDetails($ids: [ID!]!, $size: Int!) {{
  nodes(ids: $ids) {{ ... on PullRequest {{
    id number title body url mergedAt baseRefName headRefName changedFiles
    mergeCommit {{ oid }} author {{ {_ACTOR} }}
    {_list("files")} {_list("reviews")} {_list("commits", "first: 10")}
    {_list("closingIssuesReferences", "first: 10")} {_DISCUSSION}
  }} }}
}}"""

OPEN_DETAILS = f"""query OpenDetails($ids: [ID!]!, $size: Int!) {{
  nodes(ids: $ids) {{ ... on PullRequest {{
    id number title url createdAt isDraft author {{ {_ACTOR} }}
    {_list("files")} {_list("reviews")} {_list("reviewRequests")}
  }} }}
}}"""

REPOSITORY = f"""query Repository($owner: String!, $name: String!) {{
  {_REPOSITORY} {{ id hasIssuesEnabled }}
}}"""

COLLABORATORS = f"""query Collaborators(
  $owner: String!, $name: String!, $size: Int!, $after: String
) {{
  {_REPOSITORY} {{
    collaborators(first: $size, after: $after) {{ {_PAGE} edges {{ permission node {{ login }} }} }}
  }}
}}"""

ISSUES = f"""query Issues($owner: String!, $name: String!, $by: IssueFilters, $after: String) {{
  viewer {{ login }}
  {_REPOSITORY} {{
    issues(
      filterBy: $by, orderBy: {{field: CREATED_AT, direction: DESC}}, first: 100, after: $after
    ) {{ {_PAGE} nodes {{ url body }} }}
  }}
}}"""

BRANCH = f"""query Branch($owner: String!, $name: String!, $branch: String!, $ref: String!) {{
  {_REPOSITORY} {{
    id nameWithOwner
    defaultBranchRef {{ name target {{ oid }} }}
    ref(qualifiedName: $ref) {{ target {{ oid }} }}
    pullRequests(headRefName: $branch, first: 100) {{ nodes {{ url isCrossRepository }} }}
  }}
}}"""

FILE = f"""query File($owner: String!, $name: String!, $expression: String!) {{
  {_REPOSITORY} {{ object(expression: $expression) {{ {_BLOB} }} }}
}}"""

CREATE_ISSUE = """mutation CreateIssue($input: CreateIssueInput!) {
  createIssue(input: $input) { issue { url } }
}"""

CREATE_REF = """mutation CreateRef($input: CreateRefInput!) {
  createRef(input: $input) { ref { name } }
}"""

CREATE_COMMIT = """mutation CreateCommit($input: CreateCommitOnBranchInput!) {
  createCommitOnBranch(input: $input) { commit { oid } }
}"""

CREATE_PULL = """mutation CreatePull($input: CreatePullRequestInput!) {
  createPullRequest(input: $input) { pullRequest { url } }
}"""
