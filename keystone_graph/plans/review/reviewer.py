"""The Reviewer reads a draft back from memory and holds every claim in it against the facts."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.dates import end_of
from keystone_graph.base.settings import DAY
from keystone_graph.base.text import count
from keystone_graph.db.database import Row
from keystone_graph.db.query import Query
from keystone_graph.memory.plans import Plan, PlannedModule, Task
from keystone_graph.memory.review_log import Fault, Objection, ReviewLog, ReviewRequest, Step
from keystone_graph.plans.review.forecast import (
    counts_reviews,
    is_lone,
    merge_time,
    planned_prs,
    prs_allowed,
    target_of,
)
from keystone_graph.plans.review.simulation import Simulation, simulate
from keystone_graph.plans.workload import Workload

MOST_SUCCESSORS = 2
TOLERANCE = 1e-6

PACE = Query(
    "module_pace",
    "The recent changes of some modules, and which of the cited ones really touch them.",
    """
    UNWIND $modules AS asked
    MATCH (m:Module {id: asked.id})<-[t:TOUCHES]-(pr:PR)
    WITH m, t, pr, pr.at >= $recently AS recent, pr.id IN asked.cited AS cited
    WHERE recent OR cited
    RETURN m.id AS module, count(CASE WHEN recent THEN 1 END) AS prs,
           avg(CASE WHEN recent THEN t.share END) AS weight,
           avg(CASE WHEN recent THEN coalesce(t.credit, t.share) END) AS credit,
           collect(CASE WHEN cited THEN pr.id END) AS cited
    """,
)
_NO_CHANGES: Row = {"prs": 0, "weight": None, "credit": None, "cited": []}


def review_draft(snapshot: Snapshot, log: ReviewLog, load: Workload) -> bool:
    """Whether it approves. The fork is tried only on a draft that could be carried out."""
    request, draft = log.request(), log.draft()
    found = [exposure.module for exposure in log.finding().exposures]
    review = _Review(snapshot, request, draft)
    objections = list(review.faults(found, load)) or list(review.false_forecasts())
    if objections:
        modules = count(len({objection.module for objection in objections}), "module")
        summary = f"Sent it back, with objections on {modules}."
    else:
        cited = {pr.id for task in draft.tasks for pr in task.reading}
        summary = (
            f"Approved. A fork with the {count(review.planned(), 'planned PR')} gives the same "
            f"figures; pace, capacity and {count(len(cited), 'cited PR')} hold."
        )
    step = Step(
        role="Reviewer",
        summary=summary,
        hands_over="objections" if objections else "plan",
        objections=objections,
    )
    log.add_verdict(step, draft)
    return not objections


def staffing_faults(
    snapshot: Snapshot, tasks: Sequence[Task], load: Workload
) -> Iterator[Objection]:
    """What can go stale between a review and the adoption, so is checked at both."""
    given = Counter[str]()
    for task in tasks:
        person = snapshot.directory.people.get(task.successor)
        if (
            person is None
            or load.refusal(person.id)
            or not (task.picked or load.can_serve(person.id))
        ):
            yield _objection("successor", task.module, "Its successor cannot take a task.")
            continue
        given[person.id] += 1
        if given[person.id] > load.room(person.id) and not task.picked:
            held = count(load.tasks[person.id] + given[person.id], "open task")
            text = f"{person.name} would have {held}; the most is {snapshot.rules.max_open_tasks}."
            yield _objection("capacity", task.module, text)
        for module in snapshot.directory.follow_module(task.module, task.apart):
            if other := load.modules.get(module.id):
                yield _objection("capacity", task.module, f"Plan {other} is at work on it.")


class _Review:
    def __init__(self, snapshot: Snapshot, request: ReviewRequest, draft: Plan) -> None:
        self._snapshot, self._request, self._draft = snapshot, request, draft
        asked = [
            {
                "id": module,
                "cited": [pr.id for one in draft.takeovers_in(module) for pr in one.reading],
            }
            for module in dict.fromkeys(cover.module for cover in draft.covers)
        ]
        recently = snapshot.build.as_of - snapshot.rules.pace_days * DAY
        rows = snapshot.facts.read(PACE, modules=asked, recently=recently)
        self._paces: Mapping[str, Row] = {row["module"]: row for row in rows}

    def planned(self) -> int:
        return sum(
            batch.prs for cover in self._draft.covers for batch in self._simulation(cover).batches
        )

    def faults(self, found: Sequence[str], load: Workload) -> Iterator[Objection]:
        draft = self._draft
        covered = {cover.module for cover in draft.covers}
        if strays := (covered ^ set(found)) | ({task.module for task in draft.tasks} - covered):
            for module in sorted(strays):
                yield _objection("task", module, "The draft and the finding differ on it.")
            return
        yield from staffing_faults(self._snapshot, draft.tasks, load)
        for cover in draft.covers:
            tasks = draft.takeovers_in(cover.module)
            if len({task.successor for task in tasks}) < len(tasks) or len(tasks) > MOST_SUCCESSORS:
                yield _objection("task", cover.module, "It has too many tasks.")
            if self._request.leavers and set(cover.without) - set(self._snapshot.leaving) != set(
                self._without()
            ) - set(self._snapshot.leaving):
                yield _objection("forecast", cover.module, "It counts on the wrong people.")
            for task in tasks:
                yield from self._task_faults(task, cover)
            yield from self._pace_faults(cover)

    def false_forecasts(self) -> Iterator[Objection]:
        covers, request, rules = self._draft.covers, self._request, self._snapshot.rules
        simulations = {cover.module: self._simulation(cover) for cover in covers}
        outcomes = simulate(self._snapshot, simulations, merge_time(request), end_of(request.due))
        for cover in covers:
            real = outcomes[cover.module]
            team = [task.successor for task in self._draft.takeovers_in(cover.module)]
            leads = bool(simulations[cover.module].batches) and real.holders[0] in team
            if max(abs(real.before - cover.before), abs(real.after - cover.after)) > TOLERANCE:
                text = (
                    f"It promises {cover.before:.1%} to {cover.after:.1%} retained; "
                    f"the fork gives {real.before:.1%} to {real.after:.1%}."
                )
                yield _objection("forecast", cover.module, text)
            elif cover.reach == "full" and real.after < rules.fragile_below - TOLERANCE:
                yield _objection("forecast", cover.module, "It does not reach the aim.")
            elif leads and is_lone(real.after, real.shares, rules) and not cover.lone:
                text = "It leaves one main holder and does not say so."
                yield _objection("forecast", cover.module, text)

    def _without(self) -> list[str]:
        return self._request.swap.without if self._request.swap else self._request.leavers

    def _simulation(self, cover: PlannedModule) -> Simulation:
        reviews = counts_reviews(self._snapshot, self._snapshot.directory.modules[cover.module])
        batches = planned_prs(self._draft.takeovers_in(cover.module), reviews)
        credit = self._paces.get(cover.module, _NO_CHANGES)["credit"] or 0.0
        return Simulation(cover.without, batches, credit)

    def _weight(self, module: str) -> float:
        return float(self._paces.get(module, _NO_CHANGES)["weight"] or 0)

    def _task_faults(self, task: Task, cover: PlannedModule) -> Iterator[Objection]:
        snapshot, request = self._snapshot, self._request
        if task.successor in (*cover.without, task.mentor):
            yield _objection("successor", task.module, "Its successor cannot take a task.")
        if task.mentor and not (
            task.mentor in snapshot.directory.people and snapshot.is_active(task.mentor)
        ):
            yield _objection("task", task.module, "Its mentor cannot pair on it.")
        if (task.start, task.began, task.due) != (request.start, request.began, request.due):
            yield _objection("task", task.module, "A task's dates are not the plan's.")
        target = target_of(task, self._weight(task.module), snapshot.rules)
        if min(task.write, task.review) < 0 or not math.isclose(task.target, target):
            text = f"A task's target is {task.target:.2f}, but its PRs give {target:.2f}."
            yield _objection("task", task.module, text)
        for pr in task.reading:
            if pr.id not in self._paces.get(task.module, _NO_CHANGES)["cited"]:
                yield _objection("citation", task.module, f"{pr.id} does not touch it.")

    def _pace_faults(self, cover: PlannedModule) -> Iterator[Objection]:
        request, window = self._request, self._snapshot.rules.pace_days
        seen = self._paces.get(cover.module, _NO_CHANGES)["prs"]
        allowed = prs_allowed(seen, request, self._snapshot.rules)
        if (needed := sum(batch.prs for batch in self._simulation(cover).batches)) > allowed:
            text = (
                f"It needs {count(needed, 'PR')} in {count(request.days, 'day')}; the module saw "
                f"{seen:,} in the last {window}, which allows {allowed:,}."
            )
            yield Objection(fault="pace", module=cover.module, text=text, allowed=allowed)


def _objection(fault: Fault, module: str, text: str) -> Objection:
    return Objection(fault=fault, module=module, text=text)
