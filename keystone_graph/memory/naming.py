"""Whether a free text names a person, told from fingerprints alone.

So the same test serves when someone is erased, and later on a backup from before that.
"""

import json
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from keystone_graph.base.text import fold, handles_for

LONGEST_NAME = 6  # in words
SHORTEST_PART = 2
SHORTEST_HANDLE = 8  # a shorter one is too often a word: Sam Park would be “spark”

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # each such character counts as a word
_WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[\u0300-\u036f])+")
_ADDRESS = re.compile(r"(?<![\w.+%-])([\w.+%-]+)@[\w-]+(?:\.[\w-]+)*")
_TAG = re.compile(r"\+[^@]*")
# Letters with no accent to drop, as they are typed on a keyboard that lacks them.
_PLAIN = str.maketrans(
    {"ł": "l", "ø": "o", "đ": "d", "ð": "d", "\u0131": "i", "æ": "ae", "œ": "oe", "þ": "th"}
)
_SPELT_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
# Names that are everyday words too. Alone, they count only with a capital or after an @.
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
    keys: list[str]  # of their ids and addresses; these also keep them out of a sync
    phrases: list[str] = field(default_factory=list)  # of the words by which a text may name them
    others: list[str] = field(default_factory=list)  # of others' names that contain such words

    def is_in(self, value: object, fingerprint: Callable[[str], str]) -> bool:
        """`value` is a text, a list of them, or JSON that holds some."""
        return any(self._is_in_text(text, fingerprint) for text in _texts(value))

    def _is_in_text(self, text: str, fingerprint: Callable[[str], str]) -> bool:
        addresses = [found[0] for found in _ADDRESS.finditer(text)]
        addresses += [_TAG.sub("", address) for address in addresses]
        if any(key in self.keys or key in self.phrases for key in map(fingerprint, addresses)):
            return True
        text = _ADDRESS.sub(r"\1", text)  # a domain is nobody's name
        found = list(_WORD.finditer(text))
        words, at = [plain(word[0]) for word in found], 0
        while at < len(words):
            marked = found[at][0][0].isupper() or text[found[at].start() - 1 :][:1] == "@"
            for length in range(min(LONGEST_NAME, len(words) - at), 0, -1):
                key = fingerprint(" ".join(words[at : at + length]))
                if key in self.others:
                    break
                everyday = length == 1 and words[at] in _EVERYDAY and not marked
                if (key in self.phrases or key in self.keys) and not everyday:
                    return True
            at += length
        return False


def naming_of(
    keys: Collection[str],
    names: Collection[str],
    others: Collection[str],
    fingerprint: Callable[[str], str],
    addresses: Collection[str] = (),
) -> Naming:
    """A first or last name alone means them only if nobody else has it."""
    names, others = _spellings(names), _spellings(others)
    theirs = {_words(name) for name in others}
    taken = {word for name in theirs for word in name}
    phrases = {_words(name)[:LONGEST_NAME] for name in names} - theirs - {()}
    full_names = [_words(name) for name in names if " " in name.strip()]
    parts = {word for name in full_names for word in (*name[:1], *name[-1:])} - taken
    phrases |= {(word,) for word in parts if len(word) >= SHORTEST_PART}
    handles = _handles(names) - _handles(others) - taken
    phrases |= {(handle,) for handle in handles if len(handle) >= SHORTEST_HANDLE}
    own_words = {word for phrase in phrases for word in phrase}
    longer = {name for name in theirs if len(name) > 1 and own_words.intersection(name)}
    return Naming(
        sorted(keys),
        sorted(map(fingerprint, [*map(" ".join, phrases), *addresses])),
        sorted(fingerprint(" ".join(name)) for name in longer),
    )


def plain(text: str) -> str:
    folded = fold(text)
    return folded if folded.isascii() else folded.translate(_PLAIN)


def _spellings(names: Collection[str]) -> set[str]:
    composed = (unicodedata.normalize("NFC", name).lower() for name in names)
    return {*names, *(name.translate(_SPELT_OUT) for name in composed)}


def _handles(names: Collection[str]) -> set[str]:
    return {handle for name in names for handle in handles_for(plain(name))}


def _words(name: str) -> tuple[str, ...]:
    return tuple(map(plain, _WORD.findall(name)))


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str) and value.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _texts(item)
    elif isinstance(value, str):
        yield value
