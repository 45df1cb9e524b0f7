"""Collects what is written about some modules, from every source that the caller may read."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import msgspec
from pydantic import Field

from keystone_graph.analysis.answers import answered_questions
from keystone_graph.analysis.context import Context
from keystone_graph.analysis.directory import Module
from keystone_graph.analysis.notes import visible_notes
from keystone_graph.analysis.pages import stale_sources
from keystone_graph.analysis.remembered import threads
from keystone_graph.analysis.rewrites import modules_of
from keystone_graph.analysis.written_sources import Writing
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
        yield Writing(
            row["path"], repo.file_url(row["path"]), [row["module"]], statements, has_lines=True
        )


def _notes(context: Context, modules: Sequence[Module]) -> Iterator[Writing]:
    wanted = {module.id for module in modules}
    for note in visible_notes(context):
        if about := [module for module in note.modules if module in wanted]:
            # Someone took the trouble to keep it, so it counts even if it states no rule.
            statements = statements_in(note.text, "plain") or [Statement("reason", note.text, 1)]
            yield Writing(f"{note.kind} of {format_date(note.day)}", None, about, statements)


@lru_cache(maxsize=8192)
def statements_in(text: str, format: Literal["markdown", "plain"] = "markdown") -> list[Statement]:
    from keystone_graph.ingest.documents.statements import extract

    return extract(text, format)


def _pages(context: Context, modules: Sequence[Module]) -> Iterator[Writing]:
    ids = [module.id for module in modules]
    for row in context.snapshot.facts.read(PAGES, modules=ids, each=PAGES_EACH):
        yield Writing(row["title"], row["url"], row["modules"], statements_in(row["text"]))


def _threads(context: Context, modules: Sequence[Module]) -> Iterator[Writing]:
    wanted, found = {module.id for module in modules}, dict[str, Writing]()
    for one in threads(context):
        if about := wanted.intersection(one.about(context)):
            kept = found.get(one.id, Writing(one.source, one.url, (), ()))
            said = [*kept.statements, *statements_in(one.text)]
            found[one.id] = Writing(kept.title, kept.url, sorted({*kept.modules, *about}), said)
    yield from found.values()


def answer_writings(context: Context, modules: Sequence[Module]) -> Iterator[Writing]:
    for one in answered_questions(context, [module.id for module in modules]):
        whole = Statement("reason", f"{context.questions.wording(one)} {one.answer}", 1)
        about = [module.id for module in modules_of(context.snapshot, one)]
        yield Writing(f"answer {one.id}", one.url, about, statements_in(one.answer) or [whole])


def writings_of(
    context: Context, modules: Sequence[Module], only_documents: bool = False
) -> tuple[list[Writing], list[str]]:
    """Also gives the sources that could not be read."""
    readers = (_documents,) if only_documents else (_notes, _threads, _documents, _pages)
    writings = [one for read in readers for one in read(context, modules)]
    failed = []
    for source in () if only_documents else context.written_sources:
        try:
            writings += source.read(context.directory, modules, context.viewer)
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
    about = {one.id: [w for w in writings if one.id in w.modules] for one in modules}
    return Gathered(
        {
            id_: [DocumentLink(title=one.title, url=one.url) for one in own]
            for id_, own in about.items()
        },
        {id_: merged(own) for id_, own in about.items()},
        failed,
    )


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

    pairs = [(writing, statement) for writing in writings for statement in writing.statements]
    found = []
    for ties in with_ties(pairs, lambda pair: pair[1]):
        links = {writing.title: _link(writing, one) for writing, one in reversed(ties)}
        writing, one = ties[0]
        own = links.pop(writing.title)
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


def _link(writing: Writing, one: Statement) -> DocumentLink:
    url = line_address(writing.url, one.line) if writing.has_lines else writing.url
    return DocumentLink(title=writing.title, url=url)
