"""Asks a URL for its newest commit, and keeps a clone of it."""

import base64
import os
import re
import shutil
import time
from collections.abc import Callable, Iterator, Set
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from keystone_graph.base.errors import KeystoneError
from keystone_graph.ingest.git.branches import USUAL
from keystone_graph.ingest.git.clones import no_history
from keystone_graph.ingest.git.git import Git, GitFailed

ANSWER_SECONDS = 30
SILENT_SECONDS = 120
GRACE_SECONDS, LEAST_BYTES_A_SECOND = 300, 10_000
_FETCHED = "refs/heads/fetched"
_SHA1_LENGTH = 40
_DEFAULT = re.compile(
    r"^(?:ref: refs/heads/(?P<name>.+)\tHEAD\n)?(?P<sha>\w+)\tHEAD$", re.MULTILINE
)
_BRANCH = re.compile(r"^(\w+)\trefs/heads/(.+)$", re.MULTILINE)


@dataclass
class Remote:
    """Neither the URL nor the token is stored in the clone."""

    url: str
    branch: str | None
    clone: Path
    token: Callable[[], str] | None = None  # asked at each use, since an App's token expires

    def head(self) -> str:
        """Also settles `branch`, unless the remote's HEAD is detached."""
        if self.branch:
            if self.branch not in self.branches:
                raise no_history(self.url, self.branch)
            return self.branches[self.branch]
        if default := _DEFAULT.search(self._listing):
            self.branch = default["name"]
            return default["sha"]
        if not self.branches:
            raise no_history(self.url, None)
        # HEAD names a branch that is not there, as after `git init --bare` and a push of another.
        names = self.branches.keys() - {"HEAD"}
        names = names & USUAL or names
        if len(names) != 1:
            raise KeystoneError(
                f"{self.url} has no default branch. Set one there, or name one with --branch."
            )
        (self.branch,) = names
        return self.head()

    @cached_property
    def branches(self) -> dict[str, str]:
        """Each with its commit."""
        return {name: sha for sha, name in _BRANCH.findall(self._listing)}

    @cached_property
    def _listing(self) -> str:
        self.clone.mkdir(parents=True, exist_ok=True)
        only = "--heads" if self.branch else "--symref"
        with self._explained():
            listed = Git(self.clone).run(
                *_gives_up_after(ANSWER_SECONDS),
                *("ls-remote", only, "--", self.url, "HEAD", "refs/heads/*"),
                env=self._environment(),
                timeout=ANSWER_SECONDS,
            )
        return listed.decode(errors="replace")

    def fetch_branches(self, names: Set[str]) -> None:
        """By a pattern, so that those which are gone from the remote are dropped."""
        others = (f"^refs/heads/{name}" for name in self.branches.keys() - names)
        wanted = ("+refs/heads/*:refs/others/*", *others)
        self._fetch(self._prepared(self.head()), "--prune", "--", self.url, *wanted)

    def fetch(self, announced: str) -> str:
        """`announced` is what `head` gave. Returns the head that came, which may be newer."""
        git = self._prepared(announced)
        self._fetch(git, "--update-shallow", "--", self.url, f"+{self._ref}:{_FETCHED}")
        shallow, head = git.run("rev-parse", "--is-shallow-repository", _FETCHED).decode().split()
        if shallow == "true":
            shutil.rmtree(self.clone)  # or it would stay shallow after the remote is mended
            raise KeystoneError(
                f"{self.url} is a shallow clone. Give the address of the full repository."
            )
        return head

    def _fetch(self, git: Git, *arguments: str) -> None:
        started, had = time.monotonic(), self._packed_bytes()

        def check_pace() -> None:
            earned = (self._packed_bytes() - had) / LEAST_BYTES_A_SECOND
            if time.monotonic() - started > GRACE_SECONDS + max(earned, 0):
                raise GitFailed(f"it sends under {LEAST_BYTES_A_SECOND // 1000} kB a second")

        with self._explained():
            git.run_while_it_reports(
                *_gives_up_after(SILENT_SECONDS),
                # Git reports its progress only on what it keeps as a pack.
                *("-c", "gc.autoDetach=false", "-c", "fetch.unpackLimit=1"),
                *("fetch", "--progress", "--no-tags", *arguments),
                env=self._environment(),
                silent_seconds=SILENT_SECONDS,
                check_pace=check_pace,
            )

    @property
    def _ref(self) -> str:
        return f"refs/heads/{self.branch}" if self.branch else "HEAD"

    def _packed_bytes(self) -> int:
        total = 0
        for pack in self.clone.glob("objects/pack/*"):
            with suppress(FileNotFoundError):  # git has just renamed it
                total += pack.stat().st_size
        return total

    def _prepared(self, sha: str) -> Git:
        git, object_format = Git(self.clone), "sha1" if len(sha) == _SHA1_LENGTH else "sha256"
        if git.ask("--git-dir=.", "rev-parse", "--show-object-format") != object_format:
            shutil.rmtree(self.clone)
            self.clone.mkdir()
            git.run("init", "--quiet", "--bare", "--template=", f"--object-format={object_format}")
        # A sync that was killed leaves locks and half a pack, and no other sync is running.
        for pattern in ("*.lock", "refs/**/*.lock", "reftable/*.lock", "objects/pack/tmp_*"):
            for left in self.clone.glob(pattern):
                left.unlink(missing_ok=True)
        return git

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except GitFailed as error:
            raise KeystoneError(
                f"Cannot fetch {self.url} ({str(error).rstrip('.')}). Check the address, "
                "and that git on this machine may read it."
            ) from None

    def _environment(self) -> dict[str, str]:
        """A token goes here, where other users cannot list it, and for this address alone."""
        env = {"GIT_DIR": ".", "GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh"}
        if not self.token or not self.url.startswith("http"):
            return env
        secret = base64.b64encode(f"x-access-token:{self.token()}".encode()).decode()
        headers = [f"Authorization: Basic {secret}"]
        theirs = Git(self.clone).ask("config", "--get-urlmatch", "http.extraHeader", self.url)
        if theirs and theirs.lower().startswith("authorization:"):
            headers.insert(0, "")  # which clears the list, or git would send both
        # After a redirect, git would go on sending the header to wherever it led.
        settings = [*(("extraHeader", header) for header in headers), ("followRedirects", "false")]
        for slot, (key, value) in enumerate(settings, int(os.environ.get("GIT_CONFIG_COUNT") or 0)):
            env["GIT_CONFIG_COUNT"] = str(slot + 1)
            env[f"GIT_CONFIG_KEY_{slot}"] = f"http.{self.url}.{key}"
            env[f"GIT_CONFIG_VALUE_{slot}"] = value
        return env


def _gives_up_after(seconds: float) -> tuple[str, ...]:
    """Also ends git's HTTP helper, which outlives a git that is killed."""
    return ("-c", "http.lowSpeedLimit=1", "-c", f"http.lowSpeedTime={seconds + 1:.0f}")
