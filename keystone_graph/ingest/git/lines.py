"""Reads the lines that commits added and removed. Blob sizes alone cannot see a rewrite."""

import re
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from xxhash import xxh3_64_intdigest

from keystone_graph.ingest.git.git import Git, as_lines

# A change of white space is no line written. A commit begins as a file does, to be split alike.
_PATCHES = (
    *("diff-tree", "--stdin", "--always", "--root", "-r", "-p", "-U0", "--full-index", "-w", "-M"),
    "--format=diff --git %H",
)
_BLOBS = re.compile(rb"\nindex (?:0+|(\w+))\.\.(?:0+|(\w+))\b")
_POSITION = re.compile(rb"\n@@.*")
# A shorter line, such as a bracket, stands in any code, and shows no move.
_TELLING_ADDED, _TELLING_REMOVED = (
    re.compile(rb"\n%b[ \t]*+(\S.{11,})" % one) for one in (rb"\+", b"-")
)
LEAST_MOVED = 20
NOT_TEXT = -1


class Patch(NamedTuple):
    # Added, removed, and moved in less moved out. By a file's blobs before and after; one that it
    # lacks is empty.
    lines: dict[tuple[str, str], tuple[int, int, int]]
    digest: int  # of its paths and lines, wherever in the files those lie; 0 if it has none


def read_patches(git: Git, shas: Sequence[str]) -> dict[str, Patch]:
    """By commit. The clone must have their blobs."""
    if not shas:
        return {}
    output = git.run(*_PATCHES, stdin=as_lines(shas), env={"GIT_FLUSH": "0"})
    files: dict[bytes, list[bytes]] = {sha.encode(): [] for sha in shas}
    own: list[bytes] = []
    for piece in output.removeprefix(b"diff --git ").split(b"\ndiff --git "):
        if piece.startswith((b"a/", b'"a/')):
            own.append(piece)
        else:
            own = files[piece.strip()]
    return {sha.decode(): _patch(own) for sha, own in files.items()}


def _patch(files: Sequence[bytes]) -> Patch:
    hunks, binary, changed = {}, {}, list[bytes]()
    for file in files:
        head, start, rest = file.partition(b"\n@@")
        if blobs := _BLOBS.search(head):
            before, after = (blob.decode() for blob in blobs.groups(b""))
            paths = head.partition(b"\n")[0]
            if rest:
                hunks[before, after] = rest
                changed += paths, _POSITION.sub(b"", start + rest).rstrip(b"\n")
            elif b"\nBinary files " in head:
                binary[before, after] = NOT_TEXT, NOT_TEXT, 0
                changed += paths, after.encode()
    lines = dict(zip(hunks, _counted([*hunks.values()]), strict=True))
    return Patch(lines | binary, xxh3_64_intdigest(b"\n".join(changed)) if changed else 0)


def _counted(files: Sequence[bytes]) -> list[tuple[int, int, int]]:
    """A line that the commit takes from one place and puts in another was moved, not written."""
    added, removed = ([file.count(sign) for file in files] for sign in (b"\n+", b"\n-"))
    if min(sum(added), sum(removed)) < LEAST_MOVED:
        return [(more, less, 0) for more, less in zip(added, removed, strict=True)]
    came, went = ([*map(one.findall, files)] for one in (_TELLING_ADDED, _TELLING_REMOVED))
    moved = set(chain(*came)).intersection(chain(*went))

    def among(count: int, telling: Sequence[bytes]) -> int:
        return count * sum(map(moved.__contains__, telling)) // (len(telling) or 1)

    columns = added, removed, map(among, added, came), map(among, removed, went)
    return [
        (more - into, less - out, into - out)
        for more, less, into, out in zip(*columns, strict=True)
    ]
