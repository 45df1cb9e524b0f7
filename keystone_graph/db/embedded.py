"""Starts the embedded FalkorDB server, or joins the one that another process started.

Three file locks do the sharing, since the system frees a lock however its holder dies: every
client holds `clients.lock` shared, the server holds `server.lock`, and the watchdog `keeper.lock`.
"""

import fcntl
import hashlib
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from keystone_graph.base.errors import DatabaseDown
from keystone_graph.db import log_files, watchdog

MAX_SOCKET_PATH_BYTES = 100
START_SECONDS = 120
LEAST_FREE_BYTES = 1_000_000
USE_A_SERVER = (
    "Run a FalkorDB server (compose.yml has one) and set FALKORDB_URL, "
    "for example to falkor://localhost:6379."
)
# Without EFFECTS_THRESHOLD 0 a restart runs every query again, which can take minutes.
# TIMEOUT_MAX makes time limits apply to writes too.
MODULE_ARGUMENTS = ("EFFECTS_THRESHOLD", "0", "TIMEOUT_MAX", "3600000", "CMD_INFO", "no")
MODULE_TUNING = ("CACHE_SIZE", "128", "NODE_CREATION_BUFFER", "1024")
# The server's own process notes its id for the watchdog, since its starter may be killed.
_NOTE_ID_AND_RUN = 'printf "%-16s" $$ 1<>server.lock && exec "$@"'


