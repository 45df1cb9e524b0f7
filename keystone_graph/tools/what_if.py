"""If these people leave, what breaks, and who steps in?"""

from datetime import date
from typing import Annotated

from pydantic import Field

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.departures import (
    losses,
    to_hand_over,
    unjudged_holdings,
    without_history,
)
from keystone_graph.analysis.dependencies import dependent_counts
from keystone_graph.analysis.knowledge import agent_work, holdings, named
from keystone_graph.analysis.loss import NAMED_FILES, descriptions
from keystone_graph.analysis.on_call import OnCall, OnCallRead, Rotas
from keystone_graph.analysis.ranking.candidates import Candidate, candidates_for
from keystone_graph.analysis.risk import Status, can_judge, is_watched
from keystone_graph.analysis.ties import Tie, ties_of
from keystone_graph.base.dates import day_of
from keystone_graph.base.results import AgentWork, Data, Holding, Model, ModuleMark, Named, Nothing
from keystone_graph.tools.catalog.declaration import (
    Args,
    Job,
    People,
    RepoFilter,
    Slot,
    tool,
)

SUCCESSORS_EACH = 3
MODULES_OF_AN_AREA = 20


class WhatIfArgs(Args):
    people: People
    repo: RepoFilter = None


class ModuleLoss(Model):
    module: str
    about: str | None
    """What its README, manifest or package comment says that it is."""
    supporting: bool
    """CI, scripts, examples, fakes or migrations."""
    loss: float
    """The work that will be needed in their files, in changes."""
    files: list[str]
    """The first few of theirs, the most needed first. Failing that, those they had a part in."""
    file_count: int
    """How many are theirs."""
    judged: bool
    """False if it has too little history for its status to be a verdict."""
    status: Status
    retained: float
    status_before: Status
    retained_before: float
    recent_changes: int
    """Changes within the pace window, 180 days by default."""
    dependents: int
    """Code modules that import it."""
    dormant: bool
    agents: AgentWork | None
    mark: ModuleMark
    leavers: list[Holding]
    also_leaving: list[Holding]
    """For a planner in private: others who are marked as leaving, and so are not counted on."""
    successors: list[Candidate]


class LoneHolder(Model):
    module: str
    retained: float
    holder: Named


class WhatIf(Data):
    people: list[Named]
    inactive_since: date | None
    """Set if all of them are inactive already, so that this is what did break."""
    total_loss: float
    """In product code. It settles which of two departures would cost more."""
    losses: list[ModuleLoss]
    """Where they will be missed, whether or not it breaks: the largest first."""
    modules: list[ModuleLoss]
    """Those that end orphaned or fragile."""
    one_holder_left: list[LoneHolder]
    held: int
    """Modules of which they hold enough to matter, whether or not those break."""
    can_judge: bool
    """False if no module has enough history, so that an empty list is no all-clear."""
    unjudged: list[str]
    """Modules that are mostly theirs, but have too little history for a verdict."""
    without_history: list[str]
    """Code that no counted change has touched, so that anyone might be the one who knows it."""
    ties: list[Tie]
    """What hangs on their accounts."""
    on_call: list[OnCall]
    on_call_read: OnCallRead | None
    """None where PagerDuty is not read, so that an empty list says nothing."""


@tool("whatif {people} [in {repo}]", job=Job.RISK)
def what_if_leaves(context: Context, args: WhatIfArgs) -> WhatIf:
    """What breaks if one person leaves, or several together, and who could step in."""
    snapshot, people = context.snapshot, context.people(args.people)
    leavers, scope = [person.id for person in people], context.scope(args.repo)
    lost = losses(snapshot, leavers, scope)
    listed = [loss for loss in lost if loss.shows]
    ids = [loss.module.id for loss in listed]
    held = iter(holdings(snapshot, [row for loss in listed for row in loss.rows]))
    successors = candidates_for(snapshot, ids, leavers, SUCCESSORS_EACH)
    dependents, about = dependent_counts(snapshot, ids), descriptions(snapshot, ids)
    rows = [
        ModuleLoss(
            module=loss.module.id,
            about=about.get(loss.module.id),
            supporting=loss.module.supporting,
            loss=loss.work,
            files=(loss.stake.files or loss.stake.shared)[:NAMED_FILES],
            file_count=len(loss.stake.files),
            judged=is_watched(loss.module, snapshot.rules),
            status=loss.after.status,
            retained=loss.after.retained,
            status_before=loss.before.status,
            retained_before=loss.before.retained,
            recent_changes=loss.module.recent,
            dependents=dependents[loss.module.id],
            dormant=loss.module.dormant,
            agents=agent_work(snapshot, [loss.module]),
            mark=loss.module.mark,
            also_leaving=holdings(snapshot, loss.also_leaving),
            leavers=[next(held) for _ in loss.rows],
            successors=successors[loss.module.id],
        )
        for loss in listed
    ]
    rotas = Rotas(snapshot, context.workplace)
    anyone_active = any(person.active for person in people)
    return WhatIf(
        people=[named(snapshot, person) for person in leavers],
        inactive_since=None if anyone_active else day_of(max(person.last for person in people)),
        total_loss=sum(loss.work for loss in lost if not loss.module.follows_product),
        losses=rows,
        modules=[row for row, loss in zip(rows, listed, strict=True) if loss.breaks],
        one_holder_left=[
            LoneHolder(
                module=loss.module.id,
                retained=loss.after.retained,
                holder=named(snapshot, loss.after.holders[0][0]),
            )
            for loss in lost
            if loss.is_held and loss.after.status == "single"
        ],
        held=sum(loss.is_held for loss in lost),
        unjudged=unjudged_holdings(snapshot, leavers, scope),
        without_history=without_history(snapshot, leavers, scope),
        can_judge=can_judge(context.modules_in(scope), snapshot.rules),
        ties=ties_of(snapshot, leavers, scope),
        on_call=rotas.duties(leavers),
        on_call_read=rotas.state,
    )


class SuccessorsArgs(Args):
    people: People
    module: Annotated[str | None, Slot.MODULE] = None
    """Only this module. By default, where they would be missed, or else what they hold most of."""
    repo: RepoFilter = None
    each: int = Field(SUCCESSORS_EACH, ge=1, le=10)
    """How many to name for each module."""


class Successors(Data):
    people: list[Named]
    modules: list[str]
    candidates: list[Candidate]
    """Module by module, the best placed first."""


@tool("successors {people} [{module}] [in {repo}]", job=Job.RISK)
def successors(context: Context, args: SuccessorsArgs) -> Successors | Nothing:
    """Who could take over from someone, module by module, with the reasons."""
    snapshot = context.snapshot
    people = [named(snapshot, person.id) for person in context.people(args.people)]
    leavers = [person.person for person in people]
    if args.module:
        inside = sorted(context.area(args.module).modules, key=lambda module: module.order)
        modules = [module.id for module in inside[:MODULES_OF_AN_AREA]]
    else:
        lost = losses(snapshot, leavers, context.scope(args.repo))
        modules = [loss.module.id for loss in to_hand_over(lost) or lost]
    if not modules:
        return Nothing(
            reason=f"No module depends on {' and '.join(one.name for one in people)}: they hold "
            f"under {snapshot.rules.leaver_share:.0%} of each. Name a module to see who knows it."
        )
    found = candidates_for(snapshot, modules, leavers, args.each)
    candidates = [candidate for module in modules for candidate in found[module]]
    return Successors(people=people, modules=modules, candidates=candidates)
