"""What people decide about a plan. The caller holds `plan_lock`."""

from collections.abc import Sequence
from datetime import date

from keystone_graph.access.confidential import as_the_team_knows
from keystone_graph.analysis.context import Context
from keystone_graph.analysis.ranking.candidates import Candidate, candidates_for
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.callers import OPERATOR, Caller
from keystone_graph.base.errors import KeystoneError, Refused
from keystone_graph.memory.availability import Absence, set_absence
from keystone_graph.memory.plan_store import (
    no_such,
    save_plan,
    task_of,
)
from keystone_graph.memory.plans import LIVE, Plan, Task, TaskState
from keystone_graph.memory.questions import change_question, forget_questions
from keystone_graph.plans.review.reviewer import staffing_faults
from keystone_graph.plans.review.run import live_plan_for
from keystone_graph.plans.review.successors import CANDIDATES_EACH
from keystone_graph.plans.task_kinds import kind_of
from keystone_graph.plans.task_progress import live_module_ids
from keystone_graph.plans.workload import workload

FRESH_DAYS = 7


def adopt(
    snapshot: Snapshot, plan: Plan, by: Caller, report_to: str | None, tell_successors: bool
) -> None:
    again = f"Ask for the plan again: that brings {plan.id} up to date, and keeps your edits."
    if not plan.takeovers and all(task.omitted for task in plan.tasks):
        raise KeystoneError(f"{plan.id} has no tasks, so there is nothing to adopt.")
    if is_stale(snapshot, plan):
        raise KeystoneError(f"Too much time has gone by since its review. {again}")
    if any(staffing_faults(snapshot, plan.takeovers, workload(snapshot))):
        cure = "Reassign the tasks of those who have none." if plan.edited else again
        raise KeystoneError(f"Who has room for its tasks has changed since its review. {cure}")
    if any(_goes_before(snapshot, task.mentor, task.due) for task in plan.takeovers if task.mentor):
        cure = "Ask for the plan again, with no date or with their last day."
        if plan.edited:
            cure = f"Move it to their last day: /keystone extend {plan.id} to DATE"
        raise KeystoneError(f"It pairs with someone who will have gone before it ends. {cure}")
    plan.state, plan.adopted_at, plan.adopter = "adopted", snapshot.org.clock(), by.id
    plan.timezone, plan.report_to = by.timezone, report_to
    plan.tell_successors, plan.tell_leavers = tell_successors or plan.announced, True
    save_plan(snapshot.store, plan)


def is_stale(snapshot: Snapshot, proposal: Plan) -> bool:
    return (snapshot.today - proposal.start).days > FRESH_DAYS or proposal.due <= snapshot.today


def mark_last_day(context: Context, leavers: Sequence[str], day: date | None) -> None:
    """Of several who leave, one with a later day of their own keeps it."""
    marks, earliest = context.records.marked_absences(), marked_last_day(context.snapshot, leavers)
    for leaver in leavers:
        mark = marks.get(leaver)
        if mark and mark.state == "away":  # a person has one mark, and the plan holds the day too
            is_kept = (mark.day or date.max) >= context.snapshot.today
        else:
            is_kept = bool(mark and (mark.state == "gone" or mark.day not in (None, earliest)))
        if not is_kept:
            set_absence(
                context.store, leaver, Absence(leaver, "leaving", day, by=context.caller.id)
            )


def announce(context: Context, plan: Plan) -> None:
    if not plan.leavers:
        raise KeystoneError(f"Nobody is leaving in {plan.id}, so there is nothing to announce.")
    plan.announced = True
    plan.tell_successors = plan.tell_leavers = plan.state == "adopted"
    plan.revision += 1
    day = marked_last_day(context.snapshot, plan.leavers) or plan.last_day
    mark_last_day(context, plan.leavers, day)
    for question in (one for one in context.questions.own(plan.id) if one.is_confidential):
        change_question(context.store, question, lambda now: {"is_confidential": False})
    save_plan(context.store, plan)


def marked_last_day(snapshot: Snapshot, leavers: Sequence[str]) -> date | None:
    marks = filter(None, map(snapshot.records.marked_absences().get, leavers))
    return min((one.day for one in marks if one.state != "away" and one.day), default=None)


def discard(snapshot: Snapshot, plan: Plan) -> None:
    """An adopted plan is closed instead, which frees its successors and ends its reports."""
    if plan.state == "proposed":
        forget_questions(snapshot.store, snapshot.questions.own(plan.id))
    plan.state = "discarded" if plan.state == "proposed" else "closed"
    save_plan(snapshot.store, plan)


