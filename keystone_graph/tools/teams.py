"""Makes teams, shows what code each has, and what a move would do to it."""

import re
from collections import defaultdict
from typing import Annotated, Literal

from pydantic import Field

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.directory import Module, Team
from keystone_graph.analysis.knowledge import holdings, known_by, named
from keystone_graph.analysis.lookup import match_people
from keystone_graph.analysis.marks import person_of, team_key
from keystone_graph.analysis.risk import holds_enough
from keystone_graph.analysis.risk_scan import StatusCounts, scan_risks
from keystone_graph.analysis.scope import Scope, find_team, is_teams, match_team, scope_of
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.callers import Role
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.results import Data, Done, Holding, Model, Named, Nothing
from keystone_graph.base.text import count, fold, sanitize
from keystone_graph.ingest.teams import FOLLOWED, followed_members, membership_changes
from keystone_graph.memory.marks import Mark
from keystone_graph.tools.catalog.declaration import Args, Form, Job, People, Slot, Use, tool
from keystone_graph.tools.undo import change_marks

_TEAM_NAME = re.compile(r"[^\W_][\w .&+-]{0,59}")

TeamName = Annotated[str, Slot.TEAM]


class TeamsArgs(Args):
    team: Annotated[str | None, Slot.TEAM] = None
    """By default, all of them."""


class TeamSummary(Model):
    team: str
    follows: str | None
    """A Slack user group's id, or a forge's team."""
    members: list[Named]


class Teams(Data):
    teams: list[TeamSummary]


class TeamCode(TeamSummary, Data):
    modules: list[str]
    """What its members hold, or CODEOWNERS gives it; the most important first."""
    tally: StatusCounts
    held_not_owned: list[str]
    """Its members hold it, but CODEOWNERS gives it to others."""
    owned_not_held: list[str]
    """CODEOWNERS gives it to the team, but its members hold little of it."""


@tool("teams", "team {team}", job=Job.PEOPLE)
def list_teams(context: Context, args: TeamsArgs) -> Teams | TeamCode:
    """The teams; or one team's members and code, and where CODEOWNERS differs from that."""
    snapshot = context.snapshot
    if not args.team:
        teams = sorted(snapshot.directory.teams.items())
        return Teams(teams=[_summary(snapshot, team) for _, team in teams])
    team = find_team(snapshot, args.team)
    scope = scope_of(snapshot, team)
    modules = _code_of(context, scope)
    return TeamCode(
        **vars(_summary(snapshot, team)),
        modules=[module.id for module in modules],
        tally=scan_risks(snapshot, modules, team.name, 0).tally,
        held_not_owned=[
            module.id
            for module in modules
            if module.id not in scope.owned and any("/" in owner for owner in module.owners)
        ],
        owned_not_held=[module.id for module in modules if module.id not in scope.held],
    )


class EditTeamArgs(Args):
    team: TeamName
    action: Literal["add", "remove", "follow", "delete"]
    people: Annotated[list[str], Slot.PEOPLE] = Field(default_factory=list, max_length=50)
    group: str | None = None
    """To follow: a Slack user group, or a forge's team as owner/name."""


@tool(
    Form("team {team} add {people}", {"action": "add"}),
    Form("team {team} remove {people}", {"action": "remove"}),
    Form("team {team} follow {group}", {"action": "follow"}),
    Form("team {team} delete", {"action": "delete"}),
    use=Use.CHANGE,
    role=Role.PLANNER,
    job=Job.PEOPLE,
)
def edit_team(context: Context, args: EditTeamArgs) -> Done:
    """Makes a team or changes its members, by hand or by following a Slack group or a forge's."""
    directory = context.directory
    if args.action == "follow":
        return _follow(context, args.team, args.group or "")
    if args.action != "delete" and not args.people:
        raise KeystoneError("Say whom: /keystone team TEAM add PERSON")
    ids = [person.id for person in context.people(args.people)]
    names = " and ".join(map(directory.name_of, ids))
    if args.action == "add":
        key, name, new = _team_to_join(context, args.team)
        joined = [Mark("membership", key, people=(id_,)) for id_ in ids]
        return change_marks(context, f"{name} now has {names}.", [], [*new, *joined])
    team = find_team(context.snapshot, args.team)
    own = [
        mark
        for mark in directory.marks
        if mark.kind in ("team", "membership") and mark.subject == team_key(team.name)
    ]
    if args.action == "delete":
        return change_marks(context, f"The team {team.name} is deleted.", own, [])
    removed = [mark for mark in own if mark.people and person_of(directory, mark) in ids]
    if any(mark.value == FOLLOWED for mark in removed):
        raise KeystoneError(f"{team.name} follows {team.follows}. Take them out of that group.")
    return change_marks(context, f"{team.name} is without {names}.", removed, [])


class AddPersonArgs(Args):
    name: Annotated[str, Slot.PERSON] = Field(min_length=2, max_length=80)
    """As their commits will have it."""
    team: TeamName


