"""The one shape of a tool's result, and the evidence in it."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field, SerializeAsAny

from keystone_graph.base.text import shorten

Outcome = Literal["answered", "from_memory", "not_in_graph", "unknown_entity"]


Standing = Literal["member", "occasional", "outsider", "bot"]
ModuleMark = Literal["critical", "retired", "accepted", "normal"]


# Its very name would set a reader of JSON wondering, so it is left out until it has a value.
AnnouncedDay = Annotated[date | None, Field(exclude_if=lambda day: day is None)]


TieKind = Literal[
    "secret",
    "alert",
    "reviewer",
    "maintainer",
    "owner",
    "dependency",
    "submodule",
    "action",
    "image",
]
# These name a person in a rule. The others use something of theirs.
RULE_KINDS = ("alert", "reviewer", "maintainer", "owner")


class Model(BaseModel):
    model_config = ConfigDict(defer_build=True)


class Data(Model):
    """The `data` of a result."""

    outcome: ClassVar[Outcome] = "answered"

    @property
    def refusal(self) -> str | None:
        """Why nothing was done, if that is all that this says. A dialog then stays open."""
        return None

    @property
    def is_proposal(self) -> bool:
        """It was worked out from history, so it is no mere confirmation of a change."""
        return False

    def keeping(self, cited: Sequence[Model]) -> "Data":
        """For what was only found by its words: without what a model judged to be no answer."""
        return self


class Named(Model):
    person: str
    """The login where one is known, else the name."""
    name: str


class Evidence(Model):
    id: str
    """`repo#12`, or `repo@1a2b3c4` for a commit with no PR."""
    title: str
    url: str | None
    day: date
    role: Literal["authored", "reviewed"] | None = None


class Holding(Named):
    """What one person knows of one module, and the changes that show it."""

    module: str
    share: float
    authored: int
    reviewed: int
    last: date | None
    active: bool
    standing: Standing = "member"
    leaves_on: AnnouncedDay = None
    """Their last day, once that is announced."""
    minor: bool = False
    """All of it is from files that are gone, manifests or assets."""
    evidence: list[Evidence] = Field(default_factory=list)


class AgentWork(Model):
    """What coding agents did in a module."""

    share: float
    """The part of its work that they wrote or helped to write."""
    alone: float
    """The part for which no person is recorded as author or reviewer."""
    evidence: list[Evidence]


class Node(Model):
    id: str
    kind: Literal["Person", "PR", "Module"]
    label: str


class Edge(Model):
    source: str
    target: str
    type: str


class Path(Model):
    nodes: list[Node] = Field(default_factory=list)
    edges: list[Edge] = Field(default_factory=list)


class Call(Model):
    tool: str
    args: dict[str, Any] = Field(default_factory=dict)


class Behind(Model):
    """A repository whose work goes to another branch than the one that is read."""

    repo: str
    branch: str
    busier_branch: str
    is_switched: bool
    """The next sync reads the busier branch."""
    may_switch: bool
    """The caller may have it read, and nobody has yet."""

    @property
    def warning(self) -> str:
        then = ", which the next sync reads" if self.is_switched else ""
        return (
            f"{self.repo} is read from {shorten(self.branch, 60)}, "
            f"but its work goes to {shorten(self.busier_branch, 60)}{then}"
        )

    def reading(self, branch: str) -> Call:
        return Call(tool="set_branch", args={"repo": self.repo, "branch": branch})


class Basis(Model):
    """What an answer rests on."""

    org: str
    as_of: date
    stale: dict[str, date]
    """Repositories that are out of date, and the day on which each was last read."""
    unreviewed: list[str]
    """Repositories whose history records no reviews."""
    repos: int
    hidden_repos: int = 0
    """Those that the answer leaves out, since their audience is another."""
    behind: list[Behind] = Field(default_factory=list)


class Result(Model):
    tool: str
    args: dict[str, Any]
    outcome: Outcome
    data: SerializeAsAny[Data]
    path: Path
    sources: list[Evidence]
    basis: Basis
    private: bool
    """For the caller alone, wherever it was asked."""

    @property
    def call(self) -> Call:
        return Call(tool=self.tool, args=self.args)

    def with_data(self, data: Data) -> "Result":
        path, sources = collect_evidence(data)
        changes = {"data": data, "outcome": data.outcome, "path": path, "sources": sources}
        return self.model_copy(update=changes)


class Choice(Model):
    id: str
    label: str


class UnknownEntity(Data):
    outcome: ClassVar[Outcome] = "unknown_entity"
    kind: str
    asked: str
    ambiguous: bool
    choices: list[Choice]

    @property
    def refusal(self) -> str:
        return f"The history has no one {self.kind} “{shorten(self.asked, 80)}”. Pick another."


class Nothing(Data):
    """The graph holds no answer to this."""

    outcome: ClassVar[Outcome] = "not_in_graph"
    reason: str

    @property
    def refusal(self) -> str:
        return self.reason


class Done(Data):
    """A change to memory that needs no more than a sentence."""

    outcome: ClassVar[Outcome] = "from_memory"
    message: str
    undoable: bool = False


def models_in(value: object) -> Iterator[Model]:
    """Every model within a result's data, outermost first."""
    if isinstance(value, Model):
        yield value
        value = list(vars(value).values())
    if isinstance(value, list):
        for item in value:
            if isinstance(item, list | Model):
                yield from models_in(item)


def collect_evidence(data: Data) -> tuple[Path, list[Evidence]]:
    """The path and the sources, taken from the very rows that make the answer."""
    nodes: dict[tuple[str, str], str] = {}
    edges: dict[tuple[str, str, str], None] = {}
    sources: dict[str, Evidence] = {}
    for item in models_in(data):
        if isinstance(item, Evidence):
            sources.setdefault(item.id, item)
        elif isinstance(item, Path):
            nodes.update({(node.kind, node.id): node.label for node in item.nodes})
            edges.update({(edge.source, edge.target, edge.type): None for edge in item.edges})
        elif isinstance(item, Holding) and item.share:
            nodes["Person", item.person] = item.name
            nodes["Module", item.module] = item.module
            edges[item.person, item.module, "KNOWS"] = None
            for pr in item.evidence:
                nodes["PR", pr.id] = pr.id
                edges[item.person, pr.id, (pr.role or "authored").upper()] = None
                edges[pr.id, item.module, "TOUCHES"] = None
    path = Path.model_validate(
        {
            "nodes": [
                {"kind": kind, "id": id_, "label": label} for (kind, id_), label in nodes.items()
            ],
            "edges": [{"source": a, "target": b, "type": type_} for a, b, type_ in edges],
        }
    )
    return path, list(sources.values())
