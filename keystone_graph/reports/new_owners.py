"""Chooses the new code owners of a repository all at once, so that no one person gets them all."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from keystone_graph.analysis.directory import Module, Repo
from keystone_graph.analysis.owners import ALMOST_NOTHING
from keystone_graph.analysis.ranking.candidates import candidates_for
from keystone_graph.analysis.risk import Retentions
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.web_urls import GITHUB, login_forge
from keystone_graph.connectors.codeowners.dialects import is_owner
from keystone_graph.plans.assignment import assign

NEW_OWNERS = 2  # an owner cannot approve their own PR
CANDIDATES_EACH = 8
MOST_OF_IT = 0.5  # whoever holds this much owns it in fact, so naming them adds no load
AT_ONCE = 50  # vacancies, since the time that an assignment takes grows with their square

_WORTH, _EACH_RANK, _FULL_LOAD = 10_000, 100, 200


@dataclass(frozen=True, eq=False)
class Vacancy:
    """A line or a module that needs an owner."""

    module: Module
    taken_off: Collection[str] = ()


class Filled(NamedTuple):
    owners: list[str]  # as CODEOWNERS writes them
    full: list[str]  # those who are placed, but have no room


def fill_vacancies(
    snapshot: Snapshot, repo: Repo, vacancies: Sequence[Vacancy], lines: Sequence[Sequence[str]]
) -> dict[Vacancy, Filled]:
    """`lines` has the people who stay on each line. Nobody is brought above an even part."""
    people, retentions = snapshot.directory.people, Retentions(snapshot)
    modules = [*dict.fromkeys(one.module.id for one in vacancies)]
    candidates = candidates_for(snapshot, modules, (), CANDIDATES_EACH)
    placed: dict[Vacancy, list[str]] = {}
    chosen: dict[Vacancy, list[str]] = {}
    for vacancy in sorted(vacancies, key=lambda one: one.module.order):
        held = dict(retentions.today(vacancy.module).holders)
        fit = [person for person in held if held[person] >= snapshot.rules.leaver_share]
        near = candidates[vacancy.module.id]
        fit += [one.person for one in near if one.placed and one.share >= ALMOST_NOTHING]
        placed[vacancy] = [
            person
            for person in dict.fromkeys(fit)
            if person not in vacancy.taken_off and _may_own(snapshot, repo, person)
        ]
        chosen[vacancy] = [one for one in placed[vacancy] if held.get(one, 0) >= MOST_OF_IT]

    at_work = {
        holder
        for module in snapshot.directory.folders[repo.name].get("", ())
        for holder in module.holders
    }
    able = sum(_may_own(snapshot, repo, person) for person in at_work)
    all_lines = len(lines) + sum(not one.taken_off for one in vacancies)
    most = max(snapshot.rules.max_open_tasks, math.ceil(all_lines / max(able, 1)))
    load = Counter(person for own in (*lines, *chosen.values()) for person in own)
    for place in range(NEW_OWNERS):  # any first owner goes before any second
        wanting = [one for one in placed if len(chosen[one]) == place]
        for start in range(0, len(wanting), AT_ONCE):
            options = {
                one: [person for person in placed[one] if person not in chosen[one]]
                for one in wanting[start : start + AT_ONCE]
            }
            for vacancy, person in _spread(options, load, most):
                chosen[vacancy].append(person)
                load[person] += 1
    return {
        vacancy: Filled(
            [f"@{people[one].login_in(repo)}" for one in own if one in chosen[vacancy]],
            [f"@{people[one].login_in(repo)}" for one in own if one not in chosen[vacancy]],
        )
        for vacancy, own in placed.items()
    }


def _may_own(snapshot: Snapshot, repo: Repo, person: str) -> bool:
    """A member who is at work, and whom the forge would accept."""
    login = snapshot.directory.people[person].login_in(repo)
    return (
        snapshot.is_member(person)
        and person not in snapshot.absences
        and (repo.writers is None or person in repo.writers)
        and is_owner(f"@{login or ''}", login_forge(repo.site) or GITHUB)
    )


def _spread(
    options: Mapping[Vacancy, Sequence[str]], load: Counter[str], most: int
) -> list[tuple[Vacancy, str]]:
    """One more owner for each. Where room is short, the earlier ones get it."""
    keyed = {str(at): vacancy for at, vacancy in enumerate(options)}
    costs = {
        (key, person): _EACH_RANK * rank
        for key, vacancy in keyed.items()
        for rank, person in enumerate(options[vacancy])
    }
    wanted = Counter(person for _, person in costs)
    pairs = assign(
        {key: [_WORTH - int(key)] for key in keyed},
        costs,
        {
            person: [_FULL_LOAD * owned // most for owned in range(load[person], most)[:times]]
            for person, times in wanted.items()
        },
    )
    return [(keyed[key], person) for key, person in pairs]
