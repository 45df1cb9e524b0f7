"""The treemap: every watched module with its status."""

from typing import Annotated

from pydantic import Field

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.knowledge import known_by, named, shares_by_module
from keystone_graph.analysis.risk import Retentions, Status, holds_enough
from keystone_graph.base.results import Data, Model, Named
from keystone_graph.tools.catalog.declaration import Args, Job, RepoFilter, Slot, Use, tool


class TreemapArgs(Args):
    people: Annotated[list[str], Slot.PEOPLE] = Field(default_factory=list, max_length=20)
    """Who leaves, if anyone."""
    repo: RepoFilter = None


class Tile(Model):
    module: str
    weight: float
    status: Status
    after: Status | None
    """Once the people have left."""


class Treemap(Data):
    people: list[Named]
    tiles: list[Tile]
    """The most important first."""


@tool("picture [{people}] [in {repo}]", use=Use.PICTURE, job=Job.RISK)
def module_wall(context: Context, args: TreemapArgs) -> Treemap:
    """A treemap of the modules by risk; with people, before and after they leave."""
    snapshot, retentions = context.snapshot, Retentions(context.snapshot)
    leavers = [person.id for person in context.people(args.people)]
    shares = shares_by_module(known_by(snapshot, leavers))
    others = shares_by_module(known_by(snapshot, snapshot.leaving if leavers else ()))
    tiles = []
    for module in retentions.watched(context.modules_in(context.scope(args.repo))):
        theirs = shares.get(module.id, {})
        before = after = retentions.today(module).status
        # As in a what-if, a small share does not count as breaking a module.
        if holds_enough(theirs.values(), snapshot.rules):
            before, after = (
                side(module, others.get(module.id, {}) | theirs).status
                for side in (retentions.before, retentions.after)
            )
        tiles.append(
            Tile(
                module=module.id,
                weight=module.weight,
                status=before,
                after=after if leavers else None,
            )
        )
    tiles.sort(key=lambda tile: (-tile.weight, tile.module))
    return Treemap(people=[named(snapshot, person) for person in leavers], tiles=tiles)
