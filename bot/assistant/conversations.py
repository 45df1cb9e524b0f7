"""What each thread has been talking about, kept in the memory graph so that replicas share it.

A turn holds the question, a model's answer and the calls behind it, never their results. A private
turn is read back for its own asker alone.
"""

import logging
from collections.abc import Sequence
from contextlib import suppress

import redis
from pydantic import Field

from bot.app import KeystoneApp
from keystone_graph.analysis.context import Context
from keystone_graph.analysis.lookup import match_people
from keystone_graph.base.errors import DatabaseDown
from keystone_graph.base.results import Call, Model, Result, models_in
from keystone_graph.base.settings import DAY
from keystone_graph.db.query import Query
from keystone_graph.tools.catalog.calls import catalog
from keystone_graph.tools.catalog.declaration import Slot

FORMAT = 1
TURNS_KEPT = 6
SUBJECTS_KEPT = 5
ALSO_PEOPLE = ("to", "without")  # in a plan, the router fills neither, so they have no slot

log = logging.getLogger(__name__)

INDEX_THREADS = Query(
    "index_threads",
    "Finds a thread's turns quickly.",
    "CREATE INDEX FOR (c:Conversation) ON (c.thread)",
)
THREAD_TURNS = Query(
    "thread_turns",
    "The turns of a thread that one person may see, oldest first.",
    """
    MATCH (c:Conversation {thread: $thread})
    WHERE c.format = $format AND c.at > $since AND c.only_for IN ['', $caller]
    RETURN c.turn AS turn ORDER BY c.number
    """,
)
ADD_TURN = Query(
    "add_turn",
    "Adds a turn to a thread, and drops those that have scrolled out of reach.",
    """
    OPTIONAL MATCH (c:Conversation {thread: $thread})
    WITH coalesce(max(c.number), 0) + 1 AS number, collect(c) AS earlier
    CREATE (:Conversation {thread: $thread, number: number, format: $format, at: $at,
                           only_for: $only_for, people: $people, turn: $turn})
    WITH number, earlier UNWIND earlier AS old
    WITH old, number WHERE old.number <= number - $kept
    DELETE old
    """,
)
FORGET_TURNS = Query(
    "forget_turns",
    "Deletes the turns that are past their retention.",
    "MATCH (c:Conversation) WHERE c.at <= $since DELETE c",
)


class Turn(Model):
    question: str = ""
    answer: str = ""
    calls: list[Call] = Field(default_factory=list)
    people: list[str] = Field(default_factory=list)
    """Who was asked about."""
    listed_people: list[str] = Field(default_factory=list)
    """The first people in the answer, for "the first one"."""
    listed_modules: list[str] = Field(default_factory=list)
    lists_people: bool = False
    """Whether the answer is a list of people before it is one of modules."""
    plan: str | None = None
    private: bool = False


def turn_of(context: Context, question: str, results: Sequence[Result], private: bool) -> Turn:
    answered = [one for one in results if one.outcome != "unknown_entity"]
    rows = [vars(row) for result in answered for row in models_in(result.data)]

    def listed(field: str) -> list[str]:
        found = (row[field] for row in rows if isinstance(row.get(field), str))
        return list(dict.fromkeys(found))[:SUBJECTS_KEPT]

    # A note can be deleted for good, so no copy of its text may stay here.
    calls = [
        result.call
        for result in results
        if result.tool == "explain" or not values_in([result.call], Slot.TEXT)
    ]
    named = [match_people(context.directory, text) for text in people_in(calls)]
    return Turn(
        question=question if len(calls) == len(results) else "",
        calls=calls,
        people=list(dict.fromkeys(found[0].id for found in named if len(found) == 1)),
        listed_people=listed("person"),
        listed_modules=listed("module"),
        lists_people=next(
            (bool(row.keys() & {"person"}) for row in rows if row.keys() & {"person", "module"}),
            False,
        )
        or bool(values_in(calls, Slot.TOPIC)),
        plan=next(iter(listed("plan")), None),
        private=private,
    )


def people_in(calls: Sequence[Call]) -> list[str]:
    """The arguments that may name a person."""
    return values_in(calls, Slot.PERSON, Slot.PEOPLE, Slot.EITHER)


def values_in(calls: Sequence[Call], *slots: Slot) -> list[str]:
    found: list[str] = []
    for call in calls:
        tool = catalog().get(call.tool)
        for name, value in call.args.items():
            if tool and value and name in tool.args.model_fields and tool.slot(name) in slots:
                found += map(str, value) if isinstance(value, list) else [str(value)]
    return found


def recall_thread(keystone: KeystoneApp, context: Context, thread: str | None) -> list[Turn]:
    if not thread:
        return []
    rows = context.org.memory.read(
        THREAD_TURNS,
        thread=thread,
        format=FORMAT,
        since=_cutoff(keystone),
        caller=context.caller.id,
    )
    return [Turn.model_validate_json(row["turn"]) for row in rows]


def remember(keystone: KeystoneApp, context: Context, thread: str, turn: Turn) -> None:
    """An answer is worth more than its follow-ups, so a database that cannot write loses none."""
    if not keystone.config.limits.conversation_days:
        return
    try:
        context.org.memory.write(
            ADD_TURN,
            thread=thread,
            format=FORMAT,
            at=keystone.clock(),
            only_for=context.caller.id if turn.private else "",
            people=[*turn.people, *turn.listed_people, *filter(None, [context.caller.person])],
            turn=turn.model_dump_json(exclude_defaults=True),
            kept=TURNS_KEPT,
        )
    except DatabaseDown as error:
        log.warning("A turn of a conversation was not kept: %s", error)


def forget_old(keystone: KeystoneApp) -> None:
    """Applies `limits.conversation_days` to every organisation."""
    for name in keystone.org_names():
        memory = keystone.org(name).memory
        with suppress(redis.ResponseError):  # it is there already
            memory.write(INDEX_THREADS)
        memory.write(FORGET_TURNS, since=_cutoff(keystone))


def _cutoff(keystone: KeystoneApp) -> float:
    return keystone.clock() - keystone.config.limits.conversation_days * DAY
