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
            self.texts[table.id] += fold(f" {table.totals.get('repo', '')}")
        self._owners = {
            (fact.field, kind, name)
            for facts in self.by_row.values()
            for fact in facts
            for kind, names in fact.about.items()
            for name in names
        }
        self._subjects = {(kind, name) for _, kind, name in self._owners}

    def named_in(self, text: str) -> Subjects:
        named: dict[str, frozenset[str]] = {}
        for kind, name in self._subjects:
            if _spellings(kind, name).search(fold(text)):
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
        # A reason for a successor also speaks of other modules.
        person = {"person": about["person"]} if field == "reason" and "person" in about else {}
        yield from (Fact(field, figure, person) for figure in figures_in(value))
    elif value is not None:
        yield Fact(field, str(value).lstrip("<").removesuffix(".0"), about)


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        yield from (text for item in value for text in _texts_in(item))
    else:
        yield str(value)


@lru_cache(maxsize=4096)
def _spellings(kind: str, name: str) -> re.Pattern[str]:
    """A person goes by any one of their names, and a module by the end of its path."""
    whole = fold(name).rstrip("/")
    parts = re.findall(r"\w{3,}", whole) if kind == "person" else re.split("[:/]", whole)[-1:]
    either = "|".join(map(re.escape, [whole, *(part for part in parts if part.strip("."))]))
    return re.compile(rf"(?<![\w-])(?:{either})(?![\w-]|[/:.#@]\w)")
