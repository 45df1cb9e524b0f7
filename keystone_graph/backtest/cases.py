"""Finds the cases of a cut, and whom the simple rules name for each."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from keystone_graph.analysis.ranking.activity import Activity, read_activity, read_people, read_ties
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.backtest.cuts import LEFT_BELOW, STEP, Cut, Replay, Work, credits_of
from keystone_graph.backtest.handover import HandoverCase, handover_cases
from keystone_graph.backtest.losses import LossCase, loss_cases
from keystone_graph.backtest.past_repo import PastChange
from keystone_graph.backtest.stalls import StallCase, stall_cases
from keystone_graph.base.collector import gc_paused
from keystone_graph.base.settings import DAY, Rules
from keystone_graph.memory.org import Org

NAMED = 3
MIN_CHANGES = 12
HOLDER_SHARE = 0.25
MIN_LATER_WORK = 3.0
SHORT_HALF_LIFE = 90 * DAY


@dataclass
class Case:
    """People and the module are positions, as in the trial's activity."""

    module: int
    holder: int
    left: bool
    later: Work  # what everyone but the holder went on to do in the module
    named: dict[str, list[int]]  # by each method but Keystone's


@dataclass
class Trial:
    """One cut: all that the ranking may see, and the cases on which it is judged."""

    activity: Activity
    cases: list[Case]
    stalls: list[StallCase] = field(default_factory=list)
    handovers: list[HandoverCase] = field(default_factory=list)
    losses: list[LossCase] = field(default_factory=list)


def trials(replay: Replay, like: Org) -> Iterator[Trial]:
    """One for each cut, oldest first. `like` lends its database and its settings."""
    cuts = replay.cuts()
    while True:
        with gc_paused():
            cut = next(cuts, None)
            if cut is None:
                return
            trial = _trial(cut, like, replay.settings.rules)
        yield trial


def _trial(cut: Cut, like: Org, rules: Rules) -> Trial:
    past = cut.past
    with past.asked(like) as snapshot:
        activity, lost = _activity(snapshot, past.name), loss_cases(cut, snapshot)
    changes = defaultdict(list)
    lately: Work = defaultdict(float)
    for change in past.changes:
        for touch in change.touches:
            changes[touch.module].append((change, touch.credit))
        if change.at > past.as_of - STEP:
            for person, weight in credits_of(change, rules):
                lately[person] += weight

    cases = []
    for module, done in sorted(cut.later.items()):
        shares = _shares(activity, module)
        if len(changes[module]) < MIN_CHANGES or max(shares.values(), default=0) < HOLDER_SHARE:
            continue
        holder = max(sorted(shares), key=shares.__getitem__)
        later = {person: work for person, work in done.items() if person != holder}
        if sum(later.values()) < MIN_LATER_WORK:
            continue
        others = sorted(activity.people.keys() - {holder})
        scores = {
            "next_largest": shares,
            "recent_holders": _recent_knowledge(changes[module], past.as_of, rules),
            "busiest": {},
            "fixed_weight": _fixed_weight(activity, module, holder, changes[module]),
            "random": _lots(others, f"{past.as_of} {activity.modules[module].id}"),
            "hindsight": later,
        }
        # A rule that finds too few people goes on with the busiest, so that each names three.
        busiest = sorted(others, key=lambda person: -lately[person])
        named = {
            method: sorted(busiest, key=lambda person: -score.get(person, 0))[:NAMED]
            for method, score in scores.items()
        }
        left = cut.later_overall.get(holder, 0) <= LEFT_BELOW * lately[holder]
        cases.append(Case(module, holder, left, later, named))
    return Trial(
        activity, cases, stall_cases(cut, activity, rules), handover_cases(cut, rules), lost
    )


def _activity(snapshot: Snapshot, repo: str) -> Activity:
    """As a question reads it."""
    graph, build = snapshot.facts, snapshot.build
    activity = read_activity(graph, build, repo, read_people(graph, build))
    positions = {module.id: at for at, module in activity.modules.items()}
    read_ties(graph, build, {one.id: one for one in activity.modules.values()}, positions)
    return activity


def _shares(activity: Activity, module: int) -> Work:
    held = activity.modules[module]
    return {person: score / held.total for person, score in held.known.items()}


def _lots(people: Iterable[int], seed: str) -> Work:
    draw = random.Random(seed).random
    return {person: draw() for person in people}


def _recent_knowledge(
    changes: Iterable[tuple[PastChange, float]], as_of: int, rules: Rules
) -> Work:
    knowledge: Work = defaultdict(float)
    for change, share in changes:
        part = share * 0.5 ** ((as_of - change.at) / SHORT_HALF_LIFE)
        for person, weight in credits_of(change, rules):
            knowledge[person] += weight * part
    return knowledge


def _fixed_weight(
    activity: Activity, module: int, holder: int, changes: Sequence[tuple[PastChange, float]]
) -> Work:
    """The obvious graph score: share, reviews of the holder, and what changes with the module."""
    reviews = Counter(
        person for change, _ in changes if holder in change.authors for person in change.reviewers
    )
    nearby: Work = defaultdict(float)
    for near, weight in activity.modules[module].near.items():
        for person, share in _shares(activity, near).items():
            nearby[person] += weight * share
    nearby.pop(holder, None)
    shares, most = _shares(activity, module), max(nearby.values(), default=0) or 1
    return {
        person: shares.get(person, 0)
        + 0.5 * min(1, reviews[person] / 10)
        + 0.25 * nearby[person] / most
        for person in activity.people
    }
