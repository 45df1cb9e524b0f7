"""Ties pages and tickets to changes and modules, by PR links, ticket keys and paths."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from keystone_graph.base.paths import ancestors
from keystone_graph.base.readers import EVERYONE
from keystone_graph.base.text import printable
from keystone_graph.connectors.pages import records
from keystone_graph.connectors.pages.records import Page
from keystone_graph.db.columns import (
    Column,
    Ints,
    flags,
    ints,
    lists,
    mix,
    places_in_runs,
    taken,
    values_of,
    where,
)
from keystone_graph.db.parts import GraphPart
from keystone_graph.ingest.builder.change_rows import search_digest, without_erased
from keystone_graph.ingest.builder.people import Byline, People
from keystone_graph.ingest.builder.repo_rows import RepoRows
from keystone_graph.ingest.documents.find import MIN_LENGTH
from keystone_graph.ingest.documents.sections import SHORTEST_TEXT, sections_of
from keystone_graph.ingest.git.message import Signature

MOST_CHANGES = 20
LEAST_SHARE = 0.25  # of a change's files, for what explains it to be about their module

_TICKET_KEY = re.compile(r"\b[A-Z][A-Z0-9_]{1,30}-\d{1,9}\b")
_ADDRESS = re.compile(r"https?://[^\s<>()\[\]\"'?#]+")
_CHANGE_ID = re.compile(r"(?<![\w.-])[\w.+-]{1,100}[#!]\d{1,9}\b")
_PATH = re.compile(r"(?<![\w.-])(?:([\w.+-]{1,100}):)?([\w.-]{1,80}(?:/[\w.-]{1,80}){0,12})(/?)")
_IN_REPOSITORY = re.compile(r"/([\w.+-]+)(?:/-)?/(?:blob|tree|src)/[^/]+/(.+)")


class _Change(NamedTuple):
    age: int  # the time, negated, so that the newest sorts first
    id: str
    node: int
    modules: tuple[int, ...]  # those that it was about


class Mentionable(Struct):
    """What a page can name of one repository. Modules are nodes."""

    changes: list[_Change]
    naming: dict[str, list[int]]  # the changes that name a ticket's key or an address
    called: dict[str, int]  # by a change's own id and address
    paths: dict[str, set[int]]  # the modules that a path or a file's name can mean


class _Section(NamedTuple):
    page: int
    title: str
    text: str
    at: int
    writer: Byline | None


class _TiedPage(NamedTuple):
    text: str  # kept only if it is about some module
    owner: str | None  # an open ticket's assignee, or a page's only editor
    changes: list[_Change]
    modules: list[int]


def mentionable_of(rows: RepoRows) -> Mentionable:
    facts, credit, texts = rows.knowledge.facts, rows.knowledge.credit, rows.changes.texts
    changes = facts.history.changes
    shown = np.flatnonzero(credit.counts & ~credit.hidden)
    main = where(credit.touches, credit.touches.share >= LEAST_SHARE)
    about = lists(main.change, facts.history.size, rows.module_nodes[main.module]).values(shown)
    ids, ages = rows.changes.ids.values(shown), (-changes.at[shown]).tolist()
    listed = [*map(_Change, ages, ids, rows.change_nodes[shown].tolist(), map(tuple, about))]
    found = Mentionable(listed, defaultdict(list), {}, defaultdict(set))
    said = changes.title.values(shown), values_of(taken(texts.text, texts.description), shown)
    for at, (title, text, url) in enumerate(zip(*said, changes.url.values(shown), strict=True)):
        for name in {*_TICKET_KEY.findall(both := f"{title} {text}"), *_addresses(both)}:
            found.naming[name].append(at)
        found.called[ids[at]] = found.called[url or ids[at]] = at
    for path, file in facts.places.counted_files().items():
        module = int(rows.module_nodes[facts.layout.module[file]])
        found.paths[path].add(module)
        found.paths[path.rpartition("/")[2]].add(module)
    for one, module in zip(facts.layout.modules, rows.module_nodes.tolist(), strict=True):
        if one.folder:
            found.paths[one.folder].add(module)
    return found


def write_pages(
    part: GraphPart, pages: Sequence[Page], repos: Mapping[str, Mentionable], people: People
) -> None:
    """Only a page for everyone DESCRIBES, since counts and digests rest on that edge."""
    ties, tied, sections = _Ties(repos), list[_TiedPage](), list[_Section]()

    def byline_of(one: records.Writer | None) -> Byline | None:
        return people.signer(Signature(one.name, one.address or "")).writer if one else None

    for at, page in enumerate(pages):
        # A writer whom `byline_of` does not give is erased, or a bot. So is a ticket's unnamed one.
        parts = [
            (one, writer)
            for one in page.parts
            if (writer := byline_of(one.writer)) or not (one.writer or page.kind == "ticket")
        ]
        sections += [
            _Section(
                at, f"{page.title}: {heading}" if heading else page.title, text, one.at, writer
            )
            for one, writer in parts
            for heading, _, text in sections_of(one.text)
            if len(text.encode()) >= SHORTEST_TEXT
        ]
        text = "\n\n".join(one.text for one, _ in parts)
        changes = ties.changes_of(page, text)
        modules = ties.modules_of(f"{page.title}\n{text}", changes)
        editors = {byline_of(one) for one in (page.writer, *page.editors)}
        owner = byline_of(page.assignee) if page.open else None
        if page.kind == "page" and len(editors) == 1:
            owner = editors.pop()
        said = modules if len(text.strip()) >= MIN_LENGTH else []
        tied.append(_TiedPage(text if said else "", owner and owner.person, changes, said))

    nodes = part.nodes(
        "Document",
        [one.id for one in pages],
        source=[one.source for one in pages],
        path=without_erased(
            people, [f"{one.key} {one.title}" if one.key else one.title for one in pages]
        ),
        kind=[one.kind for one in pages],
        url=[one.url or None for one in pages],
        at=[one.at for one in pages],
        text=without_erased(people, [one.text for one in tied]),
        owner=[one.owner for one in tied],
    )
    each = ints(len(one.modules) for one in tied)
    subjects = ints(it for one in tied for it in one.modules)
    is_open = flags(EVERYONE in one.audience for one in pages).repeat(each)
    part.edges("DESCRIBES", nodes.repeat(each)[is_open], subjects[is_open])
    part.edges("TIED_TO", nodes.repeat(each)[~is_open], subjects[~is_open])
    texts = _write_sections(part, pages, sections, people)
    part.edges("PART_OF", texts, nodes[ints(one.page for one in sections)])
    explained = [tied[one.page].changes for one in sections]
    targets = ints(change.node for own in explained for change in own)
    part.edges("EXPLAINS", texts.repeat(ints(map(len, explained))), targets)


def _write_sections(
    part: GraphPart, pages: Sequence[Page], sections: Sequence[_Section], people: People
) -> Ints:
    page = ints(one.page for one in sections)
    searched: dict[str, Column] = {
        "id": taken([printable(one.key or one.id) for one in pages], page),
        "title": without_erased(people, [printable(one.title) for one in sections]),
        "text": without_erased(people, [one.text for one in sections]),
        "source": taken([one.source for one in pages], page),
    }
    return part.nodes(
        "Text",
        mix(taken([one.id for one in pages], page), places_in_runs(page)),
        **searched,
        digest=search_digest(*searched.values()),
        kind=taken([one.kind for one in pages], page),
        url=taken([one.url or None for one in pages], page),
        at=[one.at for one in sections],
        signed=[one.writer and one.writer.name for one in sections],
        writer=[one.writer and one.writer.person for one in sections],
    )


class _Ties:
    def __init__(self, repos: Mapping[str, Mentionable]) -> None:
        self._naming: dict[str, list[_Change]] = defaultdict(list)
        self._called: dict[str, _Change] = {}
        self._paths: dict[str, list[tuple[str, int]]] = defaultdict(list)
        for repo, one in repos.items():
            for name, changes in one.naming.items():
                self._naming[name] += (one.changes[at] for at in changes)
            self._called.update((name, one.changes[at]) for name, at in one.called.items())
            for path, modules in one.paths.items():
                self._paths[path] += ((repo, module) for module in modules)

    def changes_of(self, page: Page, text: str) -> list[_Change]:
        cited = [*_CHANGE_ID.findall(text)]
        for address in _addresses(text):
            cited += ancestors(address)  # a link to a PR's files is one to the PR
        naming = (one for name in (page.key, page.url) for one in self._naming.get(name or "", ()))
        found = {*naming, *(self._called[one] for one in cited if one in self._called)}
        return sorted(found)[:MOST_CHANGES]

    def modules_of(self, text: str, changes: Iterable[_Change]) -> list[int]:
        found = {module for one in changes for module in one.modules}
        linked = filter(None, map(_IN_REPOSITORY.search, _addresses(text)))
        named = [(one[1], one[2], "/") for one in linked] + _PATH.findall(_ADDRESS.sub("", text))
        for repo, path, slash in set(named):
            path = path.removeprefix("./").rstrip(".")
            if repo or slash or "/" in path or "." in path:  # a bare word is no path
                found.update(self._module_at(repo, path))
        return sorted(found)

    def _module_at(self, repo: str, path: str) -> list[int]:
        """None, if the path could mean several."""
        if not repo and path not in self._paths and "/" in path:
            repo, _, path = path.partition("/")
        fitting = [module for name, module in self._paths.get(path, ()) if repo in ("", name)]
        return fitting if len(fitting) == 1 else []


def _addresses(text: str) -> list[str]:
    return [one.rstrip(".,;/") for one in _ADDRESS.findall(text)] if "://" in text else []
