"""What planners have said of people, teams and modules. History cannot know any of it."""

import secrets
from collections.abc import Iterable, Sequence
from datetime import date
from typing import Literal

import msgspec

from keystone_graph.db.query import Query
from keystone_graph.memory.org import Org

WAS_A_BOT, WAS_ONE_PERSON = "was a bot", "was one person"

MarkKind = Literal[
    "standing",  # of a person: member, outsider or bot
    "same",  # two people are one…
    "apart",  # …or are not
    "module",  # critical, retired, accepted or normal
    "audience",  # of a repository
    "branch",  # of a repository: the one to read
    "team",  # with the Slack or GitHub group that it follows, if any
    "membership",
    "newcomer",  # someone with no commits yet
    "claim",  # a Slack user says that they are this person
    "deactivated",  # this person's Slack account
]

REVISION = Query(
    "marks_revision",
    "Changes whenever a mark does.",
    "MATCH (c:Counter {name: 'marks'}) RETURN c.revision AS revision",
)
ALL_MARKS = Query(
    "all_marks",
    "Every mark, oldest first; as one text, which is many times quicker to read than rows.",
    "MATCH (m:Mark) WITH m ORDER BY m.at RETURN string.join(collect(m.json), ',') AS marks",
)
REPLACE_MARKS = Query(
    "replace_marks",
    "Removes some marks and adds others.",
    """
    MERGE (c:Counter {name: 'marks'}) SET c.revision = $revision
    WITH c OPTIONAL MATCH (old:Mark) WHERE old.id IN $removed
    DELETE old
    WITH count(old) AS removed
    UNWIND $added AS mark
    CREATE (m:Mark) SET m = mark, m.at = timestamp()
    """,
)


class Mark(msgspec.Struct, frozen=True, omit_defaults=True):
    """People and modules are stored ids, which `Directory` follows through merges and moves."""

    kind: MarkKind
    subject: str
    value: str = ""
    people: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()  # a fingerprint of an address for each, as names can be shared
    apart: tuple[str, ...] = ()  # for a module: the folders in it that are other modules
    text: str = ""  # a team's name, the reason for accepting a risk, or a branch turned down
    until: date | None = None

    @property
    def id(self) -> str:
        return " ".join([self.kind, self.subject, *self.people])


def marks_revision(org: Org) -> str:
    return next((str(row["revision"]) for row in org.memory.read(REVISION)), "")


def all_marks(org: Org) -> list[Mark]:
    joined = "".join(row["marks"] for row in org.memory.read(ALL_MARKS))  # no graph gives no row
    return msgspec.json.decode(f"[{joined}]", type=list[Mark])


def replace_marks(org: Org, removed: Iterable[Mark], added: Sequence[Mark]) -> None:
    org.memory.write(
        REPLACE_MARKS,
        revision=secrets.token_hex(8),
        removed=[mark.id for mark in (*removed, *added)],
        added=list(map(mark_node, added)),
    )


def mark_node(mark: Mark) -> dict[str, object]:
    """`people` stands beside the JSON, since an erasure looks there."""
    return {"id": mark.id, "people": list(mark.people), "json": msgspec.json.encode(mark).decode()}


def changes_identities(mark: Mark) -> bool:
    """Whether the graph has to be built again for it."""
    return mark.kind == "same" or mark.value == "bot" or mark.text in (WAS_A_BOT, WAS_ONE_PERSON)
