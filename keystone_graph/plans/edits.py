"""A planner's edits to a plan. Each says what it did; the caller holds `plan_lock`."""

from datetime import date

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.directory import Module
from keystone_graph.analysis.knowledge import named
from keystone_graph.analysis.lookup import Area
from keystone_graph.analysis.moved_code import modules_of
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.dates import format_date
from keystone_graph.base.errors import KeystoneError, blaming_field
from keystone_graph.base.results import Named
from keystone_graph.base.text import as_kept, count
from keystone_graph.memory.plans import Plan, PlannedModule, Task
from keystone_graph.memory.questions import forget_questions
from keystone_graph.plans.decisions import marked_last_day, why_not
from keystone_graph.plans.handover.layout import Layout
from keystone_graph.plans.handover.new_risks import new_risks
from keystone_graph.plans.handover.transfers import hangs_on_them
from keystone_graph.plans.progress import is_done
from keystone_graph.plans.review import run as review
from keystone_graph.plans.review.forecast import without_task
from keystone_graph.plans.review.reviewer import MOST_SUCCESSORS
from keystone_graph.plans.review.run import Wishes, now_of
from keystone_graph.plans.task_kinds import Custom, kind_of
from keystone_graph.plans.task_progress import live_module_ids, modules_of_cover
from keystone_graph.plans.workload import workload


def is_untouched(snapshot: Snapshot, plan: Plan) -> bool:
    """A proposal of which a new review would wipe no edit, no interview and no one's question."""
    if plan.state != "proposed" or plan.edited:
        return False
    questions = snapshot.questions.own(plan.id)
    return not any(one.started_by or one.asked_by or one.state != "open" for one in questions)


def review_anew(
    context: Context, people: list[str], area: Area | None, wishes: Wishes, earlier: Plan | None
) -> Plan | None:
    """A plan for people is then laid out as a handover."""
    wishes = wishes.beyond(earlier) if earlier else wishes
    snapshot, author = context.snapshot, context.caller.id
    has_transfers = not area and hangs_on_them(context, people, wishes.last_day)
    plan = review.propose(snapshot, author, people, area, wishes, earlier, has_transfers)
    if plan and plan is not earlier and plan.leavers:
        plan.announced = bool(earlier and earlier.announced)
        Layout(context, plan).begin(wishes.hours)
    return plan


def drop_task(context: Context, plan: Plan, task: Task) -> str:
    if task.omitted == "dropped":
        return f"{task.id} was dropped already."
    _require_unfinished(context.snapshot, plan, task, "drop")
    if task.is_takeover or kind_of(task).is_typed:
        plan.tasks.remove(task)
    else:
        task.omitted, task.week, task.day = "dropped", None, None
    left = plan.takeovers_in(task.module)
    for at, cover in enumerate(plan.covers):
        if cover.module == task.module and kind_of(task).is_measured and left:
            plan.covers[at] = without_task(cover, left[0], task, context.snapshot.rules)
    save_edit(Layout(context, plan))
    return f"Dropped {task.id}. The rest of {plan.id} goes on."


def drop_modules(context: Context, plan: Plan, modules: list[Module]) -> str:
    snapshot, ids = context.snapshot, {module.id for module in modules}
    covers = [cover for cover in plan.covers if ids & _today(snapshot, plan, cover)]
    gone = {cover.module for cover in covers} | (ids & {task.module for task in plan.tasks})
    new = ids.intersection(loss.module.id for loss in new_risks(snapshot, plan))
    plan.passed_over += sorted((gone := gone | new) - set(plan.passed_over))
    if not gone:
        raise KeystoneError(f"{plan.id} does not have that module. See: /keystone plans {plan.id}")
    plan.covers = [cover for cover in plan.covers if cover not in covers]
    plan.tasks = [task for task in plan.tasks if task.module not in gone]
    questions = snapshot.questions.own(plan.id)
    own = (
        question for question in questions if ids.intersection(live_module_ids(snapshot, question))
    )
    forget_questions(snapshot.store, own)
    save_edit(Layout(context, plan))
    what = min(gone) if len(gone) == 1 else count(len(gone), "module")
    return f"Dropped {what} from {plan.id}. The risk there stays as it is."


