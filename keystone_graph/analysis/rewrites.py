"""Whether the code that an answer was about is still the code of today."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from keystone_graph.analysis.files import files_in
from keystone_graph.analysis.moved_code import changes_to, checksum_of_name, modules_of
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.db.database import Row
from keystone_graph.db.query import Query
from keystone_graph.memory.questions import Question

LEAST_CHANGES = 3  # fewer overturn nothing by their number alone
LEAST_FILES = 3  # nor does one change to all of fewer files

_REWRITE = re.compile(
    r"\b(?:re-?writ|rewrote|re-?implement|re-?design|re-?work|overhaul|from scratch)", re.IGNORECASE
)

CHANGES_SINCE = Query(
    "changes_since",
    "The changes to some modules after a moment.",
    """
    UNWIND $modules AS id MATCH (m:Module {id: id})
    WITH m MATCH (m)<-[:TOUCHES]-(pr:PR) WHERE pr.at > $since
    RETURN DISTINCT id(pr) AS node, pr.id AS id, pr.title AS title, pr.url AS url, pr.at AS at,
           pr.files AS files
    """,
)


class Drift(NamedTuple):
    rewritten: bool
    changes: list[Row]  # to its files since the answer, newest first


def drifts(snapshot: Snapshot, answered: Sequence[Question]) -> dict[int, Drift]:
    """By each question's number."""
    homes = {one.number: {module.id for module in modules_of(snapshot, one)} for one in answered}
    modules = sorted({module for ids in homes.values() for module in ids})
    since = min((one.answered_at or 0 for one in answered), default=0)
    changes = snapshot.facts.read(CHANGES_SINCE, modules=modules, since=since) if modules else []
    files = files_in(snapshot, modules) if modules else []
    return {
        one.number: _drift(
            snapshot,
            one,
            {file["path"]: file for file in files if file["module"] in homes[one.number]},
            {row["node"]: row for row in changes if row["at"] > (one.answered_at or 0)},
        )
        for one in answered
    }


def _drift(
    snapshot: Snapshot, question: Question, today: Mapping[str, Row], later: Mapping[int, Row]
) -> Drift:
    """Rewritten, once half of its files are gone or overturned."""
    then = question.code_files or question.files or list(today)
    standing_files = [today[path] for path in then if path in today]
    if len(standing_files) < len(then):
        standing_files += _renamed(snapshot, question, today)
    histories = [file["changes"] for file in standing_files]
    since = [[node for node in nodes if node in later] for nodes in histories]
    touching = Counter(node for nodes in since for node in nodes)
    rewrites = {node for node, n in touching.items() if _is_rewrite(later[node], n, len(since))}
    standing = sum(
        rewrites.isdisjoint(new) and len(new) < max(LEAST_CHANGES, len(nodes) - len(new))
        for nodes, new in zip(histories, since, strict=True)
    )
    changes = sorted((later[node] for node in touching), key=lambda row: (-row["at"], row["id"]))
    return Drift(bool(then) and standing <= len(then) / 2, changes)


def _is_rewrite(change: Row, touched: int, files: int) -> bool:
    """It says so, or it changed all of these files and few others, and did not just move them."""
    is_whole = touched == files >= max(LEAST_FILES, change["files"] / 2)
    is_tidying = re.search(r"(?i)\b(?:move|rename|format|lint|typo|licen[cs]e)", change["title"])
    return bool(_REWRITE.search(change["title"]) or (is_whole and not is_tidying))


def _renamed(snapshot: Snapshot, question: Question, today: Mapping[str, Row]) -> list[Row]:
    """A missing file lives on in one that has its last change, and its name or a new one."""
    known, found = set(question.file_names.split()), []
    others = [file for path, file in today.items() if path not in question.code_files]
    changes = changes_to(snapshot, others)
    holding = defaultdict(list)
    for file in others:
        for node in file["changes"]:
            holding[changes[node]["id"]].append(file)
    for path, last in zip(question.code_files, question.code_changes, strict=False):
        heirs = [] if path in today else [one for one in holding[last] if one not in found]
        moved = [one for one in heirs if checksum_of_name(one["path"]) == checksum_of_name(path)]
        found += (moved or [one for one in heirs if checksum_of_name(one["path"]) not in known])[:1]
    return found
