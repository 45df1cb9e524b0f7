"""Finds the addresses that stand for a role or a machine, and so for no one person."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from difflib import SequenceMatcher
from itertools import combinations

from keystone_graph.base.names import name_key, words_of
from keystone_graph.base.text import fold, handles_for
from keystone_graph.ingest.git.message import Signature

_NOBODYS = re.compile(
    r"[^@]*|(?:no-?reply|none|nobody|unknown|root|you|user|email|git|dev|team|info|admin)@.*"
    r"|.*@(?:localhost.*|.*\(none\))?"
)
_ROLE = re.compile(
    r"(?:.*[._+-])?(?:support|help(?:desk)?|contact|hello|office|sales|security|service|it|qa|ci"
    r"|eng(?:ineering)?|dev(?:s|el|ops|elopers?|elopment)?|ops|infra|platform|backend|frontend|tech"
    r"|team|staff|maintainers?|opensource|oss|builds?|releases?|deploy|pair(?:ing)?|mob|shared|test"
    r"|interns?|contractors?|webmaster|administrator|ubuntu|ec2-user|vagrant|github|gitlab|docs"
    r"|(?:do-?)?not?-?reply|info|admin)(?:\+.*)?@.*"
)
_ALSO_ON_OWN_DOMAINS = ("contact@", "hello@", "github@", "gitlab@", "oss@")
MISSPELT = 0.92  # how alike two spellings of one name are


def personal_addresses(signatures: Iterable[Signature]) -> dict[Signature, list[str]]:
    """For each signature, those of its addresses that tell who it is."""
    return _unshared(signatures, _is_shared)


def possible_addresses(signatures: Iterable[Signature]) -> dict[Signature, list[str]]:
    """Also those that look shared only by who used them, which one stray commit can cause."""
    return _unshared(signatures, lambda *use: bool(_ROLE.fullmatch(use[0])) and _is_shared(*use))


def _unshared(
    signatures: Iterable[Signature], is_shared: Callable[[str, set[str], dict[str, set[str]]], bool]
) -> dict[Signature, list[str]]:
    written = {
        one: [
            said for said in map(fold, (one.email, *one.formerly)) if not _NOBODYS.fullmatch(said)
        ]
        for one in signatures
    }
    names: dict[str, set[str]] = defaultdict(set)
    addresses: dict[str, set[str]] = defaultdict(set)
    for one, used in written.items():
        if name := name_key(one.name) or fold(one.name):
            addresses[name].update(used)
            for address in used:
                names[address].add(name)
    shared = {
        address
        for address, users in names.items()
        if len(users) > 1 and is_shared(address, users, addresses)
    }
    return {one: [said for said in used if said not in shared] for one, used in written.items()}


def _is_shared(address: str, users: set[str], addresses: dict[str, set[str]]) -> bool:
    if _ROLE.fullmatch(address):
        if address.startswith(_ALSO_ON_OWN_DOMAINS):
            users = {name for name in users if " " in name}
        return not all(is_form_of(*pair) for pair in combinations(users, 2))
    # Elsewhere a second name is mostly a nickname or another script, unless each has a home apart.
    return any(
        words_of(one).isdisjoint(words_of(other))
        and one.isascii() == other.isascii()
        and _has_own(one, addresses[one] - addresses[other])
        and _has_own(other, addresses[other] - addresses[one])
        for one, other in combinations([name for name in users if " " in name], 2)
    )


def is_form_of(one: str, other: str) -> bool:
    short, full = sorted((one, other), key=len)
    return (
        words_of(short) <= words_of(full)
        or short in handles_for(full)
        or SequenceMatcher(None, short, full).ratio() >= MISSPELT
    )


def _has_own(name: str, addresses: set[str]) -> bool:
    return any(word in address for word in words_of(name) if len(word) > 1 for address in addresses)
