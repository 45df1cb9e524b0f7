"""Stores an edited plan, and works out what would take any change to a plan back."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from pydantic import Field

from keystone_graph.base.results import Model
from keystone_graph.db.database import Row
from keystone_graph.db.query import Query
from keystone_graph.memory.org import Org
from keystone_graph.memory.plan_store import PLAN_BY_ID, subjects_of, task_node, to_node
from keystone_graph.memory.plans import Plan
from keystone_graph.memory.questions import question_nodes

# Never taken back: the review's own keys, and counters that only rise.
_BOOKKEEPING = {"id", "review", "step", "revision", "last_number", "lost_tasks"}

WRITE_PLAN = Query(
    "write_plan",
    "Replaces the properties of a plan, removes some of its tasks and adds others.",
    """
    MATCH (d:Decision {id: $id}) SET d = $plan
    WITH d OPTIONAL MATCH (old:Task)-[:IMPLEMENTS]->(d) WHERE old.number IN $removed
    WITH d, collect(old) AS removed
    FOREACH (old IN removed | DETACH DELETE old)
    WITH d UNWIND $tasks AS task
    CREATE (t:Task)-[:IMPLEMENTS]->(d) SET t = task
    """,
)
FORGET_QUESTIONS = Query(
    "forget_questions",
    "Deletes some or all of a plan's questions, but none that has an answer.",
    """
    MATCH (q:Question {plan: $plan})
    WHERE q.answer IS NULL AND ($numbers IS NULL OR q.number IN $numbers)
    DETACH DELETE q
    """,
)
RESTORE_QUESTIONS = Query(
    "restore_questions",
    "Brings deleted questions back under their numbers.",
    "UNWIND $questions AS question CREATE (q:Question) SET q = question",
)


@dataclass(frozen=True)
class PlanImage:
    """A plan's nodes at one moment; tasks and questions by number."""

    plan: Row = field(default_factory=dict)
    tasks: dict[int, Row] = field(default_factory=dict)
    questions: dict[int, Row] = field(default_factory=dict)


class PlanPart(Model):
    """What a change touched, as it was on one side of that change."""

    plan: dict[str, Any] = Field(default_factory=dict)
    tasks: list[dict[str, Any]] = Field(default_factory=list)
    questions: list[dict[str, Any]] = Field(default_factory=list)

    @property
    def people(self) -> set[str]:
        return {one for node in (*self.tasks, *self.questions) for one in node.get("people", ())}


def save_plan(org: Org, plan: Plan) -> None:
    """Makes the stored plan the same as this one, in one write. The caller holds `plan_lock`."""
    stored = image_of(org, plan.id)
    plan.last_number = max([plan.next_number - 1, *stored.tasks])
    nodes = {task.number: task_node(plan, task) for task in plan.all_tasks}
    org.memory.write(
        WRITE_PLAN,
        id=plan.id,
        plan=stored.plan | to_node(plan, subjects_of(plan), "tasks", "extras"),
        removed=[number for number, node in stored.tasks.items() if nodes.get(number) != node],
        tasks=[node for number, node in nodes.items() if stored.tasks.get(number) != node],
    )


def forget_questions(org: Org, plan_id: str, numbers: Collection[int] | None = None) -> None:
    org.memory.write(FORGET_QUESTIONS, plan=plan_id, numbers=numbers)


def image_of(org: Org, plan_id: str) -> PlanImage:
    for row in org.memory.read(PLAN_BY_ID, id=plan_id):
        questions = question_nodes(org.memory, plan_id)
        return PlanImage(
            row["plan"],
            {task["number"]: task for task in row["tasks"]},
            {question["number"]: question for question in questions},
        )
    return PlanImage()


def difference(one: PlanImage, other: PlanImage) -> PlanPart:
    """What the first has that the second lacks or has otherwise."""
    keys = sorted((one.plan.keys() | other.plan.keys()) - _BOOKKEEPING)
    return PlanPart(
        plan={key: one.plan.get(key) for key in keys if one.plan.get(key) != other.plan.get(key)},
        tasks=[node for number, node in one.tasks.items() if other.tasks.get(number) != node],
        questions=[node for number, node in one.questions.items() if number not in other.questions],
    )


def take_back(org: Org, plan_id: str, before: PlanPart, after: PlanPart) -> bool:
    """False, with nothing changed, if any of what the change touched has changed again."""
    now = image_of(org, plan_id)
    made = {task["number"]: task for task in after.tasks}
    touched = {task["number"] for task in (*before.tasks, *after.tasks)}
    if (
        not now.plan
        or any(now.plan.get(key) != value for key, value in after.plan.items())
        or any(now.tasks.get(number) != made.get(number) for number in touched)
    ):
        return False
    counters = {
        "revision": now.plan["revision"] + 1,
        "last_number": max([now.plan.get("last_number", 0), *now.tasks]),
    }
    # Whole, since FalkorDB 4.16 can drop the wrong property when one SET removes several.
    whole = {
        key: one for key, one in (now.plan | before.plan | counters).items() if one is not None
    }
    org.memory.write(WRITE_PLAN, id=plan_id, plan=whole, removed=touched, tasks=before.tasks)
    forget_questions(org, plan_id, [question["number"] for question in after.questions])
    org.memory.write(RESTORE_QUESTIONS, questions=before.questions)
    return True
