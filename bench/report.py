"""`python -m bench.report [FOLDER]` times `report` and a long `changes` at 100,000 PRs.

A folder keeps the made-up history and its graph for the next run.
"""

import gc
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from bench.__main__ import LARGE
from bench.measure import ORG, first_sync, median_seconds, new_home, report, seconds_of
from bot.cards.render import render
from bot.cli.serve import YOUNG_OBJECTS_WHILE_SERVING
from keystone_graph.access.viewer import TERMINAL
from keystone_graph.analysis.context import Context
from keystone_graph.base.results import Call
from keystone_graph.db.database import Database
from keystone_graph.memory.org import Org
from keystone_graph.sample_data.generate import generate
from keystone_graph.tools.catalog.calls import call_tool

RUNS = 3
QUESTIONS = {
    "`report`": Call(tool="risk_report"),
    "`changes` over ten years": Call(tool="changes_since", args={"since": "ten years ago"}),
    "`changes` over a year": Call(tool="changes_since", args={"since": "a year ago"}),
}


def _answer(org: Org, call: Call) -> None:
    render([call_tool(Context(org, TERMINAL), call)])


def measure(folder: Path) -> None:
    repos, home = folder / "repos", folder / "home"
    if not home.exists():
        clones = sorted(repos.iterdir()) if repos.exists() else generate(repos, LARGE)
        first_sync(new_home(home), clones)
    for name, call in QUESTIONS.items():
        with Database(home) as database:  # a new connection has nothing of the graph at hand
            org = Org(ORG, database, home)
            _answer(org, Call(tool="overview"))
            answer = partial(_answer, org, call)
            start = time.process_time()
            first = seconds_of(answer)
            middle = time.process_time()
            usual = median_seconds(answer, RUNS)
            cpu = (time.process_time() - middle) / RUNS
            report(
                f"{LARGE.prs:,} PRs: {name}, with its card and files",
                f"{usual:.2f} s ({cpu:.2f} s of client CPU)",
                f"{first:.2f} s ({middle - start:.2f} s) the first time after a sync",
            )


if __name__ == "__main__":
    gc.set_threshold(YOUNG_OBJECTS_WHILE_SERVING)
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(sys.argv[1] if sys.argv[1:] else scratch).absolute())
