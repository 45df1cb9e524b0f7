"""Breaks things under load, and checks that nothing acknowledged is lost, doubled or left unsaid.

    python -m bench.faults [SCENARIO ...]

Everything runs on loopback in a temporary folder. The full disk needs Linux.
"""

import argparse
import resource
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bench.harness import Harness, running_harness
from bench.servers import eventually
from bench.traffic import Traffic, describe, is_sound
from keystone_graph.base.errors import DatabaseDown

ROUNDS = 3
OUTAGE_SECONDS = 3
LARGEST_SMALL_DISK = 500_000_000
PAUSE_SECONDS = 0.2
PATIENCE_SECONDS = 5

# A fault strikes, and returns once its cause is over. It never restarts what should heal itself.
Fault = Callable[[], None]


@contextmanager
def embedded_killed(folder: Path) -> Iterator[tuple[Harness, Fault]]:
    with running_harness(folder) as harness:
        yield harness, harness.kill_database


@contextmanager
def server_killed(folder: Path) -> Iterator[tuple[Harness, Fault]]:
    with running_harness(folder, replicas=2) as harness:
        yield harness, lambda: harness.kill_database(OUTAGE_SECONDS)


@contextmanager
def replica_killed(folder: Path) -> Iterator[tuple[Harness, Fault]]:
    """In the end one is left, and carries on alone."""
    with running_harness(folder, replicas=ROUNDS + 1) as harness:
        yield harness, lambda: harness.replicas.pop().kill()


@contextmanager
def slack_failing(folder: Path) -> Iterator[tuple[Harness, Fault]]:
    def strike() -> None:
        for status in (429, 500):
            for method in ("response_url", "chat.postMessage", "users.info", "conversations.info"):
                harness.slack.fail(method, status, times=12, retry_after=1)
        time.sleep(2 * OUTAGE_SECONDS)
        harness.slack.recover()

    with running_harness(folder, replicas=2) as harness:
        yield harness, strike


@contextmanager
def socket_dropped(folder: Path) -> Iterator[tuple[Harness, Fault]]:
    with running_harness(folder, replicas=2) as harness:
        yield harness, harness.slack.socket.drop


@contextmanager
def disk_full(folder: Path) -> Iterator[tuple[Harness, Fault]]:
    """A limit on the size of files, set to where the database's log ends, stands in for it."""

    def limit(processes: list[int], size: int) -> None:
        for process in processes:
            with suppress(ProcessLookupError):
                resource.prlimit(process, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    def strike() -> None:
        bot = harness.replicas[0].process.pid  # a server that it starts inherits its limit
        server = harness.server_id()  # first, since asking can start a new log
        log = max(harness.home.glob("db/*/*.incr.aof"), key=lambda path: path.stat().st_mtime)
        limit([bot, server], log.stat().st_size + 100)
        eventually(lambda: not Path(f"/proc/{server}/exe").exists())  # it dies at the limit
        time.sleep(OUTAGE_SECONDS)
        limit([bot], resource.RLIM_INFINITY)
        with suppress(DatabaseDown):
            limit([harness.server_id()], resource.RLIM_INFINITY)

    with running_harness(folder) as harness:
        yield harness, strike


@contextmanager
def disk_really_full(folder: Path, disk: Path) -> Iterator[tuple[Harness, Fault]]:
    def strike() -> None:
        with suppress(OSError), (harness.home / "filler").open("wb", buffering=0) as filler:
            for _ in range(LARGEST_SMALL_DISK // 4096):
                filler.write(bytes(4096))
        time.sleep(OUTAGE_SECONDS)
        (harness.home / "filler").unlink()

    with (
        tempfile.TemporaryDirectory(dir=disk) as home,
        running_harness(folder, home=Path(home)) as harness,
    ):
        yield harness, strike


SCENARIOS = {
    one.__name__: one
    for one in (
        *(embedded_killed, server_killed, replica_killed),
        *(slack_failing, socket_dropped, disk_full),
    )
}


def run(name: str, folder: Path, disk: Path | None = None) -> dict[str, float]:
    real = disk_really_full(folder, disk) if disk and name == "disk_full" else None
    with real or SCENARIOS[name](folder) as (harness, strike):
        recoveries = []
        with Traffic(harness, PAUSE_SECONDS, PATIENCE_SECONDS) as traffic:
            traffic.wait_until_working()
            for _ in range(ROUNDS):
                time.sleep(1)
                strike()
                recoveries.append(traffic.wait_until_working())
        return {**traffic.account(), "slowest recovery, s": round(max(recoveries), 1)}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.faults", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="SCENARIO", help=", ".join(SCENARIOS))
    parser.add_argument("--small-disk", type=Path, help="a tmpfs that disk_full may really fill")
    options = parser.parse_args()
    if unknown := set(options.names) - SCENARIOS.keys():
        parser.error(f"no such scenario: {', '.join(sorted(unknown))}")
    disk = options.small_disk
    if disk and not (disk.is_dir() and shutil.disk_usage(disk).total <= LARGEST_SMALL_DISK):
        parser.error("--small-disk must be a file system of its own, of at most 500 MB")

    failed = False
    for name in options.names or SCENARIOS:
        folder = Path(tempfile.mkdtemp(prefix="keystone-faults-"))
        try:
            figures = run(name, folder, disk)
            passed, said = is_sound(figures), describe(figures)
        except TimeoutError as error:
            passed, said = False, f"It did not recover: {error}"
        if passed:
            print(f"{name}: passed. {said}", flush=True)
            shutil.rmtree(folder)
        else:
            print(f"{name}: FAILED. {said}. See {folder}", flush=True)
            failed = True
    sys.exit(failed)


if __name__ == "__main__":
    main()
