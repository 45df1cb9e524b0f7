"""`check PR` on a made-up organisation's merged PRs."""

import random
from functools import partial

from bench.measure import p95, report, seconds_of
from keystone_graph.access.viewer import TERMINAL
from keystone_graph.analysis.context import Context
from keystone_graph.base.results import Call
from keystone_graph.db.query import Query
from keystone_graph.memory.org import Org
from keystone_graph.tools.catalog.calls import call_tool

CHECKED = 100
NUMBERED = Query("numbered", "", "MATCH (pr:PR) WHERE pr.number > 0 RETURN pr.id AS id LIMIT 5000")


def measure_check(org: Org, size: str) -> None:
    ids = random.Random(0).choices([row["id"] for row in org.facts.read(NUMBERED)], k=CHECKED)
    calls = [Call(tool="check_pr", args={"pr": id_}) for id_ in ids]
    spoke = sum(
        bool(getattr(call_tool(Context(org, TERMINAL), one).data, "findings", ())) for one in calls
    )
    times = [seconds_of(partial(call_tool, Context(org, TERMINAL), one)) for one in calls]
    beside = f"target 100 ms; {spoke} of {CHECKED} had a finding"
    report(f"{size}: `check`, p95", f"{p95(times) * 1000:.0f} ms", beside)
