"""How the modules of a handover have fared since its date: what stalled, and who stepped in."""

from collections import Counter
from dataclasses import dataclass
from datetime import date

from keystone_graph.analysis.knowledge import named
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.dates import day_of, end_of
from keystone_graph.base.results import Named
from keystone_graph.memory.plans import Plan
from keystone_graph.plans.pairing_progress import MERGED_SINCE
from keystone_graph.plans.task_progress import modules_of_cover

STALLED_BELOW = 1 / 3  # of its earlier pace
FEWEST_EXPECTED = 2  # PRs; with fewer, silence is no sign


@dataclass(frozen=True)
class Outcome:
    module: str
    expected: int  # PRs, at the pace that it had when the plan was made
    merged: int  # by those who stayed
    writers: list[tuple[Named, int]]
    successors: list[Named]

    @property
    def has_stalled(self) -> bool:
        return self.expected >= FEWEST_EXPECTED and self.merged < STALLED_BELOW * self.expected


def read_until(snapshot: Snapshot) -> date:
    """Not the day of the last change, since a silence after it is what is looked for."""
    return snapshot.build.pinned or day_of(min(repo.read_at for repo in snapshot.build.repos))


def aftermath(snapshot: Snapshot, plan: Plan) -> list[Outcome]:
    """Only the time that the last sync has seen counts."""
    since = end_of(plan.last_day or plan.due)
    weeks = max(0, (read_until(snapshot) - (plan.last_day or plan.due)).days) / 7
    leavers, found = set(plan.leavers), []
    for cover in plan.covers:
        modules = [
            one.id for one in modules_of_cover(snapshot, plan, cover) if one.mark != "retired"
        ]
        rows = snapshot.facts.read(MERGED_SINCE, modules=modules, since=since)
        authors = {
            row["id"]: sorted({who for who, _, wrote in row["people"] if wrote} - leavers)
            for row in rows
        }
        writers = Counter(who for people in authors.values() for who in people)
        if modules:
            found.append(
                Outcome(
                    modules[0] if len(modules) == 1 else cover.module,
                    round(cover.pace * weeks),
                    sum(map(bool, authors.values())),
                    [(named(snapshot, who), prs) for who, prs in writers.most_common()],
                    [named(snapshot, one.successor) for one in plan.takeovers_in(cover.module)],
                )
            )
    return found
