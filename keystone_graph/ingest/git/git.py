"""Runs git on one repository, unmoved by the user's own configuration."""

import io
import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO, NamedTuple

from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.text import printable, without_secrets

MAX_BLOB_BYTES = 3_000_000
_REGULAR_FILE = "100"
_PLACE = re.compile(r"(.*?)(true|false)\n(true|false)\n(.*)\n", re.DOTALL)
_SETTING = re.compile(r"([^\0]*)\0([^\0\n]*)\n?([^\0]*)\0")
_PROMISOR = re.compile(r"remote\..*\.promisor|extensions\.partialclone")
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
_QUIET = {"GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}
# A partial clone downloads what it lacks. An older git ignores the first, but then finds no way.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
# Each blob is read once, so git would fill its cache of 96 MB for nothing.
_LITTLE_MEMORY = ("-c", "core.deltaBaseCacheLimit=16m")


class GitFailed(KeystoneError):
    """Git's own last word, with any credentials taken out."""


class Place(NamedTuple):
    way_up: str  # to the top of the working copy; empty if this is the top, or there is none
    is_shallow: bool
    is_bare: bool
    common: Path  # the folder with the objects and refs, which worktrees share


@dataclass(frozen=True)
class Git:
    """Remembers its place, its settings and what `ask_once` heard, so make one for each reading."""

    path: Path
    _answers: dict[tuple[str, ...], str | None] = field(
        default_factory=dict, compare=False, repr=False
    )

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

    def ask_once(self, *args: str) -> str | None:
        if args not in self._answers:
            self._answers[args] = self.ask(*args)
        return self._answers[args]

    @cached_property
    def place(self) -> Place:
        asked = ("--show-cdup", "--is-shallow-repository", "--is-bare-repository")
        answer = os.fsdecode(self.run("rev-parse", *asked, "--git-common-dir"))
        ((way_up, shallow, bare, common),) = _PLACE.findall(answer)
        return Place(way_up.strip(), shallow == "true", bare == "true", self.path / common)

    def settings(self, local: bool = False) -> list[tuple[str, str]]:
        """Keys and values, in git's order. Only the middle part of a key has capitals."""
        listed = _SETTING.findall(self.ask_once("config", "--list", "-z", "--show-scope") or "")
        return [(key, value) for scope, key, value in listed if scope == "local" or not local]

    @property
    def is_filtered(self) -> bool:
        """Whether it was cloned with --filter."""
        return any(_PROMISOR.fullmatch(key) for key, _ in self.settings())

    def files(self, commit: str) -> dict[str, str]:
        """Each regular file's path and blob id. Links and submodules are left out."""
        listed = self.run("ls-tree", "-r", "-z", "--full-tree", commit).decode(errors="replace")
        entries = (entry.partition("\t") for entry in listed.split("\0"))
        start = len("100644 blob ")
        return {path: meta[start:] for meta, _, path in entries if meta.startswith(_REGULAR_FILE)}

    def sizes(self, ids: Iterable[str]) -> dict[str, int]:
        """In bytes, of each blob that the clone has."""
        with self._cat_file("--batch-check=%(objectsize)", asked := list(ids)) as output:
            sizes = output.read().splitlines()
        return {blob: int(size) for blob, size in zip(asked, sizes, strict=True) if size.isdigit()}

    def blobs(
        self, ids: Iterable[str], max_bytes: int = MAX_BLOB_BYTES
    ) -> Iterator[tuple[str, bytes]]:
        """The content of each blob that the clone has and that is not too large."""
        with self._cat_file("--batch", ids) as output:
            for row in map(bytes.split, output):
                if row[1] == b"missing":
                    continue
                if (size := int(row[2])) > max_bytes:
                    while size and (passed := output.read(min(size, MAX_BLOB_BYTES))):
                        size -= len(passed)
                elif len(content := output.read(size)) == size and row[1] == b"blob":
                    yield row[0].decode(), content
                output.read(1)

    @contextmanager
    def _cat_file(self, mode: str, ids: Iterable[str]) -> Iterator[IO[bytes]]:
        """Git's answers as they come, so that it unpacks one blob while another is parsed."""
        request = as_lines(ids)
        if not request:
            yield io.BytesIO()
            return
        with (
            tempfile.TemporaryFile() as asked,
            tempfile.TemporaryFile() as said,
            self._without_promises() as env,
        ):
            asked.write(request)
            asked.seek(0)
            with subprocess.Popen(
                self._command([*_LITTLE_MEMORY, "cat-file", mode, "--buffer"]),
                stdin=asked,
                stdout=subprocess.PIPE,
                stderr=said,
                env=_environment(env),
            ) as process:
                assert process.stdout
                yield process.stdout
            if process.returncode:
                said.seek(0)
                raise _failure(said.read())

    @contextmanager
    def _without_promises(self) -> Iterator[dict[str, str]]:
        """Git dies on a blob that a remote promised and that it may not fetch.

        An empty repository that borrows the objects knows of no remote, and calls it missing.
        """
        if not self.is_filtered:
            yield {}
            return
        hashed_by = dict(self.settings()).get("extensions.objectformat", "sha1")
        with tempfile.TemporaryDirectory() as empty:
            Path(empty, "refs").mkdir()
            Path(empty, "HEAD").write_text("ref: refs/heads/none\n")
            Path(empty, "config").write_text(
                f"[core]\nrepositoryFormatVersion = 1\n[extensions]\nobjectFormat = {hashed_by}\n"
            )
            objects = self.place.common.absolute() / "objects"
            yield {"GIT_DIR": empty, "GIT_OBJECT_DIRECTORY": str(objects)}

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
    return {**inherited, **_QUIET, **_OFFLINE, **(own or {})}


def as_lines(items: Iterable[str]) -> bytes:
    """As git reads them from its standard input."""
    return "".join(f"{item}\n" for item in items).encode()


def _failure(stderr: bytes) -> GitFailed:
    lines = stderr.decode(errors="replace").strip().splitlines() or ["git failed"]
    reason = next((line for line in lines if line.startswith("fatal: ")), lines[-1])
    return GitFailed(printable(without_secrets(reason.removeprefix("fatal: "))))


def decode_blob(blob: bytes) -> str:
    """Nobody can be asked to save a committed file again, so what is not UTF-8 is replaced."""
    text = blob.decode(errors="replace").removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
