"""A result as a model reads it: totals first, then numbered rows that its answer can cite."""

import json
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

from bot.assistant.agent.prompt import model_text
from bot.cards.markup import percent
from bot.cards.render import card_of, caveats
from keystone_graph.base.field_docs import field_docs
from keystone_graph.base.results import Data, Evidence, Model, Named, Result
from keystone_graph.base.text import redacted, sanitize, shorten
from keystone_graph.tools.catalog.calls import catalog

Values = dict[str, Any]

MOST_CHARACTERS = 12_000
BRIEF_CHARACTERS = 7000  # of those, for naming as many rows as possible
SHORT_TEXT, LONGEST_TEXT = 110, 1500
_LONGER_TEXTS = {"description": 5000, "code": 11_000}
FEW_ITEMS, INNER_ITEMS = 3, 12  # a list of a few is often only the start of a longer one
NOT_JUDGED = "not judged"
_NO_SHARES = {
    "loss",
    "total_loss",
    "score",
    "urgency",
    "pace",
    "hours",
    "weekly_hours",
    "available",
}
_PATHS = {"module", "modules", "path", "files", "files_at_stake"}  # a long one looks like a key
_UNSAID = {"url", "fit", "revision", "undoable", "call", "options", "refills", "submit"}
# A field that has its usual value is left out. Any other is usually empty or false.
_USUAL = dict.fromkeys(("active", "placed", "judged", "can_judge", "watched"), True) | {
    "standing": "member",
    "mark": "normal",
    "basis": "solid",
}


@dataclass(frozen=True)
class Row:
    id: str
    list: str
    position: int  # in that list
    model: Model
    values: Values


