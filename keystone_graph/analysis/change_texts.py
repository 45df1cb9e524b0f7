"""What was written on some changes."""

from collections.abc import Iterable
from typing import NamedTuple

from keystone_graph.analysis.files import Edit
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.db.query import Query

CHANGE_TEXTS = Query(
    "change_texts",
    "The description and discussion of some changes.",
    """
    UNWIND $nodes AS node MATCH (pr) WHERE id(pr) = node
    WITH pr OPTIONAL MATCH (pr)<-[:EXPLAINS]-(said:Text)
    RETURN pr.id AS id, coalesce(pr.text, '') AS text, pr.writer AS writer,
           collect(said.text) AS discussion
    """,
)


class ChangeText(NamedTuple):
    description: str
    writer: str | None
    whole: str  # with the discussion, and the issues that it closed


def change_texts(snapshot: Snapshot, changes: Iterable[Edit]) -> dict[str, ChangeText]:
    """By id. Those whose text the viewer may not read are left out."""
    texts = {}
    for row in snapshot.facts.read(CHANGE_TEXTS, nodes=[*{one.node for one in changes}]):
        whole = "\n\n".join([row["text"], *sorted(row["discussion"])]).strip()
        texts[row["id"]] = ChangeText(row["text"], row["writer"], whole)
    return texts
