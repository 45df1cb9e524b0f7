"""Erases a person on request: from memory now, and from every later build."""

from collections.abc import Callable
from dataclasses import replace

from keystone_graph.analysis.directory import ADDRESS_KEYS, Person
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.analysis.text_index import discard_index
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.text import fold
from keystone_graph.db.database import LONG_QUERY_SECONDS
from keystone_graph.ingest.builder.shared_addresses import personal_addresses
from keystone_graph.ingest.repos.cache import load_repo_cache
from keystone_graph.ingest.sync import sync
from keystone_graph.memory.erasure import erase_from, erasures
from keystone_graph.memory.naming import Naming, naming_of


def naming_for(snapshot: Snapshot, person: Person) -> Naming:
    own, fingerprint = snapshot.directory.own_names(person), snapshot.org.fingerprinter()
    rows = snapshot.facts.read(ADDRESS_KEYS, person=person.id)  # none for a newcomer
    people = (other for other in snapshot.directory.people.values() if other is not person)
    others = [name for other in people for name in (*other.known_as, other.name)]
    full_names = {fold(name) for name in (*own, person.name) if " " in name} - {*map(fold, others)}
    naming = naming_of(
        [*map(fingerprint, own), *(key for row in rows for key in row["keys"])],
        [*own, person.name],
        others,
        fingerprint,
        _addresses_under(full_names, person, snapshot),
    )
    for begun in erasures(snapshot.org.memory):
        if fingerprint(person.id) in begun.keys:  # their links, and so their Slack ids, are gone
            keys, starts = {*naming.keys, *begun.keys}, {*naming.starts, *begun.starts}
            return replace(
                naming, keys=sorted(keys), starts=sorted(starts), confirmed=begun.confirmed
            )
    return naming


def erase_person(snapshot: Snapshot, naming: Naming, last: Callable[[], None]) -> None:
    """Can be repeated. `last` erases what lies elsewhere in the database, before its files are."""
    org = snapshot.org
    memory = org.database.graph(org.memory.name, LONG_QUERY_SECONDS)
    naming = erase_from(memory, naming)
    try:
        sync(org, as_of=snapshot.build.pinned)
    except KeystoneError as error:
        raise KeystoneError(
            f"{error}\nWhat memory held of them is erased, but they are still in the graph. "
            "Once that is fixed, run the same command again."
        ) from None
    finally:
        erase_from(memory, naming)  # what was asked about them while the graph still had them
        last()
        rewritten = org.database.rewrite_files()
        discard_index(org)
    if not rewritten:
        raise KeystoneError(
            "They are erased, but the database did not rewrite its files, which still hold the "
            "text. Check its disk, then run the same command again."
        )


def _addresses_under(names: set[str], person: Person, snapshot: Snapshot) -> set[str]:
    """The graph lacks an address that is on merges alone, as a forge's own often is."""
    folders = (snapshot.org.folder / repo.key for repo in snapshot.directory.repos.values())
    caches = filter(None, map(load_repo_cache, folders))
    used = personal_addresses({one.author for cache in caches for one in cache.commits().values()})
    found = {address for one in used if fold(one.name) in names for address in used[one]}
    # A stray commit may have their name with a colleague's address.
    holder, fingerprint = snapshot.directory.with_address, snapshot.org.fingerprinter()
    return {address for address in found if holder(fingerprint(address)) in (None, person)}
