"""Gives each module the owners that CODEOWNERS declares for it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from keystone_graph.connectors.codeowners.gitlab import Section, parse_sections
from keystone_graph.connectors.codeowners.rules import parse


def owners_of(
    modules: Iterable[Sequence[str]], codeowners: str, follows_gitlab: bool
) -> Iterator[tuple[list[str], int | None]]:
    """For the files of each: the owners and the line that cover most of them, in each section."""
    sections = parse_sections(codeowners) if follows_gitlab else [Section(0, parse(codeowners))]
    for files in modules:
        owners, line = list[str](), None
        for section in sections:
            if section.rules and (
                rule := Counter(map(section.owning_rule, files)).most_common(1)[0][0]
            ):
                owners += (one for one in rule.owners if one.startswith("@"))
                line = rule.line if rule.owners or not line else line
        yield list(dict.fromkeys(owners)), line
