"""Divides a repository into what its team would call components."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Literal

from msgspec import Struct

from keystone_graph.base.file_roles import (
    is_code,
    is_package_manifest,
    is_program,
    role_of,
    without_namespace,
)
from keystone_graph.base.paths import ancestors, base_of, folder_of, folders_of

ModuleKind = Literal["code", "ci", "tests", "docs", "assets", "root"]

# Too large to hand over: this many files of code, given enough history to tell its parts apart…
MAX_FILES, ENOUGH_WORK = 80, 10
MAX_WORK = 1000  # …or this many changes, however large its repository is
MANY_SUBFOLDERS = 20  # a folder with this many and no code of its own is a list of components

_KINDS: dict[ModuleKind, re.Pattern[str]] = {
    "ci": re.compile(
        r"(?:\.?ci|\.(?:github|gitlab|gitea|forgejo|circleci|buildkite|woodpecker|azure[\w-]*)"
        r"|\.gitlab-ci|\.?kokoro|bamboo-specs|zuul\.d)(?:/|$)"
    ),
    "tests": re.compile(
        r"(?:.*/)?(?:(?:[\w.-]+[._-])?(?:unit|integration|e2e|functional)?tests?|testing|__tests__"
        r"|specs?|test[-_]?(?:suite|data|utils?|fixtures)|e2e|cypress|fixtures|fuzz"
        r"|playwright|testcafe"
        r"|(?:android|common|jvm)test|bench(?:es|marks?)?)(?:/|$)"
        r"|tests?[-_]"  # deeper down, `test-results` may well be a feature
    ),
    "docs": re.compile(
        r"(?:.*/)?(?:docs?|documentation|examples?|samples|notebooks|man|doxygen|img"
        r"|release-?notes|changelogs?(?:\.d)?)(?:/|$)|demos?(?:/|$)"
    ),
}
_TESTS_IN_CAMEL_CASE = re.compile(r"(?<=[a-zI])Tests\w*")
_COMPONENT_LISTS = {"services", "packages", "apps", "crates", "plugins"}
_TEMPLATE_LAYERS = {"views", "templates"}  # their subfolders are pages, and no components
_RESOURCES = {"resources", "res", "properties", "static", "public", "assets"}
_MIGRATIONS = re.compile(r"migrations|migrate|alembic", re.IGNORECASE)  # each has a folder
_VERSION = re.compile(r"version\.\w+", re.IGNORECASE)
_PACKAGE_MARKERS = {"__init__.py", "package-info.java", "doc.go"}


class Folders(Struct):
    """What the paths of a repository's files say, whatever work is done on them."""

    subfolders: dict[str, list[str]]  # of every folder
    size: dict[str, float]  # the files of code in it, at any depth
    with_code: set[str]  # of their own
    whole: set[str]  # never split, since they are not code, or are templates or migrations
    named: set[str]  # as one module each, in the settings
    packages: set[str]


def read_folders(files: Collection[str], named: Sequence[str]) -> Folders:
    """`files` are those that count today."""
    subfolders: dict[str, list[str]] = {folder: [] for folder in sorted(folders_of(files))}
    for folder in [*subfolders][1:]:
        subfolders[folder_of(folder)].append(folder)
    code = [path for path in files if is_code(path)]
    size = _at_any_depth(Counter(map(folder_of, code)))
    programs = _at_any_depth(Counter(folder_of(one) for one in code if is_program(base_of(one))))
    stated = {
        folder
        for pattern in named
        for folder in subfolders
        if fnmatchcase(folder, pattern) and folder.count("/") == pattern.count("/")
    }
    packages = {
        folder
        for folder, _, name in (path.rpartition("/") for path in files)
        if folder and is_package_manifest(name) and _kind_by_path(folder) == "code"
        if size[folder] or name == "Chart.yaml"  # a build file alone is no component
        if stated.isdisjoint(ancestors(folder)) and role_of(f"{folder}/x") == "source"
    }
    above_packages = folders_of(packages)

    def is_templates(folder: str) -> bool:
        is_layer = base_of(folder).lower() in _TEMPLATE_LAYERS and folder not in above_packages
        return is_layer and programs[folder] * 2 < size[folder]

    with_code = {
        folder_of(path)
        for path in code
        if base_of(path) not in _PACKAGE_MARKERS and role_of(path) == "source"
    }
    whole = {
        folder
        for folder, below in subfolders.items()
        if not below
        or _kind_by_path(folder) != "code"
        or is_templates(folder)
        or _MIGRATIONS.fullmatch(base_of(folder))
    }
    return Folders(subfolders, dict(size), with_code, whole, stated, packages)


