"""Names successors, each with the reason in words and the changes behind it."""

from collections.abc import Collection, Sequence
from typing import Literal

from keystone_graph.catalog.results import Holding
from keystone_graph.knowledge import holdings
from keystone_graph.store.query import Query
from keystone_graph.text import count
from keystone_graph.view import View

CANDIDATES = Query(
    "candidates",
    "The best-placed people for some modules.",
    """
    UNWIND $modules AS id
    MATCH (m:Module {id: id})<-[c:COULD_COVER]-(p:Person) WHERE NOT p.id IN $excluded
    WITH m, p, c.fit AS fit ORDER BY fit DESC, p.id
    WITH m, collect([p, fit])[0..$limit] AS best UNWIND best AS one
    WITH m, one[0] AS p, one[1] AS fit
    MATCH (p)-[k:KNOWS]->(m)
    RETURN p.id AS person, m.id AS module, fit, k.share AS share, k.authored AS authored,
           k.reviewed AS reviewed, k.last AS last, k.wrote AS wrote, k.read AS read
    ORDER BY fit DESC, person
    """,
)


class Candidate(Holding):
    fit: float
    """Orders the candidates of one module. It is no measure of a person."""
    basis: Literal["solid", "thin"]
    """How much evidence there is."""
    reason: str


def candidates_for(
    view: View, modules: Sequence[str], leavers: Collection[str], limit: int
) -> dict[str, list[Candidate]]:
    """Best first. Never a leaver, nor anyone who is inactive, leaving, away or gone."""
    excluded = [*leavers, *view.marks]
    rows = view.facts.read(CANDIDATES, modules=modules, excluded=excluded, limit=limit)
    found: dict[str, list[Candidate]] = {module: [] for module in modules}
    for row, holding in zip(rows, holdings(view, rows), strict=True):
        found[holding.module].append(
            Candidate(
                **vars(holding),
                fit=row["fit"],
                basis="solid" if holding.authored + holding.reviewed >= 3 else "thin",
                reason=f"worked on {count(holding.authored + holding.reviewed, 'change')} here",
            )
        )
    return found
