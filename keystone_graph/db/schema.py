"""Everything that Keystone stores in the database, and how a person is erased from it.

Each organisation has two graphs. A sync writes the facts graph, without those who were
erased. Memory holds what people said, and changes shape only through `memory/migrations.py`.
"""

from dataclasses import dataclass
from enum import Enum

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
    "Clue": "a warning comment, a revert, or a decision with no recorded reason",
    "Document": "a README, runbook or decision record; a page or a ticket",
    "Text": "a comment, an issue, or a section of a document, to be searched",
    "Reserved": "a blank node, which a sync is about to fill",
}


class Erasure(Enum):
    """`memory/unnaming.py` carries it out, and has the rules of the labels that need their own."""

    DELETED = "deleted if its `person` or `people` has them; otherwise it loses the name"
    UNNAMED = "loses the name, and is deleted only if it is their own or about nobody else"
    KEPT = "kept, since it names nobody in the history"


@dataclass(frozen=True)
class Record:
    holds: str
    erasure: Erasure
    free_text: tuple[str, ...] = ()  # properties that hold a text or a list of texts


_DELETED, _UNNAMED, _KEPT = Erasure

MEMORY_LABELS = {
    "Format": Record("the format version, its migrations, and a salt", _KEPT),
    "Source": Record("a repository that was given to `keystone sync`", _KEPT),
    "RepoName": Record("a name that a repository was given", _KEPT),
    "Erased": Record("the fingerprints of an erased person", _KEPT),
    "Note": Record("a note or a lesson", _UNNAMED, free_text=("text",)),
    "Availability": Record("that someone is leaving, away or gone", _DELETED),
    "Mark": Record("what a planner said of a person, team or module", _DELETED, ("text",)),
    "Undo": Record("how to take back a change", _UNNAMED, ("summary",)),
    "Question": Record(
        "a question and its answer", _UNNAMED, ("text", "drafted", "answer", "parts", "facts")
    ),
    "Pause": Record("that someone wants no questions for now", _DELETED),
    "Said": Record("a message of a kept Slack thread", _DELETED, ("text", "place", "signed")),
    "Correction": Record("a question and what it meant", _UNNAMED, ("question",)),
    "Rating": Record("a 👍 or 👎, without the asker or the question", _KEPT),
    "PromptVersion": Record("guidance added to the agent's prompt", _UNNAMED, ("guidance",)),
    "Link": Record("which person a Slack user is", _DELETED),
    "Decision": Record("a plan, or a draft of one", _UNNAMED),
    "Task": Record("a task of a plan", _UNNAMED, ("title", "reason", "risk")),
    "Run": Record("the review that made or changed a plan", _UNNAMED),
    "Step": Record("a step of a review", _UNNAMED, ("summary",)),
    "Finding": Record("the modules that a review found at risk", _UNNAMED),
    "Action": Record("an issue or PR that was opened for a plan", _DELETED),
    "Nudge": Record("whom the check named on an open PR", _DELETED, ("said",)),
    "Counter": Record("the last plan number, and the marks' revision", _KEPT),
    "Subscription": Record("where and when a digest goes", _UNNAMED),
    "Goal": Record("how few modules should be at risk, and by when", _UNNAMED),
    "Delivery": Record("a message that is due or was sent", _DELETED, ("problem",)),
    "Conversation": Record("a turn of a thread", _UNNAMED, ("question",)),
}

# Two graphs that all organisations share.
KEYS_GRAPH, TRAIL_GRAPH = "kskeys", "ksaudit"
SHARED_LABELS = {
    "Key": "a lease, a counter or another named value, until it expires",
    "Trail": "the audit trail's length and last line",
    "Entry": "a line of the audit trail",
}
