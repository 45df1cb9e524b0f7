"""Reads plans from memory, and moves plans and tasks between states.

Each move is one query that names the states it may start from, so a second click finds nothing
to change.
"""

import json
import re
from collections.abc import Collection
from typing import Any, TypeVar

from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.results import Model
from keystone_graph.db.database import Row
from keystone_graph.db.query import Query
from keystone_graph.memory.org import Org
from keystone_graph.memory.plans import Plan, PlanState, Task, TaskState

PLAN_ID = re.compile(r"p\d{1,9}", re.IGNORECASE)

# Memory holds plain values only, so these properties are JSON.
_NESTED = ("covers", "reading", "exposures", "objections", "swap", "items")
_TASK_MOVES: dict[TaskState, list[TaskState]] = {
    "accepted": ["assigned"],
    "declined": ["assigned", "accepted"],
}

Stored = TypeVar("Stored", bound=Model)

WITH_TASKS = """
    OPTIONAL MATCH (t:Task)-[:IMPLEMENTS]->(d)
    RETURN properties(d) AS plan, collect(properties(t)) AS tasks
    """
PLANS_IN_STATE = Query(
    "plans_in_state",
    "The plans in some states, with their tasks.",
    """
    MATCH (d:Decision) WHERE d.state IN $states"""
    + WITH_TASKS,
)
PLAN_BY_ID = Query(
    "plan_by_id",
    "One plan, with its tasks.",
    """
    MATCH (d:Decision {id: $id})"""
    + WITH_TASKS,
)
CHANGE_PLAN = Query(
    "change_plan",
    "Changes a plan, if it is still as the caller saw it.",
    """
    MATCH (d:Decision {id: $id, state: $state, revision: $revision})
    SET d += $changes RETURN d.id AS id
    """,
)
MOVE_TASK = Query(
    "move_task",
    "Records a successor's answer to a task of an adopted plan.",
    """
    MATCH (t:Task {number: $number})-[:IMPLEMENTS]->(:Decision {id: $plan, state: 'adopted'})
    WHERE t.state IN $before
    SET t.state = $state RETURN t.number AS number
    """,
)


def plans_in(org: Org, *states: PlanState) -> list[Plan]:
    """Oldest first."""
    plans = map(plan_of, org.memory.read(PLANS_IN_STATE, states=states))
    return sorted(plans, key=lambda plan: (len(plan.id), plan.id))


def read_plan(org: Org, plan_id: str) -> Plan | None:
    if not PLAN_ID.fullmatch(plan_id):
        return None
    return next(map(plan_of, org.memory.read(PLAN_BY_ID, id=plan_id.upper())), None)


def find_task(org: Org, task_id: str) -> tuple[Plan, Task]:
    plan = read_plan(org, task_id.partition(".")[0])
    task = plan and next((one for one in plan.all_tasks if one.id == task_id.upper()), None)
    if not plan or not task:
        raise no_such("task", task_id)
    return plan, task


def no_such(kind: str, id_: str) -> KeystoneError:
    return KeystoneError(f"You have no {kind} {id_[:20]}. See yours with: /keystone plans")


def change_plan(org: Org, plan: Plan, **changes: object) -> bool:
    """False if someone else changed its state or revision first."""
    seen = {"id": plan.id, "state": plan.state, "revision": plan.revision}
    return bool(org.memory.write(CHANGE_PLAN, **seen, changes=changes))


def move_task(org: Org, task: Task, state: TaskState) -> bool:
    """False if the task cannot get there from where it is."""
    where = {"plan": task.plan, "number": task.number}
    return bool(org.memory.write(MOVE_TASK, **where, before=_TASK_MOVES[state], state=state))


def to_node(model: Model, people: Collection[str | None], *skipped: str) -> dict[str, Any]:
    """`people` is how an erasure finds the node."""
    values = model.model_dump(mode="json", exclude=set(skipped))
    values = {key: value for key, value in values.items() if value is not None}
    values["people"] = sorted(set(filter(None, people)))
    return {key: json.dumps(value) if key in _NESTED else value for key, value in values.items()}


def from_node(kind: type[Stored], node: Row, **more: object) -> Stored:
    values = {key: json.loads(value) if key in _NESTED else value for key, value in node.items()}
    return kind.model_validate(values | more)


def plan_of(row: Row) -> Plan:
    """From a row of a query that ends in `WITH_TASKS`."""
    tasks = [from_node(Task, node, plan=row["plan"].get("id", "")) for node in row["tasks"]]
    tasks.sort(key=lambda task: task.number)
    seats, extras = [one for one in tasks if not one.extra], [one for one in tasks if one.extra]
    return from_node(Plan, row["plan"], tasks=seats, extras=extras)


def subjects_of(plan: Plan) -> list[str]:
    """Those whose erasure takes the whole plan along."""
    return [*plan.leavers, *(person for cover in plan.covers for person in cover.without)]


def task_node(plan: Plan, task: Task) -> dict[str, Any]:
    return to_node(task, [*subjects_of(plan), task.successor, task.mentor], "plan")
