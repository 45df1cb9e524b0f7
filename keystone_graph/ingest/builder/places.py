"""Where each path of a history lies today, and which changes count."""

import re
from collections.abc import Callable, Sequence

import numpy as np
from msgspec import Struct

from keystone_graph.base.paths import folder_of
from keystone_graph.db.columns import (
    Flags,
    Ints,
    Strings,
    any_of,
    digest_of,
    digests_of,
    first_of_each,
    flags,
    group_by,
    ints,
    pair,
    sums,
    where,
)
from keystone_graph.ingest.builder.chores import (
    is_bringing_in,
    is_reformatting,
    is_upgrade,
    may_be_brought_in,
)
from keystone_graph.ingest.builder.history import History
from keystone_graph.ingest.builder.modules import Folders, read_folders
from keystone_graph.ingest.git.excluded_paths import ExcludedPaths
from keystone_graph.ingest.git.renames import Whereabouts
from keystone_graph.ingest.git.tree import Tree

MASS_EDIT_FILES = 20
MASS_MOVE_FILES = 5
KEPT_WRITING = 3  # changes

_LICENCE = re.compile(r"(?:^|/)(?:licen[sc]e|copying)(?:\.(?:md|txt)|-\w+)?$", re.IGNORECASE)


class Places(Struct):
    """A row for each file that exists or did, in the order of their paths."""

    made_from: str
    path: Strings
    is_present: Flags
    is_excluded: Flags
    folder: Ints  # among `folder_names`
    of_path: Ints  # the file that each of the history's paths is today
    folder_names: list[str]
    folder_moves: dict[str, str]
    folders: Folders

    @property
    def counts_today(self) -> Flags:
        return self.is_present & ~self.is_excluded

    def counted_files(self) -> dict[str, int]:
        """The row of each path that counts today."""
        rows = np.flatnonzero(self.counts_today)
        return dict(zip(self.path.values(rows), rows.tolist(), strict=True))


class Changed(Struct):
    """The files of each change, once each, without those that are excluded."""

    change: Ints
    file: Ints


class Counting(Struct):
    changed: Changed
    why_skipped: Ints  # by change, among `reasons`; 0 if it can earn something
    reasons: list[str]


def place_files(
    history: History,
    tree: Tree,
    ignore: Sequence[str],
    named: Sequence[str],
    generated: Sequence[str],
    previous: Places | None,
) -> Places:
    """`named` are the folders that the settings make one module each."""
    past = history.paths, history.renamed, history.packed_removals
    exclusions = tree.excluded(ignore, generated)
    own = _written_though_marked(history, tree, exclusions)
    made_from = digest_of(past, [*tree.files], tree.attributes, ignore, named, generated, own)
    if previous and previous.made_from == made_from:
        return previous
    whereabouts = Whereabouts(history.renamed, history.removals(), tree.files)
    today = [*map(whereabouts.today, history.paths)]
    row_of = {path: row for row, path in enumerate(sorted({*today, *tree.files}))}
    present = flags(map(tree.files.__contains__, row_of))
    excluded = flags(
        path in exclusions and not (own and exclusions.only_marked_vendored(path) in own)
        for path in row_of
    )
    paths, folders = Strings.of(row_of), dict[str, int]()
    return Places(
        made_from,
        paths,
        present,
        excluded,
        ints(folders.setdefault(folder_of(path), len(folders)) for path in row_of),
        ints(map(row_of.__getitem__, today)),
        [*folders],
        whereabouts.folder_moves,
        read_folders(paths.values(np.flatnonzero(present & ~excluded)), named),
    )


def count_changes(history: History, places: Places, max_files: int) -> Counting:
    changes, edits = history.changes, history.edits
    by_edit = Changed(edits.change, places.of_path[edits.path])
    every = where(by_edit, first_of_each(pair(by_edit.change, by_edit.file)))
    changed = where(every, ~places.is_excluded[every.file])
    edited, counted = (np.bincount(one.change, minlength=history.size) for one in (every, changed))
    is_reformat = _titled(history, edited - changes.added >= MASS_EDIT_FILES, is_reformatting)
    # Of a huge change only a feature earns: mostly new files, on a history that was there before.
    new = where(by_edit, (edits.bytes_before == 0) & ~places.is_excluded[by_edit.file])
    added = np.bincount(new.change, minlength=history.size)
    is_huge = counted > max_files
    of_huge = where(new, is_huge[new.change])
    licences = flags(map(_LICENCE.search, places.path.values(of_huge.file)))
    is_feature = (added * 2 > counted) & ~any_of(of_huge.change[licences], history.size)
    is_feature &= ~_titled(history, is_huge, may_be_brought_in)
    is_feature[:1] = False  # the first change brings what was written before the history began
    is_move = changes.moved >= np.where(edited, np.maximum(MASS_MOVE_FILES, 2 * edited), 1)
    first_that_holds = {
        "moves": is_move,
        "mass reformatting": is_reformat,
        **{
            word: (edited == 0) & (changes.chore == at)
            for at, word in enumerate(history.words)
            if at
        },
        "no files changed": edited == 0,
        f"over {max_files} files": is_huge & ~is_feature,
        "imported code": _titled(history, added >= MASS_EDIT_FILES, is_bringing_in),
        "only lock files, vendored or generated paths": counted == 0,
    }
    why = np.select([*first_that_holds.values()], [*range(1, len(first_that_holds) + 1)])
    return Counting(changed, why, ["", *first_that_holds])


def _titled(history: History, among: Flags, reads_so: Callable[[str], bool]) -> Flags:
    found = among.copy()
    found[among] = [*map(reads_so, history.changes.title.values(np.flatnonzero(among)))]
    return found


def _written_though_marked(history: History, tree: Tree, exclusions: ExcludedPaths) -> list[str]:
    """The `linguist-vendored` patterns whose files the team writes, more than it upgrades them."""
    if not any("vendored" in text.lower() for text in tree.attributes.values()):
        return []
    patterns = [exclusions.only_marked_vendored(path) or "" for path in history.paths]
    edits = where(history.edits, flags(patterns)[history.edits.path])
    pattern = group_by(digests_of(patterns)).of[edits.path]
    rows = first_of_each(pair(pattern, edits.change))
    is_work = ~flags(map(is_upgrade, history.changes.title.values(edits.change[rows])))
    groups = group_by(pattern[rows])
    is_own = groups.sum(is_work) >= np.maximum(KEPT_WRITING, groups.sizes() * 2 / 3)
    return sorted(patterns[at] for at in edits.path[rows[groups.first[is_own]]].tolist())


def work_by_folder(places: Places, counting: Counting) -> dict[str, float]:
    """Each change counts once, in parts among its files. Only those that exist have any."""
    changed = where(counting.changed, counting.why_skipped[counting.changed.change] == 0)
    part = places.is_present[changed.file] / np.bincount(changed.change)[changed.change]
    work = sums(places.folder[changed.file], len(places.folder_names), part)
    return {
        name: done for name, done in zip(places.folder_names, work.tolist(), strict=True) if done
    }
