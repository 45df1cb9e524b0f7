"""Holds one repository's CODEOWNERS against its files and its history, and mends what it can."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from pydantic import Field

from keystone_graph.analysis.directory import Module, Person, Repo
from keystone_graph.analysis.duplicates import likely_pairs
from keystone_graph.analysis.files import files_in, knowers_of_files
from keystone_graph.analysis.knowledge import known_pairs
from keystone_graph.analysis.owners import ALMOST_NOTHING
from keystone_graph.analysis.risk import Retentions
from keystone_graph.analysis.scope import Scope
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.results import Model
from keystone_graph.base.text import sanitize
from keystone_graph.base.web_urls import GITEA, login_forge
from keystone_graph.connectors.codeowners.dialects import sections_of
from keystone_graph.connectors.codeowners.patch import (
    Addition,
    add_owners,
    check_nothing_orphaned,
    is_owned,
    revise,
)
from keystone_graph.connectors.codeowners.rules import Rule
from keystone_graph.ingest.git.commits import Commit
from keystone_graph.ingest.git.tree import Tree
from keystone_graph.reports.new_owners import Vacancy, fill_vacancies

FEW_FILES = 200  # a line with no more is also judged by its files' own history

Kind = Literal["gone", "holds_nothing", "dead_path", "unowned"]


class OwnersFinding(Model):
    kind: Kind
    repo: str
    line: int | None
    subject: str
    """The line's pattern, or the module that has no owner."""
    owner: str | None = None
    fix: str | None = None
    """What the patch does about it. None where that takes a person's judgement."""
    nobody_placed: bool = False
    """It needs a new owner, and nobody who has room for it is placed."""
    have_enough: list[str] = Field(default_factory=list)
    """In that case, the logins of those who are placed but own their part of the file already."""


class _Mend(NamedTuple):
    findings: list[OwnersFinding]
    vacancy: Vacancy | None  # if it would have no owner
    rule: Rule | None = None
    kept: Sequence[str] = ()


