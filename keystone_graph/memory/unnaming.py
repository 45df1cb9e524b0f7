"""What becomes of each record of memory when a person is erased. Nothing here writes.

A record that is their own, or about them alone, goes. Any other loses the name and nothing else.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import count
from typing import Any

from keystone_graph.base.callers import OPERATOR, USER, id_in
from keystone_graph.base.text import fold
from keystone_graph.db.database import Row
from keystone_graph.db.schema import MEMORY_LABELS, Erasure
from keystone_graph.memory.marks import WAS_ONE_PERSON
from keystone_graph.memory.naming import NAMELESS, NameFinder, excerpt_of_erased
from keystone_graph.memory.person_ids import MEMBER_FIELDS, PERSON_FIELDS
from keystone_graph.memory.store import Stored, stored_in

# What a property holds, by its name: in a record, or at any depth in its JSON.
_JSON = {"turn", "direct", "exposures", "objections", "swap", "plan"}
PERSON_ARGUMENTS = {"person", "people", "name", "user", "asker", "channel"}  # those of a tool
_CALLERS = {"author", "adopter", "by", "caller", "keeper", "subscriber", "asked_by", "started_by"}
_TEAMS = {"team", "scope", "repo"}
_OWNER = {
    "Note": "author",
    "Correction": "author",
    "Undo": "caller",
    "Conversation": "only_for",
    "Said": "user",
    "Link": "user",
    "Subscription": "to",
}
# Keystone wrote their text, so where such a record is tied to the person, a login is no other word.
_GENERATED = {"Undo", "Step"}
_NOT_ANSWER = {"number", "plan", "module", "apart", "files", "text", "url", "origin", "follows"}
_NOT_ANSWER |= {"asked_by", "asker", "started_by", "drafted", "restricted"}


@dataclass(frozen=True)
class Node:
    id: int
    label: str
    properties: Row

    @cached_property
    def stored(self) -> Stored | None:
        return stored_in(self.label, self.properties)

    @cached_property
    def fields(self) -> Row:
        return self.stored.fields if self.stored else self.properties


@dataclass
class Change:
    node: Node
    after: Row | None  # None if it goes
    excerpts: list[str] = field(default_factory=list)  # of its texts, as they will read


class Unnaming:
    def __init__(self, nodes: Sequence[Node], finder: NameFinder) -> None:
        self._finder, self._nodes = finder, nodes
        self._texts = {name for record in MEMORY_LABELS.values() for name in record.free_text}
        self._excerpts: list[str] = []
        self._ids_are_certain = False
        plans = (node for node in nodes if node.label in ("Plan", "Run"))
        own = [node.fields for node in plans if self._are_alone(node.fields.get("leavers", []))]
        self._own_plans = {plan["id"] for plan in own if "id" in plan}
        self._own_reviews = {
            review for held in own for review in held.get("reviews", [held.get("review")])
        }
        self._teams = self._renamed_teams([node.fields for node in nodes if node.label == "Mark"])

    def changes(self) -> Iterator[Change]:
        for node in (node for node in self._nodes if not _is_kept(node)):
            if self._goes(node):
                yield Change(node, None)
                continue
            self._excerpts = []
            self._ids_are_certain = node.label in _GENERATED and self._has_them(node.fields)
            if (after := self._rewritten(node)) != node.fields:
                yield Change(node, after, self._excerpts)

    def _goes(self, node: Node) -> bool:
        held, is_id = node.fields, self._finder.is_id
        if (
            is_id(held.get(_OWNER.get(node.label, ""), ""))
            or held.get("review", "") in self._own_reviews
        ):
            return True
        match node.label:
            case "Question":
                return self._loses_answer(held) and held.get("origin") in ("drafted", "model")
            case "Plan":
                return held["id"] in self._own_plans
            case "Action" if held["plan"] in self._own_plans:
                return True
            case "Nudge":
                return any(map(is_id, [held.get("author") or "", *held["named"]]))
            case "Said" if not held.get("person") and self._finder.is_writer(held["signed"]):
                return True
            case "Correction":  # its `people` ends with its author, if they are in the history
                args = [call["args"] for call in held["calls"]]
                named = sum(len(one.get("people") or ()) + ("person" in one) for one in args)
                return self._are_alone(held["people"][: named or None])
            case "Conversation":
                turn = json.loads(held["turn"])
                about, listed = turn.get("people", []), turn.get("listed_people", [])
                asker = held["people"][len(about) + len(listed) :]
                return self._are_alone(about) or self._are_alone(asker)
            case "Delivery" if any(map(is_id, held["key"].split(":")[1:])):
                return True
            case "Mark":
                if held["text"] == WAS_ONE_PERSON and not self._are_alone(held["people"]):
                    return False  # or the other would be joined to them again, and so erased too
                if held["kind"] == "claim" and is_id(held["subject"]):
                    return True
        record = MEMORY_LABELS.get(node.label)
        return not (record and record.erasure is Erasure.UNNAMED) and self._has_them(held)

    def _rewritten(self, node: Node) -> Row:
        held = node.fields
        match node.label:
            case "Mark":
                return self._mark(held)
            case "Undo":
                return self._undo(held)
            case "Question":
                held = self._question(held)
            case "Plan":
                held = self._plan(held)
        after: Row = self._value("", held)
        if node.label == "Conversation" and after != held:  # its `people` must stay in step
            turn = json.loads(held["turn"])
            asker = held["people"][len(turn.get("people", []) + turn.get("listed_people", [])) :]
            turn = json.loads(after["turn"])
            after["people"] = turn.get("people", []) + turn.get("listed_people", []) + asker
        return after

    def _question(self, held: Row) -> Row:
        def is_them(name: str) -> bool:
            return self._finder.is_id(held.get(name) or "")

        if self._loses_answer(held):  # a colleague's question stays, as one that nobody is asked
            asked = {name: held[name] for name in _NOT_ANSWER & held.keys()}
            held = asked | {"holder": "", "state": "skipped", "stopped": True}
        elif is_them("holder"):  # they chose to leave their answer
            held = held | {"holder": "", "answered_by": None, "parts": [], "messages": []}
        if is_them("asker") or is_them("asked_by"):
            held = held | {"asker": None, "asked_by": None}
        return held | {"passed_by": None} if is_them("passed_by") else held

    def _plan(self, held: Row) -> Row:
        """Their tasks go, but for those whose words a planner wrote."""
        is_id = self._finder.is_id
        forecasts = {cover["module"]: cover["after"] for cover in held["covers"]}
        lost = [
            task for task in held["tasks"] if is_id(task["successor"]) and task["kind"] != "custom"
        ]
        sizes = [
            {name: task[name] for name in ("module", "write", "review")}
            | {"after": forecasts.get(task["module"])}
            for task in lost
        ]
        return held | {
            "tasks": [task for task in held["tasks"] if task not in lost],
            "lost_tasks": held["lost_tasks"] + sizes,
        }

    def _value(self, name: str, value: Any, typed: bool = False) -> Any:
        """`typed` is for the arguments of a call, which hold names as the asker gave them."""
        is_them = self._finder.is_typed_name if typed else self._finder.is_id
        if isinstance(value, dict):
            kept = {
                key: item for key, item in value.items() if not (name == "holders" and is_them(key))
            }
            return {key: self._value(key, item, name == "args") for key, item in kept.items()}
        if isinstance(value, list):
            items = (item for item in value if not (name in MEMBER_FIELDS and is_them(str(item))))
            return [self._value(name, item, typed) for item in items]
        if not isinstance(value, str):
            return value
        if name in _JSON and value.startswith(("{", "[")):
            before = json.loads(value)
            after = self._value("", before)
            return value if after == before else json.dumps(after)
        if name in (PERSON_ARGUMENTS if typed else PERSON_FIELDS) and is_them(value):
            return NAMELESS
        if name in _CALLERS and is_them(value):
            return OPERATOR.id
        if name == "report_to" and is_them(value):
            return None
        if name in _TEAMS:
            return self._teams.get(fold(value), value)
        is_text = name in self._texts or (typed and name != "module")
        return self._text(value, self._ids_are_certain or name == "reason") if is_text else value

    def _text(self, text: str, ids_are_certain: bool = False) -> str:
        after = self._finder.without_name(text, ids_are_certain)
        if after != text:
            self._excerpts.append(excerpt_of_erased(after))
        return after

    def _mark(self, mark: Row) -> Row:
        """Also for the part of one that an undo record has."""
        is_id, text = self._finder.is_id, mark.get("text")
        if mark["kind"] in ("team", "membership") and (name := self._teams.get(mark["subject"])):
            self._excerpts += [name] * (mark["kind"] == "team")
            changes = {"subject": fold(name), "text": text and name}
        elif mark["kind"] == "module":
            changes = {"text": text and self._text(text)}
        else:
            ids = mark.get("value", "").split()
            changes = {
                "people": [
                    self._finder.fingerprint(id_) if is_id(id_) else id_ for id_ in mark["people"]
                ],
                "value": " ".join(
                    NAMELESS if id_in(id_, USER) and is_id(id_) else id_ for id_ in ids
                ),
            }
        return {name: changes.get(name, value) for name, value in mark.items()}

    def _undo(self, held: Row) -> Row:
        """It stays even when emptied, or `undo` would take back an earlier change in its place."""
        edits = held["edits"] or []
        marks = [edit["before"] for edit in edits if edit["label"] == "Mark" and edit["before"]]
        self._teams = self._renamed_teams(marks) | self._teams  # a team that was deleted
        change: Row = self._value("", held | {"edits": None})
        if held["people"] and not change["people"]:
            change["summary"] = f"A change about {NAMELESS}."
        theirs = [*filter(self._brings_them_back, edits)]
        rest = [self._edit(edit) for edit in edits if edit not in theirs]
        # A record of theirs goes by itself. Half of a change to a plan or an answer would be wrong.
        is_whole = all(MEMORY_LABELS[edit["label"]].erasure is Erasure.DELETED for edit in theirs)
        return change | {"edits": held["edits"] and ((is_whole and rest) or None)}

    def _brings_them_back(self, edit: Row) -> bool:
        owner = (edit["before"] or edit["after"]).get(_OWNER.get(edit["label"], ""), "")
        return self._has_them(edit) or self._finder.is_id(owner)

    def _edit(self, edit: Row) -> Row:
        unnamed = self._mark if edit["label"] == "Mark" else partial(self._value, "")
        return edit | {side: edit[side] and unnamed(edit[side]) for side in ("before", "after")}

    def _renamed_teams(self, marks: Sequence[Row]) -> dict[str, str]:
        """New names, by the old name and its key. Two teams never become one."""
        named = (mark for mark in marks if mark["kind"] == "team" and mark.get("text"))
        teams = sorted((mark["subject"], mark["text"]) for mark in named)
        taken, renamed = {key for key, _ in teams}, {}
        for key, name in teams:
            if (left := self._finder.without_name(name)) != name:
                left = re.sub(r"[-_/@\s]+", " ", left).strip()  # so that its key is just its fold
                names = (left if number == 1 else f"{left} {number}" for number in count(1))
                renamed[key] = renamed[fold(name)] = next(
                    name for name in names if fold(name) not in taken
                )
                taken.add(fold(renamed[key]))
        return renamed

    def _loses_answer(self, question: Row) -> bool:
        is_left = question.get("kept") and question.get("answer")
        return self._finder.is_id(question["holder"]) and not is_left

    def _has_them(self, fields: Row) -> bool:
        people = [fields.get("person") or "", *fields.get("people", [])]
        return any(map(self._finder.is_id, people))

    def _are_alone(self, people: Sequence[str]) -> bool:
        return bool(people) and all(map(self._finder.is_id, people))


def _is_kept(node: Node) -> bool:
    return node.label in MEMORY_LABELS and MEMORY_LABELS[node.label].erasure is Erasure.KEPT
