"""`--csv`: a file for each list in a result, read from its data, so no tool needs code for it."""

import csv
import io
import re
from collections.abc import Iterator
from typing import Any, get_args, get_origin

from bot.cards.card import File
from keystone_graph.base.results import Evidence, Model, Named, Result
from keystone_graph.base.text import printable, shorten
from keystone_graph.tools.catalog.calls import catalog

LONGEST_CELL = 30_000  # Excel holds 32,767 characters
ROW_EACH = ("tasks", "pairings")  # within a row; any other list there is summed up in one cell
_LABELS = ("id", "task", "name", "module", "text", "day", "title")
# Where Excel separates by semicolons, it starts a cell after each, whatever the quotes say.
_FORMULA = re.compile(r"""(^|;)(?=[\s"\u200b-\u200f\u2060]*[=+\-@＝＋－＠])""")

Row = dict[str, Any]


def spreadsheets(result: Result) -> list[File]:
    """The same fields as the JSON has, so what that leaves out stays out."""
    data = result.data.model_dump(mode="json")
    kinds = {
        name: get_args(field.annotation)[0]
        for name, field in type(result.data).model_fields.items()
        if name in data and get_origin(field.annotation) is list
    }
    records = [name for name, kind in kinds.items() if _is_record(kind)]
    # Bare names and citations mostly repeat the question, or back up another list.
    names = (
        [name for name in records if kinds[name] not in (Named, Evidence)] or records or [*kinds]
    )
    command = next((form.pattern.split()[0] for form in catalog()[result.tool].forms), result.tool)
    files = []
    for name in [one for one in names if data[one]] or names[:1]:
        rows = [
            row for item in data[name] for row in _rows(item if name in records else {name: item})
        ]
        columns = _columns(rows) or (_fields(kinds[name]) if name in records else [name])
        stem = "-".join(dict.fromkeys([command, *name.split("_")]))
        files.append(File(f"{stem}.csv", _written(columns, rows), stem))
    return files


def as_cell(value: object) -> object:
    """A number stays one. Text that a spreadsheet would run gets an apostrophe before it."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return round(value, 4)
    line = " ".join(printable(_text(value)).split())
    return shorten(_FORMULA.sub(r"\1'", line), LONGEST_CELL)


def _is_record(kind: object) -> bool:
    return isinstance(kind, type) and issubclass(kind, Model)


def _fields(kind: type[Model]) -> list[str]:
    return [name for name, field in kind.model_fields.items() if not field.exclude]


def _rows(item: Row) -> list[Row]:
    for name in ROW_EACH:
        if isinstance(inner := item.get(name), list) and inner and isinstance(inner[0], dict):
            return [dict(_flattened(item | {name: one})) for one in inner]
    return [dict(_flattened(item))]


def _flattened(item: Row, prefix: str = "") -> Iterator[tuple[str, object]]:
    for name, value in item.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _columns(rows: list[Row]) -> list[str]:
    """Without `holder`, which is empty in some rows, where others have `holder.name`."""
    names = dict.fromkeys(name for row in sorted(rows, key=len, reverse=True) for name in row)
    return [one for one in names if not any(other.startswith(f"{one}.") for other in names)]


def _text(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    if isinstance(value, dict):
        labels = [value[key] for key in _LABELS if key in value][:2] or value.values()
        return " ".join(map(_text, labels))
    return "" if value is None else str(value)


def _written(columns: list[str], rows: list[Row]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(as_cell, columns))
    writer.writerows([as_cell(row.get(name)) for name in columns] for row in rows)
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles accents
