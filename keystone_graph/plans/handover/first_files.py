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
    """Those that are mostly theirs, then those of which they wrote a real part."""
    as_of = snapshot.build.as_of
    ranked = by_need(file_histories(snapshot, [module.id for module in modules]), holder, as_of)
    written = {
        (module, file.path): file.writers.get(holder, 0)
        for module, files in snapshot.module_files.of([one.id for one in modules]).items()
        for file in files
    }
    # A graph of a release up to 0.2.0 has only their part of its changes.
    shares = [(one, written.get(one[:2], share_of(one, holder, as_of))) for one in ranked]
    shares.sort(key=lambda pair: pair[1] < THEIRS_FROM)
    return [file for file, share in shares if share >= LEAST_SHARE]
