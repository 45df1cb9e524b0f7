"""Every way to spell an organisation's people and modules, indexed once for each build."""

import re
from collections import Counter, defaultdict
from weakref import WeakKeyDictionary

from keystone_graph.analysis.directory import Directory
from keystone_graph.base.text import fold

_SEPARATORS = str.maketrans("-_.@", "    ")
_indexes: WeakKeyDictionary[Directory, "NameIndex"] = WeakKeyDictionary()


class NameIndex:
    """Keys are folded, with a space for each hyphen, underscore or dot."""

    def __init__(self, directory: Directory) -> None:
        self.whole: dict[str, set[str]] = defaultdict(set)  # logins and full names, to ids
        self.first: dict[str, set[str]] = defaultdict(set)
        self.other: dict[str, set[str]] = defaultdict(set)  # middle and last names
        for person in directory.people.values():
            for name in person.known_as:
                self.whole[key_of(name)].add(person.id)
                if len(parts := [key_of(part) for part in name.split()]) > 1:
                    self.whole[f"{parts[0]} {parts[-1]}"].add(person.id)
                    self.first[parts[0]].add(person.id)
                    for part in parts[1:]:
                        self.other[part].add(person.id)
        self.active = {person.id for person in directory.people.values() if person.active}
        self.repos = {key: name for name in directory.repos for key in _keys(name)}
        pairs = [(part, name) for name in directory.repos for part in key_of(name).split()]
        times = Counter(part for part, _ in pairs)
        # "browser" for falkordb-browser, where no other repository has that word.
        self.repo_parts = {part: name for part, name in pairs if times[part] == 1 and len(part) > 2}
        self.teams = {key_of(team.name): team.name for team in directory.teams.values()}
        self.folders = {
            key: last
            for folders in directory.folders.values()
            for folder in folders
            if (last := folder.rpartition("/")[2])
            for key in _keys(last)
        }
        self._people = sorted({*self.whole, *self.first, *self.other})
        self._places = sorted({*self.repos, *self.folders})

    def people(self, key: str) -> set[str]:
        return self.whole.get(key) or self.first.get(key) or self.other.get(key) or set()

    def likeliest(self, key: str) -> set[str]:
        """Of several who have that name, the only active one."""
        found = self.people(key)
        return active if len(active := found & self.active) == 1 else found

    def nearest_person(self, key: str) -> str | None:
        """A misspelling, or a short form such as "pete" that begins one active person's name."""
        begun = [
            name
            for name, people in self.first.items()
            if len(key) > 2 and name.startswith(key) and people & self.active
        ]
        if key.endswith("s") and key[:-1] in self.first:  # a possessive with no apostrophe
            return key[:-1]
        return begun[0] if len(begun) == 1 else _one_slip_from(key, self._people)

    def nearest_place(self, key: str) -> str | None:
        return _one_slip_from(key, self._places)


def names_in(directory: Directory) -> NameIndex:
    if directory not in _indexes:
        _indexes[directory] = NameIndex(directory)
    return _indexes[directory]


def key_of(text: str) -> str:
    return " ".join(fold(text).translate(_SEPARATORS).split())


def _keys(name: str) -> set[str]:
    """QueryWeaver is also "query weaver", and code-graph also "codegraph"."""
    spaced = key_of(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    return {key_of(name), spaced, spaced.replace(" ", "")}


def _one_slip_from(key: str, keys: list[str]) -> str | None:
    """Two slips for a long name. None if several are as near."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    if len(key) < 4:
        return None
    slips = 2 if len(key) > 9 else 1
    near = process.extract(key, keys, scorer=OSA.distance, score_cutoff=slips, limit=2)
    if not near or (len(near) == 2 and near[0][1] == near[1][1]) or near[0][0][0] != key[0]:
        return None
    return str(near[0][0])
