"""Which sources a sync reads. One leaves the list only when someone asks."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from keystone_graph.analysis.text_index import discard_index
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.settings import Source
from keystone_graph.ingest.repos.locate import RepoLocation, last_listed
from keystone_graph.memory import sources as stored
from keystone_graph.memory.marks import Mark, all_marks, replace_marks
from keystone_graph.memory.org import Org


class SourceList:
    def __init__(self, org: Org, given: Sequence[Source], config_file: Path | None) -> None:
        self._org = org
        self._known = {one.location: one for one in stored.known_sources(org)}
        self._was_configured = stored.configured_sources(org)
        self._listed_here = {source.location: source for source in org.settings.sources}
        here = str(config_file.resolve()) if config_file else None
        self._configured = {
            location: (source, file)
            for location, (source, file) in self._was_configured.items()
            # It was taken out of its file, or that file has moved and speaks for itself.
            if file != here and (Path(file).is_file() or not self._listed_here)
        }
        for location, source in self._listed_here.items():
            _, file = self._was_configured.get(location, (source, ""))
            self._configured[location] = source, here or file
        self._forgotten: list[str] = []
        self._asked_to_forget = False

        self.all = {**self._known, **{at: one for at, (one, _) in self._configured.items()}}
        for source in given:
            # What was said of a source before, such as its web address, holds until said otherwise.
            said = source.model_dump(exclude_defaults=True)
            earlier = self.all.get(source.location, source)
            self.all[source.location] = earlier.model_copy(update=said)
        # Before any owner is listed again, so that what is now excluded is among them.
        self.keys = self._keys_of(
            [*self.all.values(), *(one for one, _ in self._was_configured.values())]
        )
        self._given_a_branch = self._keys_of([one for one in given if one.branch is not None])
        self._overruled: list[Mark] = []

    def _keys_of(self, sources: Sequence[Source]) -> set[str]:
        return {
            at.key
            for one in sources
            for at in (RepoLocation(one.location, one), *last_listed(one, self._org.folder))
        }

    def chosen_branches(self, names: Sequence[stored.RepoName]) -> dict[str, str]:
        """What admins have chosen, by key. keystone.toml overrules it, and --branch replaces it."""
        fixed = self._keys_of([one for one, _ in self._configured.values() if one.branch])
        keys_of = {name: one.keys for one in names for name in (*one.former, one.name)}
        chosen: dict[str, str] = {}
        for mark in all_marks(self._org):
            if mark.kind == "branch" and (keys := keys_of.get(mark.subject)):
                if not self._given_a_branch.isdisjoint(keys):
                    self._overruled.append(mark)
                elif fixed.isdisjoint(keys):
                    chosen |= dict.fromkeys(keys, mark.value)
        return chosen

    def forget(self, name: str, keys: Sequence[str]) -> None:
        """`name` is a location, or the name of the repository that has these keys."""
        mine = {**{at: one for at, (one, _) in self._configured.items()}, **self._known}
        choices = [at for at in mine if at in self._known or at not in self._listed_here]
        found = [at for at in choices if at == name or RepoLocation(at, mine[at]).key in keys]
        if not found and not set(keys) - self.keys:
            raise KeystoneError(
                f"{name} was not given to keystone sync. "
                f"These were: {', '.join(choices) or 'none'}. "
                "A source in keystone.toml is removed there, and one of owner/* with --exclude."
            )
        self.keys.update(keys)
        self._forgotten += found
        self._asked_to_forget = True
        for location in found:
            self.all.pop(location, None)

    @property
    def dropped_any(self) -> bool:
        return self._asked_to_forget or bool(self._was_configured.keys() - self.all.keys())

    def notes(self) -> list[str]:
        elsewhere = self._configured.keys() & self.all.keys() - self._listed_here.keys()
        return [
            f"The sources of {file} were read too, but its other settings were not. "
            "Sync from its folder to apply them."
            for file in sorted({self._configured[at][1] or "keystone.toml" for at in elsewhere})
        ]

    def remember(self, added: Sequence[Source]) -> None:
        stored.remember_sources(self._org, added, self._configured)
        if self._overruled:
            replace_marks(self._org, self._overruled, [])

    def delete_forgotten(self) -> None:
        for location in self._forgotten:
            stored.forget_source(self._org, location)
            key = RepoLocation(location, Source(location=location)).key
            shutil.rmtree(self._org.folder / key, ignore_errors=True)
            discard_index(self._org)
