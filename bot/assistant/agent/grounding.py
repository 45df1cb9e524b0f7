"""Holds each sentence of an answer against the rows that it cites.

This checks what a program can: that person, module, figure and status belong together. What the
words mean is left to `second_reading`.
"""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from bot.assistant.agent.draft import Claim, Draft, result_of
from bot.assistant.agent.prompt import model_text
from bot.assistant.agent.row_facts import (
    EITHER_BROKEN,
    STATUSES,
    Fact,
    RowFacts,
    Subjects,
    figures_in,
)
from bot.assistant.agent.rows import Table
from bot.assistant.reading.names import key_of, names_in
from bot.assistant.reading.vocabulary import vocabulary
from bot.cards.markup import percent
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.dates import MONTH, NUMBER_WORDS
from keystone_graph.base.text import fold

LONGEST_ANSWER = 1600
FEW = 3

_FIGURE = re.compile(
    rf"(?:(?<![\w#@/.,:-])(?P<digits>\d+(?:,\d{{3}})*(?:\.\d+)?)|\b(?P<word>{'|'.join(NUMBER_WORDS)}"
    r"|no|nothing)\b)(?P<percent> ?%| per ?cent\b)?(?![\w/]|[.,]\d)"
)
_STATUS_COUNT = re.compile(
    r"(?: (?:modules?|more|is|are|would|will|be|becomes?|ends?|up|left|goes|go))*"
    rf" ({EITHER_BROKEN}|orphaned|fragile|healthy|breaks?)\b"
)
# For figures that are easily confused: the words around one, and the fields it is not from.
_NOT_FROM = {
    r"(?:wrote|written|authored)(?: only| just)? #": ("reviewed",),
    r"reviewed(?: only| just)? #": ("authored",),
    r"(?:retain|keep)s?(?: only| just)? #": ("at_risk",),
    r"#(?: is| would be)? retained": ("at_risk", "share"),
    r"#(?: is| would be)? at risk": ("retained",),
}
# A bound is in no row, so only the second reading can judge it.
_BOUND = re.compile(
    r"\b(?:below|under|above|over|than|least|most|last) #"
    r"|# (?:or (?:more|less)|threshold|aim|target)"
)
_ROUGH = re.compile(r"\b(?:about|around|roughly|nearly|almost) #")
_PART_OF = re.compile(r"\b(\d+)(?: [a-z]+){0,3} of (?:[a-z]+ ){0,2}([1-9]\d*)\b")
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"\d{{4}}-\d\d-\d\d|\b(?:{_DAY} (?:{MONTH})|(?:{MONTH}) {_DAY}(?![%\d]))\b(?:,? \d{{4}})?"
    rf"|\b(?:{MONTH}) \d{{4}}"
)
_RANGE_START = re.compile(rf"\b{_DAY}(?=(?: and | to | ?[–-] ?){_DAY} (?:{MONTH}))")
_LINK = re.compile(r"\b(?:[a-z][a-z0-9+.-]*://|www\.)\S+|<[!@#][^>]*>")
_IDENTIFIER = re.compile(
    r"`[^`]+`|[\w.-]*\w[:@][\w./-]*\w|[\w.-]*#\d+|[\w/-]{2,}\.[a-z]{1,5}\b|\b[pq]\d+\.\d+"
)
_CLAUSE_END = re.compile(r"[;:,] | [—–-] |—| (?:and|but|while|whereas|though|against|vs\.?) ")
_NEGATION = re.compile(r"\b(?:not|no|never|neither|nor|none|rather|instead|unlike|than)\b|n't")
_POSSESSIVE = re.compile(r"(?:\w+ )?\w+'s\b")
_POINTS_BACK = re.compile(r"\b(?:s?he|his|her|him|they|their|them|it|its|there)\b")


def faults_in(draft: Draft, tables: Sequence[Table], given: str, snapshot: Snapshot) -> list[str]:
    """`given` is what the asker has said, and what Keystone has told the model beside results."""
    if len(draft.text) > LONGEST_ANSWER:
        return [model_text("too_long", characters=LONGEST_ANSWER)]
    rows = RowFacts(tables)
    if unknown := [row for row in draft.rows if row not in rows.by_row]:
        return [model_text("no_such_row", row=", ".join(unknown))]
    return [
        f"“{claim.text}”: {fault}"
        for claim in draft.claims
        for fault in dict.fromkeys(_Check(claim, draft, rows, fold(given), snapshot).faults())
    ]


