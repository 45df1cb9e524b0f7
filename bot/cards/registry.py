"""Ties each kind of data to the function that fills its card.

index.json names the module of each card, so that an answer imports no other. `make docs` writes it.
"""

import importlib
import json
import pkgutil
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

from bot.cards import answers
from bot.cards.card import Card
from keystone_graph.base.results import Data

INDEX_FILE = Path(__file__).with_name("index.json")

Builder = TypeVar("Builder", bound=Callable[[Card, Any], None])

_BUILDERS: dict[type[Data], Callable[[Card, Any], None]] = {}


def card_for(build: Builder) -> Builder:
    """Registers `def build_x(card, data: X)` as the card for X."""
    _BUILDERS[get_type_hints(build)["data"]] = build
    return build


def fill_card(card: Card, data: Data) -> None:
    importlib.import_module(_modules()[_name_of(type(data))])
    _BUILDERS[type(data)](card, data)


def builders() -> dict[type[Data], Callable[[Card, Any], None]]:
    """Imports them all."""
    for module in pkgutil.iter_modules(answers.__path__):
        importlib.import_module(f"{answers.__name__}.{module.name}")
    return _BUILDERS


def fresh_index() -> str:
    """What index.json should hold."""
    modules = {_name_of(kind): build.__module__ for kind, build in builders().items()}
    return json.dumps(modules, indent=2, sort_keys=True) + "\n"


@cache
def _modules() -> dict[str, str]:
    return dict(json.loads(INDEX_FILE.read_bytes()))


def _name_of(kind: type[Data]) -> str:
    return f"{kind.__module__}.{kind.__name__}"
