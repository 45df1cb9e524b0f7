"""The Planner turns the finding into tasks. It aims high until the Reviewer sends it back."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import count as numbers_from

from keystone_graph.analysis.ranking.candidates import Candidate, candidates_for
from keystone_graph.analysis.risk import DIGITS
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.text import count
from keystone_graph.memory.plans import Plan, PlannedModule, Reach, Task
from keystone_graph.memory.review_log import ReviewLog, ReviewRequest, Step
from keystone_graph.plans.assignment import assign
from keystone_graph.plans.review.forecast import MOST_PRS, Forecast, counts_reviews, target_of
from keystone_graph.plans.task_kinds import Pairing, Walkthrough
from keystone_graph.plans.workload import Workload

CANDIDATES_EACH = 10
WORTH_SHARING = 4  # PRs

# What the assignment weighs. Any module's first successor goes before any module's second.
FIRST_SUCCESSOR, SECOND_SUCCESSOR = 1_000_000, 10_000
WORST_FIT = 1000
WOULD_BE_LONE = 600
EACH_OPEN_TASK = 150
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
    shared = request.model_dump(exclude={"modules", "swap"})
    prs, people = sum(task.write for task in tasks), {task.successor for task in tasks}
    summary = (
        f"{'Revised to' if limits else 'Drafted'} {count(len(tasks), 'task')} for "
        f"{count(len(people), 'person', 'people')}, with {count(prs, 'PR')} to write."
    )
    if unstaffed := sum(cover.reach == "nobody" for cover in covers):
        summary += f" Found nobody with room for {count(unstaffed, 'module')}."
    log.add_draft(
        Step(role="Planner", summary=summary, hands_over="draft"),
        Plan(**shared, covers=covers, tasks=tasks, left_out=finding.left_out),
    )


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
        found = candidates_for(snapshot, self._free, request.leavers, CANDIDATES_EACH)
        self._candidates = {
            module: [one for one in found[module] if self._may_take(one)] for module in self._free
        }

    def draft(self) -> tuple[list[PlannedModule], list[Task]]:
        swap = self._request.swap
        teams = dict.fromkeys(self._free, swap.successors) if swap else self._teams()
        numbers = iter(swap.numbers) if swap else numbers_from(1)
        covers, tasks = [], []
        for module, forecast in self._forecasts.items():
            team = teams.get(module, [])
            prs = self._prs(module, team) if team else 0
            covers.append(self._cover(forecast, team, prs))
            reasons = {one.person: one.reason for one in self._candidates.get(module, [])}
            tasks += [
                Task(
                    **takeover._asdict(),
                    number=next(numbers),
                    kind=(Pairing if takeover.write or takeover.review else Walkthrough).name,
                    is_takeover=True,
                    module=module,
                    apart=self._snapshot.directory.apart_from(forecast.module),
                    target=target_of(takeover, forecast.weight, self._snapshot.rules),
                    start=self._request.start,
                    began=self._request.began,
                    due=self._request.due,
                    reading=forecast.exposure.reading,
                    reason=reasons.get(takeover.successor, "chosen by a planner"),
                    picked=bool(swap),
                )
                for takeover in (forecast.takeovers(team, prs) if team else ())
            ]
        return covers, tasks

    def _may_take(self, candidate: Candidate) -> bool:
        exposure = self._forecasts[candidate.module].exposure
        involved = candidate.person in (*exposure.without, exposure.mentor)
        return candidate.placed and not involved and self._load.room(candidate.person) > 0

    def _prs(self, module: str, team: Sequence[str]) -> int:
        forecast = self._forecasts[module]
        if not forecast.module.recent:
            return 0
        needed = forecast.needed(team)
        wanted = MOST_PRS if needed is None else max(needed, len(team))
        return min(wanted, self._limits.get(module, MOST_PRS))

    def _teams(self) -> dict[str, list[str]]:
        """Assigns again for as long as that leaves a successor alone as a main holder."""
        weights = {module: 1 / (1 + at / 2) for at, module in enumerate(self._free)}  # by loss
        alone = {module: self._prs(module, [_NEWCOMER]) for module in self._free}
        costs = {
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
            teams: dict[str, list[str]] = {}
            for module, person in assign(takeovers, costs, loads):
                teams.setdefault(module, []).append(person)
            lone = {
                module
                for module, team in teams.items()
                if alone[module] > 1
                and self._forecasts[module].projection(team, alone[module]).lone
            }
            if lone <= pairs:
                return teams
            pairs |= lone

    def _wants_two(self, module: str, prs: int) -> bool:
        """For over a PR a week; or short of the aim, as two gain more by reviewing each other."""
        forecast = self._forecasts[module]
        short = forecast.projection([_NEWCOMER], prs).retained < self._snapshot.rules.fragile_below
        return prs > max(1, self._request.days / 7) or (
            short and forecast.reviews_count and prs >= WORTH_SHARING
        )

    def _cost(self, candidate: Candidate, rank: int, weight: float, prs: int) -> int:
        best = self._candidates[candidate.module][0].fit
        misfit = 1 - min(1.0, max(0.0, candidate.fit / best)) if best > 0 else 0
        projection = self._forecasts[candidate.module].projection(
            [candidate.person, _NEWCOMER], prs
        )
        return round(WORST_FIT * misfit * (1 + weight) / 2) + rank + WOULD_BE_LONE * projection.lone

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
                for further in range(min(self._load.room(person), len(self._free)))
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
