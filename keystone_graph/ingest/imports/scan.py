"""Reads the imports and manifests of one commit, parsing only blobs not seen before."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from itertools import chain
from pathlib import Path

from keystone_graph.base.files import load_cache, save_cache
from keystone_graph.ingest.git.git import Git, decode_blob
from keystone_graph.ingest.imports.languages import BY_KIND, kind_of
from keystone_graph.ingest.imports.model import Broken, ParsedFile, Scan

__all__ = ["Scan", "scan"]

MAX_SOURCE_BYTES = 1_000_000
_CACHE_VERSION = 2  # raise it whenever a reader changes what it returns
# Linking multiplies these, and no file that people or generators write comes near them.
_MAX_NAME = 1_000
_MAX_NAMES = 200_000
_MAX_SETTINGS = 5_000
_Key = tuple[str, str]  # a blob and the kind of file it was read as


def scan(
    git: Git,
    files: Mapping[str, str],
    cache: Path,
    on_read: Callable[[str, str], None] = lambda blob, text: None,
) -> Scan:
    """`files` maps path to blob id; `cache` is a file kept for this repository alone."""
    keys = {path: (blob, kind) for path, blob in sorted(files.items()) if (kind := kind_of(path))}
    cached = load_cache(cache, _CACHE_VERSION, dict[_Key, ParsedFile | None]) or {}
    known = {key: cached[key] for key in keys.values() if key in cached}

    unread: dict[str, set[str]] = defaultdict(set)
    for blob, kind in keys.values():
        if (blob, kind) not in known:
            unread[blob].add(kind)
    # A blob that git does not hand over stays out of the cache: a later fetch may bring it.
    for blob, content in git.blobs(unread, MAX_SOURCE_BYTES):
        on_read(blob, text := decode_blob(content))
        for kind in unread[blob]:
            known[blob, kind] = _read(kind, text)
    if known.keys() != cached.keys():
        save_cache(cache, _CACHE_VERSION, known)

    facts = {path: found for path, key in keys.items() if (found := known.get(key)) is not None}
    return Scan(frozenset(files), facts, skipped=len(keys) - len(facts))


def _read(kind: str, text: str) -> ParsedFile | None:
    if "\0" in text:
        return None
    try:
        facts = BY_KIND[kind].readers[kind](text)
    except (Broken, RecursionError):
        return None
    return facts if _is_plausible(facts) else None


def _is_plausible(facts: ParsedFile) -> bool:
    settings = [facts.package, *facts.roots, *facts.members, *facts.extends, *facts.aliases]
    settings += (path for paths in facts.aliases.values() for path in paths)
    if len(settings) > _MAX_SETTINGS or sum(len(x.names) for x in facts.imports) > _MAX_NAMES:
        return False
    imported = (name for each in facts.imports for name in (each.target, *each.names))
    return all(len(name) <= _MAX_NAME for name in chain(settings, facts.declares, imported))