def require_room_to_return(snapshot: Snapshot, plan: Plan) -> None:
    """A plan that has ended comes back only if no other has taken its place."""
    twin = live_plan_for(snapshot, plan.leavers, plan.area)
    taken = workload(snapshot, plan).modules
    others = (
        taken.get(module) for task in plan.takeovers for module in live_module_ids(snapshot, task)
    )
    if other := twin.id if twin else next(filter(None, others), None):
        raise KeystoneError(
            f"{other} has taken the place of {plan.id}. End that first: /keystone discard {other}"
        )


def require_live(plan: Plan) -> None:
    if plan.state not in LIVE:
        raise KeystoneError(
            f"{plan.id} was {plan.state}. Bring it back: /keystone reopen {plan.id}"
        )


def own_task(
    snapshot: Snapshot, caller: Caller, task_id: str, *, as_mentor_too: bool = False
) -> tuple[Plan, Task]:
    """A task that the caller holds. The terminal has no people, so it may speak for them."""
    if caller != OPERATOR and caller.person is None:
        raise Refused("Tell me first who you are: /keystone link YOUR-LOGIN")
    plan, task = snapshot.records.task(task_id)
    is_theirs = caller.person == task.successor and task.is_received
    if as_mentor_too and snapshot.viewer.hands_over_in(plan):
        is_theirs |= caller.person == task.mentor and task.is_received
    if plan.state not in ("adopted", "closed") or not (caller == OPERATOR or is_theirs):
        raise no_such("task", task_id)
    return plan, task


def answer(snapshot: Snapshot, plan: Plan, task: Task, state: TaskState) -> None:
    if plan.state == "closed" or (task.state == "declined" and state != "declined"):
        was = "its plan has ended" if plan.state == "closed" else "it was declined"
        raise KeystoneError(f"{task.id} cannot be {state}: {was}. Ask whoever runs the plan.")
    task.state = state
    save_plan(snapshot.store, plan)


def why_not(
    snapshot: Snapshot, plan: Plan, module: str, person: str, *, is_takeover: bool
) -> str | None:
    """None if a planner may give them a task there. The cap on tasks does not bind a planner."""
    is_leaver = person in plan.leavers
    if not is_leaver and (refusal := workload(snapshot, plan).refusal(person)):
        return refusal
    if is_leaver or person in plan.without_in(module):
        return "the plan is there to spread what they know"
    if is_takeover and person in _paired(plan.takeovers_in(module)):
        return "they are in a pairing on this module already"
    return None


def alternatives(snapshot: Snapshot, plan: Plan, task: Task) -> list[Candidate]:
    """Who else could take a task, the best placed first."""
    modules = live_module_ids(snapshot, task)[:1]
    leavers = [person for person in plan.leavers if person in snapshot.directory.people]
    found = candidates_for(snapshot, modules, [*leavers, *plan.excluded], CANDIDATES_EACH)
    load = workload(snapshot, plan)
    involved = _paired(plan.takeovers_in(task.module) if task.is_takeover else [task])
    involved.update(plan.without_in(task.module))
    return [
        one
        for module in modules
        for one in found[module]
        if one.person not in involved
        and (load.room(one.person) > 0 if task.is_takeover else load.can_serve(one.person))
    ]


def owing(plan: Plan, task: Task, horizon_days: int) -> list[str]:
    """Those who have to do a task, and know of it."""
    is_told = plan.tell_successors and task_of(as_the_team_knows(plan, horizon_days), task.id)
    people = [task.successor] if is_told and task.successor not in plan.leavers else []
    if plan.tell_leavers and not kind_of(task).is_measured:
        people += [leaver for leaver in plan.leavers if leaver in (task.mentor, task.successor)]
    return people


def successors_in(plan: Plan) -> list[str]:
    """Those who have a task, and those whom a planner has named."""
    given = (task.successor for task in plan.tasks if task.is_received)
    everyone = dict.fromkeys([*given, *plan.successors])
    return [person for person in everyone if person not in plan.leavers]


def best_taker(
    snapshot: Snapshot, plan: Plan, module: str, among: Sequence[str], *, is_takeover: bool
) -> str | None:
    """The best placed of some people, or else the one with the fewest tasks."""
    load = workload(snapshot, plan)
    barred = {*plan.leavers, *plan.without_in(module)}
    barred |= _paired(plan.takeovers_in(module)) if is_takeover else set()
    able = [person for person in among if person not in barred and not load.refusal(person)]
    others = snapshot.directory.people.keys() - able
    placed = [
        one.person for one in candidates_for(snapshot, [module], others, 1)[module] if one.placed
    ]
    return placed[0] if placed else min(able, key=load.tasks.__getitem__, default=None)


def _paired(tasks: Sequence[Task]) -> set[str]:
    return {person for task in tasks for person in (task.successor, task.mentor) if person}


def _goes_before(snapshot: Snapshot, person: str, day: date) -> bool:
    absence = snapshot.absences.get(person)
    if absence is None or absence.state == "away":
        return False
    return absence.state == "gone" or (absence.day is not None and absence.day < day)
