"""Keeps a copy on disk of who is on call. It holds no user's name or address."""

from pathlib import Path

import msgspec

from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.files import load_cache, save_cache
from keystone_graph.connectors.pagerduty.records import SOURCE, Rota
from keystone_graph.db.build_info import SourceInfo
from keystone_graph.memory.org import Org

CACHE_VERSION = 1


class OnCallCopy(msgspec.Struct):
    rotas: list[Rota] = []
    read_at: int | None = None
    error: str | None = None  # why the last attempt failed

    @property
    def info(self) -> SourceInfo:
        return SourceInfo(
            source=SOURCE, pages=len(self.rotas), read_at=self.read_at, failing=bool(self.error)
        )


def refresh_on_call(org: Org) -> list[str]:
    """Call it under the sync's lease. Gives its failure, after which the last good copy stays."""
    if not org.pagerduty.token:
        _file(org).unlink(missing_ok=True)
        return []
    from keystone_graph.connectors.pagerduty.reader import read_rotas

    copy, now = cached_on_call(org) or OnCallCopy(), org.clock()
    try:
        rotas = read_rotas(org.pagerduty, now, org.fingerprinter())
        if copy.rotas and not rotas:
            raise KeystoneError("It now shows no schedule or policy. Check what its key may read.")
        copy = OnCallCopy(rotas, int(now))
    except KeystoneError as error:
        copy.error = str(error)
    save_cache(_file(org), CACHE_VERSION, copy)
    return [f"{SOURCE} is stale: {copy.error}"] if copy.error else []


def cached_on_call(org: Org) -> OnCallCopy | None:
    return load_cache(_file(org), CACHE_VERSION, OnCallCopy)


def cached_rotas(org: Org) -> list[Rota]:
    return copy.rotas if (copy := cached_on_call(org)) else []


def _file(org: Org) -> Path:
    return org.folder / "on-call"
