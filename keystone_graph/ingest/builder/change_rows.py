"""The graph's rows for one repository's changes, and for what was written on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from keystone_graph.base.text import printable, sanitize
from keystone_graph.db.columns import (
    Column,
    Ints,
    Lazy,
    first_of_each,
    group_by,
    ints,
    lists,
    mapped,
    mix,
    only_where,
    order_by,
    pair,
    places_in_runs,
    repeated,
    taken,
    where,
)
from keystone_graph.db.parts import GraphPart
from keystone_graph.ingest.builder.aftermath import Aftermath, what_followed
from keystone_graph.ingest.builder.credit import Credit
from keystone_graph.ingest.builder.facts import RepoFacts
from keystone_graph.ingest.builder.history import NONE, REMARK_KINDS
from keystone_graph.ingest.builder.people import People, Signer
from keystone_graph.ingest.builder.texts import Texts, choose_texts

SEARCHED_PATHS = 8


def search_digest(*searched: Column) -> Ints:
    """By this, a text index knows what it has read."""
    return (mix(*searched) >> 1).astype(np.int64)


def without_erased(people: People, text: Column) -> Column:
    return mapped(people.unnamed, text, rests_on=people.erasures) if people.erasures else text


@dataclass
class ChangeRows:
    part: GraphPart
    repo: str
    facts: RepoFacts
    credit: Credit
    people: People
    signers: Sequence[Signer]

    @cached_property
    def texts(self) -> Texts:
        return choose_texts(self.facts.history, self.credit, self.signers)

    @cached_property
    def aftermath(self) -> Aftermath:
        return what_followed(self.facts)

    @cached_property
    def ids(self) -> Lazy:
        labels = only_where(~self.credit.hidden, self.facts.history.changes.label, "")
        return mapped(self.repo.__add__, labels, rests_on=self.repo)

    def write(self, person_nodes: Ints) -> Ints:
        """Gives the node of each change that counts."""
        nodes = np.full(self.facts.history.size, NONE)
        parts = self.credit.contributions
        nodes[self.credit.counts] = self._changes(np.flatnonzero(self.credit.counts))
        wrote, read = where(parts, parts.authored), where(parts, ~parts.authored)
        self.part.edges(
            "AUTHORED", person_nodes[wrote.person], nodes[wrote.change], weight=wrote.weight
        )
        self.part.edges(
            "REVIEWED",
            person_nodes[read.person],
            nodes[read.change],
            weight=read.weight,
            state=taken(self.facts.history.words, read.state),
        )
        self._remarks(nodes)
        self._issues(nodes)
        return nodes

    def _changes(self, rows: Ints) -> Ints:
        history, credit = self.facts.history, self.credit
        changes, changed, is_shown = history.changes, credit.changed, ~credit.hidden
        first_paths = lists(
            changed.change,
            history.size,
            taken(self.facts.places.path, changed.file),
            SEARCHED_PATHS,
        )
        remark = self.texts.description
        signature = np.append(history.remarks.signature, NONE)[remark]
        searched = {
            "id": self.ids,
            "title": without_erased(self.people, only_where(is_shown, changes.title, "")),
            "paths": only_where(is_shown, mapped(_searched_paths, first_paths), ""),
            "text": only_where(
                remark != NONE, without_erased(self.people, taken(self.texts.text, remark))
            ),
        }
        fields: dict[str, Column] = {
            **searched,
            "digest": search_digest(*searched.values()),
            "number": only_where(is_shown & (changes.number != NONE), changes.number),
            "url": only_where(is_shown & changes.url.is_given, changes.url),
            "at": changes.at,
            "files": np.bincount(changed.change, minlength=history.size) * is_shown,
            "agent": credit.by_agent,
            "unheld": credit.unheld,
            "writer": taken(self.bylines("person"), signature),
            "replaced": only_where(is_shown, self._replaced),
            "edits_since": self.aftermath.edits_since * is_shown,
        }
        counted = {name: taken(column, rows) for name, column in fields.items()}
        return self.part.nodes("PR", changes.key[rows], **counted)

    def bylines(self, field: str) -> list[str | None]:
        """By signature, and none last."""
        return [*(one.writer and getattr(one.writer, field) for one in self.signers), None]

    @cached_property
    def _replaced(self) -> Lazy:
        """Why what a change says may no longer hold."""

        def reason(revert: str | None, is_gone: bool) -> str | None:
            if revert:
                return f"it was reverted by {revert}"
            return "most of the files that it changed are gone" if is_gone else None

        by = self.aftermath.reverted_by
        return mapped(
            reason, only_where(by != NONE, taken(self.ids, by)), self.aftermath.is_mostly_gone
        )

    def _remarks(self, change_nodes: Ints) -> None:
        """An issue that several changes closed is one text, with the newest of them."""
        changes, remarks = self.facts.history.changes, self.facts.history.remarks
        rows = self.texts.others[order_by(-changes.landed[remarks.change[self.texts.others]])]
        explained = remarks.change[rows]
        is_issue = remarks.kind[rows] == REMARK_KINDS.index("issue")
        own_key = mix(changes.key[explained], places_in_runs(explained))
        keys = np.where(is_issue, remarks.url.digests[rows], own_key)
        alike = group_by(keys)
        rows, change = rows[alike.first], explained[alike.first]

        def own_or_the_changes(own: Column, of_change: Column) -> Lazy:
            return mapped(
                lambda own, other: own or other or None, taken(own, rows), taken(of_change, change)
            )

        title = mapped(
            lambda one: printable(one or ""), own_or_the_changes(remarks.title, changes.title)
        )
        searched = {
            "id": taken(self.ids, change),
            "title": without_erased(self.people, title),
            "text": without_erased(self.people, taken(self.texts.text, rows)),
        }
        nodes = self.part.nodes(
            "Text",
            keys[alike.first],
            **searched,
            digest=search_digest(*searched.values()),
            kind=taken([*REMARK_KINDS], remarks.kind[rows]),
            url=own_or_the_changes(remarks.url, changes.url),
            at=own_or_the_changes(remarks.at, changes.at),
            signed=taken(self.bylines("name"), remarks.signature[rows]),
            writer=taken(self.bylines("person"), remarks.signature[rows]),
            repo=repeated(self.repo, len(rows)),
            replaced=taken(self._replaced, change),
        )
        ties = first_of_each(pair(alike.of, explained))
        ties = ties[self.credit.counts[explained[ties]]]
        self.part.edges("EXPLAINS", nodes[alike.of[ties]], change_nodes[explained[ties]])

    def _issues(self, change_nodes: Ints) -> None:
        is_shown = (self.credit.counts & ~self.credit.hidden).tolist()
        closed = {
            (change, issue.url or f"{self.repo}#{issue.number}"): issue
            for change, issue in self.facts.history.closes
            if is_shown[change]
        }
        issues = {key: issue for (_, key), issue in closed.items()}
        nodes = self.part.nodes(
            "Issue",
            [*issues],
            id=[*issues],
            number=ints(one.number for one in issues.values()),
            title=without_erased(self.people, [sanitize(one.title) for one in issues.values()]),
        )
        node_of = dict(zip(issues, nodes.tolist(), strict=True))
        closers = change_nodes[ints(change for change, _ in closed)]
        self.part.edges("CLOSES", closers, ints(node_of[key] for _, key in closed))


def _searched_paths(paths: Sequence[str]) -> str:
    return " ".join(paths).replace("_", " ")
