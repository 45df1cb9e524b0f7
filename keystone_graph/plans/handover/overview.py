"""What a planner needs at a glance: the load, what is left out, and the one thing to do now."""

from collections.abc import Iterator
from datetime import date

from keystone_graph.analysis.knowledge import named
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.dates import format_date
from keystone_graph.base.results import Call, Model, Named
from keystone_graph.base.text import count
from keystone_graph.memory.plans import LIVE, Omission, Plan, Suggestion, plan_id_of
from keystone_graph.plans.decisions import marked_last_day
from keystone_graph.plans.handover.layout import timetable
from keystone_graph.plans.handover.new_risks import new_risks
from keystone_graph.plans.task_kinds import kind_of
from keystone_graph.plans.task_progress import SharedPlan, TaskProgress
from keystone_graph.plans.workload import workload

PRESSING_MODULES = 8
ANNOUNCE_WITHIN_DAYS = 14
TELLING_PRS = 3  # fewer say nothing about where the work goes


class WeekLoad(Model):
    week: int
    first: date
    last: date
    hours: float
    """Asked of the busiest leaver, their reviews included."""
    available: float


class Load(Named):
    hands_over: bool
    tasks: int
    """Open ones, in this plan."""
    prs: int
    """Still to write."""
    hours: float
    """Of one who hands over, for the whole plan."""
    elsewhere: int
    """Modules that they are learning in other plans."""


class Omitted(Model):
    task: str
    kind: str
    module: str
    what: str
    why: Omission
    risk: str


class NextStep(Model):
    text: str
    label: str | None = None
    call: Call | None = None
    dismiss: Call | None = None
    """For an offer: what turns it down."""


def week_loads(snapshot: Snapshot, plan: Plan) -> list[WeekLoad]:
    table = timetable(snapshot, plan)
    mentors = {task.mentor for task in plan.tasks if task.mentor}
    found = []
    for week in table.weeks if plan.hours else ():
        each = ((table.booked(week, mentor), table.minutes_in(week, mentor)) for mentor in mentors)
        booked, available = max(each, default=(0, 0))
        found.append(
            WeekLoad(
                week=week.number,
                first=week.first,
                last=week.last,
                hours=round(booked / 60, 2),
                available=round(available / 60, 2),
            )
        )
    return found


def loads_of(snapshot: Snapshot, plan: Plan, shared: SharedPlan) -> list[Load]:
    """Those who hand over first, then the busiest."""
    elsewhere = workload(snapshot, plan, plan.takeovers).tasks
    loads: dict[str, Load] = {}

    def load(who: Named) -> Load:
        others = elsewhere[who.person]
        blank = Load(**vars(who), hands_over=False, tasks=0, prs=0, hours=0, elsewhere=others)
        return loads.setdefault(who.person, blank)

    for task in plan.tasks:
        if task.mentor and task.minutes and not task.omitted:
            mentor = load(named(snapshot, task.mentor))
            mentor.hands_over, mentor.hours = True, mentor.hours + task.minutes / 60
    for one in shared.tasks:
        if one.is_open and one.is_received:
            successor = load(one.successor)
            successor.tasks += 1
            successor.prs += max(0, one.write - one.wrote)
    return sorted(loads.values(), key=lambda one: (not one.hands_over, -one.tasks, one.name))


def omitted_from(plan: Plan) -> list[Omitted]:
    """What matters most first."""
    found = []
    for task in sorted(plan.tasks, key=lambda task: (kind_of(task).priority > 1, task.number)):
        what = kind_of(task).noun if task.module else task.title
        about = {"task": task.id, "kind": task.kind, "module": task.module}
        if task.omitted:
            found.append(Omitted(**about, what=what, why=task.omitted, risk=task.risk))
    return found


def next_step(snapshot: Snapshot, plan: Plan, shared: SharedPlan) -> NextStep | None:
    live = plan.state in LIVE
    return next(_steps(snapshot, plan, shared), None) if live else None


def reassigning(task: TaskProgress) -> NextStep:
    verb = "declined" if task.answer == "declined" else "cannot do"
    text, plan = f"{task.successor.name} {verb} {_named(task)}.", plan_id_of(task.task)
    return _edit(text, "Reassign", plan, "reassign", task=task.task)


def adding(plan: Plan, module: str) -> NextStep:
    text = f"{module} has become one of the largest losses, and the plan lacks it."
    step = _edit(text, "Add it", plan.id, "area", module=module)
    step.dismiss = Call(tool="drop_module", args={"plan": plan.id, "module": module})
    return step


def settling(snapshot: Snapshot, plan: Plan, said: Suggestion) -> NextStep:
    wish = {
        "give": f"suggests {named(snapshot, said.person or '').name} for {said.module}",
        "drop": f"says that {said.module} needs no handover",
        "comment": f"has a word on {said.module}",
    }[said.change]
    text = f"{named(snapshot, said.mentor).name} {wish}." + f" “{said.text}”" * bool(said.text)
    about = {"plan": plan.id, "code": said.code}
    step = _step(
        text, "Noted" if said.change == "comment" else "Apply", "settle_suggestion", **about
    )
    if said.change != "comment":
        step.dismiss = Call(tool="settle_suggestion", args={**about, "apply": False})
    return step


