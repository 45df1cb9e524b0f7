"""Goals: how few modules should be at risk, and by when. They hold no free text and name nobody."""

from datetime import date
from typing import Literal

from keystone_graph.base.results import Model
from keystone_graph.memory.org import Org
from keystone_graph.memory.store import Table

Measure = Literal["at risk", "fragile or orphaned", "orphaned"]


class Goal(Model):
    id: str = ""
    measure: Measure
    most: int
    percent: bool = False
    """`most` is a percentage of the modules, and not their number."""
    under: bool = False
    """It was set as under `most` + 1 percent, which 29.5% is of 30%."""
    critical: bool = False
    """Only modules that are marked as critical count."""
    scope: str | None = None
    due: date


class StoredGoal(Goal):
    dropped: bool = False


GOALS = Table("Goal", StoredGoal)


def add_goal(org: Org, goal: Goal) -> Goal:
    (number,) = org.store.next_numbers("goals")
    goal = goal.model_copy(update={"id": f"G{number}"})
    org.store.put(GOALS, StoredGoal(**vars(goal)), on_undo={"dropped": True})
    return goal


def goals_of(org: Org) -> list[Goal]:
    """Those that were not dropped, the earliest first."""
    kept = (Goal(**vars(goal)) for goal in org.store.all(GOALS) if not goal.dropped)
    return sorted(kept, key=lambda goal: (goal.due, goal.id))


def set_dropped(org: Org, id_: str, dropped: bool) -> bool:
    """False if there was no such goal to change."""

    def changed(goal: StoredGoal) -> StoredGoal | None:
        return None if goal.dropped == dropped else goal.model_copy(update={"dropped": dropped})

    return org.store.update(GOALS, id_, changed) is not None
