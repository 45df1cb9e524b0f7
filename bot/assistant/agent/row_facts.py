"""The figures and statuses in a model's rows, each with whom and what it is about."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple, get_args

from bot.assistant.agent.rows import Table
from keystone_graph.analysis.risk import BROKEN, Status
from keystone_graph.base.text import fold

Subjects = Mapping[str, frozenset[str]]  # by kind: "person", "module" or "repo"

KINDS = ("person", "module", "repo")
STATUSES: tuple[str, ...] = get_args(Status)
EITHER_BROKEN = "orphaned or fragile"
_FIGURE = re.compile(r"(?<![\w#@.])\d+(?:,\d{3})*(?:\.\d+)?%?")
_SHARE_OF = re.compile(r"(\d+%) of (\S+:[^\s,]+)")
_MONTH_AND_DAY = re.compile(r"(?<=\d{4})-\d\d-\d\d")


class Fact(NamedTuple):
    field: str
    value: str
    about: Subjects


class RowFacts:
    def __init__(self, tables: Sequence[Table]) -> None:
        self.by_row: dict[str, list[Fact]] = {}
        self.texts: dict[str, str] = {}
        self.statuses: dict[str, object] = {}
        for table in tables:
            leavers = table.totals.get("people") or table.totals.get("without")
            about = {"person": frozenset(leavers)} if isinstance(leavers, list) else {}
            # In the totals, `repo` is only a filter.
            rows = {table.id: table.totals | {"repo": None}} | {
                it.id: it.values for it in table.rows
            }
            for row, values in rows.items():
                self.by_row[row] = [*_facts_in("", values, about)]
                self.texts[row] = fold(" ".join(_texts_in(values)))
                self.statuses[row] = values.get("status")
            self.by_row[table.id] = [*self._with_headline_tied(table.id, [*rows])]
            self.texts[table.id] += fold(f" {table.totals.get('repo', '')}")
        self._owners = {
            (fact.field, kind, name)
            for facts in self.by_row.values()
            for fact in facts
            for kind, names in fact.about.items()
            for name in names
        }
        self._subjects = {(kind, name) for _, kind, name in self._owners}

    def _with_headline_tied(self, totals: str, rows: Sequence[str]) -> Iterator[Fact]:
        """A figure in the headline is about whatever the rows give it for."""
        facts = [fact for row in rows for fact in self.by_row[row] if fact.field != "headline"]
        for fact in self.by_row[totals]:
            same = [one for one in facts if fact.field == "headline" and one.value == fact.value]
            yield from same or [fact]

    def named_in(self, text: str) -> Subjects:
        """The end of a path names a module only where it is no part of a whole name."""
        text = rest = fold(text)
        for kind, name in self._subjects:
            rest = _word(fold(name)).sub(" ", rest) if kind == "module" and ":" in name else rest
        named: dict[str, frozenset[str]] = {}
        for kind, name in self._subjects:
            if _word(fold(name)).search(text) or _word(*_short_names(kind, name)).search(rest):
                named[kind] = named.get(kind, frozenset()) | {name}
        return named

    def may_be_of(self, fact: Fact, named: Subjects) -> bool:
        """Not if it is another's, and those named have such a figure of their own."""
        return not any(
            (fact.field, kind, name) in self._owners
            for kind, names in named.items()
            if kind in fact.about and not fact.about[kind] & names
            for name in names
        )


def figures_in(text: str) -> list[str]:
    return [figure.replace(",", "") for figure in _FIGURE.findall(_MONTH_AND_DAY.sub("", text))]


def _facts_in(field: str, value: object, about: Subjects) -> Iterator[Fact]:
    if isinstance(value, dict):
        own = {kind: frozenset([value[kind]]) for kind in KINDS if isinstance(value.get(kind), str)}
        about = {**about, **own}
        if value.keys() & set(STATUSES) or (field, value) == ("modules", {"count": 0}):
            value = dict.fromkeys(STATUSES, 0) | value
            value[EITHER_BROKEN] = sum(value[status] for status in BROKEN)
        for name, item in value.items():
            yield from _facts_in(name, item, about)
    elif isinstance(value, list):
        yield Fact(f"number of {field}", str(len(value)), about)
        for item in value:
            yield from _facts_in(field, item, about)
    elif (
        isinstance(value, str)
        and not field.startswith("status")
        and not _FIGURE.fullmatch(value.lstrip("<"))
    ):
        # A text can speak of anything, but a successor's reason is about them.
        whose = {"person": about["person"]} if field == "reason" and "person" in about else {}
        for share, module in _SHARE_OF.findall(value):
            yield Fact("share", share, whose | {"module": frozenset([module])})
        yield from (Fact(field, one, whose) for one in figures_in(_SHARE_OF.sub("", value)))
    elif value is not None:
        yield Fact(field, str(value).lstrip("<").removesuffix(".0"), about)


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        yield from (text for item in value for text in _texts_in(item))
    else:
        yield str(value)


def _short_names(kind: str, name: str) -> list[str]:
    """A person goes by any one of their names, and a module by the end of its path."""
    whole = fold(name).rstrip("/")
    parts = re.findall(r"\w{3,}", whole) if kind == "person" else re.split("[:/]", whole)[-1:]
    return [whole, *(part for part in parts if part.strip("."))]


@lru_cache(maxsize=4096)
def _word(*spellings: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w-])(?:{'|'.join(map(re.escape, spellings))})(?![\w-]|[/:.#@]\w)")
