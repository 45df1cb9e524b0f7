"""Collects what is written about some modules, from every source that the caller may read."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

import msgspec
from pydantic import Field

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.directory import Module
from keystone_graph.analysis.kept_writings import note_writings, thread_writings
from keystone_graph.analysis.pages import stale_sources
from keystone_graph.analysis.writings import Writing
from keystone_graph.base.dates import format_date
from keystone_graph.base.results import Model
from keystone_graph.base.statements import Statement
from keystone_graph.base.web_urls import line_address
from keystone_graph.db.query import Query

log = logging.getLogger(__name__)

NEAR_LINES = 4
PAGES_EACH = 10

# What binds goes before what explains.
_ORDER = ("must", "procedure", "should", "reason", "command", "may")

DOCUMENTS = Query(
    "documents",
    "The documents that describe some modules.",
    """
    UNWIND $modules AS id MATCH (m:Module {id: id})<-[e:DESCRIBES]-(d:Document)
    WHERE d.source IS NULL
    RETURN d.path AS path, d.statements AS statements, m.id AS module,
           e.lines AS lines
    ORDER BY path
    """,
)
PAGES = Query(
    "pages_of_modules",
    "The newest pages and tickets that are tied to each of some modules, pages first.",
    """
    UNWIND $modules AS id MATCH (m:Module {id: id})
    WITH m MATCH (m)<-[:DESCRIBES|TIED_TO]-(d) WHERE d.source IN $sources
    WITH m, d ORDER BY d.kind, d.at DESC, d.path
    WITH m, collect(d)[0..$each] AS pages UNWIND pages AS d
    RETURN d.path AS title, d.url AS url, d.text AS text, collect(m.id) AS modules ORDER BY title
    """,
)


class DocumentLink(Model):
    title: str
    url: str | None


class Written(DocumentLink):
    kind: Literal["rule", "reason", "procedure", "command"]
    strength: Literal["must", "should", "may"] | None
    text: str
    also: list[DocumentLink] = Field(default_factory=list)
    """Other sources that say the same, as strictly."""


@dataclass
class Gathered:
    places: dict[str, list[DocumentLink]]  # by module
    statements: dict[str, list[Written]]
    failed: list[str]


def _documents(context: Context, modules: Sequence[Module]) -> Iterator[Writing]:
    for row in context.snapshot.facts.read(DOCUMENTS, modules=[module.id for module in modules]):
        statements = msgspec.json.decode(row["statements"], type=list[Statement])
        if lines := row["lines"]:  # a document about more than this module
            statements = [
                one for one in statements if any(0 <= one.line - at <= NEAR_LINES for at in lines)
            ]
        repo = context.directory.repos[context.directory.modules[row["module"]].repo]
        path, about = row["path"], [row["module"]]
        yield Writing("document", path, path, "", repo.file_url(path), about, statements=statements)


@lru_cache(maxsize=8192)
def statements_in(text: str, format: Literal["markdown", "plain"] = "markdown") -> list[Statement]:
    from keystone_graph.ingest.documents.statements import extract

    return extract(text, format)


def _pages(context: Context, modules: Sequence[Module]) -> Iterator[Writing]:
    ids = [module.id for module in modules]
    for row in context.snapshot.facts.read(PAGES, modules=ids, each=PAGES_EACH):
        yield Writing("page", row["title"], row["title"], row["text"], row["url"], row["modules"])


def statements_of(writing: Writing) -> Sequence[Statement]:
    if writing.statements is not None:
        return writing.statements
    found = statements_in(writing.text, "plain" if writing.kind == "note" else "markdown")
    if not found and writing.kind in ("note", "answer"):
        # Someone took the trouble to keep it, so it counts even if it states no rule.
        return [Statement("reason", f"{writing.title} {writing.text}".strip(), 1)]
    return found


def writings_about(
    context: Context, modules: Sequence[Module], writings: Iterable[Writing]
) -> Iterator[Writing]:
    wanted = {module.id for module in modules}
    for writing in writings:
        if about := [module for module in writing.about(context.directory) if module in wanted]:
            yield replace(writing, modules=about)


def writings_of(
    context: Context, modules: Sequence[Module], only_documents: bool = False
) -> tuple[list[Writing], list[str]]:
    """Also gives the sources that could not be read."""
    documents = [*_documents(context, modules)]
    if only_documents:
        return documents, []
    kept = writings_about(context, modules, [*note_writings(context), *thread_writings(context)])
    writings, failed = [*kept, *documents, *_pages(context, modules)], []
    for source in context.written_sources:
        try:
            writings += writings_about(context, modules, source.read(context.viewer))
        except Exception:  # whatever went wrong in one source, the others still have their say
            log.exception("Could not read %s", source.name)
            failed.append(source.name)
    return writings, failed


def gather(context: Context, modules: Sequence[Module], only_documents: bool = False) -> Gathered:
    """`only_documents` keeps to the repositories' own files."""
    writings, failed = writings_of(context, modules, only_documents)
    failed += [
        f"{one.source} ({'its last copy is used' if one.quoted else 'left out'})"
        for one in stale_sources(context)
    ]
    gathered = Gathered({}, {}, failed)
    for module in modules:
        own = [writing for writing in writings if module.id in (writing.modules or ())]
        firsts = {(writing.kind, writing.id): writing for writing in reversed(own)}  # of a thread
        gathered.places[module.id] = [_link(writing) for writing in reversed(firsts.values())]
        gathered.statements[module.id] = merged(own)
    return gathered


def owners_line(context: Context, module: Module) -> DocumentLink | None:
    """The CODEOWNERS line that covers most of a module."""
    repo = context.directory.repos[module.repo]
    if not (repo.codeowners and module.owners_line and module.owners):
        return None
    file = repo.file_url(repo.codeowners)
    return DocumentLink(
        title=" ".join(module.owners), url=file and line_address(file, module.owners_line)
    )


def merged(writings: Sequence[Writing]) -> list[Written]:
    """Of repeats the strictest stays, and cites every source that is as strict."""
    from keystone_graph.ingest.documents.statements import with_ties

    pairs = [(writing, statement) for writing in writings for statement in statements_of(writing)]
    found = []
    for ties in with_ties(pairs, lambda pair: pair[1]):
        links = {link.title: link for link in (_link(*pair) for pair in reversed(ties))}
        writing, one = ties[0]
        own = links.pop(_link(writing).title)
        found.append(
            Written(
                title=own.title,
                url=own.url,
                kind=one.kind,
                strength=one.strength,
                text=one.text,
                also=[*reversed(links.values())],
            )
        )
    return sorted(found, key=lambda one: _ORDER.index(one.strength or one.kind))


def _link(writing: Writing, statement: Statement | None = None) -> DocumentLink:
    url, title = writing.url, writing.source
    if statement and writing.kind == "document":
        url = line_address(url, statement.line)
    if writing.kind == "note" and writing.day:  # its id tells a reader nothing
        title = title.replace(writing.id, f"of {format_date(writing.day)}")
    return DocumentLink(title=title, url=url)
