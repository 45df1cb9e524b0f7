"""The graph's rows for one repository's files: who wrote each, and how much it changes."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from keystone_graph.analysis.module_files import BUSY_HALF_LIFE, NOBODY
from keystone_graph.base.text import printable
from keystone_graph.db.columns import (
    Floats,
    Ints,
    Lazy,
    any_of,
    as_json,
    group_by,
    largest,
    lists,
    mapped,
    matches,
    only_where,
    order_by,
    pair,
    places_in_runs,
    run_starts,
    sums,
    taken,
    where,
)
from keystone_graph.db.parts import GraphPart
from keystone_graph.ingest.builder.history import NONE
from keystone_graph.ingest.builder.knowledge import Knowledge

LISTED_SOLE_FILES = 10
LEAST_WRITTEN = 0.02
MOST_HALVINGS = 7  # lines that still stand never fade so far that one fresh line outweighs them
SMALL_FILE_BYTES = 600  # a smaller file is a list or a constant, however often it changes
DIGITS = 4


class Written(Struct):
    """One person's share of the lines of one file, by file and then largest first."""

    file: Ints
    person: Ints
    share: Floats
    moved: Floats  # the part of the file that anyone brought from other files


def written_shares(knowledge: Knowledge) -> Written:
    facts, earnings, writers = knowledge.facts, knowledge.credit.earnings, knowledge.credit.writers
    earnings = where(earnings, facts.places.is_present[earnings.file])
    files, at = len(facts.layout.module), knowledge.at[earnings.touch]
    newest, unsigned = largest(earnings.file, files, at), knowledge.credit.unsigned

    def faded(file: Ints, at: Ints) -> Floats:
        halvings = (newest[file] - at) / knowledge.rules.half_life
        left: Floats = np.exp2(-halvings.clip(0, MOST_HALVINGS))
        return left

    lines = earnings.lines * faded(earnings.file, at)
    others = unsigned.lines * faded(unsigned.file, facts.history.changes.at[unsigned.change])
    whole = sums(earnings.file, files, lines) + sums(unsigned.file, files, others)
    row, writer = matches(earnings.commit, writers.commit)
    alone = ~any_of(row, len(lines))
    file = np.concatenate([earnings.file[row], earnings.file[alone]])
    person = np.concatenate([writers.person[writer], np.full(alone.sum(), NONE)])
    groups = group_by(pair(file, person + 1))
    own = groups.sum(np.concatenate([lines[row] * writers.part_of_lines[writer], lines[alone]]))
    file = file[groups.first]
    moved = sums(earnings.file, files, earnings.moved * faded(earnings.file, at))
    found = Written(file, person[groups.first], own / whole[file], moved[file] / whole[file])
    found = where(found, order_by(found.file, -found.share))
    return where(found, (found.share >= LEAST_WRITTEN) | run_starts(found.file))


def module_files(knowledge: Knowledge, person_ids: Sequence[str]) -> Lazy:
    """For each module, what `analysis/module_files.py` reads."""
    facts, written = knowledge.facts, written_shares(knowledge)
    layout, files = facts.layout, len(facts.layout.module)
    leaders = where(written, run_starts(written.file))
    leader = largest(leaders.file, files, leaders.person + 1)

    # A change to four of one writer's files counts a half in each.
    changed = where(knowledge.credit.changed, layout.at_stake[knowledge.credit.changed.file] > 0)
    alike = group_by(
        pair(changed.change, leader[changed.file] * 2 + layout.is_product[changed.file])
    )
    age = knowledge.epoch[layout.module[changed.file]] - facts.history.changes.at[changed.change]
    busy = sums(
        changed.file, files, np.exp2(-age / BUSY_HALF_LIFE) / np.sqrt(alike.sizes())[alike.of]
    )
    size = np.where(facts.file_bytes < 0, SMALL_FILE_BYTES, facts.file_bytes.clip(min=1))
    busy *= layout.at_stake * (size / SMALL_FILE_BYTES).clip(max=1)

    leaders = where(leaders, order_by(layout.module[leaders.file], -busy[leaders.file]))
    rows = leaders.file
    row, writer = matches(rows, written.file)
    module = layout.module[rows]
    by_file = (
        taken(facts.places.path, rows),
        _rounded(busy[rows]),
        leaders.moved.round(2),
        np.bincount(row),
    )
    people = taken([*person_ids, NOBODY], written.person[writer])
    by_writer = people, written.share[writer].round(DIGITS)
    return mapped(
        as_json,
        *(lists(module, knowledge.modules, one) for one in by_file),
        *(lists(module[row], knowledge.modules, one) for one in by_writer),
    )


