"""Where a text names a person, told from fingerprints alone.

So the same test serves when someone is erased, and later on a backup from before that.
"""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from keystone_graph.base.dates import MONTH
from keystone_graph.base.text import fold, handles_for

NAMELESS = "[erased]"
LONGEST_NAME = 6  # in words
SHORTEST_PART = 2
SHORTEST_HANDLE = 8  # a shorter one is too often a word: Sam Park would be “spark”
PLACE_WORDS = 3  # on either side of a word, by which one use of it is told from another
SHOWN_CHARACTERS = 40  # on either side, in a preview

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # each such character counts as a word
# Accents, and the vowel signs of Hebrew, Arabic, Indic scripts and Thai. `\w` takes none of them.
_SIGNS = (
    "\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u0670"
    "\u0900-\u0963\u0981-\u0df3\u0e31-\u0e3a\u0e47-\u0e4e"
)
_WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[{_SIGNS}])+")
_DATE = re.compile(rf"\b[0-3]?\d(?:st|nd|rd|th|\.)?(?: of)? {MONTH}$", re.IGNORECASE)
_ADDRESS = re.compile(r"(?<![\w.+%-])[\w.+%-]+(@[\w-]+(?:\.[\w-]+)*)")
_TAG = re.compile(r"\+[^@]*")
_MENTION = re.compile(r"<@(\w+)(?:\|[^<>]*)?>")
# What may stand between the words of one name. “31 Jan. Jenkins failed” holds none.
_JOINT = re.compile(r"[-_.+'’]?|[^\S\n]+|[^\S\n]*\n[^\S\n]*")
# Letters with no accent to drop, as they are typed on a keyboard that lacks them.
_PLAIN = str.maketrans(
    {"ł": "l", "ø": "o", "đ": "d", "ð": "d", "\u0131": "i", "æ": "ae", "œ": "oe", "þ": "th"}
)
_SPELT_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
# Names that are everyday words too.
_EVERYDAY = frozenset(
    re.findall(
        r"\w+",
        """
        al an april art august best bill black brown can case chase cook day de dev do don down
        early field frank go good grace grant green guy hall he hope in jack job june key king la
        lane le lee link little long love low ma major man mark master max may min more new no on
        page park pat patch post price ran ray read rich rob root rose rust said short small so
        stone strong sue swift test to van von ward way weeks well west white will wise wood young
        """,
    )
)


@dataclass(frozen=True)
class Naming:
    """The fingerprints of one person."""

    keys: list[str]  # of their ids, Slack's too, and addresses; these keep them out of a sync
    phrases: list[str] = field(default_factory=list)  # of the names that nobody else has
    others: list[str] = field(default_factory=list)  # of others' names that contain such words
    ambiguous: list[str] = field(default_factory=list)  # of names that can mean something else
    confirmed: list[str] = field(default_factory=list)  # of such names, or of single uses of them
    starts: list[str] = field(default_factory=list)  # of the first word of each of all these


class Hit(NamedTuple):
    start: int
    end: int
    text: str
    key: str
    is_certain: bool


class Place(NamedTuple):
    """One use of an ambiguous word. The same sentence in several records is one place."""

    key: str
    word: str
    word_key: str
    context: str


