"""A real Gitea on loopback, with SQLite, and what people do on it. `make test-gitea` uses it."""

import base64
import itertools
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx

from keystone_graph.connectors.forges.credentials import Credentials

PASSWORD = "made-up-password"
SCOPES = ("write:repository", "write:issue", "read:organization", "read:user")
PEOPLE = ("ada", "ben", "cy", "dee")
_SETTINGS = """
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[api]
MAX_RESPONSE_ITEMS = 2
[migrations]
ALLOW_LOCALNETWORKS = true
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = error
"""
_owners = itertools.count(1)


@contextmanager
def gitea_server():
    """Gives a client that is signed in as its admin. Lists come two at a time."""
    program = shutil.which(os.environ.get("GITEA", "gitea"))
    assert program, "These tests need Gitea. Run them with: make test-gitea"
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    # Gitea refuses to run as root, and another user may not reach the checkout or pytest's folders.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        command = [shutil.copy(program, folder), "-w", folder, "-c", f"{folder}/app.ini"]
        Path(command[-1]).write_text(_SETTINGS.format(port=port))
        for path in (folder, command[-1]) if user else ():
            shutil.chown(path, user)
        env = {
            "HOME": folder,
            "PATH": os.environ["PATH"],
            "USER": user or os.environ.get("USER", ""),
        }
        run = {"cwd": folder, "env": env, "user": user, "stdout": subprocess.DEVNULL}
        subprocess.run([*command, "migrate"], check=True, **run)
        admin = [
            "--admin",
            "--username=boss",
            f"--password={PASSWORD}",
            "--email=boss@acme.example",
        ]
        create = [*command, "admin", "user", "create", "--must-change-password=false", *admin]
        subprocess.run(create, check=True, **run)
        url = f"http://127.0.0.1:{port}"
        with (
            subprocess.Popen([*command, "web"], **run) as server,
            httpx.Client(base_url=f"{url}/api/v1", auth=("boss", PASSWORD), timeout=60) as client,
        ):
            try:
                until(lambda: client.get("/version"))
                for login in (*PEOPLE, "keystone"):
                    account = {"username": login, "full_name": login.title(), "password": PASSWORD}
                    more = {"email": f"{login}@acme.example", "must_change_password": False}
                    client.post("/admin/users", json=account | more).raise_for_status()
                yield client
            finally:
                server.kill()


def until(attempt):
    """Gitea does some of its work in queues."""
    for _ in range(600):
        with suppress(httpx.TransportError):
            if result := attempt():
                return result
        time.sleep(0.1)
    raise TimeoutError


class OnGitea:
    """The deeds of tests/support/forges.py, in an organisation of its own."""

    styles = ("merge", "squash", "rebase", "rebase-merge", "fast-forward-only")

    def __init__(self, client):
        self._client, self._branches = client, itertools.count(1)
        self.owner, self.url = f"acme{next(_owners)}", str(client.base_url).removesuffix("/api/v1/")
        self.call("POST", "/orgs", username=self.owner)
        self.add_team("writers", PEOPLE[:3], "write")
        self.credentials = self.token(*SCOPES)
        self.env = {"gitea_url": self.url, "gitea_token": self.credentials.token}

    def call(self, method, path, by=None, /, **body):
        response = self._client.request(
            method, path, json=body or None, headers={"Sudo": by or "boss"}
        )
        assert response.is_success, response.text
        return response.json() if response.content else None

    def listed(self, path):
        pages = (
            self.call("GET", f"{path}{'&' if '?' in path else '?'}page={n}") for n in range(1, 99)
        )
        return [item for page in itertools.takewhile(bool, pages) for item in page]

    def token(self, *scopes):
        wanted = {"name": f"{self.owner} {next(self._branches)}", "scopes": scopes}
        made = self._client.post("/users/keystone/tokens", json=wanted, auth=("keystone", PASSWORD))
        return Credentials(self.url, made.json()["sha1"], title="Gitea")

    def add_repository(self, name, public=False, files=None):
        self.call("POST", f"/orgs/{self.owner}/repos", name=name, private=not public)
        self.commit(name := f"{self.owner}/{name}", "ada", files or {"README.md": "# Shop\n"})
        return name

    def source(self, name):
        return f"{self.url}/{name}"

    def add_team(self, name, logins, permission="read"):
        units = dict.fromkeys(("repo.code", "repo.issues", "repo.pulls"), permission)
        team = {
            "name": name,
            "units_map": units,
            "includes_all_repositories": permission == "write",
        }
        id_ = self.call("POST", f"/orgs/{self.owner}/teams", **team)["id"]
        for login in (*logins, "keystone"):  # only its members and the owners may list a team
            self.call("PUT", f"/teams/{id_}/members/{login}")
        return f"{self.owner}/{name}"

    def add_issue(self, name, author, title, body):
        return self.call("POST", f"/repos/{name}/issues", author, title=title, body=body)["number"]

    def commit(self, name, author, files, hours=0, **branches):
        changes = [
            {
                "operation": "upload",
                "path": path,
                "content": base64.b64encode(text.encode()).decode(),
            }
            for path, text in files.items()
        ]
        at = (datetime.now(UTC) - timedelta(hours=hours)).isoformat()
        commit = {"files": changes, "message": "Work", "dates": {"author": at, "committer": at}}
        self.call("POST", f"/repos/{name}/contents", author, **commit, **branches)

    def open_pull(self, name, author, *commits, title="Change", body="", reviewers=()):
        branch = f"topic{next(self._branches)}"
        for at, files in enumerate(commits):
            start = branch if at else "main"
            self.commit(name, author, files, len(commits) - at, branch=start, new_branch=branch)
        pull = {"head": branch, "base": "main", "title": title, "body": body}
        return self.call("POST", f"/repos/{name}/pulls", author, **pull, reviewers=reviewers)[
            "number"
        ]

    def approve(self, name, number, login):
        self.call("POST", f"/repos/{name}/pulls/{number}/reviews", login, event="APPROVED")

    def comment_on_line(self, name, number, login, path, text):
        said = [{"path": path, "body": text, "new_position": 1}]
        self.call(
            "POST", f"/repos/{name}/pulls/{number}/reviews", login, event="COMMENT", comments=said
        )

    def comment(self, name, number, login, text):
        self.call("POST", f"/repos/{name}/issues/{number}/comments", login, body=text)

    def merge(self, name, number, style="squash"):
        def is_merged():
            merge = {"Do": style, "delete_branch_after_merge": True}
            response = self._client.post(f"/repos/{name}/pulls/{number}/merge", json=merge)
            assert response.status_code in (200, 405), response.text  # 405: still being checked
            return response.is_success

        until(is_merged)

    def close(self, name, number):
        self.call("PATCH", f"/repos/{name}/pulls/{number}", state="closed")

    def issues(self, name):
        issues = self.listed(f"/repos/{name}/issues?state=all&type=issues")
        return [(one["title"], one["body"], one["html_url"]) for one in issues[::-1]]

    def pulls(self, name):
        """The number of each, by its address."""
        return {
            one["html_url"]: one["number"] for one in self.listed(f"/repos/{name}/pulls?state=all")
        }

    def file_in(self, name, number, path):
        sha = self.call("GET", f"/repos/{name}/pulls/{number}")["head"]["sha"]
        found = self.call("GET", f"/repos/{name}/contents/{path}?ref={sha}")
        return base64.b64decode(found["content"]).decode()

    def comments(self, name, number):
        return [one["body"] for one in self.call("GET", f"/repos/{name}/issues/{number}/comments")]
