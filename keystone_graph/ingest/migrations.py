"""Brings the caches in an organisation's folder up to date, before a sync reads them.

Each machine has a folder of its own, so a file there records which steps it has had.
"""

import sqlite3
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import msgspec

from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.files import load_cache, save_cache
from keystone_graph.ingest.repos.cache import FORGE_CACHE, load_repo_cache
from keystone_graph.ingest.repos.source_list import SourceList
from keystone_graph.memory.org import Org

_FORMAT = 1


def migrate_caches(org: Org, held: Mapping[str, str], sources: SourceList) -> None:
    """`held` has the live graph's repositories: the name of each, by its key."""
    file = org.folder / "migrations"
    applied = load_cache(file, _FORMAT, list[str]) or []
    steps: dict[str, Callable[[], None]] = {
        "sources_are_known": partial(_require_sources, org, held, sources),
        "github_texts": partial(_read_github_texts, org.folder),
        "one_contents_cache": partial(_drop_import_caches, org.folder),
    }
    for name in (name for name in steps if name not in applied):
        steps[name]()
        save_cache(file, _FORMAT, applied := [*applied, name])


def _require_sources(org: Org, held: Mapping[str, str], sources: SourceList) -> None:
    """Release 0.1.0 kept no address of what it read from a keystone.toml, and a sync needs one."""
    for key in [] if org.settings.sources else sorted(held.keys() - sources.keys):
        if (cached := load_repo_cache(org.folder / key)) and not cached.parser:
            raise KeystoneError(
                f"{held[key]} was read from a keystone.toml that is not here. Sync from that "
                f"file's folder, or drop it with --forget {held[key]}. The graph stays as it was."
            )


def _read_github_texts(folder: Path) -> None:
    """Release 0.1.0 read no descriptions or discussions. Its PRs serve until they are read anew."""
    for cache in folder.glob(f"*/{FORGE_CACHE}"):
        # A damaged cache is begun anew when it is opened.
        with (
            suppress(sqlite3.Error, msgspec.DecodeError),
            closing(sqlite3.connect(cache)) as db,
            db,
        ):
            for (note,) in db.execute("SELECT body FROM notes WHERE name = 'progress'").fetchall():
                if not (position := msgspec.msgpack.decode(note)).get("with_text"):
                    start = msgspec.msgpack.encode({"repository_id": position["repository_id"]})
                    db.execute("UPDATE notes SET body = ? WHERE name = 'progress'", [start])
                    for table in ("staged", "published"):
                        db.execute(f"UPDATE {table} SET updated = 0 WHERE kind = 'merged'")


def _drop_import_caches(folder: Path) -> None:
    for cache in folder.glob("*/imports"):
        cache.unlink()
