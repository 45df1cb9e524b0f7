"""Writes one repository's part of the graph, which follows from its facts and its people alone."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import msgspec
import numpy as np

from keystone_graph.base.paths import module_id
from keystone_graph.base.settings import Rules
from keystone_graph.base.text import printable, sanitize
from keystone_graph.base.web_urls import login_forge, pr_label
from keystone_graph.db.columns import (
    Ints,
    flags,
    ints,
    mapped,
    matches,
    mix,
    only_where,
    repeated,
    run_starts,
    taken,
    where,
)
from keystone_graph.db.parts import GraphPart
from keystone_graph.ingest.builder.change_rows import ChangeRows, search_digest, without_erased
from keystone_graph.ingest.builder.clues import unexplained_reverts
from keystone_graph.ingest.builder.credit import credit_changes
from keystone_graph.ingest.builder.facts import RepoFacts
from keystone_graph.ingest.builder.history import NONE
from keystone_graph.ingest.builder.knowledge import Knowledge
from keystone_graph.ingest.builder.module_rows import write_modules
from keystone_graph.ingest.builder.people import People
from keystone_graph.ingest.builder.pull_matching import opener_of


@dataclass(frozen=True)
class NamedRepo:
    """What the organisation calls a repository."""

    name: str
    key: str  # its folder among the organisation's files
    hosted_as: str | None = None
    former_names: tuple[str, ...] = ()


@dataclass
class RepoRows:
    """What was written, for the rows that span repositories to refer to."""

    changes: ChangeRows
    knowledge: Knowledge
    change_nodes: Ints
    module_nodes: Ints
    texts: int


def write_repo(
    part: GraphPart,
    repo: NamedRepo,
    facts: RepoFacts,
    people: People,
    person_nodes: Ints,
    rules: Rules,
    until: int,
) -> RepoRows:
    signers = [*map(people.signer, facts.history.signatures)]
    credit = credit_changes(facts, signers, rules)
    changes = ChangeRows(part, repo.name, facts, credit, people, signers)
    knowledge = Knowledge(facts, credit, rules)
    change_nodes = changes.write(person_nodes)
    modules = write_modules(part, repo.name, knowledge, people, person_nodes, change_nodes, until)
    ids_of = partial(people.with_logins, forge=login_forge(facts.site))
    node = part.nodes(
        "Repo",
        [repo.key],
        name=[repo.name],
        key=[repo.key],
        site=[facts.site],
        hosted_as=[repo.hosted_as],
        tip=[facts.tip],
        codeowners=[facts.codeowners_path],
        writers=[None if facts.may_push is None else ids_of(facts.may_push)],
        moves=[sorted(facts.places.folder_moves.items())],
        leads=[" ".join(facts.lead_keys)],
        former=[repo.former_names],
    )
    part.edges("IN", modules, node.repeat(len(modules)))
    _write_open_pulls(changes, modules)
    _write_ties(changes)
    _write_clues(changes, change_nodes, modules)
    _write_sections(changes, _write_documents(changes, modules))
    return RepoRows(changes, knowledge, change_nodes, modules, part.count("Text"))


def _write_open_pulls(rows: ChangeRows, module_nodes: Ints) -> None:
    pulls, touches = rows.facts.open_pulls, rows.facts.would_touch
    ids_of = partial(rows.people.with_logins, forge=login_forge(rows.facts.site))
    ids = [rows.repo + pr_label(one.number, one.url) for one in pulls]
    nodes = rows.part.nodes(
        "OpenPR",
        ids,
        id=ids,
        number=[one.number for one in pulls],
        title=without_erased(rows.people, [sanitize(one.title) for one in pulls]),
        url=[one.url for one in pulls],
        at=[one.created_at for one in pulls],
        draft=[one.draft for one in pulls],
        author=[next(iter(ids_of([opener_of(one)])), None) for one in pulls],
        requested=[ids_of(one.requested) for one in pulls],
        reviewed=[ids_of(one.reviewed) for one in pulls],
        paths=[[*map(printable, one.files)] for one in pulls],
    )
    ends = nodes[touches.change], module_nodes[touches.module]
    rows.part.edges("WOULD_TOUCH", *ends, share=touches.share, files=touches.files)


def _write_ties(rows: ChangeRows) -> None:
    humans, ties = [signer.human for signer in rows.signers], []
    workers = {*humans}
    for path, lead, editors in rows.facts.ties:
        if person := rows.people.accounts.fitting(lead).holder(
            {humans[at] for at in editors}, workers
        ):
            ties.append((printable(path), lead, person))
    rows.part.nodes(
        "Tie",
        [(path, lead.line, lead.name, person) for path, lead, person in ties],
        id=[module_id(rows.repo, path) for path, _, _ in ties],
        person=[person for _, _, person in ties],
        kind=[lead.kind for _, lead, _ in ties],
        line=[lead.line for _, lead, _ in ties],
        name=without_erased(rows.people, [lead.name for _, lead, _ in ties]),
        key=[lead.key for _, lead, _ in ties],
    )


def _write_clues(rows: ChangeRows, change_nodes: Ints, module_nodes: Ints) -> None:
    facts, comments, touches = rows.facts, rows.facts.comments, rows.credit.touches
    files = ints(one.file for one in comments)
    paths = taken(facts.places.path, files)
    lines = ints(one.line for one in comments)
    nodes = rows.part.nodes(
        "Clue",
        mix(paths, lines),
        kind=[one.kind for one in comments],
        text=without_erased(rows.people, [one.text for one in comments]),
        path=mapped(printable, paths),
        line=lines,
    )
    rows.part.edges("FOUND_IN", nodes, module_nodes[facts.layout.module[files]])

    clues = unexplained_reverts(facts, rows.credit, rows.signers)
    labels = facts.history.changes.label
    urls = facts.history.changes.url
    about = ints(change for _, change in clues)
    reverts = [rows.repo + labels[revert] for revert, _ in clues]
    nodes = rows.part.nodes(
        "Clue",
        [*zip(change_nodes[about].tolist(), reverts, strict=True)],
        kind=["revert"] * len(clues),
        text=reverts,
        change=change_nodes[about],
        url=[urls[revert] or None for revert, _ in clues],
    )
    clue, touch = matches(about, touches.change)
    rows.part.edges("FOUND_IN", nodes[clue], module_nodes[touches.module[touch]])


def _write_documents(rows: ChangeRows, module_nodes: Ints) -> dict[str, int]:
    """Gives their nodes by path."""
    documents, unnamed = rows.facts.documents, rows.people.unnamed
    paths = [one.path for one in documents]
    said = [[replace(it, text=unnamed(it.text)) for it in one.statements] for one in documents]
    nodes = rows.part.nodes(
        "Document",
        paths,
        repo=[rows.repo] * len(paths),
        path=paths,
        kind=[one.kind for one in documents],
        statements=[msgspec.json.encode(own).decode() for own in said],
    )
    about = nodes.repeat(ints(len(one.subjects) for one in documents))
    subjects = module_nodes[ints(module for one in documents for module in one.subjects)]
    lines = [own for one in documents for own in one.subjects.values()]
    rows.part.edges("DESCRIBES", about, subjects, lines=lines)
    return dict(zip(paths, nodes.tolist(), strict=True))


def _write_sections(rows: ChangeRows, documents: Mapping[str, int]) -> None:
    """They have a line and no link, since a link names the tip and so changes with each commit."""
    history, sections, places = rows.facts.history, rows.facts.sections, rows.facts.places
    is_named = flags(one.writer for one in rows.signers)[history.authors.signature]
    named = where(history.authors, is_named)
    editor = np.full(history.size + 1, NONE)
    named = where(named, run_starts(named.change))
    editor[named.change] = named.signature
    path = taken(places.path, sections.file)
    last = rows.aftermath.last_change[sections.file]
    title = mapped(lambda heading, path: printable(heading or path), sections.heading, path)
    searched = {
        "id": mapped(lambda path: printable(module_id(rows.repo, path)), path, rests_on=rows.repo),
        "title": without_erased(rows.people, title),
        "text": without_erased(rows.people, sections.text),
    }
    nodes = rows.part.nodes(
        "Text",
        mix(path, sections.line),
        **searched,
        digest=search_digest(*searched.values()),
        kind=repeated("document", len(last)),
        line=sections.line,
        at=only_where(last != NONE, history.changes.at[last]),
        signed=taken(rows.bylines("name"), editor[last]),
        writer=taken(rows.bylines("person"), editor[last]),
        repo=repeated(rows.repo, len(last)),
    )
    wholes = ints(documents.get(one, NONE) for one in places.path.values(sections.file))
    rows.part.edges("PART_OF", nodes[wholes != NONE], wholes[wholes != NONE])
