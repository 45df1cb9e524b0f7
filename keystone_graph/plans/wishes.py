"""Asking for a plan, for the first time or again. The caller holds `plan_lock`."""

from dataclasses import replace

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.knowledge import named
from keystone_graph.analysis.lookup import Area
from keystone_graph.base.errors import KeystoneError, blaming_field
from keystone_graph.memory.plans import Plan
from keystone_graph.plans import edits
from keystone_graph.plans.decisions import best_taker, is_stale, marked_last_day, successors_in
from keystone_graph.plans.handover.layout import Layout
from keystone_graph.plans.progress import is_done
from keystone_graph.plans.review.run import Wishes, due_for, now_of
from keystone_graph.plans.task_progress import modules_in, modules_of_cover


def ask_for_plan(
    context: Context, people: list[str], area: Area | None, wishes: Wishes, earlier: Plan | None
) -> Plan | None:
    """None if nothing needs one. One that people have worked on is edited, and never replaced."""
    snapshot = context.snapshot
    marked = marked_last_day(snapshot, people)
    if earlier is None or edits.is_untouched(snapshot, earlier):
        wishes = replace(wishes, last_day=wishes.last_day or marked)
        return edits.review_anew(context, people, area, wishes, earlier)
    if earlier.state == "proposed" and is_stale(snapshot, earlier):
        _start_today(context, earlier)
    if wishes.last_day and wishes.last_day not in (earlier.due, earlier.last_day):
        with blaming_field("last_day"):
            edits.move(context, earlier, wishes.last_day, is_last_day=True)
    _change_people(context, earlier, wishes)
    with blaming_field("areas"):
        _change_modules(context, earlier, wishes)
    if wishes.hours and earlier.hours and wishes.hours != earlier.hours:
        earlier.hours, layout = wishes.hours, Layout(context, earlier)
        layout.reschedule(earlier.due)
        edits.save_edit(layout)
    return earlier


def _start_today(context: Context, plan: Plan) -> None:
    snapshot, layout = context.snapshot, Layout(context, plan)
    plan.start, plan.began = snapshot.today, now_of(snapshot)
    for task in plan.tasks:
        task.start, task.began = plan.start, plan.began
    layout.reschedule(due_for(snapshot, plan.last_day))
    edits.save_edit(layout)


def _change_people(context: Context, plan: Plan, wishes: Wishes) -> None:
    """The open tasks of those who are out go to the best placed of the others."""
    snapshot, present = context.snapshot, successors_in(plan)
    excluded = [*dict.fromkeys([*plan.excluded, *(wishes.excluded or ())])]
    excluded = [person for person in excluded if person not in (wishes.successors or ())]
    wanted = [person for person in wishes.successors or present if person not in excluded]
    if set(wanted) == set(present) and excluded == plan.excluded:
        return
    plan.successors, plan.excluded = wanted, excluded
    for task in [*plan.takeovers, *(task for task in plan.tasks if not task.is_takeover)]:
        is_out = task.successor in present and task.successor not in wanted
        if task not in plan.tasks or not is_out or is_done(snapshot, plan, task):
            continue
        if taker := best_taker(snapshot, plan, task.module, wanted, is_takeover=task.is_takeover):
            edits.reassign(context, plan, task, named(snapshot, taker))
        elif wanted and task.is_takeover:  # the others are on its module already
            edits.drop_task(context, plan, task)
        else:
            with blaming_field("to"):
                raise KeystoneError("That leaves nobody to take over. Name someone who may.")
    edits.save_edit(Layout(context, plan))


def _change_modules(context: Context, plan: Plan, wishes: Wishes) -> None:
    if not wishes.modules:
        return
    snapshot, present = context.snapshot, modules_in(context.snapshot, plan)
    for cover in plan.covers:
        parts = [one.id for one in modules_of_cover(snapshot, plan, cover)]
        if len({part in wishes.modules for part in parts}) > 1:
            raise KeystoneError(
                f"{' and '.join(parts)} share their tasks. Keep all of them, or none."
            )
    if dropped := [snapshot.directory.modules[id_] for id_ in present if id_ not in wishes.modules]:
        edits.drop_modules(context, plan, dropped)
    for id_ in (id_ for id_ in wishes.modules if id_ not in present):
        taker = best_taker(snapshot, plan, id_, successors_in(plan), is_takeover=True)
        if taker is None:
            raise KeystoneError(f"Nobody can take {id_}. Name someone who may take over.")
        edits.give_module(context, plan, snapshot.directory.modules[id_], named(snapshot, taker))
