"""Which Slack user is which person in the history."""

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Literal

from keystone_graph.db.lease import Lease
from keystone_graph.db.query import Query
from keystone_graph.memory.org import Org
from keystone_graph.memory.person_ids import PersonId
from keystone_graph.memory.store import Store, Table

WAIT_SECONDS = 30
_STRONGEST_FIRST = ("settings", "chosen", "address")

ADDRESS_KEYS = Query(
    "address_keys",
    "The fingerprints, among those given, that belong to exactly one person.",
    """
    MATCH (p:Person) UNWIND p.keys AS key
    WITH key, collect(p.id) AS people WHERE size(people) = 1 AND key IN $keys
    RETURN key, people[0] AS person
    """,
)


@dataclass(frozen=True)
class UserLink:
    user: str
    person: PersonId | None  # None once they have unlinked, which stops matching by address too
    how: Literal["settings", "chosen", "address"]


LINKS = Table("Link", UserLink)


def all_links(store: Store, *users: str) -> list[UserLink]:
    """The strongest first."""
    links = store.all(LINKS, *users)
    return sorted(links, key=lambda link: (_STRONGEST_FIRST.index(link.how), link.user))


def linked_people(store: Store) -> dict[str, str | None]:
    """By user, as their strongest link has it."""
    return {link.user: link.person for link in reversed(all_links(store))}


def link_of(store: Store, user: str) -> UserLink | None:
    return next(iter(all_links(store, user)), None)


def link_to(store: Store, person: str) -> UserLink | None:
    return next((link for link in all_links(store) if link.person == person), None)


def choose_link(store: Store, user: str, person: str | None, *, force: bool = False) -> bool:
    """With no person, it unlinks. False if they are someone else's, and so nothing changed.

    The caller holds `links_lock`.
    """
    with store.transaction():
        olds = [
            old for old in all_links(store) if old.user == user or (person and old.person == person)
        ]
        if not force and any(old.user != user for old in olds):
            return False
        store.delete(LINKS, *olds)
        store.put(LINKS, UserLink(user, person, "chosen"))
    return True


def links_lock(org: Org) -> AbstractContextManager[object]:
    """Two users' links are two records, so only this keeps both from taking one person."""
    return Lease(org.database, f"links:{org.name}").held(WAIT_SECONDS)


def people_by_key(org: Org, fingerprints: Collection[str]) -> dict[str, str]:
    return {row["key"]: row["person"] for row in org.facts.read(ADDRESS_KEYS, keys=fingerprints)}


def remember_matches(store: Store, matches: Sequence[UserLink]) -> None:
    """The settings overrule what people chose, and that overrules a matching address."""
    stored = all_links(store)
    stronger = [one for one in stored if one.how == "chosen"]
    stronger += [match for match in matches if match.how == "settings"]
    users = {one.user for one in stronger}
    people = {one.person for one in stronger if one.person}
    kept = {
        match
        for match in matches
        if match.how == "settings" or not (match.user in users or match.person in people)
    }
    matched = {link for link in stored if link.how != "chosen"}
    with store.transaction():
        store.delete(LINKS, *matched - kept)
        store.put(LINKS, *kept - matched)
