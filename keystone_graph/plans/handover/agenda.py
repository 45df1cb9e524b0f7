"""What to go through in a task. Successors get its day once the handover is announced."""

from collections.abc import Sequence
from datetime import date

from pydantic import Field

from keystone_graph.analysis.context import Context
from keystone_graph.base.results import Data, Model
from keystone_graph.memory.plans import Item, Plan
from keystone_graph.memory.questions import questions_of
from keystone_graph.plans.task_kinds import kind_of
from keystone_graph.plans.task_progress import TaskProgress, questions_for

LISTED_QUESTIONS = 4


class Agenda(Model):
    task: TaskProgress
    questions: list[Item]
    """Those that have no answer yet."""
    day: date | None
    minutes: int
    after: int = Field(exclude=True)
    """The minutes of the walkthroughs that come before it on its day."""


class Agendas(Data):
    plan: str
    agendas: list[Agenda]
    can_sign_off: bool
    uid: str = Field(exclude=True)
    """With a task's id, it names an event, so a calendar updates it and makes no second one."""
    revision: int = Field(exclude=True)
    made: int = Field(exclude=True)
    addresses: dict[str, str] = Field(exclude=True, repr=False)
    """By person, for a calendar's attendees."""


def agendas_of(context: Context, plan: Plan, tasks: Sequence[TaskProgress]) -> Agendas:
    revision, plan = plan.revision, context.records.as_seen(plan)
    stored = {task.id: task for task in plan.tasks}
    questions = [
        one
        for one in questions_of(context.store, plan.id)
        # Any other may repeat an answer.
        if one.state == "open" and (one.origin == "drafted" or context.questions.has_part_in(one))
    ]
    agendas = []
    for one in sorted(tasks, key=lambda one: stored[one.task].day or date.max):
        task = stored[one.task]
        asks = kind_of(task).lists_questions
        own = questions_for(context.snapshot, task, questions) if asks else []
        items = context.records.items_among(task.items, task.module)
        agendas.append(
            Agenda(
                task=one.model_copy(update={"items": items}),
                questions=[
                    Item(text=context.questions.wording(q), url=q.url)
                    for q in own[:LISTED_QUESTIONS]
                ],
                day=task.day,
                minutes=task.minutes,
                after=sum(
                    other.minutes
                    for other in plan.tasks
                    if other.day and other.day == task.day and other.number < task.number
                ),
            )
        )
    return Agendas(
        plan=plan.id,
        agendas=agendas,
        can_sign_off=plan.state == "adopted",
        uid=f"{plan.began}.{context.org.name}.keystone",
        revision=revision,
        made=int(context.org.clock()),
        addresses=_addresses(context, [one.task for one in agendas if one.day]),
    )


def _addresses(context: Context, meetings: Sequence[TaskProgress]) -> dict[str, str]:
    if not (meetings and context.workplace):
        return {}
    people = {one.person for task in meetings for one in (task.mentor, task.successor) if one}
    in_slack = {one.user: one.address for one in context.workplace.colleagues()}
    users = {person: context.workplace.user_of(context.org, person) for person in people}
    return {person: found for person, user in users.items() if (found := in_slack.get(user or ""))}
