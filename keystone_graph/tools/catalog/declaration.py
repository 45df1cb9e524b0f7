"""Declares a tool once. Schemas, the slash grammar, help and MCP all derive from this."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from inspect import cleandoc
from typing import Annotated, Any, TypeVar, get_args, get_type_hints

from pydantic import ConfigDict, Field, GetJsonSchemaHandler
from pydantic_core import CoreSchema

from keystone_graph.analysis.context import Context
from keystone_graph.base.callers import Role
from keystone_graph.base.dialogs import Dialog
from keystone_graph.base.field_docs import field_docs
from keystone_graph.base.results import Data, Model
from keystone_graph.tools.catalog.wording import PlainWords, wording_of, words_in


class Slot(Enum):
    """What kind of words fill an argument. Mark one with `Annotated[str, Slot.PERSON]`."""

    PERSON = "PERSON"
    PEOPLE = "PERSON…"
    MODULE = "MODULE"
    EITHER = "PERSON|MODULE"
    REPO = "TEAM|REPO"
    TEAM = "TEAM"
    DAY = "DATE"
    TOPIC = "TOPIC"  # a few words, which are not a question
    TEXT = "TEXT"  # the rest of the line, as typed
    WORD = "WORD"  # the default


class Job(Enum):
    """What a tool is for. Help is grouped by it."""

    RISK = "See the risk"
    CODE = "Ask about code"
    PLANS = "Plan and hand over"
    PEOPLE = "People and teams"
    UPKEEP = "Digest, notes and more"


class Use(Enum):
    """How a tool is used: whether it writes, answers the caller alone, and is offered to models."""

    READ = (False, False, True)
    PRIVATE_READ = (False, True, True)
    CHANGE = (True, True, True)
    DECISION = (True, True, False)  # a person's own, so reached only by a slash form or a button
    CHANNEL_DECISION = (True, False, False)  # the same, where the channel should see it
    READ_NOT_FOR_MODELS = (False, True, False)
    PICTURE = (False, False, False)


class Args(Model):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, str_max_length=2000)

    @classmethod
    def __get_pydantic_json_schema__(
        cls, core_schema: CoreSchema, handler: GetJsonSchemaHandler, /
    ) -> dict[str, Any]:
        schema = handler(core_schema)
        properties = handler.resolve_ref_schema(schema)["properties"]
        for name, text in field_docs(cls).items():
            if name in properties:
                properties[name]["description"] = text
        return schema


People = Annotated[
    list[str],
    Slot.PEOPLE,
    Field(min_length=1, max_length=20, description='Names or logins; "me" is the asker.'),
]
RepoFilter = Annotated[
    str | None, Slot.REPO, Field(description="Only this repository, or this team's code.")
]
Limit = Annotated[int, Field(ge=1, le=5000, description="The most items to list.")]


@dataclass(frozen=True)
class Form:
    """A slash form such as "plan {people} [by {last_day}]", with any arguments that it implies."""

    pattern: str
    implies: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Outline:
    """What slash forms, buttons and help need of a tool. The index has it without an import."""

    name: str
    module: str
    forms: tuple[Form, ...]
    slots: Mapping[str, Slot]
    defaults: Mapping[str, object]  # of the optional arguments that a form implies
    role: Role
    job: Job
    writes: bool
    opens_dialog: bool
    confirm: str | None
    dictation: str
    example_words: str

    def slot(self, argument: str) -> Slot:
        return self.slots[argument]


@dataclass(frozen=True)
class Tool(Outline):
    description: str
    args: type[Args]
    returns: tuple[type[Data], ...]
    run: Callable[[Context, Any], Data]
    private: bool
    for_models: bool
    needs_code: bool  # offered only where models may read source code
    words: PlainWords

    @property
    def summary(self) -> str:
        return " ".join(self.description.partition("\n\n")[0].split())


DECLARED: dict[str, Tool] = {}


Function = TypeVar("Function", bound=Callable[[Context, Any], Data])


def tool(
    *forms: str | Form,
    use: Use = Use.READ,
    role: Role = Role.ASKER,
    job: Job = Job.UPKEEP,
    confirm: str | None = None,
    needs_code: bool = False,
) -> Callable[[Function], Function]:
    """Makes a tool of `def name(context, args) -> data`, described by its docstring.

    A button asks the `confirm` question first; every tool that closes, discards or deletes has one.
    Its sentences in `tools/wording/` teach the router, which otherwise learns from the description.
    """
    written = tuple(Form(form) if isinstance(form, str) else form for form in forms)
    implied = {name for form in written for name in form.implies}
    writes, private, for_models = use.value

    def declare(function: Function) -> Function:
        hints, family = get_type_hints(function), function.__module__.rpartition(".")[2]
        words = wording_of(family).get(function.__name__, PlainWords())
        arguments = hints["args"].model_fields
        returns = get_args(hints["return"]) or (hints["return"],)
        DECLARED[function.__name__] = Tool(
            name=function.__name__,
            module=function.__module__,
            description=cleandoc(function.__doc__ or ""),
            args=hints["args"],
            returns=returns,
            opens_dialog=Dialog in returns,
            run=function,
            forms=written,
            slots={name: _slot_among(one.metadata) for name, one in arguments.items()},
            defaults={
                name: one.get_default(call_default_factory=True)
                for name, one in arguments.items()
                if name in implied and not one.is_required()
            },
            role=role,
            writes=writes,
            private=private,
            for_models=for_models,
            needs_code=needs_code,
            job=job,
            confirm=confirm,
            words=words,
            dictation=words.dictation,
            example_words=" ".join(sorted(set(words_in(words.examples)))),
        )
        return function

    return declare


def _slot_among(marks: list[Any]) -> Slot:
    return next((mark for mark in marks if isinstance(mark, Slot)), Slot.WORD)


def usage(tool: Outline, form: Form) -> str:
    def placeholder(found: re.Match[str]) -> str:
        slot = tool.slot(found[1])
        return found[1].upper() if slot in (Slot.WORD, Slot.TOPIC) else slot.value

    return re.sub(r"\{(\w+)\}", placeholder, form.pattern)
