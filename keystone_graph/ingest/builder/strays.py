"""Finds the signatures that mix two people's names, addresses or logins.

One change by "Ann Lee <bo@x>" says that Ann is Bo. The hundreds that each signed alone say not.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import combinations, product

from keystone_graph.base.names import first_and_last, is_full_name, name_key, squash, words_of
from keystone_graph.base.text import fold
from keystone_graph.ingest.builder.shared_addresses import is_form_of, possible_addresses
from keystone_graph.ingest.builder.usage import CHANGEOVER, Record
from keystone_graph.ingest.git.message import Signature

# How many changes each side needs to outweigh one that links them. A second full name is seldom
# the same person's, and a nickname often is.
AGAINST_A_NAME, AGAINST_A_NICKNAME = 2, 8
SHORTEST_WORD = 3


@dataclass(eq=False)
class _Side:
    """Signatures that are taken for one person's, the most used first."""

    signatures: list[Signature]
    record: Record
    names: set[str]  # with logins
    logins: set[str]
    parts: list[str] = field(default_factory=list)  # which it was the first to use


def outweighs(one: Record, other: Record, link: int, unrelated: bool = False) -> bool:
    """A link that recurs soon stops being a slip, unless it is between plainly different people."""
    needed = AGAINST_A_NAME * link if unrelated else AGAINST_A_NICKNAME * link**2
    return min(one.changes, other.changes) >= needed


def find_strays(
    records: Mapping[Signature, Record], logins: Mapping[Signature, str]
) -> dict[Signature, Signature]:
    """Each stray, with a signature of the person whom most of its parts name, or else its name."""
    addresses = possible_addresses(records)
    owners: dict[str, _Side] = {}
    strays = {}

    def firmness(one: Signature) -> tuple[int, bool, Signature]:
        return -records[one].changes, not _spells(one.email, words_of(name_key(one.name))), one

    for one in sorted(records, key=firmness):
        name, login = first_and_last(name_key(one.name)), fold(logins[one])
        is_firm = is_full_name(name) or not (addresses[one] or login)
        firm = [part for part in (name * is_firm, *addresses[one], login) if part]
        named = [owners[part] for part in firm if part in owners]
        # Many are called Alex, so that word joins nothing, and speaks only for who goes by it.
        if name in owners and not is_firm and _goes_by(owners[name], name):
            named.append(owners[name])
        votes = Counter(named)
        if any(_are_two(*pair, one, records[one]) for pair in combinations(votes, 2)):
            if not one.login and login in owners and not owners.keys().isdisjoint(addresses[one]):
                votes[owners[login]] -= 1  # a noreply address and its login are one voice
            strays[one] = max(votes, key=votes.__getitem__).signatures[0]
            continue
        own = _Side([one], records[one], {name, login} - {""}, {login} - {""})
        own.parts = [part for part in (name, *firm) if part and owners.setdefault(part, own) is own]
        kept, *others = sorted(
            dict.fromkeys([*(owners[part] for part in firm), own]),
            key=lambda side: -side.record.changes,
        )
        for other in others:
            kept.signatures += other.signatures
            kept.record = Record.of([kept.record, other.record])
            kept.names |= other.names
            kept.logins |= other.logins
            kept.parts += other.parts
            owners.update(dict.fromkeys(other.parts, kept))
    return strays


def _goes_by(side: _Side, word: str) -> bool:
    return word in side.logins or word == name_key(side.signatures[0].name)


def _are_two(one: _Side, other: _Side, link: Signature, use: Record) -> bool:
    changes = use.changes
    if not outweighs(one.record, other.record, changes, unrelated=True):
        return False
    if link.formerly and link.formerly[0] != link.name:
        return False  # .mailmap gave it that name
    name = name_key(link.name)
    rest = one if first_and_last(name) in other.names else other
    if name and not is_full_name(name) and any(is_form_of(name, known) for known in rest.names):
        return False
    if one.logins and other.logins and one.logins.isdisjoint(other.logins):
        return True
    if _is_alike(one, other) or _is_alike(other, one):
        return False
    address = fold(link.email)
    if (
        any(fold(used.email) == address for used in rest.signatures)
        and _spells(address, words_of(name) - _words(rest.names))
        and not _is_spelt(rest, address)
    ):
        return False  # the other side's address is that name's after all
    if (_words(one.names) | _mailboxes(one)) & (_words(other.names) | _mailboxes(other)):
        # Whoever changes both name and address keeps a part of them, and mixes them as they do.
        is_renamed = _is_changeover(one.record, other.record, use)
        firsts = (
            {name.split()[0] for name in it.names if is_full_name(name)} for it in (one, other)
        )
        are_kin = _differ(*firsts) and one.record.overlaps(other.record)
        return not is_renamed and outweighs(one.record, other.record, changes, unrelated=are_kin)
    both_named = all(any(map(is_full_name, side.names)) for side in (one, other))
    return outweighs(one.record, other.record, changes, unrelated=both_named)


def _differ(first_names: set[str], others: set[str]) -> bool:
    """By their initials, since Rob may be Robert."""
    return bool(first_names and others) and {one[0] for one in first_names}.isdisjoint(
        one[0] for one in others
    )


def _is_changeover(one: Record, other: Record, link: Record) -> bool:
    old, new = sorted((one, other), key=lambda record: record.first)
    is_between = old.last - CHANGEOVER <= link.last and link.first <= new.first + CHANGEOVER
    return is_between and not old.overlaps(new)


def _is_alike(one: _Side, other: _Side) -> bool:
    """A login that only ever reviews needs no more than to hold a part of the name."""
    handles = (name for name in one.names if not is_full_name(name))
    if not _mailboxes(one) and any(_is_spelt(other, handle) for handle in handles):
        return True
    return any(is_form_of(*pair) for pair in product(_telling(one), _telling(other)))


def _telling(side: _Side) -> set[str]:
    """Without a first name that stands for a full one."""
    firsts = {name.split()[0] for name in side.names if " " in name}
    return side.names - firsts


def _words(names: Iterable[str]) -> set[str]:
    return {word for name in names for word in words_of(name) if len(word) >= SHORTEST_WORD}


def _mailboxes(side: _Side) -> set[str]:
    return {squash(one.email.partition("@")[0]) for one in side.signatures} - {""}


def _is_spelt(side: _Side, address: str) -> bool:
    return _spells(address, _words(filter(is_full_name, side.names)))


def _spells(address: str, words: Iterable[str]) -> bool:
    mailbox = squash(address.partition("@")[0])
    return any(word in mailbox for word in words if len(word) >= SHORTEST_WORD)
