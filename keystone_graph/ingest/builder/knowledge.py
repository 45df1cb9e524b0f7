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
    run_starts,
    stacked,
    sums,
    where,
)
from keystone_graph.ingest.builder.credit import Credit, decay_in_module
from keystone_graph.ingest.builder.facts import RepoFacts
from keystone_graph.ingest.builder.history import NONE

NEIGHBOURS = 8
LEAST_PROOF = 0.2  # of what their best change to the module earned
WIDEST_CO_CHANGE = 10  # a change to more modules says little about any two of them


class Parts(Struct):
    """One person's part in one touch."""

    touch: Ints
    person: Ints
    authored: Flags
    only_cosigned: Flags
    work: Floats


class Gains(Struct):
    """One person's part in one change to one module: by module, and then oldest first."""

    module: Ints
    change: Ints
    person: Ints
    at: Ints
    authored: Flags
    live: Flags
    only_cosigned: Flags
    work: Floats  # not decayed
    # The same, if all changes were of one size. It foretells better who does the next.
    turns: Floats
    score: Floats


class Knows(Struct):
    """By module, and then by person."""

    module: Ints
    person: Ints
    score: Floats
    turns: Floats
    authored: Ints
    reviewed: Ints
    live: Ints
    last: Ints


class Proof(Struct):
    """The substantial changes to live code behind each row of `Knows`, the weightiest first."""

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
    def written(self) -> Parts:
        """By touch. Each author earns only what their own commits did."""
        earnings, writers = self.credit.earnings, self.credit.writers
        writers = where(writers, writers.person != NONE)
        row, writer = matches(earnings.commit, writers.commit)
        touch, writers = earnings.touch[row], where(writers, writer)
        groups = group_by(pair(touch, writers.person))
        return Parts(
            touch[groups.first],
            writers.person[groups.first],
            np.ones(len(groups.first), np.bool_),
            groups.sum(writers.part_of_lines) == 0,
            groups.sum(earnings.credit[row] * writers.part),
        )

    @cached_property
    def gains(self) -> Gains:
        touches, credit = self.credit.touches, self.credit.credit
        reviews = where(self.credit.contributions, ~self.credit.contributions.authored)
        touch, review = matches(touches.change, reviews.change)
        never = np.zeros(len(touch), np.bool_)
        read = Parts(
            touch, reviews.person[review], never, never, reviews.weight[review] * credit[touch]
        )
        parts, place = stacked([self.written, read]), np.empty_like(self.in_order)
        place[self.in_order] = np.arange(len(place))
        parts = where(parts, order_by(pair(place[parts.touch], parts.person)))
        touch, change = parts.touch, touches.change[parts.touch]
        return Gains(
            touches.module[touch],
            change,
            parts.person,
            self.at[touch],
            parts.authored,
            touches.live[touch] > 0,
            parts.only_cosigned,
            parts.work,
            parts.work / self.credit.worth[change],
            parts.work * self.decay[touch],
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
            groups.sum(gains.score / self.credit.worth[gains.change]),
            authored,
            groups.sizes() - authored,
            live,
            groups.max(gains.at),
        )
        is_kept = knows.score > 0
        rows = np.flatnonzero(gains.live & is_kept[groups.of] & ~gains.only_cosigned)[::-1]
        is_cosmetic = self.facts.history.changes.is_cosmetic[gains.change[rows]]
        own = pair(groups.of[rows], gains.authored[rows].astype(np.int64))
        rows = rows[_worth_citing(where(gains, rows), group_by(own).of, is_cosmetic)]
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


def _worth_citing(gains: Gains, holding: Ints, is_cosmetic: Flags) -> Ints:
    """By holding, the weightiest first. Each keeps its best however slight, so it has a trace."""
    best = np.zeros(holding.max(initial=0) + 1)
    np.maximum.at(best, holding, gains.work * ~is_cosmetic)
    # A change of the usual size is substantial beside any other.
    is_weak = is_cosmetic | (gains.work < (LEAST_PROOF * best[holding]).clip(max=1))
    order = order_by(holding, is_weak, -gains.score)
    return order[~is_weak[order] | run_starts(holding[order])]
