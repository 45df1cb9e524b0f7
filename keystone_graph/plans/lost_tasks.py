"""The forecast for a module that lost one of its two tasks when a successor was erased."""

from collections import defaultdict
from collections.abc import Sequence

from keystone_graph.analysis.risk import DIGITS
from keystone_graph.base.settings import Rules
from keystone_graph.memory.plans import Plan, PlannedModule
from keystone_graph.plans.review.forecast import DraftTask, TaskSize, is_lone, planned_prs


def covers_today(plan: Plan, rules: Rules) -> list[PlannedModule]:
    covers = {cover.module: cover for cover in plan.covers}
    for lost in plan.lost_tasks:
        cover, left = covers.get(lost.module), plan.takeovers_in(lost.module)
        # A swap since then has made a forecast of its own.
        if cover and (lost.write or lost.review) and len(left) == 1 and lost.after == cover.after:
            size = DraftTask("(erased)", left[0].mentor, lost.write, lost.review)
            covers[lost.module] = without_task(cover, left[0], size, rules)
    return list(covers.values())


def without_task(
    cover: PlannedModule, left: TaskSize, lost: TaskSize, rules: Rules
) -> PlannedModule:
    """The first forecast gives what one PR is worth, so this one rests on the same history."""

    def gains(tasks: Sequence[TaskSize]) -> tuple[float, float, float]:
        """In PRs: everyone's, that of those who stay, and the remaining successor's."""
        gained: dict[str | None, float] = defaultdict(float)
        for batch in planned_prs(tasks, bool(left.review or lost.review)):
            gained[batch.author] += batch.prs
            for person in batch.reviewers:
                gained[person] += batch.prs * rules.review_weight
        staying = sum(gain for who, gain in gained.items() if who and who not in cover.without)
        return sum(gained.values()), staying, gained[left.successor]

    everyone, staying, _ = gains([left, lost])
    if cover.after == cover.before or staying == cover.after * everyone:
        return cover
    worth = (cover.after - cover.before) / (staying - cover.after * everyone)
    everyone, staying, own = gains([left])
    whole = 1 + worth * everyone
    after = (cover.before + worth * staying) / whole
    share = worth * own / whole
    return cover.model_copy(
        update={
            "after": after,
            "reach": "full" if round(after, DIGITS) >= rules.fragile_below else "partial",
            "lone": share > after - share and is_lone(after, [share, after - share], rules),
            "needed": None,
            "aim_on": None,
        }
    )
