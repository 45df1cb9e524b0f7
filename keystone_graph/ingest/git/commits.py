"""Reads commits from git, each one once."""

import os
import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from sys import intern

import msgspec

from keystone_graph.base.text import printable
from keystone_graph.ingest.git.description import description_of
from keystone_graph.ingest.git.git import Git, as_lines
from keystone_graph.ingest.git.lines import read_patches
from keystone_graph.ingest.git.message import MAX_LINE, CommitMessage, Signature, parse_message
from keystone_graph.ingest.git.subtrees import find_subtree_folder, foreign_history

COMMITS_PER_CALL = 1500
MOVE_SIMILARITY = 90  # a file that is at least this alike after a move was only moved
RENAME_LIMIT = 1000
# Counting lines takes git up to twenty times as long, so large and old commits go by their bytes.
MOST_COUNTED_BYTES, MOST_COUNTED_FOR_A_MOVE, LEAST_MOVED_BYTES = 200_000, 3_000_000, 2000
COUNTED_COMMITS, COUNTED_STEP = 10_000, 5_000  # in steps, so that a new commit moves no old one out

# Plumbing, so that nothing in the user's git configuration changes what is read.
_DIFF = (
    *("diff-tree", "--stdin", "--always", "--root", "-r", "-z", "--raw", "--no-abbrev"),
    *(f"-l{RENAME_LIMIT}", "--format=%H%x00%P%x00%an%x00%ae%x00%ct%x00%at%x00%B"),
)
_UNLIKE_ANY_PARENT = ("diff-tree", "--stdin", "-c", "-r", "-z", "--raw", "--no-renames")
_HEADER_FIELDS = 7
_PICKED_FROM = re.compile(r"\(cherry picked from commit ([0-9a-f]{40,64})\)")
UNKNOWN_SIZE = -1

Moves = tuple[tuple[str, str], ...]


class Commit(msgspec.Struct, array_like=True, gc=False):
    sha: str
    parents: tuple[str, ...]
    author: Signature
    at: int
    message: CommitMessage
    edited: tuple[str, ...]  # added and deleted files too, but not those that only moved
    added: int
    deleted: tuple[str, ...]
    moves: Moves
    written: int = 0  # the author's date, which a rebase keeps
    subtree: str | None = None  # for a merge of another repository: the folder that it went to
    description: str = ""
    # Of each edited file, its bytes before and after, as an array("q"). Empty in release 0.2.0.
    sizes: bytes = b""
    lines: bytes = b""  # as `Patch` has them, in the same form; empty where they were not counted
    patch: int = 0  # a digest of those lines, or 0
    picked_from: tuple[str, ...] = ()  # the commits that `cherry-pick -x` named
    # What a merge moved itself, with the parent that had the old paths.
    merged_moves: tuple[tuple[str, Moves], ...] = ()

    @property
    def added_paths(self) -> tuple[str, ...]:
        end = len(self.edited) - len(self.deleted)
        return self.edited[end - self.added : end]


def read_commits(
    git: Git, head: str, known: Mapping[str, Commit], advance: Callable[[int, int], None]
) -> dict[str, Commit]:
    """Every commit behind `head`, newest first. After a force-push, those gone drop out."""
    shas = git.run("rev-list", head, "--").decode().split()
    new = [sha for sha in shas if sha not in known]
    read = {commit.sha: commit for commit in _read(git, new, advance)}
    commits = {sha: known.get(sha) or read[sha] for sha in shas}
    _, merges = foreign_history({sha: one.parents for sha, one in commits.items()}, head)
    for merge, parent in merges:
        if commits[merge].subtree is None:
            commits[merge].subtree = find_subtree_folder(git, merge, parent)
    return commits


def read_commits_since(
    git: Git, head: str, earlier_head: str, advance: Callable[[int, int], None]
) -> list[Commit] | None:
    """Newest first. None unless the branch simply went on, and took in no other history."""
    listed = git.ask("rev-list", "--parents", head, f"^{earlier_head}", "--") or ""
    parents = {sha: own for sha, *own in map(str.split, listed.splitlines())}
    if not all(parents.values()):
        return None
    while head in parents:
        head = parents[head][0]
    return list(_read(git, [*parents], advance)) if parents and head == earlier_head else None


def _read(git: Git, shas: Sequence[str], advance: Callable[[int, int], None]) -> Iterator[Commit]:
    starts = range(0, len(shas), COMMITS_PER_CALL)
    batches = (shas[start : start + COMMITS_PER_CALL] for start in starts)
    read = partial(_read_batch, git, set(shas[: COUNTED_COMMITS + len(shas) % COUNTED_STEP]))
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 4) + 1)  # git runs on while one is parsed
    try:
        for start, batch in zip(starts, pool.map(read, batches), strict=True):
            advance(start + len(batch), len(shas))
            yield from batch
    finally:
        pool.shutdown(cancel_futures=True)


def _read_batch(git: Git, recent: Container[str], shas: Sequence[str]) -> list[Commit]:
    parsed = _compared(git, shas)
    _add_moves_of_merges(git, {one.sha: one for one, _ in parsed if len(one.parents) > 1})
    sizes = git.sizes({blob for _, blobs in parsed for blob in blobs} - {""}) | {"": 0}
    to_count = {}
    for commit, blobs in parsed:
        own = array("q", [sizes.get(blob, UNKNOWN_SIZE) for blob in blobs])
        commit.sizes = own[: 2 * len(commit.edited)].tobytes()
        if commit.sha in recent and _is_worth_counting(own):
            to_count[commit.sha] = commit, blobs[: 2 * len(commit.edited)]
    for sha, patch in read_patches(git, [*to_count]).items():
        commit, blobs = to_count[sha]
        files = zip(blobs[::2], blobs[1::2], strict=True)
        counts = (count for file in files for count in patch.lines.get(file, (0, 0, 0)))
        commit.lines, commit.patch = array("q", counts).tobytes(), patch.digest
    return [commit for commit, _ in parsed]


