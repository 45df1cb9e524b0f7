"""What is read from a file, and what a language has to provide."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from msgspec import Struct

MAX_SOURCE_BYTES = 1_000_000


class Import(Struct, frozen=True, array_like=True, gc=False):
    target: str
    line: int
    names: tuple[str, ...] = ()  # what is taken from the target, where that decides the file
    implied: bool = False  # a name used without an import; `names` are then the scopes around it


class ParsedFile(Struct, omit_defaults=True):
    """What one file says. It follows from the content alone, so paths are as written."""

    imports: list[Import] = []
    package: str = ""  # the name under which others import this code
    roots: list[str] = []  # where that code starts: source folders or entry files
    aliases: dict[str, list[str]] = {}  # import patterns and the paths they stand for
    requires: dict[str, str] = {}  # each dependency's local name and its package name
    members: list[str] = []  # workspace patterns
    extends: list[str] = []
    declares: list[str] = []  # the types, functions and constants that others can name
    usings: list[str] = []  # namespaces whose names need no prefix in this file
    project_usings: list[str] = []  # the same, for every file of its project


@dataclass(frozen=True)
class Scan:
    """One commit of one repository. Any path can be a target, even one that was not read."""

    paths: frozenset[str]
    facts: Mapping[str, ParsedFile]
    skipped: int


class SourceFile(NamedTuple):
    repo: str
    path: str


class Broken(Exception):
    """Nothing can be learned from this file."""


class Resolver(Protocol):
    def resolve(self, source: SourceFile, wanted: Import) -> Sequence[SourceFile]:
        """The files meant; none if they lie outside the organisation or are in doubt."""


Reader = Callable[[str], ParsedFile]


@dataclass(frozen=True, eq=False)
class Language:
    readers: Mapping[str, Reader]  # by file name, or by extension with its dot
    resolver: Callable[[Mapping[str, Scan]], Resolver]