def write_files(
    part: GraphPart,
    knowledge: Knowledge,
    person_ids: Sequence[str],
    change_nodes: Ints,
    module_nodes: Ints,
) -> None:
    """A list of changes on each file, newest first: an edge for each would double a load."""
    facts, credit = knowledge.facts, knowledge.credit
    change = credit.touches.change[credit.earnings.touch]
    rows = np.flatnonzero(facts.places.is_present[credit.earnings.file] & ~credit.hidden[change])
    rows = rows[order_by(pair(credit.earnings.file[rows], facts.history.changes.at[change[rows]]))]
    earnings, change = where(credit.earnings, rows[::-1]), change[rows[::-1]]
    is_first = run_starts(pair(earnings.file, change))
    files, edit, first = group_by(-earnings.file), np.cumsum(is_first) - 1, np.flatnonzero(is_first)
    file, count, earned = files.of[first], len(files.first), sums(edit, len(first), earnings.credit)

    # Only where a change has several authors does it need saying who wrote in which file.
    shared_by = where(credit.contributions, credit.contributions.authored)
    several = np.flatnonzero(np.isin(change, shared_by.change[shared_by.weight < 1]))
    row, writer = matches(earnings.commit[several], credit.writers.commit)
    row, writers = several[row], where(credit.writers, writer)
    groups = group_by(pair(edit[row], writers.person + 1))
    shared = edit[row[groups.first]]
    by_writer = (
        places_in_runs(file)[shared],
        taken([*person_ids, NOBODY], writers.person[groups.first]),
        (groups.sum(earnings.credit[row] * writers.part) / earned[shared]).round(DIGITS),
    )

    rows = earnings.file[files.first]
    path, size = taken(facts.places.path, rows), facts.file_bytes[rows]
    changes = lists(file, count, change_nodes[change[first]])
    nodes = part.nodes(
        "File",
        path,
        path=mapped(printable, path),
        size=only_where(size >= 0, size),
        changes=mapped(lambda own: ",".join(map(str, own)), changes),
        earned=mapped(
            as_json,
            lists(file, count, _rounded(earned)),
            *(lists(file[shared], count, one) for one in by_writer),
        ),
    )
    part.edges("PART_OF", nodes, module_nodes[facts.layout.module[rows]])


def write_sole_authors(
    part: GraphPart, knowledge: Knowledge, person_nodes: Ints, module_nodes: Ints
) -> None:
    """The files that one person alone has written in, code first, then by their changes."""
    credit, layout, places = knowledge.credit, knowledge.facts.layout, knowledge.facts.places
    files = len(layout.module)
    row, writer = matches(credit.earnings.commit, credit.writers.commit)
    file, person = credit.earnings.file[row], credit.writers.person[writer]
    file, person = file[person != NONE], person[person != NONE]
    highest = largest(file, files, person, least=NONE)
    is_shared = any_of(file[person != highest[file]], files)
    rows = np.flatnonzero((highest != NONE) & ~is_shared & places.is_present)
    held = pair(highest[rows], layout.module[rows])
    edits = np.bincount(credit.changed.file, minlength=files)
    order = order_by(held, ~layout.is_code[rows], -edits[rows])
    rows, groups = rows[order], group_by(held[order])
    first = rows[groups.first]
    part.edges(
        "SOLE_AUTHOR",
        person_nodes[highest[first]],
        module_nodes[layout.module[first]],
        files=groups.sizes(),
        examples=lists(groups.of, len(first), taken(places.path, rows), LISTED_SOLE_FILES),
    )


def _rounded(values: Floats) -> Floats:
    """To a few digits that count, however small it is."""
    scale = 10 ** (DIGITS - np.floor(np.log10(values.clip(min=1e-9))))
    rounded: Floats = (values * scale).round() / scale
    return rounded
