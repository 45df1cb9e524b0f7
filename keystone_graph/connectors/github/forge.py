"""GitHub, hosted or Enterprise Server."""

import base64
import re
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from functools import partial
from pathlib import Path

from keystone_graph.base.errors import KeystoneError
from keystone_graph.connectors.codeowners.rules import MAX_BYTES
from keystone_graph.connectors.forges.cache import open_store
from keystone_graph.connectors.forges.credentials import Credentials
from keystone_graph.connectors.forges.forge import (
    Branch,
    Forge,
    Lack,
    OnProgress,
    Purpose,
    not_text,
    turned_off,
)
from keystone_graph.connectors.forges.records import LivePull, Repository
from keystone_graph.connectors.github import queries
from keystone_graph.connectors.github.convert import to_live_pull, to_repository
from keystone_graph.connectors.github.permissions import lacking_permissions
from keystone_graph.connectors.github.pulls import GitHubWalk
from keystone_graph.connectors.github.session import (
    PageSize,
    Session,
    next_cursor,
    nodes,
    not_found,
    open_session,
)
from keystone_graph.connectors.github.tokens import Tokens
from keystone_graph.connectors.http import Forbidden, Inapplicable, Json, NotFound, Sleep

_MAY_WRITE = ("WRITE", "MAINTAIN", "ADMIN")


class GitHub(Forge):
    where_to_grant = "Grant it to the token or the App; a classic token needs the repo scope."

    def __init__(self, credentials: Credentials, sleep: Sleep | None, timeout: float = 30) -> None:
        super().__init__(credentials, sleep)
        self._tokens = Tokens(credentials, timeout)

    def repository(self, name: str) -> Repository:
        with self._session(name) as session:
            try:
                return to_repository(session.get(f"/repos/{name}"))
            except NotFound:
                raise not_found(name) from None

    def clone_token(self, name: str) -> str:
        with self._session(name) as session:
            return session.token()

    def update(self, name: str, cache: Path, on_progress: OnProgress) -> str:
        repository = self.repository(name)
        with self._session(repository.full_name) as session:
            found = session.retrying(lambda: _ask(session, queries.REPOSITORY))["repository"]
            writers = _writers(session)
            with open_store(cache) as store:
                return GitHubWalk(session, repository, found["id"], store).run(writers, on_progress)

    def team_logins(self, team: str) -> list[str]:
        """Members of its child teams are among them."""
        shape = r"(?:orgs/)?([A-Za-z0-9][\w-]*)/(?:teams/)?(\w[\w.-]*)"
        if not (parts := re.fullmatch(shape, team, re.ASCII)):
            raise KeystoneError(f"{team[:60]} is no GitHub team. Write it as owner/slug.")
        owner, slug = parts.groups()
        with self._session(owner, owner=True) as session:
            return [one["login"] for one in session.get_all(f"/orgs/{owner}/teams/{slug}/members")]

    def lacks(self, name: str, purpose: Purpose) -> list[Lack]:
        with self._session(name) as session:
            return lacking_permissions(session, purpose)

    def try_token(self) -> None:
        with self._session("user", owner=True) as session:
            session.get("/user/repos?per_page=1")

    def open_pulls(self, name: str) -> Iterator[LivePull]:
        with self._session(name) as session:
            listed = f"/repos/{name}/pulls?state=open&sort=updated&direction=desc"
            yield from map(to_live_pull, session.get_all(listed))

    def files_of(self, pull: LivePull) -> list[str]:
        files = self._listed(pull, "pulls", "files")
        return [one["filename"] for one in files if one["status"] != "renamed" or one["changes"]]

    def reviewers_of(self, pull: LivePull) -> set[str]:
        reviews = self._listed(pull, "pulls", "reviews")
        return {
            one["user"]["login"] for one in reviews if one["user"] and one["state"] != "PENDING"
        }

    def request_review(self, pull: LivePull, login: str) -> None:
        self._pace()
        with self._session(pull.repository) as session, suppress(Inapplicable):
            session.post(_path(pull, "pulls", "requested_reviewers"), {"reviewers": [login]})

    def _owned_by(self, owner: str) -> list[Repository]:
        with self._session(owner, owner=True) as session:
            try:
                items = _list_repositories(session, owner)
            except NotFound:
                raise not_found(owner) from None
        return [to_repository(item) for item in items if not item.get("disabled")]

    def _comments(self, pull: LivePull) -> list[tuple[int, str]]:
        return [(one["id"], one["body"]) for one in self._listed(pull, "issues", "comments")]

    def _add_comment(self, pull: LivePull, body: str) -> int:
        with self._session(pull.repository) as session:
            return int(session.post(_path(pull, "issues", "comments"), {"body": body})["id"])

    def _edit_comment(self, pull: LivePull, comment: int, body: str) -> None:
        with self._session(pull.repository) as session:
            session.patch(f"/repos/{pull.repository}/issues/comments/{comment}", {"body": body})

    def _find_issue(self, name: str, marker: str) -> str | None:
        """Among the newest, and then among all of its own account."""
        with self._session(name) as session:
            answer = _ask(session, queries.ISSUES)
            own, cursor = {"createdBy": answer["viewer"]["login"]}, None
            url = _marked(answer, marker)
            while not url:
                answer = _ask(session, queries.ISSUES, by=own, after=cursor)
                url, cursor = _marked(answer, marker), next_cursor(answer["repository"]["issues"])
                if not cursor:
                    break
            return url

    def _create_issue(self, name: str, title: str, body: str) -> str:
        with self._session(name) as session:
            repository = _ask(session, queries.REPOSITORY)["repository"]
        if not repository["hasIssuesEnabled"]:
            raise turned_off(name, "issues")
        made = self._mutate(
            name, queries.CREATE_ISSUE, repositoryId=repository["id"], title=title, body=body
        )
        return str(made["createIssue"]["issue"]["url"])

    def _branch(self, name: str, branch: str) -> Branch:
        with self._session(name) as session:
            answer = _ask(session, queries.BRANCH, branch=branch, ref=f"refs/heads/{branch}")
        found = answer["repository"]
        base, pulls = found["defaultBranchRef"], nodes(found["pullRequests"])
        return Branch(
            repository=found["nameWithOwner"],
            repository_id=found["id"],
            name=branch,
            tip=found["ref"] and found["ref"]["target"]["oid"],
            base=base and base["name"],
            base_tip=base["target"]["oid"] if base else "",
            pull_url=next((pull["url"] for pull in pulls if not pull["isCrossRepository"]), None),
        )

    def _file(self, name: str, commit: str, path: str) -> bytes | None:
        with self._session(name) as session:
            found = _ask(session, queries.FILE, expression=f"{commit}:{path}")
            if (blob := found["repository"]["object"]) is None:
                return None
            if not blob or blob["byteSize"] > MAX_BYTES:
                raise not_text(name, path)
            return session.blob(name, blob["oid"])

    def _commit(self, branch: Branch, files: Mapping[str, str], message: str) -> None:
        name, head = branch.repository, branch.tip or branch.base_tip
        if not branch.tip:
            ref, id_ = f"refs/heads/{branch.name}", branch.repository_id
            self._mutate(name, queries.CREATE_REF, repositoryId=id_, name=ref, oid=head)
            self._pace()
        additions = [
            {"path": path, "contents": base64.b64encode(text.encode()).decode()}
            for path, text in files.items()
        ]
        self._mutate(
            name,
            queries.CREATE_COMMIT,
            branch={"repositoryNameWithOwner": name, "branchName": branch.name},
            expectedHeadOid=head,
            message={"headline": message},
            fileChanges={"additions": additions},
        )

    def _create_pull(self, branch: Branch, title: str, body: str) -> str:
        made = self._mutate(
            branch.repository,
            queries.CREATE_PULL,
            repositoryId=branch.repository_id,
            baseRefName=branch.base,
            headRefName=branch.name,
            title=title,
            body=body,
        )
        return str(made["createPullRequest"]["pullRequest"]["url"])

    def _session(self, scope: str, *, owner: bool = False) -> AbstractContextManager[Session]:
        return open_session(self._tokens, scope, self._sleep, owner=owner)

    def _listed(self, pull: LivePull, kind: str, part: str) -> list[Json]:
        with self._session(pull.repository) as session:
            return list(session.get_all(_path(pull, kind, part)))

    def _mutate(self, scope: str, document: str, /, **fields: object) -> Json:
        with self._session(scope) as session:
            return session.whole(session.graphql(document, input=fields))


