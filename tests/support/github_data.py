"""What the GitHub stand-in holds. Nodes are dicts with the field names of GitHub's schema."""

import hashlib
import itertools
from dataclasses import dataclass, field
from datetime import UTC, datetime

_ids = itertools.count(1)


def new_id(kind):
    return f"{kind}_{next(_ids)}"


def timestamp(moment):
    """From a datetime or epoch seconds."""
    seconds = moment.timestamp() if isinstance(moment, datetime) else moment
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def actor(login):
    """None is a deleted account, `name[bot]` an App, and a dict is taken as it is."""
    if not isinstance(login, str):
        return login
    if login.endswith("[bot]"):
        return {"__typename": "Bot", "login": login.removesuffix("[bot]")}
    return {"__typename": "User", "login": login, "name": login.title()}


def commit(*authors, merge=False):
    """An author is a login, or `Name <address>` for someone with no account."""

    def git_actor(author):
        name, bracket, email = author.partition(" <")
        if bracket:
            return {"name": name, "email": email.rstrip(">"), "user": None}
        user = {"login": author, "name": author.title()}
        return {"name": user["name"], "email": f"{author}@users.noreply.github.com", "user": user}

    return {
        "__typename": "Commit",
        "id": new_id("C"),
        "parents": [{}] * (2 if merge else 1),
        "authors": [git_actor(author) for author in authors],
    }


def renamed(path, lines_changed=0):
    return {"path": path, "changeType": "RENAMED", "additions": lines_changed, "deletions": 0}


def changed_file(file):
    if isinstance(file, dict):
        return file
    return {"path": file, "changeType": "MODIFIED", "additions": 1, "deletions": 1}


def review(entry, at):
    """A login, which approves, or a pair of login and state."""
    login, state = entry if isinstance(entry, tuple) else (entry, "APPROVED")
    submitted = None if state == "PENDING" else at
    return {**comment(login, "", at), "state": state, "submittedAt": submitted}


def comment(login, body, at, url="https://github.example/comment", **fields):
    """On a PR, or in one of its review threads."""
    said = {"author": actor(login), "body": body, "createdAt": at, "url": url}
    return said | {"state": "SUBMITTED", "isMinimized": False} | fields


def object_id(content):
    return hashlib.sha1(content).hexdigest()


@dataclass
class FakeRepository:
    full_name: str
    web_url: str
    clone_url: str
    default_branch: str = "main"
    fork: bool = False
    archived: bool = False
    private: bool = False
    internal: bool = False
    has_issues: bool = True
    collaborators: dict | None = None  # login to permission; None: the token may not see them
    id: str = field(default_factory=lambda: new_id("R"))
    pulls: dict = field(default_factory=dict)
    issues: list = field(default_factory=list)
    branches: dict = field(default_factory=dict)  # name to commit
    trees: dict = field(default_factory=dict)  # commit to path to bytes

    def next_number(self):
        return max([0, *self.pulls, *(issue["number"] for issue in self.issues)]) + 1

    def files(self, revision="HEAD"):
        name = self.default_branch if revision == "HEAD" else revision
        return self.trees.get(self.branches.get(name, name), {})

    def push(self, files, branch=None):
        """Commits a mapping of path to text or bytes, and returns the commit's id."""
        branch = branch or self.default_branch
        added = {path: c.encode() if isinstance(c, str) else c for path, c in files.items()}
        oid = object_id(new_id("commit").encode())
        self.trees[oid] = {**self.files(branch), **added}
        self.branches[branch] = oid
        return oid

    def rest(self):
        return {
            "full_name": self.full_name,
            "clone_url": self.clone_url,
            "html_url": self.web_url,
            "default_branch": self.default_branch,
            "private": self.private or self.internal,
            "visibility": "internal" if self.internal else "private" if self.private else "public",
            "fork": self.fork,
            "archived": self.archived,
            "disabled": False,
        }
