"""A repository's commits and files, cached on disk. It is also its last good data."""

import uuid
from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path

import msgspec
from msgspec.structs import replace

from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.files import load_cache, save_cache
from keystone_graph.ingest.git.commits import Commit
from keystone_graph.ingest.git.tree import Tree

REPO_CACHE_FORMAT = 1  # raise it only if older files cannot be decoded: they are then lost
# Raise it whenever commits, trees, documents or imports are read differently. What an older parser
# wrote is read anew at the next sync, and serves until then. Release 0.1.0's caches have 0.
PARSER_VERSION = 8
MOST_BATCHES = 50
FORGE_CACHE = "github"  # the file of its pull requests, whichever forge they are from


class RepoCache(msgspec.Struct, kw_only=True):
    """Holds email addresses, so it stays on disk."""

    name: str = ""  # as its source or address has it; a build gets the one from `names.py`
    site: str | None = None
    # Its name on the forge from which its reviews come. Caches were first written for GitHub.
    hosted_as: str | None = msgspec.field(default=None, name="github")
    forge_revision: str | None = msgspec.field(default=None, name="github_revision")
    forge: str = ""  # that forge, unless it is GitHub
    head: str
    as_of: date | None
    ignore: list[str]
    imports: bool
    folder: str = ""  # set when it is loaded, since a data folder can move
    batches: tuple[str, ...] = ()  # a file for the commits that each sync added, oldest first
    # Encoded, so that a sync which finds nothing new does not decode them.
    packed_commits: msgspec.Raw = msgspec.Raw(b"\x90")  # where releases up to 0.2.0 kept them
    packed_tree: msgspec.Raw
    former_names: tuple[str, ...] = ()
    parser: int = 0
    origin: str | None = None  # the site or folder that it was cloned from
    partial: bool = False  # the clone lacked some content
    clone_state: str | None = None  # while this stays the same, a local clone has nothing new
    site_is_stated: bool = False  # by the user or by its forge, not worked out from a remote
    branch: str | None = None  # empty for a detached HEAD; None in a cache of release 0.2.0
    busier_branch: str | None = None  # where the work goes, if `branch` has fallen behind
    remote_state: str | None = None  # of a URL's branches, when they were compared
    head_at: int | None = None
    latest_at: int = 0  # the latest date that any commit claims

    def commits(self) -> dict[str, Commit]:
        """Newest first."""
        packed = msgspec.msgpack.decode(self.packed_commits, type=list[Commit])
        return _commits_in(Path(self.folder), self.batches) | {one.sha: one for one in packed}

    def commits_since(self, batch: str) -> dict[str, Commit] | None:
        """Those that came after a batch. None if it is no longer there."""
        if batch not in self.batches:
            return None
        return _commits_in(Path(self.folder), self.batches[self.batches.index(batch) + 1 :])

    def tree(self) -> Tree | None:
        """None if the repository had no commit yet on the day asked for."""
        tree: Tree | None = msgspec.msgpack.decode(self.packed_tree, type=Tree | None)
        return tree


class DamagedCache(KeystoneError):
    pass


def pack(value: object) -> msgspec.Raw:
    return msgspec.Raw(msgspec.msgpack.encode(value))


def with_batch(folder: Path, earlier: Sequence[str], commits: Iterable[Commit]) -> tuple[str, ...]:
    """Saves commits that follow the `earlier` batches. The first is large, so it is left alone."""
    if len(earlier) >= MOST_BATCHES:
        first, *small, last = earlier
        joined = _commits_in(folder, small).values()
        earlier = (*with_batch(folder, [first], joined), last)
    batch = f"commits-{uuid.uuid4().hex}"
    save_cache(folder / batch, REPO_CACHE_FORMAT, list(commits))
    return (*earlier, batch)


def _commits_in(folder: Path, batches: Sequence[str]) -> dict[str, Commit]:
    commits: dict[str, Commit] = {}
    for batch in reversed(batches):
        found = load_cache(folder / batch, REPO_CACHE_FORMAT, list[Commit])
        if found is None:
            (folder / "reading").unlink(missing_ok=True)
            raise DamagedCache(f"{folder / batch} is missing or damaged. Sync again.")
        commits.update((commit.sha, commit) for commit in found)
    return commits


def load_repo_cache(folder: Path) -> RepoCache | None:
    cached = load_cache(folder / "reading", REPO_CACHE_FORMAT, RepoCache)
    return cached and replace(cached, folder=str(folder))


def save_repo_cache(folder: Path, cached: RepoCache) -> None:
    save_cache(folder / "reading", REPO_CACHE_FORMAT, replace(cached, folder=""))
    for unused in {*folder.glob("commits-*")} - {folder / batch for batch in cached.batches}:
        unused.unlink()