def _steps(snapshot: Snapshot, plan: Plan, shared: SharedPlan) -> Iterator[NextStep]:
    """The most pressing first."""
    last_day, load = marked_last_day(snapshot, plan.leavers), workload(snapshot, plan)
    if last_day and last_day > snapshot.today and last_day != plan.last_day:
        yield _step(
            f"The last day is {format_date(last_day)}, but the plan runs to "
            f"{format_date(plan.due)}.",
            "Move the plan",
            "extend_plan",
            plan=plan.id,
            day=str(last_day),
        )
    for one in (task for task in shared.tasks if task.is_received):
        declined = one.answer == "declined" and one.status != "done" and not one.covered_by
        is_able = one.successor.person in plan.leavers or not load.refusal(one.successor.person)
        if declined or (one.is_open and not is_able):
            yield reassigning(one)
    yield from (settling(snapshot, plan, one) for one in plan.suggestions if not one.is_settled)
    for one in shared.tasks:
        if kind_of(one).needs_a_taker(one) and one.is_open and not one.is_received:
            yield _edit(
                f"Nobody takes {_named(one)}.", "Choose who", plan.id, "reassign", task=one.task
            )
    yield from (adding(plan, loss.module.id) for loss in new_risks(snapshot, plan))
    taken = {task.module for task in plan.tasks if task.successor != task.mentor}
    supporting = {one.id for one in snapshot.directory.modules.values() if one.follows_product}
    covers = [cover for cover in plan.covers if cover.module not in supporting] or plan.covers
    for cover in covers[:PRESSING_MODULES]:
        if cover.module not in taken and cover.reach != "elsewhere":
            text = f"Nobody takes {cover.module}."
            yield _edit(text, "Choose who", plan.id, "area", module=cover.module)
    if plan.state == "adopted":
        yield from _under_way(snapshot, plan, [task for task in shared.tasks if task.is_open])


def _under_way(snapshot: Snapshot, plan: Plan, tasks: list[TaskProgress]) -> Iterator[NextStep]:
    if not tasks and plan.leavers and plan.due >= snapshot.today:
        yield _step("Nothing is open.", "Summary", "handover_summary", plan=plan.id)
    elif not tasks:
        yield _step("Nothing is open.", "Close the plan", "discard_plan", plan=plan.id)
    if plan.due < snapshot.today:
        text = f"Its date has passed with {count(len(tasks), 'task')} open."
        yield _edit(text, "Move the day", plan.id, "day")
    has_gone = any(leaver in snapshot.gone for leaver in plan.leavers)
    is_near = plan.last_day and (plan.last_day - snapshot.today).days <= ANNOUNCE_WITHIN_DAYS
    if plan.leavers and not plan.announced and (has_gone or is_near):
        text = "Successors have no dates, meetings or duties until you say that the team knows."
        yield _step(text, "Announce", "announce_plan", plan=plan.id)
    for one in sorted(tasks, key=lambda one: -one.by_mentor):
        if one.mentor and one.by_mentor >= TELLING_PRS and 2 * one.by_mentor > one.merged:
            yield NextStep(
                text=f"{one.mentor.name} still writes {one.by_mentor} of {one.merged} PRs in "
                f"{one.module}. Route the next ones to {one.successor.name}."
            )
    scheduled = sorted(
        (task for task in tasks if not kind_of(task).is_measured), key=lambda one: one.due
    )
    for one in scheduled:
        if one.overdue and not kind_of(one).ends_as:
            text = f"{_named(one)[0].upper()}{_named(one)[1:]} is late. Has it happened?"
            yield _step(text, "Mark as done", "finish_task", task=one.task)
    counts = [(one, one.questions) for one in scheduled if one.questions]
    for one, asked in counts:
        if waiting := asked.answered - asked.confirmed:
            who = one.successor.name if one.is_received else "you"
            text = f"In {one.module}, {count(waiting, 'answer')} for {who} to confirm."
            yield _step(text, "Questions", "list_questions", plan=plan.id)
    if unanswered := sum(asked.asked - asked.answered for _, asked in counts):
        text = f"Get answers to {count(unanswered, 'open question')}."
        if not any(asked.answered for _, asked in counts):
            yield _step(text, "Start the interview", "start_interview", plan=plan.id)
        yield _step(text, "Questions", "list_questions", plan=plan.id)
    for one in scheduled:
        text = f"Next is {_named(one)}, with {one.successor.name}."
        yield _step(text, "Agenda", "show_agenda", task=one.task)
    for one in tasks:
        yield NextStep(text=f"Route the next PR in {one.module} to {one.successor.name}.")


def _named(task: TaskProgress) -> str:
    return kind_of(task).refer_to(task)


def _edit(text: str, label: str, plan: str, change: str, **args: str) -> NextStep:
    return _step(text, label, "edit_plan", plan=plan, change=change, **args)


def _step(text: str, label: str, tool: str, **args: str) -> NextStep:
    return NextStep(text=text, label=label, call=Call(tool=tool, args=args))
