"""Real clones: a first sync beside `git log`, and beside truckfactor if that is on the PATH."""

import shutil
from pathlib import Path
from statistics import median

from bench.measure import await_stop, first_sync, keystone, new_home, report, run
from keystone_graph.ingest.git.clones import branch_to_read, open_clone

RUNS = 5
TRUCKFACTOR_LIMIT_SECONDS = 1.0  # of `git log`; on a larger history it takes many minutes


def measure_clone(clone: Path, scratch: Path) -> None:
    """The contenders take turns, so that a machine whose speed drifts treats them alike."""
    head = branch_to_read(open_clone(clone), None).head
    truckfactor = (clone / ".git").exists() and shutil.which("truckfactor")  # not on a bare one
    logs, syncs, answers, theirs = [], [], [], []
    for attempt in range(RUNS):
        logs.append(run(["git", "-C", clone, "log", "--name-status", head, "--"]).seconds)
        if truckfactor and logs[0] < TRUCKFACTOR_LIMIT_SECONDS:
            theirs.append(run([truckfactor, clone]).seconds)
        home = new_home(scratch / f"run{attempt}", imports=True)
        syncs.append(first_sync(home, [clone]))
        answers.append(syncs[-1].seconds + keystone(home, "ask", "keystones").seconds)
        await_stop(home)  # it may still be filling the search index
    seconds, log = median(one.seconds for one in syncs), median(logs)
    report(
        f"{clone.name}: first sync with imports",
        f"{seconds:.1f} s, {max(one.megabytes for one in syncs):.0f} MB",
        f"{seconds / log:.1f}× `git log --name-status` ({log:.2f} s)",
    )
    if theirs:
        ours, other = median(answers), median(theirs)
        report(
            f"{clone.name}: first sync and answer",
            f"{ours:.1f} s",
            f"{other / ours:.1f}× as fast as truckfactor ({other:.1f} s)",
        )
