"""Everything that Keystone stores in the database, and how a person is erased from it.

Each organisation has two graphs. A sync writes the facts graph, without those who were
erased. Memory holds what people said, and changes shape only through `memory/migrations/`.
"""

from dataclasses import dataclass
from enum import Enum

from keystone_graph.db.query import Query

FACTS_PREFIX, MEMORY_PREFIX = "ks_", "ksmem_"

# The queries read every format up to this one. Raise it if an earlier release would misread one.
FACTS_FORMAT = 2

FACTS_LABELS = {
    "Build": "when and from what the graph was built",
    "Repo": "a repository",
    "Module": "a part of a repository",
    "File": "a file that exists, with the changes to it",
    "Person": "someone in the history",
    "PR": "a merged change",
    "OpenPR": "a pull request that is still open",
    "Issue": "an issue that a change closed",
    "Clue": "a comment that leaves a question open, or a revert with no recorded reason",
    "Tie": "a secret, a dependency or a rule that hangs on one person's account",
    "Rota": "an on-call schedule or an escalation level, with its people as fingerprints",
    "Document": "a README, runbook or decision record; a page or a ticket",
    "Text": "a comment, an issue, or a section of a document, to be searched",
    "Reserved": "a blank node, which a sync is about to fill",
}


INDEXES = (
    Query("index_people", "Finds a person by id.", "CREATE INDEX FOR (p:Person) ON (p.id)"),
    Query("index_modules", "Finds a module by id.", "CREATE INDEX FOR (m:Module) ON (m.id)"),
    Query("index_times", "Finds the changes of a period.", "CREATE INDEX FOR (pr:PR) ON (pr.at)"),
    Query("index_numbers", "Finds a PR by number.", "CREATE INDEX FOR (pr:PR) ON (pr.number)"),
)


class Erasure(Enum):
    """`memory/unnaming.py` carries it out, and has the rules of the labels that need their own."""

    DELETED = "deleted if its `person` or `people` has them; otherwise it loses the name"
    UNNAMED = "loses the name, and is deleted only if it is their own or about nobody else"
    KEPT = "kept, since it names nobody in the history"


@dataclass(frozen=True)
class Label:
    """One kind of record in memory. Those with a `key` are kept by `memory/store.py`."""

    holds: str
    erasure: Erasure
    free_text: tuple[str, ...] = ()  # fields that hold a text or a list of texts
    key: tuple[str, ...] = ()  # the fields that tell its records apart
    group: str = ""  # the field by which some of them are listed
    is_quoted: bool = False  # cards quote it as someone's words, so lists leave out a damaged one
    never_undone: tuple[str, ...] = ()  # fields that Keystone fills in by itself
    stays_once_set: tuple[str, ...] = ()  # only these keep a new record from being undone


_DELETED, _UNNAMED, _KEPT = Erasure

MEMORY_LABELS = {
    "Source": Label("a repository that a sync reads", _KEPT, key=("location",)),
    "RepoName": Label("a name that a repository was given", _KEPT, key=("name",)),
    "Note": Label("a note or a lesson", _UNNAMED, ("text",), key=("id",), is_quoted=True),
    "Availability": Label("that someone is leaving, away or gone", _DELETED, key=("person",)),
    "Mark": Label(
        "what a planner said of a person, team or module",
        _DELETED,
        ("text",),
        key=("kind", "subject", "people"),
    ),
    "Undo": Label("how to take back a change", _UNNAMED, ("summary",), key=("id",), group="caller"),
    "Question": Label(
        "a question and its answer",
        _UNNAMED,
        ("text", "drafted", "answer", "parts", "facts"),
        key=("number",),
        group="plan",
        is_quoted=True,
        never_undone=("edition", "facts", "facts_version", "approval_asked", "pull"),
        stays_once_set=("answered_at",),
    ),
    "Pause": Label("that someone wants no questions for now", _DELETED, key=("person",)),
    "Said": Label(
        "a message of a kept Slack thread",
        _DELETED,
        ("text", "place", "signed"),
        key=("thread", "position"),
        group="thread",
        is_quoted=True,
    ),
    "Correction": Label("a question and what it meant", _UNNAMED, ("question",), key=("number",)),
    "Rating": Label("a 👍 or 👎, without the asker or the question", _KEPT, key=("answer",)),
    "PromptVersion": Label(
        "guidance added to the agent's prompt", _UNNAMED, ("guidance",), key=("number",)
    ),
    "Link": Label("which person a Slack user is", _DELETED, key=("user", "how"), group="user"),
    "Plan": Label(
        "a plan with its tasks",
        _UNNAMED,
        ("title", "reason", "risk", "text"),
        key=("id",),
        group="state",
        never_undone=("revision", "last_number", "last_handover_number", "reviews", "lost_tasks"),
    ),
    "Action": Label("an issue or PR opened for a plan", _DELETED, key=("key",), group="plan"),
    "Nudge": Label("whom the check named on an open PR", _DELETED, ("said",), key=("pr",)),
    "Subscription": Label(
        "where and when a digest goes",
        _UNNAMED,
        key=("to",),
        never_undone=("told", "last_posted", "last_report"),
    ),
    "Goal": Label("how few modules should be at risk, and by when", _UNNAMED, key=("id",)),
    "Delivery": Label(
        "a message that is due or was sent", _DELETED, ("problem",), key=("key",), group="thread"
    ),
    # These have queries of their own.
    "Format": Label("the format version, its migrations, and a salt", _KEPT),
    "Counter": Label("the last number given to a plan, a question or the like", _KEPT),
    "Erased": Label("the fingerprints of an erased person", _KEPT),
    "Run": Label("the review that made or changed a plan", _UNNAMED),
    "Step": Label("a step of a review", _UNNAMED, ("summary",)),
    "Finding": Label("the modules that a review found at risk", _UNNAMED),
    "Draft": Label("a plan that is still under review", _DELETED),
    "Conversation": Label("a turn of a thread", _UNNAMED, ("question", "answer")),
}

# Two graphs that all organisations share.
KEYS_GRAPH, TRAIL_GRAPH = "kskeys", "ksaudit"
SHARED_LABELS = {
    "Key": "a lease, a counter or another named value, until it expires",
    "Trail": "the audit trail's length and last line",
    "Entry": "a line of the audit trail",
}