class NameFinder:
    """Takes one person's name out of texts, and notes where it was left for want of certainty."""

    def __init__(
        self, naming: Naming, fingerprint: Callable[[str], str], starts: Collection[str] = ()
    ) -> None:
        """`starts` stand in where the naming has none; without any, every run of words is tried."""
        self.naming, self.fingerprint = naming, fingerprint
        self.unconfirmed: dict[str, Place] = {}
        self._key_of = cache(lambda word: fingerprint(plain(word)))
        self._own = {*naming.keys, *naming.phrases}
        self._ambiguous, self._confirmed = set(naming.ambiguous), set(naming.confirmed)
        self._starts = set(naming.starts or (starts and {*starts, *self._own}))

    def is_id(self, stored: str) -> bool:
        """Whether that is an id or an address of theirs."""
        return self.fingerprint(stored) in self.naming.keys

    def is_typed_name(self, typed: str) -> bool:
        """Where only a person can be meant, a lone name that nobody else has is enough."""
        name = mention[1] if (mention := _MENTION.fullmatch(typed)) else typed
        return self.is_id(name) or self.fingerprint(" ".join(words_of(name))) in self._own

    def is_writer(self, name: str, *ids: str) -> bool:
        """`ids` are logins, Slack ids or addresses. Sharing one word of a name is not enough."""
        hits = (hit for text in (name, *ids) for hit in self.hits(text))
        return any(map(self.is_id, filter(None, ids))) or any(hit.is_certain for hit in hits)

    def without_name(self, text: str, ids_are_certain: bool = False) -> str:
        """All else stays as it is, character for character."""
        hits, kept, at = self.hits(text), [], 0
        for hit in hits:
            is_id = ids_are_certain and self.is_id(hit.text)
            if not (hit.is_certain or is_id or hit.key in self._confirmed):
                place = self._place(text, hit, hits)
                if place.key not in self._confirmed:
                    self.unconfirmed.setdefault(place.key, place)
                    continue
            kept += [text[at : hit.start], NAMELESS]
            at = hit.end
        return "".join([*kept, text[at:]])

    def hits(self, text: str) -> list[Hit]:
        """In order, and none overlaps another."""
        whole = list(self._addresses_and_mentions(text)) if "@" in text else []
        if self._starts and self._starts.isdisjoint(map(self._key_of, set(_WORD.findall(text)))):
            return sorted(hit for hit in whole if hit.is_certain)
        for hit in whole:
            text = f"{text[: hit.start]}{'#' * len(hit.text)}{text[hit.end :]}"
        for_words = text.replace(NAMELESS, "#" * len(NAMELESS))
        return sorted([*(hit for hit in whole if hit.is_certain), *self._names(for_words)])

    def _addresses_and_mentions(self, text: str) -> Iterator[Hit]:
        """Theirs; and as uncertain each other domain, which is nobody's name."""
        for found in _ADDRESS.finditer(text):
            spellings = (found[0], _TAG.sub("", found[0]))
            is_theirs = not self._own.isdisjoint(map(self.fingerprint, spellings))
            part = 0 if is_theirs else 1
            yield Hit(*found.span(part), found[part], "", is_theirs)
        for found in _MENTION.finditer(text):
            if self.is_typed_name(found[1]) and "@" not in found[0][2:]:
                yield Hit(*found.span(), found[0], "", True)

    def _names(self, text: str) -> Iterator[Hit]:
        words, at = list(_WORD.finditer(text)), 0
        while at < len(words):
            may_start = not self._starts or self._key_of(words[at][0]) in self._starts
            run = _run_from(text, words[at : at + LONGEST_NAME]) if may_start else []
            while run:
                key = self.fingerprint(" ".join(plain(word[0]) for word in run))
                if key in self.naming.others:
                    break
                if key in self._own or key in self._ambiguous:
                    yield self._hit(text, run[0].start(), run[-1].end(), key)
                    break
                run.pop()
            at += len(run) or 1

    def _hit(self, text: str, start: int, end: int, key: str) -> Hit:
        """A login is certain after an @, and where it is spelt as no word is."""
        name = text[start:end]
        has_at, is_odd = text[start - 1 : start] == "@", bool(re.search(r"[\d._+-]", name))
        is_login = self.fingerprint(f"@{name}") in self._own and (has_at or is_odd)
        is_certain = is_login or not (key in self._ambiguous or _reads_as_words(text, start, end))
        if not self.naming.starts and len(words_of(name)) == 1:  # as 0.1.0 and 0.2.0 stored it
            is_certain = is_odd or (key in self.naming.keys and plain(name) not in _EVERYDAY)
        return Hit(start - (has_at and is_certain), end, name, key, is_certain)

    def _place(self, text: str, hit: Hit, hits: Sequence[Hit]) -> Place:
        """Names are left out of the key, so that taking one away does not change it."""

        def words_between(start: int, end: int) -> tuple[str, ...]:
            part = text[start:end]
            for other in reversed([other for other in hits if start <= other.start < end]):
                part = part[: other.start - start] + NAMELESS + part[other.end - start :]
            return words_of(part)

        line_end = text.find("\n", hit.end)
        before = words_between(text.rfind("\n", 0, hit.start) + 1, hit.start)[-PLACE_WORDS:]
        after = words_between(hit.end, len(text) if line_end < 0 else line_end)[:PLACE_WORDS]
        key = self.fingerprint(" ".join([*before, f"<{hit.key}>", *after]))
        return Place(key, hit.text, hit.key, excerpt(text, hit.start, hit.end))


