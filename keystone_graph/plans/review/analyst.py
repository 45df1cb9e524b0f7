"""The Analyst runs the what-if and writes down which modules need a plan."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from keystone_graph.analysis.departures import losses, to_hand_over
from keystone_graph.analysis.directory import Module
from keystone_graph.analysis.knowledge import holdings, knowers, known_by, shares_by_module
from keystone_graph.analysis.risk import BROKEN, Retention, Retentions
from keystone_graph.analysis.risk_scan import judge_modules
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.results import Evidence
from keystone_graph.base.text import count
from keystone_graph.db.database import Row
from keystone_graph.memory.review_log import Finding, ModuleAtRisk, ReviewLog, ReviewRequest, Step
from keystone_graph.plans.handover.brief import reading_lists

MOST_MODULES = 30
PRS_TO_READ = 3


@dataclass(frozen=True)
class _Gap:
    module: Module
    retention: Retention
    without: list[str]
    rows: Sequence[Row] = ()  # their KNOWS edges, where those are at hand


def analyse(snapshot: Snapshot, log: ReviewLog) -> None:
    request = log.request()
    added = request.swap and request.swap.added
    gaps = [
        gap
        for gap in _gaps(snapshot, request)
        if added or gap.rows or gap.retention.status in BROKEN
    ]
    taken = [gap for gap in gaps if gap.module.id in (request.picked or [gap.module.id])]
    taken = taken[:MOST_MODULES]
    passed_over = [gap.module.id for gap in gaps if gap not in taken]
    at_risk = [
        ModuleAtRisk(
            module=gap.module.id,
            without=gap.without,
            mentor=_mentor(snapshot, request, gap),
            retained=gap.retention.retained,
            holders=dict(gap.retention.holders),
            reading=reading,
        )
        for gap, reading in zip(taken, _reading(snapshot, taken), strict=True)
    ]
    statuses = Counter(gap.retention.status for gap in gaps)
    broken = statuses["orphaned"] + statuses["fragile"]
    summary = (
        f"Found {count(broken, 'module')} under {snapshot.rules.fragile_below:.0%} retained: "
        f"{statuses['orphaned']} orphaned, {statuses['fragile']} fragile."
    )
    if len(gaps) > broken:
        summary += f" In {len(gaps) - broken:,} more, busy files rest on one person."
    log.add_finding(
        Step(role="Analyst", summary=summary, hands_over="finding"),
        Finding(exposures=at_risk, left_out=len(passed_over), passed_over=passed_over),
        request.leavers,
    )


def _gaps(snapshot: Snapshot, request: ReviewRequest) -> Iterator[_Gap]:
    """The most important first."""
    retentions = Retentions(snapshot)
    modules = [snapshot.directory.modules[one] for one in request.modules]
    if request.swap:
        (module,), without = modules, request.swap.without
        shares = shares_by_module(known_by(snapshot, without)).get(module.id, {})
        yield _Gap(module, retentions.after(module, shares), without)
    elif request.leavers:
        lost = losses(snapshot, request.leavers)
        asked = [one for one in lost if not request.area or one.module.id in request.modules]
        needed = {loss.module.id for loss in to_hand_over(asked)}.union(request.picked)
        for loss in (loss for loss in asked if loss.module.id in needed):
            others = [one for one in request.leavers if all(one != r["person"] for r in loss.rows)]
            without = [*(row["person"] for row in loss.rows), *others]
            without += [row["person"] for row in loss.also_leaving]
            yield _Gap(loss.module, loss.after, without, loss.rows)
    else:
        leaving = shares_by_module(known_by(snapshot, snapshot.leaving))
        for module, *_ in judge_modules(snapshot, retentions, retentions.watched(modules)):
            going = leaving.get(module.id, {})
            today = retentions.after(module, going)
            # With one main holder, the aim is that the others hold enough between them.
            main = dict(today.holders[:1] if today.status == "single" else ())
            absent = dict(sorted((main | going).items(), key=lambda one: -one[1]))
            yield _Gap(module, retentions.after(module, absent), list(absent))


def _mentor(snapshot: Snapshot, request: ReviewRequest, gap: _Gap) -> str | None:
    """Whoever knows most of what has to be passed on, if they are there to do it."""
    if request.last_day and request.last_day <= request.start:
        return None
    main = [one for one, share in gap.retention.holders[:1] if share >= snapshot.rules.leaver_share]
    knowing = [row["person"] for row in gap.rows] or gap.without or main
    for person in filter(snapshot.is_active, knowing):
        absence = snapshot.absences.get(person)
        absent = absence and absence.state == "away" and (absence.day or request.due) >= request.due
        goes_first = (
            absence and absence.state == "leaving" and (absence.day or request.due) < request.due
        )
        if not (absent or (goes_first and person not in request.leavers)) and not (
            request.swap and person in request.swap.successors
        ):
            return str(person)
    return None


def _reading(snapshot: Snapshot, gaps: Sequence[_Gap]) -> list[list[Evidence]]:
    """The PRs that teach most, of the one whose knowledge is at stake; else the weightiest."""
    pairs = [(person, gap.module.id) for gap in gaps for person in gap.without[:1]]
    teaching = reading_lists(snapshot, pairs)
    rows = [row for gap in gaps for row in gap.rows]
    if unread := {gap.module.id: gap.without for gap in gaps if not gap.rows}:
        known = knowers(snapshot, list(unread))
        rows += sorted(known, key=lambda row: row["person"] not in unread[row["module"]])
    best = [[row for row in rows if row["module"] == gap.module.id][:2] for gap in gaps]
    cited: dict[str, dict[str, Evidence]] = {gap.module.id: {} for gap in gaps}
    for holding in holdings(snapshot, [row for pair in best for row in pair]):
        for pr in holding.evidence:
            cited[holding.module].setdefault(pr.id, pr)
    return [
        [pr.model_copy(update={"role": None}) for pr in found][:PRS_TO_READ]
        for module, prs in cited.items()
        for found in [teaching.get(module) or list(prs.values())]
    ]
