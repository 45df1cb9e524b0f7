"""Converts what releases 0.1.0 and 0.2.0 stored.

It works on plain fields, so that it goes on giving format 2 whatever becomes of today's types.
"""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from keystone_graph.db.database import LONG_QUERY_SECONDS, Graph, Row
from keystone_graph.db.query import Query
from keystone_graph.db.schema import MEMORY_LABELS
from keystone_graph.memory.store import seal
from keystone_graph.memory.undo import edit_between

if TYPE_CHECKING:
    from keystone_graph.memory.org import Org

Records = dict[str, list[Row]]  # by label
ByKey = dict[str, dict[str, Row]]  # by label, then by key

_AS_THEY_WERE = (
    "Note",
    "Availability",
    "Question",
    "Pause",
    "Rating",
    "PromptVersion",
    "Nudge",
    "Goal",
    "Link",
)
_CONVERTED = (
    "Mark",
    "Said",
    "Correction",
    "Source",
    "RepoName",
    "Subscription",
    "Delivery",
    "Action",
    "Undo",
)
_BOOKKEEPING = {"revision", "turn", "marked", "added", "review", "step"}
_DIGEST_STATE = ("covered", "pairings", "undocumented", "absent_owner", "unclear")
_SCHEDULE = ("day", "hour", "minute", "timezone", "report")
_PLANNERS_TOOLS = (
    "drop_goal",
    "set_availability",
    "stop_digest",
    "stop_interview",
    "start_interview",
)
# The kind of a delivery was only in its key.
# 0.2.0 hid an answer that had one of these phrases, so such an answer stays restricted.
_LEAVING = re.compile(
    r"\b(?:(?:I|you|he|she)(?:['’](?:m|re|s|ll|ve)| am| are| is| will| have| has)?(?: be)? "
    r"(?:leav(?:e|es|ing)|left|quit(?:s|ting)?|gone)"
    r"(?=\s*(?:$|[^\w\s])| (?:the (?:company|team)|us|on|in|at|next|soon|for|I|you|we|please)\b)"
    r"|(?:before|after|once|when|since) (?:I|you|he|she)(?:['’](?:m|re|s|ve))? "
    r"(?:leav(?:e|es|ing)|left|gone)\b"
    r"|(?:before|after|once|when) (?-i:[A-Z][a-z]+) (?:leaves|has left|is gone)"
    r"|(?-i:[A-Z][a-z]+) is leaving|leav(?:es?|ing) the (?:company|team)"
    r"|(?:my|your|his|her|\w+['’]s) (?:last (?:day|week)|departure|successor|notice|hand-?over)"
    r"|resign(?:s|ed|ing|ation)?|notice period|offboarding)\b",
    re.IGNORECASE,
)
_KINDS = {"task": "invitation"} | {
    kind: kind for kind in ("digest", "question", "reminder", "answer", "approval")
}

OLD_RECORDS = Query(
    "format_1_records",
    "Every node of a memory in format 1, oldest first, with the plan that it implements.",
    """
    MATCH (:Format {version: 1}) MATCH (n) WHERE NOT n:Conversation
    OPTIONAL MATCH (n)-[:IMPLEMENTS]->(d)
    WITH n, d ORDER BY coalesce(n.marked, n.added, n.started, n.at, 0), id(n)
    RETURN collect([labels(n)[0], properties(n), d.id]) AS nodes
    """,
)

OLD_REPOS = Query(
    "format_1_repos",
    "The names of the repositories, which release 0.1.0 kept only in the facts graph.",
    "MATCH (r:Repo) RETURN r.name AS name, [r.key] AS keys, coalesce(r.former, []) AS former",
)

