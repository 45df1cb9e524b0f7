"""What becomes of each record of memory when a person is erased. Nothing here writes.

A record that is their own, or about them alone, goes. Any other loses the name and nothing else.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import msgspec

from keystone_graph.base.callers import OPERATOR
from keystone_graph.base.slack_ids import USER, id_in
from keystone_graph.base.text import fold
from keystone_graph.db.database import Row
from keystone_graph.db.schema import MEMORY_LABELS, Erasure
from keystone_graph.memory.marks import WAS_ONE_PERSON, Mark, mark_node
from keystone_graph.memory.naming import NAMELESS, NameFinder, excerpt_of_erased
from keystone_graph.memory.questions import Question

# What a property holds, by its name: in a record, or at any depth in its JSON.
_JSON = {"change", "turn", "calls", "direct", "covers", "reading", "exposures", "objections"}
_JSON |= {"swap", "items", "lost_tasks"}
_PEOPLE = {"person", "user", "successor", "successors", "mentor", "without", "listed_people"}
_PEOPLE |= {"holder", "answered_by", "asker", "passed_by", "requested"}
PERSON_ARGUMENTS = {"person", "people", "name", "user", "asker", "channel"}  # those of a tool
_MEMBERS = {"people", "leavers"}  # lists that can do without them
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
_NOT_ANSWER |= {"asked_by", "asker", "started_by", "drafted", "restricted", "revision"}


@dataclass(frozen=True)
class Node:
    id: int
    label: str
    properties: Row
    plan: int | None = None  # the node of the plan that it implements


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
        plans = (node for node in nodes if node.label in ("Decision", "Run"))
        own = [node for node in plans if self._are_alone(node.properties.get("leavers", []))]
        self._own_plans = {node.id for node in own}
        self._own_reviews = {node.properties.get("review") for node in own} - {None}
        self._teams = self._renamed_teams()

    def changes(self) -> Iterator[Change]:
        gone = {node.id for node in self._nodes if self._goes(node)}
        for node in self._nodes:
            if node.id in gone:
                yield Change(node, None)
            elif not _is_kept(node):
                self._excerpts = []
                self._ids_are_certain = node.label in _GENERATED and self._has_them(node)
                after = self._rewritten(node, gone)
                if after != node.properties:
                    if node.label == "Question":  # or a reply that is under way would undo it
                        after["revision"] = after.get("revision", 0) + 1
                    yield Change(node, after, self._excerpts)

    def _goes(self, node: Node) -> bool:
        held, is_id = node.properties, self._finder.is_id
        if _is_kept(node):
            return False
        if is_id(held.get(_OWNER.get(node.label, ""), "")):
            return True
        if self._own_plans & {node.id, node.plan} or held.get("review") in self._own_reviews:
            return True
        match node.label:
            case "Question":
                return self._loses_answer(held) and held.get("origin") in ("drafted", "model")
            case "Task":  # a planner wrote the words of a custom one
                return is_id(held["successor"]) and held.get("extra") != "custom"
            case "Said" if "person" not in held and self._finder.is_writer(held["signed"]):
                return True
            case "Correction":  # its `people` ends with its author, if they are in the history
                args = [call["args"] for call in json.loads(held["calls"])]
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
                mark = msgspec.json.decode(held["json"], type=Mark)
                if mark.text == WAS_ONE_PERSON and not self._are_alone(mark.people):
                    return False  # or the other would be joined to them again, and so erased too
                if mark.kind == "claim" and is_id(mark.subject):
                    return True
        record = MEMORY_LABELS.get(node.label)
        return not (record and record.erasure is Erasure.UNNAMED) and self._has_them(node)

    def _rewritten(self, node: Node, gone: set[int]) -> Row:
        held = node.properties
        if node.label == "Mark":
            before = msgspec.json.decode(held["json"], type=Mark)
            mark = self._mark(before)
            return held if mark == before else mark_node(mark) | {"at": held["at"]}
        if node.label == "Undo":
            return self._undo(node)
        if node.label == "Question" and self._loses_answer(held):
            # A colleague's question stays, as one that nobody is asked.
            asked = {name: held[name] for name in _NOT_ANSWER & held.keys()}
            blank = Question(**asked, holder="", state="skipped", stopped=True)
            held = blank.model_dump(exclude_none=True) | {"people": [""]}
        after: Row = self._value("", held)
        if node.label == "Conversation" and after != held:  # its `people` must stay in step
            turn = json.loads(held["turn"])
            asker = held["people"][len(turn.get("people", []) + turn.get("listed_people", [])) :]
            turn = json.loads(after["turn"])
            after["people"] = turn.get("people", []) + turn.get("listed_people", []) + asker
        if self._finder.is_id(after.get("report_to", "")):
            del after["report_to"]
        if node.label == "Decision":
            tasks = (task for task in self._nodes if task.plan == node.id and task.label == "Task")
            for task in (task.properties for task in tasks if task.id in gone):
                size = [task["module"], task["write"], task["review"], after["covers"]]
                after["lost_tasks"] = [*after.get("lost_tasks", []), size]
        return after

    def _value(self, name: str, value: Any, typed: bool = False) -> Any:
        """`typed` is for the arguments of a call, which hold names as the asker gave them."""
        is_them = self._finder.is_typed_name if typed else self._finder.is_id
        if isinstance(value, dict):
            kept = {
                key: item for key, item in value.items() if not (name == "holders" and is_them(key))
            }
            return {key: self._value(key, item, name == "args") for key, item in kept.items()}
        if isinstance(value, list):
            items = (item for item in value if not (name in _MEMBERS and is_them(str(item))))
            return [self._value(name, item, typed) for item in items]
        if not isinstance(value, str):
            return value
        if name in _JSON and value.startswith(("{", "[")):
            before = json.loads(value)
            after = self._value("", before)
            return value if after == before else json.dumps(after)
        if name in (PERSON_ARGUMENTS if typed else _PEOPLE) and is_them(value):
            return NAMELESS
        if name in _CALLERS and is_them(value):
            return OPERATOR.id
        if name in _TEAMS:
            return self._teams.get(fold(value), value)
        is_text = name in self._texts or (typed and name != "module")
        return self._text(value, self._ids_are_certain or name == "reason") if is_text else value

    def _text(self, text: str, ids_are_certain: bool = False) -> str:
        after = self._finder.without_name(text, ids_are_certain)
        if after != text:
            self._excerpts.append(excerpt_of_erased(after))
        return after

    def _mark(self, mark: Mark) -> Mark:
        is_id, replace = self._finder.is_id, msgspec.structs.replace
        if mark.kind in ("team", "membership") and (name := self._teams.get(mark.subject)):
            self._excerpts += [name] * (mark.kind == "team")
            return replace(mark, subject=fold(name), text=mark.text and name)
        if mark.kind == "module":
            return replace(mark, text=self._text(mark.text))
        people = (self._finder.fingerprint(id_) if is_id(id_) else id_ for id_ in mark.people)
        value = (NAMELESS if id_in(id_, USER) and is_id(id_) else id_ for id_ in mark.value.split())
        return replace(mark, people=tuple(people), value=" ".join(value))

    def _undo(self, node: Node) -> Row:
        """It stays even when emptied, or `undo` would take back an earlier change in its place."""
        held, is_id = node.properties, self._finder.is_id
        before, people = json.loads(held["change"]), self._value("people", held["people"])
        has_them = people != held["people"]
        change, ids = dict(before), []
        if has_them:
            change.pop("calls", None)  # they would bring the person back
            change = change if people else {"summary": f"A change about {NAMELESS}."}
        for name, value in change.items():
            if not name.startswith("marks_"):
                change[name] = self._value(name, value)
                continue
            marks = msgspec.convert(value, list[Mark])
            self._teams = self._renamed_teams(marks) | self._teams  # a team that was deleted
            marks = [self._mark(mark) for mark in marks if not any(map(is_id, mark.people))]
            change[name] = json.loads(msgspec.json.encode(marks))
            ids += [mark.id for mark in marks]
        has_them = has_them or is_id(held["subject"].split()[-1])
        if change == before and not has_them:
            return held
        subject = min(ids, default=held["id"] if has_them else held["subject"])
        return held | {"change": json.dumps(change), "people": people, "subject": subject}

    def _renamed_teams(self, more: Sequence[Mark] = ()) -> dict[str, str]:
        """New names, by the old name and its key. Two teams never become one."""
        stored = (node.properties["json"] for node in self._nodes if node.label == "Mark")
        marks = more or [msgspec.json.decode(text, type=Mark) for text in stored]
        teams = sorted((mark.subject, mark.text) for mark in marks if mark.kind == "team")
        taken, renamed = {key for key, _ in teams}, {}
        for key, name in teams:
            if (left := self._finder.without_name(name)) != name:
                left = re.sub(r"[-_/@\s]+", " ", left).strip()  # so that its key is just its fold
                names = (left if number == 1 else f"{left} {number}" for number in count(1))
                renamed[key] = renamed[fold(name)] = next(
                    one for one in names if fold(one) not in taken
                )
                taken.add(fold(renamed[key]))
        return renamed

    def _loses_answer(self, question: Row) -> bool:
        is_left = question.get("kept") and question.get("answer")
        return self._finder.is_id(question["holder"]) and not is_left

    def _has_them(self, node: Node) -> bool:
        people = [node.properties.get("person", ""), *node.properties.get("people", [])]
        return any(map(self._finder.is_id, people))

    def _are_alone(self, people: Sequence[str]) -> bool:
        return bool(people) and all(map(self._finder.is_id, people))


def _is_kept(node: Node) -> bool:
    return node.label in MEMORY_LABELS and MEMORY_LABELS[node.label].erasure is Erasure.KEPT
