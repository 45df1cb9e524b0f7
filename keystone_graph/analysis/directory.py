"""The people, modules and repositories of one build, read once and kept until the next."""

import math
import threading
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from cachetools import LRUCache

from keystone_graph.analysis.module_files import ModuleFiles
from keystone_graph.analysis.ranking.ranking import Ranking
from keystone_graph.base.paths import (
    ancestors,
    folder_of,
    follow_folder,
    lies_in,
    module_id,
    split_module_id,
)
from keystone_graph.base.readers import Readers
from keystone_graph.base.results import ModuleMark, Standing
from keystone_graph.base.text import fold
from keystone_graph.base.web_urls import file_address, login_forge
from keystone_graph.db.build_info import DECAY, BuildInfo, decay_of
from keystone_graph.db.database import Graph, Row
from keystone_graph.db.query import Query
from keystone_graph.memory.marks import Mark

MOST_VIEWS = 32  # directories without some repositories, each with caches of its own

_narrowing = threading.Lock()

PEOPLE = Query(
    "all_people",
    "Everyone in the history.",
    """
    MATCH (p:Person)
    RETURN p.id AS id, p.name AS name, p.login AS login, p.names AS names, p.last AS last,
           p.active AS active, p.handles AS handles, p.logins AS logins,
           coalesce(p.last_year, outdegree(p, 'AUTHORED', 'REVIEWED')) AS last_year
    """,
)
MODULES = Query(
    "all_modules",
    "Every module, with its largest active holders.",
    f"""
    MATCH (m:Module) WITH m, {DECAY} AS decay
    RETURN m.id AS id, m.kind AS kind, m.files AS files, coalesce(m.changes, 0) AS changes,
           coalesce(m.recent, 0) AS recent, coalesce(m.recent_work, 0) AS recent_work,
           coalesce(m.work, 0) * decay AS work, coalesce(m.total, 0) * decay AS total,
           m.last AS last, coalesce(m.importance, 1) AS importance,
           coalesce(m.held, 0) AS held, coalesce(m.holders, []) AS holders,
           coalesce(m.shares, []) AS shares, m.owners AS owners, m.owners_line AS owners_line,
           indegree(m, 'DESCRIBES') AS documents, coalesce(m.live, m.changes, 0) AS live_changes,
           coalesce(m.dormant, false) AS dormant, coalesce(m.unheld, 0) * decay AS unheld,
           coalesce(m.by_agents, 0) AS by_agents, coalesce(m.by_agents_alone, 0) AS by_agents_alone,
           coalesce(m.agent_changes, []) AS agent_changes, coalesce(m.not_read, []) AS not_read,
           coalesce(m.imports_read, true) AS imports_read,
           coalesce(m.supporting, m.kind <> 'code') AS supporting,
           coalesce(m.recent_credit, m.recent_work, 0) AS recent_credit
    """,
)
REPOS = Query(
    "all_repos",
    "Every repository, with the folders that moved in it.",
    """
    MATCH (r:Repo)
    RETURN r.name AS name, r.key AS key, r.site AS site, r.tip AS tip,
           coalesce(r.hosted_as, r.github) AS hosted_as,
           r.codeowners AS codeowners, r.writers AS writers, r.moves AS moves, r.former AS former
    """,
)
HOLDING = Query(
    "modules_holding",
    "The modules in which a file or folder lies, given its whole path or the end of it.",
    """
    UNWIND $needles AS needle
    MATCH (m:Module) WHERE m.listing CONTAINS needle.text
    RETURN m.id AS id, min(needle.rank) AS rank
    """,
)
ADDRESS_KEYS = Query(
    "addresses_of_person",
    "The fingerprints of one person's addresses.",
    "MATCH (p:Person {id: $person}) RETURN p.keys AS keys",
)
WITH_ADDRESS = Query(
    "person_with_address",
    "The people whose commits carry the address that has this fingerprint.",
    "MATCH (p:Person) WHERE $key IN p.keys RETURN p.id AS id",
)


@dataclass(frozen=True)
class Person:
    id: str
    name: str
    login: str | None
    names: list[str]
    last: int
    active: bool  # by the history alone; a planner's mark can overrule it
    last_year: int  # changes written or reviewed
    handles: tuple[str, int] | None  # the one person whose work they merge or review, and how often
    logins: list[list[str]] | None = None  # each with its forge, unless all are GitHub's
    standing: Standing = "member"
    is_marked: bool = False  # a planner gave that standing
    teams: tuple[str, ...] = ()

    @property
    def known_as(self) -> list[str]:
        """Every id under which memory may have this person."""
        return list(dict.fromkeys([self.id, *self.names]))

    @property
    def forge_logins(self) -> dict[str, str]:
        return {pair[0]: pair[1] for pair in self.logins or ()}

    def login_in(self, repo: "Repo") -> str | None:
        """On that repository's forge, where a login of another forge may be a stranger's."""
        forge, known = login_forge(repo.site), self.forge_logins
        if forge in known or (known and not forge):
            return known.get(forge)
        is_vouched_for = not (forge and repo.hosted_as) or self.id in (repo.writers or ())
        return self.login if is_vouched_for else None


