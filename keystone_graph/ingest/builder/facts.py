"""An organisation's facts, ready to load. People and modules are named by list position."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import Struct

from keystone_graph.connectors.github.records import GitHubData, OpenPull
from keystone_graph.connectors.pages.records import Page
from keystone_graph.ingest.builder.changes import Change, History
from keystone_graph.ingest.builder.identity import Identity
from keystone_graph.ingest.documents.find import Document
from keystone_graph.ingest.git.tree import Tree
from keystone_graph.ingest.repos.contents import Contents


@dataclass
class RepoInput:
    name: str
    key: str  # its folder among the organisation's files
    site: str | None
    github: str | None
    tree: Tree
    history: History
    github_data: GitHubData | None = None
    contents: Contents = field(default_factory=lambda: Contents(None, []))
    former_names: tuple[str, ...] = ()


@dataclass(slots=True)
class PersonFact:
    identity: Identity
    last: int = 0
    last_year: int = 0  # changes written or reviewed
    handles: tuple[str, int] | None = None  # the one person whose work they merge, and how often


@dataclass(slots=True)
class ModuleFact:
    repo: int
    folder: str
    kind: str
    files: list[str]
    size: float = 0  # in files of code of the usual length
    languages_not_read: list[str] = field(default_factory=list)  # for imports, by extension
    imports_read: bool = False  # of any of its code
    owners: list[str] = field(default_factory=list)  # as CODEOWNERS has them, without addresses
    owners_line: int | None = None


class Touch(Struct, gc=False):
    """What one change did in one module."""

    module: int
    files: int
    share: float  # of the change's files
    live: float  # the part of that share which is the module's own code, as it exists today
    credit: float = 0.0  # the knowledge that it gives: all of `live`, and a little for the rest


class Writer(NamedTuple):
    name: str
    person: str | None = None  # their id, if they are in the history


class ChangeFact(Struct, gc=False):
    repo: int
    change: Change
    authors: list[int]
    author_weight: float
    reviewers: dict[int, str]  # with the review's state
    touches: list[Touch]
    by_agent: bool = False  # a coding agent is among its authors
    unheld: bool = False  # its authors are erased, or no person wrote or reviewed it
    text: str = ""  # its description
    writer: Writer | None = None


@dataclass(slots=True)
class TextFact:
    """Any text to search, other than a counted change's description."""

    kind: str
    ref: str  # what a card cites
    title: str
    text: str
    url: str | None
    at: int | None
    writer: Writer | None
    repo: str | None
    source: str | None = None  # the space or project, whose audience holds for it
    replaced: str | None = None
    changes: list[int] = field(default_factory=list)  # those that it explains


@dataclass(slots=True)
class PageFact:
    page: Page
    title: str
    text: str  # kept only if it is about some module
    modules: list[int]
    owner: str | None  # an open ticket's assignee, or a page's only editor


@dataclass
class OpenFact:
    repo: int
    pull: OpenPull
    author: int | None
    requested: list[int]
    reviewed: list[int]
    touches: list[Touch]


@dataclass
class Dependency:
    imports: int
    path: str
    line: int


@dataclass
class Facts:
    as_of: int
    repos: list[RepoInput]
    people: list[PersonFact] = field(default_factory=list)
    bots: list[str] = field(default_factory=list)
    modules: list[ModuleFact] = field(default_factory=list)
    changes: list[ChangeFact] = field(default_factory=list)  # newest first
    open_pulls: list[OpenFact] = field(default_factory=list)
    writers: dict[int, list[int]] = field(default_factory=dict)  # by repository, where known
    sole_files: Mapping[tuple[int, int], list[str]] = field(default_factory=dict)  # person, module
    dependencies: Mapping[tuple[int, int], Dependency] = field(default_factory=dict)
    # A repository, its document, and by module the lines about it; none if all of it is.
    documents: list[tuple[int, Document, dict[int, list[int]]]] = field(default_factory=list)
    texts: list[TextFact] = field(default_factory=list)
    pages: list[PageFact] = field(default_factory=list)
    dormant: set[int] = field(default_factory=set)  # repositories
    skipped: Counter[str] = field(default_factory=Counter)
    unresolved_imports: int = 0
    unparsed_files: int = 0
    # Takes erased people's names out of a text. It is for the load: until then, titles must match.
    unnamed: Callable[[str], str] = str
