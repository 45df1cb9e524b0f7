"""A stand-in for GitLab's REST API, over real git repositories, which it also serves to git.

It is written from GitLab's documentation and source. It refuses unknown routes and parameters, a
path that is not escaped, and a token without the scope or the role. Lists come two at a time.
"""

import base64
import itertools
import os
import re
import subprocess
from dataclasses import dataclass, field
from datetime import timedelta
from urllib.parse import unquote

from tests.support.repos import END, Repo
from tests.support.service import TOKEN, Refusal, Service, found, iso, only

_PROJECT, _PAGING = r"/api/v4/projects/([^/]+)", ("page", "per_page")
_REQUEST = rf"{_PROJECT}/merge_requests/(\d+)"
REPORTER, DEVELOPER = 20, 30
ME = "project_1_bot_keystone"


@dataclass
class Project:
    id: int
    path: str
    repo: Repo
    members: dict  # each one's access level
    fields: dict
    requests: list = field(default_factory=list)  # each has `notes` and `approved_by` too
    issues: list = field(default_factory=list)


class GitLab(Service):
    routes = (
        (r"GET /(.+)\.git/info/refs", "git"),
        (r"POST /(.+)\.git/git-upload-pack", "git"),
        ("GET /api/v4/user", "me"),
        ("GET /api/v4/users", "users"),
        ("GET /api/v4/personal_access_tokens/self", "token"),
        ("GET /api/v4/(groups|users)/([^/]+)/projects", "projects_of"),
        ("GET /api/v4/groups/([^/]+)/members", "group_members"),
        (f"GET {_PROJECT}", "project"),
        (rf"GET {_PROJECT}/members/all(?:/(\d+))?", "members"),
        (f"GET {_PROJECT}/issues", "issues"),
        (f"POST {_PROJECT}/issues", "create_issue"),
        (f"GET {_PROJECT}/repository/branches(?:/([^/]+))?", "branches"),
        (f"GET {_PROJECT}/repository/files/([^/]+)", "file"),
        (f"POST {_PROJECT}/repository/commits", "create_commit"),
        (f"GET {_PROJECT}/merge_requests", "merge_requests"),
        (f"POST {_PROJECT}/merge_requests", "create_request"),
        (f"GET {_REQUEST}(?:/(diffs|commits|notes|approvals))?", "part"),
        (f"PUT {_REQUEST}", "set_reviewers"),
        (f"POST {_REQUEST}/notes", "create_note"),
        (rf"PUT {_REQUEST}/notes/(\d+)", "edit_note"),
    )

    def __init__(self, folder):
        super().__init__()
        self.folder, self.projects, self.groups = folder, {}, {}
        self.token_scopes, self.names = {"api"}, {}
        self._users, self._ids, self._clock = {}, itertools.count(1), END

    @property
    def env(self):
        return {"gitlab_url": self.url, "gitlab_token": TOKEN}

    def add_project(self, path, members=(), **fields):
        repo = Repo(self.folder / f"{path}.git")
        members = {self.user(login)["username"]: DEVELOPER for login in (ME, *members)}
        self.projects[path] = Project(next(self._ids), path, repo, members, fields)
        return self.projects[path]

    def user(self, login):
        id_ = self._users.setdefault(login, len(self._users) + 1)
        name = self.names.get(login, login.title())
        return {"id": id_, "username": login, "name": name, "state": "active"}

    def add_request(self, project, author, branch, title, description="", reviewers=()):
        iid, git = len(project.requests) + 1, project.repo.git
        request = {
            "iid": iid,
            "title": title,
            "description": description or None,
            "state": "opened",
            "draft": title.startswith("Draft:"),
            "author": self.user(author),
            "reviewers": [*map(self.user, reviewers)],
            "source_branch": branch,
            "target_branch": "main",
            "source_project_id": project.id,
            "sha": git("rev-parse", branch),
            "base": git("merge-base", "main", branch),
            "web_url": f"{self.url}/{project.path}/-/merge_requests/{iid}",
            "created_at": self.now(),
            "notes": [],
            "approved_by": [],
        } | dict.fromkeys(("merged_at", "merge_commit_sha", "squash_commit_sha"))
        project.requests.append(self.touch(request))
        return request

    def add_note(self, request, author, body, **fields):
        note = {"id": next(self._ids), "author": self.user(author), "body": body, "type": None}
        flags = dict.fromkeys(("system", "internal", "confidential"), False)
        self.touch(request)["notes"].append(note | flags | {"created_at": self.now()} | fields)
        return request["notes"][-1]

    def add_issue(self, project, author, title, description, confidential=False):
        iid = len(project.issues) + 1
        issue = {"iid": iid, "title": title, "description": description, "created_at": self.now()}
        url = f"{self.url}/{project.path}/-/issues/{iid}"
        more = {"author": self.user(author), "confidential": confidential, "web_url": url}
        project.issues.append(issue | more)
        return project.issues[-1]

    def touch(self, request, **changes):
        request.update(changes, updated_at=self.now())
        return request

    def now(self):
        self._clock += timedelta(seconds=1)
        return iso(self._clock)

    def authenticate(self, request):
        kind, _, given = request.headers.get("Authorization", "").partition(" ")
        is_git = not request.path.startswith("/api/")
        if is_git and kind == "Basic":
            given = base64.b64decode(given).decode().partition(":")[2]
        if given != TOKEN:
            raise Refusal(401, "401 Unauthorized")
        enough = "read_repository" if is_git else "read_api" if request.method == "GET" else "api"
        if self.token_scopes.isdisjoint({"api", enough}):
            raise Refusal(403, "insufficient_scope")

    def git(self, request, path):
        environment = {
            "GIT_PROJECT_ROOT": str(self._project(path, REPORTER).repo.path),
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH": os.environ["PATH"],
            "PATH_INFO": request.path.partition(".git")[2],
            "REQUEST_METHOD": request.method,
            "QUERY_STRING": "&".join(f"{name}={value}" for name, value in request.query.items()),
            "CONTENT_TYPE": request.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": request.headers.get("Content-Encoding", ""),
        }
        run = {"input": request.body or b"", "env": environment}
        head, _, body = subprocess.check_output(["git", "http-backend"], **run).partition(
            b"\r\n\r\n"
        )
        return 200, body, dict(line.split(": ") for line in head.decode().split("\r\n"))

    def me(self, _):
        return self.user(ME)

    def users(self, request):
        only(request.query, "username")
        return [self.user(login) for login in self._users if login == request.query["username"]]

    def token(self, _):
        return {"scopes": sorted(self.token_scopes)}

    def projects_of(self, request, kind, owner):
        groups_only = ("include_subgroups", "with_shared") * (kind == "groups")
        only(request.query, *_PAGING, "order_by", *groups_only)
        root = f"{unquote(owner)}/"
        below = [one for one in self.projects.values() if one.path.startswith(root)]
        if not below or (kind == "users") != (unquote(owner) in self._users):
            raise Refusal(404, "404 Not Found")
        is_deep = request.query.get("include_subgroups") == "true"
        listed = [one for one in below if is_deep or "/" not in one.path.removeprefix(root)]
        return self._page(request, [*map(self._described, listed)])

    def group_members(self, request, group):
        logins = found(own for path, own in self.groups.items() if path == unquote(group))
        return self._page(request, [*map(self.user, logins)])

    def project(self, _, path):
        return self._described(self._project(path))

    def members(self, request, path, id_):
        levels = self._project(path).members.items()
        members = [self.user(login) | {"access_level": level} for login, level in levels]
        if id_:
            return found(member for member in members if member["id"] == int(id_))
        return self._page(request, members)

    def issues(self, request, path):
        only(query := request.query, *_PAGING, "iids[]", "confidential", "scope", "sort")
        issues = [
            issue
            for issue in self._project(path).issues
            if str(issue["iid"]) in query.get("iids[]", [str(issue["iid"])])
            if not (issue["confidential"] and query.get("confidential") == "false")
            if query.get("scope") != "created_by_me" or issue["author"]["username"] == ME
        ]
        return self._page(request, issues if query.get("sort") == "asc" else issues[::-1])

    def create_issue(self, request, path):
        only(request.body, "title", "description")
        return 201, self.add_issue(self._project(path), ME, **_without_commands(request.body)), {}

    def branches(self, request, path, branch):
        listed = self._project(path, REPORTER).repo.git("for-each-ref", "refs/heads").splitlines()
        tips = {line.partition("refs/heads/")[2]: line.split()[0] for line in listed}
        branches = [{"name": name, "commit": {"id": sha}} for name, sha in tips.items()]
        if branch:
            return found(one for one in branches if one["name"] == unquote(branch))
        return self._page(request, branches)

    def file(self, request, path, name):
        only(request.query, "ref")
        repo, wanted = self._project(path, REPORTER).repo, f"{request.query['ref']}:{unquote(name)}"
        shown = subprocess.run(
            ["git", "cat-file", "blob", wanted], cwd=repo.path, capture_output=True
        )
        if shown.returncode:
            raise Refusal(404, "404 File Not Found")
        return {"content": base64.b64encode(shown.stdout).decode(), "encoding": "base64"}

    def create_commit(self, request, path):
        only(body := request.body, "branch", "start_sha", "commit_message", "actions")
        repo, branch = self._project(path, DEVELOPER).repo, body["branch"]
        if bool(repo.git("branch", "--list", branch)) == ("start_sha" in body):
            raise Refusal(400, "You can only create or edit files when you are on a branch")
        repo.git("checkout", "-q", "-B", branch, body.get("start_sha", branch))
        files = {one["file_path"]: base64.b64decode(one["content"]) for one in body["actions"]}
        for action in body["actions"]:
            if (repo.path / action["file_path"]).exists() != (action["action"] == "update"):
                raise Refusal(400, "A file with this name doesn't exist, or already exists")
        sha = repo.commit(ME, files, body["commit_message"])
        repo.git("checkout", "-q", "main")
        return 201, {"id": sha}, {}

    def merge_requests(self, request, path):
        only(query := request.query, *_PAGING, "state", "order_by", "sort", "source_branch")
        listed = [
            _listed(one)
            for one in self._project(path, REPORTER).requests
            if query.get("state", "all") in ("all", one["state"])
            if query.get("source_branch") in (None, one["source_branch"])
        ]
        order, is_newest_first = query.get("order_by", "created_at"), query.get("sort") != "asc"
        return self._page(
            request, sorted(listed, key=lambda one: one[order], reverse=is_newest_first)
        )

    def create_request(self, request, path):
        only(body := request.body, "source_branch", "target_branch", "title", "description")
        project, branch = self._project(path, DEVELOPER), body["source_branch"]
        if any(
            (one["source_branch"], one["state"]) == (branch, "opened") for one in project.requests
        ):
            raise Refusal(409, "Another open merge request already exists for this source branch")
        words = body["title"], _without_commands(body)["description"]
        return 201, _listed(self.add_request(project, ME, branch, *words)), {}

    def part(self, request, path, iid, part):
        only(request.query, *_PAGING, *["sort"] * (part == "notes"))
        repo, one = self._project(path, REPORTER).repo, self._request(path, iid)
        if part == "diffs":
            if int(request.query.get("per_page", 20)) > 30:
                raise Refusal(500, "500 Internal Server Error")
            lines = repo.git("diff", "-M", "--name-status", one["base"], one["sha"]).splitlines()
            return self._page(request, [_diff(*line.split("\t")) for line in lines])
        if part == "commits":
            log = repo.git("log", "--format=%H|%an|%ae|%s", f"{one['base']}..{one['sha']}")
            names = ("id", "author_name", "author_email", "title")
            commits = [dict(zip(names, line.split("|"), strict=True)) for line in log.splitlines()]
            return self._page(request, [commit | {"parent_ids": []} for commit in commits])
        if part == "notes":
            return self._page(
                request, one["notes"][:: 1 if request.query.get("sort") == "asc" else -1]
            )
        approvals = [{"user": self.user(login)} for login in one["approved_by"]]
        return {"approved_by": approvals} if part else _listed(one)

    def set_reviewers(self, request, path, iid):
        only(request.body, "reviewer_ids")
        members = map(self.user, self._project(path, DEVELOPER).members)
        reviewers = [user for user in members if user["id"] in request.body["reviewer_ids"]]
        return _listed(self.touch(self._request(path, iid), reviewers=reviewers))

    def create_note(self, request, path, iid):
        only(request.body, "body")
        return (
            201,
            self.add_note(self._request(path, iid), ME, **_without_commands(request.body)),
            {},
        )

    def edit_note(self, request, path, iid, id_):
        note = found(one for one in self._request(path, iid)["notes"] if one["id"] == int(id_))
        if note["author"]["username"] != ME:
            raise Refusal(403, "403 Forbidden")
        note.update(_without_commands(request.body))
        return note

    def _project(self, path, level=0):
        project = found(filter(None, [self.projects.get(unquote(path))]))
        if project.members[ME] < level:
            raise Refusal(403, "403 Forbidden")
        return project

    def _request(self, path, iid):
        return found(one for one in self._project(path).requests if one["iid"] == int(iid))

    def _described(self, project):
        return {
            "id": project.id,
            "path_with_namespace": project.path,
            "http_url_to_repo": f"{self.url}/{project.path}.git",
            "default_branch": "main",
            "empty_repo": not project.repo.git("for-each-ref"),
            "visibility": "private",
            "archived": False,
            "creator_id": self.user("root")["id"],
            "created_at": iso(END - timedelta(days=999)),
        } | project.fields

    def _page(self, request, items):
        if int(request.query.get("per_page", 20)) > 100:
            raise Refusal(400, "per_page is too large")
        page = int(request.query.get("page", 1))
        start, last = (page - 1) * self.page_size, -(-len(items) // self.page_size)
        links = [f'<{self.url}{request.path}?page=1>; rel="first"']
        links += [f'<{self.url}{request.path}?page={page + 1}>; rel="next"'] * (page < last)
        headers = {"Link": ", ".join(links), "X-Total": len(items)}
        return 200, items[start : start + self.page_size], headers


def _listed(request):
    said = sum(not note["system"] for note in request["notes"])
    own = ("notes", "approved_by", "base")
    return {name: request[name] for name in request.keys() - own} | {"user_notes_count": said}


def _diff(status, *paths):
    diff = "" if status == "R100" else "@@ -1 +1 @@"
    return {
        "old_path": paths[0],
        "new_path": paths[-1],
        "renamed_file": status[0] == "R",
        "diff": diff,
    }


def _without_commands(fields):
    """GitLab would carry them out. No text of Keystone's may have one."""
    if any(re.search(r"^/\w", text, re.MULTILINE) for text in fields.values()):
        raise Refusal(400, "A quick action")
    return fields
