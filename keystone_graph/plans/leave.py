"""Cover while someone is away, and what to hand back to them afterwards."""

from collections import Counter, defaultdict
from datetime import date

from keystone_graph.analysis.departures import losses, to_hand_over
from keystone_graph.analysis.knowledge import evidence_of, named
from keystone_graph.analysis.ranking.candidates import Candidate, candidates_for
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.dates import start_of
from keystone_graph.base.results import Evidence, Model, Named
from keystone_graph.plans.pairing_progress import MERGED_SINCE

LISTED = 8
CITED = 3


class CoverWhileAway(Model):
    module: str
    share: float
    """What the one who is away holds."""
    cover: Candidate | None


class HandBack(Model):
    module: str
    changes: int
    by: list[Named]
    read_first: list[Evidence]


def cover_for(
    snapshot: Snapshot, person: str, start: date, end: date | None
) -> list[CoverWhileAway]:
    """For where they would be missed; by someone who is not away at the same time."""
    lost = to_hand_over(losses(snapshot, [person]))[:LISTED]
    also_away = [
        other
        for other, one in snapshot.all_absences.items()
        if (one.start or start) <= (end or date.max) and start <= (one.day or date.max)
    ]
    found = candidates_for(snapshot, [loss.module.id for loss in lost], [person, *also_away], 1)
    return [
        CoverWhileAway(
            module=loss.module.id,
            share=loss.share,
            cover=next((one for one in found[loss.module.id] if one.placed), None),
        )
        for loss in lost
    ]


def hand_back(snapshot: Snapshot, person: str, since: date) -> list[HandBack]:
    """What others changed meanwhile in the modules of which they hold a real part."""
    modules = [loss.module.id for loss in losses(snapshot, [person])]
    by_module = defaultdict(list)
    for row in snapshot.facts.read(MERGED_SINCE, modules=modules, since=start_of(since)):
        if all(who != person for who, _, _ in row["people"]):
            by_module[row["module"]].append(row)
    found = []
    for module in [module for module in modules if module in by_module][:LISTED]:
        rows = sorted(by_module[module], key=lambda row: (-row["share"], row["id"]))
        authors = Counter(who for row in rows for who, _, wrote in row["people"] if wrote)
        found.append(
            HandBack(
                module=module,
                changes=len(rows),
                by=[named(snapshot, who) for who, _ in authors.most_common(CITED)],
                read_first=[evidence_of(row) for row in rows[:CITED]],
            )
        )
    return found
