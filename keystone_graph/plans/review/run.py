"""Runs a review from brief to proposal, for a new plan or for a swap."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta

from keystone_graph.access.confidential import usual_due
from keystone_graph.access.repos import WHERE_TO_ASK
from keystone_graph.analysis.directory import Module
from keystone_graph.analysis.lookup import Area
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.dates import end_of, format_date
from keystone_graph.base.errors import KeystoneError, Refused
from keystone_graph.memory.plan_store import save_proposal
from keystone_graph.memory.plans import Plan, Task
from keystone_graph.memory.questions import forget_questions
from keystone_graph.memory.review_log import ReviewLog, ReviewRequest, Swap
from keystone_graph.plans.review.analyst import analyse
from keystone_graph.plans.review.planner import draft_plan
from keystone_graph.plans.review.reviewer import review_draft
from keystone_graph.plans.workload import Workload, workload

MOST_ROUNDS = 3
LONGEST_DAYS = 730


@dataclass(frozen=True)
class Wishes:
    """What a planner says of a plan. None leaves a point as it was, or to Keystone."""

    last_day: date | None = None
    successors: list[str] | None = None
    excluded: list[str] | None = None
    modules: list[str] | None = None
    hours: float | None = None

    def beyond(self, earlier: Plan) -> "Wishes":
        """With what was said for the proposal that this replaces."""
        taken = [cover.module for cover in earlier.covers] if earlier.passed_over else None
        before = Wishes(
            earlier.last_day, earlier.successors, earlier.excluded, taken, earlier.hours
        )
        return replace(before, **{name: one for name, one in vars(self).items() if one is not None})


def propose(
    snapshot: Snapshot,
    author: str,
    leavers: Sequence[str],
    area: Area | None,
    wishes: Wishes,
    earlier: Plan | None,
    has_transfers: bool,
) -> Plan | None:
    """None if no module needs a plan and nothing is to be transferred. It replaces the `earlier`
    proposal, or is that one itself if nothing has changed. The caller holds `plan_lock`.
    """
    load, last_day, excluded = workload(snapshot), wishes.last_day, wishes.excluded or []
    request = ReviewRequest(
        author=author,
        leavers=sorted(leavers),
        area=area.name if area else None,
        modules=[module.id for module in area.modules] if area else [],
        picked=wishes.modules or [],
        successors=[person for person in wishes.successors or () if person not in excluded],
        excluded=excluded,
        last_day=last_day,
        start=snapshot.today,
        began=now_of(snapshot),
        due=due_for(snapshot, last_day),
        usual_due=due_for(snapshot, None) if leavers else None,
        basis=_basis(snapshot, load, wishes),
    )
    if earlier and earlier.basis == request.basis:
        return earlier
    if not area and any(map(snapshot.holds_hidden_code, leavers)):
        raise Refused(
            "The plan would miss their code in a repository that cannot be shown here. "
            f"{WHERE_TO_ASK}\nOr plan for one repository: /keystone plan PERSON for REPO"
        )
    if not (log := _review(snapshot, request, load, anyway=has_transfers)):
        return None
    plan = log.draft()
    plan.reviews = [log.id]
    if earlier:
        forget_questions(snapshot.store, snapshot.questions.own(earlier.id))
    save_proposal(snapshot.store, plan, earlier)
    return plan


def add_takeover(
    snapshot: Snapshot, plan: Plan, module: Module, stored: str, person: str, old: Task | None
) -> None:
    """Makes someone a successor in the module that the plan has as `stored`, or lacks.

    In a proposal, both of a module's takeovers are worked out anew. In an adopted plan the other
    one goes on as it is.
    """
    if plan.due <= snapshot.today:
        raise KeystoneError(f"It is past its date. First: /keystone extend {plan.id} to DATE")
    partners = [one for one in plan.takeovers_in(stored) if not old or one.number != old.number]
    redone = partners if plan.state == "proposed" else []
    spread = plan.without_in(stored) or plan.leavers or module.holders[:1]
    without = [holder for holder in spread if holder in snapshot.directory.people]
    request = ReviewRequest(
        author=plan.author,
        leavers=plan.leavers,
        modules=[module.id],
        last_day=plan.last_day,
        start=snapshot.today,
        began=now_of(snapshot),
        due=plan.due,
        usual_due=usual_due(plan, snapshot.today, snapshot.rules.horizon_days)
        if plan.leavers
        else None,
        swap=Swap(
            plan=plan.id,
            without=[one for one in without if one != person],
            successors=[person, *(one.successor for one in redone)],
            numbers=[plan.new_number(is_takeover=True), *(one.number for one in redone)],
            running=sum(one.state != "declined" for one in partners if one not in redone),
            added=old is None,
        ),
    )
    replaced = [*filter(None, [old]), *redone]
    load = workload(snapshot, plan, replaced)
    if other := load.modules.get(module.id):
        raise KeystoneError(f"Plan {other} is at work on {module.id}. Drop it there first.")
    log = _review(snapshot, request, load)
    if log is None or not (draft := log.draft()).tasks:
        raise KeystoneError(f"{module.id} has recovered, so it needs no new task.")
    _amend(plan, stored, draft, replaced)
    plan.reviews.append(log.id)


def _amend(plan: Plan, was: str, draft: Plan, replaced: Sequence[Task]) -> None:
    """`was` is the module's id in the plan. An adopted plan keeps the aim that it had."""
    (fresh,) = draft.covers
    keeps_aim = plan.state != "proposed" and plan.takeovers_in(was)
    if all(cover.module != was for cover in plan.covers):
        plan.covers.append(fresh)
    for at, cover in enumerate(plan.covers):
        if cover.module == was:
            plan.covers[at] = (
                cover.model_copy(update={"module": fresh.module}) if keeps_aim else fresh
            )
    plan.tasks = [task for task in plan.tasks if task not in replaced] + draft.tasks
    for task in plan.tasks:
        task.plan = plan.id
        if task.module == was:
            task.module, task.apart = fresh.module, draft.tasks[0].apart


