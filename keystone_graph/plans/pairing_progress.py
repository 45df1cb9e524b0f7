"""Judges a pairing from the PRs that were merged since it began."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from keystone_graph.analysis.knowledge import evidence_of, named
from keystone_graph.analysis.risk import DIGITS
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.dates import day_of
from keystone_graph.base.results import Evidence
from keystone_graph.db.database import Row
from keystone_graph.db.query import Query
from keystone_graph.memory.plans import Plan, Task
from keystone_graph.plans.task_progress import Contributor, Point, ProgressStatus, TaskProgress

ON_TRACK = 0.75
LISTED_PRS = 20
LISTED_OTHERS = 3

MERGED_SINCE = Query(
    "merged_since",
    "The changes to some modules after a moment, with who wrote and reviewed them.",
    """
    UNWIND $modules AS id
    MATCH (m:Module {id: id})
    WITH m MATCH (m)<-[t:TOUCHES]-(pr) WHERE pr.at > $since
    WITH m, t, pr MATCH (pr)<-[r:AUTHORED|REVIEWED]-(p:Person)
    WITH m, t, pr, p, r.weight AS weight, type(r) = 'AUTHORED' AS wrote
    WHERE NOT wrote OR t.authors IS NULL OR p.id IN t.authors
    RETURN m.id AS module, t.share AS share, coalesce(t.live, true) AS live, pr.id AS id,
           pr.title AS title, pr.url AS url, pr.at AS at,
           collect([p.id, CASE WHEN wrote THEN coalesce(1.0 / size(t.authors), weight)
                          ELSE weight END, wrote]) AS people
    """,
)


@dataclass
class _Change:
    row: Row
    share: float = 0  # of its files, in the task's modules
    live: bool = False  # it changed their own code
    gains: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    authors: set[str] = field(default_factory=set)

    def gain(self, person: str) -> float:
        return self.gains.get(person, 0)

    def cited_for(self, person: str) -> Evidence:
        return evidence_of(self.row, "authored" if person in self.authors else "reviewed")


def measure_pairing(
    snapshot: Snapshot, plan: Plan, task: Task, progress: TaskProgress, merged: Iterable[Row]
) -> None:
    """Fills in `progress`. `merged` are rows of `MERGED_SINCE`."""
    who, changes = task.successor, _changes(merged, progress.modules, task.began)
    own = [change for change in changes if change.gain(who)]
    points = progress.points = _points(task, own, who)
    progress.progress = points[-1].progress if points else 0.0
    days = max(1, (task.due - task.start).days)
    elapsed = min(1.0, max(0, (snapshot.today - task.start).days) / days)
    idle_days = (snapshot.today - (points[-1].day if points else task.start)).days
    status = progress_status(progress.progress, elapsed, idle_days, snapshot.rules.stall_days)

    after = own[-1].row["at"] if own and status == "stalled" else task.began
    missed = [one for one in changes if one.row["at"] > after and who not in one.authors]
    if status in ("behind", "stalled") or (status == "not started" and missed):
        # Behind, though writing every PR of the module would not have kept it on track.
        starved = sum(change.share for change in changes) < ON_TRACK * elapsed * task.target
        progress.cause = "quiet" if not missed or (starved and status == "behind") else "elsewhere"
    if progress.cause == "elsewhere":
        authors = Counter(person for change in missed for person in sorted(change.authors))
        progress.went_to = [
            _contributor(snapshot, person, [one for one in missed if person in one.authors])
            for person, _ in authors.most_common(LISTED_OTHERS)
        ]
    if status == "done":
        progress.done_on = next(point.day for point in points if round(point.progress, DIGITS) >= 1)
        progress.away = None
    else:
        progress.covered_by = _covered_by(snapshot, plan, task, changes)
    progress.status = status
    progress.wrote = sum(who in change.authors for change in own)
    progress.reviewed = len(own) - progress.wrote
    progress.prs = [change.cited_for(who) for change in own[::-1][:LISTED_PRS]]
    progress.missed, progress.merged = len(missed), len(changes)
    progress.by_mentor = sum(task.mentor in change.authors for change in changes)


def progress_status(
    progress: float, elapsed: float, idle_days: int, stall_days: int
) -> ProgressStatus:
    """`elapsed` is the part of the time gone by; `idle_days` count from the last gain or start."""
    if round(progress, DIGITS) >= 1:
        return "done"
    if idle_days >= stall_days:
        return "stalled"
    if not progress:
        return "not started"
    return "on track" if round(progress - ON_TRACK * elapsed, DIGITS) >= 0 else "behind"


def _changes(rows: Iterable[Row], modules: Collection[str], since: int) -> list[_Change]:
    """Oldest first. A PR to two parts of a module that has split is one change."""
    found: dict[str, _Change] = {}
    for row in rows:
        if row["module"] in modules and row["at"] > since:
            change = found.setdefault(row["id"], _Change(row))
            change.share += row["share"]
            change.live |= row["live"]
            for person, weight, _ in row["people"]:
                change.gains[person] += row["share"] * weight
            change.authors |= {person for person, _, wrote in row["people"] if wrote}
    return sorted(found.values(), key=lambda change: (change.row["at"], change.row["id"]))


def _points(task: Task, own: Sequence[_Change], person: str) -> list[Point]:
    if not task.target:
        return []
    running = accumulate(change.gain(person) / task.target for change in own)
    by_day = {day_of(change.row["at"]): sum_ for change, sum_ in zip(own, running, strict=True)}
    return [Point(day=day, progress=progress) for day, progress in by_day.items()]


def _covered_by(
    snapshot: Snapshot, plan: Plan, task: Task, changes: Sequence[_Change]
) -> Contributor | None:
    """Not those whose knowledge the plan spreads, nor a successor doing their own task."""
    skipped = {*plan.without_in(task.module)}
    skipped |= {takeover.successor for takeover in plan.takeovers_in(task.module)}
    skipped |= {person for person, absence in snapshot.absences.items() if absence.state != "away"}
    changes = [change for change in changes if change.live]
    most = task.target / max(2, task.write)  # one PR, however large, is no pairing
    gains: dict[str, float] = defaultdict(float)
    for change in changes:
        for person in change.gains.keys() - skipped:
            gains[person] += min(most, change.gain(person))
    best = max(filter(snapshot.is_member, sorted(gains)), key=gains.__getitem__, default=None)
    if best is None or round(gains[best] / task.target, DIGITS) < 1:
        return None
    return _contributor(snapshot, best, [change for change in changes if change.gain(best)])


def _contributor(snapshot: Snapshot, person: str, changes: Sequence[_Change]) -> Contributor:
    weightiest = sorted(changes, key=lambda change: -change.gain(person))[:LISTED_OTHERS]
    return Contributor(
        **vars(named(snapshot, person)),
        prs=len(changes),
        evidence=[change.cited_for(person) for change in weightiest],
    )
