"""Opens a local clone, and says what it is a clone of and how complete it is."""

import hashlib
import io
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from keystone_graph.base.errors import KeystoneError
from keystone_graph.ingest.git.branches import Branch, Branches, remotes_of
from keystone_graph.ingest.git.git import Git, GitFailed

_STATE_FILES = ("HEAD", "config", "packed-refs", "FETCH_HEAD", "shallow", "reftable/tables.list")


class NoCommits(KeystoneError):
    """The repository is empty."""


def open_clone(path: Path) -> Git:
    if not path.is_dir():
        raise KeystoneError(f"{path} is not a folder. Give a clone, a git URL or owner/repo.")
    git = Git(path)
    try:
        above = git.place.way_up
    except GitFailed as error:
        if "not a git repository" not in str(error):
            raise KeystoneError(f"git cannot read {path}: {error}") from None
        raise KeystoneError(
            f"{path} is not a git repository. Give a clone, a git URL or owner/repo."
        ) from None
    if above:
        root = (path / above).resolve()
        raise KeystoneError(f"{path} is a folder inside a repository. Give the clone: {root}")
    return git


def refs_digest(clone: str) -> str | None:
    """Changes when a branch, a remote or a pack does. Far cheaper than starting git.

    None for a linked worktree or a submodule, whose refs are elsewhere.
    """
    root = f"{clone}/.git" if os.access(f"{clone}/.git", os.F_OK) else clone
    try:
        packs = sorted(os.listdir(f"{root}/objects/pack"))  # noqa: PTH208
        digest = hashlib.sha256(repr(packs).encode())
        paths = [path for name in _STATE_FILES if os.access(path := f"{root}/{name}", os.F_OK)]
        paths += (*_files_under(f"{root}/refs/heads"), *_files_under(f"{root}/refs/remotes"))
        for path in sorted(paths):
            with io.FileIO(path) as file:  # pathlib takes longer than the reading
                digest.update(os.fsencode(path) + b"\0" + file.readall())
    except OSError:
        return None
    return digest.hexdigest()


def _files_under(folder: str) -> Iterator[str]:
    with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as entries:
        for entry in entries:
            yield from _files_under(entry.path) if entry.is_dir() else [entry.path]


def branch_to_read(
    git: Git, given: str | None, hosted_default: str | None = None, listed: Branches | None = None
) -> Branch:
    """The one given, or else the default one, even while another is checked out."""
    if git.place.is_shallow:
        raise KeystoneError(
            f"{git.path} is a shallow clone, so most of its history is missing. "
            f"Run: git -C {shlex.quote(str(git.path))} fetch --unshallow"
        )
    branches = listed or branches_of(git)
    name = given or branches.default(None if branches.is_fork else hosted_default)
    if name and (head := branches.head(name)):
        return Branch(name, head)
    if not given and (detached := git.ask("rev-parse", "--verify", "--quiet", "HEAD^{commit}")):
        return Branch("", detached)
    raise no_history(str(git.path), given)


def branches_of(git: Git) -> Branches:
    # A worktree of a bare repository has a HEAD of its own, which names any branch.
    common = git.place.common
    whole = git if common in (git.path, git.path / ".git") else Git(common.resolve())
    is_bare = whole.place.is_bare
    own, numbering = own_and_numbering_remote(git)
    return Branches(whole if is_bare else git, is_bare, bool(own) and own != numbering)


def remote_url(git: Git) -> str | None:
    """The remote whose PR numbers the history has."""
    return own_and_numbering_remote(git)[1]


def own_and_numbering_remote(git: Git) -> tuple[str | None, str | None]:
    """In a fork, PR numbers are those of `upstream`. In what began as a template, they are not."""
    urls = remotes_of(git)
    upstream = urls.pop("upstream", None)
    own = urls.get("origin") or next(iter(urls.values()), None)
    if upstream is None:
        return own, own
    is_fork = last_part(upstream).lower() == last_part(own or str(git.path.resolve())).lower()
    return own, upstream if is_fork or _adds_nothing_to_upstream(git) else own


def _adds_nothing_to_upstream(git: Git) -> bool:
    mainlines = ("--glob=refs/remotes/origin/HEA[D]", "--branches=mai[n]", "--branches=maste[r]")
    tips = (git.ask_once("rev-parse", *mainlines) or "HEAD").split()
    own = git.ask_once("rev-list", "--max-count=1", *tips, "--not", "--remotes=upstream", "--")
    return own == ""


def last_part(address: str) -> str:
    path = address.rstrip("/").removesuffix(".git").rstrip("/")
    return re.split(r"[/\\:]", path)[-1]


def lacks_content(git: Git, head: str) -> bool:
    """Whether it was cloned with --filter, and has not fetched all that was left out."""
    if not git.is_filtered:
        return False
    return git.ask("rev-list", "--objects", "--quiet", "--missing=print", head, "--") != ""


def partial_clone_advice(clone: str) -> str:
    return (
        f"{clone} is a partial clone, so moves, imports and documents may be missed. "
        f"Sync its URL instead, or run: git -C {shlex.quote(clone)} fetch --refetch --no-filter"
    )


def no_history(location: str, branch: str | None) -> KeystoneError:
    if branch:
        return KeystoneError(f"{location} has no branch {branch}. Fix `branch` for this source.")
    return NoCommits(f"{location} has no commits. Give a repository that has some history.")
