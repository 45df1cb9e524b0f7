"""The people whose leaving would cost most."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from keystone_graph.analysis.directory import Module
from keystone_graph.analysis.loss import by_loss, exposures, shared_work
from keystone_graph.analysis.risk import (
    BROKEN,
    Retentions,
    Status,
    can_be_lost,
    holds_enough,
    is_watched,
    status_of,
)
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.db.query import Query

# What matters is this part of the work that a repository needs, or in a large one this much of it.
LEAST_PART, ENOUGH_WORK = 0.05, 10

WRITTEN_BY = Query(
    "changes_written_by",
    "How many changes each of some people wrote.",
    """
    UNWIND $people AS person MATCH (p:Person {id: person})
    RETURN person, outdegree(p, 'AUTHORED') AS changes
    """,
)


class ModuleAtStake(NamedTuple):
    module: Module
    work: float
    breaks_as: Status | None
    was_broken: bool


class Keystone(NamedTuple):
    person: str
    loss: float
    held: list[ModuleAtStake]  # the largest loss first
    holds_most: bool  # of some repository


def rank_keystones(snapshot: Snapshot, modules: Sequence[Module]) -> list[Keystone]:
    """Those who hold something that matters. Supporting code counts where it is all there is."""
    modules = [module for module in modules if can_be_lost(module)]
    with_product = {module.repo for module in modules if not module.supporting}
    exposed, retentions, rules = exposures(snapshot, modules), Retentions(snapshot), snapshot.rules
    needed: dict[str, float] = defaultdict(float)
    held: dict[str, list[ModuleAtStake]] = defaultdict(list)
    in_repos: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for module in modules:
        today, exposure = retentions.today(module), exposed[module.id]
        counts = not module.follows_product or module.repo not in with_product
        needed[module.repo] += exposure.need * counts
        shares = dict(today.holders)
        for person in {
            *exposure.alone,
            *(one for one in shares if holds_enough([shares[one]], rules)),
        }:
            share = shares.get(person, 0)
            status = status_of(today.retained - share, [], rules)
            breaks = status in BROKEN and holds_enough([share], rules) and is_watched(module, rules)
            if breaks or person in exposure.alone:
                work = exposure.alone.get(person, 0)
                work += shared_work(exposure.need, share, today.retained - share)
                held[person].append(
                    ModuleAtStake(module, work, status if breaks else None, today.status in BROKEN)
                )
                in_repos[person][module.repo] += work * counts

    found = []
    for person, own in held.items():
        repos = in_repos[person].items()
        is_critical = any(one.module.is_critical and one.breaks_as for one in own)
        if is_critical or any(
            work and work >= min(LEAST_PART * needed[repo], ENOUGH_WORK) for repo, work in repos
        ):
            own.sort(key=lambda one: by_loss(one.module, one.work))
            holds_most = any(work * 2 > needed[repo] for repo, work in repos)
            found.append(Keystone(person, sum(in_repos[person].values()), own, holds_most))
    people = [one.person for one in found]
    changes = {
        row["person"]: row["changes"] for row in snapshot.facts.read(WRITTEN_BY, people=people)
    }
    return sorted(
        (one for one in found if changes[one.person] >= rules.min_changes),
        key=lambda one: (not one.held[0].module.is_critical, -one.loss, one.person),
    )
