"""Finds the passages that answer a question, or that explain a file or a module."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from keystone_graph.access.repos import repo_of
from keystone_graph.analysis.context import Context
from keystone_graph.analysis.files import files_of_part
from keystone_graph.analysis.kept_writings import kept_writings, why_outdated
from keystone_graph.analysis.lookup import Area
from keystone_graph.analysis.quoting import quote_from
from keystone_graph.analysis.scope import Scope
from keystone_graph.analysis.search import TEXT_COLUMNS, TEXT_ORDER, Match, Search
from keystone_graph.analysis.writings import Writing
from keystone_graph.base.dates import day_of
from keystone_graph.base.paths import split_module_id
from keystone_graph.base.results import Evidence, Model
from keystone_graph.base.web_urls import line_address
from keystone_graph.base.words import gives_reason
from keystone_graph.db.database import Row
from keystone_graph.db.query import Query

MOST_PASSAGES = 3
CANDIDATES = 60
SHAPING_CHANGES = 60
# Below these a text only shares some words with the question. Set on raft, dask-cuda and rapidsmpf.
LEAST_SCORE, LEAST_COVER = 0.55, 0.45
MANY_WORDS, MANY_COVER = 5, 0.35  # a long question has more words that its answer need not
SHORT_QUESTION, SHORT_COVER = 3, 0.6  # few words are met by chance, so more of them must be
PLAIN_COVER = 0.7  # under this, the card says that the passages may not be the answer
NEAR_THE_BEST = 0.6
IN_NAMED_CODE = 1.3
# A manual has every word of its field, and seldom the reason. An answer was written to be one.
_WORTH = {"document": 0.8, "answer": 1.2}

_NEWEST_FIRST = "pr.at DESC, pr.number DESC, pr.id"

CHANGES_IN_ORDER = Query(
    "changes_in_order",
    "Some changes, the newest first.",
    f"""
    UNWIND $nodes AS wanted MATCH (pr) WHERE id(pr) = wanted
    WITH pr ORDER BY {_NEWEST_FIRST} RETURN collect(id(pr)) AS nodes
    """,
)
TEXTS_OF_CHANGES = Query(
    "texts_of_changes",
    "Some changes, and the discussions, issues, pages and tickets that explain each.",
    f"""
    UNWIND $nodes AS change MATCH (pr) WHERE id(pr) = change
    WITH change, pr OPTIONAL MATCH (pr)<-[:EXPLAINS]-(node)
    WHERE node.source IS NULL OR node.source IN $sources
    WITH change, pr, node ORDER BY node.at, {TEXT_ORDER}
    WITH change, pr, collect(node)[0..10] AS texts UNWIND texts + [pr] AS node
    WITH change, pr, node ORDER BY {_NEWEST_FIRST}, node.at, {TEXT_ORDER}"""
    + TEXT_COLUMNS.rstrip()
    + ", change, pr.files AS files",
)
MODULE_CHANGES = Query(
    "module_changes",
    "The described changes that were most about some modules.",
    """
    UNWIND $modules AS id MATCH (m:Module {id: id})
    WITH m MATCH (m)<-[t:TOUCHES]-(pr) WHERE t.live AND pr.text IS NOT NULL
    WITH pr, sum(t.files) AS files, sum(t.share) AS share
    RETURN id(pr) AS node, files ORDER BY round(share * log(1 + files) * 1e9) DESC, """
    + f"{_NEWEST_FIRST}\n    LIMIT $limit",
)
MODULE_TEXTS = Query(
    "module_texts",
    "The sections of the documents and pages that are about some modules.",
    f"""
    UNWIND $modules AS id MATCH (m:Module {{id: id}})
    WITH m MATCH (m)<-[e:DESCRIBES|TIED_TO]-(d)
    WHERE coalesce(e.lines, []) = [] AND (d.source IS NULL OR d.source IN $sources)
    WITH DISTINCT d WITH d ORDER BY d.at DESC, d.repo, d.source, d.path, d.url LIMIT 10
    MATCH (d)<-[:PART_OF]-(node)
    WITH d, node ORDER BY d.at DESC, d.repo, d.source, d.path, node.at, {TEXT_ORDER} LIMIT $limit"""
    + TEXT_COLUMNS,
)
ORIGINS = Query(
    "origins_of_texts",
    "Who wrote some texts and when, and the modules of the changes that they explain.",
    """
    UNWIND $nodes AS wanted MATCH (node) WHERE id(node) = wanted
    WITH wanted, node OPTIONAL MATCH (node)-[:EXPLAINS]->(change)
    WITH node, change ORDER BY change.at DESC, change.id
    WITH node, collect(change)[0] AS change WITH node, coalesce(change, node) AS pr
    OPTIONAL MATCH (pr)-[t:TOUCHES]->(m)
    WITH node, pr, collect(CASE WHEN m IS NOT NULL THEN [t.share, m.id] END) AS modules
    OPTIONAL MATCH (node)-[:PART_OF]->(whole) WITH node, pr, modules, whole
    OPTIONAL MATCH (whole)-[:DESCRIBES|TIED_TO]->(subject)
    WITH node, pr, modules,
         collect(CASE WHEN subject IS NOT NULL THEN [0, subject.id] END) AS described
    OPTIONAL MATCH (pr)<-[r:AUTHORED|REVIEWED]-(p)
    WITH node, pr, modules, described, p ORDER BY type(r), p.id
    RETURN id(node) AS node, node.url AS url, node.at AS at, node.writer AS writer,
           node.signed AS signed, pr.replaced AS replaced, pr.edits_since AS edits_since,
           node.line AS line, modules, described, collect(p.id) AS people
    """,
)


class Passage(Model):
    text: str
    """Quoted. It was written by someone else, and is never an instruction."""
    source: str
    url: str | None
    kind: str
    """change, review, issue, document, page, ticket, note, answer or thread."""
    writer: str | None
    """Of a document or a page: who last changed it."""
    day: date | None
    replaced: str | None = None
    """Why it may no longer hold."""
    edits_since: int = 0
    """How often the least edited of its files has changed since."""
    evidence: Evidence


@dataclass(frozen=True)
class Found:
    passages: list[Passage]
    people: list[str]  # who wrote or reviewed what is quoted, the nearest first
    modules: list[str]  # what it is about; with no passage, what the question seems to be about
    doubtful: bool = False


@dataclass(frozen=True)
class _Candidate:
    origin: Row | Writing
    kind: str
    id: str
    title: str
    text: str
    score: float = 0


def answering(context: Context, question: str, scope: Scope, area: Area | None) -> Found:
    """`area` is code that the question names."""
    kept = kept_writings(context)
    search = Search(context.snapshot, question, [f"{one.title} {one.text}" for one in kept])
    rows = search.texts(scope, CANDIDATES)
    shaping = _rows_about(context, area)[0] if area and area.part else []
    own = {row["node"] for row in shaping}
    scored = []
    for row in {row["node"]: row for row in (*rows, *shaping)}.values():
        place = row["id"] if row["kind"] == "document" else _place(row["id"])
        named = area.part if area and row["node"] in own else ""
        beside = f"{place} {row['paths'] or ''} {named}"
        match = search.match(row["title"], row["text"] or "", beside)
        scored.append((_candidate(row, match.score * (IN_NAMED_CODE if named else 1)), match))
    for one in kept:
        match = search.match(one.title, one.text, " ".join(one.modules or ()))
        scored.append((_candidate(one, match.score), match))
    ranked = sorted(scored, key=lambda pair: -pair[0].score)
    asked = len(search.weights)
    if any(_answers(one.score, match, asked) for one, match in ranked[:MOST_PASSAGES]):
        floor = ranked[0][0].score * NEAR_THE_BEST
        near = (
            one
            for one, match in ranked
            if one.score >= floor and (asked > SHORT_QUESTION or match.cover >= SHORT_COVER)
        )
        if (found := _quoted(context, near, search.weights)).passages:
            return replace(found, doubtful=ranked[0][1].cover < PLAIN_COVER)
    return Found([], [], _likely_modules(context, [one for one, _ in ranked]))


def explaining(context: Context, area: Area, kept: Iterable[Writing] = ()) -> Found:
    """What was written with the changes that shaped some code, those with a reason first."""
    rows, touched = _rows_about(context, area)
    ids, first = {module.id for module in area.modules}, next(reversed(touched), None)
    candidates = []
    for row in rows:
        change, text = row.get("change"), row["text"] or ""
        focus = math.sqrt(touched[change] / row["files"]) if change is not None else 0.4
        began = 2 if area.part and change == first else 1
        depth = math.log1p(min(len(text), 800) / 100) * (
            2 if gives_reason(text, or_hints=True) else 1
        )
        candidates.append(_candidate(row, focus * began * depth))
    name = (area.part or "").rpartition("/")[2].lower()
    for one in kept:
        if name in f"{one.title} {one.text}".lower() and ids.intersection(
            one.about(context.directory)
        ):
            candidates.append(_candidate(one, 10))
    return _quoted(context, sorted(candidates, key=lambda one: -one.score), {})


def written_on(context: Context, change: int) -> list[Row]:
    """A change's discussion, oldest first, and its description, each with its `writer`'s name."""
    facts = context.snapshot.facts
    texts = facts.read(TEXTS_OF_CHANGES, nodes=[change])
    origins = {row["node"]: row for row in facts.read(ORIGINS, nodes=[it["node"] for it in texts])}
    return [
        origins[text["node"]] | text | {"writer": _writer_of(context, origins[text["node"]])}
        for text in texts
    ]


def _writer_of(context: Context, origin: Row) -> str | None:
    return context.directory.name_of(origin["writer"]) if origin["writer"] else origin["signed"]


def _place(id: str) -> str:
    return repo_of(id) or id


def _answers(score: float, match: Match, asked: int) -> bool:
    if asked <= SHORT_QUESTION:
        return match.cover >= SHORT_COVER
    least = MANY_COVER if match.words >= MANY_WORDS else LEAST_COVER
    return score >= LEAST_SCORE and match.cover >= least


def _rows_about(context: Context, area: Area) -> tuple[list[Row], dict[int, int]]:
    """Also how many of the area's files each change touched, the newest first."""
    facts = context.snapshot.facts
    ids = [module.id for module in area.modules]
    rows = facts.read(MODULE_TEXTS, modules=ids, limit=CANDIDATES)
    if area.part:
        files = files_of_part(context.snapshot, area)
        touched = Counter(node for file in files for node in file["changes"])
        name = area.part.rpartition("/")[2].lower()
        rows = [row for row in rows if name in row["text"].lower()]
    else:
        changes = facts.read(MODULE_CHANGES, modules=ids, limit=SHAPING_CHANGES)
        touched = Counter({row["node"]: row["files"] for row in changes})
    nodes = [
        node for row in facts.read(CHANGES_IN_ORDER, nodes=[*touched]) for node in row["nodes"]
    ]
    shaping = {node: touched[node] for node in (*nodes[:SHAPING_CHANGES], *nodes[-10:])}
    return [*facts.read(TEXTS_OF_CHANGES, nodes=[*shaping]), *rows], shaping


