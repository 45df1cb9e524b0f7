"""Lays what planners have said over the people and modules of a build."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import lru_cache
from typing import Any, cast

from keystone_graph.analysis.directory import Directory, Module, Person, Team
from keystone_graph.base.paths import lies_in, split_module_id
from keystone_graph.base.results import ModuleMark, Standing
from keystone_graph.base.settings import Rules
from keystone_graph.base.text import fold
from keystone_graph.memory.marks import Mark


def apply_marks(history: Directory, marks: Sequence[Mark], today: date, rules: Rules) -> Directory:
    """`marks` are oldest first, so that the newest holds when two people have become one."""
    people = dict(history.people)
    standings: dict[str, Standing] = {}
    members: dict[str, dict[str, None]] = defaultdict(dict)
    for mark in marks:
        if mark.kind == "newcomer" and not history.follow_person(name := mark.people[0]):
            people[name] = Person(name, name, None, [name], 0, True, 0, None)
        if mark.kind in ("standing", "newcomer"):
            standings[person_of(history, mark)] = cast(Standing, mark.value)
        elif mark.kind == "membership":
            members[mark.subject][person_of(history, mark)] = None
    teams = {
        mark.subject: Team(
            mark.text,
            tuple(one for one in members[mark.subject] if one in people),
            mark.value or None,
        )
        for mark in marks
        if mark.kind == "team"
    }
    teams_of = defaultdict(list)
    for _, team in sorted(teams.items()):
        for member in team.members:
            teams_of[member].append(team.name)
    for id_, person in people.items():
        is_regular = person.last_year > rules.occasional_changes
        standing = standings.get(id_, "member" if is_regular else "occasional")
        said: dict[str, Any] = {
            "standing": standing,
            "is_marked": id_ in standings,
            "teams": (*teams_of[id_],),
        }
        people[id_] = Person(**vars(person) | said)

    # A mark on a module overrules one on the folder or the repository around it.
    of_modules = sorted(
        (one for one in marks if one.kind == "module"), key=lambda one: len(one.subject.rstrip("/"))
    )
    in_force = {
        module.id: mark
        for mark in of_modules
        if not (mark.until and mark.until <= today)
        for module in modules_of(history, mark)
    }
    modules = dict(history.modules)
    for id_, mark in in_force.items():
        modules[id_] = replace(modules[id_], mark=cast(ModuleMark, mark.value))
    directory = history.with_entries(people, modules)
    directory.marks, directory.module_marks, directory.teams = marks, in_force, teams
    directory.audiences = {
        repo: tuple(mark.value.split())
        for mark in marks
        if mark.kind == "audience" and (repo := history.follow_repo(mark.subject))
    }
    return directory


def person_of(directory: Directory, mark: Mark) -> str:
    """Today's id of the person whom a mark is about."""
    return directory.id_today(mark.people[0])


def modules_of(directory: Directory, mark: Mark) -> list[Module]:
    name = directory.follow_area(mark.subject).rstrip("/")
    repo, folder = split_module_id(name)
    if ":" not in name:
        return directory.folders[repo].get("", []) if repo in directory.repos else []
    found = directory.follow_module(mark.subject.rstrip("/"), mark.apart)
    # A retired folder that has become part of a larger module must not take that one with it.
    return [one for one in found if mark.value == "critical" or lies_in(one.folder, folder)]


@lru_cache(maxsize=4096)
def team_key(name: str) -> str:
    """The same for Data Platform, data-platform and @acme/data_platform."""
    return " ".join(
        fold(name).rpartition("/")[2].lstrip("@").replace("-", " ").replace("_", " ").split()
    )
