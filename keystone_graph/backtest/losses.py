"""Whether the modules that a what-if puts first are those whose files went on to need work."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from keystone_graph.analysis.departures import losses
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.backtest.cuts import STEP, YEAR, Cut
from keystone_graph.backtest.means import mean_by_method
from keystone_graph.backtest.past_repo import PastRepo
from keystone_graph.base.results import Model
from keystone_graph.db.columns import Ints, group_by, matches, pair, sums, where
from keystone_graph.ingest.builder.history import NONE
from keystone_graph.ingest.builder.sizes import added_and_removed

SHOWN, MAIN_WRITERS = 4, 3
LEAST_DEMAND = 5  # changes
LOSS_METHODS = {"keystone": "Keystone", "rule": "Most changed lately", "hindsight": "Hindsight"}

LossCase = dict[str, float]  # of one writer at one cut: needed@4, by method


class NeededScores(Model):
    cases: int
    needed_at_4: dict[str, float | None]
    """The four modules' part of the later changes to a main writer's files. Null with no case.

    By method, averaged in each repository and then over them.
    """


class LossScores(NeededScores):
    repositories: dict[str, NeededScores]


def loss_cases(cut: Cut, snapshot: Snapshot) -> list[LossCase]:
    past, cases = cut.past, []
    folders = {one.folder: at for at, one in enumerate(past.modules)}
    for writer, rows in _files_of_main_writers(past).items():
        theirs = {path: past.files[path] for path in past.facts.places.path.values(rows)}
        demand = _by_module(theirs, ((paths, 1) for _, paths in cut.later_changes))
        if (total := sum(demand.values())) < LEAST_DEMAND:
            continue
        lately = ((one.files, 0.5 ** ((past.as_of - one.at) / STEP)) for one in past.changes)
        lost = losses(snapshot, [past.people.all[writer].id])
        orders = {
            "keystone": [folders[one.module.folder] for one in lost if one.shows],
            "rule": [*_by_module(theirs, lately)],
            "hindsight": [*demand],
        }
        cases.append(
            {
                method: sum(demand.get(module, 0) for module in order[:SHOWN]) / total
                for method, order in orders.items()
            }
        )
    return cases


def score_losses(repositories: Mapping[str, Sequence[LossCase]]) -> LossScores:
    each = {name: _scores([cases]) for name, cases in repositories.items()}
    return LossScores(**vars(_scores(repositories.values())), repositories=each)


def _scores(repositories: Collection[Sequence[LossCase]]) -> NeededScores:
    means = mean_by_method(repositories, LOSS_METHODS)
    return NeededScores(cases=sum(map(len, repositories)), needed_at_4=means)


def _files_of_main_writers(past: PastRepo) -> dict[int, Ints]:
    """Those of which they added over half, by lines alone: none of Keystone's weights is in it."""
    facts, credit = past.facts, past.credit
    edits, files = facts.history.edits, len(facts.layout.module)
    file = facts.places.of_path[edits.path]
    age = past.as_of - facts.history.changes.at[edits.change]
    added = (added_and_removed(edits)[0] + edits.lines_moved.clip(min=0)) * np.exp2(-age / YEAR)
    added *= facts.layout.is_product[file]
    writers = where(credit.writers, credit.writers.person != NONE)
    row, writer = matches(edits.commit, writers.commit)
    groups = group_by(pair(file[row], writers.person[writer]))
    own = groups.sum(added[row] * writers.part_of_lines[writer])
    person, written = writers.person[writer][groups.first], file[row][groups.first]
    is_theirs = own * 2 > sums(file, files, added)[written]
    at_work = np.array(past.last_seen) > past.as_of - STEP
    main = np.argsort(-sums(person, len(at_work), own) * at_work, kind="stable")[:MAIN_WRITERS]
    return {one: written[is_theirs & (person == one)] for one in main.tolist() if at_work[one]}


def _by_module(
    files: Mapping[str, int], changes: Iterable[tuple[Sequence[str], float]]
) -> dict[int, float]:
    """The most first. Each change to these files counts once, in parts among them."""
    work: dict[int, float] = defaultdict(float)
    for paths, weight in changes:
        touched = [files[path] for path in paths if path in files]
        for module in touched:
            work[module] += weight / len(touched)
    return dict(sorted(work.items(), key=lambda item: -item[1]))
