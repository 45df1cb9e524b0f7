"""How a handover ended, or stands: what went to whom, what is written down, what is at risk."""

from collections.abc import Sequence
from datetime import date
from typing import Literal

from keystone_graph.analysis.departures import losses
from keystone_graph.analysis.knowledge import named
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.results import Data, Evidence, Model, Named
from keystone_graph.memory.plans import Plan
from keystone_graph.plans.handover.new_risks import losses_in
from keystone_graph.plans.handover.transfers import DUTIES
from keystone_graph.plans.progress import progress_of
from keystone_graph.plans.task_kinds import WriteUp, kind_of
from keystone_graph.plans.task_progress import TaskProgress, live_module_ids, modules_of_cover

CITED = 2
HandedState = Literal["handed over", "in part", "not begun", "nobody"]


class Handed(Model):
    module: str
    other_parts: list[str]
    """Of a module that has split since."""
    standing: HandedState
    successors: list[Named]
    done: int
    tasks: int
    answers: int
    retained: float | None
    """Today, without those who hand over. None where they hold too little to tell."""
    evidence: list[Evidence]
    """PRs of the successors since the plan began."""

    @property
    def is_at_risk(self) -> bool:
        return self.standing != "handed over"


class Duty(Model):
    title: str
    successor: Named | None
    is_done: bool


class HandoverSummary(Data):
    plan: str
    people: list[Named]
    last_day: date | None
    today: date
    as_of: date
    announced: bool
    modules: list[Handed]
    """The largest loss first, with the product code that the plan left out."""
    duties: list[Duty]
    """Transfers too."""
    tasks: int
    done: int
    late: int
    answers: int
    confirmed: int
    approved: int
    open_questions: int
    write_ups: list[str]
    """The modules whose write-up is signed off."""
    docs_pulls: list[str]


def is_handed_over(tasks: Sequence[TaskProgress]) -> bool:
    """Of one module's tasks. Pairings can go on afterwards, but a meeting cannot."""
    given = [task for task in tasks if task.status != "removed"]
    handing = [task for task in given if not kind_of(task).is_measured]
    has_met = any(kind_of(task).is_meeting and task.is_received for task in handing)
    needed = handing if has_met else given
    return any(task.is_takeover for task in given) and all(one.status == "done" for one in needed)


def summary_of(snapshot: Snapshot, plan: Plan) -> HandoverSummary:
    tasks = progress_of(snapshot, plan).tasks
    stored = {task.id: task.module for task in plan.tasks}
    questions = snapshot.questions.own(plan.id)
    answers = [question for question in questions if question.answer]
    leavers = snapshot.directory.people.keys() & plan.leavers
    retained = {loss.module.id: loss.after.retained for loss in losses(snapshot, leavers)}
    answered = [set(live_module_ids(snapshot, answer)) for answer in answers]

    def handed(ids: Sequence[str], own: Sequence[TaskProgress]) -> Handed:
        takers = [task for task in own if task.is_takeover and task.answer != "declined"]
        done, cited = (
            sum(task.status == "done" for task in own),
            [pr for t in takers for pr in t.prs],
        )
        standing: HandedState = "in part" if done or cited else "not begun"
        return Handed(
            module=ids[0],
            other_parts=[*ids[1:]],
            standing="handed over"
            if takers and is_handed_over(own)
            else standing
            if takers
            else "nobody",
            successors=[task.successor for task in takers],
            done=done,
            tasks=len(own),
            answers=sum(not modules.isdisjoint(ids) for modules in answered),
            retained=min((retained[id_] for id_ in ids if id_ in retained), default=None),
            evidence=cited[:CITED],
        )

    modules, covered = [], set[str]()
    for cover in plan.covers:
        ids = [one.id for one in modules_of_cover(snapshot, plan, cover) if one.mark != "retired"]
        covered.update(ids)
        if ids and cover.reach != "elsewhere":
            modules.append(handed(ids, [one for one in tasks if stored[one.task] == cover.module]))
    left = (loss.module.id for loss in losses_in(snapshot, plan) if not loss.module.follows_product)
    modules += [handed([id_], []) for id_ in left if id_ not in covered]
    return HandoverSummary(
        plan=plan.id,
        people=[named(snapshot, leaver) for leaver in plan.leavers],
        last_day=plan.last_day,
        today=snapshot.today,
        as_of=snapshot.as_of,
        announced=plan.announced,
        modules=modules,
        duties=[
            Duty(
                title=kind_of(task).describe(task),
                successor=task.successor
                if task.is_received and task.answer != "declined"
                else None,
                is_done=task.status == "done",
            )
            for task in tasks
            if (kind_of(task).is_typed or not task.module) and task.title != DUTIES.title
        ],
        tasks=len(tasks),
        done=sum(task.status == "done" for task in tasks),
        late=sum(task.is_late for task in tasks),
        answers=len(answers),
        confirmed=sum(one.state == "confirmed" for one in answers),
        approved=sum(one.approved for one in answers),
        open_questions=sum(one.state == "open" for one in questions),
        write_ups=[
            one.module for one in tasks if one.kind == WriteUp.name and one.status == "done"
        ],
        docs_pulls=sorted({one.pull for one in answers if one.pull}),
    )
