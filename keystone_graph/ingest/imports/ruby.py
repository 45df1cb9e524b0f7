"""Ruby: a required file is found on the load path, and a constant where autoloading expects it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache

from keystone_graph.base.paths import base_of, folder_of
from keystone_graph.ingest.imports.model import (
    Broken,
    Import,
    Language,
    ParsedFile,
    Scan,
    SourceFile,
)
from keystone_graph.ingest.imports.parsing import Grammar, line_of, name_of, nested, text_of
from keystone_graph.ingest.imports.paths import (
    closest,
    files_ending,
    first_file,
    folders_above,
    join,
)

_NAMES = Grammar(
    "tree_sitter_ruby",
    """
    (call !receiver method: (identifier) @call arguments: (argument_list (_) @path .)
      (#any-of? @call "require" "require_relative" "require_dependency" "autoload"))
    [(class) (module)] @scope
    (assignment left: (constant) @assigned)
    (superclass (_) @parent)
    (call method: (constant) @method)
    [(constant) (scope_resolution)] @used
    """,
)
_CONSTANT = re.compile(r"(?:::)?[A-Z]\w*+(?:::[A-Z]\w*+)*+")
_PATH = re.compile(
    r"""(?P<expand>File\.expand_path\()?["'](?P<here>\#\{__dir__\}/)?(?P<path>[\w./-]++)["']
    (?(expand),(?P<base>__dir__|__FILE__|File\.dirname\(__FILE__\))\))""",
    re.VERBOSE,
)
_HEREDOC = re.compile(r"""<<[~-]?(?:(\w++)|(["'`])(.{0,250}?)(?:\2|$)|["'`](.{251}))""")
_MAX_OPEN_HEREDOC_BYTES = 250
_MAX_OPEN_STRINGS = 100
_GEM_NAME = re.compile(r"""(?:\.name\s*+=|Specification\.new[ (])\s*+["']([\w.-]++)["']""")
_LOAD_PATHS = re.compile(r"\.require_paths?\s*+=\s*+(?:%w)?(.*)")
_DEPENDENCY = re.compile(
    r"""^[ \t]*+(?:gem|\w++\.add_\w{0,12}dependency)[ (]++(?:["']|%q<)([\w.-]++)""", re.MULTILINE
)
_AUTOLOAD_ROOT = re.compile(r"(?:^|/)(?:lib|app/[^/]+(?:/concerns)?)$")
_AUTOLOAD_SETTING = re.compile(
    r"^[ \t]*+config\.(?:autoload|eager_load)"
    r"_paths([^\n\[(]*+(?:[\[(][^\])]{0,1000}+)?.*)",
    re.MULTILINE,
)
_FOLDER = re.compile(r"""(?:["']|\}/)(\w[\w/]*+)(?=["'\s)\]])""")


def _read_source(text: str) -> ParsedFile:
    """A target is a name on the load path, `./file`, or a constant with the scopes around it."""
    if _overruns_grammar(text):
        raise Broken
    settings = _AUTOLOAD_SETTING.findall(text)
    facts = ParsedFile(roots=[folder for line in settings for folder in _FOLDER.findall(line)])
    matches = _NAMES.find(text)
    parents = {match["parent"].start_byte for match in matches if "parent" in match}
    defined = [m["scope"].child_by_field_name("name") for m in matches if "scope" in m]
    defined += [m.get("assigned") or m.get("method") for m in matches]
    not_uses = {node.start_byte for node in defined if node}
    used: dict[tuple[str, tuple[str, ...]], int] = {}
    end = 0
    for match, around in nested(matches, lambda node: name_of(node.child_by_field_name("name"))):
        if node := match.get("path"):
            if target := _required(text_of(match["call"]), name_of(node)):
                facts.imports.append(Import(target, line_of(node)))
        elif node := match.get("scope") or match.get("assigned"):
            name = name_of(node.child_by_field_name("name") or node)
            facts.declares.append(_qualified((*around, name)))
        elif (node := match.get("used")) and node.start_byte >= end:
            end = node.end_byte  # the parts of A::B are no uses of their own
            if node.start_byte not in not_uses and _CONSTANT.fullmatch(name := name_of(node)):
                scopes = around[:-1] if node.start_byte in parents else around
                used.setdefault((name, scopes), line_of(node))
    facts.imports += (Import(name, n, scopes, implied=True) for (name, scopes), n in used.items())
    return facts


def _overruns_grammar(text: str) -> bool:
    """The grammar keeps open heredocs and strings in a small buffer, and crashes when it fills."""
    heredocs: list[str] = []
    strings = 0
    for line in text.split("\n") if "<<" in text else ():
        if (name := line.strip()) in heredocs:
            heredocs.remove(name)
        heredocs += (word or quoted or long for word, _, quoted, long in _HEREDOC.findall(line))
        strings += line.count("#{")
        held = sum(len(name.encode()) + 4 for name in heredocs)
        if held > _MAX_OPEN_HEREDOC_BYTES or (heredocs and strings > _MAX_OPEN_STRINGS):
            return True
        strings = max(strings - line.count("}"), 0)
    return False


def _required(call: str, argument: str) -> str | None:
    if not (match := _PATH.fullmatch(argument)):
        return None
    if match["base"] == "__FILE__":
        return "./" + join("file", match["path"])
    if match["base"] or match["here"] or call == "require_relative":
        return f"./{match['path']}"
    return None if match["path"][0] in "./" else match["path"]  # from the working directory


def _qualified(names: tuple[str, ...]) -> str:
    return "::".join(names).rpartition("::::")[2].removeprefix("::")


def _read_gem(text: str) -> ParsedFile:
    name, paths = _GEM_NAME.search(text), _LOAD_PATHS.search(text)
    return ParsedFile(
        package=name[1] if name else "",
        roots=re.findall(r"(?<![\w.])[\w/-]++|(?<=['\"])\.", paths[1]) if paths else ["lib"],
        requires={gem: gem for gem in _DEPENDENCY.findall(text)},
    )


def _is_home(path: str, constant: str, roots: set[str]) -> bool:
    """Whether an autoloader would look here. Elsewhere, a file may only reopen a gem's class."""
    names = constant.replace("_", "").lower().split("::")
    parts = path.removesuffix(".rb").split("/")
    root = "/".join(parts[: -len(names)])
    named = [part.replace("_", "").lower() for part in parts[-len(names) :]] == names
    return named and (root in roots or bool(_AUTOLOAD_ROOT.search(root)))


class _Resolver:
    def __init__(self, scans: Mapping[str, Scan]) -> None:
        self._scans = scans
        self._manifests: dict[SourceFile, list[ParsedFile]] = defaultdict(list)  # by folder
        self._gems: dict[str, list[SourceFile]] = defaultdict(list)
        for file, facts in files_ending(scans, ".gemspec", "Gemfile"):
            self._manifests[SourceFile(file.repo, folder_of(file.path))].append(facts)
            if file.path.endswith(".gemspec"):
                self._gems[facts.package or base_of(file.path).rpartition(".")[0]].append(file)
        self._definers: dict[str, list[SourceFile]] = defaultdict(list)
        self._homes: dict[str, list[SourceFile]] = defaultdict(list)
        stated: dict[str, set[str]] = defaultdict(set)
        for (repo, path), facts in files_ending(scans, "config/application.rb"):
            stated[repo].update(join(path, "../..", root) for root in facts.roots)
        for file, facts in files_ending(scans, ".rb"):
            for name in dict.fromkeys(facts.declares):
                self._definers[name].append(file)
                if _is_home(file.path, name, stated[file.repo]):
                    self._homes[name].append(file)
        self._namespaces = {name.rpartition("::")[0] for name in self._homes}
        self._load_path = cache(lambda place: list(dict.fromkeys(self._roots(place))))
        self._constant = cache(self._definition)

    def resolve(self, source: SourceFile, wanted: Import) -> list[SourceFile]:
        place = SourceFile(source.repo, join(folder_of(source.path), "*"))
        if wanted.implied:
            return self._look_up(source, place, wanted)
        name = wanted.target.removesuffix(".rb") + ".rb"
        if name.startswith("./"):
            return first_file(self._scans, source.repo, [join(folder_of(source.path), name)])
        found = (first_file(self._scans, r, [join(x, name)]) for r, x in self._load_path(place))
        return next(filter(None, found), [])

    def _roots(self, place: SourceFile) -> Iterator[SourceFile]:
        """The source folders above a file, then those of the gems that it depends on."""
        gems: list[str] = []
        for folder in folders_above(place.path):
            manifests = self._manifests.get(SourceFile(place.repo, folder), [])
            gems += (gem for facts in manifests for gem in facts.requires)
            if manifests or not folder:
                stated = (root for facts in manifests for root in facts.roots)
                for root in (*stated, "lib", "spec", "test"):
                    yield SourceFile(place.repo, join(folder, root))
        for gem in gems:
            for repo, path in closest(place, self._gems.get(gem, ())):
                roots = self._scans[repo].facts[path].roots
                yield from (SourceFile(repo, join(folder_of(path), root)) for root in roots)

    def _look_up(self, source: SourceFile, place: SourceFile, wanted: Import) -> list[SourceFile]:
        """As Ruby does: the innermost scope that has the first name decides."""
        head, _, rest = wanted.target.partition("::")
        for depth in range(len(wanted.names), -1, -1):
            start = _qualified((*wanted.names[:depth], head)) if head else ""
            if not head or start in self._definers or start in self._namespaces:
                name = "::".join(filter(None, (start, rest)))
                if source in self._definers.get(name, ()):
                    return []
                return self._constant(place, name)
        return []

    def _definition(self, place: SourceFile, name: str) -> list[SourceFile]:
        files = self._homes.get(name)
        if not files:  # a constant without a file of its own lies in that of a class around it
            files = self._definers.get(name, [])
            parts = name.split("::")
            outer = ("::".join(parts[:length]) for length in range(1, len(parts)))
            homes = {file for each in outer for file in self._homes.get(each, ())}
            files = [file for file in files if file in homes]
        return closest(place, [file for file in files if self._reaches(place, file)])

    def _reaches(self, place: SourceFile, file: SourceFile) -> bool:
        """Whether the file is of the same application, or of a gem that it depends on."""
        gems = (root for root in self._load_path(place) if root.repo == file.repo)
        if any(file.path.startswith(join(folder_of(root.path), "app/x")[:-1]) for root in gems):
            return True
        for folder in folders_above(file.path):
            if SourceFile(file.repo, folder) in self._load_path(place):
                return True
            if folder and SourceFile(file.repo, folder) in self._manifests:
                return False
        return file.repo == place.repo


LANGUAGE = Language(
    {
        **dict.fromkeys((".rb", ".rake", ".ru", "Rakefile"), _read_source),
        **dict.fromkeys((".gemspec", "Gemfile"), _read_gem),
    },
    _Resolver,
)
