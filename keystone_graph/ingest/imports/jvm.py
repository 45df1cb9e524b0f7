"""Java and Kotlin share their packages, so one resolver serves both."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache

from keystone_graph.base.paths import base_of
from keystone_graph.ingest.imports import java, kotlin
from keystone_graph.ingest.imports.model import Import, Language, Scan, SourceFile
from keystone_graph.ingest.imports.paths import closest, files_ending


class _Resolver:
    def __init__(self, scans: Mapping[str, Scan]) -> None:
        self._scans = scans
        self._declared: dict[str, list[SourceFile]] = defaultdict(list)
        for file, facts in files_ending(scans, ".java", ".kt"):
            stem, _, extension = base_of(file.path).rpartition(".")
            # Java finds the functions of strings.kt in a class StringsKt.
            own = stem if extension == "java" else f"{stem[:1].upper()}{stem[1:]}Kt"
            for name in {own, *facts.declares}:
                self._declared[f"{facts.package}.{name}"].append(file)
        self._holder = cache(self._declared_holder)  # many files import the same

    def resolve(self, source: SourceFile, wanted: Import) -> list[SourceFile]:
        if wanted.implied:
            package = self._scans[source.repo].facts[source.path].package
            if not package or (name := f"{package}.{wanted.target}") not in self._declared:
                return []
            return [file for file in self._find(source, name) if file.repo == source.repo]
        if name := self._holder(wanted.target):
            return self._find(source, name)
        names = wanted.names
        return [file for each in names for file in self._find(source, f"{wanted.target}.{each}")]

    def _declared_holder(self, target: str) -> str:
        """The target itself, or the class of a nested class or a static member. Empty if none."""
        name = target
        while name and name not in self._declared:
            name = name.rpartition(".")[0]
        # A function that is named like a package holds nothing.
        return "" if name != target and name.rpartition(".")[2][:1].islower() else name

    def _find(self, source: SourceFile, name: str) -> list[SourceFile]:
        files = self._declared.get(name, [])
        if len(files) > 1 and name.rpartition(".")[2][:1].islower():
            # Only types tell overloads apart; nearness says nothing.
            own = [file for file in files if file.repo == source.repo]
            return own if len(own) == 1 else []
        return closest(source, files)


LANGUAGE = Language({".java": java.read, ".kt": kotlin.read, ".kts": kotlin.read}, _Resolver)
