"""Keeps FalkorDB's log true to its memory, which version 4.16 does not always do itself.

The log names properties, labels and nodes by number. If the server learns a name or spends an id
without logging that, every later write is replayed under the wrong one after a restart.

A property that a CREATE or MERGE spells out is numbered when the query is planned, but logged only
when it has run, and another write may come between. So where writes can race, such a name is
taught to the server beforehand, or given by SET.
"""

import logging
import time
from collections.abc import Callable, Sequence
from typing import Any

import redis

REWRITE_SECONDS = 60
LEAST_GROWTH_BYTES = 4_000_000

log = logging.getLogger(__name__)


def always_logged(write: str, labels: Sequence[str] = ()) -> str:
    """A write that changes nothing is not logged, though it may have taught the server a property.

    The whole server waits from a query's first change to its end, so this one comes last if it can.

    A write that deletes must give the graph's `labels`. A replayed delete leaves the node under any
    label that has not been used since the graph last grew, so each is used first.
    """
    if labels or "RETURN" in write:
        node = ":".join(["logged", *filter(str.isidentifier, labels)])
        return f"CREATE ({node}) DELETE logged WITH count(*) AS logged\n{write}"
    return f"{write}\nWITH count(*) AS done CREATE (logged) DELETE logged"


def rewrite_log(command: Callable[..., Any]) -> bool:
    """Has one server write its files anew from its memory. False if it did not.

    Needed after a write that failed, since undoing it leaves its labels and ids behind, unlogged,
    and after an erasure, since the log holds all that was ever written.
    """
    deadline = time.monotonic() + REWRITE_SECONDS

    def await_rewrites() -> bool:
        while time.monotonic() < deadline:
            state = command("INFO", "persistence")
            if not (state["aof_rewrite_in_progress"] or state["aof_rewrite_scheduled"]):
                return bool(state["aof_last_bgrewrite_status"] == "ok")
            time.sleep(0.01)
        return False

    try:
        if not command("INFO", "persistence").get("aof_enabled"):
            return True
        await_rewrites()  # one that is under way began too early
        try:
            command("BGREWRITEAOF")
        except redis.ResponseError as error:
            if "already in progress" not in str(error):
                raise
        return await_rewrites()
    except redis.ResponseError as error:
        log.warning("The database's log could not be rewritten: %s", error)
        return False


def compact_log(command: Callable[..., Any]) -> None:
    """Starts a rewrite if the log has outgrown its snapshot, as it does with a whole build."""
    state = command("INFO", "persistence")
    snapshot = state.get("aof_base_size", 0)
    if state.get("aof_current_size", 0) - snapshot > max(snapshot, LEAST_GROWTH_BYTES):
        command("BGREWRITEAOF")