class OwnersReview:
    """`text` is the mended file. `commits` are newest first."""

    def __init__(
        self, snapshot: Snapshot, repo: Repo, tree: Tree, commits: Sequence[Commit], scope: Scope
    ) -> None:
        self._snapshot, self._repo, self._scope = snapshot, repo, scope
        self._retentions = Retentions(snapshot)
        self.findings: list[OwnersFinding] = []
        self.unknown: set[str] = set()
        self.doubtful: dict[str, str] = {}  # owners who look stale, and who they may be today
        self.has_reviews = any(
            one.reviewed for one in snapshot.build.repos if one.name == repo.name
        )
        old, dialect = tree.codeowners or "", tree.dialect(repo.site)
        self._sections = sections_of(old, dialect)
        paths = sorted({*tree.files, *_never_deleted(commits)})
        self._twins = _active_twins(snapshot)
        self._mends: list[_Mend] = []
        removed = set()
        for section in self._sections:
            owned = defaultdict(list)
            for path in paths if section.rules else ():
                owned[section.owning_rule(path)].append(path)
            for rule in section.rules:
                if rule in owned:
                    self._judge(rule, owned[rule])
                elif self._is_dead(rule, paths):
                    removed.add(rule.line)
                    self._find("dead_path", rule, None).fix = "remove the line"
        self._find_unowned(tree.files)
        owners, additions = self._mend(removed)
        self.text = add_owners(revise(old, owners, removed), additions, tree.files, dialect)
        check_nothing_orphaned(old, self.text, paths, dialect)

    def _is_dead(self, rule: Rule, paths: Collection[str]) -> bool:
        """A line for a kind of file, at any depth, waits for files to come."""
        names = [] if rule.dialect == GITEA else rule.glob.names
        if self._scope.team or not names or rule.pattern.startswith("**/"):
            return False
        return not any(rule.glob.matches(path) for path in paths if names[-1] in path)

    def _judge(self, rule: Rule, paths: Sequence[str]) -> None:
        sizes = Counter(one.id for one in map(self._module_of, paths) if one)
        modules = [self._snapshot.directory.modules[id_] for id_, _ in sizes.most_common()]
        modules = [one for one in modules if one.id in self._scope and one.mark != "retired"]
        if not modules:
            return
        people = {owner: self._person(owner) for owner in rule.owners}
        leaving = {}
        for owner, person in people.items():
            if not person or not (kind := self._staleness(person, modules, paths)):
                continue
            if person.id in self._twins and person.id not in self._snapshot.gone:
                self.doubtful[person.id] = self._twins[person.id]
                continue
            finding = self._find(kind, rule, person)
            # Where no reviews are recorded, someone who only reviews looks as if they held nothing.
            if kind == "gone" or self.has_reviews:
                leaving[owner] = finding
        if leaving:
            kept = [owner for owner in rule.owners if owner not in leaving]
            is_vacant = not any("/" in one or people[one] for one in kept)
            off = frozenset(person.id for one in leaving if (person := people[one]))
            vacancy = Vacancy(modules[0], off) if is_vacant else None
            self._mends.append(_Mend([*leaving.values()], vacancy, rule, kept))

    def _staleness(
        self, person: Person, modules: Sequence[Module], paths: Sequence[str]
    ) -> Kind | None:
        snapshot = self._snapshot
        if not person.active or person.id in snapshot.gone:
            return "gone"
        known = known_pairs(snapshot, [(person.id, module.id) for module in modules])
        if not any(module.total for module in modules) or any(
            row["share"] >= ALMOST_NOTHING for row in known
        ):
            return None
        if known and len(paths) <= FEW_FILES:
            files = files_in(snapshot, [row["module"] for row in known])
            rows = knowers_of_files(snapshot, "", [file for file in files if file["path"] in paths])
            if any(row["person"] == person.id and row["share"] >= ALMOST_NOTHING for row in rows):
                return None
        return "holds_nothing"

    def _find_unowned(self, files: Collection[str]) -> None:
        directory, owned = self._snapshot.directory, defaultdict(list)
        every = self._retentions.unaccepted(directory.folders[self._repo.name].get("", ()))
        risky = {
            one.id: one
            for one in sorted(every, key=lambda one: one.order)
            if one.id in self._scope and self._retentions.today(one).status != "healthy"
        }
        for path in files:
            if (found := self._module_of(path)) and found.id in risky:
                owned[found.id].append(is_owned(self._sections, path))
        for id_, module in risky.items():
            if 2 * sum(owned[id_]) < len(owned[id_]):
                finding = OwnersFinding(kind="unowned", repo=module.repo, line=None, subject=id_)
                self.findings.append(finding)
                self._mends.append(_Mend([finding], Vacancy(module)))

    def _mend(self, removed: Collection[int]) -> tuple[dict[int, list[str]], list[Addition]]:
        """The new owners of each line that changes, and the lines to add."""
        lines = {rule.line: rule.owners for section in self._sections for rule in section.rules}
        lines |= {mend.rule.line: tuple(mend.kept) for mend in self._mends if mend.rule}
        staying = [
            [person.id for one in own if (person := self._known(one))]
            for line, own in lines.items()
            if line not in removed
        ]
        vacancies = [mend.vacancy for mend in self._mends if mend.vacancy]
        filled = fill_vacancies(self._snapshot, self._repo, vacancies, staying)
        owners, additions = {}, list[Addition]()
        for findings, vacancy, rule, kept in self._mends:
            new, full = filled[vacancy] if vacancy else ([], [])
            for finding in findings:
                if new:
                    finding.fix = f"{'replace with' if rule else 'add'} {' '.join(new)}"
                elif vacancy:
                    finding.nobody_placed, finding.have_enough = True, full
                else:
                    finding.fix = "take them off"
            if rule and (new or not vacancy):
                owners[rule.line] = [*kept, *new]
            elif vacancy:
                apart = tuple(self._snapshot.directory.apart_from(vacancy.module))
                additions += (Addition(vacancy.module.folder, apart, owner) for owner in new)
        return owners, additions

    def _person(self, owner: str) -> Person | None:
        person = self._known(owner)
        if person is None and owner.startswith("@") and "/" not in owner:
            self.unknown.add(owner)
        return person

    def _known(self, owner: str) -> Person | None:
        """History cannot speak for a team, or for a login that it does not have."""
        directory = self._snapshot.directory
        if not owner.startswith("@"):
            return directory.with_address(self._snapshot.org.fingerprinter()(owner))
        return (
            None if "/" in owner else directory.with_login(owner[1:], login_forge(self._repo.site))
        )

    def _module_of(self, path: str) -> Module | None:
        return self._snapshot.directory.module_of_file(self._repo.name, path)

    def _find(self, kind: Kind, rule: Rule, person: Person | None) -> OwnersFinding:
        finding = OwnersFinding(
            kind=kind,
            repo=self._repo.name,
            line=rule.line,
            subject=sanitize(rule.pattern),
            owner=self._snapshot.directory.name_of(person.id) if person else None,
        )
        self.findings.append(finding)
        return finding


def _active_twins(snapshot: Snapshot) -> dict[str, str]:
    """For each person, someone at work who may be the same, until a planner has answered."""
    return {
        one.id: other.id
        for pair in reversed(likely_pairs(snapshot))
        for one, other in (pair.people, pair.people[::-1])
        if snapshot.is_active(other.id)
    }


def _never_deleted(commits: Sequence[Commit]) -> set[str]:
    """A tree lists no links or submodules, yet their lines are not dead."""
    paths: set[str] = set()
    for commit in reversed(commits):
        paths.update(commit.edited, (new for _, new in commit.moves))
        paths.difference_update(commit.deleted, (old for old, _ in commit.moves))
    return paths
