"""`python -m bench.million FOLDER` syncs a million made-up PRs in 2,000 repositories.

The folder keeps the made-up history for the next run.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

from bench.generated import LATER_SYNCS, add_commit, ask, keystones_of
from bench.measure import (
    ORG,
    await_stop,
    first_sync,
    keystone,
    new_home,
    p95,
    report,
    report_later,
    seconds_of,
)
from keystone_graph.db.database import Database
from keystone_graph.memory.org import Org
from keystone_graph.sample_data.company import Shape
from keystone_graph.sample_data.generate import generate

MILLION = Shape(repos=2_000, people=10_000, modules=20_000, prs=1_000_000, days=2500)


def measure(repos: Path, home: Path) -> None:
    clones = sorted(repos.iterdir()) if repos.exists() else generate(repos, MILLION)
    first = first_sync(new_home(home, imports=True), clones)
    report("First sync with imports", f"{first.seconds:.0f} s, {first.megabytes:.0f} MB")
    await_stop(home)
    report(
        "`ask overview`, if the server has to start",
        f"{keystone(home, 'ask', 'overview').seconds:.1f} s",
    )
    with Database(home) as database:
        org = Org(ORG, database, home)
        asks = [partial(ask, org, "what_if_leaves", people=[one]) for one in keystones_of(org)]
        for turn in ("first", "second"):
            times = [*map(seconds_of, asks)]
            report(f"A what-if, asked a {turn} time, p95", f"{p95(times) * 1000:.0f} ms")
        report_later("Nothing new", [keystone(home, "sync")], first.seconds)
        runs = []
        for clone in clones[:LATER_SYNCS]:
            add_commit(clone)
            runs.append(keystone(home, "sync"))
        report_later("One new commit", runs, first.seconds)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(sys.argv[1]).absolute(), Path(scratch, "home"))
