"""Times the commands about people, with 2,000 people in 200 teams: `python -m bench.people`."""

import random
import tempfile
from functools import partial
from pathlib import Path

from bench.measure import ORG, first_sync, new_home, p95, report, seconds_of
from keystone_graph.access.viewer import TERMINAL
from keystone_graph.analysis.context import Context
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.results import Call
from keystone_graph.base.settings import OrgSettings
from keystone_graph.db.database import Database
from keystone_graph.memory.marks import Mark, replace_marks
from keystone_graph.memory.org import Org
from keystone_graph.sample_data.company import Shape
from keystone_graph.sample_data.generate import generate
from keystone_graph.tools.catalog.calls import call_tool

TEAMS, QUESTIONS_EACH = 200, 40


def measure_people(shape: Shape, scratch: Path) -> None:
    home = new_home(scratch / "home")
    first_sync(home, generate(scratch / "repos", shape))
    with Database(home) as database:
        org, draw = Org(ORG, database, home, OrgSettings(imports=False)), random.Random(0)
        people = sorted(Snapshot(org).directory.people)
        teams = [f"team{number}" for number in range(TEAMS)]
        members = [
            Mark("membership", teams[at % TEAMS], people=(one,)) for at, one in enumerate(people)
        ]
        replace_marks(org, [], [*(Mark("team", one, text=one) for one in teams), *members])

        def ask(tool: str, args: dict[str, object]) -> None:
            call_tool(Context(org, TERMINAL), Call(tool=tool, args=args))

        ask("review_setup", {})
        samples = [(draw.choice(people), draw.choice(teams)) for _ in range(QUESTIONS_EACH)]
        questions: dict[str, list[dict[str, object]]] = {
            "review_setup": [{} for _ in samples],
            "list_people": [{} for _ in samples],
            "list_teams": [{"team": team} for _, team in samples],
            "risk_scan": [{"repo": team} for _, team in samples],
            "person_profile": [{"person": person} for person, _ in samples],
            "onboarding_plan": [{"person": person} for person, _ in samples],
            "what_if_moves": [{"people": [person], "team": team} for person, team in samples],
            "mark_person": [{"person": person, "standing": "member"} for person, _ in samples],
        }
        size = f"{len(people):,} people, {TEAMS} teams"
        for tool, asked in questions.items():
            times = [seconds_of(partial(ask, tool, args)) for args in asked]
            report(f"{size}: {tool}, p95", f"{1000 * p95(times):.0f} ms")
        merge = seconds_of(partial(ask, "merge_people", {"people": people[:2]}))
        report(f"{size}: a merge, until it shows", f"{merge:.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        measure_people(
            Shape(repos=30, people=2000, modules=3000, prs=10_000, days=2500), Path(folder)
        )
