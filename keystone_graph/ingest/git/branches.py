"""Finds a local clone's default branch, without asking its remote."""

import re
import shlex
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.web_urls import web_address
from keystone_graph.ingest.git.git import Git

USUAL = frozenset({"main", "master", "trunk"})
_LISTED = 5
_REMOTE_URL = re.compile(r"remote\.(.+)\.url")
_FETCHED_BRANCH = re.compile(r"^\w+\t(not-for-merge)?\tbranch '(.+)' of (.+)$", re.MULTILINE)


class Branch(NamedTuple):
    name: str  # empty for a detached HEAD
    head: str


def remotes_of(git: Git) -> dict[str, str]:
    found = ((_REMOTE_URL.fullmatch(key), url) for key, url in git.settings(local=True))
    return {key[1]: _spelt_out(git, url) for key, url in found if key and url}


def _spelt_out(git: Git, url: str) -> str:
    """`insteadOf` explains a shorthand such as gh:acme/shop. For a site it may give a mirror."""
    if ":" not in url or web_address(url):
        return url
    return git.ask_once("ls-remote", "--get-url", "--", url) or url


@dataclass
class Branches:
    git: Git
    is_bare: bool
    is_fork: bool  # of its remote `upstream`

    def default(self, hosted: str | None) -> str | None:
        """`hosted` is what the forge calls it, if it was asked. None if there is no branch."""
        if hosted and self.head(hosted):
            return hosted
        if hosted and self._remote:
            wanted = f"refs/heads/{hosted}:{self._prefix}{hosted}"
            raise self._unclear(
                f"It lacks {hosted}, which its forge names", "fetch", self._remote, wanted
            )
        named = self._named()
        if named and not self._is_gone(named):
            self._refuse_if_outgrown(named)
            return named
        names = self._candidates(named)
        return self._choose(names, named) if names else None

    def head(self, name: str) -> str | None:
        """The published commit, or that of a copy which only adds to it."""
        best = None
        for tip in filter(None, (self._refs.get(f"{place}{name}") for place in self._places)):
            if best is None or self._holds(tip, best):
                best = tip
        return best

    def tips(self) -> dict[str, str]:
        """Every branch, with its published commit if it has one."""
        found = (_under(place, self._refs) for place in reversed(self._places))
        return {name: sha for branches in found for name, sha in branches.items()}

    @property
    def _places(self) -> list[str]:
        return [self._prefix, *["refs/remotes/upstream/"] * self.is_fork, "refs/heads/"]

    def _named(self) -> str | None:
        """A bare repository's HEAD names its default branch; a working copy's may name any."""
        if self.is_bare:
            ref, prefix = "HEAD", "refs/heads/"
            target = next((name for name, _, _, is_head in self._listing if is_head), None)
        elif self._remote:
            ref, prefix = f"{self._prefix}HEAD", self._prefix
            target = next((to for name, _, to, _ in self._listing if name == ref), None)
        else:
            return None
        if target is None:  # one that names a branch which is gone is not listed
            target = self.git.ask("symbolic-ref", "--quiet", ref) or ""
        return target.removeprefix(prefix) if target.startswith(prefix) else None

    def _is_gone(self, name: str) -> bool:
        """A fetch brings a branch's new name, but leaves HEAD, and often the old one, in place."""
        if self._last_fetched and name not in self._last_fetched:
            return True
        return not self.head(name) if self.is_bare else name not in self._published

    def _refuse_if_outgrown(self, named: str) -> None:
        """Many moved from master to main and kept master. origin/HEAD dates from the clone."""
        if named == "master" and not self.is_bare and self._fetch_record:
            main, master = self._published.get("main"), self._published[named]
            if main and main != master and self._holds(main, master):
                doubt = f"{self._remote}/HEAD names master, but main has gone on from there"
                raise self._unclear(doubt, *self._naming_command)

    def _candidates(self, gone: str | None) -> set[str]:
        if usual := USUAL & self._published.keys():
            return set(usual)
        if gone and self._published:
            old = self._refs.get(f"{self._prefix}{gone}") or self.head(gone)
            return self._holding(old) or set(self._published)
        local = _under("refs/heads/", self._refs)
        if self._published:  # one that follows a branch of the remote is that one, or is gone
            keys = dict(self.git.settings())
            local = {name: sha for name, sha in local.items() if f"branch.{name}.merge" not in keys}
        return set(USUAL & local.keys() or {*local, *self._published})

    def _choose(self, names: Collection[str], gone: str | None) -> str:
        tips = {name: str(self.head(name)) for name in sorted(names)}
        if USUAL.issuperset(names):
            for name, tip in tips.items():
                if all(self._holds(tip, other) for other in tips.values()):
                    return name
        elif self._refspecs and not self._fetches_all:
            raise self._unclear(f"It fetches only some branches, such as {min(names)}")
        elif len(set(tips.values())) == 1:
            return min(names)
        if (stated := dict(self.git.settings(local=True)).get("init.defaultbranch", "")) in tips:
            return stated
        listed = ", ".join([*tips][:_LISTED]) + (", …" if len(tips) > _LISTED else "")
        cause = f"Its HEAD names {gone}, which is gone" if gone else "Nothing in it says"
        raise self._unclear(f"{cause}; it could be {listed}", *self._naming_command)

    @property
    def _naming_command(self) -> tuple[str, ...]:
        if self.is_bare:
            return "symbolic-ref", "HEAD", "refs/heads/BRANCH"
        if self._remote:
            return "remote", "set-head", self._remote, "--auto"
        return "config", "init.defaultBranch", "BRANCH"

    def _unclear(self, doubt: str, *command: str) -> KeystoneError:
        run = shlex.join(["git", "-C", str(self.git.path), *command])
        return KeystoneError(
            f"Which is the default branch of {self.git.path}? {doubt}. Name it with --branch "
            f"(`branch` in keystone.toml), or {f'run: {run}' if command else 'sync its URL.'}"
        )

    def _holds(self, tip: str, commit: str) -> bool:
        question = ("merge-base", "--is-ancestor", commit, tip)
        return tip == commit or self.git.ask_once(*question) is not None

    def _holding(self, commit: str | None) -> set[str]:
        """The remote's branches that have it."""
        listed = commit and self.git.ask(
            "for-each-ref", "--format=%(refname)", "--contains", commit
        )
        refs = set((listed or "").split("\n"))
        return {name for name in self._published if f"{self._prefix}{name}" in refs}

    @cached_property
    def _published(self) -> dict[str, str]:
        """The remote's branches, without those that are only left over."""
        found, fetched = _under(self._prefix, self._refs), self._last_fetched
        return {name: sha for name, sha in found.items() if name in fetched or not fetched}

    @cached_property
    def _last_fetched(self) -> set[str]:
        """The remote's branches when all were last fetched. Empty if the last fetch took fewer."""
        url = _as_recorded(self._remotes.get(self._remote, ""))
        rows = [
            row
            for row in _FETCHED_BRANCH.findall(self._fetch_record)
            if _as_recorded(row[2]) == url
        ]
        took_all = self._fetches_all and any(unasked for unasked, _, _ in rows)
        return {name for _, name, _ in rows} if took_all else set()

    @cached_property
    def _fetch_record(self) -> str:
        """The latest of any worktree."""
        common = self.git.place.common
        records = [*common.glob("FETCH_HEAD"), *common.glob("worktrees/*/FETCH_HEAD")]
        latest = max(records, key=lambda record: record.stat().st_mtime, default=None)
        return latest.read_text(errors="replace") if latest else ""

    @cached_property
    def _remotes(self) -> dict[str, str]:
        return remotes_of(self.git)

    @cached_property
    def _remote(self) -> str:
        """origin, else the one that it was cloned from. Empty if there is none."""

        def rank(name: str) -> tuple[bool, bool, bool]:
            return name == "origin", f"refs/remotes/{name}/HEAD" in self._refs, name != "upstream"

        return max(self._remotes, key=rank, default="")

    @cached_property
    def _refspecs(self) -> list[str]:
        wanted = f"remote.{self._remote}.fetch"
        return [value for key, value in self.git.settings() if key == wanted and value]

    @property
    def _fetches_all(self) -> bool:
        taken = {refspec.lstrip("+").partition(":")[0] for refspec in self._refspecs}
        return bool(taken & {"refs/*", "refs/heads/*"}) and not any("^" in ref for ref in taken)

    @cached_property
    def _prefix(self) -> str:
        """Where the remote's branches are. A mirror's refs/remotes are only what someone pushed."""
        tracking = f"refs/remotes/{self._remote}/"
        is_tracked = any(f":{tracking}" in refspec for refspec in self._refspecs)
        return "refs/heads/" if self.is_bare and not is_tracked else tracking

    @cached_property
    def _refs(self) -> dict[str, str]:
        return {name: sha for name, sha, _, _ in self._listing}

    @cached_property
    def _listing(self) -> list[list[str]]:
        """Each ref's name, its commit, the ref that it stands for, and a mark if HEAD names it."""
        columns = "%(refname) %(objectname) %(symref) %(if)%(HEAD)%(then)*%(end)"
        listed = self.git.run("for-each-ref", f"--format={columns}", "refs/heads", "refs/remotes")
        return [line.split(" ") for line in listed.decode(errors="replace").split("\n") if line]


def _under(prefix: str, refs: dict[str, str]) -> dict[str, str]:
    """A branch named HEAD is the result of a mistyped push."""
    named = {ref.removeprefix(prefix): sha for ref, sha in refs.items() if ref.startswith(prefix)}
    return {name: sha for name, sha in named.items() if name != "HEAD"}


def _as_recorded(url: str) -> str:
    """FETCH_HEAD has addresses without their user and ending."""
    return url.rpartition("@")[2].rpartition("://")[2].rstrip("/").removesuffix(".git").rstrip("/")
