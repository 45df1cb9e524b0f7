"""Which modules import which, across all repositories, and how much each is used."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache

import numpy as np
from msgspec import Struct

from keystone_graph.base.paths import ancestors, folder_of, module_id
from keystone_graph.base.text import printable
from keystone_graph.db.bulk import BulkLoader
from keystone_graph.db.columns import Floats, Ints, Strings, digest_of, ints
from keystone_graph.db.database import Graph
from keystone_graph.db.query import Query
from keystone_graph.db.scratch import scratch_graph
from keystone_graph.ingest.builder.summary import Summary
from keystone_graph.ingest.imports.model import Scan

RANK_DIGITS = 3  # the rest is noise, and would rewrite every module for any new import

PAGE_RANK = Query(
    "page_rank",
    "How much each module is used, in a scratch graph of the modules and their imports alone.",
    """
    CALL algo.pageRank('Module', 'DEPENDS_ON') YIELD node, score
    WITH score ORDER BY id(node) RETURN collect(score) AS scores
    """,
)


class Dependencies(Struct):
    """A module is its position among those of all repositories."""

    made_from: str
    user: Ints
    used: Ints
    imports: Ints
    file: Strings  # of the first import
    line: Ints
    rank: Floats  # by module; 1 for one that nothing imports
    unresolved: int
    unparsed: int


def find_dependencies(
    repos: Mapping[str, Summary],
    scan_of: Callable[[str], Scan | None],
    beside: Graph,
    previous: Dependencies | None,
) -> Dependencies:
    """`repos` are by name."""
    made_from = digest_of(
        [(name, one.imports_digest, one.module_ids) for name, one in repos.items()]
    )
    if previous and previous.made_from == made_from:
        return previous
    from keystone_graph.ingest.imports.link import ImportEdge, link

    ids = [module for one in repos.values() for module in one.module_ids]
    position = {module: at for at, module in enumerate(ids)}

    @cache
    def module_at(repo: str, folder: str) -> int | None:
        above = (module_id(repo, up) for up in (*ancestors(folder), ""))
        return next((position[one] for one in above if one in position), None)

    edges: dict[tuple[int, int], list[ImportEdge]] = defaultdict(list)
    graph = link({name: scan for name in repos if (scan := scan_of(name))})
    for edge in graph.edges:
        user = module_at(edge.repo, folder_of(edge.path))
        used = module_at(edge.target_repo, folder_of(edge.target_path))
        if user is not None and used is not None and user != used:
            edges[user, used].append(edge)
    return Dependencies(
        made_from,
        ints(user for user, _ in edges),
        ints(used for _, used in edges),
        ints(map(len, edges.values())),
        Strings.of(printable(first.path) for first, *_ in edges.values()),
        ints(first.line for first, *_ in edges.values()),
        _ranks(len(ids), [*edges], beside),
        graph.unresolved,
        graph.skipped,
    )


def _ranks(modules: int, edges: Sequence[tuple[int, int]], beside: Graph) -> Floats:
    """Apart from the live graph, where each round would cost a pass over all the changes."""
    if not edges:
        return np.ones(modules)
    with scratch_graph(beside) as graph:
        with BulkLoader(graph) as loader:
            loader.add_nodes("Module", ["position"], zip(range(modules)))
            loader.add_edges("DEPENDS_ON", (), edges)
        scores: list[float] = graph.read(PAGE_RANK)[0]["scores"]
    return np.divide(scores, min(scores)).round(RANK_DIGITS)
