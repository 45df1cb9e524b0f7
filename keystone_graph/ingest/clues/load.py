"""Ties comments, reverts and unexplained decisions to their modules in the graph."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from keystone_graph.base.text import printable
from keystone_graph.db.bulk import BulkLoader
from keystone_graph.ingest.builder.changes import Change
from keystone_graph.ingest.builder.facts import ChangeFact, Facts, RepoInput
from keystone_graph.ingest.clues.messages import DECISION

_REVERT = re.compile(r'(?:\[[^\]]*\] ?)?revert:? (?:"(.+)"|(?:pr )?#?(\d+)\b)', re.IGNORECASE)
_NUMBER = re.compile(r" \(#(\d+)\)$")


class _Clue(NamedTuple):
    kind: str
    text: str | None = None  # a comment, or the id of a revert
    path: str | None = None  # of a comment
    line: int | None = None
    change: int | None = None  # the node of the change that was reverted, or that decided
    url: str | None = None  # of a revert


def add_clues(bulk: BulkLoader, facts: Facts, first_module: int, first_change: int) -> None:
    clues: list[tuple[_Clue, int]] = []
    for at, module in enumerate(facts.modules):
        repo = facts.repos[module.repo]
        clues += (
            (_Clue(one.kind, facts.unnamed(one.text), printable(path), one.line), at)
            for path in module.files
            for one in repo.contents.comments.get(repo.tree.files[path], ())
        )
    changes: list[dict[int, ChangeFact]] = [{} for _ in facts.repos]
    for node, fact in enumerate(facts.changes, first_change):
        changes[fact.repo][node] = fact
    addresses = {one.lower() for person in facts.people for one in person.identity.addresses}
    for repo, own in zip(facts.repos, changes, strict=True):
        unexplained = set(repo.contents.unexplained)
        found = [
            _Clue("decision", change=node)
            for node, fact in own.items()
            if fact.change.title in unexplained and DECISION.match(fact.change.title)
        ]
        for revert, node in _reverts(repo, own):
            # Nothing may lead back to someone who was erased.
            if any(author.email.lower() in addresses for author in revert.authors):
                kind = "revert" if revert.title in unexplained else "explained_revert"
                found.append(_Clue(kind, repo.name + revert.label, change=node, url=revert.url))
        clues += ((one, touch.module) for one in found for touch in own[one.change or 0].touches)
    first = bulk.add_nodes("Clue", _Clue._fields, (clue for clue, _ in clues))
    ends = ((node, first_module + module) for node, (_, module) in enumerate(clues, first))
    bulk.add_edges("FOUND_IN", (), ends)


def _reverts(repo: RepoInput, changes: Mapping[int, ChangeFact]) -> Iterator[tuple[Change, int]]:
    """Each revert with the node of what it took back, unless that has landed again since."""
    reverts = [(one, said) for one in repo.history.changes if (said := _REVERT.match(one.title))]
    if not reverts:
        return
    by_title = {fact.change.title: node for node, fact in reversed([*changes.items()])}
    by_number = {str(fact.change.number): node for node, fact in changes.items()}
    again = [one for one in repo.history.changes if one.skipped == "reverts and re-lands"]
    for revert, said in reverts:
        quoted = said[1] or ""
        number = _NUMBER.search(quoted)
        node = by_number.get(number[1] if number else said[2]) or by_title.get(quoted)
        if node is None or changes[node].change.landed > revert.landed:
            continue
        title = changes[node].change.title
        if not any(one.landed > revert.landed and title in one.title for one in again):
            yield revert, node
