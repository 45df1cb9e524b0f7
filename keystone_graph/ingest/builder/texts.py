"""Chooses the text that `why` searches among what people wrote on changes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec import Struct

from keystone_graph.db.columns import (
    Flags,
    Ints,
    Lazy,
    any_of,
    digests_of,
    first_of_each,
    flags,
    group_by,
    largest,
    lists,
    mapped,
    mix,
    order_by,
    pair,
    places_in_runs,
    sums,
    taken,
    where,
)
from keystone_graph.ingest.builder.credit import Credit
from keystone_graph.ingest.builder.facts import RepoFacts
from keystone_graph.ingest.builder.history import NONE, REMARK_KINDS, History
from keystone_graph.ingest.builder.people import Signer
from keystone_graph.ingest.documents.sections import SHORTEST_TEXT
from keystone_graph.ingest.git.description import MAX_DESCRIPTION

TEMPLATE_USES = 5  # a paragraph that stands in so many changes explains none of them
CHECKED_FILES = 8

_REVERT = re.compile(r'Revert:? "(.+?)(?: \(#\d+\))?"$')


@dataclass
class Texts:
    text: Lazy  # by remark, and an empty one last
    description: Ints  # by change: its remark, if it counts and has one
    others: Ints  # the remarks that stand alone


class Aftermath(Struct):
    """What followed each change."""

    edits_since: Ints  # to the least edited of its files
    is_mostly_gone: Flags
    reverted_by: Ints
    last_change: Ints  # by file


def choose_texts(history: History, credit: Credit, signers: Sequence[Signer]) -> Texts:
    """One person's description and commit messages are one text, with each paragraph once."""
    remarks, paragraphs, authors = history.remarks, history.paragraphs, history.authors
    is_named, count = flags(one.writer for one in signers), len(remarks.change)
    by_a_person = any_of(authors.change[is_named[authors.signature]], history.size)
    is_heard = ((credit.counts | by_a_person) & ~credit.hidden)[remarks.change]
    change = remarks.change[paragraphs.remark]
    same = group_by(paragraphs.text.digests)
    uses = np.bincount(same.of[group_by(pair(change, same.of)).first])[same.of]
    is_wanted = (is_heard & is_named[remarks.signature])[paragraphs.remark] & (uses < TEMPLATE_USES)
    rows = np.flatnonzero(is_wanted)
    rows = rows[first_of_each(mix(change[rows], paragraphs.words[rows]))]

    is_own = remarks.kind == REMARK_KINDS.index("change")
    writer = digests_of([one.writer for one in signers])[remarks.signature]
    together = group_by(mix(remarks.change, writer, np.where(is_own, NONE, np.arange(count))))
    lead = together.first[together.of][paragraphs.remark[rows]]
    rows, lead = rows[order_by(lead)], np.sort(lead)
    text = mapped(_joined, lists(lead, count + 1, taken(paragraphs.text, rows)))
    length = sums(lead, count, np.diff(paragraphs.text.offsets)[rows] + 2) - 2

    own = np.flatnonzero(is_own & (length > 0) & credit.counts[remarks.change])
    own = own[first_of_each(remarks.change[own])]
    description, stands_alone = np.full(history.size, NONE), length >= SHORTEST_TEXT
    description[remarks.change[own]], stands_alone[own] = own, False
    return Texts(text, description, np.flatnonzero(stands_alone))


def _joined(paragraphs: Sequence[str]) -> str:
    return "\n\n".join(paragraphs)[:MAX_DESCRIPTION].strip()


def what_followed(facts: RepoFacts) -> Aftermath:
    changes, changed, size = facts.history.changes, facts.counting.changed, facts.history.size
    newest_first, age = order_by(-changes.landed), np.empty(size, np.int64)
    age[newest_first] = np.arange(size)
    by_file, later = order_by(pair(changed.file, age[changed.change])), np.empty_like(changed.file)
    later[by_file] = places_in_runs(changed.file[by_file])
    last_change, last = np.full(len(facts.file_bytes), NONE), where(changed, later == 0)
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
        _reverts(facts.history, newest_first),
        last_change,
    )


def _reverts(history: History, newest_first: Ints) -> Ints:
    changes, waiting, reverted_by = history.changes, dict[str, int](), np.full(history.size, NONE)
    said = map(_REVERT.match, changes.title.values(np.flatnonzero(changes.mentions_revert)))
    is_concerned = changes.mentions_revert | changes.title.among(one[1] for one in said if one)
    rows = newest_first[is_concerned[newest_first]]
    for row, title in zip(rows.tolist(), changes.title.values(rows), strict=True):
        if title in waiting:
            reverted_by[row] = waiting.pop(title)
        elif found := _REVERT.match(title):
            waiting[found[1]] = row
    return reverted_by
