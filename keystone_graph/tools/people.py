"""The people: a list, what one of them knows, and a path for someone who is new."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from typing import Annotated, Literal, get_args

from pydantic import Field

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.departures import losses, to_hand_over
from keystone_graph.analysis.directory import Module, Person
from keystone_graph.analysis.knowledge import holdings, knowers, known_by, named
from keystone_graph.analysis.ranking.candidates import Candidate, candidates_for, modules_placed_for
from keystone_graph.analysis.risk import Retentions
from keystone_graph.analysis.scope import EVERYWHERE
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.dates import day_of
from keystone_graph.base.errors import Refused
from keystone_graph.base.results import Data, Evidence, Holding, Model, Named, Nothing, Standing
from keystone_graph.base.text import fold
from keystone_graph.db.database import Row
from keystone_graph.memory.availability import State
from keystone_graph.plans.handover.brief import reading_lists
from keystone_graph.plans.handover.written import DocumentLink, gather
from keystone_graph.plans.workload import Workload, workload
from keystone_graph.tools.catalog.declaration import (
    Args,
    Job,
    Limit,
    RepoFilter,
    Slot,
    Use,
    tool,
)

KNOWS_SHARE = 0.05
MOST_MODULES = 50
TO_LEARN = 3
WORTH_LEARNING = {"orphaned": 4, "fragile": 2, "single": 1, "healthy": 0.25}
PATH_MODULES = 5
LOOKED_AT = 40  # modules, for what someone could learn


class PeopleArgs(Args):
    repo: RepoFilter = None
    without: Annotated[list[str], Slot.PEOPLE] = Field(default_factory=list, max_length=20)
    """List only those who would step in if these people left, the most loaded first."""
    standing: Standing | None = None
    sort: Literal["name", "modules", "tasks"] = "name"
    """By how many modules they are the main holder of, or by their open pairings."""
    limit: Limit = 100


class Out(Model):
    state: State
    start: date | None
    day: date | None
    """The last day at work, or the last day away."""


class ListedPerson(Named):
    standing: Standing
    marked: bool
    """False if the standing comes from history alone."""
    teams: list[str]
    last: date | None
    availability: Out | None
    """For planners in private, unless it is announced."""
    main_holder_of: int
    """Modules in which no active person holds more."""
    open_pairings: int | None
    """In adopted plans. For planners in private."""
    load: int | None
    """With leavers: those pairings, and the modules that they would take on beside them."""
    steps_in: list[Candidate]
    """The modules for which they are the first successor of those who leave."""


class PeopleList(Data):
    repo: str | None
    people: list[ListedPerson]
    """Those who are active or were marked: who is out first, then members."""
    total: int
    members: int
    without: list[Named]
    to_hand_over: int | None
    """Modules that would need a successor."""
    nobody_placed: list[str]
    """Those of them that nobody is placed to take."""
    most_each: int
    """A plan gives one person at most this many modules. More is an overload."""


@tool(
    "people [in {repo}]",
    "people without {without} [in {repo}]",
    use=Use.PRIVATE_READ,
    job=Job.PEOPLE,
)
def list_people(context: Context, args: PeopleArgs) -> PeopleList:
    """Who is here, with their standing, teams and load as successors. Planners see who is out."""
    snapshot, scope = context.snapshot, context.scope(args.repo)
    out = {
        person: absence
        for person, absence in snapshot.all_absences.items()
        if context.viewer.is_private_planner or person in snapshot.leaving
    }
    people = snapshot.directory.people
    found = [
        one for one in people.values() if one.active or one.is_marked or one.teams or one.id in out
    ]
    if scope.team:
        found = [people[member] for member in scope.team.members]
    elif scope.name:
        there = {
            row["person"]
            for row in knowers(snapshot, [one.id for one in context.modules_in(scope)])
        }
        found = [one for one in found if one.id in there]
    leavers = [person.id for person in context.people(args.without)]
    needed = [loss.module.id for loss in to_hand_over(losses(snapshot, leavers, scope))]
    best = candidates_for(snapshot, needed, leavers, 1)
    steps_in: dict[str, list[Candidate]] = {}
    for candidate in (one for module in needed for one in best[module] if one.placed):
        steps_in.setdefault(candidate.person, []).append(candidate)
    found = [people[person] for person in steps_in] if leavers else found
    found = [one for one in found if args.standing in (None, one.standing)]
    retentions = Retentions(snapshot)
    holders = (
        retentions.today(one).holders for one in retentions.watched(context.modules_in(scope))
    )
    main = Counter(held[0][0] for held in holders if held)
    busy = workload(snapshot) if context.viewer.is_private_planner else Workload(snapshot)
    tasks = busy.tasks if context.viewer.is_private_planner else None
    loads = Counter(
        {
            person: busy.tasks[person] + sum((person, it.module) not in busy.learning for it in own)
            for person, own in steps_in.items()
        }
    )
    weight = {"name": loads, "modules": main, "tasks": tasks or Counter()}[args.sort]
    order = get_args(Standing)
    found.sort(key=lambda one: (one.id not in out, order.index(one.standing), fold(one.name)))
    found.sort(key=lambda one: -weight[one.id])
    return PeopleList(
        repo=scope.name,
        people=[
            ListedPerson(
                **vars(named(snapshot, one.id)),
                standing=one.standing,
                marked=one.is_marked,
                teams=list(one.teams),
                last=day_of(one.last) if one.last else None,
                availability=Out(**vars(out[one.id])) if one.id in out else None,
                main_holder_of=main[one.id],
                open_pairings=None if tasks is None else tasks[one.id],
                load=loads[one.id] if leavers else None,
                steps_in=steps_in.get(one.id, []),
            )
            for one in found[: args.limit]
        ],
        total=len(found),
        members=sum(snapshot.is_member(one.id) for one in found),
        without=[named(snapshot, person) for person in leavers],
        to_hand_over=len(needed) if leavers else None,
        nobody_placed=[module for module in needed if not any(it.placed for it in best[module])],
        most_each=snapshot.rules.max_open_tasks,
    )


class PersonArgs(Args):
    person: Annotated[str, Slot.PERSON]
    """A name or a login; "me" is the asker."""


class KnownModule(Holding):
    shared_with: list[Named]
    """The other active people who hold a twentieth or more."""


class Profile(Data):
    person: Named
    standing: Standing
    teams: list[str]
    modules: list[KnownModule]
    """Those of which they hold a twentieth or more, by how much that matters."""
    total: int
    could_learn: list[Candidate]
    """Thinly held modules that they are placed to learn."""


@tool("person {person}", use=Use.PRIVATE_READ, job=Job.PEOPLE)
def person_profile(context: Context, args: PersonArgs) -> Profile:
    """What someone knows, who shares it, and what they could learn next. It rates nobody."""
    person = _self_or_for_planner(context, args.person)
    snapshot = context.snapshot
    modules, retentions = snapshot.directory.modules, Retentions(snapshot)
    rows = [
        row
        for row in known_by(snapshot, [person.id], KNOWS_SHARE)
        if row["live"] != 0 and modules[row["module"]].mark != "retired"
        if modules[row["module"]].kind not in ("root", "assets")
    ]

    def order(row: Row) -> tuple[bool, float, str]:
        module = modules[row["module"]]
        return module.follows_product, -(row["share"] ** 2) * module.weight, module.id

    rows.sort(key=order)
    known = [
        KnownModule(
            **vars(holding),
            shared_with=[
                named(snapshot, other)
                for other, share in retentions.today(modules[holding.module]).holders
                if other != person.id and share >= KNOWS_SHARE and other not in snapshot.leaving
            ],
        )
        for holding in holdings(snapshot, rows[:MOST_MODULES])
    ]
    held = {row["module"] for row in rows}
    thin = [one.id for one in _thinly_held(snapshot, modules.values()) if one.id not in held]
    return Profile(
        person=named(snapshot, person.id),
        standing=person.standing,
        teams=list(person.teams),
        modules=known,
        total=len(rows),
        could_learn=modules_placed_for(snapshot, person.id, thin[:LOOKED_AT])[:TO_LEARN],
    )


class OnboardArgs(PersonArgs):
    repo: RepoFilter = None


class PathStep(Model):
    module: str
    sit_with: Named | None
    reading: list[Evidence]
    documents: list[DocumentLink]
    progress: Holding | None
    """What they have done in it so far."""


class Onboarding(Data):
    person: Named
    repo: str | None
    modules: list[PathStep]
    """Where one more holder helps most."""


@tool("onboard {person} [in {repo}]", use=Use.PRIVATE_READ, job=Job.PEOPLE)
def onboarding_plan(context: Context, args: OnboardArgs) -> Onboarding | Nothing:
    """A path for a new hire or a mover: what to learn first, with whom, and what to read."""
    person = _self_or_for_planner(context, args.person)
    snapshot = context.snapshot
    scope = context.scope(args.repo or next(iter(person.teams), None))
    own = {row["module"]: row for row in known_by(snapshot, [person.id])}
    retentions = Retentions(snapshot)

    def need(module: Module) -> tuple[bool, bool, float, str]:
        """Without their own part, so that a module stays on the path as they learn it."""
        theirs = {person.id: own[module.id]["share"]} if module.id in own else {}
        wanted = WORTH_LEARNING[retentions.after(module, theirs).status]
        return *module.precedence, -wanted * module.weight, module.id

    watched = retentions.watched(context.modules_in(scope))
    if not watched and not args.repo:  # a team of newcomers has no code yet
        scope, watched = EVERYWHERE, retentions.watched(snapshot.directory.modules.values())
    new = (
        one
        for one in watched
        if own.get(one.id, {"share": 0})["share"] < snapshot.rules.fragile_below
    )
    path = sorted(new, key=need)[:PATH_MODULES]
    if not path:
        return Nothing(reason="No module there has enough history to make a path from.")
    teachers = {
        module.id: teacher
        for module in path
        for teacher, _ in retentions.today(module).holders[::-1]
        if teacher != person.id and snapshot.is_member(teacher) and teacher not in snapshot.leaving
    }
    reading = reading_lists(snapshot, [(teacher, module) for module, teacher in teachers.items()])
    done = {
        one.module: one
        for one in holdings(snapshot, [own[one.id] for one in path if one.id in own])
    }
    documents = gather(replace(context, viewer=context.viewer.sharing()), path).places
    steps = [
        PathStep(
            module=module.id,
            sit_with=named(snapshot, teachers[module.id]) if module.id in teachers else None,
            reading=reading.get(module.id, [])[:TO_LEARN],
            documents=documents[module.id][:TO_LEARN],
            progress=done.get(module.id),
        )
        for module in path
    ]
    return Onboarding(person=named(snapshot, person.id), repo=scope.name, modules=steps)


def _self_or_for_planner(context: Context, text: str) -> Person:
    person = context.person(text)
    if not context.viewer.may_act_for(person.id):
        raise Refused("You can ask that about yourself, as “me”. About others, only planners can.")
    return person


def _thinly_held(snapshot: Snapshot, modules: Iterable[Module]) -> list[Module]:
    retentions = Retentions(snapshot)
    thin = (one for one in retentions.watched(modules) if retentions.today(one).status != "healthy")
    return sorted(thin, key=lambda one: one.order)
