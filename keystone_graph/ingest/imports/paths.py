"""Paths inside a repository, where the root is the empty string."""

import posixpath
from collections.abc import Iterable, Iterator, Mapping, Sequence

from keystone_graph.base.paths import folder_of
from keystone_graph.ingest.imports.model import ParsedFile, Scan, SourceFile


def join(*parts: str) -> str:
    joined = posixpath.normpath("/".join(filter(None, parts)))
    return "" if joined == "." else joined


def folders_above(path: str) -> Iterator[str]:
    """From the nearest to the root."""
    while path:
        path = folder_of(path)
        yield path


def first_file(scans: Mapping[str, Scan], repo: str, paths: Iterable[str]) -> list[SourceFile]:
    """The first of the paths that exists, if any does."""
    present = scans[repo].paths
    return next(([SourceFile(repo, path)] for path in paths if path in present), [])


def files_ending(
    scans: Mapping[str, Scan], *endings: str
) -> Iterator[tuple[SourceFile, ParsedFile]]:
    """The files that were read and have such a name or extension."""
    tails = tuple(ending if ending.startswith(".") else f"/{ending}" for ending in endings)
    for repo, scan in scans.items():
        for path, facts in scan.facts.items():
            if f"/{path}".endswith(tails):
                yield SourceFile(repo, path), facts


def closest(source: SourceFile, candidates: Sequence[SourceFile]) -> list[SourceFile]:
    """The nearest in the source's repository, else the only one elsewhere. A tie gives none."""
    if len(candidates) < 2:
        return list(candidates)
    own = [file for file in candidates if file.repo == source.repo]
    if len(own) > 1:
        for folder in folders_above(source.path):
            prefix = f"{folder}/"
            if near := [file for file in own if file.path.startswith(prefix)]:
                own = near
                break
    best = own or candidates
    return list(best) if len(best) == 1 else []
