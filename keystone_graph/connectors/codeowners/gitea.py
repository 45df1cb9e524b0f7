"""CODEOWNERS as Gitea and Forgejo read it: regular expressions, of which every match counts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from keystone_graph.base.web_urls import GITEA
from keystone_graph.connectors.codeowners.gitlab import MOST_SECTIONS, Section
from keystone_graph.connectors.codeowners.rules import ENTRY, LONGEST_LINE, Rule, split_lines


@dataclass
class Line(Section):
    """A section of one rule."""

    @cached_property
    def regex(self) -> Any:
        """None if Gitea would not take it. RE2 is Go's syntax, and no pattern can make it slow."""
        import re2

        options = re2.Options()
        options.log_errors = False
        expression = re.sub(r"\\(.)", r"\1", self.rules[0].pattern).removeprefix("!")
        try:
            return re2.compile(f"^{expression}$", options)
        except re2.error:
            return None

    def owning_rule(self, path: str) -> Rule | None:
        (rule,) = self.rules
        matches = self.regex.search(path.encode(errors="replace").decode()) is not None
        return rule if matches != rule.pattern.startswith("!") else None


def parse_sections(text: str) -> list[Section]:
    lines = []
    for number, line in enumerate(split_lines(text), start=1):
        entry = ENTRY.match(line) if len(line) <= LONGEST_LINE else None
        if entry and (named := entry["owners"].split()):
            owners = tuple(f"@{owner.removeprefix('@')}" for owner in named)
            lines.append(Line(number, [Rule(number, entry["pattern"], owners, GITEA)]))
    return [line for line in lines[:MOST_SECTIONS] if line.regex]


def patterns_for(direct: Sequence[str], whole: Sequence[str]) -> list[str]:
    """For the files directly in some folders, and for all under others."""
    return [f"{_escaped(one)}.*" for one in whole] + [f"{_escaped(one)}[^/]*" for one in direct]


def _escaped(folder: str) -> str:
    """Gitea takes one backslash off before it reads the expression."""
    literal = re.sub(r"[.+*?()|{}$!]", r"[\g<0>]", re.sub(r"[\\\[\]^]", r"\\\g<0>", folder))
    return re.sub(r"[\\ #]", r"\\\g<0>", literal) + "/" * bool(folder)