class Division(Struct):
    roots: set[str]  # the folders that are modules
    split: set[str]  # those whose subfolders are

    def module_at(self, folder: str, folders: Folders) -> str | None:
        """The module's folder. None if the folder would be a module but was deleted."""
        nearest = next((up for up in ancestors(folder) if up in folders.subfolders), "")
        if nearest != folder and nearest in self.split:
            return None
        return next((up for up in ancestors(nearest) if up in self.roots), "")


def divide(folders: Folders, work: Mapping[str, float], split_share: float) -> Division:
    """`work` has, by folder, the parts of changes that went to the files directly in it."""
    return _Divider(folders, work, split_share).divide()


class _Divider:
    def __init__(self, folders: Folders, work: Mapping[str, float], split_share: float) -> None:
        self._folders = folders
        self._work = _at_any_depth(work)
        self._large_work = min(split_share * sum(work.values()), MAX_WORK)
        self._above_packages = folders_of(folders.packages)

    def divide(self) -> Division:
        folders, waiting = self._folders, [("", False)]
        division = Division({""} | folders.named, set())
        while waiting:
            folder, in_package = waiting.pop()
            in_package |= folder in folders.packages
            if folder in folders.named:
                continue
            if not folder or self._must_split(folder, in_package):
                division.split.add(folder)
                waiting += [(subfolder, in_package) for subfolder in folders.subfolders[folder]]
                if folder in folders.with_code:
                    division.roots.add(folder)
            else:
                division.roots.add(folder)
                waiting += [(package, True) for package in self._packages_below(folder)]
        return division

    def _must_split(self, folder: str, in_package: bool) -> bool:
        folders, work = self._folders, self._work[folder]
        if folder in folders.whole:
            return False
        if work > MAX_WORK or (folders.size.get(folder, 0) > MAX_FILES and work >= ENOUGH_WORK):
            return True
        if in_package:  # its manifest says that it is one thing
            return False
        is_a_list = folder not in folders.with_code and (
            folder in self._above_packages
            or folder in _COMPONENT_LISTS
            or (len(folders.subfolders[folder]) >= MANY_SUBFOLDERS and work >= ENOUGH_WORK)
        )
        return is_a_list or work > self._large_work

    def _packages_below(self, folder: str) -> list[str]:
        """The outermost ones."""
        found, folders = [], self._folders
        for below in folders.subfolders[folder] if folder in self._above_packages else ():
            found += [below] if below in folders.packages else self._packages_below(below)
        return found


def kind_of_module(folder: str, files: Sequence[str]) -> ModuleKind:
    if not folder:  # some repositories keep their code at the top
        at_top = (path for path in files if "/" not in path)
        return "code" if any(is_program(path) and is_code(path) for path in at_top) else "root"
    kind = _kind_by_path(folder)
    if kind in ("tests", "docs"):
        return kind
    names = {base_of(path) for path in files if is_code(path)} - _PACKAGE_MARKERS
    if len(names) == 1 and _VERSION.fullmatch(min(names)) and base_of(folder).lower() == "version":
        return "assets"
    roles = Counter(map(role_of, files))
    made = roles["source"] + roles["script"] + roles["config"]
    is_material = made * 2 < len(files) or base_of(folder).lower() in _RESOURCES
    if not made or (not roles["source"] and kind == "code" and is_material):
        return "docs" if roles["prose"] > roles["clutter"] else "assets"
    return kind


def _kind_by_path(folder: str) -> ModuleKind:
    lowered = without_namespace(_TESTS_IN_CAMEL_CASE.sub("-tests", folder).lower())
    return next((kind for kind, rule in _KINDS.items() if rule.match(lowered)), "code")


def _at_any_depth(direct: Mapping[str, float]) -> dict[str, float]:
    total: dict[str, float] = defaultdict(float)
    for folder, amount in direct.items():
        for up in ancestors(folder):
            total[up] += amount
    return total
