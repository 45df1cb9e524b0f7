"""A repository's commits and files, cached on disk. It is also its last good data."""

from datetime import date
from pathlib import Path

import msgspec

from keystone_graph.base.files import load_cache, save_cache
from keystone_graph.ingest.git.commits import Commit
from keystone_graph.ingest.git.tree import Tree

REPO_CACHE_FORMAT = 1  # raise it only if older files cannot be decoded: they are then lost
# Raise it whenever commits, trees, documents or imports are read differently. What an older parser
# wrote is read anew at the next sync, and serves until then. Release 0.1.0's caches have 0.
PARSER_VERSION = 1


class RepoCache(msgspec.Struct):
    """Holds email addresses, so it stays on disk."""

    name: str  # as its source or address has it; a build gets the one from `names.py`
    site: str | None
    github: str | None  # owner/repo, if reviews come from there
    github_revision: str | None
    head: str
    as_of: date | None
    ignore: list[str]
    imports: bool
    # Encoded, so that a sync which finds nothing new does not decode them.
    packed_commits: msgspec.Raw
    packed_tree: msgspec.Raw
    former_names: tuple[str, ...] = ()
    parser: int = 0
    origin: str | None = None  # the site or folder that it was cloned from
    partial: bool = False  # the clone lacked some content
    clone_state: str | None = None  # while this stays the same, a local clone has nothing new
    site_is_stated: bool = False  # by the user or by GitHub, not worked out from a remote
    branch: str | None = None  # empty for a detached HEAD; None in a cache of release 0.2.0
    head_at: int | None = None

    def commits(self) -> dict[str, Commit]:
        commits = msgspec.msgpack.decode(self.packed_commits, type=list[Commit])
        return {commit.sha: commit for commit in commits}

    def tree(self) -> Tree | None:
        """None if the repository had no commit yet on the day asked for."""
        tree: Tree | None = msgspec.msgpack.decode(self.packed_tree, type=Tree | None)
        return tree


def pack(value: object) -> msgspec.Raw:
    return msgspec.Raw(msgspec.msgpack.encode(value))


def load_repo_cache(folder: Path) -> RepoCache | None:
    return load_cache(folder / "reading", REPO_CACHE_FORMAT, RepoCache)


def save_repo_cache(folder: Path, cached: RepoCache) -> None:
    save_cache(folder / "reading", REPO_CACHE_FORMAT, cached)
