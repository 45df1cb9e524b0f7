"""Counts the lines that commits added and removed. Blob sizes alone cannot see a rewrite."""

from collections.abc import Sequence

from keystone_graph.ingest.git.git import Git

# A change of white space is no line written.
_NUMSTAT = ("diff-tree", "--stdin", "--root", "-r", "-z", "--numstat", "-w", "-M")
NOT_TEXT = -1


def count_lines(git: Git, shas: Sequence[str]) -> dict[str, dict[str, tuple[int, int]]]:
    """By commit, and by the path that each file has after it. The clone must have their blobs."""
    if not shas:
        return {}
    request = "".join(f"{sha}\n" for sha in shas).encode()
    output = git.run(*_NUMSTAT, stdin=request, env={"GIT_FLUSH": "0"})
    counts: dict[str, dict[str, tuple[int, int]]] = {sha: {} for sha in shas}
    fields = iter(output.decode(errors="replace").split("\0")[:-1])
    for field in fields:
        if field in counts:
            files = counts[field]
            continue
        added, removed, path = field.split("\t", 2)
        if not path:  # it moved
            _, path = next(fields), next(fields)
        files[path] = (NOT_TEXT, NOT_TEXT) if added == "-" else (int(added), int(removed))
    return counts
