"""Reads the docstrings of a model's fields from its source, when a schema or a page needs them.

Pydantic can do that too, but does it as each class is made, which slows every start.
"""

import ast
import inspect
import sys
import threading
from collections.abc import Mapping
from functools import cache
from itertools import pairwise

from pydantic import BaseModel

_PARSING = threading.Lock()  # in Python 3.11, two threads in ast.parse can raise a SystemError


@cache
def field_docs(model: type[BaseModel]) -> Mapping[str, str]:
    """By field, its description, or else the docstring under its latest declaration."""
    written: dict[str, str] = {}
    for base in reversed(model.__mro__):
        if issubclass(base, BaseModel) and base is not BaseModel:
            own = _docs_in(base.__module__).get(base.__name__, {})
            written |= {name: own.get(name, "") for name in inspect.get_annotations(base)}
    docs = {name: one.description or written.get(name) for name, one in model.model_fields.items()}
    return {name: text for name, text in docs.items() if text}


@cache
def _docs_in(module: str) -> dict[str, dict[str, str]]:
    with _PARSING:
        tree = ast.parse(inspect.getsource(sys.modules[module]))
    return {one.name: _docs_of(one) for one in tree.body if isinstance(one, ast.ClassDef)}


def _docs_of(model: ast.ClassDef) -> dict[str, str]:
    docs = {}
    for pair in pairwise(model.body):
        match pair:
            case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                docs[name] = inspect.cleandoc(text)
    return docs
