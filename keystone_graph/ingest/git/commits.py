"""Reads commits from git, each one once."""

import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

import msgspec

from keystone_graph.base.text import printable
from keystone_graph.ingest.git.description import description_of
from keystone_graph.ingest.git.git import Git
from keystone_graph.ingest.git.message import MAX_LINE, CommitMessage, Signature, parse_message
from keystone_graph.ingest.git.subtrees import find_subtree_folder, foreign_history

COMMITS_PER_CALL = 1500
MOVE_SIMILARITY = 90  # a file that is at least this alike after a move was only moved
RENAME_LIMIT = 1000

# Plumbing, so that nothing in the user's git configuration changes what is read.
_DIFF = (
    *("diff-tree", "--stdin", "--always", "--root", "-r", "-z", "--name-status"),
    *(f"-l{RENAME_LIMIT}", "--format=%H%x00%P%x00%an%x00%ae%x00%ct%x00%at%x00%B"),
)
_HEADER_FIELDS = 7
_SHORTEST_SHA = 40


class Commit(msgspec.Struct, array_like=True, gc=False):
    sha: str
    parents: tuple[str, ...]
    author: Signature
    at: int
    message: CommitMessage
    edited: tuple[str, ...]  # added and deleted files too, but not those that only moved
    added: int
    deleted: tuple[str, ...]
    moves: tuple[tuple[str, str], ...]
    written: int = 0  # the author's date, which a rebase keeps
    subtree: str | None = None  # for a merge of another repository: the folder that it went to
    description: str = ""

    def __post_init__(self) -> None:
        """Paths and people recur in thousands of commits. Sharing them saves most of the memory."""
        self.edited = tuple(map(sys.intern, self.edited))
        self.author = _shared(self.author)
        self.message.reviewers = tuple(map(_shared, self.message.reviewers))


@lru_cache(maxsize=65_536)
def _shared(signature: Signature) -> Signature:
    return signature


def read_commits(
    git: Git, head: str, known: Mapping[str, Commit], advance: Callable[[int, int], None]
) -> dict[str, Commit]:
    """Every commit behind `head`. After a force-push, those that are gone drop out."""
    shas = git.run("rev-list", head, "--").decode().split()
    commits = {sha: known[sha] for sha in shas if sha in known}
    new = [sha for sha in shas if sha not in known]
    batches = [new[at : at + COMMITS_PER_CALL] for at in range(0, len(new), COMMITS_PER_CALL)]
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 4))
    try:
        for batch in pool.map(lambda batch: _read_batch(git, batch), batches):
            commits.update((commit.sha, commit) for commit in batch)
            advance(len(commits), len(shas))
    finally:
        pool.shutdown(cancel_futures=True)
    for merge, parent in foreign_history({sha: one.parents for sha, one in commits.items()}, head)[
        1
    ]:
        if commits[merge].subtree is None:
            commits[merge].subtree = find_subtree_folder(git, merge, parent)
    return commits


def _read_batch(git: Git, shas: Sequence[str]) -> list[Commit]:
    """Finding similar files needs their content, so git dies on a commit that lacks some."""
    commits: list[Commit] = []
    while len(commits) < len(shas):
        request = "".join(f"{sha}\n" for sha in shas[len(commits) :]).encode()
        done = git.attempt(*_DIFF, "-M", stdin=request, env={"GIT_FLUSH": "0"})
        commits += _parse(done.stdout, compared_content=True)
        if len(commits) < len(shas):
            exact = git.run(*_DIFF, "-M100%", stdin=f"{shas[len(commits)]}\n".encode())
            (commit,) = _parse(exact, compared_content=False)
            commits.append(commit)
    return commits


def _parse(output: bytes, compared_content: bool) -> Iterator[Commit]:
    fields = output.decode(errors="replace").split("\0")
    at, end = 0, len(fields) - 1
    while at < end:
        sha, parents, name, email, time, written, text = fields[at : at + _HEADER_FIELDS]
        at += _HEADER_FIELDS
        edited, added, deleted, moves = [], [], [], []
        while at < end and len(fields[at]) < _SHORTEST_SHA:
            status, path = fields[at].lstrip("\n"), fields[at + 1]
            at += 2
            if status[0] == "R":
                moves.append((path, fields[at]))
                if int(status[1:]) < MOVE_SIMILARITY:
                    edited.append(fields[at])
                at += 1
            elif status == "A":
                added.append(path)
            elif status == "D":
                deleted.append(path)
            else:
                edited.append(path)
        if not compared_content or len(added) * len(deleted) > RENAME_LIMIT**2:
            moves += _pair_by_name(deleted, added)
        yield Commit(
            sha.strip(),
            tuple(parents.split()),
            Signature(printable(name[:MAX_LINE]).strip(), printable(email[:MAX_LINE]).strip()),
            _moment(time),
            parse_message(text),
            (*edited, *added, *deleted),
            len(added),
            tuple(deleted),
            tuple(moves),
            _moment(written),
            description=description_of(text.lstrip().partition("\n")[2]),
        )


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
