"""Reads and stores plans, and the record of what each has opened on a forge or in a tracker."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from keystone_graph.base.errors import KeystoneError
from keystone_graph.memory.org import Org
from keystone_graph.memory.plans import Plan, PlanState, Task
from keystone_graph.memory.store import Store, Table, Transaction

PLAN_ID = re.compile(r"p\d{1,9}", re.IGNORECASE)


@dataclass(frozen=True)
class Action:
    key: str
    plan: str
    caller: str
    people: tuple[str, ...]
    claimed: int
    url: str | None = None  # none until it is known to be open


PLANS, ACTIONS = Table("Plan", Plan), Table("Action", Action)


def plans_in(store: Store, *states: PlanState) -> list[Plan]:
    """Oldest first."""
    return sorted(store.all(PLANS, *states), key=lambda plan: (len(plan.id), plan.id))


def read_plan(store: Store, plan_id: str) -> Plan | None:
    return store.get(PLANS, plan_id.upper()) if PLAN_ID.fullmatch(plan_id) else None


def task_of(plan: Plan, task_id: str) -> Task | None:
    return next((task for task in plan.tasks if task.id == task_id.upper()), None)


def no_such(kind: str, id_: str) -> KeystoneError:
    return KeystoneError(f"You have no {kind} {id_[:20]}. See yours with: /keystone plans")


def save_plan(store: Store, plan: Plan) -> None:
    """The caller holds `plan_lock`."""
    plan.tasks.sort(key=lambda task: task.number)
    store.put(PLANS, plan)


def save_proposal(store: Store, plan: Plan, earlier: Plan | None) -> None:
    """Gives an approved draft its id: a new one, or that of the proposal which it replaces."""
    plan.id = earlier.id if earlier else f"P{store.next_numbers('plans')[0]}"
    plan.state, plan.revision = "proposed", earlier.revision + 1 if earlier else 1
    for task in plan.tasks:
        task.plan = plan.id
    store.put(PLANS, plan, on_undo=None if earlier else {"state": "discarded"})


def opened_urls(org: Org, plan: Plan) -> dict[str, str]:
    return {action.key: action.url for action in org.store.all(ACTIONS, plan.id) if action.url}


def open_once(
    org: Org, plan: Plan, key: str, caller: str, people: Sequence[str], post: Callable[[], str]
) -> str:
    """A claim with no address is taken up again: `post` looks on a forge before it writes."""
    store = org.store

    def claim(_: Transaction) -> Action:
        if not ((now := store.get(PLANS, plan.id)) and now.state == "adopted"):
            raise KeystoneError(f"Plan {plan.id} is no longer adopted, so nothing more is opened.")
        action = store.get(ACTIONS, key) or Action(
            key, plan.id, caller, (*people,), int(org.clock())
        )
        store.put(ACTIONS, action)
        return action

    url = store.atomically(claim).url or post()
    store.update(ACTIONS, key, lambda action: replace(action, url=url))
    return url
