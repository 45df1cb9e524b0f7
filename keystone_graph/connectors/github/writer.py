"""Opens issues and pull requests, each at most once for its key.

No mutation is repeated blindly. An issue carries its key in a hidden comment and a pull request
in the name of its branch, and both are looked for in GitHub's lists, not in its lagging search.
"""

import base64
import hashlib
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from time import sleep

from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.text import printable
from keystone_graph.connectors.codeowners.rules import MAX_BYTES
from keystone_graph.connectors.github import queries
from keystone_graph.connectors.github.records import Credentials
from keystone_graph.connectors.github.session import Session, next_cursor, nodes, open_session
from keystone_graph.connectors.github.tokens import Tokens
from keystone_graph.connectors.http import Json, RateLimited, Unavailable

_MAX_TITLE = 256
_MAX_BODY = 65_000
_SECONDS_BETWEEN_WRITES = 1  # as GitHub asks
_PATIENCE_SECONDS = 900  # for all rate limits together: Slack takes a reply for half an hour
# Looking and creating are two steps, and GitHub asks for writes one at a time.
_ONE_AT_A_TIME = threading.Lock()

Edit = Callable[[str | None], str]  # gets None if there is no such file


class GitHubWriter:
    def __init__(self, credentials: Credentials, *, timeout: float = 30) -> None:
        self._tokens = Tokens(credentials, timeout)
        self._has_written = False
        self._waited = 0.0

    def open_issue(self, full_name: str, key: str, title: str, body: str) -> str:
        """The URL of the issue for this key, open or closed, new or from an earlier call."""
        marker = f"<!-- keystone:{_digest(key)} -->"
        fields = _fields(title, body)
        fields["body"] += f"\n\n{marker}"
        with _ONE_AT_A_TIME, open_session(self._tokens, full_name, self._wait_out_limit) as session:
            newest = _ask(session, queries.ISSUES)
            repository = newest["repository"]
            url = _marked(newest, marker) or _own_issue(session, newest["viewer"]["login"], marker)
            if url:
                return url
            if not repository["hasIssuesEnabled"]:
                raise KeystoneError(f"{full_name} has issues turned off. Turn them on first.")

            def create() -> str:
                made = self._mutate(
                    session, queries.CREATE_ISSUE, repositoryId=repository["id"], **fields
                )
                return str(made["createIssue"]["issue"]["url"])

            return _once(create, lambda: _marked(_ask(session, queries.ISSUES), marker))

    def open_pull(
        self, full_name: str, key: str, path: str, edit: Edit, title: str, body: str
    ) -> str:
        return self.open_pull_of_files(full_name, key, {path: edit}, title, body)

    def open_pull_of_files(
        self, full_name: str, key: str, edits: Mapping[str, Edit], title: str, body: str
    ) -> str:
        """The URL of the pull request for this key. `edits` are by path."""
        branch = f"keystone/{_digest(key)}"
        fields = _fields(title, body)
        with _ONE_AT_A_TIME, open_session(self._tokens, full_name, self._wait_out_limit) as session:
            repository = _branch(session, branch)
            if url := _pull_url(repository):
                return url
            if repository["defaultBranchRef"] is None:
                raise KeystoneError(f"{full_name} is empty. Push a first commit to it.")
            _commit(session, self._mutate, repository, branch, edits, fields["title"])

            def create() -> str:
                made = self._mutate(
                    session,
                    queries.CREATE_PULL,
                    repositoryId=repository["id"],
                    baseRefName=repository["defaultBranchRef"]["name"],
                    headRefName=branch,
                    **fields,
                )
                return str(made["createPullRequest"]["pullRequest"]["url"])

            return _once(create, lambda: _pull_url(_branch(session, branch)))

    def _mutate(self, session: Session, document: str, **fields: object) -> Json:
        if self._has_written:
            sleep(_SECONDS_BETWEEN_WRITES)
        self._has_written = True
        return session.whole(session.graphql(document, input=fields))

    def _wait_out_limit(self, seconds: float) -> None:
        if self._waited + seconds > _PATIENCE_SECONDS:
            raise RateLimited("GitHub", seconds)
        self._waited += seconds
        sleep(seconds)