class Table:
    """Row `2` is the totals of the second result, and `2.1` the first item of its lists."""

    def __init__(self, number: int, result: Result) -> None:
        self.id, self.result = str(number), result
        self.rows: list[Row] = []
        self.meanings: dict[str, str] = {}
        self._logins: dict[str, str] = {}
        self._also_at: dict[str, int] = {}
        limit = catalog()[result.tool].args.model_fields.get("limit")
        self._limit = result.args.get("limit", limit and limit.default)
        self.totals: Values = {
            "outcome": result.outcome,
            "headline": redacted(card_of(result).title),
        }
        self.totals |= self._totals(result.data, "")
        self.totals["caveats"] = caveats(result.basis)
        if self._logins:
            self.totals["logins"] = dict([*self._logins.items()][:INNER_ITEMS])

    def text(self, explained: Collection[str] = (), whole: Collection[str] | None = None) -> str:
        """As many rows as fit, and the first of each list in full. Or else just those `whole`."""
        in_turn, room = sorted(self.rows, key=self._turn_of), BRIEF_CHARACTERS
        shown: dict[str, Values] = {}
        for row in in_turn:
            if (room := room - len(_json(brief := _brief(row.values)))) > 0:
                shown[row.id] = brief
        room = MOST_CHARACTERS - len(_json([self.totals, *shown.values()]))
        for row in in_turn if whole is None else [one for one in in_turn if one.id in whole]:
            room -= len(_json(row.values)) - len(_json(shown.get(row.id, "")))
            if room > 0 or not row.position or whole is not None:
                shown[row.id] = row.values
        meanings = {name: said for name, said in self.meanings.items() if said not in explained}
        told = {"row": self.id, **self.totals, "meanings": meanings, **self._listed(shown)}
        return _json({name: value for name, value in told.items() if value != {}})

    def _turn_of(self, row: Row) -> int:
        """A row that is in two lists, as one that breaks is in a what-if, has its earlier turn."""
        return min(row.position, self._also_at.get(row.id, row.position))

    def text_from(self, first: Row) -> str:
        """The rows from this one on, in full."""
        shown, room = {}, MOST_CHARACTERS
        for row in self.rows[self.rows.index(first) :]:
            if room > 0:
                shown[row.id] = row.values
            room -= len(_json(row.values))
        following = self.rows[self.rows.index(first) + len(shown) :][:1]
        return _json(self._listed(shown, next((row.id for row in following), "")))

    def _listed(self, shown: dict[str, Values], goes_on: str | None = None) -> Values:
        lists: dict[str, list[Values]] = {}
        for row in (row for row in self.rows if row.id in shown):
            lists.setdefault(row.list, []).append({"row": row.id, **shown[row.id]})
        if goes_on is None:
            goes_on = next((row.id for row in self.rows if shown.get(row.id) != row.values), "")
        return {"rows": lists} | ({"more": model_text("more", row=goes_on)} if goes_on else {})

    def _totals(self, data: Data, prefix: str) -> Values:
        """Moves each list of records to `rows`, and leaves its counts."""
        lists = {name: value for name, value in vars(data).items() if _is_records(value)}
        parts = {name: value for name, value in vars(data).items() if isinstance(value, Data)}
        totals = self._values(data, None, {*lists, *parts})
        totals |= {name: {"count": 0} for name, value in vars(data).items() if value == []}
        for name, items in lists.items():
            is_cut = vars(data).get("total", 0) > len(items) == self._limit
            totals[name] = (
                {"listed": len(items)} if is_cut else {"count": len(items), **_tally(items)}
            )
            known = {id(row.model): row.id for row in self.rows}
            if all(id(item) in known for item in items):
                totals[name]["rows"] = " ".join(known[id(item)] for item in items)
                self._also_at |= {known[id(item)]: at for at, item in enumerate(items)}
                continue
            for position, item in enumerate(items):
                number, values = f"{self.id}.{len(self.rows) + 1}", self._values(item, None)
                self.rows.append(Row(number, prefix + name, position, item, values))
        return totals | {name: self._totals(part, f"{name}.") for name, part in parts.items()}

    def _values(self, model: Model, module: str | None, apart: Collection[str] = ()) -> Values:
        values, docs = dict[str, Any](), field_docs(type(model))
        for name, value in _fields(model):
            if name in docs and name != "person":
                self.meanings.setdefault(name, " ".join(docs[name].split()))
            if name not in apart and (name, value) != ("module", module):
                values[name] = self._value(name, value, vars(model).get("module", module))
            if name not in apart and _is_records(value) and len(value) > FEW_ITEMS:
                values[f"number_of_{name}"] = len(value)
            if name in ("retained", "retained_before"):  # cards say it the other way round
                values[name.replace("retained", "at_risk")] = percent(max(0, 1 - value))
        if not values.get("judged", True):
            values |= dict.fromkeys(values.keys() & {"status", "status_before"}, NOT_JUDGED)
        if isinstance(model, Named):
            values["person"] = self._name(model)
            del values["name"]
        return values

    def _value(self, name: str, value: object, module: str | None) -> object:
        match value:
            case list():
                items = [self._value(name, item, module) for item in value[:INNER_ITEMS]]
                if name == "evidence":
                    items[1:] = [item.id for item in value[1:INNER_ITEMS]]
                rest = len(value) - len(items)
                return [*items, f"and {rest} more"] if rest else items
            case Evidence():
                return f"{value.id} ({value.day}) {shorten(redacted(value.title), 80)}"
            case Named() if type(value) is Named:
                return self._name(value)
            case Model():
                return self._values(value, module)
            case float():
                return round(value, 1) if name in _NO_SHARES else percent(value)
            case str():
                text = sanitize(value) if name in _PATHS else redacted(value)
                return shorten(text, _LONGER_TEXTS.get(name, LONGEST_TEXT))
            case dict():
                return {str(key): self._value(name, item, module) for key, item in value.items()}
        return str(value) if isinstance(value, date) else value

    def _name(self, named: Named) -> str:
        if named.person != named.name:
            self._logins[named.name] = named.person
        return named.name


def _fields(model: Model) -> Iterator[tuple[str, Any]]:
    for name, value in vars(model).items():
        is_usual = value == _USUAL[name] if name in _USUAL else value is False
        is_said = name not in _UNSAID and not type(model).model_fields[name].exclude
        if is_said and not is_usual and value not in (None, "", []):
            yield name, value


def _is_records(value: object) -> bool:
    first = value[0] if isinstance(value, list) and value else None
    return isinstance(first, Model) and type(first) is not Named


def _tally(items: list[Model]) -> Counter[str]:
    fields = (vars(item) for item in items if vars(item).get("status"))
    return Counter(one["status"] if one.get("judged", True) else NOT_JUDGED for one in fields)


def _brief(values: Values) -> Values:
    """Its short fields, and the first person of each list, but nothing that it quotes."""
    brief: Values = {}
    for name, value in values.items():
        first = value[0] if isinstance(value, list) else value
        if isinstance(first, dict) and "person" in first:
            person = {key: first[key] for key in ("person", "share", "placed") if key in first}
            brief[name] = [person, *["…"] * (len(value) > 1)] if first is not value else person
        elif name != "text" and len(_json(value)) <= SHORT_TEXT:
            brief[name] = value
    return brief


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
