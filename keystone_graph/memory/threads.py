"""Slack threads that someone chose to keep. Each message is a record, and is erased by itself."""

from collections.abc import Sequence

from keystone_graph.base.results import Model
from keystone_graph.db.query import Query
from keystone_graph.memory.org import Org

KEEP_THREAD = Query(
    "keep_thread",
    "Stores a thread's messages in place of any earlier copy, which stays its first keeper's.",
    """
    OPTIONAL MATCH (old:Said {thread: $thread})
    WITH collect(old) AS olds, min(old.keeper) AS keeper
    FOREACH (old IN olds | DELETE old)
    WITH keeper UNWIND $messages AS message
    CREATE (s:Said) SET s = message, s.keeper = coalesce(keeper, $keeper)
    """,
)
KEPT_MESSAGES = Query(
    "kept_messages",
    "The messages of every kept thread.",
    "MATCH (s:Said) RETURN properties(s) AS message ORDER BY s.thread, s.at, s.url",
)
FORGET_THREAD = Query(
    "forget_thread",
    "Deletes a kept thread; for whoever kept it or wrote in it, and for planners.",
    """
    MATCH (s:Said {thread: $thread})
    WITH collect(s) AS messages, collect(s.keeper) + collect(s.user) AS allowed
    WHERE $planner OR $caller IN allowed
    UNWIND messages AS message DELETE message RETURN 1
    """,
)


class Said(Model):
    thread: str
    place: str  # "#payments"
    readers: list[str]
    text: str
    url: str
    at: int
    signed: str
    user: str  # its writer in Slack…
    person: str | None = None  # …and in the history


def keep_thread(org: Org, keeper: str, messages: Sequence[Said]) -> None:
    stored = [one.model_dump(exclude_none=True) for one in messages]
    org.memory.write(KEEP_THREAD, thread=messages[0].thread, keeper=keeper, messages=stored)


def kept_messages(org: Org) -> list[Said]:
    return [Said.model_validate(row["message"]) for row in org.memory.read(KEPT_MESSAGES)]
