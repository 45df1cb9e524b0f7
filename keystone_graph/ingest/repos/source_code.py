"""Reads a file or a diff from this machine's clone, at question time and without the network."""

import re
from collections.abc import Sequence
from pathlib import Path

from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.settings import Source
from keystone_graph.base.text import redacted, shorten
from keystone_graph.ingest.git.git import MAX_BLOB_BYTES, Git, decode_blob
from keystone_graph.ingest.git.message import parse_message
from keystone_graph.ingest.repos.locate import CLONE_FOLDER, RepoLocation
from keystone_graph.memory.erasure import erased_from

MOST_CHARACTERS = 8000
LINES_AROUND = 30
READ_SECONDS = 5

_DIFF = ("--literal-pathspecs", "diff-tree", "-p", "--root", "--no-commit-id")


def clone_of(snapshot: Snapshot, repo: str) -> Git | None:
    """None on a replica that has not synced it, or after a restore."""
    key = snapshot.directory.repos[repo].key
    given = (at for one in snapshot.build.repos if one.name == repo for at in one.locations)
    places = (RepoLocation(at, Source(location=at)) for at in given)
    folders = [Path(at.location) for at in places if at.key == key and at.is_folder]
    folders.append(snapshot.org.folder / key / CLONE_FOLDER)
    return next((Git(folder) for folder in folders if folder.is_dir()), None)


def code_excerpt(
    snapshot: Snapshot,
    repo: str,
    paths: Sequence[str],
    *,
    change: str | None = None,
    line: int | None = None,
    most: int = MOST_CHARACTERS,
) -> str | None:
    """The start of what `code_at` gives, or what lies around a line."""
    text = code_at(snapshot, repo, paths, change=change) or ""
    if line:
        text = "\n".join(text.split("\n")[max(0, line - 1 - LINES_AROUND) : line + LINES_AROUND])
    return shorten(text, most) or None


def code_at(
    snapshot: Snapshot, repo: str, paths: Sequence[str], *, change: str | None = None
) -> str | None:
    """What a change did to some files, or else the first of them as synced.

    Secrets and erased names are taken out.
    None if the viewer may not read it, or the clone cannot give it.
    """
    known = snapshot.directory.repos.get(repo)
    if not (known and paths and snapshot.repos.quotes(repo) and (git := clone_of(snapshot, repo))):
        return None
    try:
        if change is None:
            asked = ["cat-file", "blob", f"{known.tip}:{paths[0]}"]
        elif commits := _parent_and_commit(git, known.tip, change):
            asked = [*_DIFF, *commits, "--", *paths]
        else:
            return None
        text = decode_blob(git.run(*asked, timeout=READ_SECONDS))
    except KeystoneError:
        return None
    if "\0" in text or len(text) > MAX_BLOB_BYTES:
        return None
    return erased_from(snapshot.org).taken_from(redacted(text)) or None


def _parent_and_commit(git: Git, tip: str, change: str) -> list[str]:
    """The graph has no commit of a PR, so that is the first whose message gives it its number."""
    found = re.search(r"@([0-9a-f]{7,})$|[#!](\d+)$", change)
    if not found:
        return []
    wanted = ["--no-walk", found[1]] if found[1] else [f"--grep={found[2]}", tip]
    listing = ("rev-list", "--first-parent", "--reverse", "--format=%x00%H %P%x00%B%x00")
    said = git.run(*listing, *wanted, "--", timeout=READ_SECONDS).decode(errors="replace")
    fields = said.split("\0")
    for commits, message in zip(fields[1::3], fields[2::3], strict=True):
        if found[1] or parse_message(message).number == int(found[2]):
            return commits.split()[1::-1]
    return []
