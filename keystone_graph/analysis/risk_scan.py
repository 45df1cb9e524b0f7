"""The modules at risk today, the most pressing first."""

from collections import Counter
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple, get_args

from pydantic import Field

from keystone_graph.analysis.dependencies import dependent_counts
from keystone_graph.analysis.directory import Module
from keystone_graph.analysis.knowledge import agent_work, holdings, known_pairs
from keystone_graph.analysis.loss import (
    NAMED_FILES,
    Exposure,
    by_loss,
    descriptions,
    exposures,
    shared_work,
)
from keystone_graph.analysis.owners import absent_owners
from keystone_graph.analysis.risk import (
    Retention,
    Retentions,
    Status,
    is_undocumented,
    is_unjudged,
)
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.results import AgentWork, Data, Holding, Model, ModuleMark

ALONE_IN = 2 / 3  # of the work that a module needs


class StatusCounts(Model):
    """Watched modules, by status."""

    orphaned: int = 0
    fragile: int = 0
    single: int = 0
    healthy: int = 0

    @property
    def worst(self) -> Status | None:
        return next((status for status in get_args(Status) if getattr(self, status)), None)


class Risk(Model):
    module: str
    about: str | None = None
    """What its README, manifest or package comment says that it is."""
    supporting: bool = False
    status: Status
    retained: float
    recent_changes: int
    holder: Holding | None
    """The largest active holder. In a healthy module, whoever is alone in its busiest files."""
    alone: bool = False
    """It is healthy as a whole, but most of its work is in one person's files."""
    files_at_stake: list[str] = Field(default_factory=list)
    """The busiest of those that its main writer wrote, or people who have gone."""
    undocumented: bool
    """It has one main holder, and nothing is written about it."""
    absent_owners: list[str]
    """Declared code owners who are inactive or hold almost nothing."""
    files: int
    dependents: int
    """Code modules that import it."""
    dormant: bool
    mark: ModuleMark
    agents: AgentWork | None
    urgency: float
    """Its loss: the work that will be needed in those files."""


class AcceptedRisk(Model):
    module: str
    reason: str
    until: date | None
    """The day on which it comes back."""


class RiskScan(Data):
    repo: str | None
    tally: StatusCounts
    modules: list[Risk]
    """The largest loss first, and supporting code last."""
    total: int
    undocumented: int
    absent_owner: int
    accepted: list[AcceptedRisk]
    """Known risks, which the tally and the list leave out."""
    unjudged: int
    """Code modules with too little history for a verdict."""


class Judged(NamedTuple):
    module: Module
    today: Retention
    exposure: Exposure
    loss: float  # if its main holder went too
    lone_writer: str | None  # of a module that is healthy as a whole


def _judged(module: Module, today: Retention, exposure: Exposure) -> Judged:
    kept = today.retained - sum(share for _, share in today.holders[:1])
    loss = exposure.stake.work + shared_work(exposure.need, 1 - kept, kept)
    main = exposure.main if today.status == "healthy" else None
    is_alone = main and exposure.alone[main] >= ALONE_IN * exposure.need
    return Judged(module, today, exposure, loss, main if is_alone else None)


def judge_modules(
    snapshot: Snapshot, retentions: Retentions, modules: Sequence[Module]
) -> list[Judged]:
    """The largest loss first."""
    exposed = exposures(snapshot, modules)
    judged = (_judged(one, retentions.today(one), exposed[one.id]) for one in modules)
    return sorted(judged, key=lambda one: by_loss(one.module, one.loss))


def scan_risks(
    snapshot: Snapshot, modules: Sequence[Module], repo: str | None, limit: int
) -> RiskScan:
    retentions = Retentions(snapshot)
    watched = judge_modules(snapshot, retentions, retentions.unaccepted(modules))
    owners = absent_owners(snapshot, [one.module for one in watched])
    risky = [one for one in watched if one.today.status != "healthy" or one.lone_writer]
    only_owners = owners.keys() - {one.module.id for one in risky}
    risky += [one for one in watched if one.module.id in only_owners]
    listed = risky[:limit]
    ids = [one.module.id for one in listed]
    largest = [
        (one.lone_writer or one.today.holders[0][0], one.module.id)
        for one in listed
        if one.today.holders
    ]
    held = {one.module: one for one in holdings(snapshot, known_pairs(snapshot, largest))}
    dependents, about = dependent_counts(snapshot, ids), descriptions(snapshot, ids)
    return RiskScan(
        repo=repo,
        tally=StatusCounts(**Counter(str(one.today.status) for one in watched)),
        modules=[
            Risk(
                module=module.id,
                about=about.get(module.id),
                supporting=module.supporting,
                alone=bool(lone_writer),
                files_at_stake=exposure.stake.files[:NAMED_FILES],
                status=retention.status,
                retained=retention.retained,
                recent_changes=module.recent,
                holder=held.get(module.id),
                undocumented=is_undocumented(module, retention),
                absent_owners=owners.get(module.id, []),
                files=module.files,
                dependents=dependents[module.id],
                dormant=module.dormant,
                mark=module.mark,
                agents=agent_work(snapshot, [module]),
                urgency=loss,
            )
            for module, retention, exposure, loss, lone_writer in listed
        ],
        total=len(risky),
        undocumented=sum(is_undocumented(one.module, one.today) for one in watched),
        absent_owner=len(owners),
        accepted=[
            AcceptedRisk(module=module.id, reason=mark.text, until=mark.until)
            for module in retentions.watched(modules)
            if module.mark == "accepted"
            for mark in [snapshot.directory.module_marks[module.id]]
        ],
        unjudged=sum(is_unjudged(module, snapshot.rules) for module in modules),
    )
