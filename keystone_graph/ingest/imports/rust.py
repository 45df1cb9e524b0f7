"""Rust: a path is followed through the module layout, to the deepest module that has a file."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct, field

from keystone_graph.base.paths import base_of, folder_of
from keystone_graph.ingest.imports.model import (
    Broken,
    Import,
    Language,
    ParsedFile,
    Scan,
    SourceFile,
)
from keystone_graph.ingest.imports.parsing import (
    Grammar,
    line_of,
    name_of,
    nested,
    read_toml,
    text_of,
)
from keystone_graph.ingest.imports.paths import (
    closest,
    files_ending,
    first_file,
    folders_above,
    join,
)

if TYPE_CHECKING:
    from tree_sitter import Node

_ITEMS = Grammar(
    "tree_sitter_rust",
    """
    (use_declaration argument: (_) @use)
    (extern_crate_declaration name: (_) @crate)
    (mod_item name: (_) @name !body) @mod
    (mod_item body: (_)) @scope
    """,
)
_MAX_PREFIX = 300  # characters, which every item of a `use` list repeats
_MAX_ATTRIBUTES = 50  # and comments; each step back passes all that come before
_OWNS_FOLDER = ("mod.rs", "lib.rs", "main.rs")
_CRATE_PER_FILE = ("tests", "examples", "benches", "src/bin", "")


class _Dependency(Struct):
    package: str = ""


class _Target(Struct):
    name: str = ""
    path: str = "src/lib.rs"


class _Dependencies(Struct, rename="kebab"):
    dependencies: dict[str, str | _Dependency] = {}
    dev_dependencies: dict[str, str | _Dependency] = {}
    build_dependencies: dict[str, str | _Dependency] = {}


class _Cargo(_Dependencies):
    package: _Target = field(default_factory=_Target)
    lib: _Target = field(default_factory=_Target)
    workspace: _Dependencies = field(default_factory=_Dependencies)
    target: dict[str, _Dependencies] = {}


def _read_cargo(text: str) -> ParsedFile:
    cargo = read_toml(text, _Cargo)
    requires: dict[str, str] = {}
    for table in (cargo, cargo.workspace, *cargo.target.values()):
        for name, spec in (
            table.build_dependencies | table.dev_dependencies | table.dependencies
        ).items():
            renamed = spec.package if isinstance(spec, _Dependency) else ""
            key = _identifier(name)
            requires[key] = _identifier(renamed) or requires.get(key, key)
    package = _identifier(cargo.package.name)
    if package:
        requires[cargo.lib.name or package] = package  # for its own tests and programs
    return ParsedFile(package=package, roots=[cargo.lib.path], requires=requires)


def _identifier(name: str) -> str:
    return name.replace("-", "_")


def _read_source(text: str) -> ParsedFile:
    """A target is a module path, or `./file` for a module with a `#[path]`."""
    imports = []
    matches = _ITEMS.find(text)
    for match, inline in nested(matches, lambda node: name_of(node.child_by_field_name("name"))):
        if node := match.get("use"):
            for path, line in _used(node, []):
                imports.append(Import("::".join(_from_file(path, inline)), line))
        elif node := match.get("crate"):
            imports.append(Import(f"::{name_of(node)}", line_of(node)))
        elif node := match.get("mod"):
            child = "::".join(["self", *inline, name_of(match["name"])])
            imports.append(Import(_stated_file(node) or child, line_of(node)))
    return ParsedFile(imports)


def _used(node: "Node", prefix: list[str]) -> Iterator[tuple[list[str], int]]:
    """Each path of a `use` tree, with its line."""
    if len(prefix) > _MAX_PREFIX or sum(map(len, prefix)) > _MAX_PREFIX:
        raise Broken
    head = node.child_by_field_name("path")
    if node.type == "use_list":
        for child in node.named_children:
            if not child.is_extra:
                yield from _used(child, prefix)
    elif items := node.child_by_field_name("list"):
        yield from _used(items, prefix + (name_of(head).split("::") if head else []))
    else:
        path = name_of(head if node.type == "use_as_clause" else node)
        yield prefix + path.split("::"), line_of(node)


def _from_file(path: list[str], inline: Sequence[str]) -> list[str]:
    """A path written inside `mod x { }`, as the top of the file would write it."""
    if not inline or path[0] not in ("self", "super"):
        return path
    if path[0] == "self":
        return ["self", *inline, *path[1:]]
    rest = path[1:] if path[1:2] == ["super"] else ["self", *path[1:]]
    return _from_file(rest, inline[:-1])


def _stated_file(module: "Node") -> str | None:
    node = module.prev_named_sibling
    for _ in range(_MAX_ATTRIBUTES):
        if not node or not (node.is_extra or node.type == "attribute_item"):
            break
        key, _, value = text_of(node).partition("=")
        if key.strip() == "#[path":
            return "./" + value.strip(' "]')
        node = node.prev_named_sibling
    return None


class _Resolver:
    def __init__(self, scans: Mapping[str, Scan]) -> None:
        self._scans = scans
        self._manifests: dict[SourceFile, ParsedFile] = {}  # by folder
        self._libraries: dict[str, list[SourceFile]] = defaultdict(list)
        for (repo, path), facts in files_ending(scans, "Cargo.toml"):
            folder = folder_of(path)
            self._manifests[SourceFile(repo, folder)] = facts
            if facts.package:
                entry = join(folder, facts.roots[0])
                self._libraries[facts.package] += first_file(scans, repo, [entry])

    def resolve(self, source: SourceFile, wanted: Import) -> list[SourceFile]:
        if wanted.target.startswith("./"):
            stated = join(folder_of(source.path), wanted.target)
            return first_file(self._scans, source.repo, [stated])
        path = [part.removeprefix("r#") for part in wanted.target.split("::")]
        if path[0] == "crate":
            return self._descend(self._crate_root(source), path[1:])
        if path[0] == "self":
            path = path[1:]
        elif path[0] != "super" and not self._declares(source, path[0]):
            name, *rest = path[1:] if path[0] == "" and path[1:] else path
            return self._descend(self._library(source, name), rest)
        found = [source]
        while found and path[:1] == ["super"]:
            found, path = self._parent(found[0]), path[1:]
        return self._descend(found, path)

    def _declares(self, file: SourceFile, module: str) -> bool:
        """A neighbour such as `tests/serde.rs` is not the `serde` that a test uses."""
        imports = self._scans[file.repo].facts[file.path].imports
        return bool(self._child(file, module)) and any(
            each.target == f"self::{module}" for each in imports
        )

    def _descend(self, found: list[SourceFile], path: Sequence[str]) -> list[SourceFile]:
        for name in path:
            if not found or not (child := self._child(found[0], name)):
                break
            found = child
        return found

    def _child(self, module: SourceFile, name: str) -> list[SourceFile]:
        if not name.isidentifier() or name in ("lib", "main"):
            return []
        inner = join(self._folder(module), name)
        return first_file(self._scans, module.repo, [f"{inner}.rs", f"{inner}/mod.rs"])

    def _folder(self, module: SourceFile) -> str:
        """Where a module's children lie."""
        if base_of(module.path) in _OWNS_FOLDER or self._crate_root(module) == [module]:
            return folder_of(module.path)
        return module.path.removesuffix(".rs")

    def _parent(self, module: SourceFile) -> list[SourceFile]:
        folder = folder_of(self._folder(module))
        owners = [f"{folder}.rs", *(join(folder, name) for name in _OWNS_FOLDER)]
        return first_file(self._scans, module.repo, owners)

    def _crate_root(self, file: SourceFile) -> list[SourceFile]:
        if base_of(file.path) in ("lib.rs", "main.rs"):
            return [file]
        candidates = []
        for folder in folders_above(file.path):
            candidates += [join(folder, "lib.rs"), join(folder, "main.rs")]
            if manifest := self._manifests.get(SourceFile(file.repo, folder)):
                entry, home = join(folder, manifest.roots[0]), folder_of(file.path)
                if f"/{file.path}".startswith(f"/{folder_of(entry)}/".replace("//", "/")):
                    candidates.append(entry)
                if home != folder_of(entry) and home in [join(folder, x) for x in _CRATE_PER_FILE]:
                    return [file]
                break
        return first_file(self._scans, file.repo, candidates)

    def _library(self, source: SourceFile, name: str) -> list[SourceFile]:
        """The crate that a manifest above the file calls `name`; the workspace may rename it."""
        package = ""
        for folder in folders_above(source.path):
            manifest = self._manifests.get(SourceFile(source.repo, folder))
            if manifest and package in ("", name):
                package = manifest.requires.get(name, package)
        return closest(source, self._libraries.get(package, ()))


LANGUAGE = Language({".rs": _read_source, "Cargo.toml": _read_cargo}, _Resolver)
