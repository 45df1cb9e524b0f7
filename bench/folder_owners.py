"""How often a folder's first holder is a listed owner: `python -m bench.folder_owners CLONE…`.

It takes clones whose CODEOWNERS names people for single folders, and asks as a user would.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from keystone_graph.analysis.files import files_in, knowers_of_files
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.backtest.cuts import Replay
from keystone_graph.backtest.past_repo import PastRepo
from keystone_graph.backtest.table import format_table
from keystone_graph.base.settings import OrgSettings
from keystone_graph.base.text import fold
from keystone_graph.connectors.codeowners.rules import parse
from keystone_graph.db.columns import flags, matches, run_starts, where
from keystone_graph.db.database import Database
from keystone_graph.ingest.builder.history import NONE
from keystone_graph.ingest.builder.sizes import added_and_removed
from keystone_graph.ingest.git.clones import open_clone
from keystone_graph.ingest.git.tree import read_tree
from keystone_graph.memory.org import Org

METHODS = ("Keystone", "Decayed lines", "Commit count")


class Folder(NamedTuple):
    creator_is_listed: bool
    hits: tuple[bool, ...]  # by method


def listed_owners(codeowners: str, past: PastRepo) -> dict[str, set[int]]:
    """By folder. An owner is known by their login, or by a name or an address that spells it."""
    people = sorted(enumerate(past.people.all), key=lambda one: past.last_seen[one[0]])
    known = {
        fold(key).replace(" ", ""): at
        for at, one in people
        for key in (*one.names, *(address.partition("@")[0] for address in one.addresses))
    } | {fold(one.login): at for at, one in people if one.login}
    return {
        rule.pattern.removesuffix("*").strip("/"): found
        for rule in parse(codeowners)
        if (found := {known[key] for one in rule.owners if (key := fold(one[1:])) in known})
    }


def judged_folders(past: PastRepo, snapshot: Snapshot, codeowners: str) -> Iterator[Folder]:
    facts, history = past.facts, past.facts.history
    # The simple methods credit each commit's own author, as a script over `git log` would.
    first = where(history.authors, history.authors.commit != NONE)
    first = where(first, run_starts(first.commit))
    row, author = matches(history.edits.commit, first.commit)
    signers = np.array([past.people.signer(one).person for one in history.signatures])
    person, edits = signers[first.signature[author]], where(history.edits, row)
    age = (past.as_of - history.changes.at[edits.change]) / past.rules.half_life
    lines = added_and_removed(edits)[0] * np.exp2(-age)
    paths = facts.places.path.values(np.arange(len(facts.layout.module)))
    files = files_in(snapshot, [*snapshot.directory.modules])
    for folder, owners in listed_owners(codeowners, past).items():
        inside = flags(path.startswith(f"{folder}/") for path in paths) & ~facts.places.is_excluded
        rows = np.flatnonzero(inside[facts.places.of_path[edits.path]] & (person != NONE))
        own = [file for file in files if file["path"].startswith(f"{folder}/")]
        if len(rows) and (holders := knowers_of_files(snapshot, folder, own)):
            scores = lines[rows], run_starts(edits.commit[rows])
            simple = (int(np.bincount(person[rows], one).argmax()) in owners for one in scores)
            ours = holders[0]["person"] in {past.people.all[at].id for at in owners}
            yield Folder(int(person[rows[0]]) in owners, (ours, *simple))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", nargs="+", type=Path, metavar="CLONE")
    now, table = (
        int(time.time()),
        [["Repository", "Folders", *METHODS, "Creator not listed", *METHODS]],
    )
    rates = []
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home,
        Database(Path(home)) as database,
    ):
        for clone in parser.parse_args().clones:
            replay = Replay(clone, OrgSettings(), now)
            codeowners = read_tree(open_clone(clone), replay.head).codeowners
            if not codeowners or not (past := replay.past_at(now)):
                raise SystemExit(f"{clone} has no CODEOWNERS, or no history.")
            with past.asked(Org("owners", database, Path(home))) as snapshot:
                every = [*judged_folders(past, snapshot, codeowners)]
            sets = every, [one for one in every if not one.creator_is_listed]
            if not all(sets):
                raise SystemExit(f"{clone} lists too few people for single folders.")
            rates.append(
                [[*map(fmean, zip(*(it.hits for it in one), strict=True))] for one in sets]
            )
            table.append(_row(replay.name, [*map(len, sets)], rates[-1]))
    table.append(_row("Each weighing alike", ["", ""], np.mean(rates, axis=0).tolist()))
    print(format_table(table))


def _row(name: str, counts: list[int] | list[str], rates: list[list[float]]) -> list[str]:
    cells = (
        [str(n), *(f"{rate:.0%}" for rate in own)] for n, own in zip(counts, rates, strict=True)
    )
    return [name, *(cell for group in cells for cell in group)]


if __name__ == "__main__":
    main()