def _ask(session: Session, document: str, **variables: object) -> Json:
    return session.whole(session.ask_repository(document, session.scope, **variables))


def _path(pull: LivePull, kind: str, part: str) -> str:
    return f"/repos/{pull.repository}/{kind}/{pull.number}/{part}"


def _marked(answer: Json, marker: str) -> str | None:
    issues = reversed(nodes(answer["repository"]["issues"]))
    return next((issue["url"] for issue in issues if marker in issue["body"]), None)


def _list_repositories(session: Session, owner: str) -> list[Json]:
    if session.tokens.credentials.is_app:
        return list(session.get_all("/installation/repositories", "repositories"))
    try:
        return list(session.get_all(f"/orgs/{owner}/repos?sort=full_name"))
    except NotFound:
        public = list(session.get_all(f"/users/{owner}/repos"))
    # A user's private repositories show only in the token's own list.
    try:
        return [*public, *session.get_all("/user/repos?affiliation=owner,collaborator")]
    except Forbidden:  # a token that belongs to no user, as in GitHub Actions
        return public


def _writers(session: Session) -> list[str] | None:
    def ask(cursor: str | None, size: int) -> Json | None:
        try:
            answer = session.ask_repository(
                queries.COLLABORATORS, session.scope, size=size, after=cursor
            )
        except Forbidden:
            return None
        if answer.is_flawed():
            raise session.failure(answer.errors)
        return None if answer.errors else answer.data["repository"]["collaborators"]

    logins: set[str] = set()
    cursor, pages = None, PageSize()
    while page := session.shrinking(pages, partial(ask, cursor)):
        edges = nodes(page, "edges")
        logins.update(edge["node"]["login"] for edge in edges if edge["permission"] in _MAY_WRITE)
        if not (cursor := next_cursor(page)):
            return sorted(logins)
    return None
