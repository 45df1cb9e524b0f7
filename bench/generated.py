"""Made-up organisations of a given size: syncs, every read tool, and the what-if beside a fork."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench.check import measure_check
from bench.measure import (
    ORG,
    Run,
    await_stop,
    first_sync,
    keystone,
    median_seconds,
    new_home,
    p95,
    report,
    report_later,
    seconds_of,
)
from bench.servers import eventually
from bot.assistant.router.route import route
from keystone_graph.access.viewer import TERMINAL
from keystone_graph.analysis.context import Context
from keystone_graph.analysis.risk import Retentions
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.results import Call, Result
from keystone_graph.base.settings import OrgSettings
from keystone_graph.db.database import LONG_QUERY_SECONDS, Database
from keystone_graph.db.query import Query
from keystone_graph.ingest.git.git import Git
from keystone_graph.memory.org import Org
from keystone_graph.sample_data.company import Shape
from keystone_graph.sample_data.generate import generate
from keystone_graph.tools.catalog.calls import call_tool
from keystone_graph.tools.overview import Keystones

LATER_SYNCS = 5
QUESTIONS_EACH = 40
WORDINGS = (
    "how exposed are we if {person} goes, and who would cover?",
    "who undrestands {module} best?",
    "what if the two people on {module} both quit?",
    "which parts of the codebase have no backup?",
    "could you book a table for lunch on Friday?",
)

DELETE_PERSON = Query("delete_person", "", "MATCH (p:Person {id: $person}) DETACH DELETE p")
RECOMPUTE = Query(
    "recompute",
    "What active people retain of every module, from the facts.",
    """
    MATCH (:Person {active: true})-[r:AUTHORED|REVIEWED]->(pr:PR)-[t:TOUCHES]->(m:Module)
    WITH m, sum(r.weight * t.share * 0.5 ^ ((m.epoch - pr.at) / $half_life)) / m.total AS retained
    WHERE retained < 0.5 RETURN m.id AS module, retained
    """,
)


@dataclass(frozen=True)
class Figures:
    sync: Run
    what_if: float


def measure_shape(shape: Shape, scratch: Path, thorough: bool = False) -> Figures:
    size = f"{shape.prs:,} PRs"
    clones, home = generate(scratch / "repos", shape), new_home(scratch / "home")
    sync = first_sync(home, clones)
    await_stop(home)
    cold = keystone(home, "ask", "overview").seconds
    with Database(home) as database:
        org = Org(ORG, database, home)
        build = Snapshot(org).build
        report(
            f"{size}: first sync ({build.people:,} people, {build.modules:,} modules)",
            f"{sync.seconds:.1f} s, {sync.megabytes:.0f} MB",
        )
        again = keystone(home, "sync").seconds
        report(
            f"{size}: sync with nothing new",
            f"{again:.2f} s",
            f"{again / sync.seconds:.0%} of the first",
        )
        process = median_seconds(lambda: keystone(home, "ask", "overview"))
        report(
            f"{size}: `keystone ask overview`, whole process",
            f"{process:.2f} s",
            f"{cold:.2f} s if the embedded server has to start",
        )
        measure_check(org, size)
        what_if = _what_if_beside_a_fork(org, size)
        if thorough:
            (home / "keystone.toml").write_text(f"[orgs.{ORG}]\n")  # `impact` needs the imports
            keystone(home, "sync")
            _every_tool(Org(ORG, database, home, OrgSettings()), size)
    return Figures(sync, what_if)


def measure_many_repositories(shape: Shape, scratch: Path) -> None:
    """An hourly sync beside the first. The server runs throughout, as it does under `serve`."""
    clones, home = generate(scratch / "repos", shape), new_home(scratch / "home", imports=True)

    with Database(home) as database:
        first = keystone(home, "sync", *clones).seconds
        stored, after_a_commit = [_stored_megabytes(database)], []
        quiet = [keystone(home, "sync") for _ in range(LATER_SYNCS)]
        for clone in clones[:LATER_SYNCS]:
            add_commit(clone)
            after_a_commit.append(keystone(home, "sync"))
            stored.append(_stored_megabytes(database))
    size = f"{shape.repos} repositories"
    report(f"{size}: first sync", f"{first:.1f} s")
    report_later(f"{size}: sync with nothing new", quiet, first)
    report_later(f"{size}: sync with one new commit", after_a_commit, first)
    report(
        f"{size}: log and snapshot, at most, after each of {LATER_SYNCS} syncs of one commit",
        f"{max(stored[1:]):.1f} MB",
        f"{stored[0]:.1f} MB after the first sync",
    )


def _stored_megabytes(database: Database) -> float:
    """Once any compaction has ended."""
    eventually(lambda: not database.command("INFO", "persistence")["aof_rewrite_in_progress"])
    return float(database.command("INFO", "persistence")["aof_current_size"] / 2**20)


def add_commit(clone: Path) -> None:
    commit = (
        f"commit refs/heads/main\ncommitter Ann Lee <ann@example.com> {time.time():.0f} +0000\n"
        "data 3\nFix\nfrom refs/heads/main^0\nM 100644 inline fix.py\ndata 5\nx = 1\n"
    )
    Git(clone).run("fast-import", "--quiet", stdin=commit.encode())


def ask(org: Org, tool: str, **args: object) -> Result:
    return call_tool(Context(org, TERMINAL), Call(tool=tool, args=args))


def keystones_of(org: Org) -> list[str]:
    ranked = ask(org, "keystones", limit=QUESTIONS_EACH).data
    assert isinstance(ranked, Keystones)
    return [one.person for one in ranked.people]


def _what_if_beside_a_fork(org: Org, size: str) -> float:
    person, database = keystones_of(org)[0], org.database
    ours = median_seconds(lambda: ask(org, "what_if_leaves", people=[person]), 31)
    # GRAPH.COPY can hang a server that keeps a log. This one is thrown away afterwards.
    database.command("CONFIG SET", "appendonly", "no")
    fork = database.graph("fork", LONG_QUERY_SECONDS)

    def by_forking() -> None:
        database.command("GRAPH.COPY", org.facts.name, fork.name)
        fork.write(DELETE_PERSON, person=person)
        fork.read(RECOMPUTE, half_life=org.rules.half_life)
        fork.delete()

    theirs = median_seconds(by_forking, 3)
    report(
        f"{size}: what-if of the top keystone, with evidence",
        f"{ours * 1000:.1f} ms",
        f"{theirs / ours:.0f}× as fast as fork, delete and recompute ({theirs * 1000:.0f} ms)",
    )
    return ours


def _every_tool(org: Org, size: str) -> None:
    """In a running process, for keystones and modules drawn at random."""
    rng, snapshot, people = random.Random(1), Snapshot(org), keystones_of(org)
    modules = Retentions(snapshot).watched(snapshot.directory.modules.values())
    titles = [one.title for one in ask(org, "keystones").sources]

    def person() -> str:
        return rng.choice(people)

    def module() -> str:
        return rng.choice(modules).id

    questions: dict[str, Callable[[], dict[str, object]]] = {
        **dict.fromkeys(("overview", "risk_scan", "keystones", "knowledge_map", "recall"), dict),
        **dict.fromkeys(("changes_since", "suggest_reviewers", "list_plans"), dict),
        "what_if_leaves": lambda: {"people": [person()]},
        "successors": lambda: {"people": [person()]},
        "who_knows": lambda: {"topic": module()},
        "who_knows (topic)": lambda: {"topic": " ".join(rng.choice(titles).split()[-2:])},
        "module_risk": lambda: {"module": module()},
        "module_risk (repository)": lambda: {"module": rng.choice(modules).repo},
        "find_modules": lambda: {"text": module().rpartition("/")[2][-6:]},
        "path_between": lambda: {"start": person(), "end": person()},
        "blast_radius": lambda: {"module": module()},
        "handover_brief": lambda: {"subject": person()},
        "succession_review": lambda: {"people": [person()]},
    }
    for name, arguments in questions.items():
        asks = [partial(ask, org, name.split()[0], **arguments()) for _ in range(QUESTIONS_EACH)]
        report(f"{size}: `{name}`, p95", f"{p95(map(seconds_of, asks)) * 1000:.0f} ms")

    route(Context(org, TERMINAL), "hello")  # trains the classifier, once for each data folder
    texts = [
        wording.format(person=snapshot.directory.name_of(person()), module=module())
        for wording in WORDINGS * (QUESTIONS_EACH // len(WORDINGS))
    ]
    times = (seconds_of(partial(route, Context(org, TERMINAL), text)) for text in texts)
    report(f"{size}: the router reads a question, p95", f"{p95(times) * 1000:.0f} ms")
