"""Reads files of questions: JSON Lines, with # for comments."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from bot.settings import Lowered
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.files import read_text
from keystone_graph.base.results import Outcome
from keystone_graph.memory.feedback import corrections
from keystone_graph.memory.org import Org
from keystone_graph.tools.catalog.calls import catalog

MAX_FILE_BYTES = 2_000_000


def _tidy(given: object) -> object:
    """Keys in any letter case; a null is the same as leaving the key out."""
    if not isinstance(given, dict):
        return given
    return {key.strip().lower(): value for key, value in given.items() if value is not None}


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)


class Expected(_Strict):
    tool: Annotated[str, Lowered]
    args: Annotated[dict[str, Any], BeforeValidator(_tidy)] = Field(default_factory=dict)


class EvaluationCase(_Strict):
    question: str = Field(min_length=1)
    after: list[str] = Field(default_factory=list, max_length=20)
    tools: list[Annotated[Expected, BeforeValidator(_tidy)]]
    outcome: Annotated[
        Outcome | Literal["declined", "needs_confirmation", "not_understood"] | None, Lowered
    ] = None
    guard: bool = False  # `--improve` adopts no prompt that misses it


Placed = tuple[str, EvaluationCase]


def corrected_cases(org: Org) -> list[Placed]:
    """Those that askers agreed to keep, each placed by its id."""
    return [
        (
            one.id,
            EvaluationCase(
                question=one.question, tools=[Expected(**call.model_dump()) for call in one.calls]
            ),
        )
        for one in corrections(org)
    ]


def read_cases(path: Path) -> list[Placed]:
    """Each case with its place, as FILE:LINE."""
    text = read_text(path, MAX_FILE_BYTES)
    lines = [(f"{path}:{at}", line.strip()) for at, line in enumerate(text.split("\n"), 1)]
    cases = [(place, _case(place, line)) for place, line in lines if line and line[0] != "#"]
    if not cases:
        raise KeystoneError(f"{path} holds no question. See docs/models.md for the format.")
    return cases


def _case(place: str, line: str) -> EvaluationCase:
    try:
        case = EvaluationCase.model_validate(_tidy(json.loads(line)))
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"])) or "the line"
        raise KeystoneError(
            f"{place}: {where}: {fault['msg']}. See docs/models.md for the format."
        ) from None
    except (ValueError, RecursionError) as error:
        raise KeystoneError(
            f"{place} is not JSON ({getattr(error, 'msg', 'too deep or too long')}). "
            "Write one whole object on each line, with straight quotes."
        ) from None
    for expected in case.tools:
        tool = catalog().get(expected.tool)
        if tool is None:
            raise KeystoneError(
                f"{place}: there is no tool called {expected.tool[:50]}. "
                f"Use one of: {', '.join(catalog())}."
            )
        if unknown := expected.args.keys() - tool.args.model_fields.keys():
            raise KeystoneError(
                f"{place}: {tool.name} has no argument {min(unknown)[:50]}. "
                f"It takes: {', '.join(tool.args.model_fields) or 'none'}."
            )
    return case
