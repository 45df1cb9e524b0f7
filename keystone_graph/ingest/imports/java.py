"""Reads Java: its package, its imports and the classes that it names without one.

It is read by patterns, since a grammar takes ten times as long. Each pattern begins with a
character, which a search skips to quickly, and only then looks at what stands before it.
"""

import re
from collections.abc import Iterator

from keystone_graph.ingest.imports.model import Import, ParsedFile

# What is left open ends with its line or with the file, so nothing is read twice.
_NOT_CODE = re.compile(
    r'''//.* | /\*[^*]*+(?:\*(?!/)[^*]*+)*+(?:\*/)?
    | """[^"\\]*+(?:(?:\\(?s:.)|"(?!""))[^"\\]*+)*+(?:""")?
    | "[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"? | '\\?.\w{0,4}[']''',
    re.VERBOSE,
)
_PATH = r"([\w$]++(?:\s*+\.\s*+[\w$]++)*+)"
_PACKAGE = re.compile(rf"package(?<![\w$]package)\s++{_PATH}")
_IMPORT = re.compile(rf"import(?<![\w$]import)\s++(?:static\s++)?+{_PATH}(\s*+\.\s*+\*)?")
_DECLARATIONS = [
    re.compile(rf"{word}(?<![\w$.]{word})\s++([\w$]++)")
    for word in ("class", "interface", "enum", "record")
]
_USE = re.compile(r"[^\0-@\[-\xbf](?<![\w$.].)[\w$]*+")  # from a capital, or a letter beyond ASCII


def read(text: str) -> ParsedFile:
    code = _NOT_CODE.sub(lambda found: "\n" * found[0].count("\n") or " ", text)
    package = _PACKAGE.search(code)
    facts = ParsedFile(package=_joined(package[1]) if package else "")
    headers = list(_IMPORT.finditer(code))
    targets = [_joined(header[1]) for header in headers]
    taken = {target.rpartition(".")[2] for target in targets}
    taken.update(name for pattern in _DECLARATIONS for name in pattern.findall(code))
    used = dict(_first_uses(code, headers[-1].end() if headers else 0, taken))
    names = tuple(used)  # of a whole package, only the classes that the file names count
    line, counted = 1, 0
    for header, target in zip(headers, targets, strict=True):
        line, counted = line + code.count("\n", counted, header.start()), header.start()
        facts.imports.append(Import(target, line, names if header[2] else ()))
    for name, at in used.items():
        line, counted = line + code.count("\n", counted, at), at
        facts.imports.append(Import(name, line, implied=True))
    return facts


def _joined(path: str) -> str:
    return "".join(path.split())


def _first_uses(code: str, at: int, taken: set[str]) -> Iterator[tuple[str, int]]:
    """Each name that may be a class, and where it first stands."""
    for name in dict.fromkeys(_USE.findall(code, at)):
        is_constant = "_" in name and name.isupper()
        if is_constant or name in taken or not name[0].isupper():
            continue
        at = code.find(name, at)
        while not ((use := _USE.match(code, at)) and use[0] == name):
            at = code.find(name, at + len(name))
        yield name, at
