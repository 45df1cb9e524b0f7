"""Gives modules their successors all at once, as a flow of least cost."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

_Node = tuple[str, str, int]
_SOURCE: _Node = ("source", "", 0)
_SINK: _Node = ("sink", "", 0)


def assign(
    takeovers: Mapping[str, Sequence[int]],
    costs: Mapping[tuple[str, str], int],
    loads: Mapping[str, Sequence[int]],
) -> list[tuple[str, str]]:
    """The pairs of module and person whose worth, less their cost, is greatest in all.

    `takeovers` gives the worth of each module's first successor, second and so on; `costs`, that of
    each possible pair; `loads`, the cost of each further task that a person has room for.
    """
    # Every arc carries one unit, so using it turns it round.
    arcs: dict[_Node, dict[_Node, int]] = defaultdict(dict)
    for module, worths in takeovers.items():
        for at, worth in enumerate(worths):
            arcs[_SOURCE]["takeover", module, at] = -worth
            arcs["takeover", module, at]["module", module, 0] = 0
    for (module, person), cost in costs.items():
        arcs["module", module, 0]["person", person, 0] = cost
    for person, slots in loads.items():
        for at, cost in enumerate(slots):
            arcs["person", person, 0]["slot", person, at] = cost
            arcs["slot", person, at][_SINK] = 0

    while came_from := _gainful_path(arcs):
        node = _SINK
        while node != _SOURCE:
            before = came_from[node]
            arcs[node][before] = -arcs[before].pop(node)
            node = before
    return [pair for pair in costs if ("module", pair[0], 0) in arcs["person", pair[1], 0]]


def _gainful_path(arcs: Mapping[_Node, Mapping[_Node, int]]) -> dict[_Node, _Node] | None:
    """The cheapest way from source to sink, by Bellman-Ford, if it costs less than nothing."""
    distance, came_from, improved = {_SOURCE: 0}, {}, {_SOURCE: 0}
    while improved:
        frontier, improved = improved, {}
        for node, so_far in frontier.items():
            for neighbour, cost in arcs[node].items():
                if so_far + cost < distance.get(neighbour, math.inf):
                    distance[neighbour] = improved[neighbour] = so_far + cost
                    came_from[neighbour] = node
    return came_from if distance.get(_SINK, 0) < 0 else None
