"""Whether one change deepens a silo or touches code whose holders are gone, and whom to add.

The tool, the command, the job on a forge and the replay all judge a change here.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from keystone_graph.analysis.directory import Module
from keystone_graph.analysis.knowledge import named
from keystone_graph.analysis.risk import BROKEN, Retentions
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.file_roles import is_code, role_of
from keystone_graph.base.paths import folder_of, module_id
from keystone_graph.base.results import Model, Named
from keystone_graph.base.settings import DAY
from keystone_graph.base.text import printable
from keystone_graph.plans.handover.written import Written
from keystone_graph.plans.second_reviewers import Learner, learners_for, nearest_members
from keystone_graph.plans.task_progress import SharedPlan

MOST_FINDINGS = 3
LISTED_FILES = 10
LEARNING_SHARE = 0.05  # whoever holds this much is learning it already, however they rank
# A module that has less of a change than both of these is touched only in passing.
REAL_PART, REAL_FILES = 0.25, 3

Kind = Literal["silo", "holders_gone"]
PROBLEMS: dict[Kind, str] = {
    "silo": "rests mostly on this change's author, and would gain from a reviewer who can learn it",
    "holders_gone": "was mostly written by people who no longer work on it",
}


WEEK = 7 * DAY


@dataclass(frozen=True)
class Proposal:
    """A change to judge. People are ids of the graph."""

    repo: str
    paths: Collection[str]
    authors: Collection[str]
    reviewers: Collection[str]  # asked, or done


class Finding(Model):
    kind: Kind
    module: str
    files: list[str]
    reviewer: Named | None
    """The one person to add. None only for code whose holders are gone, if nobody is free."""
    reason: str
    """Why them. It follows their name."""
    task: str | None = None
    """The task that the review would count towards, where the audience may see its plan."""
    rules: list[Written] = Field(default_factory=list)
    answers: list[Written] = Field(default_factory=list)
    """From handovers."""
    paths: list[str] = Field(default_factory=list, exclude=True)  # `files` has only the first few


class Checker:
    """Judges any number of changes against one snapshot."""

    def __init__(self, snapshot: Snapshot, plans: Sequence[SharedPlan] = ()) -> None:
        self._snapshot, self._plans = snapshot, plans
        self._retentions = Retentions(snapshot)
        self._learners: dict[str, list[Learner]] = {}

    def findings(
        self,
        change: Proposal,
        can_ask: Callable[[str], bool] = lambda person: True,
        preferred: Collection[str] = (),
    ) -> list[Finding]:
        """The most important first. `preferred` were named on this change before."""
        touched = self._touched(change)
        every = (self._snapshot.directory.modules[id_] for id_ in touched)
        modules = sorted(self._retentions.unaccepted(every), key=lambda one: one.order)
        kinds = [(module, kind) for module in modules if (kind := self._kind(module, change))]
        if unknown := {one.id for one, _ in kinds} - self._learners.keys():
            self._learners |= learners_for(self._snapshot, unknown, self._plans, anywhere=True)
        on_it, chosen, found = {*change.authors, *change.reviewers}, set(preferred), []
        for module, kind in kinds:
            learners = self._learners[module.id]
            if kind == "silo":
                (holder, _), *others = self._retentions.today(module).holders
                learners = [learner for learner in learners if learner.person != holder]
                learning = {learner.person for learner in learners}
                if not any(learner.task for learner in learners):
                    learning |= {person for person, share in others if share >= LEARNING_SHARE}
                if learning & on_it:
                    continue
            free = [one for one in learners if one.person not in on_it and can_ask(one.person)]
            if not free and kind == "holders_gone":
                nearest = nearest_members(self._snapshot, module.id, on_it)
                free = [one for one in nearest if can_ask(one.person)]
            # One person for several modules, where they fit, is one review and not several.
            best = min(free, key=lambda one: (one.person not in chosen, one.cost), default=None)
            if best or kind == "holders_gone":
                chosen.update([best.person] if best else ())
                found.append(self._finding(kind, module, touched[module.id], best))
        return found[:MOST_FINDINGS]

    def _kind(self, module: Module, change: Proposal) -> Kind | None:
        retention, rules = self._retentions.today(module), self._snapshot.rules
        if retention.status == "single":
            return "silo" if retention.holders[0][0] in change.authors else None
        on_it = {*change.authors, *change.reviewers}
        known = sum(share for person, share in retention.holders if person in on_it)
        is_lost = retention.status == "orphaned" or known < rules.leaver_share
        return "holders_gone" if retention.status in BROKEN and is_lost else None

    def _touched(self, change: Proposal) -> dict[str, list[str]]:
        """The modules in whose own code the change does real work, with those files."""
        directory = self._snapshot.directory
        if len(change.paths) > self._snapshot.rules.max_files:
            return {}
        root = directory.modules.get(module_id(change.repo, ""))
        files: dict[str, list[str]] = defaultdict(list)
        for path in sorted(change.paths):
            folder = folder_of(path)
            module = directory.module_at(change.repo, folder) if folder else root
            if module and _is_own_code(module, path):
                files[module.id].append(path)
        least = min(REAL_FILES, REAL_PART * sum(map(len, files.values())))
        return {id_: own for id_, own in files.items() if len(own) >= least}

    def _finding(
        self, kind: Kind, module: Module, paths: list[str], learner: Learner | None
    ) -> Finding:
        return Finding(
            kind=kind,
            module=module.id,
            files=[*map(printable, paths[:LISTED_FILES])],
            reviewer=named(self._snapshot, learner.person) if learner else None,
            reason=learner.public_reason if learner else "Nobody else is free to review it",
            task=learner.task if learner else None,
            paths=paths,
        )


def _is_own_code(module: Module, path: str) -> bool:
    """Settings count only where they are all that a module has, as in CI or a Helm chart."""
    has_programs = module.kind == "code" and (module.imports_read or module.not_read)
    return is_code(path) or (not has_programs and role_of(path) == "config")


class WeeklyCap:
    def __init__(self, most: int) -> None:
        self._most = most
        self._told: dict[str, list[float]] = defaultdict(list)
        self._named: dict[str, list[float]] = defaultdict(list)

    def note(self, at: float, author: str | None, named: Iterable[str]) -> None:
        if author:
            self._told[author].append(at)
        for person in named:
            self._named[person].append(at)

    def may_tell(self, author: str, now: float) -> bool:
        return self._has_room(self._told[author], now)

    def may_name(self, now: float) -> Callable[[str], bool]:
        return lambda person: self._has_room(self._named[person], now)

    def _has_room(self, moments: list[float], now: float) -> bool:
        return sum(at > now - WEEK for at in moments) < self._most
