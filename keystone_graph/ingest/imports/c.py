"""C, C++ and CUDA: with no build to consult, an include is found by place, then by suffix."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache

from keystone_graph.base.paths import ancestors, base_of, folder_of
from keystone_graph.ingest.imports.model import Import, Language, ParsedFile, Scan, SourceFile
from keystone_graph.ingest.imports.paths import closest, join

_SOURCES = (".c", ".cc", ".cpp", ".cxx", ".cu", ".h", ".hh", ".hpp", ".hxx", ".cuh", ".inl", ".ipp")
_INCLUDABLE = (*_SOURCES, ".inc", ".def", ".tpp", ".tcc")
# Comments and strings are matched only so that a directive inside one is passed over.
_DIRECTIVE = re.compile(
    r"""/\*(?s:.*?)(?:\*/|\Z) | //.* | '\\?"'
    | R"(?P<fence>\w{0,16})\((?s:.*?)(?:\)(?P=fence)"|\Z) | "(?:[^"\\\n]|\\.)*+"?
    | \n[ \t]*+\#[ \t]*+include[ \t]*+(?P<path><[^>\n]+>|"[^"\n]+")""",
    re.VERBOSE,
)
_MAYBE_DIRECTIVE = re.compile(r"#[ \t]*+include")
# A file of such a name in some corner of the tree is a port, a stub or a namesake.
_SYSTEM = re.compile(
    r"""(?:sys|linux|asm|bits|net|netinet|arpa|mach|machine)/.* | (?:
    alloca|assert|byteswap|complex|config|cpuid|ctype|cuda|cuda_runtime|cuda_runtime_api|dirent
    |dlfcn|elf|endian|err|errno|error|fcntl|features|fenv|float|fnmatch|getopt|glob|grp|inttypes|io
    |libgen|limits|link|locale|malloc|math|memory|mpi|netdb|omp|paths|poll|process|pthread|pwd
    |regex|sched|search|semaphore|setjmp|signal|std[a-z]+|string|strings|syslog|termios|threads
    |time|unistd|wchar|wctype|windows|zlib)\.h""",
    re.VERBOSE,
)
_INCLUDE_FOLDERS = ("include", "inc")
# Headers here serve their own repository alone, and often imitate an outside library.
_PRIVATE = re.compile(
    r"(?<![a-z])(?:testing|(?:test|mock|stub|fake|example|benchmark|util|tool)s?|compat)(?![a-z])"
)


def _read(text: str) -> ParsedFile:
    """Directives are lines, so no grammar is needed, and one takes many times as long."""
    text = f"\n{text}\n"
    last = max((found.start() for found in _MAYBE_DIRECTIVE.finditer(text)), default=-1)
    imports = []
    line = counted = 0
    for match in _DIRECTIVE.finditer(text, 0, text.find("\n", last + 1)):
        if path := match["path"]:
            line += text.count("\n", counted, match.end())
            counted = match.end()
            imports.append(Import(sys.intern(path.replace("\\", "/")), line))
    return ParsedFile(imports)


class _Resolver:
    def __init__(self, scans: Mapping[str, Scan]) -> None:
        self._scans = scans
        self._by_name: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for repo, scan in scans.items():
            for path in scan.paths:
                if path.endswith(_INCLUDABLE):
                    self._by_name[base_of(path)][repo].append(path)
        self._find = cache(self._search)  # files of one folder include much the same
        self._names = cache(_name_in)
        self._ending = cache(self._files_ending)
        self._public = cache(self._files_offered)
        self._roots = cache(_roots_above)

    def _roots_of(self, repo: str, suffix: str) -> Iterator[tuple[str, SourceFile]]:
        """Each file that ends so, and the folder from which the suffix leads to it."""
        ending = f"/{suffix}"
        for path in self._by_name.get(base_of(suffix), {}).get(repo, ()):
            if path == suffix or path.endswith(ending):
                yield path[: -len(ending)], SourceFile(repo, path)

    def _files_ending(self, repo: str, suffix: str, quoted: bool) -> list[SourceFile]:
        found = self._roots_of(repo, suffix)
        return [file for root, file in found if quoted or _is_search_root(root, suffix)]

    def _files_offered(self, suffix: str) -> list[SourceFile]:
        return [
            file
            for repo in self._by_name.get(base_of(suffix), ())
            for root, file in self._roots_of(repo, suffix)
            # A bare name such as lz4.h says too little, unless the top include folder offers it.
            if (_is_search_root(root, suffix) if "/" in suffix else root in _INCLUDE_FOLDERS)
            if not _PRIVATE.search(root)
        ]

    def resolve(self, source: SourceFile, wanted: Import) -> list[SourceFile]:
        return self._find(source.repo, folder_of(source.path), wanted.target)

    def _search(self, repo: str, folder: str, written: str) -> list[SourceFile]:
        (name, system), quoted = self._names(written), written.startswith('"')
        paths = self._scans[repo].paths
        if quoted and (beside := join(folder, name)) in paths:
            return [SourceFile(repo, beside)]
        for root in self._roots(folder, not system and (quoted or "/" in name)):
            if (path := root + name) in paths:
                return [SourceFile(repo, path)]
        if system:
            return []
        source = SourceFile(repo, f"{folder}/*".lstrip("/"))
        return closest(source, self._ending(repo, name, quoted) or self._public(name))


def _name_in(written: str) -> tuple[str, bool]:
    """Also whether it is that of a system header."""
    name = join(written[1:-1])
    return name, bool(_SYSTEM.fullmatch(name))


def _roots_above(folder: str, bare: bool) -> list[str]:
    """The include folders in and above a folder and, if `bare`, those folders themselves."""
    inner = [f"{include}/" for include in _INCLUDE_FOLDERS] + [""] * bare
    return [f"{above}/{name}" for above in ancestors(folder) for name in inner] + inner


def _is_search_root(root: str, name: str) -> bool:
    """Whether a build is likely to pass this folder to the compiler, for others to find `name`."""
    return base_of(root).lower() in _INCLUDE_FOLDERS or (
        "/" in name and base_of(root) in ("", "src")
    )


LANGUAGE = Language(dict.fromkeys(_SOURCES, _read), _Resolver)
