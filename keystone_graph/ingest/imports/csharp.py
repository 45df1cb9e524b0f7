"""C#: a type that a file names is looked up through its namespaces, in the projects it can see."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING
from xml.parsers import expat

from keystone_graph.base.paths import base_of, folder_of
from keystone_graph.ingest.imports.model import (
    Broken,
    Import,
    Language,
    ParsedFile,
    Scan,
    SourceFile,
)
from keystone_graph.ingest.imports.parsing import Grammar, line_of, name_of, nested
from keystone_graph.ingest.imports.paths import closest, files_ending, folders_above, join

if TYPE_CHECKING:
    from tree_sitter import Node

_TYPE = "[(identifier) (qualified_name) (generic_name)] @used"
_NAMES = Grammar(
    "tree_sitter_c_sharp",
    f"""
    (using_directive) @using
    [(namespace_declaration) (file_scoped_namespace_declaration)] @scope @namespace
    [(class_declaration) (struct_declaration) (interface_declaration) (enum_declaration)
     (record_declaration) (delegate_declaration)] @scope
    (type_parameter (identifier) @own)
    (property_declaration name: (_) @member) (variable_declarator . (identifier) @member)
    (_ type: {_TYPE}) (base_list {_TYPE}) (type_argument_list {_TYPE})
    (method_declaration {_TYPE} name: (_))
    (as_expression right: {_TYPE}) (is_expression right: {_TYPE})
    (attribute name: (_) @attribute)
    (member_access_expression expression: [(identifier) (generic_name)] @receiver)
    """,
)
_SHARED = ("Directory.Build.props", "Directory.Build.targets")
_PROPERTY = re.compile(r"\$\(\w++\)")


def _spelling(node: "Node | None") -> str:
    """A name as the runtime spells it, where ``List`1`` is another type than `List`."""
    if node and node.type == "qualified_name":
        return ".".join(_spelling(node.child_by_field_name(x)) for x in ("qualifier", "name"))
    if node and node.type == "generic_name":
        return name_of(node.children[0]) + _arity(node)
    return name_of(node).removeprefix("global::")


def _arity(node: "Node") -> str:
    lists = (x for x in node.children if x.type in ("type_argument_list", "type_parameter_list"))
    return "".join(f"`{sum(x.type == ',' for x in each.children) + 1}" for each in lists)


def _declared(node: "Node") -> str:
    return _spelling(node.child_by_field_name("name")) + _arity(node)


def _read_source(text: str) -> ParsedFile:
    facts = ParsedFile()
    matches = _NAMES.find(text)
    members = {name_of(match["member"]) for match in matches if "member" in match}
    taken = {name_of(match["own"]) for match in matches if "own" in match}
    for match in matches:
        if (node := match.get("scope")) and node.type == "file_scoped_namespace_declaration":
            facts.package = _declared(node)
    scopes = [m for m in matches if "scope" not in m or m["scope"].type[:5] != "file_"]
    used: dict[tuple[str, str], int] = {}
    for match, around in nested(scopes, _declared):
        scope = ".".join(filter(None, (facts.package, *around)))
        if node := match.get("scope"):
            if "namespace" not in match:
                facts.declares.append(f"{scope}.{_declared(node)}".lstrip("."))
        elif node := match.get("using"):
            words = {child.type for child in node.children}
            name = _spelling([node, *(x for x in node.named_children if not x.is_extra)][-1])
            if words & {"static", "=", "name_equals"}:
                facts.imports.append(Import(name, line_of(node), (scope,)))
                taken.add(name_of(node.child_by_field_name("name")))
            else:
                (facts.project_usings if "global" in words else facts.usings).append(name)
        elif node := match.get("used") or match.get("attribute") or match.get("receiver"):
            name = _spelling(node)
            if "attribute" in match:
                name = f"{name.removesuffix('Attribute')}Attribute"
            if name != "var" and not ("receiver" in match and (name in members or name >= "_")):
                used.setdefault((name, scope), line_of(node))
    facts.imports += (
        Import(name, line, (scope,), implied=True)
        for (name, scope), line in used.items()
        if name.partition(".")[0] not in taken
    )
    return facts


def _read_project(text: str) -> ParsedFile:
    """A target is `./` and the path of a project, or `nuget:` and the name of a package."""
    if "<!DOCTYPE" in text:  # MSBuild allows none, and its entities can expand without end
        raise Broken
    facts = ParsedFile()
    parser = expat.ParserCreate()
    content: list[str] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        content.clear()
        _note(facts, tag, attributes, parser.CurrentLineNumber)

    def end(tag: str) -> None:
        if tag == "PackageId" or (tag == "AssemblyName" and not facts.package):
            facts.package = "".join(content).strip()
        content.clear()

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = content.append
    try:
        parser.Parse(text, True)
    except expat.ExpatError:
        raise Broken from None
    return facts


def _note(facts: ParsedFile, tag: str, attributes: dict[str, str], line: int) -> None:
    for item in filter(None, map(str.strip, attributes.get("Include", "").split(";"))):
        if tag == "ProjectReference":
            facts.imports.append(Import("./" + item.replace("\\", "/"), line))
        elif tag == "PackageReference":
            facts.imports.append(Import(f"nuget:{item.lower()}", line))
        elif tag == "Using" and not {"Alias", "Static"} & attributes.keys():
            facts.project_usings.append(item)


