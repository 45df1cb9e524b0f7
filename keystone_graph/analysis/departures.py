"""What breaks when some people leave."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from keystone_graph.analysis.directory import Module
from keystone_graph.analysis.knowledge import known_by, shares_by_module
from keystone_graph.analysis.loss import Gone, Stake, by_loss, shared_work, stake_of
from keystone_graph.analysis.risk import (
    BROKEN,
    Retention,
    Retentions,
    can_be_lost,
    holds_enough,
    is_unjudged,
    is_watched,
)
from keystone_graph.analysis.scope import EVERYWHERE, Scope
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.db.database import Row

LEAST_HANDED_OVER = 0.1  # of the largest loss
BUSY_FILES_NEED = 2


@dataclass(frozen=True)
class Loss:
    """A module in which some files are the leavers', or of which they hold enough to matter."""

    module: Module
    before: Retention
    after: Retention
    rows: list[Row]  # the leavers' KNOWS edges, largest first
    also_leaving: list[Row]  # those of others who are marked as leaving, and so are not staying
    is_held: bool  # it has enough history for a verdict, and they hold enough of it
    stake: Stake
    need: float  # of all its files

    @property
    def share(self) -> float:
        return float(sum(row["share"] for row in self.rows))

    @property
    def work(self) -> float:
        return self.stake.work + shared_work(self.need, self.share, self.after.retained)

    @property
    def breaks(self) -> bool:
        return self.is_held and self.after.status in BROKEN

    @property
    def shows(self) -> bool:
        return self.breaks or bool(self.stake.files or self.stake.shared)


def to_hand_over(lost: Sequence[Loss]) -> list[Loss]:
    """What breaks, and whatever else has much work waiting in their files."""
    least = LEAST_HANDED_OVER * max(
        (one.work for one in lost if not one.module.supporting), default=0
    )

    def is_busy(one: Loss) -> bool:
        is_much = one.stake.work >= max(least, min(BUSY_FILES_NEED, one.need / 2))
        return is_much and bool(one.stake.files) and not one.module.follows_product

    return [one for one in lost if one.breaks or is_busy(one)]


def unjudged_holdings(snapshot: Snapshot, leavers: Collection[str], scope: Scope) -> list[str]:
    """The modules with too little history for a verdict, most of which is these people's."""
    modules = snapshot.directory.modules
    live = (row for row in known_by(snapshot, leavers) if row["live"] != 0)
    theirs = (
        modules[module]
        for module, shares in shares_by_module(live).items()
        if sum(shares.values()) > 1 - snapshot.rules.fragile_below
    )
    found = [one for one in theirs if one.id in scope and is_unjudged(one, snapshot.rules)]
    return [one.id for one in sorted(found, key=lambda one: one.order)]


def without_history(snapshot: Snapshot, leavers: Collection[str], scope: Scope) -> list[str]:
    """Code that no counted change has touched, such as what came in one huge commit.

    It may be theirs if it lies in a repository where they have worked, or if none shows.
    """
    modules = snapshot.directory.modules
    repos = {modules[row["module"]].repo for row in known_by(snapshot, leavers)}
    found = [
        one
        for one in modules.values()
        if not one.live_changes and is_unjudged(one, snapshot.rules) and one.id in scope
        if one.repo in repos or not repos
    ]
    return [one.id for one in sorted(found, key=lambda one: (-one.importance, one.id))]


def losses(snapshot: Snapshot, leavers: Collection[str], scope: Scope = EVERYWHERE) -> list[Loss]:
    """The largest first."""
    by_module = defaultdict(list)
    for row in sorted(known_by(snapshot, leavers), key=lambda row: -row["share"]):
        by_module[row["module"]].append(row)
    others = defaultdict(list)
    for row in known_by(snapshot, set(snapshot.leaving).difference(leavers)):
        others[row["module"]].append(row)
    every = (snapshot.directory.modules[id_] for id_ in by_module if id_ in scope)
    files = snapshot.module_files.of([module.id for module in every if can_be_lost(module)])
    retentions, gone, rules, found = Retentions(snapshot), Gone(snapshot), snapshot.rules, []
    for id_, own_files in files.items():
        module, rows = snapshot.directory.modules[id_], by_module[id_]
        shares = {row["person"]: row["share"] for row in rows}
        stake = stake_of(own_files, leavers, gone)
        is_held = is_watched(module, rules) and holds_enough(shares.values(), rules)
        if is_held or stake.files or stake.shared:
            shares |= {row["person"]: row["share"] for row in others[id_]}
            before, after = retentions.before(module, shares), retentions.after(module, shares)
            need = sum(file.need for file in own_files)
            found.append(Loss(module, before, after, rows, others[id_], is_held, stake, need))
    return sorted(found, key=lambda loss: by_loss(loss.module, loss.work))
