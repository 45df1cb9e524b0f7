"""What each field of a model means, from the docstring under it.

Pydantic can read those itself, but only as it makes each class, which slows every start by a tenth.
"""

import ast
import inspect
from functools import cache
from itertools import pairwise

from pydantic import BaseModel


@cache
def descriptions_of(model: type[BaseModel]) -> dict[str, str]:
    found = {name: field.description for name, field in model.model_fields.items()}
    for owner in model.__mro__:
        if owner.__module__.startswith(("bot.", "keystone_graph.")):
            (definition,) = ast.parse(inspect.getsource(owner)).body
            for pair in pairwise(ast.iter_child_nodes(definition)):
                match pair:
                    case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                        found[name] = found.get(name) or inspect.cleandoc(text)
    return {name: text for name, text in found.items() if text}
