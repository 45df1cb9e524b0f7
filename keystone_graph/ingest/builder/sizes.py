"""How much each edit wrote, and how much of that is still there."""

import numpy as np

from keystone_graph.db.columns import Flags, Floats, Ints, order_by, places_in_runs
from keystone_graph.ingest.builder.history import Edits

BYTES_PER_LINE, MOST_BYTES_PER_LINE = 35, 80
MOST_LINES = 5000  # in one file; more is mostly data
REMOVED_LINE = 0.25
USUAL_EDIT = 2  # the lines that are changed in place, which a file's growth does not show
TRACE = 0.01  # what is left of an edit of white space, or of lines that were all replaced

USUAL_CHANGE, LEAST_CHANGE = 30, 3
SIZE_POWER = 0.7  # ten small changes teach more than one of ten times the size
# A rewrite removes this part of a file, and this many lines or all of a short one.
REWRITTEN_FROM, LEAST_REWRITE, SHORTEST_FILE = 0.2, 20, 8


def worth_of(lines: Floats) -> Floats:
    """Of a change with so many lines. One of the usual size is worth 1."""
    return np.power(np.maximum(lines, LEAST_CHANGE) / USUAL_CHANGE, SIZE_POWER, dtype=np.float64)


def lines_written(edits: Edits) -> Floats:
    added, removed = added_and_removed(edits)
    in_place = USUAL_EDIT * ((edits.lines_added < 0) & (edits.bytes_before != 0))
    lines: Floats = np.maximum(added, REMOVED_LINE * removed) + in_place
    return lines.clip(TRACE, MOST_LINES)


def part_surviving(edits: Edits, file: Ints, may_rewrite: Flags) -> Floats:
    """Only a rewrite takes any away, or each commit would change what all before it earned."""
    order = order_by(file)
    added, removed = (one[order] for one in added_and_removed(edits))
    length = np.maximum(
        _sums_before(file[order], added - removed + edits.lines_moved[order]),
        edits.bytes_before[order] / MOST_BYTES_PER_LINE,
    )
    least = np.maximum(length.clip(SHORTEST_FILE, LEAST_REWRITE), REWRITTEN_FROM * length)
    is_rewrite = may_rewrite[order] & (removed >= least)
    kept = np.where(is_rewrite, 1 - removed / length.clip(min=1), 1).clip(min=TRACE)
    surviving = np.empty(len(order))
    halvings = _sums_before(file[order][::-1], np.log2(kept)[::-1])[::-1]
    surviving[order] = np.exp2(halvings).clip(min=TRACE)
    return surviving


def added_and_removed(edits: Edits) -> tuple[Floats, Floats]:
    """Where lines were not counted, by how much the file grew or shrank."""
    is_known = (edits.bytes_before >= 0) & (edits.bytes_after >= 0)
    guess = np.where(edits.bytes_before == 0, USUAL_CHANGE, 1)  # where the clone lacks a blob
    grown = np.where(is_known, (edits.bytes_after - edits.bytes_before) / BYTES_PER_LINE, guess)
    is_counted = edits.lines_added >= 0
    return (
        np.where(is_counted, edits.lines_added, grown.clip(min=0)),
        np.where(is_counted, edits.lines_removed, (-grown).clip(min=0)),
    )


def _sums_before(owner: Ints, values: Floats) -> Floats:
    """Of the earlier rows with the same owner. In whole numbers, so no other owner rounds them."""
    unit = 2**20
    whole = (values * unit).round().astype(np.int64)
    running = np.cumsum(whole) - whole
    before: Floats = (running - running[np.arange(len(owner)) - places_in_runs(owner)]) / unit
    return before
