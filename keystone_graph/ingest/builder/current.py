"""The few figures that span repositories or depend on the day: who is active, and what is busy."""

import math
import uuid
from collections.abc import Sequence

import numpy as np

from keystone_graph.analysis.ranking.activity import PACE_HALF_LIFE, RECENT_HALF_LIFE, YEAR
from keystone_graph.base.settings import DAY, Rules
from keystone_graph.db.build_info import BuildInfo
from keystone_graph.db.columns import (
    Flags,
    Floats,
    Ints,
    group_by,
    largest,
    lists,
    order_by,
    pair,
    stacked,
    sums,
    taken,
    where,
)
from keystone_graph.db.parts import GraphPart
from keystone_graph.ingest.builder.people import People
from keystone_graph.ingest.builder.summary import Summary

LISTED_HOLDERS = 12
DORMANT_IMPORTANCE = 0.0025  # so that its weight, a square root, is a twentieth
# An account is likely someone's second if this much of all it does is to merge or review theirs.
SECOND_ACCOUNT_CHANGES, SECOND_ACCOUNT_PART = 5, 0.8


class Current:
    def __init__(
        self, repos: Sequence[Summary], people: People, person_nodes: Ints, as_of: int, rules: Rules
    ) -> None:
        self._repos, self._nodes = repos, person_nodes
        self._ids, self._bots = [one.id for one in people.all], people.bots
        self._as_of, self._rules = as_of, rules
        self._person = _positions(person_nodes)
        seen = stacked([one.seen for one in repos])
        self._last = largest(self._person[seen.person], len(person_nodes), seen.last)
        self._is_active: Flags = self._last >= as_of - rules.active_days * DAY
        holdings = stacked([one.holdings for one in repos])
        self._held = where(holdings, self._is_active[self._person[holdings.person]])

    def write(self, part: GraphPart, used: Floats) -> BuildInfo:
        """Gives the build's record, as far as this can tell. `used` is each module's PageRank."""
        self._write_people(part)
        self._write_modules(part, used)
        return BuildInfo(
            inputs="",
            revision=uuid.uuid4().hex,
            as_of=self._as_of,
            half_life=self._rules.half_life,
            has_epochs=True,
            changes=sum(one.changes for one in self._repos),
            people=len(self._ids),
            active_people=int(self._is_active.sum()),
            modules=len(used),
            bots=self._bots,
        )

    def _write_people(self, part: GraphPart) -> None:
        """The sums that the ranking reads are decayed to each person's last change."""
        count, last, held = len(self._ids), self._last, self._held
        parts = stacked([one.parts for one in self._repos])
        parts = where(parts, (parts.at > self._as_of - YEAR) & (parts.at <= self._as_of))
        person, holder = self._person[parts.person], self._person[held.person]

        def decayed(who: Ints, amount: Floats, at: Ints, half_life: float) -> Floats:
            own = self._is_active[who]
            return sums(who[own], count, amount[own] * np.exp2((at - last[who])[own] / half_life))

        part.properties(
            self._nodes,
            last=last,
            active=self._is_active,
            last_year=np.bincount(person, minlength=count),
            handles=self._handles(np.bincount(person[parts.authored], minlength=count)),
            known=decayed(holder, held.turns, held.epoch, self._rules.half_life),
            recent=decayed(person, parts.gain, parts.at, RECENT_HALF_LIFE),
            pace=decayed(person, parts.gain, parts.at, PACE_HALF_LIFE),
        )

    def _handles(self, wrote: Ints) -> list[tuple[str, int] | None]:
        """The one person whose work each merges or reviews, and how often."""
        handling = stacked([one.handling for one in self._repos])
        handling = where(handling, handling.at > self._as_of - YEAR)
        person, author = self._person[handling.person], self._person[handling.author]
        pairs = group_by(pair(person, author))
        all_they_do = np.bincount(person, minlength=len(wrote)) + wrote
        person = person[pairs.first]
        author = author[pairs.first]
        times = pairs.sizes()
        is_second = times >= np.maximum(
            SECOND_ACCOUNT_CHANGES, SECOND_ACCOUNT_PART * all_they_do[person]
        )
        handles: list[tuple[str, int] | None] = [None] * len(wrote)
        for at in np.flatnonzero(is_second):
            handles[person[at]] = self._ids[author[at]], int(times[at])
        return handles

    def _write_modules(self, part: GraphPart, used: Floats) -> None:
        """Importance is the amount of live code, raised by how much it is `used`."""
        modules, rules = stacked([one.modules for one in self._repos]), self._rules
        position, count = _positions(modules.node), len(modules.node)
        touches = stacked([one.touches for one in self._repos])
        touches = where(touches, touches.at >= self._as_of - rules.pace_days * DAY)
        held = self._held
        held = where(held, order_by(position[held.module], -held.share, self._person[held.person]))
        module = position[held.module]
        listed = max(LISTED_HOLDERS, math.ceil(1 / rules.leaver_share))
        is_dormant = modules.awake_at <= self._as_of - rules.dormant_days * DAY
        part.properties(
            modules.node,
            recent=np.bincount(position[touches.module], minlength=count),
            recent_work=sums(position[touches.module], count, touches.share),
            recent_credit=sums(position[touches.module], count, touches.credit),
            dormant=is_dormant,
            importance=modules.size * np.sqrt(used) * np.where(is_dormant, DORMANT_IMPORTANCE, 1),
            held=sums(module, count, held.share),
            holders=lists(module, count, taken(self._ids, self._person[held.person]), listed),
            shares=lists(module, count, held.share, listed),
        )


def _positions(nodes: Ints) -> Ints:
    """By node."""
    positions = np.zeros(nodes.max(initial=0) + 1, np.int64)
    positions[nodes] = np.arange(len(nodes))
    return positions
