"""Whether each Confluence space, Notion database, Jira project and Linear team can be read."""

from collections.abc import Iterator
from dataclasses import replace

from bot.admin.doctor.result import CheckResult, fault, ok, warning
from keystone_graph.base.dates import day_of, format_date
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.text import count
from keystone_graph.connectors.pages.services import try_access
from keystone_graph.ingest.pages import source_health
from keystone_graph.memory.org import Org


def check_sources(org: Org) -> Iterator[CheckResult]:
    again = f"Run: keystone sync --org {org.name}"
    for place, health in zip(org.page_settings.places(), source_health(org), strict=True):
        copy = "It has not been read whole."
        if health.read_at is not None:
            pages = count(health.pages, "ticket" if place.service in ("jira", "linear") else "page")
            copy = f"The copy of {format_date(day_of(health.read_at))} has {pages}."
        ageing = f"{copy} {health.quoting(org.clock())}"
        try:
            access = try_access(place, org.page_credentials)
        except KeystoneError as error:
            yield fault(f"{place.name} cannot be read. {ageing}", str(error))
            continue
        for trial in access.refused:
            yield (warning if trial.optional else fault)(
                f"The token for {place.name} lacks “{trial.needs}”.",
                "Grant it; docs/services.md lists what each token needs.",
            )
        for says, cure in replace(health, private=access.private).warnings():
            yield warning(says, cure)
        if health.error:
            yield warning(
                f"{place.name} answers, but its last sync failed. {ageing}",
                f"{health.error} {again}",
            )
        elif health.stale:
            yield warning(f"{place.name} answers, but is stale. {ageing}", again)
        elif not access.refused:
            yield ok(f"{place.name}, for {', '.join(place.audience)}. {copy}")
