"""Filters, sorts and counts modules."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import date
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.departures import losses
from keystone_graph.analysis.dependencies import dependent_counts
from keystone_graph.analysis.directory import Module
from keystone_graph.analysis.knowledge import holdings, known_by, known_pairs, named
from keystone_graph.analysis.loss import by_loss, descriptions
from keystone_graph.analysis.risk import BROKEN, Retention, Retentions, Status, is_unjudged
from keystone_graph.analysis.risk_scan import StatusCounts, judge_modules
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.dates import day_of
from keystone_graph.base.results import Data, Holding, Model, ModuleMark, Named
from keystone_graph.tools.catalog.declaration import Args, Job, Limit, RepoFilter, Slot, tool

LISTED_HOLDERS = 3
_STATUSES = {"broken": BROKEN, "at-risk": (*BROKEN, "single")}

Order = Literal["loss", "retained", "share", "recent", "changes", "dependents", "files", "oldest"]


class ModulesArgs(Args):
    repo: RepoFilter = None
    under: Annotated[str | None, Slot.MODULE] = None
    """Only those in this folder."""
    status: Literal[Status, "broken", "at-risk"] | None = None
    """single has one main holder; broken is orphaned or fragile; at-risk is any but healthy."""
    mark: ModuleMark | None = None
    holders: int | None = Field(None, ge=0)
    """The most active people who each hold a tenth or more."""
    holder: Annotated[str | None, Slot.PERSON] = None
    """Only those of which this person holds a tenth or more."""
    share: int | None = Field(None, ge=1, le=100)
    """The least percentage that its main holder, or `holder`, holds."""
    documented: bool | None = None
    """Whether a README, runbook or page describes it."""
    supporting: bool | None = None
    """False for product code alone; true for CI, scripts and examples."""
    active: bool | None = None
    """Whether it has recent changes."""
    without: Annotated[list[str], Slot.PEOPLE] = Field(default_factory=list, max_length=20)
    """Only where these people would be missed, as it would stand once they had left."""
    sort: Order = "loss"
    """The worst or the largest comes first. share is that of the main holder, or of `holder`."""
    by: Literal["module", "repo"] = "module"
    """With repo, the card compares repositories."""
    limit: Limit = 40


class ModuleRow(Model):
    module: str
    about: str | None
    supporting: bool
    mark: ModuleMark
    status: Status
    retained: float
    loss: float
    """The work that would be needed, in changes, if its main holder left, or those named."""
    holder_count: int
    """Active people who each hold a tenth or more."""
    holders: list[Holding]
    """The largest active holders, after the person asked about."""
    documents: int
    files: int
    changes: int
    recent_changes: int
    last_change: date | None
    dependents: int


class RepoRow(Model):
    repo: str
    total: int
    out_of: int
    tally: StatusCounts
    modules_at_risk: int
    """Orphaned, fragile or with one main holder."""
    loss: float
    """That of its product code at risk, summed."""
    worst: str
    """Its first module in the order asked for."""


class ModuleList(Data):
    total: int
    """Those that fit every filter."""
    out_of: int
    """Code and CI modules with enough history for a verdict. Accepted risks are left out."""
    unjudged: int
    marked_critical: int
    """Of `out_of`. Only a planner's mark makes a module critical."""
    without: list[Named]
    tally: StatusCounts
    repos: list[RepoRow]
    """The same modules by repository, the largest loss first."""
    modules: list[ModuleRow]


class _Standing(NamedTuple):
    module: Module
    retention: Retention
    loss: float
    holders: list[tuple[str, float]]  # the person asked about first


@tool("modules [without {without}] [in {repo}]", job=Job.RISK)
def query_modules(context: Context, args: ModulesArgs) -> ModuleList:
    """Filters, sorts and counts modules by status, holders or docs; compares repositories."""
    snapshot, scope = context.snapshot, context.scope(args.repo)
    within = context.area(args.under).modules if args.under else context.modules_in(scope)
    within = [module for module in within if module.id in scope]
    retentions, leavers = Retentions(snapshot), [one.id for one in context.people(args.without)]
    keeps_accepted = args.mark == "accepted" or leavers
    judged = retentions.watched(within) if keeps_accepted else retentions.unaccepted(within)
    standings = _standings(context, retentions, judged, leavers, args.holder)
    found = [one for one in standings if _fits(snapshot, args, one)]
    found.sort(key=lambda one: by_loss(one.module, one.loss))
    imports = dependent_counts(snapshot, [one.module.id for one in found])
    found.sort(key=_order(args.sort, imports))
    return ModuleList(
        total=len(found),
        out_of=len(judged),
        unjudged=sum(is_unjudged(module, snapshot.rules) for module in within),
        marked_critical=sum(module.is_critical for module in judged),
        without=[named(snapshot, person) for person in leavers],
        tally=_tally(found),
        repos=_by_repo(found, Counter(module.repo for module in judged)),
        modules=_rows(snapshot, found[: args.limit], imports),
    )


