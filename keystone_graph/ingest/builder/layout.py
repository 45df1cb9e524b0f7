"""Places a repository's files in modules, and says what each module is."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from msgspec import Struct

from keystone_graph.base.file_roles import is_code, is_program, is_supporting, role_of
from keystone_graph.base.paths import folder_of
from keystone_graph.connectors.codeowners.dialects import sections_of
from keystone_graph.db.columns import (
    Flags,
    Floats,
    Ints,
    Strings,
    digest_of,
    flags,
    group_by,
    ints,
    lists,
    order_by,
    pair,
    sums,
    where,
)
from keystone_graph.ingest.builder.history import NONE
from keystone_graph.ingest.builder.modules import Division, kind_of_module
from keystone_graph.ingest.builder.places import Places

LESSER_FILE = 0.2  # what a test, a style sheet or a CI file adds to the size of a module
USUAL_BYTES, MOST_BYTES = 10_000, 150_000  # a file that is larger still is mostly data
_LAYOUT_FILES = (".css", ".scss", ".less", ".html")
SUPPORTING_PART = 0.05  # what the bytes of supporting code count


class ModuleFact(Struct, array_like=True):
    folder: str
    kind: str
    is_supporting: bool  # it has no product code
    files: int
    owners: list[str]  # as CODEOWNERS has them, without addresses
    owners_line: int | None
    languages_not_read: list[str]  # for imports, by extension
    imports_read: bool  # of any of its code


class Layout(Struct):
    made_from: str
    division: Division
    modules: list[ModuleFact]  # in the order of their folders
    listing: Strings  # the paths of each, to be searched
    # The rest is by file.
    module: Ints
    is_own: Flags  # its module's own code, as it exists today
    is_code: Flags
    is_product: Flags
    at_stake: Floats  # 1 for its module's product code, or its own code if it has none
    bytes_worth: Floats  # how much its bytes count in its module's size; 0 for a lesser file


class Touches(Struct):
    """What one change did in one module, in the order of the changes."""

    change: Ints
    module: Ints
    files: Ints
    share: Floats  # of the change's files
    live: Floats  # the part of that share which is the module's own code


def lay_out(
    places: Places,
    division: Division,
    codeowners: str,
    dialect: str,
    previous: Layout | None,
) -> Layout:
    made_from = digest_of(places.made_from, division, codeowners, dialect)
    if previous and previous.made_from == made_from:
        return previous
    homes = [division.module_at(folder, places.folders) for folder in places.folder_names]
    counted = np.flatnonzero(places.counts_today)
    folders = sorted({homes[at] or "" for at in np.unique(places.folder[counted]).tolist()})
    position: dict[str | None, int] = {folder: at for at, folder in enumerate(folders)}
    module = ints(position.get(home, NONE) for home in homes)[places.folder]
    counted = counted[order_by(module[counted])]
    files = lists(module[counted], len(folders), ints(counted)).values(np.arange(len(folders)))
    paths = [places.path.values(ints(own)) for own in files]

    listing = Strings.of("".join(f"\n/{path}" for path in own).lower() + "\n" for own in paths)
    is_own, code, product = np.zeros((3, len(module)), np.bool_)
    at_stake, worth = np.zeros((2, len(module)))
    layout = Layout(
        made_from, division, [], listing, module, is_own, code, product, at_stake, worth
    )
    owners = owners_of(paths, codeowners, dialect)
    for folder, rows, own, (named, line) in zip(folders, files, paths, owners, strict=True):
        kind = kind_of_module(folder, own)
        wanted = _own_code(kind, own)
        is_own[rows], code[rows] = wanted, [*map(is_code, own)]
        if kind == "code":
            product[rows] = code[rows] & ~flags(map(is_supporting, own))
            worth[rows] = np.where(product[rows], 1, SUPPORTING_PART * code[rows])
            worth[rows] *= ~flags(path.endswith(_LAYOUT_FILES) for path in own)
        supports = not product[rows].any()
        at_stake[rows] = (
            is_own[rows] if supports else np.maximum(product[rows], LESSER_FILE * code[rows])
        )
        languages = _languages(path for path, kept in zip(own, wanted, strict=True) if kept)
        layout.modules.append(ModuleFact(folder, kind, supports, len(own), named, line, *languages))
    return layout


def module_sizes(layout: Layout, file_bytes: Ints) -> Floats:
    """In files of code of the usual length."""
    own = np.flatnonzero(layout.is_own)
    length = np.where(file_bytes[own] < 0, USUAL_BYTES, file_bytes[own].clip(max=MOST_BYTES))
    worth = layout.bytes_worth[own]
    size = np.where(worth, worth * length / USUAL_BYTES, LESSER_FILE)
    return sums(layout.module[own], len(layout.modules), size)


def module_finder(places: Places, layout: Layout) -> Callable[[str], int]:
    """For any path, also one that no change has had."""
    position: dict[str | None, int] = {one.folder: at for at, one in enumerate(layout.modules)}
    module_at = layout.division.module_at
    return lambda path: position.get(module_at(folder_of(path), places.folders), NONE)


def touches_of(change: Ints, module: Ints, is_own: Flags) -> Touches:
    """From a row for each file of each change."""
    groups = group_by(pair(change, module + 1))
    touched, files = change[groups.first], groups.sizes()
    total = np.bincount(change)[touched]
    found = Touches(touched, module[groups.first], files, files / total, groups.sum(is_own) / total)
    return where(found, found.module != NONE)


def touches_of_paths(changes: Sequence[Sequence[str]], module_of: Callable[[str], int]) -> Touches:
    change = np.arange(len(changes)).repeat(ints(map(len, changes)))
    module = ints(module_of(path) for paths in changes for path in paths)
    return touches_of(change, module, np.zeros(len(module), np.bool_))


def _own_code(kind: str, files: Sequence[str]) -> list[bool]:
    """Manifests and settings are a module's code only where it has no other, as in a Helm chart."""
    if kind not in ("code", "ci"):
        return [True] * len(files)
    roles = [*map(role_of, files)]
    has_source = kind == "code" and "source" in roles
    wanted = ("source", "script") if has_source else ("source", "script", "config")
    return [role in wanted for role in roles]


def _languages(own_code: Iterable[str]) -> tuple[list[str], bool]:
    """Those whose imports are not read, and whether any are."""
    from keystone_graph.ingest.imports.languages import kind_of

    names = sorted(
        filter(is_program, {f"x.{path.rpartition('.')[2].lower()}" for path in own_code})
    )
    return [name[1:] for name in names if not kind_of(name)], any(map(kind_of, names))


def owners_of(
    modules: Iterable[Sequence[str]], codeowners: str, dialect: str
) -> Iterator[tuple[list[str], int | None]]:
    """For the files of each: the owners and the line that cover most of them, in each section."""
    sections = sections_of(codeowners, dialect)
    for files in modules:
        owners, line = list[str](), None
        for section in sections:
            if section.rules and (
                rule := Counter(map(section.owning_rule, files)).most_common(1)[0][0]
            ):
                owners += (owner for owner in rule.owners if owner.startswith("@"))
                line = rule.line if rule.owners or not line else line
        yield list(dict.fromkeys(owners)), line
