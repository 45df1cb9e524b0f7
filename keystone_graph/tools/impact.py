"""What depends on a module."""

from typing import Annotated

from pydantic import Field

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.dependencies import ImportLink, dependents_of
from keystone_graph.analysis.knowledge import holdings, known_pairs
from keystone_graph.analysis.risk import Retentions, Status, is_watched
from keystone_graph.analysis.scope import Scope
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.results import Data, Edge, Holding, Model, Node, Nothing, Path
from keystone_graph.base.web_urls import line_address
from keystone_graph.tools.catalog.declaration import Args, Job, Limit, Slot, tool


class ImpactArgs(Args):
    module: Annotated[str, Slot.MODULE]
    """A module, folder, file or repository."""
    hops: int = Field(3, ge=1, le=3)
    """How far to follow imports."""
    limit: Limit = 60


class Dependent(Model):
    module: str
    hops: int
    chain: list[str]
    """From this module to the one asked about, each importing the next."""
    imports: int
    """Pairs of files behind the chain's first link."""
    file: str
    line: int
    url: str | None
    """One of those imports."""
    status: Status | None
    holder: Holding | None


class BlastRadius(Data):
    module: str
    dependents: list[Dependent]
    """The nearest first, then the most important."""
    total: int
    direct: int
    repos: list[str]
    not_read: list[str]
    """The extensions of code, in it or in its repository, whose imports Keystone does not read."""
    own_language_read: bool
    links: Path = Field(exclude=True)


@tool("impact {module}", job=Job.CODE)
def blast_radius(context: Context, args: ImpactArgs) -> BlastRadius | Nothing:
    """What depends on a module through imports, up to three hops away, and who holds that."""
    snapshot, area = context.snapshot, context.area(args.module)
    if not context.org.settings.imports:
        return Nothing(reason="Imports are not read here. Set imports = true, and sync again.")
    modules = snapshot.directory.modules
    chains = dependents_of(snapshot, [module.id for module in area.modules], args.hops)
    order = sorted(chains, key=lambda id_: (len(chains[id_]), -modules[id_].weight, id_))
    retentions = Retentions(snapshot)
    listed = {id_: retentions.today(modules[id_]) for id_ in order[: args.limit]}
    largest = [
        (retention.holders[0][0], id_) for id_, retention in listed.items() if retention.holders
    ]
    held = {one.module: one for one in holdings(snapshot, known_pairs(snapshot, largest))}
    firsts = [chains[id_][0] for id_ in listed]
    beside = context.modules_in(Scope(area.modules[0].repo))
    ends = dict.fromkeys(end for link in firsts for end in (link.module, link.imports))
    return BlastRadius(
        module=area.name,
        dependents=[
            Dependent(
                module=id_,
                hops=len(chains[id_]),
                chain=[id_, *(step.imports for step in chains[id_])],
                imports=link.n,
                file=link.file,
                line=link.line,
                url=_address(snapshot, link),
                status=retention.status if is_watched(modules[id_], snapshot.rules) else None,
                holder=held.get(id_),
            )
            for (id_, retention), link in zip(listed.items(), firsts, strict=True)
        ],
        total=len(chains),
        direct=sum(len(chain) == 1 for chain in chains.values()),
        repos=sorted({modules[id_].repo for id_ in chains}),
        not_read=sorted({kind for one in beside if one.kind == "code" for kind in one.not_read}),
        own_language_read=any(module.imports_read for module in area.modules),
        links=Path(
            nodes=[Node(id=id_, kind="Module", label=id_) for id_ in ends],
            edges=[
                Edge(source=one.module, target=one.imports, type="DEPENDS_ON") for one in firsts
            ],
        ),
    )


def _address(snapshot: Snapshot, link: ImportLink) -> str | None:
    repo = snapshot.directory.repos[snapshot.directory.modules[link.module].repo]
    return line_address(repo.file_url(link.file), link.line)