def naming_of(
    keys: Collection[str],
    names: Collection[str],
    others: Collection[str],
    fingerprint: Callable[[str], str],
    addresses: Collection[str] = (),
) -> Naming:
    """One word can always mean something else, and so can a name that someone else has too."""
    names, others = _spellings(names), _spellings(others)
    theirs = {words_of(name) for name in others}
    taken = {word for name in theirs for word in name}
    full = {words_of(name)[:LONGEST_NAME] for name in names if _is_full_name(name)} - {()}
    logins = {name for name in names if not _is_full_name(name)}
    alone = {words_of(login)[:LONGEST_NAME] for login in logins} - {()}
    parts = {part for name in full for part in _parts_of(name)}
    handles = {
        (handle,)
        for handle in _handles(names) - _handles(others) - taken
        if len(handle) >= SHORTEST_HANDLE
    }
    own = (
        ((full | alone) - theirs)
        | handles
        | {part for part in parts - theirs if taken.isdisjoint(part)}
    )
    ambiguous = (full | alone | parts) - (full - theirs) - handles
    own_words = {word for name in own | ambiguous for word in name}
    longer = {name for name in theirs - ambiguous if len(name) > 1 and own_words & set(name)}
    mentions = [f"@{login}" for login in set(map(fold, logins)) - set(map(fold, others))]

    def keys_of(phrases: Collection[tuple[str, ...]], *more: str) -> list[str]:
        return sorted(set(map(fingerprint, [*map(" ".join, phrases), *more])))

    return Naming(
        keys=sorted(set(keys)),
        phrases=keys_of(own, *mentions, *addresses),
        others=keys_of(longer),
        ambiguous=keys_of(ambiguous),
        starts=keys_of({name[:1] for name in own | ambiguous | longer}),
    )


def may_name_one_of(names: Collection[str], text: str) -> bool:
    """Errs towards yes, but an everyday word counts only with a capital or an @."""
    finder = NameFinder(naming_of([], names, [], fold), fold)
    return any(
        hit.is_certain or hit.text not in _EVERYDAY or text[: hit.start].endswith("@")
        for hit in finder.hits(text)
    )


def excerpt(text: str, start: int, end: int) -> str:
    """That part of a text with what is around it, on one line."""
    first, last = max(0, start - SHOWN_CHARACTERS), end + SHOWN_CHARACTERS
    before = re.sub(r"^\S*\s", "…", text[first:start]) if first else text[:start]
    after = re.sub(r"\s\S*$", "…", text[end:last]) if last < len(text) else text[end:]
    return " ".join(f"{before}{text[start:end]}{after}".split())


def excerpt_of_erased(text: str) -> str:
    at = text.index(NAMELESS)
    return excerpt(text, at, at + len(NAMELESS))


def plain(text: str) -> str:
    folded = fold(text)
    return folded if folded.isascii() else folded.translate(_PLAIN)


def words_of(name: str) -> tuple[str, ...]:
    return tuple(map(plain, _WORD.findall(name)))


def _run_from(text: str, words: list[re.Match[str]]) -> list[re.Match[str]]:
    """The first of the words, and those that could go on with it as one name."""
    for at in range(1, len(words)):
        gap = text[words[at - 1].end() : words[at].start()]
        after_initial = len(words[at - 1][0]) == 1 and gap == ". "
        if not (after_initial or _JOINT.fullmatch(gap)):
            return words[:at]
    return words


def _reads_as_words(text: str, start: int, end: int) -> bool:
    """A full name can come about by chance: “on 31 Jan Jenkins failed”, “it will mark them”."""
    first, *rest = text[start:end].split()
    if not rest:
        return False
    is_prose = _EVERYDAY.issuperset([first.lower(), *rest])
    return is_prose or bool(_DATE.search(text, max(0, start - 10), start + len(first)))


def _parts_of(name: tuple[str, ...]) -> set[tuple[str, ...]]:
    """Nothing parts the family name from the given one in 山田太郎, so both ends are taken."""
    if re.match(f"[{_UNSPACED}]", unicodedata.normalize("NFC", name[0])):
        return {name[:2], name[-2:]}
    return {(word,) for word in name if len(word) >= SHORTEST_PART}


def _is_full_name(name: str) -> bool:
    is_spaced = " " in name.strip() and len(words_of(name)) > 1
    return is_spaced or len(re.findall(f"[{_UNSPACED}]", name)) > 2


def _spellings(names: Collection[str]) -> set[str]:
    """“Ivan Petrov (Иван Петров)” is two names."""
    names = {
        *names,
        *(part for name in names for part in re.split(r" \(|\)$", name) if " " in part),
    }
    composed = (unicodedata.normalize("NFC", name).lower() for name in names)
    return {*names, *(name.translate(_SPELT_OUT) for name in composed)}


def _handles(names: Collection[str]) -> set[str]:
    return {handle for name in names for handle in handles_for(plain(name))}


class Erased:
    """`names` are those that the history still has for them."""

    def __init__(
        self,
        namings: Sequence[Naming],
        fingerprint: Callable[[str], str],
        names: Iterable[str] = (),
    ) -> None:
        firsts = [fingerprint(word) for name in names for word in words_of(name)[:1]]
        self._finders = [NameFinder(naming, fingerprint, firsts) for naming in namings]

    def include(self, name: str, *ids: str) -> bool:
        """Whether a writer is one of them, by name or by a login, Slack id or address."""
        return any(finder.is_writer(name, *ids) for finder in self._finders)

    def taken_from(self, text: str) -> str:
        for finder in self._finders:
            text = finder.without_name(text)
        return text
