"""Finds the fixes that have something in common."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from keystone_graph.analysis.files import Edit
from keystone_graph.base.text import listing
from keystone_graph.base.words import COMMON, stem, stems_in
from keystone_graph.plans.handover.titles import failure_in, without_label

# They stand in the title of any fix.
_VAGUE = frozenset(
    stem(word)
    for word in """fix bug issue error fail failure case edge regression handle check add remove
    correct correctly properly missing potential possible wrong invalid avoid prevent ensure
    default empty null nil value type option config call set new update
    memory leak leaks race condition crash deadlock hang work behavior behaviour""".split()  # noqa: SIM905
)
_SORTS = (
    {"race": "races", "deadlock": "deadlocks", "hang": "hangs", "freeze": "freezes"},
    {"crash": "crashes", "segfault": "segfaults", "panic": "panics"},
    {"leak": "leaks"},
)


@lru_cache(maxsize=8192)
def phrases_in(title: str) -> dict[tuple[str, ...], str]:
    """Each pair of words, and each identifier, by its stems. The first word is usually a verb."""
    words = re.findall(r"\$?\w+|[^\w\s`-]", without_label(title).partition(" (")[0])[1:]
    stems = [
        stem(word.lower()) if len(word) > 2 and word.lower() not in COMMON else "" for word in words
    ]
    said = [
        (one if one not in _VAGUE else "", word) for one, word in zip(stems, words, strict=True)
    ]
    names = {(one,): word for one, word in said if one and re.search(r"[a-z][A-Z]|\w_\w", word)}
    return names | {
        (a, b): f"{x} {y}"
        for (a, x), (b, y) in pairwise(said)
        if a and b and not y.endswith(("ed", "ly"))
    }


def by_phrase(fixes: Sequence[Edit]) -> Iterator[tuple[str, list[Edit]]]:
    """Each phrase, with the two or more fixes that have it."""
    found = defaultdict(list)
    for fix in fixes:
        for stems in phrases_in(fix.title):
            found[stems].append(fix)
    for stems, alike in found.items():
        if len(alike) > 1:
            yield phrases_in(alike[0].title)[stems], alike


def by_failure(fixes: Sequence[Edit]) -> Iterator[tuple[str, list[Edit]]]:
    """Each sort of failure, with the two or more fixes of one."""
    failures = {fix: failure_in(fix.title) for fix in fixes}
    for sort in _SORTS:
        if len(alike := [fix for fix in fixes if failures[fix] in sort]) > 1:
            yield listing([sort[one] for one in sort if one in failures.values()], len(sort)), alike


def distinct(edits: Sequence[Edit]) -> list[Edit]:
    """Without those whose title nearly repeats an earlier one."""
    kept: dict[Edit, set[str]] = {}
    for edit in edits:
        words = set(stems_in(without_label(edit.title)))
        if all(len(words & other) < 0.8 * max(len(words), len(other)) for other in kept.values()):
            kept[edit] = words
    return [*kept]
