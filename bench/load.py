"""Many askers at once against real `keystone serve` processes.

    python -m bench.load [--requests N] [--replicas N]

Two runs: a rush, in which every question goes to a slow model, and a long one for memory, in
which the model answers at once. The traffic of bench/activities.py goes on through both.
Slack, GitHub and the model are stand-ins on loopback.
"""

import argparse
import itertools
import math
import os
import shutil
import sys
import tempfile
import time
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bench.harness import Harness, running_harness, stand_in
from bench.traffic import Traffic, describe, is_sound
from bot.assistant import audit
from bot.assistant.agent.form import TOOL as FORM_TOOL
from keystone_graph.base.text import count
from keystone_graph.db.trail import Trail

ASKERS = 50
MODEL_SECONDS = 5.0
RUSH_QUESTIONS = 200
ACK_SECONDS = 3.0
PATIENCE_SECONDS = 90
TRAFFIC_PAUSE_SECONDS = 2
MOST_GROWTH = 0.05  # of memory, from the first fifth of the long run to its end
IN_WORDS = "where are we most exposed right now?"
MIXED = ("risk", "keystones", "overview", "who payments", IN_WORDS)


@dataclass
class Run:
    replies: dict[str, list[list[str]]] = field(default_factory=dict)  # by asker, then by question
    acks: list[float] = field(default_factory=list)  # infinite where none came
    answers: list[float] = field(default_factory=list)
    memory: dict[int, float] = field(default_factory=dict)  # MB of all replicas, by request


def percentile(values: Sequence[float], part: float) -> float:
    """By nearest rank."""
    return sorted(values)[math.ceil(part * len(values)) - 1]


