"""Which commit wrote each line of a file."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from keystone_graph.ingest.git.git import Git

_BLAME = ("blame", "--incremental", "-w", "--no-textconv", "--no-ignore-revs-file")
_RUN = re.compile(r"^([0-9a-f]{40,64}) \d+ (\d+) (\d+)\n(.*?)^filename ", re.MULTILINE | re.DOTALL)


class Origin(NamedTuple):
    address: str
    written: int
    committed: int


def blame(
    git: Git, commit: str, path: str, only: Sequence[int], seconds: float
) -> dict[int, Origin]:
    """By line, counted from 1. Of the whole file, unless `only` names some lines."""
    # Following lines that came from other files is ten times slower, and so is for a few alone.
    ranges = ["-C", *(f"-L{line},{line}" for line in only)] if only else []
    said = git.run(*_BLAME, *ranges, commit, "--", path, timeout=seconds).decode(errors="replace")
    origins, lines = dict[str, Origin](), dict[int, Origin]()
    for sha, first, length, header in _RUN.findall(said):
        if sha not in origins:  # only its first run describes a commit
            fields = dict(line.partition(" ")[::2] for line in header.split("\n"))
            times = (int(fields[name]) for name in ("author-time", "committer-time"))
            origins[sha] = Origin(fields["author-mail"].strip("<>"), *times)
        lines |= dict.fromkeys(range(int(first), int(first) + int(length)), origins[sha])
    return lines
