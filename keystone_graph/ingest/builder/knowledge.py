"""Who knows each module of one repository, and which modules change together.

A module's scores are decayed to its own newest change, its epoch. Shares do not depend on the day,
and a question decays the rest, so nothing here changes until the module does.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from msgspec import Struct

from keystone_graph.base.settings import Rules
from keystone_graph.db.columns import (
    Flags,
    Floats,
    Ints,
    flags,
    group_by,
    largest,
    matches,
    order_by,
    pair,
    places_in_runs,
    sums,
    where,
)
from keystone_graph.ingest.builder.credit import Credit, decay_in_module
from keystone_graph.ingest.builder.facts import RepoFacts

NEIGHBOURS = 8
COSMETIC_PROOF = 0.05  # a typo fixed today proves as much as real work of four years ago
WIDEST_CO_CHANGE = 10  # a change to more modules says little about any two of them


class Gains(Struct):
    """One person's part in one change to one module: by module, and then oldest first."""

    module: Ints
    change: Ints
    person: Ints
    at: Ints
    authored: Flags
    live: Flags
    weight: Floats
    work: Floats  # not decayed
    score: Floats
    rank: Ints  # of the change among the module's, as proof


class Knows(Struct):
    """By module, and then by person."""

    module: Ints
    person: Ints
    score: Floats
    authored: Ints
    reviewed: Ints
    live: Ints
    last: Ints


class Proof(Struct):
    """The changes to live code behind each row of `Knows`, the most substantial first."""

    knows: Ints
    change: Ints
    authored: Flags


class CoChanges(Struct):
    module: Ints
    other: Ints
    times: Ints
    weight: Floats


@dataclass
class Knowledge:
    facts: RepoFacts
    credit: Credit
    rules: Rules

    @property
    def modules(self) -> int:
        return len(self.facts.layout.modules)

    @cached_property
    def at(self) -> Ints:
        """By touch."""
        return self.facts.history.changes.at[self.credit.touches.change]

    @cached_property
    def epoch(self) -> Ints:
        """By module; 0 if it has no changes."""
        return largest(self.credit.touches.module, self.modules, self.at)

    @cached_property
    def decay(self) -> Floats:
        at = self.facts.history.changes.at
        return decay_in_module(self.credit.touches, at, self.modules, self.rules.half_life)

    @cached_property
    def in_order(self) -> Ints:
        """The touches by module, and then oldest first."""
        return order_by(pair(self.credit.touches.module, self.at))

    def work(self, of_changes: Flags | None = None) -> Floats:
        """By module."""
        touches, part = self.credit.touches, self.credit.credit * self.decay
        wanted = True if of_changes is None else of_changes[touches.change]
        return sums(touches.module, self.modules, part * wanted)

    @cached_property
    def unheld(self) -> Floats:
        """What nobody knows of each module, where that is most of it."""
        unheld = self.work(self.credit.unheld)
        return np.where(unheld * 2 > self.work(), unheld, 0)

    @cached_property
    def total(self) -> Floats:
        knows, _ = self.holdings
        return sums(knows.module, self.modules, knows.score) + self.unheld

    @cached_property
    def shares(self) -> Floats:
        knows, _ = self.holdings
        return knows.score / self.total[knows.module]

    @cached_property
    def gains(self) -> Gains:
        touches, parts, credit = self.credit.touches, self.credit.contributions, self.credit.credit
        is_cosmetic = self.facts.history.changes.is_cosmetic[touches.change]
        worth = np.sqrt(touches.files) * np.where(is_cosmetic, COSMETIC_PROOF, 1)
        rank = np.empty(len(credit), np.int64)
        rank[order_by(credit * self.decay * worth)[::-1]] = np.arange(len(credit))
        touch, part = matches(touches.change[self.in_order], parts.change)
        touch, weight = self.in_order[touch], parts.weight[part]
        return Gains(
            touches.module[touch],
            touches.change[touch],
            parts.person[part],
            self.at[touch],
            parts.authored[part],
            touches.live[touch] > 0,
            weight,
            weight * credit[touch],
            weight * (credit * self.decay)[touch],
            rank[touch],
        )

    @cached_property
    def holdings(self) -> tuple[Knows, Proof]:
        gains = self.gains
        groups = group_by(pair(gains.module, gains.person))
        authored, live = (groups.sum(one).astype(np.int64) for one in (gains.authored, gains.live))
        knows = Knows(
            gains.module[groups.first],
            gains.person[groups.first],
            groups.sum(gains.score),
            authored,
            groups.sizes() - authored,
            live,
            groups.max(gains.at),
        )
        is_kept = knows.score > 0
        rows = np.flatnonzero(gains.live & is_kept[groups.of])
        rows = rows[order_by(pair(groups.of[rows], gains.rank[rows]))]
        proof = Proof(
            (np.cumsum(is_kept) - 1)[groups.of[rows]], gains.change[rows], gains.authored[rows]
        )
        return where(knows, is_kept), proof

    @cached_property
    def co_changes(self) -> CoChanges:
        """For each module, those that most often change with it."""
        touches = self.credit.touches
        is_named = flags(one.kind != "root" for one in self.facts.layout.modules)
        rows = np.flatnonzero((touches.live > 0) & is_named[touches.module])
        width = np.bincount(touches.change[rows])[touches.change[rows]]
        is_telling = (width > 1) & (width <= WIDEST_CO_CHANGE)
        rows, width = rows[is_telling], width[is_telling]
        one, other = matches(touches.change[rows], touches.change[rows])
        one, other = one[one != other], other[one != other]
        module, near = touches.module[rows[one]], touches.module[rows[other]]
        groups = group_by(pair(module, near))
        weight = groups.sum(self.decay[rows[one]] / (width[one] - 1))
        found = CoChanges(module[groups.first], near[groups.first], groups.sizes(), weight)
        found = where(found, found.times > 1)
        found = where(found, order_by(found.module, -found.weight))
        return where(found, places_in_runs(found.module) < NEIGHBOURS)