class EmbeddedServer:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._membership = self._open("clients.lock")
        fcntl.flock(self._membership, fcntl.LOCK_SH)
        self.socket_path = self._choose_socket_path()

    def ensure_running(self) -> None:
        try:
            self._start_if_stopped()
        except OSError as error:
            self.check_disk()
            raise DatabaseDown(
                f"The embedded FalkorDB cannot run in {self._folder} ({error.strerror}). "
                f"Fix that folder. Otherwise: {USE_A_SERVER}"
            ) from None

    def launch(self) -> None:
        """Starts the server if it is stopped, and does not wait for it to answer."""
        with self._opened("start.lock") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)
            self._ensure_watchdog()
            with self._opened("server.lock") as lock:
                if watchdog.try_lock(lock):
                    self._start_server(lock)

    def check_disk(self) -> None:
        """The server stops rather than acknowledge a write that did not reach the disk."""
        if self._folder.exists() and shutil.disk_usage(self._folder).free < LEAST_FREE_BYTES:
            raise DatabaseDown(
                f"The disk that holds {self._folder} is full. Free some space and try again; "
                "what was stored before is safe."
            )

    def recover(self, keep_in: Path) -> Path:
        """Gives up no more than it takes for the server to start. Returns the copy's folder."""
        files = self._folder / log_files.FOLDER
        try:
            keep_in.mkdir(mode=0o700, exist_ok=True)
            copy = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=keep_in))
            shutil.copytree(files, copy, dirs_exist_ok=True)
            for repair in log_files.REPAIRS:
                with self._opened("start.lock") as turn, self._opened("server.lock") as server:
                    fcntl.flock(turn, fcntl.LOCK_EX)
                    if watchdog.try_lock(server):
                        repair(files)
                with suppress(log_files.DamagedFiles):
                    self.ensure_running()
                    break
        except OSError as error:
            raise DatabaseDown(
                f"Cannot copy and repair {files} ({error.strerror or 'a file was not copied'}). "
                "Check its permissions, and that the disk has room for a copy."
            ) from None
        return copy

    def _start_if_stopped(self) -> None:
        with self._opened("start.lock") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)
            self._ensure_watchdog()
            started = False
            deadline = time.monotonic() + START_SECONDS
            while not self._answers():
                with self._opened("server.lock") as lock:
                    stopped = watchdog.try_lock(lock)
                    if (stopped and started) or time.monotonic() > deadline:
                        self.check_disk()
                        raise self._why_it_failed()
                    if stopped:
                        self._start_server(lock)
                        started = True
                time.sleep(0.01)

    def leave(self) -> None:
        os.close(self._membership)

    def _open(self, name: str) -> int:
        return os.open(self._folder / name, os.O_RDWR | os.O_CREAT, 0o600)

    @contextmanager
    def _opened(self, name: str) -> Iterator[int]:
        descriptor = self._open(name)
        try:
            yield descriptor
        finally:
            os.close(descriptor)

    def _choose_socket_path(self) -> Path:
        # The inode tells this folder from one that was deleted here while its server still runs.
        name = f"{os.fstat(self._membership).st_ino}.sock"
        if len(os.fsencode(self._folder / name)) <= MAX_SOCKET_PATH_BYTES:
            return self._folder / name
        shelter = Path(f"/tmp/keystone-{os.getuid()}")
        shelter.mkdir(mode=0o700, exist_ok=True)
        status = shelter.lstat()
        if status.st_uid != os.getuid() or status.st_mode & 0o077:
            raise DatabaseDown(f"{shelter} is not private. Remove it, or shorten KEYSTONE_HOME.")
        return shelter / f"{hashlib.sha256(os.fsencode(self._folder)).hexdigest()[:16]}-{name}"

    def _answers(self) -> bool:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(START_SECONDS)
            try:
                connection.connect(str(self.socket_path))
                connection.sendall(b"PING\r\n")
                reply = connection.recv(64)
            except OSError:
                return False
        return bool(reply) and not reply.startswith(b"-LOADING")

    def _ensure_watchdog(self) -> None:
        with (
            self._opened("keeper.lock") as lock,
            self._opened("clients.lock") as clients,
            self._opened("server.lock") as server,
        ):
            if watchdog.try_lock(lock):
                locks = (clients, server, lock)
                self._detach(
                    [sys.executable, "-I", "-S", watchdog.__file__, *map(str, locks)], locks
                )

    def _start_server(self, lock: int) -> None:
        try:
            import falkordb_bin
        except ImportError:
            raise DatabaseDown(
                f"There is no embedded FalkorDB for this platform or Python version. {USE_A_SERVER}"
            ) from None
        if log_files.seem_damaged(self._folder / log_files.FOLDER):
            raise log_files.DamagedFiles(self._folder)
        for draft in self._folder.glob("temp-*.aof"):  # of a rewrite that was killed
            draft.unlink(missing_ok=True)
        (self._folder / "server.log").write_bytes(b"")
        command = [
            *("/bin/sh", "-c", _NOTE_ID_AND_RUN, "sh", falkordb_bin.get_redis_server()),
            *("--port", "0", "--unixsocket", str(self.socket_path), "--unixsocketperm", "600"),
            *("--appendonly", "yes", "--appendfsync", "always", "--save", ""),
            # After a crash, that check can deadlock, and a server that hangs is never restarted.
            *("--crash-memcheck-enabled", "no"),
            *("--loadmodule", falkordb_bin.get_falkordb_module()),
            *MODULE_ARGUMENTS,
            *MODULE_TUNING,
        ]
        self._detach(command, (lock,))

    def _detach(self, command: Sequence[str], locks: Sequence[int]) -> None:
        with (self._folder / "server.log").open("ab") as log:
            process = subprocess.Popen(
                command,
                cwd=self._folder,
                # No secrets for a process that needs none. Spinning threads only slow small hosts.
                env={"LC_ALL": "C", "OMP_WAIT_POLICY": "PASSIVE", **_library_paths()},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=locks,
                start_new_session=True,
            )
        threading.Thread(target=process.wait, daemon=True).start()

    def _why_it_failed(self) -> DatabaseDown:
        log = self._folder / "server.log"
        said = log.read_text(errors="replace")
        if log_files.tells_of_damage(said):
            return log_files.DamagedFiles(self._folder)
        last_lines = " ".join(said.strip().splitlines()[-2:])
        return DatabaseDown(
            f"The embedded FalkorDB did not start ({last_lines}). See {log}. On Linux it needs "
            f"glibc 2.35, libgomp1 and libssl3. Otherwise: {USE_A_SERVER}"
        )


def _library_paths() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name.endswith("_LIBRARY_PATH")}
