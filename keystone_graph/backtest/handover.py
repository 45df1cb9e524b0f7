"""Whether the files that a brief names first are those that others went on to change."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from keystone_graph.analysis.files import Edit, FileHistory
from keystone_graph.backtest.cuts import Cut, departed
from keystone_graph.backtest.means import mean_by_method
from keystone_graph.base.file_roles import is_code
from keystone_graph.base.results import Model
from keystone_graph.base.settings import DAY, Rules
from keystone_graph.plans.handover.need import THEIRS_FROM, by_need, share_of

NAMED_FILES = 10
LEAST_FILES = 30
LEAST_LATER_WORK = 2.0
FILE_METHODS = {
    "keystone": "Keystone",
    "most_changed": "Most changed lately",
    "sole_author": "Only they wrote in it",
    "random": "Random",
    "hindsight": "Hindsight",
}


class HandoverCase(NamedTuple):
    """One holder at one cut."""

    left: bool
    needed: dict[str, float]  # by method


class FileScores(Model):
    cases: int
    needed_at_10: dict[str, float | None]
    """The ten named files' part of what others then did in the holder's files. Null with no case.

    By method, averaged in each repository and then over them.
    """


class HandoverScores(FileScores):
    departures: FileScores
    """Only the cases whose holder really left."""
    repositories: dict[str, FileScores]


def handover_cases(cut: Cut, rules: Rules) -> list[HandoverCase]:
    past, files, leavers = cut.past, histories_at(cut), departed(cut, rules)
    written = defaultdict(list)
    for file in files:
        for author in {author for edit in file.edits for author in edit.authors}:
            written[author].append(file)
    cases = []
    for at, person in enumerate(past.people.all):
        holder = person.id
        if past.last_seen[at] < past.as_of - 365 * DAY or len(written[holder]) < LEAST_FILES:
            continue
        theirs = [
            one for one in written[holder] if share_of(one, holder, past.as_of) >= THEIRS_FROM
        ]
        later = dict.fromkeys((one.path for one in theirs), 0.0)
        for authors, paths in cut.later_changes:
            if authors and at not in authors:
                for path in later.keys() & paths:
                    later[path] += 1 / len(paths)
        total = sum(later.values())
        if len(theirs) < LEAST_FILES or total < LEAST_LATER_WORK:
            continue
        ranked = by_need(files, holder, past.as_of)
        orders = {
            "keystone": [one for one in ranked if one.path in later],
            "most_changed": sorted(theirs, key=lambda one: -_lately(one, past.as_of)),
            "sole_author": _sole_first(theirs, holder),
            "hindsight": sorted(theirs, key=lambda one: -later[one.path]),
        }
        needed = {
            method: sum(later[one.path] for one in order[:NAMED_FILES]) / total
            for method, order in orders.items()
        }
        cases.append(HandoverCase(at in leavers, needed | {"random": NAMED_FILES / len(theirs)}))
    return cases


def histories_at(cut: Cut) -> list[FileHistory]:
    """What `file_histories` would have read from the graph."""
    past, edits = cut.past, defaultdict(list)
    for node, change in enumerate(past.changes):
        authors = tuple(past.people.all[at].id for at in change.authors)
        edit = Edit(node, change.at, len(change.files), authors, change.label, change.title, None)
        for path in change.files:
            edits[path].append(edit)
    rows, known = past.facts.places.counted_files(), past.facts.file_bytes.tolist()
    sizes = {path: known[row] for path, row in rows.items() if known[row] >= 0}
    return [
        FileHistory(past.modules[module].folder, path, sizes.get(path), edits[path])
        for path, module in sorted(past.files.items(), key=lambda item: item[1])
        if path in edits
    ]


def score_handovers(repositories: Mapping[str, Sequence[HandoverCase]]) -> HandoverScores:
    every = _scores(repositories.values())
    return HandoverScores(
        cases=every.cases,
        needed_at_10=every.needed_at_10,
        departures=_scores([one for one in cases if one.left] for cases in repositories.values()),
        repositories={name: _scores([cases]) for name, cases in repositories.items()},
    )


def _scores(repositories: Iterable[Sequence[HandoverCase]]) -> FileScores:
    needed = [[one.needed for one in cases] for cases in repositories]
    means = mean_by_method(needed, FILE_METHODS)
    return FileScores(cases=sum(map(len, needed)), needed_at_10=means)


def _lately(file: FileHistory, as_of: int) -> float:
    return float(sum(0.5 ** ((as_of - one.at) / (180 * DAY)) / one.files for one in file.edits))


def _sole_first(files: Sequence[FileHistory], holder: str) -> list[FileHistory]:
    """In the order of a brief's `sole_files`, and then the rest, so that it too names ten."""

    def order(file: FileHistory) -> tuple[bool, bool, int, str]:
        is_shared = any(edit.authors not in ((), (holder,)) for edit in file.edits)
        return is_shared, not is_code(file.path), -len(file.edits), file.path

    return sorted(files, key=order)
