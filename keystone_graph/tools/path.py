"""How two people or modules are connected."""

from itertools import pairwise
from typing import Annotated

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.directory import Person
from keystone_graph.analysis.knowledge import holdings, known_pairs
from keystone_graph.base.results import Data, Holding, Node, Nothing
from keystone_graph.db.query import Query
from keystone_graph.tools.catalog.declaration import Args, Job, Slot, tool

_CHEAPEST = """
    MATCH (a:{}) WHERE a.id = $start MATCH (b:{}) WHERE b.id = $end
    CALL algo.SPpaths({{sourceNode: a, targetNode: b, relTypes: ['KNOWS'], relDirection: 'both',
                       weightProp: 'cost', maxLen: $steps, pathCount: 1}})
    YIELD path
    RETURN [node IN nodes(path) | [labels(node)[0], node.id]] AS nodes
    """
CHEAPEST_PATHS = {
    (start, end): Query(
        f"path_from_{start}_to_{end}".lower(),
        "The strongest chain of knowledge of at most some steps.",
        _CHEAPEST.format(start, end),
    )
    for start in ("Person", "Module")
    for end in ("Person", "Module")
}
MOST_STEPS = 4


class PathArgs(Args):
    start: Annotated[str, Slot.EITHER]
    """A person or a module."""
    end: Annotated[str, Slot.EITHER]
    """Another person or module."""


class Connection(Data):
    nodes: list[Node]
    steps: list[Holding]
    """What joins each node to the next."""


@tool("path {start} {end}", "path {start} to {end}", "path {start} and {end}", job=Job.CODE)
def path_between(context: Context, args: PathArgs) -> Connection | Nothing:
    """The strongest chain of shared knowledge between two people or modules."""
    snapshot = context.snapshot
    start, end = _end(context, args.start), _end(context, args.end)
    if start == end:
        return Nothing(reason=f"Both ends are {start.label}. Name two different ones.")
    query = CHEAPEST_PATHS[start.kind, end.kind]
    # People and modules alternate. Short chains go first: the search grows fast with each step.
    for steps in range(2 if start.kind == end.kind else 1, MOST_STEPS + 1, 2):
        rows = snapshot.facts.read(query, start=start.id, end=end.id, steps=steps)
        if rows and all(
            snapshot.repos.shows(id_) for kind, id_ in rows[0]["nodes"] if kind == "Module"
        ):
            break
    else:
        return Nothing(
            reason=f"No chain of {MOST_STEPS} steps or fewer joins {start.label} and {end.label}."
        )
    nodes = [
        Node(id=id_, kind=kind, label=snapshot.directory.name_of(id_) if kind == "Person" else id_)
        for kind, id_ in rows[0]["nodes"]
    ]
    pairs = [(a.id, b.id) if a.kind == "Person" else (b.id, a.id) for a, b in pairwise(nodes)]
    known = {
        (one.person, one.module): one for one in holdings(snapshot, known_pairs(snapshot, pairs))
    }
    return Connection(nodes=nodes, steps=[known[pair] for pair in pairs])


def _end(context: Context, text: str) -> Node:
    """A folder above several modules stands for the most important of them."""
    found = context.person_or_area(text)
    if isinstance(found, Person):
        return Node(id=found.id, kind="Person", label=context.directory.name_of(found.id))
    module = max(found.modules, key=lambda module: module.weight)
    return Node(id=module.id, kind="Module", label=module.id)