STORE_WORK_LOGS = Query(
    "format_1_work_logs",
    "Gives each module its work in order of time, which release 0.1.0 did not store.",
    """
    MATCH (:Build {format: 1}) MATCH (m:Module) WHERE m.work_log IS NULL
    WITH m MATCH (m)<-[t:TOUCHES]-(pr)
    WITH m, pr, pr.at AS at, coalesce(t.credit, t.share) * 1000000000 AS credit ORDER BY at
    OPTIONAL MATCH (pr)<-[r:AUTHORED|REVIEWED]-(p)
    WITH m, collect(at) AS times, collect(coalesce(id(p), -1)) AS people,
         collect(toInteger(round(credit * coalesce(r.weight, 1)))) AS scores,
         collect(id(pr)) AS changes
    WITH m, times, people, scores, changes, list.dedup(changes)[$least - 1] AS enough
    SET m.work_log = toJSON([times, people, scores,
        [at IN range(0, size(times) - 1) WHERE changes[at] = enough | times[at]][0]])
    """,
)

REPLACE_RECORDS = """
OPTIONAL MATCH (n) WHERE labels(n)[0] IN $replaced OR (n:Counter AND n.name = 'marks')
DETACH DELETE n
WITH DISTINCT f
""" + "\n".join(
    f"FOREACH (node IN $nodes.{label} | CREATE (n:{label}) SET n = node)"
    for label in ("Plan", *_AS_THEY_WERE, *_CONVERTED)
)


def store_work_logs(org: "Org", memory: Graph) -> Row:
    facts = org.database.graph(org.facts.name, LONG_QUERY_SECONDS)
    if facts.exists():
        facts.write(STORE_WORK_LOGS, least=org.rules.min_changes)
    return {}


def converted_records(org: "Org", memory: Graph) -> Row:
    old: Records = defaultdict(list)
    for label, held, plan in (node for row in memory.read(OLD_RECORDS) for node in row["nodes"]):
        old[label].append(held | {"plan": plan} if plan else held)
    new = {label: [_plain(label, held) for held in old[label]] for label in _AS_THEY_WERE}
    new["Plan"] = [_plan(held, old) for held in old["Decision"] if held.get("id")]
    new["Question"] = [*map(_question, new["Question"])]
    new["Action"] = [held for held in old["Action"] if "plan" in held]
    new["Mark"] = [_mark(json.loads(held["json"])) for held in old["Mark"]]
    said = sorted(old["Said"], key=lambda held: (held["thread"], held["at"], held["url"]))
    new["Said"] = [held | {"position": at} for at, held in enumerate(said)]
    new["Correction"] = [
        held | {"id": f"C{held['number']}", "calls": json.loads(held["calls"])}
        for held in old["Correction"]
    ]
    new["Source"] = [*map(_source, old["Source"])]
    new["RepoName"] = [json.loads(held["record"]) for held in old["RepoName"]]
    new["RepoName"] = new["RepoName"] or org.facts.read(OLD_REPOS)
    new["Subscription"] = [*map(_digest_place, old["Subscription"])]
    new["Delivery"] = [*map(_delivery, old["Delivery"])]
    new["Undo"] = [*_changes(old["Undo"], new)]
    # Two records with one key, such as the links of an interrupted write, become the later one.
    sealed = {
        label: {one.uid: one for one in (seal(label, held) for held in new[label])} for label in new
    }
    return {
        "replaced": ["Decision", "Task", *new],
        "nodes": {
            label: [stored.node(at) for at, stored in enumerate(sealed[label].values())]
            for label in new
        },
    }


def _plain(label: str, held: Row) -> Row:
    dropped = _BOOKKEEPING if label == "Note" else {*_BOOKKEEPING, "people"}
    fields = {name: value for name, value in held.items() if name not in dropped}
    return {"person": None} | fields if label == "Link" else fields


def _question(held: Row) -> Row:
    was_hidden = any(_LEAVING.search(held.get(name) or "") for name in ("text", "answer"))
    return held | {"restricted": True} if was_hidden else held


def _task(held: Row) -> Row:
    """Tasks were of two lists, and one that made a successor had no kind of its own."""
    task, extra = _plain("Task", held), held.get("extra")
    task.pop("extra", None)
    kind = extra or ("pairing" if task.get("write") or task.get("review") else "walkthrough")
    nested = {name: json.loads(held.get(name, "[]")) for name in ("reading", "items")}
    return task | nested | {"kind": kind, "is_takeover": not extra, "review": held.get("review", 0)}


