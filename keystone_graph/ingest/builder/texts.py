"""Chooses the text that `why` searches among what people wrote on changes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from keystone_graph.db.columns import (
    Ints,
    Lazy,
    any_of,
    digests_of,
    first_of_each,
    flags,
    group_by,
    lists,
    mapped,
    mix,
    order_by,
    pair,
    sums,
    taken,
)
from keystone_graph.ingest.builder.credit import Credit
from keystone_graph.ingest.builder.history import NONE, REMARK_KINDS, History
from keystone_graph.ingest.builder.people import Signer
from keystone_graph.ingest.documents.sections import SHORTEST_TEXT
from keystone_graph.ingest.git.description import MAX_DESCRIPTION

TEMPLATE_USES = 5  # a paragraph that stands in so many changes explains none of them


@dataclass
class Texts:
    text: Lazy  # by remark, and an empty one last
    description: Ints  # by change: its remark, if it counts and has one
    others: Ints  # the remarks that stand alone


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
