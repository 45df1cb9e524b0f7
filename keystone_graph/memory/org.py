"""One organisation: its two graphs, its settings and its files."""

import hashlib
import hmac
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from keystone_graph.base.page_settings import PageCredentials, PageSettings
from keystone_graph.base.settings import OrgSettings, Rules
from keystone_graph.base.text import fold
from keystone_graph.connectors.forges.credentials import Forges
from keystone_graph.connectors.pagerduty.records import PagerDutyCredentials
from keystone_graph.db.database import Database, Graph
from keystone_graph.db.schema import FACTS_PREFIX, MEMORY_PREFIX
from keystone_graph.memory.migrations.run import READ_FORMAT, latest_format, migrate
from keystone_graph.memory.store import Store


@dataclass
class Org:
    name: str
    database: Database
    home: Path
    settings: OrgSettings = field(default_factory=OrgSettings)
    forges: Forges = field(default_factory=Forges)
    clock: Callable[[], float] = time.time
    page_settings: PageSettings = field(default_factory=PageSettings)
    page_credentials: PageCredentials = field(default_factory=PageCredentials)
    models_read_code: bool = False
    pagerduty: PagerDutyCredentials = field(default_factory=PagerDutyCredentials)

    @property
    def rules(self) -> Rules:
        return self.settings.rules

    @property
    def folder(self) -> Path:
        """Clones and caches, all of which can be made again."""
        return self.home / "orgs" / self.name

    @property
    def facts(self) -> Graph:
        return self.database.graph(FACTS_PREFIX + self.name)

    @cached_property
    def memory(self) -> Graph:
        graph = self.database.graph(MEMORY_PREFIX + self.name)
        migrate(self, graph, f"The data of {self.name}")
        return graph

    @property
    def store(self) -> Store:
        return Store(self.memory)

    def fingerprinter(self) -> Callable[[str], str]:
        """Makes a stand-in for an address or a name that matches it but cannot be read back."""
        return fingerprinter_of(self.memory)


def fingerprinter_of(memory: Graph) -> Callable[[str], str]:
    salt = memory.read(READ_FORMAT)[0]["salt"].encode()
    return lambda text: hmac.digest(salt, fold(text).encode(), hashlib.sha256)[:12].hex()


def synced_orgs(database: Database) -> list[str]:
    return _orgs_with_graph(database, FACTS_PREFIX)


def orgs_with_memory(database: Database) -> list[str]:
    return _orgs_with_graph(database, MEMORY_PREFIX)


def _orgs_with_graph(database: Database, prefix: str) -> list[str]:
    return [name.removeprefix(prefix) for name in database.graph_names() if name.startswith(prefix)]


def awaits_migration(database: Database) -> bool:
    graphs = (database.graph(MEMORY_PREFIX + name) for name in orgs_with_memory(database))
    formats = (row for graph in graphs for row in graph.read(READ_FORMAT))
    return any(row["version"] < latest_format() for row in formats)
