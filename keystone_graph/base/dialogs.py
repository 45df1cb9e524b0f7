"""Forms to fill in. Slack shows one as a modal; elsewhere its inputs are a tool's arguments."""

from typing import ClassVar, Literal

from pydantic import Field

from keystone_graph.base.results import Call, Choice, Data, Model, Outcome

InputKind = Literal[
    "text", "lines", "number", "day", "choice", "choices", "person", "people", "user", "channel"
]
MOST_OPTIONS = 100


class Input(Model):
    name: str
    """The argument that it fills. With `users.ada`, that is one entry of `users`."""
    label: str
    kind: InputKind
    value: str | None = None
    """For a text, a number or a day."""
    chosen: list[Choice] = Field(default_factory=list)
    options: list[Choice] = Field(default_factory=list)
    hint: str | None = None
    optional: bool = False
    refills: bool = False
    """What follows it depends on it, so a change asks for the dialog again."""


class Dialog(Data):
    outcome: ClassVar[Outcome] = "from_memory"

    title: str
    intro: str = ""
    inputs: list[Input] = Field(default_factory=list)
    submit: str
    call: Call
    """Made on submission, with the inputs as further arguments."""