def put_back(context: Context, plan: Plan, task: Task) -> str:
    """A task that was left out goes in, even past the hours."""
    if not task.omitted:
        return f"{task.id} is in the plan already."
    layout = Layout(context, plan)
    layout.force(task)
    save_edit(layout)
    return f"{task.id} is in week {task.week}."


def add_duty(
    context: Context, plan: Plan, person: Named, module: Module | None, text: str, due: date | None
) -> str:
    snapshot = context.snapshot
    stored = _stored(snapshot, plan, module) if module else ""
    if person.person not in plan.leavers:
        _require_able(snapshot, plan, stored, person, is_takeover=False)
    if due and due < snapshot.today:
        with blaming_field("day"):
            raise KeystoneError(f"{format_date(due)} has passed. Give today or a later day.")
    title = as_kept(" ".join(text.split()))
    for task in plan.tasks:
        if (task.title, task.successor, task.module) == (title, person.person, stored):
            return f"That is {task.id} already."
    layout = Layout(context, plan)
    task = layout.add(Custom(), stored, person.person)
    task.title, task.picked, task.reason = title, True, "chosen by a planner"
    task.due, task.has_own_date = due or plan.due, due is not None
    save_edit(layout)
    return f"Added {task.id} for {person.name}.{_when_told(plan, task)}"


def _when_told(plan: Plan, task: Task) -> str:
    is_secret = plan.leavers and not plan.announced and task.successor not in plan.leavers
    return " They hear of it once you announce the handover." if is_secret else ""


def give_module(context: Context, plan: Plan, module: Module, person: Named) -> str:
    snapshot = context.snapshot
    stored = _stored(snapshot, plan, module)
    _require_able(snapshot, plan, stored, person, is_takeover=True)
    if len(takeovers := plan.takeovers_in(stored)) >= MOST_SUCCESSORS:
        raise KeystoneError(
            f"{module.id} has two successors. Replace one: /keystone swap {takeovers[-1].id} PERSON"
        )
    if not module.total:
        raise KeystoneError(
            f"No history shows who knows {module.id}, so no pairing can be sized. Add a task in "
            f"your own words: /keystone task {plan.id} for PERSON to TEXT"
        )
    review.add_takeover(snapshot, plan, module, stored, person.person, None)
    if module.id in plan.passed_over:
        plan.passed_over.remove(module.id)
    return _taken_over(context, plan, module.id, person, None)


def reassign(context: Context, plan: Plan, task: Task, person: Named) -> str:
    snapshot = context.snapshot
    _require_unfinished(snapshot, plan, task, "swap")
    if task.is_takeover:
        former, modules = task.successor, modules_of(snapshot, task)
        if len(modules) == 1:
            review.add_takeover(snapshot, plan, modules[0], task.module, person.person, task)
            return _taken_over(context, plan, modules[0].id, person, former)
        # A review sizes one module, so after a split the task keeps its size.
        task.number, task.successor = plan.new_number(is_takeover=True), person.person
        task.state, task.picked, task.reason = "assigned", True, "chosen by a planner"
        task.start, task.began = snapshot.today, now_of(snapshot)
        return _taken_over(context, plan, task.module, person, former)
    task.successor, task.state, task.reason = person.person, "assigned", "chosen by a planner"
    task.picked, task.began = True, max(now_of(snapshot), task.began + 1)  # so it is news again
    save_edit(Layout(context, plan))
    return f"{person.name} takes {task.id}.{_when_told(plan, task)}"


