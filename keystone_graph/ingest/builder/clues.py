"""Finds the changes that were reverted with no reason given."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence

import numpy as np

from keystone_graph.db.columns import any_of, flags, order_by
from keystone_graph.ingest.builder.chores import REVERTS
from keystone_graph.ingest.builder.credit import Credit
from keystone_graph.ingest.builder.facts import RepoFacts
from keystone_graph.ingest.builder.history import NONE, History
from keystone_graph.ingest.builder.people import Signer
from keystone_graph.ingest.clues.messages import is_explained

_REVERT = re.compile(r'(?:\[[^\]]*\] ?)?revert:? (?:"(.+)"|(?:pr )?#?(\d{1,9})\b)', re.IGNORECASE)
_NUMBER = re.compile(r" \(#(\d{1,9})\)$")


def unexplained_reverts(
    facts: RepoFacts, credit: Credit, signers: Sequence[Signer]
) -> list[tuple[int, int]]:
    """Each with the change that it took back."""
    history, authors = facts.history, facts.history.authors
    # Nothing may lead back to someone who was erased.
    is_person = flags(signer.person != NONE for signer in signers)[authors.signature]
    by_a_person = any_of(authors.change[is_person], history.size)
    return [
        (revert, change)
        for revert, change in _standing_reverts(facts, credit)
        if by_a_person[revert] and not _is_explained(history, revert)
    ]


def _is_explained(history: History, change: int) -> bool:
    remarks = np.searchsorted(history.remarks.change, [change, change + 1])
    paragraphs = np.arange(*np.searchsorted(history.paragraphs.remark, remarks))
    title = history.changes.title[change]
    return is_explained(title, "\n".join([title, *history.paragraphs.text.values(paragraphs)]))


def _standing_reverts(facts: RepoFacts, credit: Credit) -> Iterator[tuple[int, int]]:
    """Each revert with what it took back, unless that has landed again since."""
    changes, counting = facts.history.changes, facts.counting
    rows = np.flatnonzero(changes.mentions_revert)
    matched = zip(rows.tolist(), map(_REVERT.match, changes.title.values(rows)), strict=True)
    reverts = [(row, said[1] or "", said[2]) for row, said in matched if said]
    if not reverts:
        return
    numbers = [
        int(found[1] if (found := _NUMBER.search(title)) else bare or 0)
        for _, title, bare in reverts
    ]
    is_named = changes.title.among(title for _, title, _ in reverts) | np.isin(
        changes.number, numbers
    )
    rows = np.flatnonzero(is_named & credit.counts & ~credit.hidden)
    rows = rows[order_by(changes.at[rows])]
    by_title = dict(zip(changes.title.values(rows), rows.tolist(), strict=True))
    by_number = dict(zip(changes.number[rows[::-1]].tolist(), rows[::-1].tolist(), strict=True))
    rows = np.flatnonzero(flags(one == REVERTS for one in counting.reasons)[counting.why_skipped])
    rows = rows[order_by(changes.landed[rows])]
    times, again = changes.landed[rows].tolist(), changes.title.values(rows)
    for (revert, quoted, _), number in zip(reverts, numbers, strict=True):
        change = by_number.get(number, by_title.get(quoted))
        landed = int(changes.landed[revert])
        if change is None or changes.landed[change] > landed:
            continue
        if changes.title[change] not in "\n".join(again[bisect_right(times, landed) :]):
            yield revert, change