class _Resolver:
    """A project is known by its folder. Code outside every project sees its whole repository."""

    def __init__(self, scans: Mapping[str, Scan]) -> None:
        self._scans = scans
        self._manifests: dict[SourceFile, list[SourceFile]] = defaultdict(list)
        self._named: dict[str, list[SourceFile]] = defaultdict(list)
        for file, facts in files_ending(scans, ".csproj"):
            self._manifests[SourceFile(file.repo, folder_of(file.path))].append(file)
            name = base_of(file.path)
            stated = "" if "$" in facts.package else facts.package
            self._named[name].append(file)
            self._named[f"nuget:{stated or name.removesuffix('.csproj')}".lower()].append(file)
        self._project = cache(self._nearest_project)
        self._visible = cache(self._referenced_projects)
        self._usings = cache(self._usings_of)
        self._types: dict[str, list[SourceFile]] = defaultdict(list)
        self._homes: dict[str, set[str]] = defaultdict(set)  # the namespaces that hold a name
        self._global: dict[SourceFile | None, set[str]] = defaultdict(set)
        for file, facts in files_ending(scans, ".cs"):
            self._global[self._project(file) or SourceFile(file.repo, "/")] |= {
                *facts.project_usings
            }
            for name in dict.fromkeys(facts.declares):
                self._types[name].append(file)
                namespace, _, bare = name.rpartition(".")
                self._homes[bare].add(namespace)

    def resolve(self, source: SourceFile, wanted: Import) -> list[SourceFile]:
        if not wanted.names:
            return self._reference(source, wanted.target)
        scope, name = wanted.names[0], wanted.target
        while True:
            if found := self._type(source, scope, name):
                return self._one(source, found)
            if not scope:
                break
            scope = scope.rpartition(".")[0]
        homes = self._homes.get(name.partition(".")[0], set()) & self._usings(source)
        options = [found for home in homes if (found := self._type(source, home, name))]
        return self._one(source, options[0]) if len(options) == 1 else []

    def _type(self, source: SourceFile, scope: str, name: str) -> list[SourceFile]:
        files = self._types.get(f"{scope}.{name}".lstrip("."), [])
        if files and (project := self._project(source)):
            return [file for file in files if self._project(file) in self._visible(project)]
        return [file for file in files if file.repo == source.repo]

    def _one(self, source: SourceFile, files: list[SourceFile]) -> list[SourceFile]:
        """Of the parts of a partial type, the one with the shortest name stands for it."""
        if source in files:
            return [source]
        own = [file for file in files if self._project(file) == self._project(source)] or files
        if len({self._project(file) or folder_of(file.path) for file in own}) > 1:
            return []
        return [min(own, key=lambda file: (len(base_of(file.path)), file))]

    def _reference(self, manifest: SourceFile, target: str) -> list[SourceFile]:
        if target.startswith("nuget:"):
            return closest(manifest, self._named.get(target, ()))
        if _PROPERTY.search(target):  # only a build knows the folder, so the name must do
            named = self._named.get(base_of(_PROPERTY.sub("/", target)), [])
            own = [file for file in named if file.repo == manifest.repo]
            return own if len(own) == 1 else []
        path = join(folder_of(manifest.path), target)
        return [SourceFile(manifest.repo, path)] if path in self._scans[manifest.repo].paths else []

    def _nearest_project(self, file: SourceFile) -> SourceFile | None:
        folders = (SourceFile(file.repo, folder) for folder in folders_above(file.path))
        return next((folder for folder in folders if folder in self._manifests), None)

    def _settings(self, project: SourceFile) -> Iterator[tuple[SourceFile, ParsedFile]]:
        """A project's own files and those that MSBuild adds from the folders above it."""
        own = [file.path for file in self._manifests.get(project, ())]
        above = [join(x, name) for x in folders_above(join(project.path, "*")) for name in _SHARED]
        facts = self._scans[project.repo].facts
        return ((SourceFile(project.repo, p), facts[p]) for p in (*own, *above) if p in facts)

    def _referenced_projects(self, project: SourceFile) -> set[SourceFile]:
        seen, waiting = {project}, [project]
        while waiting:
            for manifest, facts in self._settings(waiting.pop()):
                for wanted in facts.imports:
                    for file in self._reference(manifest, wanted.target):
                        if (other := SourceFile(file.repo, folder_of(file.path))) not in seen:
                            seen.add(other)
                            waiting.append(other)
        return seen

    def _usings_of(self, file: SourceFile) -> set[str]:
        project = self._project(file) or SourceFile(file.repo, "/")
        stated = (name for _, facts in self._settings(project) for name in facts.project_usings)
        return {*self._scans[file.repo].facts[file.path].usings, *self._global[project], *stated}


LANGUAGE = Language(
    {".cs": _read_source, **dict.fromkeys((".csproj", *_SHARED), _read_project)}, _Resolver
)
