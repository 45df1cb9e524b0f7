"""Ties pages and tickets to changes and modules, by PR links, ticket keys and paths."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable

from keystone_graph.base.paths import ancestors
from keystone_graph.connectors.pages import records
from keystone_graph.connectors.pages.records import Page
from keystone_graph.ingest.builder.facts import Facts, PageFact, TextFact, Writer
from keystone_graph.ingest.builder.texts import SHORTEST_TEXT
from keystone_graph.ingest.documents.find import MIN_LENGTH
from keystone_graph.ingest.documents.sections import sections_of
from keystone_graph.ingest.git.message import Signature

MOST_CHANGES = 20
LEAST_SHARE = 0.25  # of a change's files, for what explains it to be about their module

_TICKET_KEY = re.compile(r"\b[A-Z][A-Z0-9_]{1,30}-\d{1,9}\b")
_ADDRESS = re.compile(r"https?://[^\s<>()\[\]\"'?#]+")
_CHANGE_ID = re.compile(r"(?<![\w.-])[\w.+-]{1,100}[#!]\d{1,9}\b")
_PATH = re.compile(r"(?<![\w.-])(?:([\w.+-]{1,100}):)?([\w.-]{1,80}(?:/[\w.-]{1,80}){0,12})(/?)")
_IN_REPOSITORY = re.compile(r"/([\w.+-]+)(?:/-)?/(?:blob|tree|src)/[^/]+/(.+)")


def add_pages(
    facts: Facts,
    pages: Iterable[Page],
    writer_of: Callable[[Signature], Writer | None],
) -> None:
    def known(one: records.Writer | None) -> Writer | None:
        return writer_of(Signature(one.name, one.address or "")) if one else None

    ties = None
    for page in pages:
        ties = ties or _Ties(facts)
        # A writer whom `known` does not give is erased, or a bot. So is a ticket's unnamed one.
        parts = [
            (part, writer)
            for part in page.parts
            if (writer := known(part.writer)) or not (part.writer or page.kind == "ticket")
        ]
        text = "\n\n".join(part.text for part, _ in parts)
        changes = ties.changes_of(page, text)
        title, ref = f"{page.key} {page.title}" if page.key else page.title, page.key or page.id
        facts.texts += [
            TextFact(
                page.kind,
                ref,
                f"{page.title}: {heading}" if heading else page.title,
                section,
                page.url or None,
                part.at,
                writer,
                None,
                page.source,
                changes=changes,
            )
            for part, writer in parts
            for heading, _, section in sections_of(part.text)
            if len(section) >= SHORTEST_TEXT
        ]
        modules = ties.modules_of(f"{page.title}\n{text}", changes)
        editors = {known(one) for one in (page.writer, *page.editors)}
        owner = known(page.assignee) if page.open else None
        if page.kind == "page" and len(editors) == 1:
            owner = editors.pop()
        said = modules if len(text.strip()) >= MIN_LENGTH else []
        facts.pages.append(
            PageFact(page, title, text if said else "", said, owner and owner.person)
        )


class _Ties:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._named: dict[str, list[int]] = defaultdict(list)  # changes that name a key or address
        self._called: dict[str, int] = {}  # by a change's own id and address
        for at, fact in enumerate(facts.changes):
            change, text = fact.change, f"{fact.change.title} {fact.text}"
            for name in {*_TICKET_KEY.findall(text), *_addresses(text)}:
                self._named[name].append(at)
            if change.label:
                self._called[facts.repos[fact.repo].name + change.label] = at
                self._called[change.url or change.label] = at
        self._paths: dict[str, set[int]] = defaultdict(set)
        for at, module in enumerate(facts.modules):
            names = [*module.files, *filter(None, [module.folder])]
            self._paths.update(
                (name, self._paths[name] | {at})
                for name in {*names, *(path.rpartition("/")[2] for path in module.files)}
            )

    def changes_of(self, page: Page, text: str) -> list[int]:
        cited = [*_CHANGE_ID.findall(text)]
        for address in _addresses(text):
            cited += ancestors(address)  # a link to a PR's files is one to the PR
        naming = (at for name in (page.key, page.url) if name for at in self._named.get(name, ()))
        found = {*naming, *(self._called[one] for one in cited if one in self._called)}
        return sorted(found)[:MOST_CHANGES]

    def modules_of(self, text: str, changes: Iterable[int]) -> list[int]:
        touches = (one for at in changes for one in self._facts.changes[at].touches)
        found = {one.module for one in touches if one.share >= LEAST_SHARE}
        linked = filter(None, map(_IN_REPOSITORY.search, _addresses(text)))
        named = [(one[1], one[2], "/") for one in linked] + _PATH.findall(_ADDRESS.sub("", text))
        for repo, path, slash in set(named):
            path = path.removeprefix("./").rstrip(".")
            if repo or slash or "/" in path or "." in path:  # a bare word is no path
                found.update(self._module_at(repo, path))
        return sorted(found)

    def _module_at(self, repo: str, path: str) -> list[int]:
        """None, if the path could mean several."""
        facts = self._facts
        if not repo and path not in self._paths and "/" in path:
            repo, _, path = path.partition("/")
        fitting = [
            at
            for at in self._paths.get(path, ())
            if repo in ("", facts.repos[facts.modules[at].repo].name)
        ]
        return fitting if len(fitting) == 1 else []


def _addresses(text: str) -> list[str]:
    return [one.rstrip(".,;/") for one in _ADDRESS.findall(text)] if "://" in text else []
