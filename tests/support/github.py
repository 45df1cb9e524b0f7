"""A stand-in for GitHub on loopback, for the real client to talk to.

    with FakeGitHub() as github:
        github.add_repository("acme/shop", clone_url=path, files={"CODEOWNERS": "* @ana\\n"})
        github.add_pull("acme/shop", "ana", ["src/cart.py"], reviews=["bo"], days=3)
        github.fail(502, on="MergedDetails", times=2)
        github.credentials.connect(None).update("acme/shop", cache, print)

It rejects bad credentials, malformed queries and pages of over 100.
"""

import threading
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from http.server import ThreadingHTTPServer
from unittest.mock import patch

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from keystone_graph.connectors.forges.credentials import Credentials
from tests.support import github_data as data
from tests.support.github_http import Handler
from tests.support.repos import END


@dataclass
class _Fault:
    kind: int | str
    on: str
    times: float
    skip: int
    when: object


@cache
def _app_key():
    return rsa.generate_private_key(65537, 2048)


class FakeGitHub:
    """With `enterprise`, the paths are Enterprise Server's. `days` count back from END."""

    token = "ghp_madeUpTokenForTheStandIn"
    app_id = "4711"
    login = "keystone-bot"

    def __init__(self, enterprise=False, now=END):
        self.rest_prefix = "/api/v3" if enterprise else ""
        self.graphql_path = "/api/graphql" if enterprise else "/graphql"
        self.issues = []  # created through the API: dicts with title, body and url
        self.pulls_opened = []  # the same, with `contents`: path to bytes
        self.comments = []  # on PRs: dicts with id, number and body
        self.requests = []
        self.read_only = False
        self.permissions = dict.fromkeys(("contents", "pulls", "issues"), "write")  # for REST
        self.waited = 0  # the writer's pauses pass on this clock, and take no time
        self.issues_a_minute = None
        self.teams = {}  # each one's logins, by owner/slug
        self.users = set()  # the owners that are not organisations
        self.nodes = {}
        self.app_public_key = None
        self.installed_on = []
        self.installation_tokens = {}
        self.token_lifetime = 3600
        self.lock = threading.RLock()
        self._repositories = {}
        self._faults = []
        self._clock = now

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.github = self
        self.web_url = f"http://127.0.0.1:{self._server.server_port}"
        self.api_url = self.web_url + self.rest_prefix
        self.credentials = Credentials(self.api_url, self.token)
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        self._pauses = ExitStack()
        self._pauses.enter_context(
            patch("keystone_graph.connectors.forges.forge.sleep", self._pause)
        )
        return self

    def _pause(self, seconds):
        self.waited += seconds

    def __exit__(self, *_):
        self._pauses.close()
        self._server.shutdown()
        self._server.server_close()

    def install_app(self, *owners):
        """Returns the credentials of an App that is installed on these owners."""
        self.installed_on += owners
        self.app_public_key = _app_key().public_key()
        pem = _app_key().private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.TraditionalOpenSSL,
            serialization.NoEncryption(),
        )
        return Credentials(self.api_url, app_id=self.app_id, private_key=pem.decode())

    def add_repository(self, full_name, clone_url=None, files=None, writers=None, **fields):
        """`files` maps path to content. Without `writers`, the token may not see them."""
        web_url = f"{self.web_url}/{full_name}"
        if writers is not None:
            fields["collaborators"] = dict.fromkeys(writers, "WRITE")
        repo = data.FakeRepository(full_name, web_url, str(clone_url or f"{web_url}.git"), **fields)
        repo.push(files or {})
        self._repositories[full_name.lower()] = self.nodes[repo.id] = repo
        return repo

    def rename(self, old, new):
        repo = self._repositories[new.lower()] = self.find(old)
        repo.full_name, repo.web_url = new, f"{self.web_url}/{new}"

    def find(self, full_name):
        return self._repositories.get(full_name.lower())

    def owned_by(self, owner):
        return [
            repo
            for name, repo in sorted(self._repositories.items())
            if name == repo.full_name.lower() and name.startswith(f"{owner.lower()}/")
        ]

    def add_pull(
        self,
        full_name,
        author,
        files=(),
        *,
        number=None,
        title="Change",
        reviews=(),
        commits=None,
        closes=(),
        days=0,
        merged_at=None,
        merge_commit=None,
        base=None,
        head="topic",
    ):
        """A merged pull request, returned as a node that a test may alter.

        `reviews` are logins or (login, state); `commits` come from `github_data.commit`;
        `closes` are issue numbers; `merged_at` is a datetime or epoch seconds.
        """
        repo = self.find(full_name)
        number = number or repo.next_number()
        at = data.timestamp(END - timedelta(days=days) if merged_at is None else merged_at)
        if commits is None:
            commits = [data.commit(author)] if isinstance(author, str) else []
        pull = {
            "__typename": "PullRequest",
            "id": repo.pulls[number]["id"] if number in repo.pulls else data.new_id("PR"),
            "number": number,
            "title": title,
            "url": f"{repo.web_url}/pull/{number}",
            "state": "MERGED",
            "author": data.actor(author),
            "isDraft": False,
            "isCrossRepository": False,
            "createdAt": at,
            "mergedAt": at,
            "mergeCommit": merge_commit and {"oid": merge_commit},
            "baseRefName": base or repo.default_branch,
            "headRefName": head,
            "changedFiles": len(files),
            "files": [data.changed_file(file) for file in files],
            "reviews": [data.review(entry, at) for entry in reviews],
            "commits": [{"commit": commit} for commit in commits],
            "reviewRequests": [],
            "closingIssuesReferences": [
                {"number": n, "title": f"Issue {n}", "url": f"{repo.web_url}/issues/{n}"}
                for n in closes
            ],
        }
        with self.lock:
            repo.pulls[number] = self.touch(pull)
            self.nodes.update({node["id"]: node for node in (pull, *commits)})
        return pull

    def add_open_pull(self, full_name, author, files=(), *, requested=(), draft=False, **fields):
        """`requested` are logins, or teams as `org/team`."""
        reviewers = [{"__typename": "Team"} if "/" in who else data.actor(who) for who in requested]
        with self.lock:
            pull = self.add_pull(full_name, author, files, **fields)
            pull.update(state="OPEN", mergedAt=None, isDraft=draft)
            pull["reviewRequests"] = [{"requestedReviewer": who} for who in reviewers]
        return pull

    def add_issue(self, full_name, title, body, creator):
        repo = self.find(full_name)
        number = repo.next_number()
        url = f"{repo.web_url}/issues/{number}"
        issue = {"number": number, "title": title, "body": body, "url": url, "creator": creator}
        repo.issues.append(issue)
        return issue

    def touch(self, pull, **changes):
        """Updates a pull request, ten minutes after the last update of any."""
        self._clock += timedelta(minutes=10)
        pull.update(changes, updatedAt=data.timestamp(self._clock))
        return pull

    def fail(self, kind, on="", times=1, skip=0, when=None):
        """Spoils requests whose operation starts with `on`, after letting `skip` of them pass.

        `kind` is an HTTP status or a name from `github_http.fault_reply`; "lost" carries the
        request out and then drops the connection. `when` is a test of the request's variables.
        """
        self._faults.append(_Fault(kind, on, times, skip, when))

    def recover(self):
        self._faults.clear()

    def take_fault(self, request):
        for fault in self._faults:
            if not fault.times or not request.operation.startswith(fault.on):
                continue
            if fault.when and not fault.when(request.variables):
                continue
            fault.skip -= 1
            if fault.skip < 0:
                fault.times -= 1
                return fault.kind
        return None

    def sent(self, operation):
        """The variables of each request so far for that operation."""
        return [request.variables for request in self.requests if request.operation == operation]
