"""What people do on a forge, in the same words for each. The real Gitea's are in gitea.py.

Ada, Ben and Cy may write, and Dee may not. A pull request is given as the files of each commit.
"""

import itertools
import subprocess

from keystone_graph.connectors.forges.credentials import Credentials
from tests.support import github_data
from tests.support.repos import END, Repo
from tests.support.service import TOKEN

WRITERS = ("ada", "ben", "cy")


class _OnAStandIn:
    owner = "acme"

    def __init__(self):
        self._branches = itertools.count(1)

    def _branch(self, repo, author, commits):
        repo.git("checkout", "-q", "-b", branch := f"topic{next(self._branches)}")
        for at, files in enumerate(commits):
            repo.commit(
                f"{author.title()} <{author}@acme.example>", files, "Work", len(commits) - at
            )
        repo.git("checkout", "-q", "main")
        return branch

    def _land(self, repo, author, branch, style, message):
        """Gives the new tip."""
        if style == "squash":
            repo.git("merge", "-q", "--squash", branch)
            repo.commit(f"{author.title()} <{author}@acme.example>", (), message)
        else:
            repo.git(
                "merge", "-q", "--no-ff" if style == "merge" else "--ff-only", "-m", message, branch
            )
        return repo.git("rev-parse", "HEAD")


class OnGitHub(_OnAStandIn):
    styles = ("merge", "squash")

    def __init__(self, github, folder):
        super().__init__()
        self.github, self._folder, self._repos = github, folder, {}
        self.credentials = github.credentials
        self.env = {"github_token": github.token, "github_api_url": github.api_url}

    def add_repository(self, name, public=False, files=None):
        repo = self._repos[name := f"acme/{name}"] = Repo(self._folder / name)
        repo.commit("Ada <ada@acme.example>", files := files or {"README.md": "# Shop\n"}, days=9)
        self.github.add_repository(name, f"file://{repo.path}", files, WRITERS, private=not public)
        return name

    def source(self, name):
        return name

    def add_team(self, name, logins):
        self.github.teams[f"acme/{name}"] = logins
        return f"acme/{name}"

    def add_issue(self, name, author, title, body):
        return self.github.add_issue(name, title, body, author)["number"]

    def open_pull(self, name, author, *commits, title="Change", body="", reviewers=()):
        branch, files = (
            self._branch(self._repos[name], author, commits),
            [*itertools.chain(*commits)],
        )
        commit = github_data.commit(author)
        commit["authors"][0]["email"] = f"{author}@acme.example"
        fields = {"title": title, "head": branch, "commits": [commit], "requested": reviewers}
        pull = self.github.add_open_pull(name, author, files, **fields)
        closes = [
            issue
            | github_data.comment(issue["creator"], issue["body"], pull["createdAt"], issue["url"])
            for issue in self.github.find(name).issues
            if f"loses #{issue['number']}" in body
        ]
        said = {"comments": [], "reviewThreads": [], "closingIssuesReferences": closes}
        return self.github.touch(pull, body=body, **said)["number"]

    def approve(self, name, number, login, state="APPROVED"):
        pull = self._touched(name, number)
        pull["reviews"].append(github_data.review((login, state), pull["updatedAt"]))
        asked = pull["reviewRequests"]
        asked[:] = [one for one in asked if one["requestedReviewer"]["login"] != login]

    def comment_on_line(self, name, number, login, path, text):
        self.approve(name, number, login, "COMMENTED")
        pull = self._touched(name, number)
        said = github_data.comment(login, text, pull["updatedAt"], pull["url"])
        pull["reviewThreads"].append({"comments": [said]})

    def comment(self, name, number, login, text):
        pull = self._touched(name, number)
        pull["comments"].append(github_data.comment(login, text, pull["updatedAt"], pull["url"]))

    def merge(self, name, number, style="squash"):
        pull = self._touched(name, number)
        author, branch = pull["author"]["login"], pull["headRefName"]
        sha = self._land(self._repos[name], author, branch, style, f"{pull['title']} (#{number})")
        pull.update(state="MERGED", mergedAt=github_data.timestamp(END), mergeCommit={"oid": sha})

    def close(self, name, number):
        self._touched(name, number)["state"] = "CLOSED"

    def issues(self, name):
        return [(one["title"], one["body"], one["url"]) for one in self.github.find(name).issues]

    def pulls(self, name):
        return {pull["url"]: number for number, pull in self.github.find(name).pulls.items()}

    def file_in(self, name, number, path):
        repo = self.github.find(name)
        return repo.files(repo.pulls[number]["headRefName"])[path].decode()

    def comments(self, name, number):
        return [one["body"] for one in self.github.comments if one["number"] == number]

    def _touched(self, name, number):
        return self.github.touch(self.github.find(name).pulls[number])


