"""What erasing a person would do, in words for whoever has to agree to it."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from bot.admin.trail_erasure import naming_entries
from bot.app import KeystoneApp
from bot.cards.markup import one_line
from keystone_graph.base.text import count, printable
from keystone_graph.db.database import LONG_QUERY_SECONDS, Graph
from keystone_graph.db.query import Query
from keystone_graph.memory.erasure import survey
from keystone_graph.memory.naming import NameFinder, Naming, Place, excerpt_of_erased, plain
from keystone_graph.memory.org import Org
from keystone_graph.memory.unnaming import Change

EXCERPT = 80
HISTORY_TEXTS = Query(
    "history_texts",
    "What people wrote in the facts graph, and whether it goes when one person is erased.",
    """
    MATCH (n) WHERE n:PR OR n:Text OR n:Issue OR n:OpenPR OR n:Document OR (n:Clue AND n.line > 0)
    OPTIONAL MATCH (n)<-[:AUTHORED|REVIEWED]-(p:Person)
    WITH n, collect(DISTINCT p.id) = [$person] AS alone,
         coalesce(n.writer = $person, false) AND coalesce(n.kind, '') <> 'document' AS own
    WITH n, alone, own,
         CASE WHEN n:Document AND n.source IS NOT NULL THEN n.path ELSE n.title END AS title
    RETURN collect(CASE WHEN alone THEN title WHEN own THEN n.text END) AS going,
           collect(CASE WHEN NOT (alone OR (own AND n:Text)) THEN title END)
           + collect(CASE WHEN NOT (alone OR own) THEN n.text END) AS staying,
           collect(n.statements) AS statements
    """,
)

_NOUNS = {
    "Note": "note",
    "Question": "question",
    "Said": "kept message",
    "Plan": "plan",
    "Mark": "mark",
    "Goal": "goal",
    "Availability": "leaving or away date",
    "Link": "Slack link",
    "Subscription": "digest",
    "Correction": "correction",
    "Conversation": "conversation turn",
    "Undo": "undo record",
}
_OTHER = "internal record"
_PASSAGE, _ENTRY = "passage of the history", "audit entry"
_PLURALS = {_PASSAGE: "passages of the history", _ENTRY: "audit entries"}
_SHOWN = ("answer", "text", "title", "question")

Listing = Mapping[str, list[str]]  # by noun, a line for each record; empty if it has no text


@dataclass
class Preview:
    finder: NameFinder
    going: Listing
    unnamed: Listing

    @property
    def places(self) -> list[list[Place]]:
        """The uses of each ambiguous word that are not confirmed."""
        by_word = defaultdict(list)
        for place in sorted(self.finder.unconfirmed.values(), key=_in_order):
            by_word[place.word_key].append(place)
        return list(by_word.values())

    def lines(self, most: int | None) -> Iterator[str]:
        """With so many texts of each kind, or all."""
        yield from _listed("Deleted, as their own or about them alone:", self.going, most)
        yield from _listed("Kept, without the name:", self.unnamed, most)


def preview(keystone: KeystoneApp, org: Org, person: str, naming: Naming) -> Preview:
    """`person` is their id in the graph, if they are still there."""
    memory, facts = (
        org.database.graph(graph.name, LONG_QUERY_SECONDS) for graph in (org.memory, org.facts)
    )
    finder, changes = survey(memory, naming, org.fingerprinter())
    order = ["answer", "team", *_NOUNS.values(), _OTHER]
    going, unnamed = defaultdict(list), defaultdict(list)
    for change in sorted(changes, key=lambda change: order.index(_noun(change))):
        if change.after is None:
            going[_noun(change)].append(_text_of(change))
        else:
            unnamed[_noun(change)].append(next(iter(change.excerpts), ""))
        held, after = change.node.fields, change.after
        if (
            after
            and change.node.label == "Question"
            and held.get("answer")
            and not after.get("answer")
        ):
            going["answer"].append(_text_of(change))
        if after and change.node.label == "Plan":
            kept = {task["number"] for task in after["tasks"]}
            for task in (task for task in held["tasks"] if task["number"] not in kept):
                going["task"].append(one_line(task.get("title", ""), EXCERPT))
    own, others = _history_texts(facts, person)
    for text in own:
        going[_PASSAGE].append(one_line(text, EXCERPT))
    for text in others:
        if (left := finder.without_name(text)) != text:
            unnamed[_PASSAGE].append(excerpt_of_erased(left))
    for *_, entry in naming_entries(keystone, org.name, finder):
        line = " ".join([entry.actor, entry.action, *entry.tools])
        unnamed[_ENTRY].append(one_line(line, EXCERPT))
    return Preview(finder, going, unnamed)


def _history_texts(facts: Graph, person: str) -> tuple[list[str], list[str]]:
    """Those that go with the person, and those that stay."""
    (row,) = facts.read(HISTORY_TEXTS, person=person)
    statements = (one["text"] for stored in row["statements"] for one in json.loads(stored))
    return row["going"], [*dict.fromkeys([*row["staying"], *statements])]


def _in_order(place: Place) -> tuple[str, str]:
    return plain(place.word), place.context


def _noun(change: Change) -> str:
    label, held = change.node.label, change.node.fields
    if label == "Mark" and held["kind"] == "team":
        return "team"
    if label == "Note" and change.after and not change.excerpts:  # only its tie to them goes
        return _OTHER
    return (
        "answer"
        if label == "Question" and (change.after or held).get("answer")
        else _NOUNS.get(label, _OTHER)
    )


def _text_of(change: Change) -> str:
    held = change.node.fields
    text = next(
        (held[name] for name in _SHOWN if isinstance(held.get(name), str) and held[name]), ""
    )
    is_plan = change.node.label == "Plan"
    return one_line(held.get("id", "") if is_plan else text, EXCERPT)


def _listed(heading: str, listing: Listing, most: int | None) -> Iterator[str]:
    yield f"\n{heading}{'' if listing else ' nothing.'}"
    for noun, texts in listing.items():
        yield f"  {count(len(texts), noun, _PLURALS.get(noun))}"
        distinct = [*dict.fromkeys(filter(None, texts))]
        yield from (printable(f"      {text}") for text in distinct[:most])
        if most and len(distinct) > most:
            yield "      …and more, which --dry-run lists."
