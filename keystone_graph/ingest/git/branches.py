"""Finds a local clone's default branch, without asking its remote."""

import re
import shlex
from dataclasses import dataclass
from functools import cached_property

from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.web_urls import web_address
from keystone_graph.ingest.git.git import Git

USUAL = ("main", "master")
_NEW_NAMES = (*USUAL, "trunk", "default", "develop", "development", "dev")
_FETCHED_BRANCH = re.compile(r"^\w+\t(not-for-merge)?\tbranch '(.+)' of (.+)$", re.MULTILINE)


def remotes_of(git: Git) -> dict[str, str]:
    listed = git.ask("config", "--local", "--includes", "--get-regexp", r"^remote\..*\.url$")
    found = re.findall(r"^remote\.(.+?)\.url (.+)$", listed or "", re.MULTILINE)
    return {name: _spelt_out(git, url) for name, url in found}


def _spelt_out(git: Git, url: str) -> str:
    """`insteadOf` explains a shorthand such as gh:acme/shop. For a site it may give a mirror."""
    if ":" not in url or web_address(url):
        return url
    return git.ask("ls-remote", "--get-url", "--", url) or url


@dataclass
class Branches:
    git: Git
    is_bare: bool
    fetch_record: str  # the path of FETCH_HEAD

    def default(self, hosted: str | None) -> str | None:
        """`hosted` is what the forge calls it, if it was asked."""
        if hosted in self._published:
            return hosted
        checked_out = self._target("HEAD").removeprefix("refs/heads/")
        named = self._target(f"{self._prefix}HEAD").removeprefix(self._prefix)
        # A bare repository's HEAD names its default branch; a working copy's may name any.
        settled = self.is_bare or checked_out in USUAL
        guesses = [checked_out, *USUAL] if settled else [*USUAL, checked_out]
        found = next((one for one in (named, *guesses) if self.head(one)), None)
        old = named or (checked_out if self.is_bare else found)
        return (old and self._renamed(old, bool(named) or self.is_bare)) or found

    def head(self, name: str) -> str | None:
        local, remote = (self._refs.get(f"{at}{name}") for at in ("refs/heads/", self._prefix))
        if local and remote and local != remote:
            behind = self.git.ask("merge-base", "--is-ancestor", local, remote) is not None
            return remote if behind else local
        return local or remote

    def _renamed(self, old: str, was_published: bool) -> str | None:
        """A fetch brings the new name, but leaves origin/HEAD and the old branch as they were."""
        others = self._published.keys() - {old}
        if not others or old in self._last_fetched:
            return None
        if old in self._published:
            if not self._last_fetched:
                is_next = old == "master" and "main" in others and "main" in self._heirs(old)
                return "main" if is_next else None
            others &= self._last_fetched
        elif not (was_published or self.git.ask("config", f"branch.{old}.merge")):
            return None
        heirs = others & self._heirs(old)
        if old not in self._published:
            heirs = heirs or others  # the local branch may hold work that was never pushed
        if usual := next((name for name in _NEW_NAMES if name in heirs), None):
            return usual
        if len({self._published[name] for name in heirs}) > 1:
            raise KeystoneError(
                f"The default branch of {self.git.path}, {old}, is gone from its remote. "
                f"Name the new one with --branch, or run: {self._cure}"
            )
        return min(heirs, default=None)

    @property
    def _cure(self) -> str:
        git = f"git -C {shlex.quote(str(self.git.path))}"
        if self.is_bare:
            return f"{git} symbolic-ref HEAD refs/heads/BRANCH"
        return f"{git} remote set-head {shlex.quote(self._remote)} --auto"

    def _heirs(self, old: str) -> set[str]:
        """The remote's branches that hold all of the old one."""
        tip = self._published.get(old) or self.head(old)
        listed = tip and self.git.ask("for-each-ref", "--format=%(refname)", "--contains", tip)
        return set(self._under_remote(dict.fromkeys((listed or "").splitlines(), "")))

    @cached_property
    def _last_fetched(self) -> set[str]:
        """The remote's branches when all were last fetched. Empty if the last fetch took fewer."""
        record = self.git.path / self.fetch_record
        text = record.read_text(errors="replace") if record.is_file() else ""
        url = _as_recorded(self._remotes.get(self._remote, ""))
        rows = [row for row in _FETCHED_BRANCH.findall(text) if _as_recorded(row[2]) == url]
        return {name for _, name, _ in rows} if any(unasked for unasked, _, _ in rows) else set()

    @cached_property
    def _remotes(self) -> dict[str, str]:
        return remotes_of(self.git)

    @property
    def _remote(self) -> str:
        return next(iter(self._remotes)) if len(self._remotes) == 1 else "origin"

    @property
    def _prefix(self) -> str:
        return f"refs/remotes/{self._remote}/"

    @cached_property
    def _refs(self) -> dict[str, str]:
        listed = self.git.run(
            "for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", self._prefix
        )
        rows = (line.split(" ") for line in listed.decode(errors="replace").split("\n") if line)
        return {name: sha for name, sha in rows if name != f"{self._prefix}HEAD"}

    @cached_property
    def _published(self) -> dict[str, str]:
        return self._under_remote(self._refs)

    def _under_remote(self, refs: dict[str, str]) -> dict[str, str]:
        """A bare clone keeps the remote's branches as its own."""
        tracks = not self.is_bare or any(ref.startswith(self._prefix) for ref in self._refs)
        prefix = self._prefix if tracks else "refs/heads/"
        return {ref[len(prefix) :]: sha for ref, sha in refs.items() if ref.startswith(prefix)}

    def _target(self, ref: str) -> str:
        return self.git.ask("symbolic-ref", "--quiet", ref) or ""


def _as_recorded(url: str) -> str:
    """FETCH_HEAD has addresses without their user and ending."""
    return url.rpartition("@")[2].rpartition("://")[2].rstrip("/").removesuffix(".git").rstrip("/")