def _is_worth_counting(sizes: Sequence[int]) -> bool:
    """Where some files shrink as others grow, code may have moved, and only its lines can tell."""
    if not sizes or min(sizes) < 0:
        return False
    growth = [after - before for before, after in zip(sizes[::2], sizes[1::2], strict=True)]
    may_move = min(max(growth), -min(growth)) >= LEAST_MOVED_BYTES
    return sum(sizes) <= 2 * (MOST_COUNTED_FOR_A_MOVE if may_move else MOST_COUNTED_BYTES)


def _compared(git: Git, asked: Sequence[str]) -> list[tuple[Commit, list[str]]]:
    """Each is a commit's id, and after it that of the one parent to compare it with, if any.

    Finding similar files needs their content, so git dies on a commit that lacks some.
    """
    parsed: list[tuple[Commit, list[str]]] = []
    while len(parsed) < len(asked):
        request = as_lines(asked[len(parsed) :])
        done = git.attempt(*_DIFF, "-M", stdin=request, env={"GIT_FLUSH": "0"})
        parsed += _parse(done.stdout, compared_content=True)
        if len(parsed) < len(asked):
            exact = git.run(*_DIFF, "-M100%", stdin=f"{asked[len(parsed)]}\n".encode())
            (one,) = _parse(exact, compared_content=False)
            parsed.append(one)
    return parsed


def _add_moves_of_merges(git: Git, merges: Mapping[str, Commit]) -> None:
    """Only the few that have a path which no parent has are compared with their parents."""
    if not merges:
        return
    output = git.run(*_UNLIKE_ANY_PARENT, stdin=as_lines(merges), env={"GIT_FLUSH": "0"})
    fields = iter(output.decode(errors="replace").split("\0"))
    sha, new, gone = "", defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    for field in fields:
        if not field.startswith(":"):
            sha = field
        elif (status := set(field.rpartition(" ")[2])) in ({"A"}, {"D"}):
            (new if "A" in status else gone)[sha].add(next(fields))
        else:
            next(fields)
    for side, _ in _compared(git, [f"{sha} {one}" for sha in new for one in merges[sha].parents]):
        merge = merges[side.sha]
        if moves := tuple(move for move in side.moves if move[1] in new[side.sha]):
            merge.merged_moves += ((side.parents[0], moves),)
            gone[side.sha] -= {old for old, _ in moves}
            merge.deleted = tuple(sorted(gone[side.sha]))


def _parse(output: bytes, compared_content: bool) -> Iterator[tuple[Commit, list[str]]]:
    """Each commit, with the blobs before and after of its edited files, then of those it moved."""
    fields = output.decode(errors="replace").split("\0")
    at, end = 0, len(fields) - 1
    while at < end:
        sha, parents, name, email, time, written, text = fields[at : at + _HEADER_FIELDS]
        at += _HEADER_FIELDS
        edited, added, deleted, moves, blobs = [], [], [], [], {}
        while at < end and fields[at].startswith((":", "\n:")):
            _, _, before, after, status = fields[at].split(" ")
            path = intern(fields[at + 1])
            at += 2
            if status[0] == "R":
                moves.append((path, path := fields[at]))
                if int(status[1:]) < MOVE_SIMILARITY:
                    edited.append(path)
                at += 1
            elif status == "A":
                added.append(path)
                before = ""
            elif status == "D":
                deleted.append(path)
                after = ""
            else:
                edited.append(path)
            blobs[path] = before, after
        if not compared_content or len(added) * len(deleted) > RENAME_LIMIT**2:
            moves += _pair_by_name(deleted, added)
        commit = Commit(
            sha.strip(),
            tuple(parents.split()),
            _signature(name, email),
            _moment(time),
            parse_message(text),
            (*edited, *added, *deleted),
            len(added),
            tuple(deleted),
            tuple(moves),
            _moment(written),
            description=description_of(text.lstrip().partition("\n")[2]),
            picked_from=tuple(_PICKED_FROM.findall(text)),
        )
        own = [blob for path in commit.edited for blob in blobs[path]]
        moved = (blob for move in moves for path in move for blob in blobs.get(path, ()))
        yield commit, [*own, *moved]


@lru_cache(maxsize=65_536)
def _signature(name: str, email: str) -> Signature:
    return Signature(printable(name[:MAX_LINE]).strip(), printable(email[:MAX_LINE]).strip())


def _moment(text: str) -> int:
    return int(text) if text.isdigit() and len(text) < 18 else 0


def _pair_by_name(deleted: list[str], added: list[str]) -> list[tuple[str, str]]:
    """Takes out of both lists, as moves, the files whose name stands once in each."""
    sides: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, paths in enumerate((deleted, added)):
        for path in paths:
            sides[path.rpartition("/")[2]][side].append(path)
    moves = [(old[0], new[0]) for old, new in sides.values() if len(old) == len(new) == 1]
    moved = {path for move in moves for path in move}
    for paths in (deleted, added):
        paths[:] = [path for path in paths if path not in moved]
    return moves
