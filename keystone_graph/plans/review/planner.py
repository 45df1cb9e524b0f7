"""The Planner turns the finding into tasks. It aims high until the Reviewer sends it back."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count as numbers_from

from keystone_graph.analysis.moved_code import busiest_code
from keystone_graph.analysis.ranking.candidates import Candidate, candidates_for
from keystone_graph.analysis.risk import DIGITS
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.text import count
from keystone_graph.memory.plans import Plan, PlannedModule, Reach, Size, Task
from keystone_graph.memory.review_log import ReviewLog, ReviewRequest, Step
from keystone_graph.plans.assignment import assign
from keystone_graph.plans.review.forecast import (
    MOST_PRS,
    DraftTask,
    Forecast,
    counts_reviews,
    prs_allowed,
    target_of,
)
from keystone_graph.plans.review.successors import (
    kinship,
    placed_for,
    teammates,
    usual_successors,
    weights_of,
)
from keystone_graph.plans.task_kinds import Pairing, Walkthrough
from keystone_graph.plans.workload import Workload

UNEVEN = 1.25  # of an even share, so that a module can still go to whoever knows it
ROUNDS = 3
WORTH_SHARING = 4  # PRs

# What the assignment weighs. Any module's first successor goes before any module's second.
FIRST_SUCCESSOR, SECOND_SUCCESSOR = 1_000_000, 10_000
WORST_FIT = 1000
WOULD_BE_LONE = 600
EACH_OPEN_TASK = 150
RELATED_CODE = 600
EACH_MODULE_CARRIED, MOST_CARRIED = 100, 5

_NEWCOMER = "?"  # stands for a second successor who knows nothing yet


def draft_plan(snapshot: Snapshot, log: ReviewLog, load: Workload) -> None:
    request, finding = log.request(), log.finding()
    limits = {
        objection.module: objection.allowed
        for step in log.steps()
        for objection in step.objections
        if objection.allowed is not None
    }
    forecasts = {
        exposure.module: Forecast(
            module,
            exposure,
            request,
            snapshot.rules,
            snapshot.build.as_of,
            counts_reviews(snapshot, module),
        )
        for exposure in finding.exposures
        for module in [snapshot.directory.modules[exposure.module]]
    }
    planner = _Planner(snapshot, request, load, forecasts, limits)
    covers, tasks = planner.draft()
    shared = request.model_dump(include=set(Plan.model_fields))
    prs, people = sum(task.write for task in tasks), {task.successor for task in tasks}
    summary = (
        f"{'Revised to' if limits else 'Drafted'} {count(len(tasks), 'task')} for "
        f"{count(len(people), 'person', 'people')}, with {count(prs, 'PR')} to write."
    )
    if unstaffed := sum(cover.reach == "nobody" for cover in covers):
        summary += f" Found nobody with room for {count(unstaffed, 'module')}."
    log.add_draft(
        Step(role="Planner", summary=summary, hands_over="draft"),
        Plan(
            **shared,
            covers=covers,
            tasks=tasks,
            last_number=len(tasks),
            **finding.model_dump(exclude={"exposures"}),
        ),
    )


def _wanted(forecast: Forecast, team: Sequence[str]) -> int:
    if not (team and forecast.module.recent):
        return 0
    needed = forecast.needed(team)
    return MOST_PRS if needed is None else max(needed, len(team))


def _with_related_code_together(
    takeovers: Mapping[str, Sequence[int]],
    costs: Mapping[tuple[str, str], int],
    loads: Mapping[str, Sequence[int]],
) -> dict[str, list[str]]:
    """A module costs less for whoever has a larger one beside it, which each round finds anew."""
    modules, teams = list(takeovers), dict[str, list[str]]()

    def saving(module: str, person: str) -> int:
        larger = (one for one in modules[: modules.index(module)] if person in teams.get(one, ()))
        return round(RELATED_CODE * max((kinship(module, one) for one in larger), default=0))

    for _ in range(ROUNDS):
        pairs = assign(takeovers, {pair: costs[pair] - saving(*pair) for pair in costs}, loads)
        teams = {module: [] for module, _ in pairs}
        for module, person in pairs:
            teams[module].append(person)
    return teams


class _Planner:
    def __init__(
        self,
        snapshot: Snapshot,
        request: ReviewRequest,
        load: Workload,
        forecasts: Mapping[str, Forecast],
        limits: Mapping[str, int],
    ) -> None:
        self._snapshot, self._request, self._load = snapshot, request, load
        self._forecasts, self._limits = forecasts, limits
        self._free = [module for module in forecasts if module not in load.modules]
        # Who gets what must not show a last day, so it is decided as if there were none.
        usual = request.model_copy(update={"due": request.usual_due or request.due})
        self._usual = {module: replace(one, request=usual) for module, one in forecasts.items()}
        excluded, self._anyone = {*request.leavers, *request.excluded}, request.successors
        few = request.successors
        if request.leavers and not (few or request.swap):
            few = usual_successors(snapshot, request.leavers, self._free, excluded, load)
            team = teammates(snapshot, request.leavers, excluded, load)
            self._anyone = [person for person in few if person in team]
        if few and self._anyone:
            others = snapshot.directory.people.keys() - few
            found = candidates_for(snapshot, self._free, others, len(few))
        else:
            found = {
                module: [one for one in own if not few or one.person in few]
                for module, own in placed_for(snapshot, self._free, excluded, load).items()
            }
        self._candidates = {
            module: [one for one in own if self._may_take(module, one.person)]
            for module, own in found.items()
        }

    def draft(self) -> tuple[list[PlannedModule], list[Task]]:
        swap = self._request.swap
        teams = dict.fromkeys(self._free, swap.successors) if swap else self._teams()
        numbers = iter(swap.numbers) if swap else numbers_from(1)
        covers, tasks = [], []
        for module, forecast in self._forecasts.items():
            team = teams.get(module, [])
            prs = self._prs(module, team)
            covers.append(self._cover(forecast, team, prs))
            reasons = {one.person: one.reason for one in self._candidates.get(module, [])}
            files, changes = busiest_code(self._snapshot, module) if team else ([], [])
            usual = self._usual[module]
            sizes = usual.takeovers(team, self._usual_prs(module, team))
            tasks += [
                Task(
                    **vars(self._size(takeover, forecast)),
                    usual_size=self._size(size, usual) if self._request.leavers else None,
                    successor=takeover.successor,
                    mentor=takeover.mentor,
                    number=next(numbers),
                    is_takeover=True,
                    module=module,
                    apart=self._snapshot.directory.apart_from(forecast.module),
                    code_files=files,
                    code_changes=changes,
                    start=self._request.start,
                    began=self._request.began,
                    due=self._request.due,
                    reading=forecast.exposure.reading,
                    reason=reasons.get(takeover.successor, self._other_reason()),
                    picked=bool(swap or self._request.successors),
                )
                for takeover, size in zip(forecast.takeovers(team, prs), sizes, strict=True)
            ]
        return covers, tasks

    def _size(self, takeover: DraftTask, forecast: Forecast) -> Size:
        return Size(
            kind=(Pairing if takeover.write or takeover.review else Walkthrough).name,
            write=takeover.write,
            review=takeover.review,
            target=target_of(takeover, forecast.weight, self._snapshot.rules),
        )

    def _other_reason(self) -> str:
        is_picked = self._request.swap or self._request.successors
        return "chosen by a planner" if is_picked else "is in the same team"

    def _may_take(self, module: str, person: str) -> bool:
        exposure = self._forecasts[module].exposure
        return person not in (*exposure.without, exposure.mentor)

    def _prs(self, module: str, team: Sequence[str]) -> int:
        return min(_wanted(self._forecasts[module], team), self._limits.get(module, MOST_PRS))

    def _usual_prs(self, module: str, team: Sequence[str]) -> int:
        usual = self._usual[module]
        allowed = prs_allowed(usual.module.recent, usual.request, usual.rules)
        return min(_wanted(usual, team), allowed) if team else 0

    def _teams(self) -> dict[str, list[str]]:
        """Assigns again for as long as that leaves a successor alone as a main holder."""
        weights = weights_of(self._free)
        alone = {module: self._usual_prs(module, [_NEWCOMER]) for module in self._free}
        costs = {
            (module, person): 2 * WORST_FIT
            for module in self._free
            for person in self._anyone
            if self._may_take(module, person)
        } | {
            (module, one.person): self._cost(one, rank, weights[module], alone[module])
            for module in self._free
            for rank, one in enumerate(self._candidates[module])
        }
        loads = self._loads({person for _, person in costs})
        pairs = {module for module in self._free if self._wants_two(module, alone[module])}
        while True:
            takeovers = {
                module: [
                    round(worth * (1 + weight)) for worth in (FIRST_SUCCESSOR, SECOND_SUCCESSOR)
                ][: 1 + (module in pairs)]
                for module, weight in weights.items()
            }
            teams = _with_related_code_together(takeovers, costs, loads)
            lone = {
                module
                for module, team in teams.items()
                if alone[module] > 1 and self._usual[module].projection(team, alone[module]).lone
            }
            if lone <= pairs:
                return teams
            pairs |= lone

    def _wants_two(self, module: str, prs: int) -> bool:
        """For over a PR a week; or short of the aim, as two gain more by reviewing each other."""
        forecast = self._usual[module]
        short = forecast.projection([_NEWCOMER], prs).retained < self._snapshot.rules.fragile_below
        return prs > max(1, forecast.request.days / 7) or (
            short and forecast.reviews_count and prs >= WORTH_SHARING
        )

    def _cost(self, candidate: Candidate, rank: int, weight: float, prs: int) -> int:
        best = self._candidates[candidate.module][0].fit
        misfit = 1 - min(1.0, max(0.0, candidate.fit / best)) if best > 0 else 0
        projection = self._usual[candidate.module].projection([candidate.person, _NEWCOMER], prs)
        return round(WORST_FIT * misfit * (1 + weight) / 2) + rank + WOULD_BE_LONE * projection.lone

    def _room(self, person: str) -> int:
        """Those whom a planner names share all the modules, however many."""
        named = self._request.successors
        share = math.ceil(UNEVEN * len(self._free) / len(named)) if named else 0
        return min(max(self._load.room(person), share), len(self._free))

    def _loads(self, people: set[str]) -> dict[str, list[int]]:
        """Each further task costs more, and more again for one who carries modules already."""
        carried = Counter(
            module.holders[0]
            for module in self._snapshot.directory.modules.values()
            if module.holders and module.shares[0] >= self._snapshot.rules.fragile_below
        )
        return {
            person: [
                EACH_OPEN_TASK * (self._load.tasks[person] + further)
                + EACH_MODULE_CARRIED * min(carried[person], MOST_CARRIED)
                for further in range(self._room(person))
            ]
            for person in sorted(people)
        }

    def _cover(self, forecast: Forecast, team: Sequence[str], prs: int) -> PlannedModule:
        module, rules = forecast.module, self._snapshot.rules
        projection = forecast.projection(team or [_NEWCOMER], prs)
        reach: Reach = "partial" if prs else "quiet"
        if not team:
            reach = "elsewhere" if module.id in self._load.modules else "nobody"
        elif round(projection.retained, DIGITS) >= rules.fragile_below:
            reach = "full"
        return PlannedModule(
            module=module.id,
            without=forecast.exposure.without,
            before=forecast.exposure.retained,
            after=projection.retained,
            reach=reach,
            pace=module.recent * 7 / rules.pace_days,
            needed=forecast.needed(team or [_NEWCOMER]),
            aim_on=forecast.aim_on(projection) if reach == "partial" else None,
            lone=projection.lone,
            other_plan=self._load.modules.get(module.id),
        )
