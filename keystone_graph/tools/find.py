"""Finds modules by a part of their name."""

from typing import Annotated

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.knowledge import named
from keystone_graph.analysis.lookup import Unknown, match_areas, near_modules
from keystone_graph.analysis.risk import Retentions, Status, is_watched
from keystone_graph.analysis.search import words_of
from keystone_graph.base.results import Data, Model, Named
from keystone_graph.tools.catalog.declaration import (
    Args,
    Job,
    Limit,
    RepoFilter,
    Slot,
    tool,
)


class FindArgs(Args):
    text: Annotated[str, Slot.TOPIC]
    """Part of a module's name, or a file's name or path."""
    repo: RepoFilter = None
    limit: Limit = 40


class FoundModule(Model):
    module: str
    kind: str
    changes: int
    status: Status | None
    """None for a module that risk does not look at."""
    holder: Named | None


class Found(Data):
    text: str
    modules: list[FoundModule]
    total: int


@tool("find {text} [in {repo}]", job=Job.CODE)
def find_modules(context: Context, args: FindArgs) -> Found:
    """Finds modules by a part of their name, or by a file in them."""
    snapshot, words = context.snapshot, words_of(args.text)
    holding = {
        module.id for area in match_areas(snapshot.directory, args.text) for module in area.modules
    }
    within = context.modules_in(context.scope(args.repo))
    found = [
        module
        for module in within
        if module.id in holding or (words and all(word in module.id.lower() for word in words))
    ]
    if not found and words:
        spellings = {joint.join(words) for joint in ("_", "-", "")}  # "cuda stream": cuda_stream.h
        holding = {one.id for one in snapshot.directory.with_paths_containing(spellings)}
        found = [module for module in within if module.id in holding]
    if not found:
        raise Unknown("module", args.text, near_modules(snapshot.directory, args.text))
    found.sort(key=lambda module: module.order)
    retentions = Retentions(snapshot)
    listed = [(module, retentions.today(module)) for module in found[: args.limit]]
    modules = [
        FoundModule(
            module=module.id,
            kind=module.kind,
            changes=module.changes,
            status=retention.status if is_watched(module, snapshot.rules) else None,
            holder=named(snapshot, retention.holders[0][0]) if retention.holders else None,
        )
        for module, retention in listed
    ]
    return Found(text=args.text, modules=modules, total=len(found))