def _standings(
    context: Context,
    retentions: Retentions,
    modules: Sequence[Module],
    leavers: list[str],
    holder: str | None,
) -> list[_Standing]:
    snapshot, ids = context.snapshot, {module.id for module in modules}
    if leavers:
        lost = (one for one in losses(snapshot, leavers) if one.shows and one.module.id in ids)
        found = [_Standing(one.module, one.after, one.work, one.after.holders) for one in lost]
    else:
        today = judge_modules(snapshot, retentions, modules)
        found = [_Standing(one.module, one.today, one.loss, one.today.holders) for one in today]
    if not holder:
        return found
    person = context.person(holder).id
    held = {row["module"]: row["share"] for row in known_by(snapshot, [person])}
    return [
        one._replace(holders=[(person, share), *(it for it in one.holders if it[0] != person)])
        for one in found
        if (share := held.get(one.module.id, 0)) >= snapshot.rules.leaver_share
    ]


def _fits(snapshot: Snapshot, args: ModulesArgs, one: _Standing) -> bool:
    module, status = one.module, one.retention.status
    return (
        (args.status is None or status in _STATUSES.get(args.status, (args.status,)))
        and args.mark in (None, module.mark)
        and (args.holders is None or _holder_count(snapshot, one) <= args.holders)
        and (args.share is None or _main_share(one) >= args.share / 100)
        and args.documented in (None, bool(module.documents))
        and args.supporting in (None, module.supporting)
        and args.active in (None, bool(module.recent))
    )


def _main_share(one: _Standing) -> float:
    return sum(share for _, share in one.holders[:1])


def _holder_count(snapshot: Snapshot, one: _Standing) -> int:
    return sum(share >= snapshot.rules.leaver_share for _, share in one.retention.holders)


def _order(name: Order, imports: dict[str, int]) -> Callable[[_Standing], float]:
    orders: dict[Order, Callable[[_Standing], float]] = {
        "loss": lambda one: 0,
        "retained": lambda one: one.retention.retained,
        "share": lambda one: -_main_share(one),
        "recent": lambda one: -one.module.recent,
        "changes": lambda one: -one.module.changes,
        "dependents": lambda one: -imports[one.module.id],
        "files": lambda one: -one.module.files,
        "oldest": lambda one: one.module.last or 0,
    }
    return orders[name]


def _tally(found: Sequence[_Standing]) -> StatusCounts:
    return StatusCounts(**Counter(str(one.retention.status) for one in found))


def _by_repo(found: Sequence[_Standing], judged: Counter[str]) -> list[RepoRow]:
    groups: dict[str, list[_Standing]] = {}
    for one in found:
        groups.setdefault(one.module.repo, []).append(one)
    rows = [
        RepoRow(
            repo=repo,
            total=len(own),
            tally=_tally(own),
            out_of=judged[repo],
            modules_at_risk=len(risky),
            loss=sum(one.loss for one in risky if not one.module.follows_product),
            worst=(risky or own)[0].module.id,
        )
        for repo, own in groups.items()
        for risky in [[one for one in own if one.retention.status != "healthy"]]
    ]
    return sorted(rows, key=lambda row: (-row.loss, row.repo))


def _rows(
    snapshot: Snapshot, listed: Sequence[_Standing], imports: dict[str, int]
) -> list[ModuleRow]:
    pairs = [(who, one.module.id) for one in listed for who, _ in one.holders[:LISTED_HOLDERS]]
    held = {(it.person, it.module): it for it in holdings(snapshot, known_pairs(snapshot, pairs))}
    about = descriptions(snapshot, [one.module.id for one in listed])
    return [
        ModuleRow(
            module=module.id,
            about=about.get(module.id),
            supporting=module.supporting,
            mark=module.mark,
            status=one.retention.status,
            retained=one.retention.retained,
            loss=one.loss,
            holder_count=_holder_count(snapshot, one),
            holders=[held[who, module.id] for who, _ in one.holders[:LISTED_HOLDERS]],
            documents=module.documents,
            files=module.files,
            changes=module.changes,
            recent_changes=module.recent,
            last_change=day_of(module.last) if module.last else None,
            dependents=imports[module.id],
        )
        for one in listed
        for module in [one.module]
    ]
