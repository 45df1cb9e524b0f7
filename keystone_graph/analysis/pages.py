"""The spaces and projects that one caller may see, and what rests on one person there."""

from datetime import date

from keystone_graph.analysis.context import Context
from keystone_graph.base.dates import day_of
from keystone_graph.base.results import Model
from keystone_graph.db.build_info import SourceInfo
from keystone_graph.db.query import Query
from keystone_graph.memory.org import Org

OWN_PAGES = Query(
    "own_pages",
    "Someone's open tickets, and the pages that nobody else has edited.",
    """
    MATCH (d:Document) WHERE d.owner = $person AND d.source IN $sources
    RETURN d.kind AS kind, d.path AS title, d.url AS url ORDER BY d.at DESC, title
    """,
)


class SourceState(Model):
    source: str
    pages: int
    read: date | None
    """When it was last read whole."""
    stale: bool
    quoted: bool
    """False once it has not been read for so long that any page may have been restricted."""


class OwnPage(Model):
    kind: str
    """`ticket` for one that is open and assigned to them; `page` for one that only they edit."""
    title: str
    url: str | None


def is_stale(source: SourceInfo, org: Org) -> bool:
    overdue = org.clock() - org.rules.stale_hours * 3600
    return source.failing or source.read_at is None or source.read_at < overdue


def source_states(context: Context) -> list[SourceState]:
    built, states = {one.source: one for one in context.snapshot.build.sources}, []
    for name in (place.name for place in context.records.places):
        one = built.get(name, SourceInfo(source=name))
        stale = is_stale(one, context.org)
        read = None if one.read_at is None else day_of(one.read_at)
        quoted = name in context.records.quoted_sources
        states.append(
            SourceState(
                source=name, pages=one.pages, read=read, stale=stale or not quoted, quoted=quoted
            )
        )
    return states


def stale_sources(context: Context) -> list[SourceState]:
    return [one for one in source_states(context) if one.stale]


def own_pages(context: Context, person: str) -> list[OwnPage]:
    rows = context.snapshot.facts.read(OWN_PAGES, person=person)
    return [OwnPage(**row) for row in rows]
