"""Makes up who merged what, and when."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from random import Random

from keystone_graph.base.paths import split_module_id
from keystone_graph.base.settings import DAY
from keystone_graph.sample_data.company import SITE, Company, SampleArea, SamplePerson

BOT = SamplePerson("dependabot[bot]", "dependabot[bot]")
BOT_SHARE = 0.03
SECOND_REVIEW = 0.2
SPILL_OVER = 0.15  # the part of PRs that also touch a module which theirs imports
HELPING_OUT = 0.02  # the part of PRs written by someone from elsewhere in the repository

_TITLES = (
    "Fix a race in {}",
    "Add metrics for {}",
    "Speed up {}",
    "Simplify {}",
    "Cover {} with tests",
    "Handle timeouts in {}",
    "Fix an edge case in {}",
    "Make {} configurable",
    "Remove the old path for {}",
    "Validate input to {}",
    "Log failures in {}",
    "Rework {} for the Dublin launch",
    "Stop double counting in {}",
    "Put {} behind a flag",
    "Tidy error handling in {}",
    "Fix a regression in {}",
)


@dataclass(frozen=True)
class Merged:
    """One squashed PR."""

    repo: str
    at: int
    title: str
    author: SamplePerson
    reviewers: tuple[SamplePerson, ...] = ()
    files: Mapping[str, str] = field(default_factory=dict)
    move: tuple[str, str] | None = None


class WorkGenerator:
    """`end` is the moment from which the company's ages count back; work may go on past it."""

    def __init__(self, company: Company, end: int, random: Random) -> None:
        self._company, self._end, self._random = company, end, random
        self._areas = list(company.areas.values())
        self._busy = list(accumulate(area.busy for area in self._areas))
        self._homes = {login: area for area in self._areas for login in area.crew}
        self._teams: dict[str, dict[str, float]] = {repo: {} for repo in company.repos}
        for area in self._areas:
            self._teams[area.repo].update(dict.fromkeys(area.crew, 1))

    def history(self, prs: int, days: int) -> list[Merged]:
        """Exactly `prs` PRs: each module's first, the moves, each leaver's last, and the rest."""
        start = self._end - days * DAY
        opening = [*self._beginnings(start), *self._moves(days), *self._farewells(days)][:prs]
        rest = list(self.everyday(prs - len(opening), start + 1, self._end))
        return [*opening, *self._with_everyone(rest, days)]

    def everyday(
        self, prs: int, start: int, end: int, apart: Collection[tuple[str, str]] = ()
    ) -> Iterator[Merged]:
        """`apart` pairs logins with modules that they stay out of."""
        random = self._random
        for area in random.choices(self._areas, cum_weights=self._busy, k=prs):
            at = start + int(random.random() * (end - start))
            if random.random() < BOT_SHARE or self._age(at) < area.dormant:
                yield self._bump(area.repo, at)
                continue
            touched = [area]
            near = [self._company.areas[use] for use in area.uses]
            near = [one for one in near if one.repo == area.repo and one.dormant < self._age(at)]
            if near and random.random() < SPILL_OVER:
                touched.append(random.choice(near))
            barred = [login for login, module in apart if any(one.id == module for one in touched)]
            crew = self._teams[area.repo] if random.random() < HELPING_OUT else area.crew
            author = self._pick(crew, at, barred)
            if author is None:  # its people have all gone, and so has the work
                yield self._bump(area.repo, at)
                continue
            reviewers: list[SamplePerson] = []
            for chance in (area.reviewed, area.reviewed * SECOND_REVIEW):
                taken = [*barred, author.login, *(reviewer.login for reviewer in reviewers)]
                if random.random() < chance and (one := self._pick(area.crew, at, taken)):
                    reviewers.append(one)
            yield self.change(touched, at, author, reviewers)

    def change(
        self,
        areas: list[SampleArea],
        at: int,
        author: SamplePerson,
        reviewers: Collection[SamplePerson],
    ) -> Merged:
        """Edits up to three files of the first area, and one of each other."""
        main, *others = areas
        subjects = self._random.sample(main.subjects, self._random.randint(1, 3))
        files = self._edit(main, subjects, at)
        for other in others:
            files |= self._edit(other, [self._random.choice(other.subjects)], at)
        title = self._random.choice(_TITLES).format(subjects[0])
        return Merged(main.repo, at, title, author, tuple(reviewers), files)

    def _beginnings(self, at: int) -> Iterator[Merged]:
        begun = set()
        for area in self._areas:
            files = self._edit(area, area.subjects, at)
            for path, text in area.documents.items():
                inside = path.removeprefix(f"{area.folder}/")
                files[path if inside == path else f"{self._folder(area, at)}/{inside}"] = text
            if area.repo not in begun:
                begun.add(area.repo)
                files |= scaffold(self._company, area.repo)
            title = f"Start {self._folder(area, at)}"
            yield Merged(area.repo, at, title, self._anyone(area, at), files=files)

    def _moves(self, days: int) -> Iterator[Merged]:
        for area in self._areas:
            if area.moved and area.moved[1] < days:
                old, at = area.moved[0], self._end - int(area.moved[1] * DAY)
                title = f"Rename {old} to {area.folder}"
                yield Merged(area.repo, at, title, self._anyone(area, at), move=(old, area.folder))

    def _farewells(self, days: int) -> Iterator[Merged]:
        for person in self._company.people.values():
            if 0 < person.left < days:
                yield self._alone(person, person.left)

    def _with_everyone(self, prs: list[Merged], days: int) -> list[Merged]:
        """Whoever stays, and was passed over by chance, takes the place of a spare PR."""
        parts = Counter(one.login for pr in prs for one in (pr.author, *pr.reviewers))
        people = self._company.people.values()
        unseen = [person for person in people if person.login not in parts and person.left < 0]
        for at, pr in enumerate(prs):
            logins = [one.login for one in (pr.author, *pr.reviewers)]
            if unseen and all(parts[login] > 1 for login in logins):
                parts.subtract(logins)
                person = unseen.pop()
                prs[at] = self._alone(person, min(person.joined, days - 0.5))
        return prs

    def _alone(self, person: SamplePerson, age: float) -> Merged:
        return self.change([self._homes[person.login]], self._end - int(age * DAY), person, ())

    def _bump(self, repo: str, at: int) -> Merged:
        version = f"1.{self._random.randrange(40)}.{self._random.randrange(10)}"
        files = {"tools.txt": f"linter {version} # {at}\n"}
        return Merged(repo, at, f"Bump the linter to {version}", BOT, files=files)

    def _edit(self, area: SampleArea, subjects: Collection[str], at: int) -> dict[str, str]:
        folder, revision = self._folder(area, at), self._random.getrandbits(40)
        return {
            f"{folder}/{file_name(area, one)}": source_text(self._company, area, one, revision)
            for one in subjects
        }

    def _folder(self, area: SampleArea, at: int) -> str:
        return area.folder_at(self._age(at))

    def _age(self, at: int) -> float:
        return (self._end - at) / DAY

    def _anyone(self, area: SampleArea, at: int) -> SamplePerson:
        found = self._pick(area.crew, at) or self._pick(self._teams[area.repo], at)
        return found or next(iter(self._company.people.values()))

    def _pick(
        self, crew: Mapping[str, float], at: int, but: Collection[str] = ()
    ) -> SamplePerson | None:
        people, age = self._company.people, self._age(at)
        there = [login for login in crew if login not in but and people[login].works_at(age)]
        if not there:
            return None
        return people[self._random.choices(there, [crew[login] for login in there])[0]]


