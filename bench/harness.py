"""Real `keystone serve` processes on a made-up organisation, with stand-ins around them."""

import importlib
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from pydantic import SecretStr
from websockets.exceptions import ConnectionClosed

from bench.servers import OutsideServer, eventually, free_port
from bot.app import KeystoneApp
from bot.settings import Config, Environment, Settings
from keystone_graph.base.settings import Source
from keystone_graph.ingest.git.git import Git
from keystone_graph.ingest.sync import sync
from keystone_graph.sample_data.generate import generate
from keystone_graph.sample_data.larkspur import PEOPLE

ORG = "bench"
CHECKED_REPO = "larkspur/payments"
FIRST_PULL = 10_000  # open before the sync, so that `check` knows it
SETTINGS = f"""
limits = {{questions_per_minute = 1000000, daily_tokens = 1000000000000}}
serve = {{sync_minutes = 0}}
orgs.{ORG}.check = {{repos = ["{CHECKED_REPO}"], weekly_cap = 1000000}}
"""


def stand_in(name: str) -> Any:
    """A module of tests/support, which has no annotations."""
    return importlib.import_module(f"tests.support.{name}")


@dataclass
class Replica:
    process: "subprocess.Popen[bytes]"
    port: int

    def is_ready(self) -> bool:
        if self.process.poll() is not None:
            raise RuntimeError(f"keystone serve ended with {self.process.returncode}; see its log")
        connection = HTTPConnection("127.0.0.1", self.port, timeout=10)
        try:
            connection.request("GET", "/readyz")
            return connection.getresponse().status == 200
        except OSError:
            return False
        finally:
            connection.close()

    def resident_mb(self) -> float:
        status = Path(f"/proc/{self.process.pid}/statm")
        if status.exists():
            return int(status.read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20
        return (
            int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(self.process.pid)])) / 1024
        )

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


@dataclass
class Harness:
    folder: Path
    home: Path
    slack: Any
    github: Any
    staff: list[Any]  # the Slack users who are in the history
    env: dict[str, str]
    server: OutsideServer | None  # None: the embedded one
    replicas: list[Replica] = field(default_factory=list)

    def open_keystone(self) -> KeystoneApp:
        """It takes nothing from the real environment, so no real data or service is touched."""
        env = Environment.model_construct(keystone_home=self.home)
        env.keystone_audit_key = SecretStr(self.env["KEYSTONE_AUDIT_KEY"])
        env.falkordb_url = SecretStr(self.env.get("FALKORDB_URL", ""))
        env.github_token, env.github_api_url = SecretStr(self.github.token), self.github.api_url
        return KeystoneApp(Settings(env, Config()))

    def server_id(self) -> int:
        with self.open_keystone() as keystone:
            return int(keystone.database.command("INFO")["process_id"])

    def kill_database(self, down_seconds: float = 0) -> None:
        """An outside server is started again here. Keystone sees to the embedded one."""
        if self.server:
            self.server.kill()
            time.sleep(down_seconds)
            self.server.start()
        else:
            os.kill(self.server_id(), signal.SIGKILL)

    def stop_replicas(self) -> None:
        for replica in self.replicas:
            replica.process.terminate()
        for replica in self.replicas:
            replica.process.wait(60)

    def open_pull(self, number: int | None = None) -> int:
        """One that deepens a silo, and is old enough for a comment."""
        files = ["ledger/new.go"]
        return int(self.github.add_open_pull(CHECKED_REPO, "priya", files, number=number)["number"])

    def send(self, payload: dict[str, Any], retry: int = 0, patience: float = 3) -> float | None:
        """The seconds to the ack. None if none came, in which case Slack tells the user so."""
        try:
            return float(self.slack.socket.send(payload, retry=retry).wait(patience).seconds)
        except (AssertionError, ConnectionClosed, IndexError, ZeroDivisionError):
            return None  # the stand-in's ways to say that its connection has just gone

    def start_replica(self) -> None:
        port = free_port()
        with (self.folder / "serve.log").open("ab") as log:
            command = [sys.executable, "-m", "bench.hurried", "serve", "--port", str(port)]
            process = subprocess.Popen(command, cwd=self.folder, env=self.env, stderr=log)
        self.replicas.append(replica := Replica(process, port))
        eventually(replica.is_ready, 120)


@contextmanager
def running_harness(
    folder: Path, env: Mapping[str, str] = {}, home: Path | None = None, replicas: int = 1
) -> Iterator[Harness]:
    """Several replicas share an outside server."""
    home = home or folder / "home"
    (folder / "keystone.toml").write_text(SETTINGS)
    with ExitStack() as parts:
        slack = parts.enter_context(stand_in("slack_ledger").LedgerSlack())
        github = parts.enter_context(stand_in("github").FakeGitHub(now=datetime.now(UTC)))
        own = {"PATH": os.environ["PATH"], "PYTHONPATH": str(Path(__file__).parent.parent)}
        own |= {"KEYSTONE_HOME": str(home), "KEYSTONE_AUDIT_KEY": "made-up-audit-key"}
        own |= {"GITHUB_TOKEN": github.token, "GITHUB_API_URL": github.api_url}
        server = parts.enter_context(OutsideServer(folder / "server")) if replicas > 1 else None
        own |= {"FALKORDB_URL": server.url} if server else {}
        staff = [slack.add_user(one.name, email=f"{one.login}@larkspur.example") for one in PEOPLE]
        harness = Harness(folder, home, slack, github, staff, {**own, **slack.env, **env}, server)
        repos, checked = generate(folder / "repos"), folder / "repos" / "payments"
        site = github.add_repository(CHECKED_REPO, checked).web_url
        Git(checked).run("config", "remote.origin.url", f"{site}.git")
        harness.open_pull(FIRST_PULL)
        with harness.open_keystone() as keystone:
            sync(keystone.org(ORG), [Source(location=str(repo)) for repo in repos])
        try:
            for _ in range(replicas):
                harness.start_replica()
            yield harness
        finally:
            for replica in harness.replicas:
                replica.kill()
