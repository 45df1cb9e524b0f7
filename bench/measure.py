"""Stopwatches for functions and for whole `keystone` processes."""

import fcntl
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from bot.settings import Environment
from keystone_graph.db.database import Database

ORG = "bench"


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float  # peak resident memory
    cpu_seconds: float  # with its children's


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def median_seconds(work: Callable[[], object], runs: int = 5) -> float:
    return statistics.median(seconds_of(work) for _ in range(runs))


def p95(times: Iterable[float]) -> float:
    return statistics.quantiles(times, n=20, method="inclusive")[-1]


def run(command: Sequence[str | Path], home: Path | None = None) -> Run:
    """Without the user's own settings, tokens or server."""
    own = {
        name: value
        for name, value in os.environ.items()
        if name.lower() not in Environment.model_fields
    }
    start = time.perf_counter()
    process = subprocess.Popen(
        command, cwd=home, env={**own, "KEYSTONE_HOME": str(home)}, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    if status:
        raise SystemExit(f"This failed: {' '.join(map(str, command))}")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 1024)
    return Run(time.perf_counter() - start, megabytes, usage.ru_utime + usage.ru_stime)


def keystone(home: Path, *arguments: str | Path) -> Run:
    return run([sys.executable, "-m", "bot", *arguments], home)


def new_home(folder: Path, imports: bool = False) -> Path:
    folder.mkdir(parents=True)
    (folder / "keystone.toml").write_text(f"[orgs.{ORG}]\nimports = {str(imports).lower()}\n")
    return folder


def first_sync(home: Path, clones: Sequence[Path]) -> Run:
    """Memory is the sync's own peak plus the server's, though they need not fall together."""
    client = keystone(home, "sync", *clones)
    with Database(home) as database:  # the server lingers, so this is still the same process
        info = database.command("INFO")
    status = Path(f"/proc/{info['process_id']}/status")
    peak = status.exists() and re.search(r"VmHWM:\s*(\d+)", status.read_text())
    server = int(peak[1]) / 1024 if peak else info["used_memory_rss"] / 2**20
    server_cpu = info["used_cpu_user"] + info["used_cpu_sys"]
    return Run(client.seconds, client.megabytes + server, client.cpu_seconds + server_cpu)


def report_later(figure: str, runs: Sequence[Run], first_seconds: float) -> None:
    """Of work that follows a first sync."""
    seconds = statistics.median(one.seconds for one in runs)
    slowest = max(one.seconds for one in runs)
    report(
        f"{figure}, median of {len(runs)}",
        f"{seconds:.2f} s (slowest {slowest:.2f} s)",
        f"{seconds / first_seconds:.1%} of the first sync",
    )


def await_stop(home: Path) -> None:
    """The embedded server ends a few seconds after its last client."""
    with (home / "db" / "server.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)


def report(figure: str, value: str, baseline: str = "") -> None:
    print(f"| {figure} | {value} | {baseline} |", flush=True)
