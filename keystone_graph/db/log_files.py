"""The embedded server's files: a snapshot, the logs that follow it, and a manifest of both."""

import mmap
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from keystone_graph.base.errors import DatabaseDown
from keystone_graph.base.files import write_atomically

FOLDER = "appendonlydir"
_MANIFEST = "appendonly.aof.manifest"
_FILE = re.compile(r"appendonly\.aof\.(\d+)\.(base|incr)\.(?:rdb|aof)")
_COUNT, _LENGTH = re.compile(rb"\*([1-9]\d{0,8})\r\n"), re.compile(rb"\$(\d{1,12})\r\n")
_NEXT_COMMAND = re.compile(rb"\r\n\*\d+\r\n\$")
_LOST_SECTOR = bytes(512)  # no command holds so many zeros, and the log has no checksums
# What the server says of files that it cannot load. Last: it crashed while it loaded them.
_DAMAGE = re.compile(
    r"(?:Bad file format|Unexpected end of file|Unknown command.*|error) reading the append"
    r"|AOF manifest|Error reading the RDB|Short read"
    r"|Internal error in RDB|on AOF loading(?s:(?!Ready to accept).)*BUG REPORT START"
)


class DamagedFiles(DatabaseDown):
    def __init__(self, folder: Path) -> None:
        super().__init__(
            f"The database's files in {folder} are damaged. To save all that is whole and keep a "
            "copy of the rest, run: keystone recover"
        )


def tells_of_damage(server_log: str) -> bool:
    return bool(_DAMAGE.search(server_log))


def seem_damaged(folder: Path) -> bool:
    """Finds the faults over which the server would start with less, or not name the cause."""
    listed = _listed(folder)
    snapshots, logs = _files(folder, "base"), _files(folder, "incr")
    if any(not path.exists() for one in listed.values() for _, path in one):
        return True
    if not listed["base"] and any(number > 1 for number, _ in snapshots):  # the first is empty
        return True
    last = max((number for number, _ in listed["incr"]), default=0)
    return (
        any(not path.stat().st_size for _, path in listed["base"])
        or any(path.stat().st_size for number, path in logs if number > last)
        or any(_is_broken(path) for _, path in listed["incr"])
    )


def cut_to_whole(folder: Path) -> None:
    """Ends the log at its last whole command, and lists the files anew."""
    listed, logs = _listed(folder), _files(folder, "incr")
    snapshots = [one for one in _files(folder, "base") if one[1].stat().st_size]
    if listed["incr"] and listed["base"] and listed["base"][-1] in snapshots:
        # Earlier logs are left from before a rewrite, and one after a gap cannot be replayed.
        snapshots, first = listed["base"], listed["incr"][0][0]
        later = [log for log in logs if log[0] >= first]
        logs = [one for at, one in enumerate(later) if one[0] == first + at]
    lines = [f"file {path.name} seq {number} type b\n" for number, path in snapshots[-1:]]
    for number, path in logs if snapshots else ():  # a log means nothing without its snapshot
        lines.append(f"file {path.name} seq {number} type i\n")
        with _mapped(path) as log:
            whole = whole_commands(log)
        if whole < path.stat().st_size:
            os.truncate(path, whole)
            break
    for _, path in _files(folder, "base") + _files(folder, "incr"):
        if not any(path.name in line for line in lines):
            path.unlink()
    if lines:
        write_atomically(folder / _MANIFEST, "".join(lines).encode())
    else:
        (folder / _MANIFEST).unlink(missing_ok=True)


def drop_logs(folder: Path) -> None:
    """For a command that stops the server, which does not say which one it was."""
    for _, path in _files(folder, "incr"):
        os.truncate(path, 0)
    cut_to_whole(folder)


def start_empty(folder: Path) -> None:
    for _, path in _files(folder, "base"):
        path.unlink()
    cut_to_whole(folder)


# The mildest first. What one gives up is reported as lost, and comes back from a backup.
REPAIRS = (cut_to_whole, drop_logs, start_empty)


def _files(folder: Path, kind: str) -> list[tuple[int, Path]]:
    return _numbered(folder.glob("*"), kind)


def _listed(folder: Path) -> dict[str, list[tuple[int, Path]]]:
    manifest = folder / _MANIFEST
    text = manifest.read_text(errors="replace") if manifest.exists() else ""
    paths = [folder / name for name in re.findall(r"file (\S+) seq \d+ type [bi]", text)]
    return {kind: _numbered(paths, kind) for kind in ("base", "incr")}


def _numbered(paths: Iterable[Path], kind: str) -> list[tuple[int, Path]]:
    found = ((_FILE.fullmatch(path.name), path) for path in paths)
    return sorted((int(name[1]), path) for name, path in found if name and name[2] == kind)


@contextmanager
def _mapped(path: Path) -> Iterator[bytes | mmap.mmap]:
    if not path.stat().st_size:
        yield b""
        return
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as log:
        yield log


def _is_broken(path: Path) -> bool:
    """A kill can leave one command half written. That was never acknowledged, and is no fault."""
    with _mapped(path) as log:
        rest = log[whole_commands(log) :]
    return rest[:1] not in b"*" or _LOST_SECTOR in rest or bool(_NEXT_COMMAND.search(rest))


def whole_commands(log: bytes | mmap.mmap) -> int:
    """The length of the longest beginning that is made of whole commands."""
    whole, hole = 0, log.find(_LOST_SECTOR, 0)
    while command := _COUNT.match(log, whole):
        at = command.end()
        for _ in range(int(command[1])):
            length = _LENGTH.match(log, at)
            at = length.end() + int(length[1]) + 2 if length else 0
            if not length or log[at - 2 : at] != b"\r\n" or 0 <= hole < at:
                return whole
        whole = at
    return whole
