"""GitLab, through its REST API. A project's name is its path, with its subgroups."""

import base64
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from urllib.parse import quote

from keystone_graph.base.dates import moment
from keystone_graph.connectors.forges.forge import Branch, Lack, Purpose, turned_off
from keystone_graph.connectors.forges.records import LivePull, Repository
from keystone_graph.connectors.forges.rest import ForgeApi, RestForge
from keystone_graph.connectors.gitlab.merge_requests import DEVELOPER, MergeRequests, to_account
from keystone_graph.connectors.http import Forbidden, Inapplicable, Json, NotFound, is_let_in

_FEATURES = ("repository", "merge_requests", "issues")


class GitLab(RestForge):
    api_path, page_size_parameter = "/api/v4", "per_page"
    where_to_grant = "Make a token with that scope, or give its account that role in the project."

    def team_logins(self, team: str) -> list[str]:
        """A group's own members, without those of the groups above it."""
        with self._api() as api:
            members = api.get_all(f"/groups/{_escaped(team.removeprefix('groups/'))}/members")
            return [member["username"] for member in members]

    def lacks(self, name: str, purpose: Purpose) -> list[Lack]:
        """GitLab finds a request invalid before it looks at the role, so writes are not tried."""
        with self._api() as api:
            found = self._found(api, name)
            path = self._path(found["path_with_namespace"])
            off = {one for one in _FEATURES if found.get(f"{one}_access_level") == "disabled"}
            needed = {"sync": (), "check": ("merge_requests",), "drafts": _FEATURES[1:]}[purpose]
            for feature in off.intersection(needed):
                raise turned_off(name, feature.replace("_", " "))
            reads = {
                Lack("the Reporter role, to read the code"): "repository/branches",
                Lack("the Reporter role, to read merge requests"): "merge_requests",
                Lack("a role that reads issues", is_optional=True): "issues",
                Lack("a role that lists members", is_optional=True): "members/all",
            }
            first = {"per_page": 1}
            lacking = [
                lack
                for lack, part in reads.items()
                if part not in off
                and not is_let_in(partial(api.get, f"{path}/{part}", first | _public(part)))
            ]
            if not lacking and "merge_requests" not in off:
                reader = MergeRequests(api, path, found)
                for item in api.get(f"{path}/merge_requests", first | {"state": "merged"})[:1]:
                    reader.merged(item)  # with every kind of request that a sync makes for one
            scopes = api.get("/personal_access_tokens/self")["scopes"]
            wanted = "read_repository" if purpose == "sync" else "api"
            if {"api", wanted}.isdisjoint(scopes):
                lacking.append(Lack(f"the {wanted} scope"))
            if purpose != "sync" and not _is_developer(api, path):
                lacking.append(Lack("the Developer role", is_optional=purpose == "check"))
        return lacking

    def try_token(self) -> None:
        with self._api() as api:
            api.get("/user")["id"]

    def open_pulls(self, name: str) -> Iterator[LivePull]:
        with self._api() as api:
            name = self._found(api, name)["path_with_namespace"]
            newest = {"state": "opened", "order_by": "updated_at", "sort": "desc"}
            for pull in api.get_all(f"{self._path(name)}/merge_requests", **newest):
                author = to_account(pull["author"])
                yield LivePull(
                    name,
                    pull["iid"],
                    pull["title"],
                    pull["web_url"],
                    author.login if author and not author.bot else None,
                    pull["draft"],
                    moment(pull["created_at"]),
                    moment(pull["updated_at"]),
                    tuple(user["username"] for user in pull["reviewers"] or ()),
                )

    def files_of(self, pull: LivePull) -> list[str]:
        with self._api() as api:
            return [*MergeRequests(api, self._path(pull.repository)).files(pull.number)]

    def reviewers_of(self, pull: LivePull) -> set[str]:
        with self._api() as api:
            return {*MergeRequests(api, self._path(pull.repository)).reviewers(pull.number)}

    def request_review(self, pull: LivePull, login: str) -> None:
        """The list is replaced whole. Where only one reviewer is allowed, the first stays."""
        self._pace()
        with self._api() as api, suppress(Inapplicable, Forbidden):
            if users := api.get("/users", {"username": login}):
                reviewers = [*(api.get(self._request(pull))["reviewers"] or ()), users[0]]
                ids = list(dict.fromkeys(user["id"] for user in reviewers))
                api.send("PUT", self._request(pull), {"reviewer_ids": ids})

    def _path(self, name: str) -> str:
        return f"/projects/{_escaped(name)}"

    def _to_repository(self, found: Json) -> Repository:
        # A public project may keep its code, merge requests or issues for its members.
        is_limited = any(found.get(f"{one}_access_level") == "private" for one in _FEATURES)
        return Repository(
            found["path_with_namespace"],
            found["http_url_to_repo"],
            f"{self.credentials.web_url}/{found['path_with_namespace']}",
            None if found.get("empty_repo") else found.get("default_branch"),
            found.get("visibility") == "public" and not is_limited,
            "forked_from_project" in found,
            found.get("archived", False),
        )

    def _pull_reader(self, api: ForgeApi, found: Json) -> MergeRequests:
        return MergeRequests(api, self._path(found["path_with_namespace"]), found)

    def _owned_by(self, owner: str) -> list[Repository]:
        below = {"include_subgroups": "true", "with_shared": "false"}
        with self._api() as api:
            for kind, params in (("groups", below), ("users", {})):
                with suppress(NotFound):
                    path = f"/{kind}/{_escaped(owner)}/projects"
                    return [*map(self._to_repository, api.get_all(path, order_by="id", **params))]
        raise self._not_found(owner)

    def _comments(self, pull: LivePull) -> list[tuple[int, str]]:
        with self._api() as api:
            notes = MergeRequests(api, self._path(pull.repository)).notes(pull.number)
            return [(note["id"], note["body"]) for note in notes]

    def _add_comment(self, pull: LivePull, body: str) -> int:
        with self._api() as api:
            return int(api.post(f"{self._request(pull)}/notes", {"body": body}, once=True)["id"])

    def _edit_comment(self, pull: LivePull, comment: int, body: str) -> None:
        with self._api() as api:
            api.send("PUT", f"{self._request(pull)}/notes/{comment}", {"body": body})

    def _find_issue(self, name: str, marker: str) -> str | None:
        own = {"scope": "created_by_me", "sort": "asc", **_public("issues")}
        with self._api() as api:
            if self._found(api, name).get("issues_access_level") == "disabled":
                raise turned_off(name, "issues")
            issues = api.get_all(f"{self._path(name)}/issues", **own)
            return next(
                (it["web_url"] for it in issues if marker in (it["description"] or "")), None
            )

    def _create_issue(self, name: str, title: str, body: str) -> str:
        with self._api() as api:
            path = f"{self._path(self._found(api, name)['path_with_namespace'])}/issues"
            return str(api.post(path, {"title": title, "description": body}, once=True)["web_url"])

    def _branch(self, name: str, branch: str) -> Branch:
        with self._api() as api:
            found = self._found(api, name)
            name, base = found["path_with_namespace"], self._to_repository(found).default_branch
            path = self._path(name)

            def tip_of(ref: str | None) -> str | None:
                tip = ref and api.find(f"{path}/repository/branches/{_escaped(ref)}")
                return tip["commit"]["id"] if tip else None

            pulls = api.get_all(f"{path}/merge_requests", source_branch=branch, state="all")
            own = (pull["web_url"] for pull in pulls if pull["source_project_id"] == found["id"])
            return Branch(
                repository=name,
                repository_id=str(found["id"]),
                name=branch,
                tip=tip_of(branch),
                base=base,
                base_tip=tip_of(base) or "",
                pull_url=next(own, None),
            )

    def _file(self, name: str, commit: str, path: str) -> bytes | None:
        with self._api() as api:
            found = api.find(f"{self._path(name)}/repository/files/{_escaped(path)}", ref=commit)
            return base64.b64decode(found["content"]) if found else None

    def _commit(self, branch: Branch, files: Mapping[str, str], message: str) -> None:
        name, parent = branch.repository, branch.tip or branch.base_tip
        actions = [
            {
                "action": "create" if self._file(name, parent, path) is None else "update",
                "file_path": path,
                "content": base64.b64encode(text.encode()).decode(),
                "encoding": "base64",  # as text, its line ends would be changed
            }
            for path, text in files.items()
        ]
        commit = {"branch": branch.name, "commit_message": message, "actions": actions}
        start = {} if branch.tip else {"start_sha": parent}
        with self._api() as api:
            api.post(f"{self._path(name)}/repository/commits", commit | start, once=True)

    def _create_pull(self, branch: Branch, title: str, body: str) -> str:
        ends = {"source_branch": branch.name, "target_branch": branch.base}
        with self._api() as api:
            path = f"{self._path(branch.repository)}/merge_requests"
            made = api.post(path, ends | {"title": title, "description": body}, once=True)
            return str(made["web_url"])

    def _request(self, pull: LivePull) -> str:
        return f"{self._path(pull.repository)}/merge_requests/{pull.number}"


def _escaped(name: str) -> str:
    return quote(name, safe="")


def _public(part: str) -> dict[str, str]:
    return {"confidential": "false"} if part == "issues" else {}


def _is_developer(api: ForgeApi, project: str) -> bool:
    user = api.get("/user")
    member = api.find(f"{project}/members/all/{user['id']}")
    return bool(user.get("is_admin") or (member and member["access_level"] >= DEVELOPER))
