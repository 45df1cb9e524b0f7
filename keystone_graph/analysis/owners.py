"""Holds what CODEOWNERS declares against who really knows a module."""

from collections.abc import Iterable

from keystone_graph.analysis.directory import Module
from keystone_graph.analysis.knowledge import known_pairs
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.text import fold

ALMOST_NOTHING = 0.02


def absent_owners(snapshot: Snapshot, modules: Iterable[Module]) -> dict[str, list[str]]:
    """By module, the declared owners who are inactive or hold almost nothing.

    Teams are left out, and so are logins that match nobody: history cannot speak for them.
    Nor can it for an account that only cuts releases, whose owner may write under another name.
    """
    declared = [
        (people[0].id, module)
        for module in modules
        for owner in module.owners
        if len(people := snapshot.directory.people_by_name.get(fold(owner[1:]), [])) == 1
        if people[0].last_year or not people[0].active
    ]
    shares = {
        (person, module.id): share
        for _, module in declared
        for person, share in zip(module.holders, module.shares, strict=True)
    }
    # Only below the listed holders of a widely held module can a share worth asking for hide.
    unlisted = [
        (person, module.id)
        for person, module in declared
        if (person, module.id) not in shares and module.held - sum(module.shares) >= ALMOST_NOTHING
    ]
    shares |= {
        (row["person"], row["module"]): row["share"] for row in known_pairs(snapshot, unlisted)
    }
    absent: dict[str, list[str]] = {}
    for person, module in declared:
        if not snapshot.is_active(person) or shares.get((person, module.id), 0) < ALMOST_NOTHING:
            absent.setdefault(module.id, []).append(snapshot.directory.name_of(person))
    return absent
