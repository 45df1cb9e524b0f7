"""Paths within a repository, and the names of modules. The root folder is the empty string."""

from collections import Counter, defaultdict, deque
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from itertools import chain

ROOT = "."
MOST_RULES_A_NAME = 1000  # the last ones; more would make every path slow


def module_id(repo: str, folder: str) -> str:
    return f"{repo}:{folder or ROOT}"


def split_module_id(module: str) -> tuple[str, str]:
    repo, _, folder = module.partition(":")
    return repo, "" if folder == ROOT else folder


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def base_of(path: str) -> str:
    return path.rpartition("/")[2]


def ancestors(folder: str) -> Iterator[str]:
    """The folder itself, then each one above it, without the root."""
    while folder:
        yield folder
        folder = folder_of(folder)


def lies_in(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(f"{folder}/")


def folders_of(files: Iterable[str]) -> Collection[str]:
    """Every folder that holds one of the files at any depth, the root included."""
    return {""} | {up for folder in set(map(folder_of, files)) for up in ancestors(folder)}


def follow_folder(folder: str, moves: Mapping[str, str], existing: Container[str]) -> str:
    """Where a folder is now, after any moves of itself or of a folder above it."""
    followed = set()  # a folder can move away and back, or into itself
    while folder not in existing:
        moved = next((up for up in ancestors(folder) if up in moves and up not in followed), None)
        if moved is None:
            break
        followed.add(moved)
        folder = (moves[moved] + folder[len(moved) :]).lstrip("/")
    return folder


class RuleIndex:
    """Files each rule under the rarest name that it needs, so that a path meets only a few."""

    def __init__(self, names_of_rules: Sequence[Sequence[str]]) -> None:
        uses = Counter(name for names in names_of_rules for name in names)
        self._by_name: dict[str, deque[int]] = defaultdict(lambda: deque(maxlen=MOST_RULES_A_NAME))
        for position, names in enumerate(names_of_rules):
            self._by_name[min(names, key=uses.__getitem__, default="")].append(position)

    def candidates(self, path: str) -> list[int]:
        """The positions of the rules that may match, the last first."""
        found = (self._by_name.get(name, ()) for name in {"", *path.split("/")})
        return sorted(chain.from_iterable(found), reverse=True)
