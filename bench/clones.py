"""Real clones: a first sync beside `git log`, and beside truckfactor if that is on the PATH."""

import shutil
import statistics
from pathlib import Path

from bench.measure import first_sync, keystone, median_seconds, new_home, report, run
from keystone_graph.history.clones import default_head, open_clone

RUNS = 3
TRUCKFACTOR_LIMIT_SECONDS = 1.0  # of `git log`; on a larger history it takes many minutes


def measure_clone(clone: Path, scratch: Path) -> None:
    head = default_head(open_clone(clone), None)
    log = median_seconds(
        lambda: run(["git", "-C", clone, "log", "--name-status", head, "--"]), RUNS
    )
    syncs, answers = [], []
    for attempt in range(RUNS):
        home = new_home(scratch / f"run{attempt}")
        syncs.append(first_sync(home, [clone]))
        answers.append(syncs[-1].seconds + keystone(home, "ask", "keystones").seconds)
    seconds = statistics.median(one.seconds for one in syncs)
    memory = max(one.megabytes for one in syncs)
    report(
        f"{clone.name}: first sync",
        f"{seconds:.1f} s, {memory:.0f} MB",
        f"{seconds / log:.1f}× `git log --name-status` ({log:.2f} s)",
    )
    parsing = keystone(new_home(scratch / "imports", imports=True), "sync", clone).seconds
    report(f"{clone.name}: first sync with imports", f"{parsing:.1f} s", "one run")
    if log < TRUCKFACTOR_LIMIT_SECONDS and (tool := shutil.which("truckfactor")):
        theirs, ours = median_seconds(lambda: run([tool, clone]), RUNS), statistics.median(answers)
        report(
            f"{clone.name}: first sync and answer",
            f"{ours:.1f} s",
            f"{theirs / ours:.1f}× as fast as truckfactor ({theirs:.1f} s)",
        )
