"""Ranks files by the chance that someone else must change them. The backtest scores this."""

import re
from collections import defaultdict
from collections.abc import Sequence
from math import log
from statistics import fmean

from keystone_graph.analysis.directory import Module
from keystone_graph.analysis.files import FileHistory, file_histories, file_url
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.file_roles import role_of
from keystone_graph.base.paths import folder_of
from keystone_graph.base.results import Model
from keystone_graph.base.settings import DAY

THEIRS_FROM = 0.5  # of a file's changes
USUAL_BYTES = 3000

_BY_ROLE = {"script": 0.59, "prose": 0.32, "config": 0.13}
# Often changed, but there is nothing in them to explain.
_LOG = re.compile(r"(?:^|/)(?:change(?:s|log)|news|history|version)(?:\.(?:md|rst|txt))?$", re.I)


LEAST_SHARE = 0.15


def share_of(file: FileHistory, person: str, as_of: int) -> float:
    """Their part of its changes, at a half-life of a year."""
    weights = [_decay(as_of - edit.at, 365) for edit in file.edits]
    pairs = zip(file.edits, weights, strict=True)
    return sum(weight for edit, weight in pairs if person in edit.authors) / sum(weights)


def by_need(files: Sequence[FileHistory], holder: str, as_of: int) -> list[FileHistory]:
    """The files that the holder wrote in, most needed first. Give it all files of their modules."""
    folders, modules = defaultdict(list), defaultdict(list)
    for file in files:
        folders[file.module, folder_of(file.path)].append(_work(file, as_of, 180))
        modules[file.module].append(_work(file, as_of, 90))
    in_folder = {key: fmean(work) for key, work in folders.items()}
    in_module = {key: fmean(work) for key, work in modules.items()}

    def need(file: FileHistory) -> float:
        """The log of the odds, as a softmax regression fitted them; see docs/figures.md."""
        ages = [max(0, as_of - edit.at) / DAY for edit in file.edits]
        return (
            0.24 * log(0.02 + _work(file, as_of, 720))
            + 0.11 * log(0.02 + _work(file, as_of, 365, without=holder))
            + 0.11 * log(len({author for edit in file.edits for author in edit.authors}))
            - 0.27 * log(30 + max(ages))
            - 0.25 * log(15 + min(ages))
            + 0.34 * log(500 + (USUAL_BYTES if file.size is None else file.size))
            + 0.19 * log(0.02 + in_folder[file.module, folder_of(file.path)])
            + 0.21 * log(0.01 + in_module[file.module])
            + _BY_ROLE.get(role_of(file.path), 0)
        )

    written = (
        file
        for file in files
        if any(holder in edit.authors for edit in file.edits)
        and role_of(file.path) != "clutter"
        and not _LOG.search(file.path)
    )
    return sorted(written, key=lambda file: (-need(file), file.module, file.path))


def _work(file: FileHistory, as_of: int, half_life_days: int, without: str | None = None) -> float:
    """A change counts by this file's part of its files."""
    return sum(
        _decay(as_of - edit.at, half_life_days) / edit.files
        for edit in file.edits
        if without not in edit.authors
    )


def _decay(seconds: int, half_life_days: int) -> float:
    return float(0.5 ** (max(0, seconds) / DAY / half_life_days))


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
    own = snapshot.module_files.of([module.id for module in modules])
    known = {(module, file.path): file for module, files in own.items() for file in files}
    supporting = {module.id for module in modules if module.follows_product}
    held = []
    for file in ranked:
        found = known.get((file.module, file.path))  # not in a graph of a release up to 0.2.0
        share = found.writers.get(holder, 0) if found else share_of(file, holder, as_of)
        follows = file.module in supporting or bool(found and not found.need)
        if share >= LEAST_SHARE:
            held.append(((share < THEIRS_FROM, follows), file))
    return [file for _, file in sorted(held, key=lambda pair: pair[0])]
