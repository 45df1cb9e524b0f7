"""Gitea, and Forgejo, whose API is the same."""

import base64
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import quote

from keystone_graph.base.dates import moment
from keystone_graph.connectors.forges.forge import Branch, Lack, Purpose, not_text, turned_off
from keystone_graph.connectors.forges.records import LivePull, Repository
from keystone_graph.connectors.forges.rest import ForgeApi, RestForge
from keystone_graph.connectors.gitea.pulls import GiteaPulls, to_account
from keystone_graph.connectors.http import Inapplicable, Json, NotFound, is_let_in


class Gitea(RestForge):
    api_path, page_size_parameter = "/api/v1", "limit"
    where_to_grant = "Make a token with that scope, for a user who has that access."

    def team_logins(self, team: str) -> list[str]:
        owner, _, name = team.replace("/teams/", "/").removeprefix("org/").partition("/")
        with self._api() as api:
            for found in api.get_all(f"/orgs/{quote(owner, safe='')}/teams"):
                if found["name"].lower() == name.lower():
                    return [one["login"] for one in api.get_all(f"/teams/{found['id']}/members")]
        raise self._not_found(team)

    def lacks(self, name: str, purpose: Purpose) -> list[Lack]:
        with self._api() as api:
            found = self._found(api, name)
            path = self._path(found["full_name"])
            if purpose == "drafts" and not found["has_issues"]:
                raise turned_off(name, "issues")
            if purpose != "sync" and not found["has_pull_requests"]:
                raise turned_off(name, "pull requests")

            def read(part: str) -> object:
                return api.get(part, {"limit": 1})

            # Gitea checks the scope first, and then finds that the request is empty.
            write = partial(api.post, body={}, once=True)
            trials = {Lack("read:issue", is_optional=True): partial(read, f"{path}/issues")}
            if found["has_pull_requests"] and not found["empty"]:
                trials[Lack("read access to pull requests")] = partial(read, f"{path}/pulls")
            if purpose != "sync":
                trials[Lack("write:issue")] = partial(write, f"{path}/issues")
                trials[Lack("write:repository")] = partial(write, f"{path}/pulls")
            if purpose == "drafts":
                trials[Lack("read:user")] = partial(read, "/user")
            lacking = [lack for lack, request in trials.items() if not is_let_in(request)]
            may_push = purpose != "drafts" or found["permissions"]["push"]
        return lacking + [Lack("write access to the code")] * (not may_push)

    def try_token(self) -> None:
        with self._api() as api:
            api.get("/repos/search", {"limit": 1})["data"]

    def open_pulls(self, name: str) -> Iterator[LivePull]:
        with self._api() as api:
            for pull in api.get_all(f"{self._path(name)}/pulls", state="open", sort="recentupdate"):
                author = to_account(pull["user"])
                yield LivePull(
                    pull["base"]["repo"]["full_name"],
                    pull["number"],
                    pull["title"],
                    pull["html_url"],
                    author.login if author and not author.bot else None,
                    pull.get("draft", False),
                    moment(pull["created_at"]),
                    moment(pull["updated_at"]),
                    tuple(one["login"] for one in pull["requested_reviewers"] or () if one),
                )

    def files_of(self, pull: LivePull) -> list[str]:
        with self._api() as api:
            return [*GiteaPulls(api, pull.repository).files(pull.number)]

    def reviewers_of(self, pull: LivePull) -> set[str]:
        with self._api() as api:
            return {*GiteaPulls(api, pull.repository).reviewers(pull.number)}

    def request_review(self, pull: LivePull, login: str) -> None:
        path = f"{self._path(pull.repository)}/pulls/{pull.number}/requested_reviewers"
        self._pace()
        with self._api() as api, suppress(Inapplicable, NotFound):
            api.post(path, {"reviewers": [login]}, once=True)

    def _path(self, name: str) -> str:
        return f"/repos/{quote(name)}"

    def _to_repository(self, found: Json) -> Repository:
        is_limited = found["internal"] or found["owner"]["visibility"] != "public"
        return Repository(
            found["full_name"],
            found["clone_url"],
            f"{self.credentials.web_url}/{found['full_name']}",
            None if found["empty"] else found["default_branch"],
            not (found["private"] or is_limited),
            found["fork"],
            found["archived"],
        )

    def _pull_reader(self, api: ForgeApi, found: Json) -> GiteaPulls:
        return GiteaPulls(api, found["full_name"], moment(found["created_at"]))

    def _owned_by(self, owner: str) -> list[Repository]:
        with self._api() as api:
            for kind in ("orgs", "users"):
                with suppress(NotFound):
                    return [*map(self._to_repository, api.get_all(f"/{kind}/{quote(owner)}/repos"))]
        raise self._not_found(owner)

    def _comments(self, pull: LivePull) -> list[tuple[int, str]]:
        with self._api() as api:
            return [(one["id"], one["body"]) for one in api.get(self._comments_of(pull))]

    def _add_comment(self, pull: LivePull, body: str) -> int:
        with self._api() as api:
            return int(api.post(self._comments_of(pull), {"body": body}, once=True)["id"])

    def _edit_comment(self, pull: LivePull, comment: int, body: str) -> None:
        path = f"{self._path(pull.repository)}/issues/comments/{comment}"
        with self._api() as api:
            api.send("PATCH", path, {"body": body})

    def _find_issue(self, name: str, marker: str) -> str | None:
        with self._api() as api:
            if not self._found(api, name)["has_issues"]:
                raise turned_off(name, "issues")
            own = {"state": "all", "type": "issues", "created_by": api.get("/user")["login"]}
            issues = api.get_all(f"{self._path(name)}/issues", **own)
            marked = [(one["number"], one["html_url"]) for one in issues if marker in one["body"]]
        return min(marked)[1] if marked else None

    def _create_issue(self, name: str, title: str, body: str) -> str:
        with self._api() as api:
            path = f"{self._path(self._found(api, name)['full_name'])}/issues"
            return str(api.post(path, {"title": title, "body": body}, once=True)["html_url"])

    def _branch(self, name: str, branch: str) -> Branch:
        with self._api() as api:
            found = self._found(api, name)
            name, base = found["full_name"], self._to_repository(found).default_branch
            if not base:
                return Branch(name, str(found["id"]), branch, None, None, "", None)
            path, escaped = self._path(name), quote(base, safe="")
            own, pull = (
                api.find(f"{path}/branches/{branch}"),
                api.find(f"{path}/pulls/{escaped}/{branch}"),
            )
            return Branch(
                repository=name,
                repository_id=str(found["id"]),
                name=branch,
                tip=own and own["commit"]["id"],
                base=base,
                base_tip=api.get(f"{path}/branches/{escaped}")["commit"]["id"],
                pull_url=pull and pull["html_url"],
            )

    def _file(self, name: str, commit: str, path: str) -> bytes | None:
        with self._api() as api:
            if (found := self._contents(api, name, commit, path)) is None:
                return None
            if isinstance(found, list) or found["type"] != "file" or found["content"] is None:
                raise not_text(name, path)
            return base64.b64decode(found["content"])

    def _commit(self, branch: Branch, files: Mapping[str, str], message: str) -> None:
        name, changes = branch.repository, []
        with self._api() as api:
            for path, text in files.items():
                old = self._contents(api, name, branch.tip or branch.base_tip, path)
                change = (
                    {"operation": "update", "sha": old["sha"]} if old else {"operation": "create"}
                )
                content = base64.b64encode(text.encode()).decode()
                changes.append(change | {"path": path, "content": content})
            start = branch.name if branch.tip else branch.base
            commit = {
                "branch": start,
                "new_branch": branch.name,
                "message": message,
                "files": changes,
            }
            api.post(f"{self._path(name)}/contents", commit, once=True)

    def _create_pull(self, branch: Branch, title: str, body: str) -> str:
        pull = {"base": branch.base, "head": branch.name, "title": title, "body": body}
        with self._api() as api:
            return str(
                api.post(f"{self._path(branch.repository)}/pulls", pull, once=True)["html_url"]
            )

    def _contents(self, api: ForgeApi, name: str, commit: str, path: str) -> Any:
        return api.find(f"{self._path(name)}/contents/{quote(path)}", ref=commit)

    def _comments_of(self, pull: LivePull) -> str:
        return f"{self._path(pull.repository)}/issues/{pull.number}/comments"
