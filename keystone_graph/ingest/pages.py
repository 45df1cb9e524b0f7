"""Keeps a copy on disk of each space, database, project and team that the settings name."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec.structs import replace

from keystone_graph.base.dates import day_of, format_date
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.files import load_cache, save_cache
from keystone_graph.base.page_settings import Place
from keystone_graph.base.readers import EVERYONE
from keystone_graph.base.settings import DAY
from keystone_graph.base.text import count
from keystone_graph.connectors.pages.records import Page, PageReader, batches, fit_to_keep
from keystone_graph.db.build_info import QUOTED_DAYS
from keystone_graph.memory.org import Org

CACHE_VERSION = 1
# Raise it when pages are read differently. Older ones may hold what is now left out, so they go.
PARSER_VERSION = 1
# A comment or a renamed account need not change a page's version. So each sync also reads this
# many of a source's pages again, those read longest ago, and none twice in a day.
REREADS = 100
_SETTLING_SECONDS = 120  # Notion's versions are times to the minute
_BATCH = 100


@dataclass(frozen=True)
class SourceHealth:
    source: str  # "Jira PAY", as in Page.source
    audience: tuple[str, ...]
    pages: int
    read_at: int | None  # when it was last read whole; None if never on this machine
    error: str | None  # why the last attempt failed
    stale: bool  # it failed, was never read, or was last read over `stale_hours` ago
    private: bool  # the service shows it only to its own members
    unchecked: int  # pages left out since their restrictions are unknown

    def warnings(self) -> Iterator[tuple[str, str]]:
        """Each with its cure."""
        if self.private and EVERYONE in self.audience:
            yield (
                f"{self.source} is a private team, but its audience here is everyone.",
                'Unless that is meant, give it "planners" or a channel in keystone.toml.',
            )
        if self.unchecked:
            yield (
                f"{self.source} has {count(self.unchecked, 'page')} left out, "
                "since it did not say who may view them.",
                "Each sync asks again. If that lasts, run keystone doctor to try the token.",
            )

    def quoting(self, now: float) -> str:
        """What becomes of its copy unless it is read again."""
        if self.read_at is None or now >= (end := self.read_at + QUOTED_DAYS * DAY):
            return "It is not quoted until it has been read whole."
        return f"Unless it is read again, it stops being quoted on {format_date(day_of(end))}."


class _Held(msgspec.Struct):
    version: str
    read_at: int
    page: Page | None  # None if it proved to be out of scope


class _State(msgspec.Struct):
    """Small, and in a file of its own, so that health and revision cost no reading of pages."""

    digest: str = ""
    pages: int = 0
    listed_at: int = 0
    read_at: int | None = None
    error: str | None = None
    private: bool = False
    unchecked: int = 0
    parser: int = 0


def refresh_pages(
    org: Org, progress: Callable[[str, int, int], None] = lambda doing, done, total: None
) -> list[SourceHealth]:
    """Call it under the sync's lease. A source that fails says so in its health."""
    places = org.page_settings.places()
    wanted = {_file(org, place, kind) for place in places for kind in ("pages", "state")}
    for path in set((org.folder / "pages").glob("*")) - wanted:
        path.unlink()
    for place in places:
        _refresh(org, place, progress)
    return source_health(org)


def cached_pages(org: Org) -> Iterator[Page]:
    """Each page once, with the audience that the settings state at this moment."""
    seen = set()
    # A page that moved out of a failing source is still in that one's copy. The later word holds.
    states = {place: _state(org, place) for place in org.page_settings.places()}
    for place in sorted(states, key=lambda p: (-states[p].listed_at, bool(states[p].error))):
        for page in _pages(_held(org, place)):
            if page.id not in seen:
                seen.add(page.id)
                yield replace(page, source=place.name, audience=place.audience)


def pages_revision(org: Org) -> str:
    """Changes when what `cached_pages` gives does. Empty if the settings name no source."""
    places = org.page_settings.places()
    inputs = [(place.name, place.audience, _state(org, place).digest) for place in places]
    return _digest(inputs) if inputs else ""


def source_health(org: Org) -> list[SourceHealth]:
    """From the cache, with no request to any service."""
    health, oldest = [], org.clock() - org.rules.stale_hours * 3600
    for place in org.page_settings.places():
        state = _state(org, place)
        stale = bool(state.error) or state.read_at is None or state.read_at < oldest
        health.append(
            SourceHealth(
                place.name,
                place.audience,
                state.pages,
                state.read_at,
                state.error,
                stale,
                state.private,
                state.unchecked,
            )
        )
    return health


def _refresh(org: Org, place: Place, progress: Callable[[str, int, int], None]) -> None:
    from keystone_graph.connectors.pages.services import open_reader

    state, held, now = _state(org, place), _held(org, place), int(org.clock())
    before = dict(held)
    try:
        with open_reader(place, org.page_credentials) as reader:
            progress(f"Reading {place.name}", 0, 0)
            versions = reader.versions()  # whole, or it raises: so what it lacks is gone
            is_current = state.parser == PARSER_VERSION
            held = {id: one for id, one in held.items() if is_current and id in versions}
            state.listed_at, state.parser = now, PARSER_VERSION
            state.private, state.unchecked = reader.private, reader.unchecked
            due = _due(versions, held, now)
            for number, batch in enumerate(batches(due, _BATCH)):
                progress(f"Reading {place.name}", number * _BATCH, len(due))
                _read(reader, {id: versions[id] for id in batch}, held, now)
        state.read_at, state.error = now, None
    except KeystoneError as error:
        state.error = str(error)  # what was read until then is kept, and the next sync goes on
    if held != before or not held:
        save_cache(_file(org, place, "pages"), CACHE_VERSION, held)
    pages = _pages(held)
    state.digest, state.pages = _digest(pages), len(pages)
    save_cache(_file(org, place, "state"), CACHE_VERSION, state)


def _due(versions: dict[str, str], held: dict[str, _Held], now: int) -> list[str]:
    changed = [id for id in versions if id not in held or held[id].version != versions[id]]
    same = [id for id, one in held.items() if one.version == versions[id]]
    old = sorted((held[id].read_at, id) for id in same if now - held[id].read_at >= DAY)
    return changed + [id for _, id in old[:REREADS]]


def _read(reader: PageReader, versions: dict[str, str], held: dict[str, _Held], now: int) -> None:
    unanswered = dict(versions)
    for page in reader.read(list(versions)):
        id = page.id.partition(":")[2]
        unanswered.pop(id, None)
        settled = abs(now - page.at) > _SETTLING_SECONDS
        held[id] = _Held(versions[id] if settled else "", now, fit_to_keep(page))
    held.update({id: _Held(version, now, None) for id, version in unanswered.items()})


def _pages(held: dict[str, _Held]) -> list[Page]:
    return [page for id in sorted(held) if (page := held[id].page)]


def _held(org: Org, place: Place) -> dict[str, _Held]:
    return load_cache(_file(org, place, "pages"), CACHE_VERSION, dict[str, _Held]) or {}


def _state(org: Org, place: Place) -> _State:
    return load_cache(_file(org, place, "state"), CACHE_VERSION, _State) or _State()


def _file(org: Org, place: Place, kind: str) -> Path:
    return org.folder / "pages" / f"{place.service}-{_digest(place.key)}.{kind}"


def _digest(value: object) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(value)).hexdigest()[:20]
