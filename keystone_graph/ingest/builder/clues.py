"""Finds the changes that were reverted, and those that decided something and give no reason."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from keystone_graph.db.columns import any_of, flags, order_by
from keystone_graph.ingest.builder.chores import REVERTS
from keystone_graph.ingest.builder.credit import Credit
from keystone_graph.ingest.builder.facts import RepoFacts
from keystone_graph.ingest.builder.history import NONE, History
from keystone_graph.ingest.builder.people import Signer
from keystone_graph.ingest.clues.messages import DECISION, is_explained

LATEST_CHANGES = 3000

_REVERT = re.compile(r'(?:\[[^\]]*\] ?)?revert:? (?:"(.+)"|(?:pr )?#?(\d{1,9})\b)', re.IGNORECASE)
_NUMBER = re.compile(r" \(#(\d{1,9})\)$")


class ChangeClue(NamedTuple):
    kind: str
    change: int  # that was reverted, or that decided
    revert: int = NONE


def find_clues(facts: RepoFacts, credit: Credit, signers: Sequence[Signer]) -> list[ChangeClue]:
    history, is_shown = facts.history, credit.counts & ~credit.hidden
    first_recent, authors = max(0, history.size - LATEST_CHANGES), history.authors
    recent = np.flatnonzero(is_shown[first_recent:]) + first_recent
    clues = [
        ChangeClue("decision", row)
        for row, title in zip(recent.tolist(), history.changes.title.values(recent), strict=True)
        if DECISION.match(title) and not _is_explained(history, row)
    ]
    # Nothing may lead back to someone who was erased.
    is_person = flags(signer.person != NONE for signer in signers)[authors.signature]
    by_a_person = any_of(authors.change[is_person], history.size)
    for revert, change in _standing_reverts(facts, credit):
        if by_a_person[revert]:
            is_open = revert >= first_recent and not _is_explained(history, revert)
            clues.append(ChangeClue("revert" if is_open else "explained_revert", change, revert))
    return clues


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
