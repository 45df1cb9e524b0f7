"""The few risks to mend first: what to do, who learns, what it costs and what it gains."""

from collections.abc import Sequence
from datetime import timedelta

from keystone_graph.analysis.dependencies import dependent_counts
from keystone_graph.analysis.directory import Module
from keystone_graph.analysis.knowledge import named
from keystone_graph.analysis.ranking.candidates import candidates_for
from keystone_graph.analysis.risk import Retention, Retentions, Status
from keystone_graph.analysis.risk_scan import judge_modules
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.dates import start_of
from keystone_graph.base.results import Model, Named
from keystone_graph.base.text import count
from keystone_graph.memory.review_log import ModuleAtRisk, ReviewRequest
from keystone_graph.plans.review.forecast import MOST_PRS, Forecast, counts_reviews

MOST_FIXES = 3
CANDIDATES_EACH = 6


class Fix(Model):
    module: str
    status: Status
    critical: bool
    files: int
    recent_changes: int
    dependents: int
    action: str
    who: Named | None
    """Who would learn it. The holder is never named."""
    prs: int
    cost: str
    before: float
    """What is retained, not counting a main holder."""
    after: float
    gain: str


def fix_first(snapshot: Snapshot, modules: Sequence[Module]) -> list[Fix]:
    """In the order of `risk`, each with another learner where there is one."""
    retentions = Retentions(snapshot)
    judged = judge_modules(snapshot, retentions, retentions.unaccepted(modules))
    risky = [(one.module, one.today) for one in judged if one.today.status != "healthy"]
    ids = [module.id for module, _ in risky[:MOST_FIXES]]
    candidates = candidates_for(snapshot, ids, (), CANDIDATES_EACH)
    dependents = dependent_counts(snapshot, ids)
    fixes: list[Fix] = []
    for module, today in risky[:MOST_FIXES]:
        exposure = _exposure(module, today)
        placed = [
            one.person
            for one in candidates[module.id]
            if one.placed and one.person not in exposure.without
        ]
        taken = {fix.who.person for fix in fixes if fix.who}
        learner = min(placed, key=taken.__contains__, default=None)
        fixes.append(_fix(snapshot, module, today, learner, dependents[module.id]))
    return fixes


def _exposure(module: Module, today: Retention) -> ModuleAtRisk:
    main = dict(today.holders[:1] if today.status == "single" else ())
    return ModuleAtRisk(
        module=module.id,
        without=[*main],
        mentor=next(iter(main), None),
        retained=max(0.0, today.retained - sum(main.values())),
        holders=dict(today.holders[len(main) :]),
        reading=[],
    )


def _fix(
    snapshot: Snapshot, module: Module, today: Retention, learner: str | None, dependents: int
) -> Fix:
    rules, start, exposure = snapshot.rules, snapshot.as_of, _exposure(module, today)
    days, team = rules.horizon_days, [learner or "?"]
    request = ReviewRequest(
        author="", leavers=[], start=start, began=start_of(start), due=start + timedelta(days)
    )
    reviews = counts_reviews(snapshot, module)
    forecast = Forecast(module, exposure, request, rules, snapshot.build.as_of, reviews)
    expected = module.recent * days // rules.pace_days
    prs = min(forecast.needed(team) or MOST_PRS, expected)
    before, after = exposure.retained, forecast.projection(team, prs).retained
    who = named(snapshot, learner) if learner else None
    name = who.name if who else "a learner"
    if prs:
        guide = ", paired with its main holder" if exposure.mentor else ""
        action = f"Route its next changes to {name}{guide}."
        part = "all" if prs == expected else f"{prs / expected:.0%}"
        cost = f"{count(prs, 'PR')} to write or review: {part} of its usual work for {days} days"
        held = "What is kept without its main holder" if exposure.mentor else "What is retained"
        gain = f"{held} rises from {before:.0%} to {after:.0%}"
    else:
        how = "get a walkthrough from its main holder" if exposure.mentor else "read it through"
        action = f"It hardly changes, so have {name} {how} and write it up, or retire it."
        cost = f"A walkthrough of {count(module.files, 'file')}, and no PRs"
        gain = "Someone who can step in, though the figures only move with PRs"
    return Fix(
        module=module.id,
        status=today.status,
        critical=module.is_critical,
        files=module.files,
        recent_changes=module.recent,
        dependents=dependents,
        action=action + ("" if who else " Nobody works near it, so one has to be chosen."),
        who=who,
        prs=prs,
        cost=cost,
        before=before,
        after=after,
        gain=gain,
    )
