"""The files of a holder that someone else is most likely to have to change."""

from collections.abc import Sequence

from keystone_graph.analysis.directory import Module
from keystone_graph.analysis.files import FileHistory, file_histories, file_url
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.results import Model
from keystone_graph.plans.handover.need import THEIRS_FROM, by_need, share_of

LEAST_SHARE = 0.15


class FirstFile(Model):
    path: str
    module: str
    url: str | None


def first_files(snapshot: Snapshot, holder: str, modules: Sequence[Module]) -> list[FirstFile]:
    """Their files in these modules, the most needed first."""
    return [
        FirstFile(path=one.path, module=one.module, url=file_url(snapshot, one))
        for one in held_files(snapshot, holder, modules)
    ]


def held_files(snapshot: Snapshot, holder: str, modules: Sequence[Module]) -> list[FileHistory]:
    """Those that are mostly theirs, then those they wrote a real part of; product code first."""
    as_of = snapshot.build.as_of
    ranked = by_need(file_histories(snapshot, [module.id for module in modules]), holder, as_of)
    own = snapshot.module_files.of([one.id for one in modules])
    known = {(module, file.path): file for module, files in own.items() for file in files}
    supporting = {one.id for one in modules if one.follows_product}
    held = []
    for file in ranked:
        found = known.get((file.module, file.path))  # not in a graph of a release up to 0.2.0
        share = found.writers.get(holder, 0) if found else share_of(file, holder, as_of)
        follows = file.module in supporting or bool(found and not found.need)
        if share >= LEAST_SHARE:
            held.append(((share < THEIRS_FROM, follows), file))
    return [file for _, file in sorted(held, key=lambda pair: pair[0])]
