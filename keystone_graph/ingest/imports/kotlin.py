"""Reads Kotlin: its imports, what it declares at the top level, and the names that it uses.

It is read by its tokens: the tree-sitter grammar never returns from some unfinished files.
"""

import re

from keystone_graph.ingest.imports.model import Import, ParsedFile

_CODE = re.compile(r"""//.*|/\*|"{3}|"|'(?:\\.\w{0,4}|[^'\n])'|`[^`\n]*+`|[{}]""")
_INSIDE = {
    "/*": re.compile(r"/\*|\*/"),
    '"': re.compile(r'\\.|\$\{|"|\n'),
    '"""': re.compile(r'\$\{|"{3,}'),
}
_NAME = r"[^\W\d]\w*+"
_HEADER = re.compile(
    rf"(?<![\w.])(package|import)[ \t]++((?:\w++\.)*+\w*+)(\*)?(?:[ \t]++as[ \t]++({_NAME}))?"
)
_TYPES = r"(?:<(?:[^<>(){}=\n]|" * 5 + "(?!)" + ")*+>)" * 5  # nested five deep at most
_DECLARATION = re.compile(
    rf"""(?<![\w:.])(?:
    (?:class|(?:fun[ ])?interface|object|typealias)\s++(?P<type>{_NAME})
    | fun\b(?:(?!\bfun\b)[^(){{}}=]){{0,300}}?
      (?:\([^()]{{0,300}}\)\??\.)?\b(?P<function>{_NAME})\s*+\(
    | va[lr]\b[ ]?{_TYPES}?\s*+(?:[\w.]{{1,200}}{_TYPES}?\??\.)?(?P<value>{_NAME}))""",
    re.VERBOSE,
)
_NOT_OFFERED = re.compile(r"\b(?:private|actual)\b[\w \t]*+\Z")  # `expect` stands for `actual`
_USE = re.compile(rf"(?P<dot>\.\s*+)?\b(?P<name>{_NAME})(?=(?P<call>[ ]?[({{]|<)?)")
# Parameters and enum entries hide a namesake in the package, as declarations do.
_PARAMETER = re.compile(rf"\b({_NAME}):(?!:)")
_ENUM = re.compile(r"\benum class\b[^{}]{0,500}+\{([^;{}]*+)")
_ENTRY = re.compile(rf"(?:\A|,)\s*+({_NAME})")
_JVM_NAME = re.compile(r'@file:\s*+JvmName\("(\w++)"\)')


def read(text: str) -> ParsedFile:
    code = _code_of(text)
    facts = ParsedFile(declares=_JVM_NAME.findall(text))
    taken = set(_PARAMETER.findall(code))
    taken.update(name for body in _ENUM.findall(code) for name in _ENTRY.findall(body))
    depth = position = 0
    for match in _DECLARATION.finditer(code):
        start, name = match.start(), match["type"] or match["function"] or match["value"]
        depth += sum(code.count(bracket, position, start) for bracket in "({")
        depth -= sum(code.count(bracket, position, start) for bracket in ")}")
        position = start
        taken.add(name)
        if not depth and not _NOT_OFFERED.search(code, max(start - 60, 0), start):
            facts.declares.append(name)

    lines = code.split("\n")
    headers = [(n, match) for n, line in enumerate(lines, 1) for match in _HEADER.finditer(line)]
    taken.update(m[4] or m[2].rpartition(".")[2] for _, m in headers if m[1] == "import")
    bare: dict[str, int] = {}
    extensions = set()
    for number, line in enumerate(lines, 1):
        for match in _USE.finditer(_HEADER.sub("", line)):
            name = match["name"]
            if name in taken:
                continue
            if not match["dot"] and (match["call"] or name[0].isupper()):
                bare.setdefault(name, number)
            elif match["call"] and name[0].islower():
                extensions.add(name)
    # `x.name()` may be a method, so it counts only where a wildcard import offers the name.
    names = tuple(sorted({*bare, *extensions}))
    for number, match in headers:
        if match[1] == "package":
            facts.package = facts.package or match[2]
        else:
            facts.imports.append(Import(match[2].rstrip("."), number, names if match[3] else ()))
    facts.imports += (Import(name, line, implied=True) for name, line in bare.items())
    return facts


def _code_of(text: str) -> str:
    """The same lines without comments and strings. Comments nest, and strings hold code."""
    kept, opened, position = [], ["{"], 0
    while True:
        inside = _INSIDE.get(opened[-1])
        match = (inside or _CODE).search(text, position)
        between = text[position : match.start() if match else None]
        kept.append("\n" * between.count("\n") if inside else between)
        if not match:
            return "".join(kept)
        token, position = match[0], match.end()
        if token in ("/*", "{", "${") or (not inside and token in _INSIDE):
            opened.append(token)
        elif len(opened) > 1 and (token == "}" or (inside and token[0] != "\\")):
            opened.pop()
        if token[0] == "`":
            kept.append(re.sub(r"\W", "_", token[1:-1]))
        else:
            kept.append(token if token in ("{", "${", "}", "\n") else " ")