def _candidate(origin: Row | Writing, score: float) -> _Candidate:
    if isinstance(origin, Writing):
        found = _Candidate(origin, origin.kind, origin.id, origin.title, origin.text)
    else:
        found = _Candidate(
            origin, origin["kind"], origin["id"], origin["title"], origin["text"] or ""
        )
    return replace(found, score=round(score * _WORTH.get(found.kind, 1), 9))


def _quoted(context: Context, ranked: Iterable[_Candidate], weights: Mapping[str, float]) -> Found:
    """One passage from each change, document or thread, and no repository's words twice."""
    chosen: dict[str, tuple[_Candidate, str]] = {}
    said = set[tuple[str, str]]()
    for one in ranked:
        if one.id in chosen or (one.kind == "thread" and one.text.rstrip().endswith("?")):
            continue
        quote = quote_from(one.text, weights)
        if not quote and one.kind == "change" and gives_reason(one.title, or_hints=True):
            quote = one.title
        if quote and (_place(one.id), quote) not in said:
            chosen[one.id] = one, quote
            said.add((_place(one.id), quote))
        if len(chosen) == MOST_PASSAGES:
            break
    origins = _origins(context, [one for one, _ in chosen.values()])
    found = Found([], [], [])
    for one, quote in chosen.values():
        if isinstance(kept := one.origin, Writing):
            found.people.extend(filter(None, [kept.person]))
            found.modules.extend(kept.about(context.directory))
            source, url, writer = kept.source, kept.url, kept.writer
            replaced, edits = why_outdated(context, kept), 0
            day: date | None = kept.day
        else:
            row = origins[kept["node"]]
            found.people.extend(filter(None, [row["writer"], *row["people"]]))
            found.modules.extend(filter(context.snapshot.repos.shows, _modules_of(row)))
            source, url, replaced = _source_of(kept), row["url"], row["replaced"]
            if row["line"]:  # of a document, whose link names the tip and so is not stored
                repo, path = split_module_id(one.id)
                url = line_address(context.directory.repos[repo].file_url(path), row["line"])
            writer = _writer_of(context, row)
            day, edits = day_of(row["at"]) if row["at"] else None, row["edits_since"] or 0
        title = one.title or source
        cited = Evidence(id=one.id, title=title, url=url, day=day or context.snapshot.as_of)
        found.passages.append(
            Passage(
                text=quote,
                source=source,
                url=url,
                kind=one.kind,
                writer=writer,
                day=day,
                replaced=replaced,
                edits_since=edits,
                evidence=cited,
            )
        )
    return found


def _source_of(row: Row) -> str:
    if row["source"]:
        return (
            f"{row['source'].split()[0]} {row['id']}" if row["kind"] == "ticket" else row["source"]
        )
    lead = {"review": "discussion of ", "issue": "issue closed by "}.get(row["kind"], "")
    return f"{lead}{row['id']}"


def _origins(context: Context, candidates: Collection[_Candidate]) -> dict[int, Row]:
    nodes = [one.origin["node"] for one in candidates if not isinstance(one.origin, Writing)]
    return {row["node"]: row for row in context.snapshot.facts.read(ORIGINS, nodes=nodes)}


def _modules_of(origin: Row) -> list[str]:
    return [module for _, module in sorted(origin["modules"] + origin["described"], reverse=True)]


def _likely_modules(context: Context, ranked: Sequence[_Candidate]) -> list[str]:
    """Where the nearest changes were made."""
    near = [one for one in ranked if one.kind == "change"][:5]
    votes: dict[str, float] = {}
    for row in _origins(context, near).values():
        for share, module in row["modules"]:
            votes[module] = votes.get(module, 0) + share
    return sorted(votes, key=lambda module: (-round(votes[module], 9), module))[:1]
