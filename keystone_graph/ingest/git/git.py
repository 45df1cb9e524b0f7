"""Runs git on one repository, unmoved by the user's own configuration."""

import io
import os
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.text import printable, without_secrets

MAX_BLOB_BYTES = 3_000_000
_BLOB_BYTES_PER_CALL = 4_000_000
_REGULAR_FILE = b"100"
# Set inside a git hook, these would point every command at the hook's repository.
_FOREIGN = {
    *("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_CONFIG"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH"),
    *("GIT_SHALLOW_FILE", "GIT_GRAFT_FILE", "GIT_NAMESPACE"),
}
_SETTINGS = (
    # `explicit` guards against a bare repository that git stumbles on. This one was named.
    *("-c", "safe.bareRepository=all"),
    *("-c", "i18n.logOutputEncoding=UTF-8"),
    *("-c", f"core.hooksPath={os.devnull}"),
)
_QUIET = {"GIT_TERMINAL_PROMPT": "0", "GIT_NO_LAZY_FETCH": "1", "LC_ALL": "C"}


class GitFailed(KeystoneError):
    """Git's own last word, with any credentials taken out."""


@dataclass(frozen=True)
class Git:
    path: Path

    def attempt(
        self,
        *args: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        timeout: float | None = None,
    ) -> subprocess.CompletedProcess[bytes]:
        try:
            return subprocess.run(
                self._command(args),
                input=stdin,
                capture_output=True,
                env=_environment(env),
                timeout=timeout,
            )
        except FileNotFoundError:
            raise KeystoneError("git is not installed. Install it and try again.") from None
        except subprocess.TimeoutExpired:
            raise GitFailed(f"git gave no answer in {timeout:.0f} seconds") from None

    def run(
        self,
        *args: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        timeout: float | None = None,
    ) -> bytes:
        done = self.attempt(*args, stdin=stdin, env=env, timeout=timeout)
        if done.returncode:
            raise _failure(done.stderr)
        return done.stdout

    def run_while_it_reports(
        self,
        *args: str,
        env: Mapping[str, str],
        silent_seconds: float,
        check_pace: Callable[[], None] = lambda: None,
    ) -> None:
        """For a transfer, which may take hours but must not stand still. `check_pace` may raise."""
        with (
            tempfile.TemporaryFile() as said,
            subprocess.Popen(
                self._command(args),
                stdin=subprocess.DEVNULL,
                stdout=said,
                stderr=said,
                env=_environment(env),
            ) as process,
        ):
            heard = 0
            try:
                while not _ends_within(process, silent_seconds):
                    before, heard = heard, os.fstat(said.fileno()).st_size
                    if heard == before:
                        raise GitFailed(f"nothing came for {silent_seconds:.0f} seconds")
                    check_pace()
            finally:
                process.kill()
            if process.returncode:
                said.seek(0)
                raise _failure(said.read())

    def _command(self, args: Iterable[str]) -> list[str]:
        return ["git", *_SETTINGS, "-C", str(self.path), *args]

    def ask(self, *args: str) -> str | None:
        """The output of a command whose failure means "there is none"."""
        done = self.attempt(*args)
        return None if done.returncode else done.stdout.decode(errors="replace").strip()

    def files(self, commit: str) -> dict[str, str]:
        """Each regular file's path and blob id. Links and submodules are left out."""
        listed = self.run("ls-tree", "-r", "-z", "--full-tree", commit).split(b"\0")
        entries = (entry.split(b"\t", 1) for entry in listed if entry.startswith(_REGULAR_FILE))
        return {path.decode(errors="replace"): meta.split()[2].decode() for meta, path in entries}

    def sizes(self, ids: Iterable[str]) -> dict[str, int]:
        """In bytes, of each blob that the clone has."""
        request = "".join(f"{blob}\n" for blob in ids).encode()
        listed = self.attempt("cat-file", "--batch-check", stdin=request).stdout if request else b""
        rows = (line.split() for line in listed.decode().splitlines())
        return {row[0]: int(row[2]) for row in rows if row[1] == "blob"}

    def blobs(
        self, ids: Iterable[str], max_bytes: int = MAX_BLOB_BYTES
    ) -> Iterator[tuple[str, bytes]]:
        """The content of each blob that the clone has and that is not too large."""
        sizes = {blob: size for blob, size in self.sizes(ids).items() if size <= max_bytes}
        batches = defaultdict(list)
        for blob, total in zip(sizes, accumulate(sizes.values()), strict=True):
            batches[total // _BLOB_BYTES_PER_CALL].append(blob)
        for batch in batches.values():
            output = self.run("cat-file", "--batch", stdin="\n".join([*batch, ""]).encode())
            start = 0
            for blob in batch:
                body = output.index(b"\n", start) + 1
                end = body + int(output[start:body].split()[2])
                yield blob, output[body:end]
                start = end + 1

    def texts(self, files: Mapping[str, str]) -> dict[str, str]:
        """The text of each readable file, given its path and blob id."""
        content = dict(self.blobs(set(files.values())))
        return {path: decode_blob(content[blob]) for path, blob in files.items() if blob in content}


def _ends_within(process: "subprocess.Popen[bytes]", seconds: float) -> bool:
    with suppress(subprocess.TimeoutExpired):
        process.wait(seconds)
    return process.returncode is not None


def _environment(own: Mapping[str, str] | None) -> dict[str, str]:
    inherited = {key: value for key, value in os.environ.items() if key not in _FOREIGN}
    return {**inherited, **_QUIET, **(own or {})}


def _failure(stderr: bytes) -> GitFailed:
    lines = stderr.decode(errors="replace").strip().splitlines() or ["git failed"]
    reason = next((line for line in lines if line.startswith("fatal: ")), lines[-1])
    return GitFailed(printable(without_secrets(reason.removeprefix("fatal: "))))


def decode_blob(blob: bytes) -> str:
    """Nobody can be asked to save a committed file again, so what is not UTF-8 is replaced."""
    return io.TextIOWrapper(io.BytesIO(blob), "utf-8-sig", "replace").read()
