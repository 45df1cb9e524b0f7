"""Resolves the imports of an organisation's repositories to files."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from keystone_graph.ingest.imports.languages import BY_KIND, kind_of
from keystone_graph.ingest.imports.model import Language, Resolver, Scan, SourceFile

# Processor time. Aliases and workspaces multiply, but real imports take a fiftieth of this each.
SPARE_SECONDS, SECONDS_AN_IMPORT = 5.0, 0.001


class ImportEdge(NamedTuple):
    repo: str
    path: str
    line: int
    target_repo: str
    target_path: str


@dataclass(frozen=True)
class ImportGraph:
    edges: list[
        ImportEdge
    ]  # one per pair of files, at its first line; sorted by repo, path and line
    unresolved: int  # imports that led to no file, those of standard and outside libraries too
    skipped: int  # files that were huge, binary, broken or missing


def link(scans: Mapping[str, Scan]) -> ImportGraph:
    """`scans` is keyed by repository name."""
    scans = dict(sorted(scans.items()))
    resolvers: dict[Language, Resolver] = {}
    edges: list[ImportEdge] = []
    unresolved = 0
    for repo, scan in scans.items():
        spare = SPARE_SECONDS
        for path, facts in sorted(scan.facts.items()):
            if not facts.imports or not (kind := kind_of(path)):
                continue
            language = BY_KIND[kind]
            if language not in resolvers:
                resolvers[language] = language.resolver(scans)
            source = SourceFile(repo, path)
            seen, resolve = {source}, resolvers[language].resolve
            for wanted in sorted(facts.imports, key=attrgetter("line")):
                started = time.thread_time()
                targets = sorted(resolve(source, wanted)) if spare > 0 else []
                if spare > 0:
                    spare = min(spare + SECONDS_AN_IMPORT, SPARE_SECONDS)
                    spare -= time.thread_time() - started
                unresolved += not targets and not wanted.implied
                for file in targets:
                    if file not in seen:
                        seen.add(file)
                        edges.append(ImportEdge(repo, path, wanted.line, *file))
    return ImportGraph(edges, unresolved, sum(scan.skipped for scan in scans.values()))
