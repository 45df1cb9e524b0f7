"""People who are described, not named: "the two people on the parser", "the first one"."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from bot.assistant.conversations import Turn
from bot.assistant.reading.mentions import PUNCTUATION, Word
from bot.assistant.reading.vocabulary import DAY, MODULE, PERSON, REPO, TEAM, vocabulary
from keystone_graph.analysis.context import Context
from keystone_graph.analysis.lookup import match_areas
from keystone_graph.base.dates import NUMBER_WORDS

TEAM_SIZE = 3  # for "the parser team"
COUNTS = {word: at for at, word in enumerate(NUMBER_WORDS[1:11], 1)} | {
    str(at): at for at in range(1, 51)
}

_COUNT = "|".join([*COUNTS, "both"])
_RANK = r"(?:(?:top|main|lead|key|biggest|largest|primary|core|most|active|senior|only|sole) )*"
_ROLE = (
    r"(?:person|people|folks|team|guys?|(?:engineer|dev|developer|maintainer|owner|expert|holder"
    r"|contributor|author|lead)s?)"
)
_LINK = (
    r"(?:(?:who|that) )?(?:on|of|in|for|behind|knows?|owns?|holds?|maintains?|wrote|runs?"
    r"|work(?:s|ing)? on|looks? after)(?: the| our)?"
)
_PLACE = r"(?P<place>(?:\{[mr]\} (?:s )?)?\{[mr]\}|it)"
_HOW_MANY = rf"(?:(?:the|our) )?{_RANK}(?:(?P<count>{_COUNT}) (?:of )?(?:the |our )?)?{_RANK}"
_GROUPS = [
    re.compile(rf"(?<!\S){pattern}(?!\S)")
    for pattern in (
        rf"{_HOW_MANY}(?P<role>{_ROLE}|whoever|everyone) {_LINK} {_PLACE}(?: best| module)?",
        rf"{_HOW_MANY}{_PLACE} (?:s )?{_RANK}(?:(?P<after>{_COUNT}) )?{_RANK}(?P<role>{_ROLE})",
        rf"(?:the|our) top (?P<count>{_COUNT}) (?P<role>){_LINK} {_PLACE}",
    )
]
_NTH = ("first", "second", "third", "fourth", "fifth")
_LISTED = re.compile(
    rf"(?<!\S)(?:the (?P<nth>top|{'|'.join(_NTH)}) (?P<what>one|person|guy|module|two|three)"
    r"|(?:that|this) (?P<who>person))(?!\S)(?! (?:on|of|in|people|key\w*|risk\w*)\b)"
)
_ABOUT_PEOPLE = "@leave @away @succeed @plan @brief go goes went"
_BEFORE_A_TEAM = ("to ", "for ", "in ", "on ", "onto ", "joins ", "joining ", "from ")


def with_groups(context: Context, words: list[Word], earlier: Sequence[Turn]) -> list[Word]:
    """Each description becomes the people whom it means."""
    line = " ".join(word.mask for word in words)
    about_people = vocabulary().find(line.split(), _ABOUT_PEOPLE)
    for pattern in _GROUPS if about_people else ():
        found = pattern.search(line)
        if found and not line[: found.start()].endswith(("who is ", "who are ", "who s ")):
            if found["role"] == "team" and line[: found.start()].endswith(_BEFORE_A_TEAM):
                continue
            start, end = _extent(found)
            if people := _described(context, found, words[start:end], earlier):
                points_back = bool(earlier) and found.groupdict().get("place") == "it"
                private = points_back and earlier[-1].private
                return _replaced(words, start, end, PERSON, people, private)
    if earlier and (found := _LISTED.search(line)):
        last = earlier[-1]
        is_person = found["what"] != "module" and (
            about_people or found["what"] in (None, "person", "guy") or last.lists_people
        )
        others = [one for one in last.listed_people if one not in last.people] or last.people
        pool = others if is_person or not last.listed_modules else last.listed_modules
        first = _NTH.index(found["nth"]) if found["nth"] in _NTH else 0
        if chosen := pool[first : first + COUNTS.get(found["what"], 1)]:
            mask = PERSON if pool is others else MODULE
            return _replaced(words, *_extent(found), mask, chosen, last.private)
    return words


def with_teams(words: Sequence[Word]) -> list[Word]:
    """ "The frontend team" is a filter even where no team has that name, so that a tool asks."""
    known, read = vocabulary(), list[Word]()
    vague = known.function | known.lists["any_team"] | known.lists["orders"]
    for word in words:
        name = read[-1] if read and word.mask in ("team", "squad") else None
        is_named = len(read) < 2 or read[-2].mask in known.function or read[-2].mask == PERSON
        if (
            name
            and name.mask not in {PERSON, DAY, TEAM, *PUNCTUATION, *vague}
            and (is_named or not known.is_known(name.mask))
        ):
            read[-1] = replace(name, mask=TEAM, values=(name.text, *name.values))
        else:
            read.append(word)
    return read


def largest_holders(context: Context, area: str, count: int) -> list[str]:
    """Active people only. None if the name fits no module, or several."""
    areas = match_areas(context.directory, area)
    held = defaultdict[str, float](float)
    for module in areas[0].modules if len(areas) == 1 else ():
        for person, share in zip(module.holders, module.shares, strict=True):
            held[person] += share * module.total
    people = context.directory.people
    here = (one for one in sorted(held, key=lambda one: -held[one]) if one in people)
    return [one for one in here if one not in context.snapshot.gone][:count]


def place_of(context: Context, words: Sequence[Word]) -> str | None:
    """The module that some words name, and never one outside the repository that they name."""
    modules = [word.values[0] for word in words if word.mask == MODULE and word.values]
    repos = [word.values[0] for word in words if word.mask == REPO]
    if not modules:
        return next(iter(repos), None)
    repo = f"{repos[0]}:" if repos and ":" not in modules[0] else ""
    pair = modules[:2]
    spellings = [repo + one for one in ("/".join(pair), "/".join(pair[::-1]), *pair[::-1])]
    for spelling in spellings:
        areas = [area.name for area in match_areas(context.directory, spelling)]
        # "The graph runtime" is the runtime that lies below graph.
        below = [one for one in areas if all(part in one for part in pair)]
        if areas:
            return below[0] if len(areas) > len(below) == 1 else spelling
    return repo + modules[0]


def _described(
    context: Context, found: re.Match[str], words: Sequence[Word], earlier: Sequence[Turn]
) -> list[str]:
    parts = found.groupdict()
    said = parts["count"] or parts.get("after")
    is_plural = parts["role"].endswith(("s", "people", "team", "everyone"))
    count = COUNTS.get(said, 2) if said else TEAM_SIZE if is_plural else 1
    place = place_of(context, words)
    if place is None and earlier:
        place = next(iter(earlier[-1].listed_modules), None)
    if place and len(match_areas(context.directory, place)) != 1:
        raise UnclearPlace(place)
    return largest_holders(context, place, count) if place else []


class UnclearPlace(Exception):
    """A group is described by a module whose name fits none, or several."""


def _extent(found: re.Match[str]) -> tuple[int, int]:
    start = found.string.count(" ", 0, found.start())
    return start, start + found[0].count(" ") + 1


def _replaced(
    words: list[Word], start: int, end: int, mask: str, values: list[str], private: bool
) -> list[Word]:
    text = " ".join(word.text for word in words[start:end])
    return [
        *words[:start],
        Word(text, mask, tuple(values), guessed=True, private=private, start=words[start].start),
        *words[end:],
    ]
