"""A FalkorDB server on a loopback port, as an operator would run one."""

import socket
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self, TypeVar

import falkordb_bin
import redis

from keystone_graph.db.embedded import MODULE_ARGUMENTS, START_SECONDS

DURABLE = ("--appendonly", "yes", "--appendfsync", "always")
# What FalkorDB Cloud lets its user run.
HOSTED_COMMANDS = (
    *("graph.query", "graph.ro_query", "graph.list", "graph.bulk", "graph.config", "graph.explain"),
    *("rename", "del", "exists", "expire", "scan", "type", "info", "client", "memory", "ping"),
    *("bgrewriteaof", "module|list"),
)
T = TypeVar("T")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def eventually(condition: Callable[[], T], seconds: float = 30) -> T:
    """Waits until the condition gives something true, and returns that."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s in vain")
        time.sleep(0.02)
    return found


class OutsideServer:
    """With `module=None` it is plain Redis."""

    def __init__(
        self,
        folder: Path,
        options: Sequence[str] = DURABLE,
        module: Sequence[str] | None = MODULE_ARGUMENTS,
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.port = free_port()
        self.url = f"falkor://127.0.0.1:{self.port}"
        self._command = [falkordb_bin.get_redis_server(), "--bind", "127.0.0.1", "--save", ""]
        self._command += ["--port", str(self.port), "--logfile", "server.log", *options]
        if module is not None:
            self._command += ["--loadmodule", falkordb_bin.get_falkordb_module(), *module]

    def start(self) -> None:
        environment = {"LC_ALL": "C", "OMP_WAIT_POLICY": "PASSIVE"}
        self.process = subprocess.Popen(self._command, cwd=self.folder, env=environment)
        eventually(self._answers, START_SECONDS)  # it first replays its log

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.kill()

    def _answers(self) -> bool:
        try:
            with redis.Redis.from_url(f"redis://127.0.0.1:{self.port}", protocol=2) as client:
                return bool(client.ping())
        except redis.AuthenticationError:
            return True
        except redis.ConnectionError:
            return False