def _plan(held: Row, old: Records) -> Row:
    tasks = [_task(task) for task in old["Task"] if task.get("plan") == held["id"]]
    lost = []
    for module, write, review, covers in held.get("lost_tasks", ()):
        after = {cover["module"]: cover["after"] for cover in json.loads(covers)}.get(module)
        lost.append({"module": module, "write": write, "review": review, "after": after})
    return _plain("Plan", held) | {
        "revision": held.get("revision", 1),
        "covers": json.loads(held["covers"]),
        "tasks": sorted(tasks, key=lambda task: task["number"]),
        "lost_tasks": lost,
        "last_number": max([held.get("last_number", 0), *(task["number"] for task in tasks)]),
        "reviews": [run["review"] for run in old["Run"] if run.get("plan") == held["id"]],
    }


def _mark(held: Row) -> Row:
    return {"value": "", "people": [], "keys": [], "apart": [], "text": "", "until": None} | held


def _source(held: Row) -> Row:
    given, configured = (json.loads(held.get(name, "null")) for name in ("settings", "configured"))
    file = held.get("file", "")
    return {
        "location": held["location"],
        "given": given,
        "configured": configured and [configured, file],
    }


def _digest_place(held: Row) -> Row:
    if "dropped" in held:
        return {"to": held["to"], "dropped": held["dropped"]}
    running = dict(held)
    schedule, told, posted = (
        {name: running.pop(name) for name in names if name in held}
        for names in (_SCHEDULE, _DIGEST_STATE, ("last_posted", "last_report"))
    )
    running["schedule"] = schedule
    return {"to": held["to"], "running": running, "told": told or None, **posted}


def _delivery(held: Row) -> Row:
    prefix, _, rest = held["key"].partition(":")
    question = int(rest.split(":")[0]) if prefix in ("question", "reminder", "answer") else None
    return _plain("Delivery", held) | {"kind": _KINDS.get(prefix, "notice"), "question": question}


def _changes(undos: list[Row], records: Records) -> Iterator[Row]:
    """An undo was a tool call. Each is played on the records, newest first, to find its edits."""
    by_caller = defaultdict(list)
    for held in sorted(undos, key=lambda held: -held["number"]):
        by_caller[held["caller"]].append(held)
    for own in by_caller.values():
        state = {label: {_key(label, row): row for row in records[label]} for label in records}
        for held in own:
            change = json.loads(held["change"])
            steps = [] if held["overtaken"] else [*_way_back(change, state)]
            edits = [edit_between(*step).model_dump(mode="json") for step in steps]
            for label, before, after in steps:
                if before:
                    state[label][_key(label, before)] = before
                elif after:
                    state[label].pop(_key(label, after), None)
            yield {name: held[name] for name in ("id", "caller", "number", "people")} | {
                "summary": change["summary"],
                "role": _role_to_undo(change, held["caller"]),
                "edits": edits or None,
            }


def _key(label: str, row: Row) -> str:
    return json.dumps([row.get(name) for name in MEMORY_LABELS[label].key])


def _role_to_undo(change: Row, caller: str) -> int:
    """1 is an asker, 2 a planner and 3 an admin."""
    if marks := [*change.get("marks_before", ()), *change.get("marks_after", ())]:
        return 3 if {"audience", "branch"} & {mark["kind"] for mark in marks} else 2
    return 1 + any(
        call["tool"] in _PLANNERS_TOOLS
        or call["args"].get("as_planner")
        or call["args"].get("user", caller) != caller
        for call in change.get("calls", ())
    )


