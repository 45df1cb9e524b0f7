"""Picks, for open PRs, the second reviewer who would learn what most needs spreading."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from keystone_graph.analysis.knowledge import named
from keystone_graph.analysis.ranking.candidates import Candidate, candidates_for
from keystone_graph.analysis.risk import BROKEN, Retentions, is_watched
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.results import Model, Named
from keystone_graph.base.text import count
from keystone_graph.db.database import Row
from keystone_graph.db.query import Query
from keystone_graph.plans.assignment import assign
from keystone_graph.plans.task_progress import SharedPlan

MOST_EACH = 3
CANDIDATES_EACH = 4
MOST_PULLS = 100

_WORTH, _UNPLANNED, _EACH_RANK, _EACH_REVIEW, _SMALL_PART = 10_000, 1000, 100, 150, 200

OPEN_PULLS = Query(
    "open_pulls",
    "The open PRs, newest first, with the modules that they touch.",
    """
    MATCH (pr:OpenPR) OPTIONAL MATCH (pr)-[t:WOULD_TOUCH]->(m:Module)
    WITH pr, collect(CASE WHEN m IS NOT NULL THEN [m.id, t.share] END) AS touches
    RETURN pr.id AS id, pr.number AS number, pr.title AS title, pr.url AS url, pr.draft AS draft,
           pr.author AS author, pr.requested + pr.reviewed AS asked, touches
    ORDER BY pr.at DESC, pr.id
    """,
)


class Suggestion(Model):
    pr: str
    title: str
    url: str | None
    module: str
    reviewer: Named
    task: str | None
    """The task that the review would count towards."""
    reason: str


@dataclass(frozen=True)
class Learner:
    person: str
    cost: int
    task: str | None
    reason: str
    public_reason: str  # with no share in it


@dataclass(frozen=True)
class Picks:
    suggestions: list[Suggestion]
    relevant: int  # PRs to a planned or thinly held module
    served: int  # those that such a person writes or reviews already


def open_pulls(snapshot: Snapshot) -> list[Row]:
    return snapshot.facts.read(OPEN_PULLS)


def learners_for(
    snapshot: Snapshot, modules: Collection[str], plans: Sequence[SharedPlan], *, anywhere: bool
) -> dict[str, list[Learner]]:
    """Who would best learn each module: a plan's successors, or else those placed to take it on."""
    planned = {
        module: own for module, own in _planned(snapshot, plans).items() if module in modules
    }
    return planned | _unplanned(snapshot, set(modules) - planned.keys(), anywhere)


def nearest_members(snapshot: Snapshot, module: str, apart: Collection[str]) -> list[Learner]:
    """For code that nobody knows, a second reader helps even if they are not placed."""
    nearest = candidates_for(snapshot, [module], apart, CANDIDATES_EACH)[module]
    return [
        Learner(one.person, _UNPLANNED + _EACH_RANK * rank, None, one.reason, _tie(one))
        for rank, one in enumerate(nearest)
        if one.standing == "member"
    ]


def pick_reviewers(
    snapshot: Snapshot, pulls: Sequence[Row], plans: Sequence[SharedPlan], *, anywhere: bool = False
) -> Picks:
    """`anywhere` looks in healthy modules too, for someone who asks about one PR."""
    touched = {module for pull in pulls for module, _ in pull["touches"]}
    learners = learners_for(snapshot, touched, plans, anywhere=anywhere)
    planned = {module for module, own in learners.items() if any(one.task for one in own)}
    relevant = [pull for pull in pulls if any(module in learners for module, _ in pull["touches"])]
    options: dict[tuple[str, str], tuple[int, str, Learner]] = {}
    wanting = [pull for pull in relevant if not _is_served(pull, learners, planned)]
    for pull in wanting[:MOST_PULLS]:
        for module, share in pull["touches"]:
            for one in learners.get(module, ()):
                cost, key = one.cost + round(_SMALL_PART * (1 - share)), (pull["id"], one.person)
                taken = one.person == pull["author"] or one.person in pull["asked"]
                if not taken and (key not in options or cost < options[key][0]):
                    options[key] = cost, module, one

    waiting = Counter(person for pull in open_pulls(snapshot) for person in set(pull["asked"]))
    chosen = assign(
        {pr: [_WORTH] for pr, _ in options},
        {key: cost for key, (cost, _, _) in options.items()},
        {
            person: [_EACH_REVIEW * (min(waiting[person], 5) + more) for more in range(MOST_EACH)]
            for _, person in options
        },
    )
    by_id = {pull["id"]: pull for pull in wanting}
    suggestions = [
        Suggestion(
            pr=pr,
            title=by_id[pr]["title"],
            url=by_id[pr]["url"],
            module=module,
            reviewer=named(snapshot, person),
            task=learner.task,
            reason=learner.reason,
        )
        for pr, person in chosen
        for _, module, learner in [options[pr, person]]
    ]
    suggestions.sort(key=lambda one: one.task is None)
    return Picks(suggestions, len(relevant), len(relevant) - len(wanting))


def _is_served(pull: Row, learners: dict[str, list[Learner]], planned: Collection[str]) -> bool:
    """In a planned module a successor must be on it; elsewhere, one who is learning reviews it."""
    modules = [module for module, _ in pull["touches"]]
    wanted = [module for module in modules if module in planned] or modules
    people = {one.person for module in wanted for one in learners.get(module, ())}
    alone = wanted[0] in planned and people == {pull["author"]}
    return alone or not people.isdisjoint(pull["asked"])


def _planned(snapshot: Snapshot, plans: Sequence[SharedPlan]) -> dict[str, list[Learner]]:
    """The further behind, the sooner."""
    learners = defaultdict(list)
    for pairing in (pairing for plan in plans for pairing in plan.pairings if pairing.is_open):
        person = pairing.successor.person
        if (
            person in snapshot.directory.people
            and snapshot.is_active(person)
            and person not in snapshot.absences
        ):
            cost = round(_EACH_RANK * pairing.progress)
            learner = Learner(person, cost, pairing.task, "is learning it", "is learning it")
            for module in pairing.modules:
                learners[module].append(learner)
    return dict(learners)


def _unplanned(
    snapshot: Snapshot, modules: Collection[str], anywhere: bool
) -> dict[str, list[Learner]]:
    retentions, main_holders = Retentions(snapshot), {}
    for module in (snapshot.directory.modules[module] for module in sorted(modules)):
        retention = retentions.today(module)
        if anywhere or (is_watched(module, snapshot.rules) and retention.status != "healthy"):
            # Where most of what was known has gone, the largest holder has much to learn too.
            held = retention.status not in BROKEN
            main_holders[module.id] = [person for person, _ in retention.holders[:1] if held]
    found = candidates_for(snapshot, list(main_holders), (), CANDIDATES_EACH)
    return {
        module: [
            Learner(one.person, _UNPLANNED + _EACH_RANK * rank, None, one.reason, _tie(one))
            for rank, one in enumerate(candidates)
            if one.placed and one.person not in main_holders[module]
        ]
        for module, candidates in found.items()
    }


def _tie(one: Candidate) -> str:
    if one.minor or not one.share:
        return "works on code close to it" if one.placed else "is active in this repository"
    done = (("written", one.authored), ("reviewed", one.reviewed))
    parts = [f"{verb} {count(number, 'change')}" for verb, number in done if number]
    return f"has {' and '.join(parts)} here"
