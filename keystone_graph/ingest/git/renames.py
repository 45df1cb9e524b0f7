"""Follows files and folders to where they are now."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

from keystone_graph.base.paths import ancestors, folder_of, folders_of, follow_folder
from keystone_graph.base.settings import DAY
from keystone_graph.ingest.git.commits import Commit, Moves
from keystone_graph.ingest.git.subtrees import foreign_history

REWRITTEN_AFTER = 90 * DAY  # a path that is used again this long after its deletion is a new file
_EARLIER_FILE = "~"


class Removal(NamedTuple):
    """The paths that one commit took away."""

    deleted: tuple[str, ...]
    moves: Moves


class RenameTracker:
    """Gives each file of some commits the name that it had last."""

    def __init__(self, commits: Sequence[Commit]) -> None:
        """`commits` has parents before children."""
        self.edited: dict[str, Sequence[str]] = {}  # by commit
        self.foreign, folder_of_root = _merged_in(commits)
        own_renames: dict[str, dict[str, str]] = defaultdict(dict)
        added_at: dict[str, int] = {}
        # Backwards, so that a path which was used again later is not mistaken for the old file.
        renamed: dict[str, str] = {}
        self.removals: list[Removal] = []
        for commit in reversed(commits):
            edited: Sequence[str] = commit.edited
            moves = self._moves_of_merge(commit) if commit.merged_moves else commit.moves
            if root := self.foreign.get(commit.sha):
                # Another repository's moves say nothing of our files of the same name.
                own, folder = own_renames[root], folder_of_root[root]
                edited = [f"{folder}/{own.get(path, path)}".lstrip("/") for path in edited]
                own.update([(old, own.get(new, new)) for old, new in moves])
            else:
                for path in commit.deleted:
                    if added_at.pop(path, 0) - commit.at > REWRITTEN_AFTER:
                        renamed[path] = path + _EARLIER_FILE
                if commit.added:
                    added_at.update(dict.fromkeys(commit.added_paths, commit.at))
            if not renamed.keys().isdisjoint(edited):
                edited = [renamed.get(path, path) for path in edited]
            self.edited[commit.sha] = edited
            if (moves or commit.deleted) and not root:
                renamed.update([(old, renamed.get(new, new)) for old, new in moves])
                self.removals.append(Removal(commit.deleted, moves))
        self.renamed = renamed
        self.removals.reverse()

    def _moves_of_merge(self, merge: Commit) -> Moves:
        """Not the way of another repository's files to their folder here."""
        root = self.foreign.get(merge.sha)
        own = (moves for parent, moves in merge.merged_moves if self.foreign.get(parent) == root)
        return tuple(dict.fromkeys(move for moves in own for move in moves))


class Whereabouts:
    """Where files and folders are among those that are `present`."""

    def __init__(
        self, renamed: Mapping[str, str], removals: Iterable[Removal], present: Collection[str]
    ) -> None:
        self._renamed, self._present = renamed, present
        self.folder_moves = _folder_moves(removals, folders := folders_of(present))
        self._follow = cache(partial(follow_folder, moves=self.folder_moves, existing=folders))

    def today(self, path: str) -> str:
        """For a deleted file, where it would lie."""
        # A branch can edit a file under its old name after the trunk has moved it.
        moved = path if path in self._present else self._renamed.get(path, path)
        if moved in self._present:
            return moved
        folder, _, name = moved.rpartition("/")
        return f"{self._follow(folder)}/{name}".lstrip("/")


def _merged_in(commits: Sequence[Commit]) -> tuple[dict[str, str], dict[str, str]]:
    """The root of each commit from another repository, and the folder that each root went to."""
    by_sha = {commit.sha: commit for commit in commits}
    if not commits or any(parent not in by_sha for one in commits for parent in one.parents):
        return {}, {}  # only a stretch of the history
    roots, merges = foreign_history(
        {sha: one.parents for sha, one in by_sha.items()}, commits[-1].sha
    )
    folders: dict[str, str] = {}
    for merge, parent in reversed(merges):  # the outer ones first
        outer = folders.get(roots.get(merge, ""), "")
        folders[roots[parent]] = f"{outer}/{by_sha[merge].subtree or ''}".strip("/")
    return roots, folders


def _folder_moves(removals: Iterable[Removal], existing: Collection[str]) -> dict[str, str]:
    """A folder that is gone moved to where most files went in the commit that took most from it."""
    largest: dict[str, tuple[int, str | None]] = {}
    for deleted, moves in removals:
        gone = [one for one in map(folder_of, (*deleted, *dict(moves))) if one not in existing]
        if not gone:
            continue
        taken = Counter[str]()
        for source, files in Counter(gone).items():
            taken.update({up: files for up in ancestors(source) if up not in existing})
        votes = Counter(pair for move in moves for pair in _folder_pairs(*move))
        winners = {old: new for (old, new), files in votes.items() if files * 2 > taken[old]}
        for folder, files in taken.items():
            if files >= largest.get(folder, (0, None))[0]:
                largest[folder] = (files, winners.get(folder))
    return {old: new for old, (_, new) in largest.items() if new is not None}


def _folder_pairs(old: str, new: str) -> Iterator[tuple[str, str]]:
    """`a/x/f` to `b/x/f` speaks for `a/x` to `b/x`, and for `a` to `b`."""
    old, new = folder_of(old), folder_of(new)
    while old and old != new:
        yield old, new
        if old.rpartition("/")[2] != new.rpartition("/")[2]:
            return
        old, new = folder_of(old), folder_of(new)
