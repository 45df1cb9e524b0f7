"""The application: its settings, its database and its organisations."""

import logging
import time
from collections.abc import Callable
from pathlib import Path
from typing import Self

from pydantic import TypeAdapter, ValidationError

from bot.settings import OrgConfig, Settings, secret_value
from bot.settings_files import remember_files, settings_missing
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.settings import OrgName
from keystone_graph.db.database import Database
from keystone_graph.db.keys import Keys
from keystone_graph.db.migrations import move_plain_keys
from keystone_graph.db.scratch import delete_abandoned_graphs
from keystone_graph.memory.loss import LossWatch
from keystone_graph.memory.org import Org, synced_orgs
from keystone_graph.memory.sources import configured_sources

DEFAULT_ORG = "default"
SETTINGS_KEY = "settings-file"

log = logging.getLogger(__name__)


class KeystoneApp:
    def __init__(self, settings: Settings, clock: Callable[[], float] = time.time) -> None:
        self.settings = settings
        self.config = settings.config
        self.clock = clock
        self.database = Database(
            settings.home, secret_value(settings.env.falkordb_url), self.config.limits.query_seconds
        )
        self.loss = LossWatch(self.database, settings.home)
        if self.loss.is_missing():
            log.warning("Memory may be missing from the database. Run: keystone recover")
        move_plain_keys(self.database)
        delete_abandoned_graphs(self.database)

    def keep_to_its_settings(self) -> None:
        """Notes which settings this data is used with, and refuses to go on once they are lost.

        The database keeps a note too, since another data folder can lead to the same server.
        """
        settings, keys = self.settings, Keys(self.database)
        is_new = remember_files(settings.home, settings.config_path, settings.dotenv_path)
        if settings.config_path:
            if is_new:
                keys.put(SETTINGS_KEY, str(settings.config_path))
            return
        synced_with = (
            file
            for name in synced_orgs(self.database)
            for _, file in configured_sources(self.org(name)).values()
        )
        if config := keys.get(SETTINGS_KEY) or next(filter(None, synced_with), None):
            raise settings_missing(config)

    def org_names(self) -> list[str]:
        return sorted({*self.config.orgs, *synced_orgs(self.database)})

    def org(self, name: str | None = None) -> Org:
        """With no name: the default organisation, or the only one."""
        name = checked_org_name(name) if name else self.config.default_org or self._only_org()
        settings = self._org_settings(name)
        return Org(
            name,
            self.database,
            self.settings.home,
            settings,
            self.settings.forges,
            self.clock,
            page_settings=settings,
            page_credentials=self.settings.page_credentials,
            models_read_code=self.config.agent.read_code,
            pagerduty=self.settings.pagerduty,
        )

    def close(self) -> None:
        self.loss.note_writes()
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _org_settings(self, name: str) -> OrgConfig:
        settings = self.config.orgs.get(name) or OrgConfig.model_construct()  # spares its validator
        if not settings.sources:
            return settings
        from keystone_graph.ingest.repos.locate import resolve_source

        base = (self.settings.config_path or Path()).parent
        sources = [resolve_source(source, base) for source in settings.sources]
        return settings.model_copy(update={"sources": sources})

    def _only_org(self) -> str:
        names = self.org_names()
        if len(names) > 1 and DEFAULT_ORG not in names:
            raise KeystoneError(
                f"There are several organisations: {', '.join(names)}. "
                "Choose one with --org, or set default_org in keystone.toml."
            )
        return names[0] if len(names) == 1 else DEFAULT_ORG


def checked_org_name(name: str) -> str:
    try:
        return TypeAdapter[str](OrgName).validate_python(name)
    except ValidationError:
        raise KeystoneError(
            "An organisation's name has up to 63 letters, digits, dots, - and _. Choose another."
        ) from None
