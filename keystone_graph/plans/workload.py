"""What the adopted plans already ask of people and of modules."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from keystone_graph.access.viewer import UNRESTRICTED
from keystone_graph.analysis.snapshot import NOT_OURS, Snapshot
from keystone_graph.memory.plan_store import plans_in
from keystone_graph.memory.plans import Plan, Task
from keystone_graph.plans.progress import progress_of


@dataclass
class Workload:
    snapshot: Snapshot
    tasks: Counter[str] = field(default_factory=Counter)  # open ones, by successor
    modules: dict[str, str] = field(default_factory=dict)  # the plan at work on each
    learning: set[tuple[str, str]] = field(default_factory=set)  # each successor and module
    leaving: set[str] = field(default_factory=set)

    def room(self, person: str) -> int:
        """How many more tasks they can be given. It does not say why that is none."""
        return (
            self.snapshot.rules.max_open_tasks - self.tasks[person] if self.can_serve(person) else 0
        )

    def can_serve(self, person: str) -> bool:
        """Whether a plan may give them a task without a planner picking them."""
        snapshot = self.snapshot
        return (
            not self.refusal(person)
            and snapshot.is_member(person)
            and person not in snapshot.absences
        )

    def refusal(self, person: str) -> str | None:
        """Why not even a planner can pick them. It is for planners' eyes alone."""
        found, absence = (
            self.snapshot.directory.people.get(person),
            self.snapshot.absences.get(person),
        )
        if found is None:
            return "they are no longer in the history"
        if found.standing in NOT_OURS:
            return f"they are marked as {'a bot' if found.standing == 'bot' else 'an outsider'}"
        if absence and absence.state != "away":
            return f"they are marked as {absence.state}"
        return "another plan has them leaving" if person in self.leaving else None


def workload(
    snapshot: Snapshot, amended: Plan | None = None, replaced: Collection[Task] = ()
) -> Workload:
    """For a swap, the tasks of the `amended` plan count too, less those being `replaced`."""
    load, freed = Workload(snapshot), {task.id for task in replaced}
    # A task that the viewer may not see takes up room all the same.
    if snapshot.repos.hidden or not snapshot.viewer.is_private_planner:
        snapshot = Snapshot(snapshot.org, UNRESTRICTED)
    others = [
        one for one in plans_in(snapshot.store, "adopted") if not amended or one.id != amended.id
    ]
    for plan in filter(None, [*others, amended]):
        if plan.last_day:
            load.leaving.update(plan.leavers)
        for pairing in progress_of(snapshot, plan).pairings:
            if pairing.is_open and pairing.task not in freed:
                load.tasks[pairing.successor.person] += 1
                load.learning |= {(pairing.successor.person, one) for one in pairing.modules}
                if plan is not amended:
                    load.modules.update(dict.fromkeys(pairing.modules, plan.id))
    return load