@tool("add {name} to {team}", use=Use.CHANGE, role=Role.PLANNER, job=Job.PEOPLE)
def add_person(context: Context, args: AddPersonArgs) -> Done:
    """Adds someone to a team, even a new hire who has no commits yet."""
    key, team, added = _team_to_join(context, args.team)
    name = " ".join(sanitize(args.name).removeprefix("@").split())
    if fold(name) in context.directory.people_by_name:
        id_ = context.person(name).id
        message = f"{team} now has {context.directory.name_of(id_)}."
    else:
        id_, message = name, f"{team} now has {name}, who has no commits yet."
        if alike := match_people(context.directory, name):
            message += f" If that is {alike[0].name}, undo this and give their full name."
        added.append(Mark("newcomer", "", "member", (id_,)))
    return change_marks(context, message, [], [*added, Mark("membership", key, people=(id_,))])


class MoveArgs(Args):
    people: People
    team: TeamName
    """The team that they would join."""


class MovedModule(Model):
    module: str
    team: str
    """The team that they would leave."""
    movers: list[Holding]
    kept: float
    """What that team's other members hold."""
    kept_by: Named | None
    """The one of them who holds most."""


class Moves(Data):
    people: list[Named]
    team: str
    from_teams: list[str]
    goes: list[MovedModule]
    """The old team would no longer hold enough of these."""
    keeps: list[MovedModule]


@tool("move {people} to {team}", use=Use.PRIVATE_READ, role=Role.PLANNER, job=Job.PEOPLE)
def what_if_moves(context: Context, args: MoveArgs) -> Moves | Nothing:
    """If people moved to another team: what their old team keeps, and what goes with them."""
    snapshot, target = context.snapshot, find_team(context.snapshot, args.team)
    movers = {person.id: person for person in context.people(args.people)}
    old = sorted({name for mover in movers.values() for name in mover.teams} - {target.name})
    if not old:
        return Nothing(reason="They are in no other team. Add them: /keystone team TEAM add PERSON")
    people = [named(snapshot, mover) for mover in movers]
    moves = Moves(people=people, team=target.name, from_teams=old, goes=[], keeps=[])
    going = {*movers, *snapshot.leaving}
    for team in (find_team(snapshot, name) for name in old):
        present = [member for member in team.members if snapshot.is_active(member)]
        by_module = defaultdict(list)
        for row in sorted(known_by(snapshot, present), key=lambda row: -row["share"]):
            by_module[row["module"]].append(row)
        for module in _code_of(context, scope_of(snapshot, team)):
            moving = [row for row in by_module[module.id] if row["person"] in movers]
            staying = [row for row in by_module[module.id] if row["person"] not in going]
            if holds_enough([row["share"] for row in moving], snapshot.rules):
                kept = sum(row["share"] for row in staying)
                (moves.keeps if is_teams(module, kept) else moves.goes).append(
                    MovedModule(
                        module=module.id,
                        team=team.name,
                        movers=holdings(snapshot, moving),
                        kept=kept,
                        kept_by=named(snapshot, staying[0]["person"]) if staying else None,
                    )
                )
    return moves


def _summary(snapshot: Snapshot, team: Team) -> TeamSummary:
    members = [named(snapshot, member) for member in team.members]
    return TeamSummary(team=team.name, follows=team.follows, members=members)


def _code_of(context: Context, scope: Scope) -> list[Module]:
    found = context.modules_in(scope)
    code = (one for one in found if one.kind in ("code", "ci") and one.mark != "retired")
    return sorted(code, key=lambda one: one.order)


def _team_to_join(context: Context, text: str) -> tuple[str, str, list[Mark]]:
    """Its key, its name, and the mark that makes it if it is new."""
    if team := match_team(context.snapshot, text):
        return team_key(team.name), team.name, []
    if not _TEAM_NAME.fullmatch(text) or text.lower() == "all":
        raise KeystoneError("A team's name has up to 60 letters, digits, spaces and - _ . & +")
    if team_key(text) in map(team_key, context.directory.repos):
        raise KeystoneError(f"{text} is a repository. Give the team another name: {text}-team")
    return team_key(text), text, [Mark("team", team_key(text), text=text)]


def _follow(context: Context, text: str, group: str) -> Done:
    key, name, _ = _team_to_join(context, text)
    group = group.removeprefix("@")
    if "/" not in group and context.workplace:
        if not (found := context.workplace.group_id(group)):
            raise KeystoneError(f"Slack has no user group {group[:60]}. Check its handle.")
        group = found
    members, unknown = followed_members(context.snapshot, context.workplace, group)
    removed, added = membership_changes(context.directory, key, members)
    message = f"{name} follows that group, with {count(len(members), 'member')}."
    if unknown:
        message += f" {unknown} more could not be matched to the history."
    return change_marks(context, message, removed, [Mark("team", key, group, text=name), *added])
