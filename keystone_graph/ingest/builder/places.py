"""Where each path of a history lies today, and which changes count."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from keystone_graph.base.paths import folder_of
from keystone_graph.db.columns import (
    Flags,
    Ints,
    Strings,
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
from keystone_graph.ingest.builder.chores import is_reformatting
from keystone_graph.ingest.builder.history import History
from keystone_graph.ingest.builder.modules import Folders, read_folders
from keystone_graph.ingest.git.renames import Whereabouts
from keystone_graph.ingest.git.tree import Tree

MASS_EDIT_FILES = 20
MASS_MOVE_FILES = 5


class Places(Struct):
    """A row for each file that exists or did, in the order of their paths."""

    made_from: str
    path: Strings
    is_present: Flags
    is_excluded: Flags
    folder: Ints  # among `folder_names`
    name: Ints  # the same for files of the same name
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
    previous: Places | None,
) -> Places:
    """`named` are the folders that the settings make one module each."""
    past = history.paths, history.renamed, history.packed_removals
    made_from = digest_of(past, [*tree.files], tree.attributes, ignore, named)
    if previous and previous.made_from == made_from:
        return previous
    whereabouts = Whereabouts(history.renamed, history.removals(), tree.files)
    today = [*map(whereabouts.today, history.paths)]
    row_of = {path: row for row, path in enumerate(sorted({*today, *tree.files}))}
    present = flags(map(tree.files.__contains__, row_of))
    excluded = flags(map(tree.excluded(ignore).__contains__, row_of))
    paths, folders = Strings.of(row_of), dict[str, int]()
    return Places(
        made_from,
        paths,
        present,
        excluded,
        ints(folders.setdefault(folder_of(path), len(folders)) for path in row_of),
        group_by(digests_of(Strings.of(path.rpartition("/")[2] for path in row_of))).of,
        ints(map(row_of.__getitem__, today)),
        [*folders],
        whereabouts.folder_moves,
        read_folders(paths.values(np.flatnonzero(present & ~excluded)), named),
    )


def count_changes(history: History, places: Places, max_files: int) -> Counting:
    changes = history.changes
    every = Changed(history.edits.change, places.of_path[history.edits.path])
    every = where(every, first_of_each(pair(every.change, every.file)))
    changed = where(every, ~places.is_excluded[every.file])
    edited, counted = (np.bincount(one.change, minlength=history.size) for one in (every, changed))
    is_reformat = edited - changes.added >= MASS_EDIT_FILES
    is_reformat[is_reformat] = [
        *map(is_reformatting, changes.title.values(np.flatnonzero(is_reformat)))
    ]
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
        f"over {max_files} files": counted > max_files,
        "only lock files, vendored or generated paths": counted == 0,
    }
    why = np.select([*first_that_holds.values()], [*range(1, len(first_that_holds) + 1)])
    return Counting(changed, why, ["", *first_that_holds])


def work_by_folder(places: Places, counting: Counting) -> dict[str, float]:
    """Each change counts once, in parts among its files. Only those that exist have any."""
    changed = where(counting.changed, counting.why_skipped[counting.changed.change] == 0)
    part = places.is_present[changed.file] / np.bincount(changed.change)[changed.change]
    work = sums(places.folder[changed.file], len(places.folder_names), part)
    return {
        name: done for name, done in zip(places.folder_names, work.tolist(), strict=True) if done
    }
