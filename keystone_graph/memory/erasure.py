"""People who asked to be left out. Only fingerprints of their names and addresses are kept."""

from collections.abc import Callable
from dataclasses import asdict, replace

from keystone_graph.base.errors import KeystoneError
from keystone_graph.db.database import Graph
from keystone_graph.db.query import Query
from keystone_graph.memory.naming import Erased, NameFinder, Naming, plain
from keystone_graph.memory.org import Org, fingerprinter_of
from keystone_graph.memory.store import seal
from keystone_graph.memory.unnaming import Change, Node, Unnaming

MOST_ATTEMPTS = 10

ERASED = Query(
    "erased",
    "The fingerprints of each erased person.",
    "MATCH (e:Erased) RETURN properties(e) AS naming ORDER BY e.keys",
)
RECORD_ERASURE = Query(
    "record_erasure",
    "Stores a person's fingerprints, in place of an earlier record of the same erasure.",
    """
    OPTIONAL MATCH (old:Erased) WHERE all(key IN old.keys WHERE key IN $naming.keys)
    DELETE old
    WITH count(old) AS replaced
    CREATE (e:Erased) SET e = $naming
    """,
)
RECORDS = Query(
    "records",
    "Every node of memory; in one row, so never cut off.",
    "MATCH (n) RETURN collect([id(n), labels(n)[0], properties(n)]) AS records",
)

ERASE = Query(
    "erase",
    "Deletes some records and rewrites others, if none of them has changed since it was read.",
    """
    MATCH (n) WITH n, $changes[string.join(['n', toString(id(n))])] AS change
    WHERE change IS NOT NULL AND size(keys(n)) = change.size
      AND all(name IN keys(change.seen) WHERE n[name] = change.seen[name])
    WITH collect([n, change.after]) AS found WHERE size(found) = $count
    UNWIND found AS pair WITH pair[0] AS n, pair[1] AS after
    FOREACH (_ IN CASE WHEN after IS NULL THEN [] ELSE [1] END | SET n = after)
    WITH collect(CASE WHEN after IS NULL THEN n END) AS gone, count(n) AS done WHERE done > 0
    FOREACH (n IN gone | DETACH DELETE n)
    RETURN done
    """,
)


def erased_keys(org: Org) -> frozenset[str]:
    return frozenset(key for naming in erasures(org.memory) for key in naming.keys)


def erasures(memory: Graph) -> list[Naming]:
    return [Naming(**row["naming"]) for row in memory.read(ERASED)]


def survey(
    memory: Graph, naming: Naming, fingerprint: Callable[[str], str]
) -> tuple[NameFinder, list[Change]]:
    """What an erasure would change. The finder also knows the Slack users linked to the person."""
    nodes = [Node(*record) for row in memory.read(RECORDS) for record in row["records"]]
    is_id = NameFinder(naming, fingerprint).is_id
    users = {
        fingerprint(plain(node.fields["user"]))
        for node in nodes
        if node.label in ("Link", "Said") and is_id(node.fields.get("person") or "")
    }
    starts = naming.starts and sorted({*naming.starts, *users})
    naming = replace(naming, keys=sorted({*naming.keys, *users}), starts=starts)
    finder = NameFinder(naming, fingerprint)
    return finder, list(Unnaming(nodes, finder).changes())


def erase_from(
    memory: Graph, naming: Naming, fingerprint: Callable[[str], str] | None = None
) -> Naming:
    """Can be repeated. Gives the naming as stored.

    `fingerprint` is the one that made `naming`, if not this memory's.
    """
    fingerprint = fingerprint or fingerprinter_of(memory)
    finder, _ = survey(memory, naming, fingerprint)
    memory.write(RECORD_ERASURE, naming=asdict(finder.naming))
    for _attempt in range(MOST_ATTEMPTS):
        _, changes = survey(memory, finder.naming, fingerprint)
        if not changes or memory.write(
            ERASE,
            changes={f"n{change.node.id}": _stored(change) for change in changes},
            count=len(changes),
        ):
            return finder.naming
    raise KeystoneError("Memory kept changing during the erasure. Run the same command again.")


def _stored(change: Change) -> dict[str, object]:
    """A float is not compared, since the server sends it rounded."""
    held, after = change.node.properties, change.after
    seen = {name: value for name, value in held.items() if not _has_float(value)}
    if after and (stored := change.node.stored):
        after = seal(stored.label, after, stored).node(held["written"])
    return {"size": len(held), "seen": seen, "after": after}


def _has_float(value: object) -> bool:
    return any(map(_has_float, value)) if isinstance(value, list) else isinstance(value, float)


def erased_from(org: Org) -> Erased:
    """For text that comes from outside the graph."""
    return Erased(erasures(org.memory), org.fingerprinter())
