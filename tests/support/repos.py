"""Builds small real git repositories."""

import itertools
import os
import subprocess
from datetime import UTC, datetime, timedelta

END = datetime(2025, 6, 30, 12, tzinfo=UTC)
_edits = itertools.count()


def signature(login):
    return login if "<" in login else f"{login.title()} <{login}@users.noreply.github.com>"


def lines(count):
    """So many lines of code that no other file has."""
    return "".join(f"value_{next(_edits)} = compute(something)\n" for _ in range(count))


class Repo:
    """Times are given in days before END. A bare word as a person is a GitHub login."""

    def __init__(self, path):
        self.path = path
        path.mkdir(parents=True)
        self.git("init", "-q", "-b", "main")
        self._numbers = itertools.count(1)

    def git(self, *args, author="maintainer", days=0, **more_env):
        name, _, email = signature(author).partition(" <")
        when = f"@{int((END - timedelta(days=days)).timestamp())} +0000"
        env = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
        for role in ("AUTHOR", "COMMITTER"):
            env[f"GIT_{role}_NAME"] = name
            env[f"GIT_{role}_EMAIL"] = email.rstrip(">")
            env[f"GIT_{role}_DATE"] = when
        env.update(more_env)
        done = subprocess.run(["git", *args], cwd=self.path, env=env, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode().strip()

    def commit(self, author, files=(), message="Change", days=0):
        """`files` is a list of paths to edit, or a mapping of path to content."""
        for name in files:
            content = files[name] if isinstance(files, dict) else f"edit {next(_edits)}\n"
            target = self.path / name
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content if isinstance(content, bytes) else content.encode())
        self.git("add", "-A", "-f")
        self.git("commit", "-q", "--allow-empty", "-m", message, author=author, days=days)
        return self.git("rev-parse", "HEAD")

    def pr(self, author, files, title="Change", reviewers=(), days=0):
        """A squashed PR; returns its number."""
        number = next(self._numbers)
        trailers = "".join(f"\nReviewed-by: {signature(login)}" for login in reviewers)
        self.commit(author, files, f"{title} (#{number})\n{trailers}", days)
        return number

    def write(self, author, sizes, title="Change", **more):
        """A PR that adds so many lines to each path."""
        had = {name: self.path / name for name in sizes}
        files = {
            name: (had[name].read_text() if had[name].exists() else "") + lines(count)
            for name, count in sizes.items()
        }
        return self.pr(author, files, title, **more)

    def move(self, author, old, new, days=0):
        (self.path / new).parent.mkdir(parents=True, exist_ok=True)
        self.git("mv", old, new)
        return self.commit(author, message=f"Move {old}", days=days)
