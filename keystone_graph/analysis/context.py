"""What a tool is given: the organisation, whom the answer is for, and name lookup."""

from dataclasses import dataclass
from functools import cached_property

from keystone_graph.access.questions import Questions
from keystone_graph.access.records import Records
from keystone_graph.access.viewer import Viewer
from keystone_graph.analysis.directory import Directory, Module, Person
from keystone_graph.analysis.lookup import Area, find_area, find_either, find_person, find_repo
from keystone_graph.analysis.scope import EVERYWHERE, Scope, find_scope
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.analysis.workplace import Workplace
from keystone_graph.analysis.writings import WrittenSource
from keystone_graph.base.callers import Caller
from keystone_graph.base.errors import KeystoneError
from keystone_graph.memory.org import Org
from keystone_graph.memory.store import Store

SELF = ("me", "myself", "i")


@dataclass(frozen=True)
class Context:
    org: Org
    viewer: Viewer
    written_sources: tuple[WrittenSource, ...] = ()  # beside the repositories and the notes
    workplace: Workplace | None = None

    @cached_property
    def snapshot(self) -> Snapshot:
        return Snapshot(self.org, self.viewer)

    @property
    def caller(self) -> Caller:
        return self.viewer.caller

    @property
    def channel(self) -> str | None:
        return self.viewer.channel

    @property
    def store(self) -> Store:
        return self.snapshot.store

    @property
    def records(self) -> Records:
        return self.snapshot.records

    @property
    def questions(self) -> Questions:
        return self.snapshot.questions

    @property
    def directory(self) -> Directory:
        return self.snapshot.directory

    def person(self, text: str) -> Person:
        return find_person(self.directory, self._named(text))

    def people(self, texts: list[str]) -> list[Person]:
        return list({person.id: person for person in map(self.person, texts)}.values())

    def area(self, text: str) -> Area:
        return find_area(self.directory, text)

    def person_or_area(self, text: str) -> Person | Area:
        return find_either(self.directory, self._named(text))

    def scope(self, text: str | None) -> Scope:
        return find_scope(self.snapshot, text)

    def repo(self, text: str) -> str:
        return find_repo(self.directory, text)

    def modules_in(self, scope: Scope) -> list[Module]:
        modules = self.directory.modules.values()
        return list(modules) if scope == EVERYWHERE else [one for one in modules if one.id in scope]

    def _named(self, text: str) -> str:
        if text.lower() not in SELF:
            return text
        if self.caller.person is None:
            raise KeystoneError(
                "I don't know who you are in the history yet. "
                "Tell me with: /keystone link YOUR-LOGIN"
            )
        return self.caller.person
