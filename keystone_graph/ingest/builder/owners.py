"""Gives each module the owners that CODEOWNERS declares for it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

from keystone_graph.connectors.codeowners.gitlab import Section, parse_sections
from keystone_graph.connectors.codeowners.rules import Rule, parse
from keystone_graph.ingest.builder.facts import Facts, RepoInput


def add_owners(
    facts: Facts, repo: RepoInput, files: Iterable[str], module_of: Callable[[str], int | None]
) -> None:
    """A module's owners are those of the line that covers most of its files, in each section."""
    text = repo.tree.codeowners or ""
    on_gitlab = repo.tree.follows_gitlab(repo.site)
    sections = parse_sections(text) if on_gitlab else [Section(0, parse(text))]
    paths = sorted(files) if text else []
    for section in sections:
        covering: dict[int, Counter[Rule | None]] = defaultdict(Counter)
        for path in paths if section.rules else ():
            if (module := module_of(path)) is not None:
                covering[module][section.owning_rule(path)] += 1
        for module, counts in covering.items():
            if rule := counts.most_common(1)[0][0]:
                fact = facts.modules[module]
                named = (one for one in rule.owners if one.startswith("@"))
                fact.owners = list(dict.fromkeys([*fact.owners, *named]))
                if rule.owners or not fact.owners_line:
                    fact.owners_line = rule.line