@dataclass(frozen=True)
class Module:
    id: str
    kind: str
    supporting: bool  # it has no product code
    files: int
    changes: int
    recent: int  # changes within the pace window
    recent_work: float  # the sum of their shares in this module
    recent_credit: float  # the sum of what they earned in it
    work: float  # what all its changes earned, decayed
    total: float  # everyone's knowledge
    last: int | None
    importance: float
    held: float  # the shares of active people, summed
    holders: list[str]  # the largest of those people…
    shares: list[float]  # …and their shares
    owners: list[str]
    owners_line: int | None
    documents: int
    live_changes: int  # those to its own code, as it exists today
    dormant: bool  # its repository is
    unheld: float  # the part of `total` that nobody holds: the work of agents or of the erased
    by_agents: float  # the part of its work that coding agents wrote or helped to write…
    by_agents_alone: float  # …and that no person wrote or reviewed
    agent_changes: list[int]
    not_read: list[str]  # the extensions of its code whose imports are not read
    imports_read: bool  # of any of its code
    mark: ModuleMark = "normal"

    @cached_property
    def repo(self) -> str:
        return split_module_id(self.id)[0]

    @cached_property
    def folder(self) -> str:
        return split_module_id(self.id)[1]

    @cached_property
    def weight(self) -> float:
        """Its importance and its work together, whoever holds it."""
        return math.sqrt(self.importance) * math.log1p(self.work) * (2 if self.is_critical else 1)

    @property
    def is_critical(self) -> bool:
        return self.mark == "critical"

    @property
    def follows_product(self) -> bool:
        return self.supporting and not self.is_critical

    @property
    def precedence(self) -> tuple[bool, bool]:
        """Sorts critical code first, and supporting code last."""
        return not self.is_critical, self.follows_product

    @property
    def order(self) -> tuple[bool, bool, float, str]:
        """Sorts the most important first."""
        return *self.precedence, -self.weight, self.id


@dataclass(frozen=True)
class Repo:
    name: str
    key: str  # its cache is in `org.folder / key`
    site: str | None
    hosted_as: str | None  # its name on the forge that it is read from
    tip: str
    codeowners: str | None  # the file's path
    writers: list[str] | None  # None where it is not known who may write
    moves: list[list[str]]
    former: list[str]  # names that memory may still have for it

    def file_url(self, path: str) -> str | None:
        return self.site and file_address(self.site, self.tip, path)


@dataclass(frozen=True)
class Team:
    name: str
    members: tuple[str, ...]
    follows: str | None  # a Slack user group's id, or a forge's team as owner/name


