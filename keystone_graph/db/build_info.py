"""The record that a facts graph keeps of its own build."""

from datetime import date

from pydantic import AliasChoices, BaseModel, Field

from keystone_graph.db.database import Graph
from keystone_graph.db.query import Query
from keystone_graph.db.schema import FACTS_FORMAT

# A wiki or a tracker that has not been read whole for this long may have restricted any page.
QUOTED_DAYS = 7

# Scores are stored as of their module's epoch. This takes those of `m` to the build's "as of".
# A graph of format 1 has them as of that day already, and no epochs.
DECAY = "0.5 ^ (($as_of - coalesce(m.epoch, $as_of)) / $half_life)"

READ_BUILD = Query(
    "read_stamp",
    "The build's record.",
    "MATCH (b:Build) RETURN b.format AS format, b.stamp AS stamp",
)
READ_REVISION = Query(
    "read_revision",
    "Which rows the graph holds.",
    "MATCH (b:Build {format: $format}) RETURN b.revision AS revision",
)
SET_BUILD = "SET b.format = $format, b.stamp = $stamp, b.revision = $revision"
WRITE_BUILD = Query(
    "write_stamp",
    "Stores the build's record, unless the rows are another build's.",
    f"MERGE (b:Build) WITH b WHERE coalesce(b.revision, $revision) = $revision {SET_BUILD}",
)


class RepoInfo(BaseModel):
    key: str
    name: str
    read_at: float
    failing: bool = False
    prs: int
    direct: int
    reviewed: bool
    public: bool = False  # its forge said so, when it was last asked
    locations: list[str] = []  # of the sources that bring it, `owner/*` among them
    branch: str | None = None  # empty for a detached HEAD; None if it is not known
    tip_at: int | None = None  # when the branch's newest commit was made
    busier_branch: str | None = None  # where the work goes, if `branch` has fallen behind


class SourceInfo(BaseModel):
    """A space, database, project or team; or PagerDuty, whose pages are its rotas."""

    source: str
    pages: int = 0
    read_at: int | None = None  # when the restrictions of all its pages were last checked
    failing: bool = False


class BuildInfo(BaseModel):
    inputs: str  # a digest of all that the build was made from
    # New with each write of rows, since the same inputs can come back under other node ids.
    revision: str = Field(validation_alias=AliasChoices("revision", "inputs"))
    as_of: int
    half_life: float = 1  # in seconds; it counts only where there are epochs
    # Up to release 0.2.0, a build stored its scores and successors as of its own day.
    has_epochs: bool = False
    pinned: date | None = None  # the date given to --as-of
    repos: list[RepoInfo] = []
    changes: int
    people: int
    active_people: int
    modules: int
    dependencies: int = 0
    unresolved_imports: int = 0
    unparsed_files: int = 0
    skipped: dict[str, int] = {}
    bots: list[str]
    texts: int | None = None  # beside the changes. None in a build from before text was read
    sources: list[SourceInfo] = []


def read_build(graph: Graph) -> BuildInfo | None:
    """None if there is no graph in the format that this version reads; a sync then makes one."""
    rows = graph.read(READ_BUILD)
    if not rows or rows[0]["format"] not in range(1, FACTS_FORMAT + 1):
        return None
    return BuildInfo.model_validate_json(rows[0]["stamp"])


def read_revision(graph: Graph) -> str | None:
    """Without the rest of the record, which is large where there are many repositories."""
    if rows := graph.read(READ_REVISION, format=FACTS_FORMAT):
        return str(rows[0]["revision"])
    build = read_build(graph)
    return build.revision if build else None


def decay_of(build: BuildInfo) -> dict[str, float]:
    """The parameters of `DECAY`."""
    return {"as_of": build.as_of, "half_life": build.half_life}


def write_build(graph: Graph, build: BuildInfo) -> None:
    graph.write(WRITE_BUILD, **build_properties(build))


def build_properties(build: BuildInfo) -> dict[str, object]:
    return {"format": FACTS_FORMAT, "stamp": build.model_dump_json(), "revision": build.revision}