def ask_all(harness: Harness, texts: Sequence[str], requests: int) -> Run:
    """Each asker waits for an answer, then asks again: by command and by mention in turn."""
    slack, run, numbers = harness.slack, Run(), itertools.count(1)

    def keep_asking(asker: int) -> None:
        user, channel = slack.add_user(f"asker{asker}"), slack.add_channel(f"team{asker}")
        replies = run.replies[user.id] = []
        while (number := next(numbers)) <= requests:
            way = slack.command if number % 2 else slack.mention
            payload = way(user, channel, texts[number % len(texts)])
            replies.append(slack.replies_to(payload))
            start = time.monotonic()
            run.acks.append(harness.send(payload, patience=PATIENCE_SECONDS) or math.inf)
            if number % 20 == 0:  # Slack sends an event again when it misses an ack
                run.acks.append(harness.send(payload, 1, PATIENCE_SECONDS) or math.inf)
            if not slack.replies_to(payload, PATIENCE_SECONDS):
                return
            run.answers.append(time.monotonic() - start)
            del channel.messages[:-10]
            if number % (requests // 10) == 0:
                run.memory[number] = sum(one.resident_mb() for one in harness.replicas)

    with ThreadPoolExecutor(ASKERS) as pool:
        list(pool.map(keep_asking, range(ASKERS)))
    time.sleep(2)  # for any second answer
    return run


def failed_questions(run: Run, entries: Iterable[audit.Entry]) -> Iterator[str]:
    """The cause of each. An error message is a reply too; the audit trail says which answered."""
    outcomes: dict[str, deque[str]] = defaultdict(deque)
    for entry in entries:
        outcomes[entry.actor].append(entry.outcome)
    for asker, questions in run.replies.items():
        for replies in questions:
            outcome = outcomes[asker].popleft() if outcomes[asker] else "not in the audit trail"
            if outcome != "answered" or len(replies) != 1:
                yield ": ".join([outcome, count(len(replies), "reply", "replies"), *replies])


def print_failures(causes: Iterable[str]) -> None:
    for cause, times in Counter(causes).most_common():
        print(f"  FAILED {times:>5} x  {' '.join(cause.split())[:300]}")


def measure(title: str, harness: Harness, texts: Sequence[str], requests: int) -> tuple[Run, bool]:
    with harness.open_keystone() as keystone:
        earlier = Trail(keystone.database).end()[0]
        start = time.monotonic()
        run = ask_all(harness, texts, requests)
        seconds = time.monotonic() - start
        lines = list(audit.read_lines(keystone.database))
        whole = audit.verify(lines, keystone.settings) == audit.Verification(len(lines))
    entries = [
        one for one in map(audit.entry_of, lines[earlier:]) if one and one.actor in run.replies
    ]
    failures = list(failed_questions(run, entries))
    answered = sum(map(len, run.replies.values())) - len(failures)
    by_model = sum(entry.tokens > 0 for entry in entries)
    for_model = sum(texts[number % len(texts)] == IN_WORDS for number in range(requests))
    print(f"{title}: {requests:,} questions from {ASKERS} askers in {seconds:.0f} s")
    print(f"  answered once   {answered:,}; by the model {by_model:,} of {for_model:,}")
    print_failures(failures)
    for name, values in (("ack", run.acks), ("answer", run.answers or [math.inf])):
        middle, high, most = (percentile(values, part) for part in (0.5, 0.99, 1))
        print(f"  {name:<15} p50 {middle:.3f} s, p99 {high:.3f} s, slowest {most:.3f} s")
    print(f"  audit trail     {'whole' if whole else 'BROKEN'}", flush=True)
    complete = answered == len(entries) == requests and by_model == for_model
    return run, whole and complete and max(run.acks) < ACK_SECONDS


def benchmark(folder: Path, requests: int, replicas: int) -> bool:
    anthropic, delay = stand_in("anthropic"), 0.0

    def reply(request: dict[str, Any]) -> Any:
        time.sleep(delay)
        if request["tools"][0]["name"] == FORM_TOOL:  # for an interview: nothing to add
            return anthropic.calls(anthropic.use(FORM_TOOL, question=None, facts=[]))
        if "tool_result" in str(request["messages"][-1]):
            return anthropic.says("These are the modules at risk.")
        return anthropic.calls(anthropic.use("risk_scan"))

    with anthropic.FakeAnthropic("made-up-model-key") as model:
        model.script, model.requests, model.checked = [reply], deque(maxlen=1), deque(maxlen=1)
        env = {"ANTHROPIC_API_KEY": model.key, "ANTHROPIC_BASE_URL": model.url}
        with running_harness(folder, env, replicas=replicas) as harness:
            with Traffic(harness, TRAFFIC_PAUSE_SECONDS, PATIENCE_SECONDS) as traffic:
                traffic.wait_until_working()
                delay = MODEL_SECONDS
                title = f"Rush, {delay:.0f} s for each of a question's two model calls"
                _, rush_passed = measure(title, harness, [IN_WORDS], RUSH_QUESTIONS)
                delay = 0
                run, long_passed = measure("Long run", harness, MIXED, requests)
            figures, failures = traffic.account(), traffic.failures()
    sizes = [size for _, size in sorted(run.memory.items())]
    print(f"  memory, MB      {' '.join(f'{size:.0f}' for size in sizes)} (at each tenth)")
    print(f"Meanwhile: {describe(figures)}")
    print_failures(failures)
    is_steady = long_passed and sizes[-1] <= sizes[1] * (1 + MOST_GROWTH)
    is_smooth = not (failures or figures["never acknowledged"] or figures["replied to twice"])
    return rush_passed and long_passed and is_steady and is_sound(figures) and is_smooth


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.load", description=__doc__)
    parser.add_argument("--requests", type=int, default=10_000, help="in the long run")
    parser.add_argument(
        "--replicas", type=int, default=1, choices=range(1, 5), help="several share a local server"
    )
    options = parser.parse_args()
    requests = options.requests
    if not 100 <= requests <= 100_000 or requests % 10:
        parser.error("--requests takes a multiple of 10 from 100 to 100000")
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f} at the start")
    folder = Path(tempfile.mkdtemp(prefix="keystone-load-"))
    if not benchmark(folder, requests, options.replicas):
        sys.exit(f"A target was missed. The log is in {folder}.")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