def _way_back(change: Row, state: ByKey) -> Iterator[tuple[str, Row | None, Row | None]]:
    """A label, and one of its records before and after the change."""
    marks = [
        {_key("Mark", mark): mark for mark in map(_mark, change.get(side, ()))}
        for side in ("marks_before", "marks_after")
    ]
    yield from (("Mark", marks[0].get(uid), marks[1].get(uid)) for uid in marks[0] | marks[1])
    tools = [call["tool"] for call in change.get("calls", ())]
    args = change["calls"][0]["args"] if tools else {}
    if tools == ["restore_plan"]:
        yield from _plan_restored(args, state)
    elif effect := _effect_of(tools, args):
        label, is_meant, changes = effect
        found = [*filter(is_meant, state[label].values())]
        yield from ((label, changes and row | changes, row) for row in found)
        if changes and not found and label in ("Availability", "Pause"):
            yield label, changes, None


def _effect_of(
    tools: list[str], args: Row
) -> tuple[str, Callable[[Row], object], Row | None] | None:
    """A label, which of its records the calls meant, and the changes to those. None deletes."""

    def by(name: str, argument: str = "") -> Callable[[Row], bool]:
        return lambda row: row[name] == args[argument or name]

    def is_question(row: Row) -> bool:
        return bool(f"Q{row['number']}" == args["question"])

    match tools:
        case ["delete_note" | "share_note" as tool]:
            return "Note", by("id", "note"), {"shared": False} if tool == "share_note" else None
        case ["delete_correction"]:
            return "Correction", by("id", "correction"), None
        case ["forget_thread"]:
            return "Said", by("thread"), None
        case ["drop_goal"]:
            return "Goal", by("id", "goal"), {"dropped": not args.get("restore")}
        case ["set_availability"]:
            absence = {"day": None, "start": None} | args
            return "Availability", by("person"), None if args["state"] == "back" else absence
        case ["pause_questions"]:
            return "Pause", by("person"), args if "until" in args else None
        case ["link_person"]:
            return "Link", by("user"), {"person": args.get("person")}
        case ["stop_digest"]:
            return "Subscription", by("to", "channel"), {"running": None, "told": None}
        case ["stop_interview" | "start_interview" as tool] if "plan" in args:
            stopped = {"stopped": tool == "stop_interview"}
            return (
                "Question",
                lambda row: row.get("plan") == args["plan"] and row.get("started_by"),
                stopped,
            )
        case ["skip_question"]:
            state = {"state": "skipped" if args.get("skipped", True) else "open"}
            return "Question", lambda row: is_question(row) and not row.get("answer"), state
        case ["confirm_answer"]:
            return (
                "Question",
                is_question,
                {"state": "confirmed" if args["confirmed"] else "answered"},
            )
        case ["choose_for_answer"]:
            return "Question", is_question, {args["choice"]: args["yes"]}
        case ["withdraw_answer"] | ["withdraw_answer", "skip_question"] if not args.get("message"):
            blank: Row = {
                "answer": None,
                "parts": [],
                "messages": [],
                "answered_by": None,
                "answered_at": None,
                "state": "open",
            }
            return "Question", is_question, blank
    return None


def _plan_restored(args: Row, state: ByKey) -> Iterator[tuple[str, Row | None, Row | None]]:
    touched = {task["number"] for side in ("before", "after") for task in args[side]["tasks"]}

    def with_part(plan: Row, part: Row) -> Row:
        fields = {name: value for name, value in part["plan"].items() if name != "people"}
        fields |= {"covers": json.loads(fields["covers"])} if fields.get("covers") else {}
        tasks = [task for task in plan["tasks"] if task["number"] not in touched]
        tasks += (_task(task | {"plan": plan["id"]}) for task in part["tasks"])
        return plan | fields | {"tasks": sorted(tasks, key=lambda task: task["number"])}

    for plan in (plan for plan in state["Plan"].values() if plan["id"] == args["plan"]):
        yield "Plan", with_part(plan, args["before"]), with_part(plan, args["after"])
        yield from (
            ("Question", _plain("Question", held), None) for held in args["before"]["questions"]
        )
        yield from (
            ("Question", None, _plain("Question", held)) for held in args["after"]["questions"]
        )
