"""The whole organisation at a glance: its size, its risks and its keystones."""

from collections.abc import Sequence

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.keystones import Keystone, rank_keystones
from keystone_graph.analysis.knowledge import holdings, known_pairs, named
from keystone_graph.analysis.loss import NAMED_FILES, stake_of
from keystone_graph.analysis.risk import can_judge, is_unjudged
from keystone_graph.analysis.risk_scan import Risk, RiskScan, StatusCounts, scan_risks
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.results import Data, Holding, Named
from keystone_graph.tools.catalog.declaration import Args, Job, Limit, RepoFilter, tool

MODULES_EACH = 3
MOST_PRESSING = 4
MATTERS = 0.2  # of the first; the overview leaves out whatever weighs less


class RiskScanArgs(Args):
    repo: RepoFilter = None
    limit: Limit = 40


@tool("risk [in {repo}]", job=Job.RISK)
def risk_scan(context: Context, args: RiskScanArgs) -> RiskScan:
    """The modules at risk today, with nobody leaving."""
    scope = context.scope(args.repo)
    return scan_risks(context.snapshot, context.modules_in(scope), scope.name, args.limit)


class HeldModule(Holding):
    files: list[str]
    """The first few of theirs, the most needed first."""


class KeystonePerson(Named):
    score: float
    """Their loss: the work that will be needed in their files, without supporting code."""
    orphaned: int
    fragile: int
    broken_already: int
    """How many of those are orphaned or fragile today."""
    modules: list[HeldModule]
    """Where the most would be lost, whether or not it breaks."""
    dormant: int
    """How many of the modules that break lie in dormant repositories."""


class Keystones(Data):
    repo: str | None
    people: list[KeystonePerson]
    total: int
    occasional: int
    """People on whom a module rests, but who are not listed until marked as members."""
    can_judge: bool
    """False if no module has enough history, so that an empty list is no all-clear."""
    unjudged: int
    """Code modules with too little history for a verdict."""


class KeystonesArgs(Args):
    repo: RepoFilter = None
    limit: Limit = 15


@tool("keystones [in {repo}]", job=Job.RISK)
def keystones(context: Context, args: KeystonesArgs) -> Keystones:
    """The active people whose leaving would cost the most.

    This shows how work is spread. It does not rate anyone.
    """
    snapshot, modules = context.snapshot, context.modules_in(context.scope(args.repo))
    everyone = rank_keystones(snapshot, modules)
    ranked = [
        one
        for one in everyone
        if snapshot.is_member(one.person)
        or (one.holds_most and not snapshot.directory.people[one.person].is_marked)
    ]
    listed = ranked[: args.limit]
    held = _held_modules(snapshot, listed)
    people = [
        KeystonePerson(
            **vars(named(snapshot, one.person)),
            score=one.loss,
            orphaned=sum(it.breaks_as == "orphaned" for it in one.held),
            fragile=sum(it.breaks_as == "fragile" for it in one.held),
            dormant=sum(it.module.dormant for it in one.held if it.breaks_as),
            broken_already=sum(it.was_broken for it in one.held if it.breaks_as),
            modules=held[one.person],
        )
        for one in listed
    ]
    return Keystones(
        repo=context.scope(args.repo).name,
        people=people,
        total=len(ranked),
        occasional=len(everyone) - len(ranked),
        can_judge=can_judge(modules, snapshot.rules),
        unjudged=sum(is_unjudged(module, snapshot.rules) for module in modules),
    )


def _held_modules(snapshot: Snapshot, people: Sequence[Keystone]) -> dict[str, list[HeldModule]]:
    pairs = [
        (person.person, it.module.id)
        for person in people
        for it in person.held[:MODULES_EACH]
        if it.breaks_as or it.work >= MATTERS * person.held[0].work
    ]
    known = {(it.person, it.module): it for it in holdings(snapshot, known_pairs(snapshot, pairs))}
    files = snapshot.module_files.of([module for _, module in pairs])
    held: dict[str, list[HeldModule]] = {person.person: [] for person in people}
    for person, module in pairs:
        theirs = stake_of(files[module], [person]).files[:NAMED_FILES]
        held[person].append(HeldModule(**vars(known[person, module]), files=theirs))
    return held


class Overview(Data):
    org: str
    repos: list[str]
    changes: int
    people: int
    active_people: int
    modules: int
    tally: StatusCounts
    risks: list[Risk]
    """The few that matter most."""
    keystones: list[KeystonePerson]
    unjudged: int
    """Code modules with too little history for a verdict."""
    dormant: list[str]
    """Repositories whose code has not changed for most of a year."""


@tool("overview", job=Job.RISK)
def overview(context: Context, args: Args) -> Overview:
    """The organisation at a glance: its size, its worst risks and its keystones."""
    snapshot, build = context.snapshot, context.snapshot.build
    scan = risk_scan(context, RiskScanArgs(limit=MOST_PRESSING))
    people = keystones(context, KeystonesArgs(limit=3)).people
    risks = [module for module in scan.modules if module.status != "healthy" or module.alone]
    risks = [risk for risk in risks if risk.mark == "critical" or not risk.supporting] or risks
    least = MATTERS * max((risk.urgency for risk in risks), default=0)
    return Overview(
        org=context.org.name,
        repos=[repo.name for repo in build.repos],
        changes=build.changes,
        people=build.people,
        active_people=sum(map(snapshot.is_active, snapshot.directory.people)),
        modules=build.modules,
        tally=scan.tally,
        risks=[risk for risk in risks if risk.mark == "critical" or risk.urgency >= least],
        keystones=[person for person in people if person.score >= MATTERS / 2 * people[0].score],
        unjudged=scan.unjudged,
        dormant=sorted({one.repo for one in snapshot.directory.modules.values() if one.dormant}),
    )