def _review(
    snapshot: Snapshot, request: ReviewRequest, load: Workload, *, anyway: bool = False
) -> ReviewLog | None:
    """The log of an approved draft, or None if nothing needs one."""
    log = ReviewLog.start(snapshot.org, request)
    with snapshot.unchanged():
        analyse(snapshot, log)
        return _settled(snapshot, log, load) if anyway or log.finding().exposures else None


def _settled(snapshot: Snapshot, log: ReviewLog, load: Workload) -> ReviewLog:
    for _ in range(MOST_ROUNDS):
        draft_plan(snapshot, log, load)
        if review_draft(snapshot, log, load):
            return log
    objection = log.steps()[-1].objections[0]
    raise KeystoneError(
        f"The review approved no draft, so nothing has changed. {objection.module}: "
        f"{objection.text} Ask for the plan again."
    )


def now_of(snapshot: Snapshot) -> int:
    return end_of(snapshot.today) if snapshot.build.pinned else int(snapshot.org.clock())


def due_for(snapshot: Snapshot, last_day: date | None) -> date:
    """After the last day there is still work to do, and the usual time to do it in."""
    if last_day is None or last_day <= snapshot.today:
        return snapshot.today + timedelta(snapshot.rules.horizon_days)
    if (last_day - snapshot.today).days > LONGEST_DAYS:
        raise KeystoneError(
            f"{format_date(last_day)} is over two years away, too far to plan for. "
            "Give a nearer date: by 31 March."
        )
    return last_day


def _basis(snapshot: Snapshot, load: Workload, wishes: Wishes) -> str:
    taken = (load.tasks.items(), load.modules.items(), load.leaving, snapshot.absences.items())
    read = (
        snapshot.build.inputs,
        snapshot.directory.marks,
        snapshot.rules,
        snapshot.today,
        (wishes.last_day, wishes.modules, float(wishes.hours or snapshot.rules.handover_hours)),
        [sorted(people or ()) for people in (wishes.successors, wishes.excluded)],
        [sorted(one) for one in taken],
    )
    return hashlib.sha256(repr(read).encode()).hexdigest()[:16]


def live_plan_for(snapshot: Snapshot, leavers: Sequence[str], area: str | None) -> Plan | None:
    directory = snapshot.directory

    def subject(people: Sequence[str], place: str | None) -> tuple[set[str], str | None]:
        return set(people), place and directory.follow_area(place)

    for plan in snapshot.records.plans_with_a_part():
        if subject(plan.leavers, plan.area) == subject(leavers, area):
            return snapshot.records.plan(plan.id)  # which refuses one that cannot be shown here
    return None
