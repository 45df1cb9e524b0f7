"""Resolves the imports of an organisation's repositories to files."""

import logging
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from keystone_graph.ingest.imports.languages import BY_KIND, kind_of
from keystone_graph.ingest.imports.model import Language, Resolver, Scan, SourceFile

# Processor time. Aliases and workspaces multiply, but real imports take a fiftieth of this each.
SPARE_SECONDS, SECONDS_AN_IMPORT = 5.0, 0.001

log = logging.getLogger(__name__)


class ImportEdge(NamedTuple):
    repo: str
    path: str
    line: int
    target_repo: str
    target_path: str


@dataclass(frozen=True)
class ImportGraph:
    edges: list[ImportEdge]  # one per pair of files, at its first line; by repo, path and line
    unresolved: int  # imports that led to no file, those of standard and outside libraries too
    skipped: int  # files that were huge, binary, broken or missing


class _Pace:
    """Whether a repository has used up its time. The processor's clock is slow to read."""

    def __init__(self) -> None:
        self.is_kept = True
        self._spare = SPARE_SECONDS
        self.restart()

    def restart(self) -> None:
        self._imports, self._since = 0, time.thread_time()
        self._look_at = time.perf_counter() + SPARE_SECONDS / 1000

    def count(self) -> None:
        self._imports += 1
        if time.perf_counter() > self._look_at:
            earned = min(self._spare + self._imports * SECONDS_AN_IMPORT, SPARE_SECONDS)
            self._spare = earned - (time.thread_time() - self._since)
            self.is_kept = self._spare > 0
            self.restart()


def link(scans: Mapping[str, Scan]) -> ImportGraph:
    """`scans` is keyed by repository name."""
    scans = dict(sorted(scans.items()))
    resolvers: dict[Language, Resolver] = {}
    edges: list[ImportEdge] = []
    unresolved = 0
    for repo, scan in scans.items():
        pace = _Pace()
        for path, facts in sorted(scan.facts.items()):
            if not facts.imports or not (kind := kind_of(path)):
                continue
            language = BY_KIND[kind]
            if language not in resolvers:
                resolvers[language] = language.resolver(scans)
                pace.restart()
            source = SourceFile(repo, path)
            seen, resolve = {source}, resolvers[language].resolve
            for wanted in sorted(facts.imports, key=attrgetter("line")):
                targets: Sequence[SourceFile] = ()
                if pace.is_kept:
                    try:
                        targets = resolve(source, wanted)
                        pace.count()
                    except Exception:  # it costs this repository its imports, and no other
                        log.exception("The imports of %s could not be linked.", repo)
                        pace.is_kept = False
                if not targets:
                    unresolved += not wanted.implied
                for file in sorted(targets) if len(targets) > 1 else targets:
                    if file not in seen:
                        seen.add(file)
                        edges.append(ImportEdge(repo, path, wanted.line, *file))
    return ImportGraph(edges, unresolved, sum(scan.skipped for scan in scans.values()))
