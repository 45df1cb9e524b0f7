"""Go: an import names a folder of a module, for which one file stands."""

import re
from collections import defaultdict
from collections.abc import Mapping

from keystone_graph.base.paths import base_of, folder_of
from keystone_graph.ingest.imports.model import (
    Broken,
    Import,
    Language,
    ParsedFile,
    Scan,
    SourceFile,
)
from keystone_graph.ingest.imports.parsing import Grammar, line_of, text_of
from keystone_graph.ingest.imports.paths import (
    closest,
    files_ending,
    folders_above,
    join,
)

_IMPORTS = Grammar("tree_sitter_go", "(import_spec path: (_) @path)")
_MODULE = re.compile(r'^[ \t]*module[ \t]+"?([^\s"]+)', re.MULTILINE)


def _read_source(text: str) -> ParsedFile:
    paths = (match["path"] for match in _IMPORTS.find(text))
    return ParsedFile([Import(text_of(path)[1:-1], line_of(path)) for path in paths])


def _read_go_mod(text: str) -> ParsedFile:
    if not (module := _MODULE.search(text)):
        raise Broken
    return ParsedFile(package=module[1])


def _retention(path: str) -> tuple[bool, str]:
    """The file named after its folder speaks for a package, else the first by name."""
    return base_of(path) != f"{base_of(folder_of(path))}.go", path


class _Resolver:
    def __init__(self, scans: Mapping[str, Scan]) -> None:
        modules = {
            SourceFile(file.repo, folder_of(file.path)): facts.package
            for file, facts in files_ending(scans, "go.mod")
        }
        self._packages: dict[str, list[SourceFile]] = defaultdict(list)
        for repo, scan in scans.items():
            folders: dict[str, list[str]] = defaultdict(list)
            for path in scan.paths:
                if path.endswith(".go") and not path.endswith("_test.go"):
                    folders[folder_of(path)].append(path)
            for folder, paths in folders.items():
                path = min(paths, key=_retention)
                for root in folders_above(path):
                    if module := modules.get(SourceFile(repo, root)):
                        name = join(module, folder.removeprefix(root))
                        self._packages[name].append(SourceFile(repo, path))
                        break

    def resolve(self, source: SourceFile, wanted: Import) -> list[SourceFile]:
        found = closest(source, self._packages.get(wanted.target, ()))
        # A path with no host is the standard library's, whatever another repository calls itself.
        hosted = "." in wanted.target.partition("/")[0]
        return [file for file in found if hosted or file.repo == source.repo]


LANGUAGE = Language({".go": _read_source, "go.mod": _read_go_mod}, _Resolver)
