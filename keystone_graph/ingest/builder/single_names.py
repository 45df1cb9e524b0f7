"""Decides when two who sign with the same single word are one person. There are many Alexes."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from keystone_graph.base.names import SHORTEST_HANDLE, is_full_name, name_key, squash, words_of
from keystone_graph.base.text import handles_for
from keystone_graph.ingest.builder.usage import Record
from keystone_graph.ingest.git.message import Signature

SHORTEST_RARE = 4
MANY_GIVEN_NAMES = 100  # a word that is none of so many is a rare name, or no name
MOST_BEARERS = 30  # of a word whose bearers are compared in pairs

_ANYONES = {"me", "hi", "mail", "email", "hello", "contact", "github", "code", "work"}  # mailboxes
_NO_GIVEN_NAME = re.compile(r"[\d_.]|[a-z][A-Z]|[A-Z]{2}[a-z]")


@dataclass(eq=False)
class Bearer:
    """One person, as far as firmer evidence goes."""

    signature: Signature  # any of theirs
    names: set[str]
    logins: set[str]
    addresses: set[str]
    record: Record

    @cached_property
    def keys(self) -> set[str]:
        return {*map(name_key, self.names)} - {""}

    @cached_property
    def mailboxes(self) -> set[str]:
        own = (one for one in self.addresses if "@users.noreply." not in one)
        return {squash(re.split("[+@]", one)[0]) for one in own}

    @cached_property
    def handles(self) -> set[str]:
        made = {handle for name in self.keys for handle in handles_for(name)}
        return {*map(squash, self.logins), *self.mailboxes, *made}

    @cached_property
    def domains(self) -> set[str]:
        return {squash(one.rpartition("@")[2].partition(".")[0]) for one in self.addresses}


def same_by_one_word(people: Sequence[Bearer]) -> Iterator[list[Signature]]:
    """Those whom it leaves apart are asked about in `setup`."""
    bearers, given = defaultdict(list), defaultdict(set)
    for person in people:
        for key in person.keys | person.logins:
            if is_full_name(key):
                given[key.split()[0]].add(person)
            else:
                bearers[key].append(person)
    for word, sharing in sorted(bearers.items()):
        if len(sharing) < 2:
            continue
        is_unusual = len(word) >= SHORTEST_RARE and word not in given
        is_rare = is_unusual and len(given) >= MANY_GIVEN_NAMES
        if is_unusual and _is_handle(word, sharing, is_rare):
            yield [one.signature for one in sharing]
        elif len(sharing) <= MOST_BEARERS:
            just_two = len(given.get(word, set()).union(sharing)) == 2
            for one, other in combinations(sharing, 2):
                if (
                    (is_rare and just_two and not one.record.overlaps(other.record))
                    or _are_one(word, one, other, just_two)
                    or _are_one(word, other, one, just_two)
                ):
                    yield [one.signature, other.signature]


def _is_handle(word: str, sharing: Sequence[Bearer], is_rare: bool) -> bool:
    """Like `h2zero`, `RoboMagus`, or `alee`, `leeann` and `annl` for Ann Lee."""
    written = [name for one in sharing for name in one.names if name_key(name) == word]
    is_login = len(word) > SHORTEST_RARE and any(word in one.logins for one in sharing)
    typed = (one.names for one in sharing if word not in one.logins)
    if is_rare + is_login + all(word in names for names in typed) > 1:
        return True  # two of: it is rare, it is a login, and it is typed in lower case
    full = (key for one in sharing for key in one.keys if " " in key)
    return any(map(_NO_GIVEN_NAME.search, [word, *written])) or any(
        word in handles_for(name)
        or all(part in word for part in words_of(name))
        or (squash(name).startswith(word) and len(word) > name.index(" "))
        for name in full
    )


def _are_one(word: str, one: Bearer, other: Bearer, just_two: bool) -> bool:
    """`just_two` if nobody else in the history is called so."""
    if not one.addresses and one.keys | one.logins == {word}:  # as a review trailer names them
        return just_two or word in other.logins or (word in one.logins and word in other.mailboxes)
    if _share_a_handle(squash(word), one, other):
        return True
    is_all_they_have = one.keys == {word} and one.mailboxes <= {squash(word)}
    return (
        just_two
        and word in other.logins
        and is_all_they_have
        and not one.record.overlaps(other.record)
    )


def _share_a_handle(word: str, one: Bearer, other: Bearer) -> bool:
    """Their logins and addresses have more in common than the word itself."""
    if any(word in domain for domain in one.domains & other.domains if len(word) >= SHORTEST_RARE):
        return True  # a domain of their own
    theirs = other.handles | other.domains
    return any(
        handle in other.handles
        or (len(handle) >= SHORTEST_HANDLE and any(handle in longer for longer in theirs))
        for handle in {*map(squash, one.logins), *one.mailboxes} - _ANYONES
        if len(handle.replace(word, "", 1)) > 1
    )
