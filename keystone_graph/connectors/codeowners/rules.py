"""Who owns a path, as GitHub reads a CODEOWNERS file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from keystone_graph.base.paths import RuleIndex
from keystone_graph.base.web_urls import GITHUB, GITLAB
from keystone_graph.connectors.codeowners.pattern import Pattern

MAX_BYTES = 3_000_000  # GitHub ignores a larger file
LONGEST_LINE = 10_000
BOM = "\ufeff"
OWNER = re.compile(r"@[\w-]+(?:/[\w.-]+)?|[\w.%+'-]+@[\w-]+(?:\.[\w-]+)+", re.ASCII)
# Matches a rule's line up to its last owner.
ENTRY = re.compile(r"\s*+(?P<pattern>(?!#)(?:\\.|[^\\ \t\r\n])+)(?P<owners>(?:\s+[^\s#]+)*)")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


@dataclass(frozen=True)
class Rule:
    line: int  # counted from 1
    pattern: str
    owners: tuple[str, ...]  # as written; none means that the paths have no owner
    dialect: str = GITHUB
    inherits: bool = False  # its line names nobody, so the owners are its section's

    @cached_property
    def glob(self) -> Pattern:
        glob = (Pattern.read_gitlab if self.dialect == GITLAB else Pattern.read)(self.pattern)
        if glob is None:
            raise ValueError(f"not a CODEOWNERS pattern: {self.pattern!r}")
        return glob


class IndexedRules(list[Rule]):
    @cached_property
    def by_name(self) -> RuleIndex:
        return RuleIndex([rule.glob.names for rule in self])


def split_lines(text: str) -> list[str]:
    """The lines with their ends, and without the BOM."""
    return _LINE.findall(text.removeprefix(BOM))


def parse(text: str) -> list[Rule]:
    """The rules in file order, not to be changed. Invalid lines are skipped, as on GitHub."""
    rules = IndexedRules()
    for number, line in enumerate(split_lines(text), start=1):
        entry = ENTRY.match(line) if len(line) <= LONGEST_LINE else None
        if entry is None or line[entry.end() :].startswith("\\"):
            continue
        owners = tuple(entry["owners"].split())
        if Pattern.read(entry["pattern"]) and all(map(OWNER.fullmatch, owners)):
            rules.append(Rule(number, entry["pattern"], owners))
    return rules


def owning_rule(rules: Sequence[Rule], path: str) -> Rule | None:
    """The last rule that matches a file's path."""
    index = (rules if isinstance(rules, IndexedRules) else IndexedRules(rules)).by_name
    for position in index.candidates(path):
        if rules[position].glob.matches(path):
            return rules[position]
    return None
