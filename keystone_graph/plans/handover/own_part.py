"""One person's part in a handover: the leaver's, or a successor's once it is announced."""

from datetime import date

from pydantic import Field

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.knowledge import named
from keystone_graph.base.results import Data, Named
from keystone_graph.memory.plans import Plan
from keystone_graph.plans.handover.agenda import Agendas, agendas_of
from keystone_graph.plans.handover.duties import open_duty_transfer
from keystone_graph.plans.interview.answering import code_of_answers, unapproved_answers
from keystone_graph.plans.progress import own_progress
from keystone_graph.plans.task_kinds import kind_of
from keystone_graph.plans.task_progress import TaskProgress


class OwnPart(Data):
    plan: str
    people: list[Named]
    """Who hands over."""
    last_day: date | None
    announced: bool
    hands_over: bool
    today: date
    tasks: list[TaskProgress]
    """The soonest first."""
    hours: float
    """What it asks of a leaver in all."""
    has_duties_to_name: bool
    unapproved: int
    """Answers of theirs that wait for their approval…"""
    answers_code: str = Field(exclude=True)
    """…and what stands for their words."""
    meetings: Agendas = Field(exclude=True)


def own_part(context: Context, plan: Plan) -> OwnPart | None:
    snapshot, person = context.snapshot, context.caller.person
    hands_over = context.viewer.hands_over_in(plan)
    if not (person and (hands_over or (plan.announced and context.viewer.follows_own_tasks(plan)))):
        return None
    seen = context.records.as_seen(plan)
    own = own_progress(context, plan)
    tasks = [
        one
        for one in (own.tasks if own else ())
        if one.answer != "declined" and one.status != "removed"
    ]
    if not (tasks or hands_over):
        return None
    tasks.sort(key=lambda task: task.due_on or task.due)
    meetings = [one for one in tasks if kind_of(one).is_meeting and one.is_open and one.is_received]
    answers = unapproved_answers(context) if hands_over else []
    minutes = sum(task.minutes for task in seen.tasks if task.mentor == person and not task.omitted)
    return OwnPart(
        plan=plan.id,
        people=[named(snapshot, leaver) for leaver in seen.leavers],
        last_day=seen.last_day,
        announced=plan.announced,
        hands_over=hands_over,
        today=snapshot.today,
        tasks=tasks,
        hours=round(minutes / 60, 2),
        has_duties_to_name=open_duty_transfer(seen, person) is not None,
        unapproved=len(answers),
        answers_code=code_of_answers(answers),
        meetings=agendas_of(context, plan, meetings),
    )
