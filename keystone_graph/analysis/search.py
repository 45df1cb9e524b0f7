"""Ranked search. The text index finds what has a question's rare words; BM25 orders it."""

import math
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate, islice, pairwise

from keystone_graph.analysis.knowledge import evidence_of, sum_by_person
from keystone_graph.analysis.scope import EVERYWHERE, Scope
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.analysis.text_index import TextIndex, Worth
from keystone_graph.base.results import Evidence
from keystone_graph.base.unspaced import UNSPACED, cut, without_asking
from keystone_graph.base.words import (
    COMMON,
    as_searched,
    count_words,
    parts_of,
    runs_in,
    stem,
    stems_in,
)
from keystone_graph.db.database import Row
from keystone_graph.db.query import Query

MOST_WORDS, MOST_NAME_WORDS, LONGEST_WORD = 24, 6, 60
LISTED_CHANGES = 10
ALIKE_CHANGES = 300
NEAR_THE_BEST = 0.3
SUBJECT_POWER = 3
LEAST_SUBJECT_PART = 0.3
# The rarest words are followed to this many texts in all. The others only order what is found.
MOST_POSTINGS = 12_000
SMALLEST_CORPUS = 200  # in fewer texts, a word is not common for being in most of them
SATURATION, LENGTH_EFFECT, USUAL_LENGTH, TITLE_WEIGHT, PAIR_WEIGHT = 1.2, 0.5, 60, 2, 0.25

# Words that people put around a subject, and that a title about it need not have.
_FILLER = re.compile(
    r"a|an|the|our|my|of|for|in|on|to|and|or|about|with|how|is|it|that|this|logic|code|stuff"
    r"|module|modules|part|parts|area|things?|works?|best|most|system|layer|handling|support"
)
_PLACE = re.compile(r"\bin (?:the )?([\w.+-]+)(?: repo(?:sitory)?)?(?![\w/:'])", re.IGNORECASE)

TEXT_COLUMNS = """
    RETURN id(node) AS node, coalesce(node.kind, 'change') AS kind, node.id AS id,
           node.title AS title, node.text AS text, node.paths AS paths, node.source AS source
    """
# Node ids say nothing of time, and differ between two graphs of one history, so no order rests on
# them. Of a document's sections, the one with the shorter address has the earlier line.
TEXT_ORDER = "node.line, size(node.url), node.url, node.id, node.title, node.text"
FIND_TEXTS = Query(
    "find_texts",
    "The texts that the index found, those with the weightiest words first.",
    f"""
    UNWIND $found AS found WITH found[0] AS wanted, found[1] AS weight
    MATCH (node) WHERE id(node) = wanted
    WITH node, weight ORDER BY weight DESC, labels(node), node.at DESC, {TEXT_ORDER}"""
    + TEXT_COLUMNS,
)
TOPIC_CHANGES = Query(
    "topic_changes",
    "The first changes that the index found in some modules, with who worked on each.",
    """
    UNWIND $ranked AS found WITH found[0] AS rank, found[1] AS wanted
    MATCH (pr) WHERE id(pr) = wanted WITH pr, rank
    WHERE $modules IS NULL OR any(id IN [(pr)-[:TOUCHES]->(m) | m.id] WHERE id IN $modules)
    WITH pr, rank ORDER BY rank LIMIT $limit
    MATCH (pr)<-[r:AUTHORED|REVIEWED]-(p:Person)
    RETURN id(pr) AS node, pr.id AS id, pr.title AS title, pr.url AS url, pr.at AS at,
           pr.paths AS paths, collect([p.id, r.weight, type(r) = 'AUTHORED']) AS people
    """,
)


def words_of(text: str) -> list[str]:
    """For matching names and notes, where every word has to fit."""
    words = re.findall(r"[^\W_]+", text.lower())
    return ([word for word in words if not _FILLER.fullmatch(word)] or words)[:MOST_NAME_WORDS]


@dataclass(frozen=True)
class Match:
    score: float  # about 1 for a text of the usual length that has each word once
    cover: float  # the part of the words that it has, each weighed by its rarity
    words: int


