"""Finds what several titles are about."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from keystone_graph.analysis.files import Edit
from keystone_graph.base.words import COMMON, stem, stems_in
from keystone_graph.plans.handover.asks import HAZARDS, Hazard
from keystone_graph.plans.handover.titles import without_label

# They stand in the title of any fix.
_VAGUE = frozenset(
    stem(word)
    for word in """fix bug issue error fail failure case edge regression handle check add remove
    correct correctly properly missing potential possible wrong invalid avoid prevent ensure
    default empty null nil value type option config call set new update""".split()  # noqa: SIM905
)


@lru_cache(maxsize=8192)
def phrases_in(title: str) -> dict[tuple[str, ...], str]:
    """Each pair of words, and each identifier, by its stems. The first word is usually a verb."""
    words = re.findall(r"\$?\w+|[^\w\s`-]", without_label(title))[1:]
    stems = [
        stem(word.lower()) if len(word) > 2 and word.lower() not in COMMON else "" for word in words
    ]
    said = [
        (one if one not in _VAGUE else "", word) for one, word in zip(stems, words, strict=True)
    ]
    names = {(one,): word for one, word in said if one and re.search(r"[a-z][A-Z]|\w_\w", word)}
    return names | {(a, b): f"{x} {y}" for (a, x), (b, y) in pairwise(said) if a and b}


def shared_subjects(fixes: Sequence[Edit]) -> Iterator[tuple[str, Hazard | None, list[Edit]]]:
    """A hazard or a phrase, with the two or more fixes that name it."""
    for hazard in HAZARDS:
        signs = {one: sign for one in fixes if (sign := hazard.sign.search(one.title))}
        # Two can share a hazard by chance, unless they use the same word for it.
        if len(signs) > min(2, len({sign[0].lower() for sign in signs.values()})):
            yield hazard.name, hazard, [*signs]
    by_phrase = defaultdict(list)
    for fix in fixes:
        for stems in phrases_in(fix.title):
            by_phrase[stems].append(fix)
    for stems, alike in by_phrase.items():
        if len(alike) > 1:
            yield f"“{phrases_in(alike[0].title)[stems]}”", None, alike


def distinct(edits: Sequence[Edit]) -> list[Edit]:
    """Without those whose title nearly repeats an earlier one."""
    kept: dict[Edit, set[str]] = {}
    for edit in edits:
        words = set(stems_in(without_label(edit.title)))
        if all(len(words & other) < 0.8 * max(len(words), len(other)) for other in kept.values()):
            kept[edit] = words
    return [*kept]
