"""What followed each change: whether what it says may still hold."""

import numpy as np
from msgspec import Struct

from keystone_graph.db.columns import (
    Flags,
    Ints,
    largest,
    order_by,
    pair,
    places_in_runs,
    where,
)
from keystone_graph.ingest.builder.chores import REVERTED_TITLE
from keystone_graph.ingest.builder.facts import RepoFacts
from keystone_graph.ingest.builder.history import NONE, History

CHECKED_FILES = 8


class Aftermath(Struct):
    """What followed each change."""

    edits_since: Ints  # to the least edited of its files
    is_mostly_gone: Flags
    reverted_by: Ints
    last_change: Ints  # by file


def what_followed(facts: RepoFacts) -> Aftermath:
    changes, changed, size = facts.history.changes, facts.counting.changed, facts.history.size
    newest_first, age = order_by(-changes.landed), np.empty(size, np.int64)
    age[newest_first] = np.arange(size)
    by_file = order_by(pair(changed.file, age[changed.change]))
    later = np.empty_like(changed.file)
    later[by_file] = places_in_runs(changed.file[by_file])
    last_change = np.full(len(facts.file_bytes), NONE)
    last = where(changed, later == 0)
    last_change[last.file] = last.change

    is_checked = places_in_runs(changed.change) < CHECKED_FILES
    is_there = is_checked & facts.places.is_present[changed.file]
    checked, there = (
        np.bincount(changed.change[one], minlength=size) for one in (is_checked, is_there)
    )
    fewest = -largest(changed.change[is_there], size, -later[is_there], least=-size)
    # If it mostly deleted them, they are gone by its own doing, and its word on that still stands.
    is_deletion = changes.deleted * 2 > np.bincount(changed.change, minlength=size)
    return Aftermath(
        np.where(there, fewest, 0),
        (there * 2 < checked) & ~is_deletion,
        reverted_by(facts.history),
        last_change,
    )


def reverted_by(history: History) -> Ints:
    changes = history.changes
    newest_first = order_by(-changes.landed)
    waiting = dict[str, int]()
    reverts = np.full(history.size, NONE)
    said = map(REVERTED_TITLE.match, changes.title.values(np.flatnonzero(changes.mentions_revert)))
    is_concerned = changes.mentions_revert | changes.title.among(one[1] for one in said if one)
    rows = newest_first[is_concerned[newest_first]]
    for row, title in zip(rows.tolist(), changes.title.values(rows), strict=True):
        if title in waiting:
            reverts[row] = waiting.pop(title)
        elif found := REVERTED_TITLE.match(title):
            waiting[found[1]] = row
    return reverts