def file_name(area: SampleArea, subject: str) -> str:
    return re.sub(r"\W+", "_", subject.lower()) + area.suffix


def source_text(company: Company, area: SampleArea, subject: str, revision: int) -> str:
    """Each of a module's files imports its own part of what the module uses."""
    used = area.uses[area.subjects.index(subject) % 2 :: 2]
    match area.suffix:
        case ".go":
            imports = "".join(
                'import _ "{}/{}/{}"\n'.format(SITE, *split_module_id(one)) for one in used
            )
            package = area.folder.rpartition("/")[2]
            return f"// Made up: {subject}.\npackage {package}\n\n{imports}\nconst _ = {revision}\n"
        case ".ts":
            imports = "".join(_script_imports(company, used))
            return f"// Made up: {subject}.\n{imports}\nexport const revision = {revision};\n"
        case _:
            return f"# Made up: {subject}.\n# Revision {revision}\n"


def _script_imports(company: Company, used: tuple[str, ...]) -> Iterator[str]:
    for area in (company.areas[one] for one in used):
        name = file_name(area, area.subjects[0]).removesuffix(area.suffix)
        yield f'import "../{area.folder.rpartition("/")[2]}/{name}";\n'


def scaffold(company: Company, repo: str) -> dict[str, str]:
    suffixes = {area.suffix for area in company.areas.values() if area.repo == repo}
    files = {"README.md": f"# {repo}\n\nA made-up repository of a made-up company.\n"}
    if ".go" in suffixes:
        files["go.mod"] = f"module {SITE}/{repo}\n\ngo 1.22\n"
    if repo in company.codeowners:
        files[".github/CODEOWNERS"] = company.codeowners[repo]
    return files
