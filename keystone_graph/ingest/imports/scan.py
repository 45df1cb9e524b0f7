"""Reads the imports of a source file, or what a manifest says of its project."""

from collections.abc import Iterable, Iterator
from itertools import chain

import msgspec

from keystone_graph.ingest.imports.languages import BY_KIND, kind_of
from keystone_graph.ingest.imports.model import Broken, ParsedFile

# Linking multiplies these, and no file that people or generators write comes near them.
_MAX_NAME = 1_000
_MAX_NAMES = 200_000
_MAX_SETTINGS = 5_000


def parse_file(paths: Iterable[str], text: str) -> Iterator[tuple[str, msgspec.Raw]]:
    """Each path that has this text with its encoded ParsedFile, unless nothing can be learned."""
    kinds = {path: kind for path in paths if (kind := kind_of(path))}
    for kind in set(kinds.values()):
        if (facts := _read(kind, text)) is not None:
            packed = msgspec.Raw(msgspec.msgpack.encode(facts))
            yield from ((path, packed) for path in kinds if kinds[path] == kind)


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
    taken = [each.names for each in facts.imports if each.names]
    if len(settings) > _MAX_SETTINGS or sum(map(len, taken)) > _MAX_NAMES:
        return False
    names = chain(settings, facts.declares, [each.target for each in facts.imports], *taken)
    return max(map(len, names)) <= _MAX_NAME
