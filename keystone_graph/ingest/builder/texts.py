"""Chooses the text that `why` searches: what people wrote on changes, and in documents."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice

from keystone_graph.base.paths import module_id
from keystone_graph.base.web_urls import file_address, line_address
from keystone_graph.ingest.builder.changes import Change, Remark
from keystone_graph.ingest.builder.facts import Facts, RepoInput, TextFact, Writer
from keystone_graph.ingest.documents.sections import sections_of
from keystone_graph.ingest.git.description import MAX_DESCRIPTION
from keystone_graph.ingest.git.message import Signature

TEMPLATE_USES = 5  # a paragraph that stands in so many changes explains none of them
SHORTEST_TEXT = 30  # "LGTM, thanks!" is no passage
CHECKED_FILES = 8

_REVERT = re.compile(r'Revert:? "(.+?)(?: \(#\d+\))?"$')

WriterOf = Callable[[Signature], Writer | None]  # None for a bot, and for someone who is erased


def add_texts(facts: Facts, writer_of: WriterOf) -> None:
    counted = {(fact.repo, fact.change.key): at for at, fact in enumerate(facts.changes)}
    issues: dict[str | None, TextFact] = {}
    for number, repo in enumerate(facts.repos):
        changes = sorted(repo.history.changes, key=lambda change: -change.landed)
        templates = _templates(changes)
        editors = _note_what_followed(repo, changes)
        for change in changes:
            at = counted.get((number, change.key))
            is_hidden = at is not None and not facts.changes[at].change.label
            if not change.remarks or is_hidden:
                continue
            if at is None and not any(map(writer_of, change.authors)):
                continue
            for remark, writer, text in _by_people(change.remarks, writer_of, templates):
                is_own = remark.kind == "change"
                if is_own and at is not None and not facts.changes[at].writer:
                    facts.changes[at].writer, facts.changes[at].text = writer, text
                    continue
                title = remark.title or change.title
                if len(text) < SHORTEST_TEXT:
                    continue
                fact = TextFact(
                    *(remark.kind, repo.name + change.label, title, text),
                    *(remark.url or change.url, remark.at or change.at, writer, repo.name),
                    replaced=change.replaced,
                )
                kept = issues.setdefault(fact.url, fact) if remark.kind == "issue" else fact
                kept.changes += [] if at is None else [at]
                facts.texts += [fact] if kept is fact else []
        facts.texts += _documents(repo, editors, writer_of)


def _templates(changes: Iterable[Change]) -> set[str]:
    uses = Counter(
        paragraph
        for change in changes
        for paragraph in {one for remark in change.remarks for one in remark.text.split("\n\n")}
    )
    return {paragraph for paragraph, times in uses.items() if times >= TEMPLATE_USES}


def _by_people(
    remarks: Sequence[Remark], writer_of: WriterOf, templates: set[str]
) -> Iterator[tuple[Remark, Writer, str]]:
    """One person's description and commit messages are one text, with each paragraph once."""
    texts: dict[object, tuple[Remark, Writer, list[str]]] = {}
    seen = set()
    for at, remark in enumerate(remarks):
        if writer := writer_of(remark.writer):
            key = writer if remark.kind == "change" else at
            kept = texts.setdefault(key, (remark, writer, []))[2]
            for paragraph in remark.text.split("\n\n"):
                words = " ".join(paragraph.split()) if len(remarks) > 1 else paragraph
                if paragraph not in templates and words not in seen:
                    seen.add(words)
                    kept.append(paragraph)
    for remark, writer, paragraphs in texts.values():
        if text := "\n\n".join(paragraphs)[:MAX_DESCRIPTION].strip():
            yield remark, writer, remark.text if text == remark.text else text  # kept only once


def _note_what_followed(repo: RepoInput, newest_first: Iterable[Change]) -> dict[str, Change]:
    """Marks each change whose code is gone or has moved on. Gives each document's last change."""
    present, prose = repo.tree.files, repo.contents.prose
    edits: dict[str, int] = {}
    reverts: dict[str, str] = {}
    last: dict[str, Change] = {}
    for change in newest_first:
        files = [*islice(change.files, CHECKED_FILES)]
        later = [edits.get(path, 0) for path in files if path in present]
        change.edits_since = min(later, default=0)
        if revert := reverts.pop(change.title, None):
            change.replaced = f"it was reverted by {repo.name}{revert}"
        elif len(later) * 2 < len(files) and not _mostly_deleted(change):
            change.replaced = "most of the files that it changed are gone"
        if not revert and (found := _REVERT.match(change.title)):
            reverts[found[1]] = change.label
        for path in change.files:
            edits[path] = edits.get(path, 0) + 1
            if path in prose:
                last.setdefault(path, change)
    return last


def _mostly_deleted(change: Change) -> bool:
    """Then the files are gone by its own doing, and its word on that still stands."""
    return change.deleted * 2 > len(change.files)


def _documents(
    repo: RepoInput, last: Mapping[str, Change], writer_of: WriterOf
) -> Iterator[TextFact]:
    for path, markdown in repo.contents.prose.items():
        change, ref = last.get(path), module_id(repo.name, path)
        writer = next(filter(None, map(writer_of, change.authors)), None) if change else None
        url = repo.site and file_address(repo.site, repo.tree.tip, path)
        for heading, line, text in sections_of(markdown):
            if len(text) >= SHORTEST_TEXT:
                at = change.at if change else None
                link = line_address(url, line)
                yield TextFact("document", ref, heading or path, text, link, at, writer, repo.name)
