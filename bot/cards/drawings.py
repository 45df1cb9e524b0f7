"""Pictures of results. The drawing library is imported only when one is asked for."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from bot.cards.card import File
from keystone_graph.base.dates import format_date
from keystone_graph.base.results import Result

if TYPE_CHECKING:
    from bot.cards.pictures.picture import Picture
    from keystone_graph.reports.report import Report
    from keystone_graph.tools.treemap import Tile


def as_file(picture: "Picture") -> File:
    return File(picture.filename, picture.png, picture.title, picture.alt)


def treemap(title: str, tiles: Sequence["Tile"]) -> File:
    from bot.cards.pictures import treemap

    drawn = [treemap.Tile(one.module, one.weight, one.status, one.after) for one in tiles]
    return as_file(treemap.draw_treemap(title, "Area: how important", drawn))


def trend(report: "Report") -> File:
    from bot.cards.pictures.trend import draw_trend

    return as_file(draw_trend(report))


def proof(result: Result) -> File:
    from bot.cards.pictures import proof

    nodes = [proof.Node(node.id, node.kind, node.label) for node in result.path.nodes]
    # Where the changes are drawn, the edges that sum them up would only cross them.
    has_changes = any(node.kind == "PR" for node in nodes) and result.tool != "path_between"
    kinds = {node.id: node.kind for node in nodes}
    edges = [
        proof.Edge(edge.source, edge.target, edge.type.lower().replace("_", " "))
        for edge in result.path.edges
        if has_changes == ("PR" in (kinds[edge.source], kinds[edge.target]))
    ]
    ends = {end for edge in edges for end in (edge.source, edge.target)}
    subtitle = f"As of {format_date(result.basis.as_of)}"
    return as_file(
        proof.draw_proof("The proof", subtitle, [one for one in nodes if one.id in ends], edges)
    )
