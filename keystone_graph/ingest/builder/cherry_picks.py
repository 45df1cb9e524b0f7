"""Finds the commits that only repeat another, as a fix does that was picked to a release."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

import numpy as np

from keystone_graph.db.columns import Digests, digests_of
from keystone_graph.ingest.git.commits import Commit

COPIES = "copies of other commits"


class Copies(NamedTuple):
    shas: set[str]
    traits: Digests  # a later commit with none of these is no copy of these, nor they of it


def find_copies(history: Sequence[Commit]) -> Copies:
    """`history` has parents before children. Of two that are alike, the first written counts."""
    commits = {one.sha: one for one in history}
    found = {one.sha for one in history if one.picked_from and _adds_nothing(one, commits)}
    rest = [one for one in history if one.sha not in found]
    patched = [one for one in rest if one.patch]
    patches = np.array([one.patch for one in patched], np.uint64)
    found.update(_on_parallel_branches(_alike(patched, patches), history))
    signed = [one for one in rest if one.edited or one.message.number]
    stamps = digests_of([*map(_stamp, signed)])
    for first, *later in _alike(signed, stamps):
        # A script gives a run of commits one author, title and moment.
        found.update(one.sha for one in later if one.at != first.at)
    awaited = [sha for one in history for sha in one.picked_from if sha not in commits]
    return Copies(found, np.concatenate([patches, stamps, digests_of(awaited)]))


def may_have_copies(earlier: Digests, later: Copies, commits: Sequence[Commit]) -> bool:
    """Whether one of the later commits could be the copy, or the original, of an earlier one."""
    own = np.concatenate([later.traits, digests_of([one.sha for one in commits])])
    return any(one.picked_from for one in commits) or bool(np.isin(earlier, own).any())


def _stamp(commit: Commit) -> object:
    """What a cherry-pick keeps, even where it had a conflict to resolve."""
    message = commit.message
    return commit.author.email, commit.written, message.title, message.number or _names(commit)


def _names(commit: Commit) -> tuple[str, ...]:
    """Without their folders, which one of the branches may have renamed."""
    return tuple(sorted([path.rpartition("/")[2] for path in commit.edited]))


def _adds_nothing(commit: Commit, commits: Mapping[str, Commit]) -> bool:
    """A squashed PR has the `-x` lines of its commits, and may have work of its own too."""
    sources = [commits[sha] for sha in commit.picked_from if sha in commits]
    names = {name for source in sources for name in _names(source)}
    is_whole = any(
        len(one.parents) > 1 or (one.author, one.written) == (commit.author, commit.written)
        for one in sources
    )
    return bool(commit.edited) and (is_whole or names.issuperset(_names(commit)))


def _alike(commits: Sequence[Commit], traits: Digests) -> list[list[Commit]]:
    """The groups that share a trait, each with its original first."""
    _, group, sizes = np.unique(traits, return_inverse=True, return_counts=True)
    groups = defaultdict(list)
    for row in np.flatnonzero(sizes[group] > 1).tolist():
        groups[group[row]].append(commits[row])
    return [sorted(same, key=lambda one: (one.written, one.at)) for same in groups.values()]


def _on_parallel_branches(groups: list[list[Commit]], history: Sequence[Commit]) -> Iterator[str]:
    """A patch that follows its like is no copy: a setting was turned on again, or a typo recurs."""
    members = [one.sha for same in groups for one in same]
    bit = {sha: 1 << at for at, sha in enumerate(members)}
    holds: dict[str, int] = {}  # the members that each commit has behind it, and itself
    for commit in history if groups else ():
        inherited = (holds.get(parent, 0) for parent in commit.parents)
        holds[commit.sha] = reduce(or_, inherited, bit.get(commit.sha, 0))
    for same in groups:
        for at, one in enumerate(same):
            has, own = holds[one.sha], bit[one.sha]
            if any(not (has & bit[old.sha] or holds[old.sha] & own) for old in same[:at]):
                yield one.sha