@dataclass
class _Check:
    claim: Claim
    draft: Draft
    rows: RowFacts
    given: str
    snapshot: Snapshot

    def __post_init__(self) -> None:
        cited = _with_totals(self.claim.rows or [*self.rows.by_row])
        self._facts = [fact for row in cited for fact in self.rows.by_row[row]]
        # A name may come from any row of the answer, as in "unlike billing, …".
        texts = (self.rows.texts[row] for row in {*cited, *_with_totals(self.draft.rows)})
        self._written = " ".join([self.given, *texts])

    def faults(self) -> Iterator[str]:
        text = _RANGE_START.sub("", fold(self.claim.text).replace("’", "'"))
        yield from (model_text("link", found=link) for link in _LINK.findall(text))
        missing = [name for name in _IDENTIFIER.findall(text) if not self._is_written(name)]
        missing += [day for day in _DATE.findall(text) if not self._is_a_day(day)]
        yield from (model_text("not_in_rows", found=one) for one in [*missing, *self._strangers()])
        in_sentence = self.rows.named_in(text)
        for clause in [text] if "respectively" in text else self._clauses(text):
            bare = _DATE.sub(_blank, _IDENTIFIER.sub(_blank, clause))
            for figure in _FIGURE.finditer(bare):
                # In "19 to Ben's 13", the first is not Ben's.
                own = clause[: figure.end()] + _POSSESSIVE.sub("", clause[figure.end() :])
                named = self.rows.named_in(own)
                named = named if _POINTS_BACK.search(text) else {**in_sentence, **named}
                if not self._bears_out(figure, named):
                    yield model_text("wrong_figure", found=figure[0], clause=clause)
            if not (_NEGATION.search(bare) or _is_counting(bare)):
                yield from self._wrong_statuses(clause)

    def _is_written(self, name: str) -> bool:
        """A path or an id must be there whole. Of other code, each word must."""
        name = name.strip("`/")
        is_one_piece = re.fullmatch(r"[\w.-]*[/:#@][\w./:#@-]+", name) and "::" not in name
        pieces = name.split(":") if is_one_piece else re.findall(r"\w+", name)
        return all(re.search(rf"{re.escape(piece)}(?!\d)", self._written) for piece in pieces)

    def _is_a_day(self, text: str) -> bool:
        known = [*_DATE.findall(self._written), str(self.snapshot.today), str(self.snapshot.as_of)]
        return any(_parts_of(text) <= _parts_of(day) for day in known)

    def _strangers(self) -> list[str]:
        """People of the history whom neither the rows nor the asker name."""
        names = names_in(self.snapshot.directory)
        return [
            word
            for word in re.findall(r"\w{3,}", self.claim.text)
            if word.istitle() and not vocabulary().is_known(key := key_of(word))
            if key in names.first and key not in self._written and not re.fullmatch(MONTH, key)
        ]

    def _clauses(self, sentence: str) -> list[str]:
        """A list of names stays whole, and with what is said of it."""
        clauses, start = [], 0
        for end in _CLAUSE_END.finditer(sentence):
            around = sentence[: end.start()].split()[-1:], sentence[end.end() :].split()[:1]
            before, after = (self.rows.named_in("".join(word)).keys() for word in around)
            if not (before & after and end[0] in (", ", " and ")):
                clauses.append(sentence[start : end.start()])
                start = end.end()
        return [*clauses, sentence[start:]]

    def _bears_out(self, figure: re.Match[str], named: Subjects) -> bool:
        word, clause = figure["word"], figure.string
        value = (
            str(NUMBER_WORDS.index(word) if word in NUMBER_WORDS else 0)
            if word
            else figure["digits"]
        )
        value = value.replace(",", "") + "%" * bool(figure["percent"])
        own = [fact for fact in self._facts if self.rows.may_be_of(fact, named)]
        if counted := not figure["percent"] and _STATUS_COUNT.match(clause, figure.end()):
            return self._is_a_count(
                value, EITHER_BROKEN if "break" in counted[1] else counted[1], own
            )
        around = f"{clause[: figure.start()]}#{clause[figure.end() :]}"
        others = {
            it for words, fields in _NOT_FROM.items() if re.search(words, around) for it in fields
        }
        if any(fact.value == value and fact.field not in others for fact in own):
            return True
        is_rough = _ROUGH.search(around) and any(_is_near(fact.value, value) for fact in own)
        if is_rough or _BOUND.search(around):
            return True
        if figure["percent"]:
            parts = _PART_OF.findall(self.claim.text)  # both of its counts are checked themselves
            worked_out = {percent(int(part) / int(whole)).lstrip("<") for part, whole in parts}
            is_denied = value in figures_in(self.given) and _NEGATION.search(clause)
            return value in worked_out or bool(is_denied)
        listed = (sum("." in row for row in rows) for rows in (self.claim.rows, self.draft.rows))
        # A number in words mostly counts what the answer lists, as in "the two of them".
        is_loose = bool(word) and (
            int(value) <= FEW or all(it.value != value for it in self._facts)
        )
        return not others and (is_loose or value in {*map(str, listed), *figures_in(self.given)})

    def _is_a_count(self, value: str, status: str, facts: list[Fact]) -> bool:
        """It is a total that a row gives, or that of the rows which are cited."""
        totals = {fact.value for fact in facts if fact.field == status}
        if value == "0":
            return not totals or "0" in totals or "module" in self.rows.named_in(self.claim.text)
        listed = (
            sum(str(self.rows.statuses[row]) in status.split() for row in rows)
            for rows in (self.claim.rows, self.draft.rows)
        )
        return value in {*totals, *map(str, listed)}

    def _wrong_statuses(self, clause: str) -> Iterator[str]:
        said = set(re.findall(r"\w+", clause)) & set(STATUSES) - {"single"}
        for module in sorted(self.rows.named_in(clause).get("module", ())) if said else ():
            own = {
                fact.value
                for fact in self._facts
                if fact.field.startswith("status") and module in fact.about.get("module", ())
            }
            if own and not own & said:
                yield model_text("wrong_status", module=module, status=" or ".join(sorted(own)))


def _is_near(true: str, said: str) -> bool:
    if figures_in(true) != [true] or true.endswith("%") != said.endswith("%"):
        return False
    return math.isclose(float(true.rstrip("%")), float(said.rstrip("%")), rel_tol=0.15, abs_tol=1)


def _blank(found: re.Match[str]) -> str:
    return "x" * len(found[0])


def _with_totals(rows: Sequence[str]) -> list[str]:
    return [*dict.fromkeys([*rows, *map(result_of, rows)])]


def _is_counting(clause: str) -> bool:
    return any(_STATUS_COUNT.match(clause, figure.end()) for figure in _FIGURE.finditer(clause))


def _parts_of(day: str) -> set[str]:
    """Its day, the start of its month's name, and its year, as far as it has them."""
    with suppress(ValueError):
        day = f"{date.fromisoformat(day):%d %b %Y}".lower()
    return {part.lstrip("0") for part in re.findall(r"\d+|\b[a-z]{3}", day)}
