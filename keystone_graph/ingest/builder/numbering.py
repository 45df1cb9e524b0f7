"""Which PR a commit's number means, where a history has more than one run of numbers."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from keystone_graph.base.settings import DAY
from keystone_graph.ingest.git.landings import Landing

SAME_PR_WITHIN = 60 * DAY
NEIGHBOURS, REUSED_NEIGHBOURS = 5, 3


class Numbered(NamedTuple):
    number: int
    suffix: str  # tells a second PR of this number from the first
    is_ours: bool  # whether this repository's PR of that number is known to be this one


def number_landings(
    landings: Sequence[Landing], claimed: Mapping[str, int], foreign: Collection[str]
) -> dict[str, Numbered]:
    """By commit. `claimed` has the numbers from the forge, and `foreign` is imported history."""
    uses: dict[int, list[list[Landing]]] = defaultdict(list)
    numbered = [one for one in landings if one.commit.sha in claimed or one.commit.message.number]
    for landing in numbered:
        number = claimed.get(landing.commit.sha) or landing.commit.message.number or 0
        for use in uses[number]:
            if _is_same_pr(use[-1], landing, foreign):
                use.append(landing)
                break
        else:
            uses[number].append([landing])

    repeats = {one.commit.sha for found in uses.values() for use in found[1:] for one in use}
    is_repeat = [one.commit.sha in repeats for one in numbered]
    # In the midst of repeated numbers, one that happens to be new is of the same other run.
    doubtful = {
        one.commit.sha
        for at, one in enumerate(numbered if repeats else ())
        if sum(is_repeat[max(0, at - NEIGHBOURS) : at + NEIGHBOURS + 1]) >= REUSED_NEIGHBOURS
    }
    result = {}
    for number, found in uses.items():
        if len(found) == len(found[0]) == 1:  # nearly always
            sha = found[0][0].commit.sha
            if sha not in foreign and sha not in doubtful:
                result[sha] = Numbered(number, "", True)
                continue
        ranked = sorted(
            ([one.commit.sha for one in use] for use in found),
            key=lambda shas: (not any(sha in claimed for sha in shas), shas[0] in foreign),
        )
        own = sum(shas[0] not in foreign for shas in ranked)
        for at, shas in enumerate(ranked):
            certain = own == 1 and shas[0] not in foreign and shas[0] not in doubtful
            is_ours = certain or any(sha in claimed for sha in shas)
            suffix = f"@{shas[0][:7]}" if at or (shas[0] in foreign and not is_ours) else ""
            result.update(dict.fromkeys(shas, Numbered(number, suffix, is_ours)))
    return result


def _is_same_pr(earlier: Landing, later: Landing, foreign: Collection[str]) -> bool:
    """Its commits land together, and a backport keeps its title."""
    first, second = earlier.commit, later.commit
    if first.message.url and second.message.url:
        return first.message.url == second.message.url
    if (first.sha in foreign) != (
        second.sha in foreign
    ) or first.message.sigil != second.message.sigil:
        return False
    return (
        abs(later.at - earlier.at) <= SAME_PR_WITHIN or first.message.title == second.message.title
    )