def settle(context: Context, plan: Plan, code: str, applies: bool) -> str:
    said = next((one for one in plan.suggestions if one.code == code and not one.is_settled), None)
    if said is None:
        return "That suggestion was settled, or taken back."
    snapshot, said.is_settled = context.snapshot, True
    module = snapshot.directory.modules.get(said.module)
    if not applies or said.change == "comment" or module is None:
        save_edit(Layout(context, plan))
        return "The plan stays as it is."
    if said.change == "drop":
        return drop_modules(context, plan, [module])
    stored, who = _stored(snapshot, plan, module), named(snapshot, said.person or "")
    takeovers = [task for task in plan.takeovers_in(stored) if not is_done(snapshot, plan, task)]
    if not takeovers:
        return give_module(context, plan, module, who)
    _require_able(snapshot, plan, stored, who, is_takeover=True)
    return reassign(context, plan, takeovers[0], who)


def move(context: Context, plan: Plan, day: date, *, is_last_day: bool) -> str:
    """A proposal that nobody has worked on is reviewed afresh; any other keeps its pairings."""
    snapshot = context.snapshot
    if day <= snapshot.today:
        raise KeystoneError(f"Give a day after today, not {format_date(day)}.")
    if review.due_for(snapshot, day) == plan.due:
        return f"{plan.id} runs to {format_date(day)} already."
    marked, note = marked_last_day(snapshot, plan.leavers), f"{plan.id} runs to {format_date(day)}."
    if marked and marked < day:
        sooner = f"The last day is marked as {format_date(marked)}"
        if plan.state == "proposed":
            raise KeystoneError(f"{sooner}. Change that first: /keystone leaving PERSON DATE")
        note += f" {sooner}, so nothing that needs them is put after it."
    area = context.area(snapshot.directory.follow_area(plan.area)) if plan.area else None
    has_last_day = is_last_day or marked or plan.last_day or not plan.leavers
    if (
        has_last_day
        and is_untouched(snapshot, plan)
        and review_anew(context, plan.leavers, area, Wishes(day), plan)
    ):
        return note
    for cover in plan.covers:
        cover.aim_on = cover.aim_on and cover.aim_on + (day - plan.due)
    was_over = plan.last_day and plan.last_day <= snapshot.today and plan.last_day < plan.due
    if has_last_day and not was_over:
        plan.last_day = min(day, marked or day)
    plan.basis = ""
    layout = Layout(context, plan)
    layout.reschedule(day)
    save_edit(layout)
    return note


def _taken_over(
    context: Context, plan: Plan, module: str, person: Named, former: str | None
) -> str:
    layout = Layout(context, plan)
    layout.follow_takeover(module, former)
    save_edit(layout)
    note, held = f"{person.name} takes {module}.", workload(context.snapshot, plan).tasks
    if held[person.person] > context.snapshot.rules.max_open_tasks:
        note += f" That gives them {held[person.person]} modules to learn, more than a plan would."
    return note


def save_edit(layout: Layout) -> None:
    layout.plan.revision += 1
    layout.plan.edited = True
    layout.save()


def _require_unfinished(snapshot: Snapshot, plan: Plan, task: Task, verb: str) -> None:
    if is_done(snapshot, plan, task):
        raise KeystoneError(f"{task.id} is done, so there is nothing to {verb}.")


def _require_able(
    snapshot: Snapshot, plan: Plan, module: str, who: Named, *, is_takeover: bool
) -> None:
    if reason := why_not(snapshot, plan, module, who.person, is_takeover=is_takeover):
        with blaming_field("person"):
            raise KeystoneError(f"{who.name} cannot take it: {reason}. Name someone else.")


def _today(snapshot: Snapshot, plan: Plan, cover: PlannedModule) -> set[str]:
    return {cover.module, *(one.id for one in modules_of_cover(snapshot, plan, cover))}


def _stored(snapshot: Snapshot, plan: Plan, module: Module) -> str:
    """The id under which the plan has a module, if that has only moved since."""
    same = (one for one in plan.covers if _today(snapshot, plan, one) == {one.module, module.id})
    return next((cover.module for cover in same), module.id)
