"""Who owns a path, as GitLab reads a CODEOWNERS file: each section has its say."""

import re
from dataclasses import dataclass, field

from keystone_graph.base.web_urls import GITLAB
from keystone_graph.connectors.codeowners.pattern import Pattern
from keystone_graph.connectors.codeowners.rules import (
    ENTRY,
    LONGEST_LINE,
    IndexedRules,
    Rule,
    owning_rule,
    split_lines,
)

OWNER = re.compile(
    r"@@\w+|@[\w.-]+(?:/[\w.-]+)*|(?<![\w.%+'-])[\w.%+'-]++@[\w-]+(?:\.[\w-]+)+", re.ASCII
)
MOST_SECTIONS = 500  # each is held against every file
_HEADING = re.compile(r"\s*\^?\[(?P<name>[^\]]+)\](?:\[\s*+\d*+\s*+\])?(?P<owners>.*)")


@dataclass
class Section:
    heading: int  # the line of its first heading; 0 for the rules above every heading
    rules: list[Rule] = field(default_factory=IndexedRules)
    exclusions: list[Rule] = field(default_factory=IndexedRules)

    def excludes(self, path: str) -> bool:
        return bool(self.exclusions and owning_rule(self.exclusions, path))

    def owning_rule(self, path: str) -> Rule | None:
        return None if self.excludes(path) else owning_rule(self.rules, path)


def has_sections(text: str) -> bool:
    return len(parse_sections(text)) > 1


def parse_sections(text: str) -> list[Section]:
    """The unnamed section comes first. A rule that names nobody has its heading's owners."""
    section = Section(0)
    sections = {"": section}
    defaults: tuple[str, ...] = ()
    for number, line in enumerate(split_lines(text), start=1):
        if len(line) > LONGEST_LINE:
            continue
        if heading := _HEADING.match(line):
            section = sections.setdefault(heading["name"].lower(), Section(number))
            defaults = _owners(heading["owners"])
        elif entry := ENTRY.match(line):
            pattern = entry["pattern"].removeprefix("!")
            if Pattern.read_gitlab(pattern):
                owners = _owners(line[entry.end("pattern") :])
                rule = Rule(
                    number, pattern, owners or defaults, dialect=GITLAB, inherits=not owners
                )
                (section.rules if pattern == entry["pattern"] else section.exclusions).append(rule)
    return list(sections.values())[:MOST_SECTIONS]


def _owners(text: str) -> tuple[str, ...]:
    """GitLab passes over words that name nobody, and reads on after a #."""
    return tuple(dict.fromkeys(owner.rstrip(".") for owner in OWNER.findall(text)))