def _digest(key: str) -> str:
    """The key itself stays private."""
    return hashlib.sha256(key.encode()).hexdigest()[:20]


def _fields(title: str, body: str) -> dict[str, str]:
    title = " ".join(printable(title).split())
    if not title or len(body) > _MAX_BODY:
        raise KeystoneError(f"GitHub needs a title, and a text under {_MAX_BODY:,} characters.")
    if len(title) > _MAX_TITLE:
        title = title[: _MAX_TITLE - 1] + "…"
    return {"title": title, "body": printable(body)}


def _ask(session: Session, document: str, **variables: object) -> Json:
    return session.whole(session.ask_repository(document, session.scope, **variables))


def _once(create: Callable[[], str], find: Callable[[], str | None]) -> str:
    """A request whose answer was lost may still have been carried out."""
    try:
        return create()
    except RateLimited:
        raise  # turned away, so there is nothing to find
    except KeystoneError:
        with suppress(Unavailable):
            if url := find():
                return url
        raise


def _marked(answer: Json, marker: str) -> str | None:
    # The oldest, since a later issue may quote it.
    issues = reversed(nodes(answer["repository"]["issues"]))
    return next((issue["url"] for issue in issues if marker in issue["body"]), None)


def _own_issue(session: Session, login: str, marker: str) -> str | None:
    cursor = None
    while True:
        answer = _ask(session, queries.ISSUES, by={"createdBy": login}, after=cursor)
        url, cursor = _marked(answer, marker), next_cursor(answer["repository"]["issues"])
        if url or not cursor:
            return url


def _branch(session: Session, branch: str) -> Json:
    answer = _ask(session, queries.BRANCH, branch=branch, ref=f"refs/heads/{branch}")
    return dict(answer["repository"])


def _pull_url(repository: Json) -> str | None:
    pulls = nodes(repository["pullRequests"])
    return next((pull["url"] for pull in pulls if not pull["isCrossRepository"]), None)


def _file(session: Session, commit: str, path: str) -> str | None:
    blob = _ask(session, queries.FILE, expression=f"{commit}:{path}")["repository"]["object"]
    if blob is None:
        return None
    if blob and blob["byteSize"] <= MAX_BYTES:
        with suppress(UnicodeDecodeError):
            return session.blob(session.scope, blob["oid"]).decode()
    raise KeystoneError(
        f"{path} in {session.scope} is not a UTF-8 text file under 3 MB. Save it as one first."
    )


def _commit(
    session: Session,
    mutate: Callable[..., Json],
    repository: Json,
    branch: str,
    edits: Mapping[str, Edit],
    message: str,
) -> None:
    """Puts the edited files on the branch, taking up whatever an earlier attempt left there."""
    head = repository["defaultBranchRef"]["target"]["oid"]
    present = {path: _file(session, head, path) for path in edits}
    edited = {path: edit(present[path]) for path, edit in edits.items()}
    if all(text == (present[path] or "") for path, text in edited.items()):
        path = next(iter(edits))
        raise KeystoneError(f"{path} in {session.scope} has this change already. Nothing to open.")
    if repository["ref"] is None:
        ref = f"refs/heads/{branch}"
        mutate(session, queries.CREATE_REF, repositoryId=repository["id"], name=ref, oid=head)
    else:
        head = repository["ref"]["target"]["oid"]
        if all(_file(session, head, path) == text for path, text in edited.items()):
            return
    additions = [
        {"path": path, "contents": base64.b64encode(text.encode()).decode()}
        for path, text in edited.items()
    ]
    mutate(
        session,
        queries.CREATE_COMMIT,
        branch={"repositoryNameWithOwner": repository["nameWithOwner"], "branchName": branch},
        expectedHeadOid=head,
        message={"headline": message},
        fileChanges={"additions": additions},
    )