class Directory:
    def __init__(self, facts: Graph, build: BuildInfo) -> None:
        self._facts = facts
        self.build = build
        self.marks: Sequence[Mark] = ()
        self.module_marks: Mapping[str, Mark] = {}  # the one that holds for each marked module
        self.teams: Mapping[str, Team] = {}  # by folded name
        self.audiences: Mapping[str, Readers] = {}  # of repositories, as admins have said
        self._narrowed: LRUCache[frozenset[str], Directory] = LRUCache(MOST_VIEWS)

    def with_entries(
        self, people: Mapping[str, Person], modules: Mapping[str, Module]
    ) -> "Directory":
        """A copy in which they replace those of the history."""
        copy = Directory(self._facts, self.build)
        vars(copy).update(people=people, modules=modules, repos=self.repos)
        return copy

    def without(self, repos: frozenset[str]) -> "Directory":
        """As if these repositories had not been synced. Their people stay."""
        if not repos:
            return self
        with _narrowing:
            if repos not in self._narrowed:
                modules = {id_: one for id_, one in self.modules.items() if one.repo not in repos}
                copy = self._narrowed[repos] = self.with_entries(self.people, modules)
                copy.repos = {name: one for name, one in self.repos.items() if name not in repos}
                copy.marks, copy.teams = self.marks, self.teams
                copy.module_marks = {
                    id_: mark for id_, mark in self.module_marks.items() if id_ in modules
                }
            return self._narrowed[repos]

    def address_key(self, person: str) -> str:
        """The fingerprint of one of their addresses; empty if there is none."""
        rows = self._facts.read(ADDRESS_KEYS, person=person)
        return next((str(key) for row in rows for key in row["keys"]), "")

    @cached_property
    def people(self) -> Mapping[str, Person]:
        return {row["id"]: Person(**row) for row in self._facts.read(PEOPLE)}

    @cached_property
    def modules(self) -> Mapping[str, Module]:
        rows = self._facts.read(MODULES, **decay_of(self.build))
        return {row["id"]: Module(**row) for row in rows}

    @cached_property
    def repos(self) -> Mapping[str, Repo]:
        return {row["name"]: Repo(**row) for row in self._facts.read(REPOS)}

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking(self._facts, self.build)

    @cached_property
    def module_files(self) -> ModuleFiles:
        return ModuleFiles(self._facts, self.build)

    @cached_property
    def people_by_name(self) -> Mapping[str, list[Person]]:
        """By every folded login and name."""
        index = defaultdict(list)
        for person in self.people.values():
            for name in {fold(name) for name in person.known_as}:
                index[name].append(person)
        return dict(index)

    @cached_property
    def folders(self) -> Mapping[str, Mapping[str, list[Module]]]:
        """By repository and folder: the modules at or below that folder."""
        index: dict[str, dict[str, list[Module]]] = {name: defaultdict(list) for name in self.repos}
        for module in self.modules.values():
            for folder in ("", *ancestors(module.folder)):
                index[module.repo][folder].append(module)
        return {name: dict(folders) for name, folders in index.items()}

    def name_of(self, person: str) -> str:
        """The name for a card; namesakes get their login too."""
        found = self.people[person]
        shared = (
            sum(other.name == found.name for other in self.people_by_name[fold(found.name)]) > 1
        )
        if not shared:
            return found.name
        return f"{found.name} ({found.login})" if found.login else found.id

    def with_address(self, fingerprint: str) -> Person | None:
        rows = self._facts.read(WITH_ADDRESS, key=fingerprint)
        return self.people[rows[0]["id"]] if len(rows) == 1 else None

    def holding(self, paths: Iterable[str]) -> list[Module]:
        """Whole paths go before the ends of paths. A bare word is never a folder's name here."""
        needles = [
            {"text": f"{start}{path.lower()}{end}", "rank": rank}
            for path in paths
            for rank, start in enumerate(("\n/", "/"))
            for end in (("\n", "/") if "/" in path else ("\n",))
        ]
        rows = self._holding(needles)
        best = min((row["rank"] for row in rows), default=0)
        return [self.modules[row["id"]] for row in rows if row["rank"] == best]

    def with_paths_containing(self, parts: Iterable[str]) -> list[Module]:
        needles = [{"text": part.lower(), "rank": 0} for part in parts]
        return [self.modules[row["id"]] for row in self._holding(needles)]

    def _holding(self, needles: object) -> list[Row]:
        rows = self._facts.read(HOLDING, needles=needles)
        return [row for row in rows if row["id"] in self.modules]

    def follow_person(self, stored: str) -> Person | None:
        """The person whom memory stored under this id, also after aliases were merged."""
        found = self.people_by_name.get(fold(stored), [])
        return self.people.get(stored) or (found[0] if len(found) == 1 else None)

    def id_today(self, stored: str) -> str:
        """The stored id itself for someone who is no longer in the history."""
        person = self.follow_person(stored)
        return person.id if person else stored

    def own_names(self, person: Person) -> list[str]:
        """Every id under which memory may have them, today's first, without a namesake's."""
        return [name for name in person.known_as if self.follow_person(name) is person]

    def with_login(self, login: str, forge: str) -> Person | None:
        """Whose it is on that forge, where the same login on another may be a stranger's."""
        for person in self.people_by_name.get(fold(login), ()):
            if fold(person.forge_logins.get(forge, "")) == fold(login):
                return person
        found = self.follow_person(login)
        return None if found and forge in found.forge_logins else found

    def follow_repo(self, stored: str) -> str | None:
        renamed = (repo.name for repo in self.repos.values() if stored in repo.former)
        return stored if stored in self.repos else next(renamed, None)

    def follow_area(self, stored: str) -> str:
        """Today's name for a repository or folder that memory stored."""
        name, folder = split_module_id(stored)
        repo = self.follow_repo(name)
        if repo is None or ":" not in stored:
            return repo or stored
        below = "/" * stored.endswith("/")
        return module_id(repo, self.moved_to(repo, folder.rstrip("/"))) + below

    def follow_module(self, stored: str, apart: Iterable[str] = ()) -> list[Module]:
        """Today's modules for one that memory stored, after its folder moved, split or merged.

        `apart` is what `apart_from` gave when it was stored.
        """
        name, folder = split_module_id(stored)
        repo = self.follow_repo(name)
        if repo is None:
            return []
        if not folder:
            return list(filter(None, [self.modules.get(module_id(repo, ""))]))
        folder = self.moved_to(repo, folder)
        others = [self.moved_to(repo, other) for other in apart]
        below = self.folders[repo].get(folder) or filter(None, [self.module_at(repo, folder)])
        return [one for one in below if not any(lies_in(one.folder, other) for other in others)]

    def apart_from(self, module: Module) -> list[str]:
        """The folders inside a module's folder that are modules of their own."""
        return [one.folder for one in self.folders[module.repo][module.folder] if one is not module]

    def moved_to(self, repo: str, folder: str) -> str:
        moves = {old: new for old, new in self.repos[repo].moves}  # noqa: C416
        return follow_folder(folder, moves, self.folders[repo])

    def module_of_file(self, repo: str, path: str) -> Module | None:
        folder = folder_of(path)
        return self.module_at(repo, folder) if folder else self.modules.get(module_id(repo, ""))

    def module_at(self, repo: str, folder: str) -> Module | None:
        """The module that a folder lies in, the root's apart."""
        ids = [module_id(repo, up) for up in ancestors(folder)]
        return next((self.modules[one] for one in ids if one in self.modules), None)
