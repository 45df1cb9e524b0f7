"""`python -m bench.search authors|questions|speed …` measures `who SUBJECT` and `why`.

authors CLONE…        whether a later change's author is among the three named for its title
questions FILE CLONE… lines of {"repo", "question", "pr"}; without "pr", nothing answers it
speed CLONE…          the index, and the time of `why` for questions made of later changes' titles
"""

import json
import random
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from pathlib import Path
from statistics import median

from bench.measure import ORG, p95, report, seconds_of
from keystone_graph.access.viewer import TERMINAL
from keystone_graph.analysis.context import Context
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.analysis.text_index import catch_up
from keystone_graph.base.dates import end_of
from keystone_graph.base.results import Call, Result
from keystone_graph.base.settings import OrgSettings, Source
from keystone_graph.db.database import Database, Row
from keystone_graph.db.query import Query
from keystone_graph.ingest.sync import sync
from keystone_graph.memory.org import Org
from keystone_graph.tools.catalog.calls import call_tool

LATER_DAYS, SAMPLE = 180, 300

CHANGES_BETWEEN = Query(
    "changes_between",
    "",
    """
    MATCH (pr:PR)<-[:AUTHORED]-(p) WHERE pr.at > $start AND pr.at <= $end
    RETURN pr.id AS id, pr.title AS title, collect(p.id) AS authors ORDER BY id
    """,
)


@contextmanager
def synced(clones: Sequence[str]) -> Iterator[Org]:
    with tempfile.TemporaryDirectory() as home, Database(Path(home)) as database:
        org = Org(ORG, database, Path(home), OrgSettings(imports=False))
        sync(org, [Source(location=str(Path(clone).resolve())) for clone in clones])
        yield org


def _ask(org: Org, tool: str, **args: object) -> Result:
    return call_tool(Context(org, TERMINAL), Call(tool=tool, args=args))


def later_changes(org: Org) -> list[Row]:
    snapshot = Snapshot(org)
    start = end_of(snapshot.as_of - timedelta(LATER_DAYS))
    rows = org.facts.read(CHANGES_BETWEEN, start=start, end=snapshot.build.as_of)
    return random.Random(1).sample(rows, min(SAMPLE, len(rows)))


def measure_authors(org: Org, later: Sequence[Row], name: str) -> None:
    """`org` stands as it did before the `later` changes. Newcomers' changes count as misses."""
    snapshot = Snapshot(org)
    start, follow = end_of(snapshot.as_of - timedelta(LATER_DAYS)), snapshot.directory.id_today
    before = org.facts.read(CHANGES_BETWEEN, start=start, end=snapshot.build.as_of)
    busiest = dict(Counter(one for row in before for one in row["authors"]).most_common(3))
    ours = theirs = 0
    for row in later:
        authors = set(map(follow, row["authors"]))
        people = getattr(_ask(org, "who_knows", topic=row["title"], limit=3).data, "people", ())
        ours += any(one.person in authors for one in people)
        theirs += not authors.isdisjoint(busiest)
    report(
        f"{name}: the author of {len(later)} later changes is among three named",
        f"{ours / len(later):.1%}",
        f"the busiest three: {theirs / len(later):.1%}",
    )


def measure_questions(org: Org, lines: Sequence[str]) -> None:
    tally = Counter[str]()
    for case in map(json.loads, lines):
        result = _ask(org, "explain", text=case["question"])
        silent = result.outcome == "not_in_graph"
        if "pr" in case:
            right = {f"{case['repo']}#{number}" for number in (case["pr"], *case.get("also", ()))}
            found = any(one.id in right for one in result.sources[:3])
            tally.update(answerable=1, found=found, missed=silent)
        else:
            tally.update(unanswerable=1, silent=silent)
    report(
        "The right source is among the first three",
        f"{tally['found']} of {tally['answerable']}",
        f"{tally['missed']} wrongly got “nothing is written”",
    )
    report("“Nothing is written”, where so", f"{tally['silent']} of {tally['unanswerable']}")


def measure_speed(org: Org) -> None:
    seconds = seconds_of(partial(catch_up, org))
    megabytes = sum(file.stat().st_size for file in org.folder.glob("search/*")) / 1e6
    report("Making the index", f"{seconds:.1f} s", f"{megabytes:.0f} MB")
    asks = [partial(_ask, org, "explain", text=f"why {row['title']}") for row in later_changes(org)]
    times = [seconds_of(ask) * 1000 for ask in asks]
    size = f"{Snapshot(org).build.changes:,} changes"
    report(f"{size}: `why`, p95", f"{p95(times):.0f} ms", f"median {median(times):.0f} ms")


def main(measure: str, *arguments: str) -> None:
    if measure == "questions":
        with synced(arguments[1:]) as org:
            measure_questions(org, Path(arguments[0]).read_text("utf-8").splitlines())
    elif measure == "speed":
        with synced(arguments) as org:
            measure_speed(org)
    else:
        for clone in arguments:
            with synced([clone]) as org:
                later = later_changes(org)
                sync(org, as_of=Snapshot(org).as_of - timedelta(LATER_DAYS))
                measure_authors(org, later, Path(clone).name)


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1] not in ("authors", "questions", "speed"):
        raise SystemExit(__doc__)
    main(*sys.argv[1:])
