"""Erases a person on request: from memory now, and from every later build."""

from keystone_graph.analysis.directory import ADDRESS_KEYS, Person
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.text import fold
from keystone_graph.db.database import LONG_QUERY_SECONDS
from keystone_graph.ingest.builder.shared_addresses import personal_addresses
from keystone_graph.ingest.repos.cache import load_repo_cache
from keystone_graph.ingest.sync import sync
from keystone_graph.memory.erasure import erase_from
from keystone_graph.memory.links import link_to
from keystone_graph.memory.naming import naming_of


def erase_person(snapshot: Snapshot, person: Person) -> None:
    org = snapshot.org
    own = snapshot.directory.own_names(person)
    (row,) = snapshot.facts.read(ADDRESS_KEYS, person=person.id)
    fingerprint, link = org.fingerprinter(), link_to(org, own)
    people = (one for one in snapshot.directory.people.values() if one is not person)
    others = [name for one in people for name in (*one.known_as, one.name)]
    full_names = {fold(name) for name in (*own, person.name) if " " in name} - {*map(fold, others)}
    naming = naming_of(
        [*map(fingerprint, own), *row["keys"]],
        [*own, person.name, *([link.user] if link else [])],
        others,
        fingerprint,
        _addresses_under(full_names, snapshot),
    )
    erase_from(org.database.graph(org.memory.name, LONG_QUERY_SECONDS), own, naming)
    try:
        sync(org, as_of=snapshot.build.pinned)
    except KeystoneError as error:
        raise KeystoneError(
            f"{error}\nWhat memory held of {person.name} is erased, but they are still in the "
            "graph. Once that is fixed, erase them again."
        ) from None
    finally:
        rewritten = org.database.rewrite_files()
    if not rewritten:
        raise KeystoneError(
            f"{person.name} is erased, but the database did not rewrite its files, which still "
            "hold the text. Check its disk, then send it BGREWRITEAOF."
        )


def _addresses_under(names: set[str], snapshot: Snapshot) -> set[str]:
    """The graph lacks an address that is on merges alone, as a forge's own often is."""
    folders = (snapshot.org.folder / repo.key for repo in snapshot.directory.repos.values())
    caches = filter(None, map(load_repo_cache, folders))
    used = personal_addresses({one.author for cache in caches for one in cache.commits().values()})
    return {address for one in used if fold(one.name) in names for address in used[one]}
