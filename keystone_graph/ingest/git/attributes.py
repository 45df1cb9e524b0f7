"""Reads .gitattributes by git's rules, with patterns that cannot make a match run away."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from keystone_graph.base.paths import RuleIndex, folder_of

_LONGEST_LINE = 2047  # git ignores a longer one
_LINE = re.compile(r'(?:"((?:[^"\\]|\\.)+)"|([^\s#!]\S*))\s+(.*)')
_OCTAL_OR_ESCAPED = re.compile(rb"\\(?:([0-3][0-7]{2})|(.))")
_CLASS = re.compile(r"\[[!^]?+\]?+(?:\[:\w+:\]|\\.|[^\]])*+\]")
_GLOB_PART = re.compile(rf"{_CLASS.pattern}|\[.*|\\.|.")
_CLASS_PART = re.compile(r"\[:(\w+):\]|\\?(.)(?:-\\?(.))?")
_NAMED_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "digit": "0-9",
    "lower": "a-z",
    "space": r"\s",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
}
_NEVER = "(?!)"


@dataclass
class Rule:
    folder: str
    glob: str
    on: bool | None

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return _compile(self.glob)

    @property
    def names(self) -> list[str]:
        """Those that every matching path contains. A bracket or an escape may hide a slash."""
        plain = re.split(r"[\[\\]", self.glob)
        own = plain[0].split("/")[: -1 if len(plain) > 1 else None]
        literal = (name for name in own if "*" not in name and "?" not in name)
        return list(filter(None, [*self.folder.split("/"), *literal]))


class Attributes:
    def __init__(self, texts_by_path: Mapping[str, str]) -> None:
        self._rules: dict[str, list[Rule]] = defaultdict(list)
        self._indexes: dict[str, RuleIndex] = {}
        for path in sorted(texts_by_path, key=lambda path: path.count("/")):
            folder = folder_of(path)
            for line in texts_by_path[path].splitlines():
                self._read_line(f"{folder}/" if folder else "", line)

    def value(self, attribute: str, path: str) -> bool | None:
        """None if no line speaks of it, or `!attribute` takes back what one said."""
        rule = self.rule(attribute, path)
        return rule.on if rule else None

    def rule(self, attribute: str, path: str) -> Rule | None:
        if not (rules := self._rules.get(attribute)):
            return None
        if attribute not in self._indexes:
            self._indexes[attribute] = RuleIndex([rule.names for rule in rules])
        # A deeper file, and a later line, overrule.
        for rule in map(rules.__getitem__, self._indexes[attribute].candidates(path)):
            if path.startswith(rule.folder) and rule.pattern.fullmatch(path, len(rule.folder)):
                return rule
        return None

    def _read_line(self, folder: str, line: str) -> None:
        if len(line) > _LONGEST_LINE or not (entry := _LINE.match(line.strip())):
            return
        glob = entry[2] or _unquote(entry[1])
        for word in entry[3].lower().split():
            attribute, _, value = word.lstrip("-!").partition("=")
            on = None if word[0] == "!" else word[0] != "-" and value != "false"
            self._rules[attribute].append(Rule(folder, glob, on))


def _unquote(text: str) -> str:
    def byte(found: re.Match[bytes]) -> bytes:
        return bytes([int(found[1], 8)]) if found[1] else found[2].replace(b"t", b"\t")

    return _OCTAL_OR_ESCAPED.sub(byte, text.encode(errors="replace")).decode(errors="replace")


def _compile(glob: str) -> re.Pattern[str]:
    """Unlike in .gitignore, a pattern that matches a folder does not match what is in it."""
    levels: list[list[str]] = [[]] if "/" in glob else [["*", "*"], []]
    for part in _GLOB_PART.findall(glob.removeprefix("/")):
        if part == "/":
            levels.append([])
        else:
            levels[-1].append(part)
    *folders, name = levels
    if _is_any_depth(name) and "/" in glob:
        folders, name = [*folders, name], ["*"]
    runs = [""]
    for folder in folders:
        if _is_any_depth(folder):
            runs.append("")
        else:
            runs[-1] += f"{_name(folder)}/"
    runs[-1] += _name(name)
    return re.compile(_joined(runs, "(?:[^/]++/)*"))


def _is_any_depth(parts: list[str]) -> bool:
    return len(parts) > 1 and set(parts) == {"*"}


def _name(parts: list[str]) -> str:
    runs = [""]
    for part in parts:
        if part == "*":
            runs.append("")
        else:
            runs[-1] += _character(part)
    return f"(?>{_joined(runs, '[^/]*')}(?![^/]))"


def _joined(runs: list[str], gap: str) -> str:
    """The earliest place for each middle run is as good as any, so no other is ever tried."""
    if len(runs) == 1:
        return runs[0]
    first, *middle, last = runs
    return first + "".join(f"(?>{gap}?{run})" for run in middle if run) + gap + last


def _character(part: str) -> str:
    if part == "\\" or (part[0] == "[" and not _CLASS.fullmatch(part)):  # left open
        return _NEVER
    if part[0] != "[":
        return "[^/]" if part == "?" else re.escape(part[-1])
    negated = part[1] in "!^"
    members = ""
    for named, low, high in _CLASS_PART.findall(part[1 + negated : -1]):
        if named:
            members += _NAMED_CLASSES.get(named, "")
        else:
            members += re.escape(low) + (f"-{re.escape(high)}" if high > low else "")
    return f"(?!/)[{'^' * negated}{members}]" if members else _NEVER
