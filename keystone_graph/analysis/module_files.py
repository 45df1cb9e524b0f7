"""Each module's files: who wrote them, and how much work they will need."""

from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

import msgspec

from keystone_graph.base.settings import DAY
from keystone_graph.base.text import printable
from keystone_graph.db.build_info import BuildInfo
from keystone_graph.db.database import Graph, Row
from keystone_graph.db.query import Query

NOBODY = ""  # in place of a person, for lines by agents or by the erased
BUSY_HALF_LIFE = 180 * DAY
DORMANT_NEED = 0.05
STANDING_NEED = 0.01  # for each unit of importance, since code that stands still can break too

WRITTEN = Query(
    "module_files",
    "Who wrote the files of some modules. A graph of a release up to 0.2.0 has only their holders.",
    """
    UNWIND $modules AS id MATCH (m:Module {id: id})
    RETURN id, m.written AS written, m.last AS last, coalesce(m.importance, 1) AS importance,
           CASE WHEN m.written IS NULL THEN [(m)<-[k:KNOWS]-(p) | [p.id, k.share]] END AS holders,
           coalesce(m.recent_work, 0) AS recent, m.dormant AS dormant
    """,
)

# By file its path, changes, moved part and number of writers; then each writer, and their share.
_decode = msgspec.json.Decoder(
    tuple[list[str], list[float], list[float], list[int], list[str], list[float]]
).decode


class ModuleFile(NamedTuple):
    path: str  # empty where a whole module stands for its files
    need: float  # about its changes in the last nine months; 0 beside its module's real code
    writers: dict[str, float]  # each one's share of its lines
    moved: float = 0  # the part of those that was only brought from other files


class ModuleFiles:
    """Of one build, for all who ask."""

    def __init__(self, graph: Graph, build: BuildInfo) -> None:
        self._graph, self._as_of = graph, build.as_of
        self._read: dict[str, list[ModuleFile]] = {}

    def of(self, modules: Collection[str]) -> dict[str, list[ModuleFile]]:
        """The most needed first."""
        if wanted := [module for module in modules if module not in self._read]:
            rows = self._graph.read(WRITTEN, modules=wanted)
            self._read |= {row["id"]: [*self._files(row)] for row in rows}
        return {module: self._read.get(module, []) for module in modules}

    def _files(self, row: Row) -> Iterator[ModuleFile]:
        standing = STANDING_NEED * row["importance"]
        if row["written"] is None:
            yield ModuleFile("", row["recent"] + standing, dict(row["holders"]))
            return
        paths, changes, moves, counts, people, shares = _decode(row["written"])
        decay = 0.5 ** (max(0, self._as_of - (row["last"] or 0)) / BUSY_HALF_LIFE)
        decay *= DORMANT_NEED if row["dormant"] else 1
        standing /= sum(map(bool, changes)) or 1
        writers = zip(people, shares, strict=True)
        for path, busy, moved, count in zip(paths, changes, moves, counts, strict=True):
            need = busy and busy * decay + standing
            yield ModuleFile(printable(path), need, dict(islice(writers, count)), moved)