class Search:
    """One question against the index."""

    def __init__(
        self,
        snapshot: Snapshot,
        text: str,
        notes: Sequence[str] = (),
        *,
        changes_only: bool = False,
    ) -> None:
        """`notes` are texts outside the index that will be matched too."""
        self._snapshot, build = snapshot, snapshot.build
        self._total = build.changes + (0 if changes_only else build.texts or 0)
        self._index = TextIndex(snapshot, changes_only=changes_only)
        self._count = cache(self._index.count)
        asked = _asked(text, lambda pair: self._count(pair) or any(pair in note for note in notes))
        self._words = dict(islice({stem(word): word for word in asked}.items(), MOST_WORDS))
        self._pairs = set(pairwise(map(stem, asked)))

    @cached_property
    def weights(self) -> Mapping[str, float]:
        """By stem. A word that nobody wrote weighs as much as the rarest."""
        total = max(self._total, SMALLEST_CORPUS)
        return {one: math.log(1 + total / (self._count(one) + 1)) for one in self._words}

    def words(self, *, written: bool) -> list[str]:
        """Those that some text has, or those that none has."""
        return [word for one, word in self._words.items() if bool(self._count(one)) == written]

    def nodes(
        self, scope: Scope, limit: int, worth: Worth = lambda weight, at: weight
    ) -> dict[int, float]:
        """Those with the most of the words, the best first, each with the weight of its words."""
        known = sorted(filter(self._count, self._words), key=lambda one: (self._count(one), one))
        postings = accumulate(map(self._count, known))
        followed = [one for one, sum_ in zip(known, postings, strict=True) if sum_ <= MOST_POSTINGS]
        weights = {one: self.weights[one] for one in followed or known[:1]}
        return self._index.best(weights, scope.repo, limit, worth) if weights else {}

    def texts(self, scope: Scope, limit: int) -> list[Row]:
        return self._snapshot.facts.read(FIND_TEXTS, found=[*self.nodes(scope, limit).items()])

    def match(self, title: str, text: str, beside: str = "") -> Match:
        """`beside` is where the text lies: its repository and paths."""
        whole_text = as_searched(f"{title} {text} {beside}").lower()
        if not any(one in whole_text for one in self.weights):  # a stem begins its word
            return Match(0, 0, 0)
        heading, body = stems_in(title), stems_in(text)
        times = Counter(one for one in (*heading * TITLE_WEIGHT, *body) if one in self.weights)
        times.update(self.weights.keys() & stems_in(beside))
        length = 1 - LENGTH_EFFECT + LENGTH_EFFECT * count_words(heading + body) / USUAL_LENGTH
        score = sum(
            self.weights[one] * n * (SATURATION + 1) / (n + SATURATION * length)
            for one, n in times.items()
        )
        pairs = self._pairs.intersection(pairwise([*heading, "", *body]))
        pairs |= {
            one for one in self._pairs if UNSPACED.match(one[0]) and "".join(one) in whole_text
        }
        for pair in pairs:
            score += PAIR_WEIGHT * sum(self.weights.get(one, 0) for one in pair)
        whole = sum(self.weights.values()) or 1
        return Match(score / whole, sum(self.weights[one] for one in times) / whole, len(times))


def _asked(question: str, count: Callable[[str], int]) -> list[str]:
    """The words that tell what it is about."""
    words: list[str] = []
    for run in runs_in(without_asking(question)):
        if not UNSPACED.match(run):
            words += (word[:LONGEST_WORD] for word in parts_of(run) if word not in COMMON)
        elif len(words) < MOST_WORDS:
            words += cut(run[:LONGEST_WORD], count)
    if not words:  # what looks like grammar may be the subject
        return [word for run in UNSPACED.findall(question) for word in re.findall("..?", run)]
    return [word for word in words if not _FILLER.fullmatch(word)] or words


def place_in(snapshot: Snapshot, text: str) -> tuple[str, Scope]:
    """Takes "in the browser" out of a text, where just one repository has that word in its name."""
    for found in _PLACE.finditer(text):
        word, repos = found[1].lower().rstrip("."), snapshot.directory.repos
        named = [one for one in repos if one.lower() == word]
        if not named and not text[found.end() :].strip("?. "):
            named = [one for one in repos if word in re.split(r"[-_.]", one.lower())]
        if len(named) == 1 and (rest := f"{text[: found.start()]} {text[found.end() :]}".strip()):
            return rest, Scope(named[0])
    return text, EVERYWHERE


@dataclass
class Topic:
    rows: list[Row]  # shaped like those of `knowers`
    matched: int
    weightiest: list[Evidence]
    found_words: list[str]
    missing_words: list[str]


def _alike_changes(snapshot: Snapshot, search: Search, scope: Scope) -> list[tuple[Row, float]]:
    """Each with the part of the subject that it has. A title or a path counts in full."""
    as_of, half_life = snapshot.build.as_of, snapshot.rules.half_life
    weights = search.nodes(
        scope,
        MOST_POSTINGS if scope.team else ALIKE_CHANGES,  # only the graph knows a change's modules
        lambda weight, at: SUBJECT_POWER * math.log2(weight) - (as_of - at) / half_life,
    )
    modules = [*scope.held, *scope.owned] if scope.team else None
    rows = snapshot.facts.read(
        TOPIC_CHANGES, ranked=[*enumerate(weights)], modules=modules, limit=ALIKE_CHANGES
    )
    whole = sum(search.weights.values())
    likeness = [
        (row, (weights[row["node"]] / whole + cover) / 2)
        for row in rows
        for cover in [search.match(row["title"], "", row["paths"]).cover]
    ]
    return sorted(likeness, key=lambda one: (-round(one[1], 6), -one[0]["at"], one[0]["id"]))


def knowers_of_topic(snapshot: Snapshot, text: str, scope: Scope) -> Topic | None:
    subject, scope = (text, scope) if scope.name else place_in(snapshot, text)
    search = Search(snapshot, subject, changes_only=True)
    alike = _alike_changes(snapshot, search, scope)
    if not alike or alike[0][1] < LEAST_SUBJECT_PART:
        return None
    best, as_of = alike[0][1], snapshot.build.as_of
    near = [(row, part / best) for row, part in alike if part >= best * NEAR_THE_BEST]
    # Whom to ask about a subject changes faster than who holds a module, so age counts twice.
    parts = [
        (row, part**SUBJECT_POWER * 0.5 ** ((as_of - row["at"]) / snapshot.rules.half_life))
        for row, part in near
    ]
    rows = sum_by_person(snapshot, text, parts)
    cited = [evidence_of(row) for row, _ in near[:LISTED_CHANGES]]
    found, missing = search.words(written=True), search.words(written=False)
    return Topic(rows, len(near), cited, found, missing) if rows else None
