"""The sources that a sync has read, so that it can read them again, and their names."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated

from pydantic import PlainSerializer

from keystone_graph.base.settings import Source
from keystone_graph.memory.org import Org
from keystone_graph.memory.store import Table

# As its user gave it: a default, such as no audience, is not always a value that one may give.
_AsGiven = Annotated[
    Source, PlainSerializer(lambda source: source.model_dump(mode="json", exclude_defaults=True))
]
Configured = tuple[_AsGiven, str]  # with the path of its keystone.toml, if that is known


@dataclass(frozen=True)
class KnownSource:
    location: str
    given: _AsGiven | None = None  # to `keystone sync`
    configured: Configured | None = None


@dataclass(frozen=True, order=True)
class RepoName:
    """Outlives its source, so that no plan or note comes to mean another repository."""

    name: str
    keys: tuple[str, ...] = ()  # of the places that it is read from
    former: tuple[str, ...] = ()
    site: str | None = None
    anchor: str = ""  # its newest commit when it was named


SOURCES, REPO_NAMES = Table("Source", KnownSource), Table("RepoName", RepoName)


def known_sources(org: Org) -> list[Source]:
    """Those that were given to `keystone sync`, oldest first."""
    return [known.given for known in org.store.all(SOURCES) if known.given]


def configured_sources(org: Org) -> dict[str, Configured]:
    """Those that a sync found in a keystone.toml."""
    return {
        known.location: known.configured for known in org.store.all(SOURCES) if known.configured
    }


def remember_sources(
    org: Org, given: Iterable[Source], configured: Mapping[str, Configured]
) -> None:
    """`given` join those that were given before; `configured` replace the others."""
    all_given = {source.location: source for source in (*known_sources(org), *given)}
    wanted = {
        location: KnownSource(location, all_given.get(location), configured.get(location))
        for location in all_given | dict(configured)
    }
    with org.store.transaction():
        org.store.delete(
            SOURCES, *(old for old in org.store.all(SOURCES) if old.location not in wanted)
        )
        org.store.put(SOURCES, *wanted.values())


def forget_source(org: Org, location: str) -> None:
    org.store.delete(SOURCES, KnownSource(location))


def repo_names(org: Org) -> list[RepoName]:
    return sorted(org.store.all(REPO_NAMES), key=lambda record: record.name)


def store_repo_names(org: Org, names: Mapping[str, RepoName]) -> None:
    with org.store.transaction():
        org.store.delete(REPO_NAMES, *(old for old in repo_names(org) if old.name not in names))
        org.store.put(REPO_NAMES, *names.values())
