"""Finds the modules that a repository's documents are about."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cached_property
from itertools import zip_longest

from keystone_graph.base.paths import folder_of, lies_in
from keystone_graph.ingest.builder.history import NONE
from keystone_graph.ingest.builder.layout import Layout, module_finder
from keystone_graph.ingest.builder.places import Places
from keystone_graph.ingest.documents.find import Document


class Subjects:
    def __init__(self, places: Places, layout: Layout, files: Collection[str]) -> None:
        self._files = files
        self._places, self._module_of = places, module_finder(places, layout)
        self._positions = {one.folder: at for at, one in enumerate(layout.modules)}

    def of(self, document: Document) -> dict[int, list[int]]:
        """The module that it lies in or above, and with their lines those whose paths it names."""
        home, found = folder_of(document.path), defaultdict[int, list[int]](list)
        whole = [self._module_of(document.path)]
        if home and home not in self._positions:
            below = lies_in if home in self._places.folders.packages else _is_child
            whole += [at for folder, at in self._positions.items() if below(folder, home)]
        for path, line in zip_longest(document.mentions, document.mention_lines, fillvalue=0):
            if document.kind in ("runbook", "decision"):
                whole += self._modules_within(str(path))
            elif (module := self._named_by(str(path), home)) != NONE:
                found[module].append(int(line))
        return {**found, **{module: [] for module in whole if module != NONE}}

    def _modules_within(self, path: str) -> list[int]:
        if path in self._files:
            return [self._module_of(path)]
        if path not in self._places.folders.subfolders:
            return []
        return [at for folder, at in self._positions.items() if folder and lies_in(folder, path)]

    def _named_by(self, path: str, home: str) -> int:
        """By its folder, a file in it, or an ending of its folder that no other module has."""
        for whole in (f"{home}/{path}".lstrip("/"), path):
            if whole in self._positions or ("/" in whole and whole in self._files):
                return self._positions.get(whole, self._module_of(whole))
        fitting = self._by_ending.get(path, ())
        return fitting[0] if len(fitting) == 1 else NONE

    @cached_property
    def _by_ending(self) -> Mapping[str, list[int]]:
        found = defaultdict(list)
        for folder, at in self._positions.items():
            parts = folder.split("/")
            for start in range(1, len(parts)):
                found["/".join(parts[start:])].append(at)
        return found


def _is_child(folder: str, parent: str) -> bool:
    return folder_of(folder) == parent
