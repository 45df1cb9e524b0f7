"""An outline of every tool, so that a question imports only the tools that it runs.

`make docs` writes index.json from the declarations, and a test fails when it is stale.
"""

import importlib
import pkgutil
from collections.abc import Iterator, Mapping
from dataclasses import fields
from functools import cache
from pathlib import Path

import msgspec

from keystone_graph import tools
from keystone_graph.tools.catalog.declaration import DECLARED, Form, Outline, Tool

INDEX_FILE = Path(__file__).with_name("index.json")


@cache
def outlines() -> Mapping[str, Outline]:
    listed = msgspec.json.decode(INDEX_FILE.read_bytes(), type=list[Outline])
    return {one.name: one for one in listed}


@cache
def all_forms() -> list[tuple[Outline, Form]]:
    return [(tool, form) for tool in outlines().values() for form in tool.forms]


class Catalog(Mapping[str, Tool]):
    """Imports a tool's module when the tool is looked up."""

    def __getitem__(self, name: str) -> Tool:
        # Also if it is declared already, since another thread may be halfway through the module.
        importlib.import_module(outlines()[name].module)
        return DECLARED[name]

    def __contains__(self, name: object) -> bool:
        return name in outlines()

    def __iter__(self) -> Iterator[str]:
        return iter(outlines())

    def __len__(self) -> int:
        return len(outlines())


def fresh_index() -> str:
    """What index.json should hold: a line for each declared tool."""
    for module in pkgutil.iter_modules(tools.__path__):
        importlib.import_module(f"{tools.__name__}.{module.name}")
    lines = (
        msgspec.json.encode({one.name: getattr(tool, one.name) for one in fields(Outline)}).decode()
        for _, tool in sorted(DECLARED.items())
    )
    return "[\n" + ",\n".join(lines) + "\n]\n"
