"""An organisation as one question sees it: one build, one day, and one viewer."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from functools import cached_property
from weakref import WeakKeyDictionary

from keystone_graph.access.facts import VisibleFacts
from keystone_graph.access.questions import Questions
from keystone_graph.access.records import Records
from keystone_graph.access.repos import VisibleRepos, repo_audiences
from keystone_graph.access.viewer import ANYONE, Viewer
from keystone_graph.analysis.directory import Directory, Repo
from keystone_graph.analysis.marks import apply_marks
from keystone_graph.analysis.module_files import ModuleFiles
from keystone_graph.analysis.ranking.ranking import Ranking
from keystone_graph.base.dates import day_of, earliest_day_at
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.results import Behind
from keystone_graph.base.web_urls import login_forge, web_address
from keystone_graph.db.build_info import BuildInfo, read_build, read_revision
from keystone_graph.db.database import Database
from keystone_graph.memory.availability import Absence
from keystone_graph.memory.marks import MARKS, Mark, all_marks
from keystone_graph.memory.org import Org
from keystone_graph.memory.store import Store

# For each organisation: its build's directory, that with the marks, and what the second rests on.
_directories: WeakKeyDictionary[Database, dict[str, tuple[Directory, Directory, object]]] = (
    WeakKeyDictionary()
)


NOT_OURS = ("outsider", "bot")  # a bot that was marked is a person until the graph is rebuilt


class NotSynced(KeystoneError):
    pass


class GraphReplaced(KeystoneError):
    pass


class Snapshot:
    def __init__(self, org: Org, viewer: Viewer = ANYONE) -> None:
        """It holds only what the viewer may see."""
        self.org = org
        self.viewer = viewer
        self.rules = org.rules
        build = read_build(org.facts)
        if build is None:
            raise NotSynced(
                f"Keystone has not read any history of {org.name} yet. "
                "Run: keystone sync PATH_OR_URL"
            )
        self.as_of: date = day_of(build.as_of)
        self.today: date = build.pinned or day_of(org.clock())
        self.earliest_day: date = build.pinned or earliest_day_at(org.clock())
        known = _directories.setdefault(org.database, {})
        unread = Directory(org.facts, build)
        history, directory, basis = known.get(org.name, (unread, unread, None))
        wanted = (build.revision, org.store.revision(MARKS), self.today, self.rules)
        if basis != wanted:
            if history.build.revision != build.revision:
                history = unread
            directory = apply_marks(history, all_marks(org), self.today, self.rules)
            known[org.name] = (history, directory, wanted)
        self.audiences = repo_audiences(build.repos, org.settings.sources, directory.audiences)
        self.repos = VisibleRepos(org, viewer, self.audiences, directory.follow_repo)
        self.store = Store(org.memory, directory.id_today)
        self.records = Records(org, self.store, viewer, self.repos, build.sources)
        self.questions = Questions(
            self.store,
            viewer,
            self.repos,
            lambda about: {one.id for one in directory.follow_module(about.module, about.apart)},
        )
        self.facts = VisibleFacts(org, self.repos, self.records.quoted_sources)
        self._history, self._whole_directory = history, directory
        self.directory = directory.without(self.repos.hidden)
        shown = [repo for repo in build.repos if repo.name not in self.repos.hidden]
        self.build: BuildInfo = build.model_copy(update={"repos": shown})

    @property
    def ranking(self) -> Ranking:
        """It names modules only beside those asked about, in their own repository."""
        return self._history.ranking

    @property
    def module_files(self) -> ModuleFiles:
        """It gives only the modules asked about."""
        return self._history.module_files

    def hosted_repo(self, name: str) -> Repo | None:
        """The one that the settings mean by an address or by `owner/repo`, whoever is asking.

        A name that two forges have, or that is a source itself, is GitHub's.
        """
        wanted = (web_address(name) or name).lower()
        found = [
            repo
            for repo in self._whole_directory.repos.values()
            if repo.hosted_as
            and wanted in (repo.hosted_as.lower(), (repo.site or "").partition("#")[0].lower())
        ]
        is_a_source = any(one.location.lower() == wanted for one in self.org.settings.sources)
        if "://" not in wanted and (len(found) > 1 or is_a_source):
            found = [repo for repo in found if not login_forge(repo.site)]
        return self.directory.repos.get(found[0].name) if found else None

    def holds_hidden_code(self, person: str) -> bool:
        return any(
            module.repo in self.repos.hidden
            and module.mark != "retired"
            and person in module.holders
            for module in self._whole_directory.modules.values()
        )

    @cached_property
    def all_absences(self) -> Mapping[str, Absence]:
        """With leave that has not begun yet."""
        marked = self.records.absences(self.today, self.earliest_day)
        absences = (self._leavers_of_plans | marked).items()
        return {person: absence for person, absence in absences if person in self.directory.people}

    @cached_property
    def absences(self) -> Mapping[str, Absence]:
        """Everyone who is leaving, away or gone. None of them is named as a successor."""
        return {
            person: absence
            for person, one in self.all_absences.items()
            for is_ahead in [one.start and one.start > self.today]
            if (absence := self._leavers_of_plans.get(person) if is_ahead else one)
        }

    @cached_property
    def leaving(self) -> Collection[str]:
        return {
            person
            for person, one in self.absences.items()
            if one.state == "leaving" or (one.state == "away" and person in self._leavers_of_plans)
        }

    def announced_last_day(self, person: str) -> date | None:
        absence = self.absences.get(person) if person in self.records.announced_leavers else None
        return absence.day if absence and absence.state == "leaving" else None

    @cached_property
    def _leavers_of_plans(self) -> dict[str, Absence]:
        return self.records.leavers_of_plans(self.earliest_day)

    @cached_property
    def gone(self) -> Collection[str]:
        return {person for person, absence in self.absences.items() if absence.state == "gone"}

    def is_active(self, person: str) -> bool:
        """Whether what they know is retained."""
        found = self.directory.people[person]
        return found.active and found.standing not in NOT_OURS and person not in self.gone

    def is_member(self, person: str) -> bool:
        return self.is_active(person) and self.directory.people[person].standing == "member"

    def outsiders(self) -> list[str]:
        people = self.directory.people.values()
        return [person.id for person in people if person.active and person.standing in NOT_OURS]

    def stale_repos(self) -> dict[str, date]:
        """The repositories that failed or are overdue, and the day each was last read."""
        overdue = 0 if self.build.pinned else self.org.clock() - self.rules.stale_hours * 3600
        stale = (repo for repo in self.build.repos if repo.failing or repo.read_at < overdue)
        return {one.name: day_of(one.read_at) for one in stale}

    def repos_behind(self) -> list[Behind]:
        """Those whose work goes to another branch, unless an admin has turned that one down."""
        found = []
        for repo in self.build.repos:
            if busier := repo.busier_branch:
                marks = self.branch_marks(repo.name)
                is_switched = any(mark.value == busier for mark in marks)
                behind = Behind(
                    repo=repo.name,
                    branch=repo.branch or "HEAD",
                    busier_branch=busier,
                    is_switched=is_switched,
                    may_switch=self.viewer.is_admin and not is_switched,
                )
                found += [] if any(mark.text == busier for mark in marks) else [behind]
        return found

    def branch_marks(self, repo: str) -> list[Mark]:
        marks = (mark for mark in self.directory.marks if mark.kind == "branch")
        return [mark for mark in marks if self.directory.follow_repo(mark.subject) == repo]

    def _check_current(self) -> None:
        """Raises if a sync has changed the graph since this was taken."""
        if read_revision(self.org.facts) != self.build.revision:
            # Its lists are read on first use, so they may be of the other build.
            _directories[self.org.database].pop(self.org.name, None)
            raise GraphReplaced("A sync brought new history in the middle of that. Ask again.")

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Rows of two builds can make a wrong answer or any failure, so both ends are checked.

        A failure on a graph that was not replaced is a real one, and passes through.
        """
        try:
            yield
        finally:
            self._check_current()
