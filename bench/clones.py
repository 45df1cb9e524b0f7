"""Real clones: a first sync beside `git log` and truckfactor, and what later syncs cost."""

import shutil
from collections import defaultdict
from pathlib import Path
from statistics import median

from bench.measure import ORG, await_stop, first_sync, keystone, new_home, report, report_later, run
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.db.database import Database
from keystone_graph.ingest.git.clones import branch_to_read, open_clone
from keystone_graph.ingest.git.git import Git
from keystone_graph.memory.org import Org

RUNS = 5
REPLAYED_COMMITS = 30
TRUCKFACTOR_LIMIT_SECONDS = 1.0  # of `git log`; on a larger history it takes many minutes


def measure_clone(clone: Path, scratch: Path) -> None:
    """The contenders take turns, so that a machine whose speed drifts treats them alike."""
    head = branch_to_read(open_clone(clone), None).head
    truckfactor = (clone / ".git").exists() and shutil.which("truckfactor")  # not on a bare one
    logs, syncs, answers, theirs = [], [], [], []
    for attempt in range(RUNS):
        logs.append(run(["git", "-C", clone, "log", "--name-status", head, "--"]))
        if truckfactor and logs[0].seconds < TRUCKFACTOR_LIMIT_SECONDS:
            theirs.append(run([truckfactor, clone]).seconds)
        home = new_home(scratch / f"run{attempt}", imports=True)
        syncs.append(first_sync(home, [clone]))
        answers.append(syncs[-1].seconds + keystone(home, "ask", "keystones").seconds)
        await_stop(home)
    seconds, log = (median(one.seconds for one in runs) for runs in (syncs, logs))
    cpu, log_cpu = (median(one.cpu_seconds for one in runs) for runs in (syncs, logs))
    report(
        f"{clone.name}: first sync with imports",
        f"{seconds:.1f} s, {max(one.megabytes for one in syncs):.0f} MB",
        f"{seconds / log:.1f}× `git log --name-status` ({log:.2f} s)",
    )
    report(f"{clone.name}: the same in CPU", f"{cpu:.1f} s", f"{cpu / log_cpu:.1f}×")
    if theirs:
        ours, other = median(answers), median(theirs)
        report(
            f"{clone.name}: first sync and answer",
            f"{ours:.1f} s",
            f"{other / ours:.1f}× as fast as truckfactor ({other:.1f} s)",
        )
    first, second = (keystone(home, "ask", "why does it retry") for _ in range(2))
    report(
        f"{clone.name}: the first `why`, which makes the text index",
        f"{first.seconds:.1f} s",
        f"{second.seconds:.1f} s for the next",
    )
    await_stop(home)
    _measure_later(clone, head, scratch, seconds)


def _measure_later(clone: Path, head: str, scratch: Path, first_seconds: float) -> None:
    """Replays the newest commits, one sync for each. The server runs, as it does under `serve`."""
    copy, home = scratch / "copy" / clone.name, new_home(scratch / "later", imports=True)
    run(["git", "init", "--quiet", "--bare", "--initial-branch=main", copy])
    objects = Git(clone).run("rev-parse", "--path-format=absolute", "--git-path", "objects")
    (copy / "objects/info/alternates").write_bytes(objects)
    git, runs = Git(copy), defaultdict(list)
    listed = git.run("rev-list", "--first-parent", f"--max-count={REPLAYED_COMMITS + 1}", head)
    start, *commits = listed.decode().split()[::-1]
    git.run("update-ref", "refs/heads/main", start)
    with Database(home) as database:
        keystone(home, "sync", copy)
        for commit in commits:
            git.run("update-ref", "refs/heads/main", commit)
            others = git.run("diff-tree", "-r", "--diff-filter=m", f"{commit}^", commit)
            kind = "adds, renames or deletes" if others else "edits"
            runs[f"a commit that {kind} files"].append(keystone(home, "sync"))
        people = Snapshot(Org(ORG, database, home)).directory.people.values()
        by_work = sorted(people, key=lambda one: -one.last_year)
        busiest = [one.id for one in by_work if "," not in one.id][:100:10]
        for kept, other in zip(busiest[::2], busiest[1::2], strict=False):
            runs["`same A B`"].append(keystone(home, "ask", f"same {kept}, {other}"))
    for what, own in runs.items():
        report_later(f"{clone.name}: {what}", own, first_seconds)