class OnGitLab(_OnAStandIn):
    styles = ("merge", "squash", "fast-forward")

    def __init__(self, gitlab):
        super().__init__()
        self.gitlab, self.env = gitlab, gitlab.env
        self.credentials = Credentials(gitlab.url, TOKEN, title="GitLab", has_subgroups=True)

    def add_repository(self, name, public=False, files=None):
        visibility = "public" if public else "internal"
        project = self.gitlab.add_project(f"acme/{name}", WRITERS, visibility=visibility)
        project.members["dee"] = 20
        project.repo.commit("Ada <ada@acme.example>", files or {"README.md": "# Shop\n"}, days=9)
        return project.path

    def source(self, name):
        return f"{self.gitlab.url}/{name}"

    def add_team(self, name, logins):
        self.gitlab.groups[f"acme/{name}"] = logins
        return f"acme/{name}"

    def add_issue(self, name, author, title, body):
        return self.gitlab.add_issue(self.gitlab.projects[name], author, title, body)["iid"]

    def open_pull(self, name, author, *commits, title="Change", body="", reviewers=()):
        project = self.gitlab.projects[name]
        branch = self._branch(project.repo, author, commits)
        return self.gitlab.add_request(project, author, branch, title, body, reviewers)["iid"]

    def approve(self, name, number, login):
        self.request(name, number)["approved_by"].append(login)
        self.gitlab.add_note(self.request(name, number), login, "approved this", system=True)

    def comment_on_line(self, name, number, login, path, text):
        self.gitlab.add_note(self.request(name, number), login, text, type="DiffNote")

    def comment(self, name, number, login, text):
        self.gitlab.add_note(self.request(name, number), login, text)

    def merge(self, name, number, style="squash"):
        request, repo = self.request(name, number), self.gitlab.projects[name].repo
        author, branch = request["author"]["username"], request["source_branch"]
        merged = f"Merge branch '{branch}' into 'main'\n\nSee merge request {name}!{number}"
        sha = self._land(
            repo, author, branch, style, merged if style == "merge" else request["title"]
        )
        landed = {f"{style}_commit_sha": sha} if style != "fast-forward" else {}
        self.gitlab.touch(request, state="merged", merged_at=self.gitlab.now(), **landed)

    def close(self, name, number):
        self.gitlab.touch(self.request(name, number), state="closed")

    def issues(self, name):
        issues = self.gitlab.projects[name].issues
        return [(one["title"], one["description"], one["web_url"]) for one in issues]

    def pulls(self, name):
        return {one["web_url"]: one["iid"] for one in self.gitlab.projects[name].requests}

    def file_in(self, name, number, path):
        wanted = f"{self.request(name, number)['sha']}:{path}"
        return subprocess.check_output(
            ["git", "show", wanted], cwd=self.gitlab.projects[name].repo.path
        ).decode()

    def comments(self, name, number):
        return [note["body"] for note in self.request(name, number)["notes"] if not note["system"]]

    def request(self, name, number):
        return self.gitlab.projects[name].requests[number - 1]
