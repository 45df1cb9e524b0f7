"""The modules of some paths."""

from collections import Counter

from keystone_graph.base.paths import folder_of
from keystone_graph.ingest.builder.modules import divide, kind_of_module, read_folders


def modules_of(files, changes=None, named=()):
    """Their files by folder. By default, each file has had one change."""
    folders, found = read_folders(set(files), named), {}
    work = Counter()
    for paths in changes or [[path] for path in files]:
        for path in paths:
            work[folder_of(path)] += (path in files) / len(paths)
    division = divide(folders, work, 0.15)
    for path in sorted(files):
        found.setdefault(division.module_at(folder_of(path), folders), []).append(path)
    return found


def kinds(files, changes=None, named=()):
    found = modules_of(set(files), changes, named)
    return {folder: kind_of_module(folder, own) for folder, own in found.items()}
