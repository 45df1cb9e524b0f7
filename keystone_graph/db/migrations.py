"""Moves what release 0.1.0 kept in plain Redis keys into graphs.

A key is deleted only after its copy is stored, so a move that is killed is simply done again.
Once it has ended, a `Key` records that.
"""

from contextlib import suppress

from keystone_graph.base.errors import DatabaseDown
from keystone_graph.db.database import LONG_QUERY_SECONDS, Database
from keystone_graph.db.keys import Keys
from keystone_graph.db.lease import Lease
from keystone_graph.db.trail import PAGE, Trail, starts_with

MOVED = "migration:plain-keys"
_PREFIX = "ks:"
_AUDIT, _CHOSEN_ORG = "ks:audit", "ks:chosen-org"
_EXPIRING = ("lease", "seen", "asked", "tokens", "model-rests", "sync-turn")


def move_plain_keys(database: Database) -> None:
    keys = Keys(database)
    if keys.get(MOVED):
        return
    if _plain_keys(database):
        _move_all(database, keys)
    with suppress(DatabaseDown):  # a server that takes no writes can still answer
        keys.put(MOVED, 1)


def _move_all(database: Database, keys: Keys) -> None:
    busy = "Another Keystone is upgrading the database. Try again when it is done."
    with Lease(database, "plain-keys").held(LONG_QUERY_SECONDS, busy):
        for name in _plain_keys(database):
            try:
                _move(database, keys, name)
            except DatabaseDown as error:
                raise DatabaseDown(
                    f"The key {name} of an earlier Keystone could not be moved into a graph, which "
                    f"takes GET, PTTL, HGETALL and LRANGE once. {error}"
                ) from None


def _plain_keys(database: Database) -> list[str]:
    found = database.send(
        lambda client: set(client.scan_iter(f"{_PREFIX}*", count=10_000)), read_only=True
    )
    return [one for one in found if one in (_AUDIT, _CHOSEN_ORG) or one.split(":")[1] in _EXPIRING]


def _move(database: Database, keys: Keys, name: str) -> None:
    if name == _AUDIT:
        if not _move_trail(database):
            return  # it is no part of the trail that is there, and must not be lost
    elif name == _CHOSEN_ORG:
        for user, org in database.command("HGETALL", name).items():
            keys.put(f"chosen-org:{user}", org)
    elif (value := database.command("GET", name)) is not None:
        keys.claim(name.removeprefix(_PREFIX), value, database.command("PTTL", name) / 1000)
    database.command("DEL", name)


def _move_trail(database: Database) -> bool:
    old: list[str] = []
    while page := database.command("LRANGE", _AUDIT, len(old), len(old) + PAGE - 1):
        old += page
    trail = Trail(database)
    present = list(trail.lines())
    return starts_with(present, old) or (
        starts_with(old, present) and trail.replace(old, len(present))
    )
