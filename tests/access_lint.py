"""Refuses code that goes around the access policy: `python -m tests.access_lint`.

The readers of guarded records are found from their tables and queries, so new ones are covered.
"""

import ast
import re
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
POLICY, MEMORY = "keystone_graph/access/", "keystone_graph/memory/"
# These make the facts, or replay a history on a scratch graph. They answer nobody.
BUILDERS = ("keystone_graph/db/", "keystone_graph/ingest/", "keystone_graph/backtest/")

GUARDED = "(?:Note|Question|Said|Availability|Plan|Action|Undo|Run|Step|Finding|Draft)"
GUARDED_LABEL = re.compile(rf"\(\w*:{GUARDED}\b")
GUARDED_TABLE = re.compile(rf"Table\('{GUARDED}'")
STORING = {"write", "put", "delete", "update"}
WRITES = re.compile(r"\b(?:CREATE|MERGE|SET|DELETE)\b")
FACTS, CYPHER, ROLE = "org.facts", "Cypher on a guarded record", "a comparison of role or audience"
ALSO_GUARDED = {"viewer.UNRESTRICTED", "pages.cached_pages", "backup.dump_memory", "erasure.survey"}

# Each way around the policy, under the reason why it shows nobody what they may not see.
EXCEPTIONS = {
    "It is where the policy is applied": {
        "keystone_graph/analysis/snapshot.py": [FACTS],
        "keystone_graph/analysis/text_index.py": [FACTS],
        "keystone_graph/plans/handover/transfers.py": ["cached_pages"],
        "bot/slack/access.py": [ROLE],
    },
    "It is for the operator, who can read the database": {
        "bot/admin/backup.py": ["dump_memory", FACTS],
        "bot/admin/doctor/memory.py": ["dump_memory"],
        "bot/admin/doctor/forges.py": ["UNRESTRICTED"],
        "bot/admin/doctor/history.py": ["UNRESTRICTED"],
        "bot/admin/doctor/unmatched.py": ["UNRESTRICTED"],
        "bot/admin/erasure_preview.py": ["survey", FACTS],
        "bot/assistant/evaluation/improve.py": ["UNRESTRICTED"],
        "bot/cli/erase.py": ["UNRESTRICTED"],
        "bot/cli/sync.py": ["UNRESTRICTED"],
    },
    "It finds what is due; each message is then checked against its recipient": {
        "bot/assistant/interviewer.py": ["questions_of", "read_question"],
        "bot/delivery/interview.py": ["UNRESTRICTED", "plans_in", "questions_of"],
        "bot/slack/catch_up.py": ["questions_of", "read_question"],
        "bot/slack/threads.py": ["read_question"],
        "bot/delivery/outbox.py": ["UNRESTRICTED", "plans_in"],
        "keystone_graph/plans/interview/pacing.py": ["absences_on"],
        "keystone_graph/reports/pr_polling.py": ["UNRESTRICTED"],
    },
    "Only a count or a yes or no comes of it": {
        "bot/slack/interview.py": ["read_question"],
        "keystone_graph/plans/handover/layout.py": ["absences_on"],
        "keystone_graph/plans/interview/asking.py": ["questions_of"],
        "keystone_graph/plans/task_kinds.py": ["questions_of"],
        "keystone_graph/plans/workload.py": ["UNRESTRICTED", "plans_in"],
        "keystone_graph/reports/report.py": ["plans_in", "questions_of"],
        "keystone_graph/tools/digest.py": ["plans_in"],
    },
    "It reads more of a plan that the policy has given": {
        "keystone_graph/plans/details.py": ["steps_of"],
        "keystone_graph/plans/drafts/prepare.py": ["opened_urls"],
        "keystone_graph/plans/drafts/tickets.py": ["opened_urls"],
        "keystone_graph/plans/handover/agenda.py": ["questions_of"],
        "keystone_graph/tools/plans.py": ["steps_of"],
    },
    "It takes back the caller's own change": {
        "keystone_graph/tools/undo.py": ["PLANS", "QUESTIONS", "UNDOS", "last_change"],
    },
    "It looks after graphs, and shows none": {
        "bot/assistant/evaluation/sandbox.py": [FACTS],
        "bot/server/syncs.py": [FACTS],
        "keystone_graph/reports/branch_check.py": [FACTS],
        "keystone_graph/tools/catalog/calls.py": [FACTS],
    },
}


def guarded_readers(module, tree):
    """Its guarded tables and queries, and its functions that use one and write nothing."""
    readers, uses = set(), {}
    for node in tree.body:
        parts = list(ast.walk(node))
        if isinstance(node, ast.Assign):
            target, value = node.targets[0], node.value
            pairs = (
                zip(target.elts, value.elts, strict=True)
                if "Table" in ast.unparse(value) and hasattr(target, "elts")
                else [(target, value)]
            )
            for name, value in pairs:
                texts = " ".join(filter(None, map(text_of, ast.walk(value))))
                if reads_guarded(texts) or GUARDED_TABLE.match(ast.unparse(value)):
                    readers.add(name_of(name))
        elif isinstance(node, ast.FunctionDef) and STORING.isdisjoint(map(name_of, parts)):
            uses[node.name] = set(map(name_of, parts))
    while more := {name for name, used in uses.items() if used & readers} - readers:
        readers |= more
    return {f"{module}.{name}" for name in readers}


def reads_guarded(cypher):
    return GUARDED_LABEL.search(cypher) and not WRITES.search(cypher)


def text_of(node):
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def name_of(node):
    """The last word of a name or an attribute."""
    return getattr(node, "id", None) or getattr(node, "attr", None)


def ways_around(tree, guarded, is_memory):
    nodes = list(ast.walk(tree))
    renamed = {node.asname: node.name for node in nodes if isinstance(node, ast.alias)}
    for node in nodes:
        if isinstance(node, ast.Compare):
            sides = [ast.unparse(side) for side in (node.left, *node.comparators)]
            if any(re.search(r"\b(?:Role|Audience)\.\w|caller\.role$", side) for side in sides):
                yield node.lineno, ROLE
        elif is_memory:
            continue
        elif isinstance(node, ast.ImportFrom):
            module = node.module.rpartition(".")[2]
            names = (alias.name for alias in node.names if f"{module}.{alias.name}" in guarded)
            yield from ((node.lineno, name) for name in names)
        elif isinstance(node, ast.Attribute) and (owner := name_of(node.value)):
            if node.attr == "facts" and owner in ("org", "_org"):
                yield node.lineno, FACTS
            elif f"{renamed.get(owner, owner).rpartition('.')[2]}.{node.attr}" in guarded:
                yield node.lineno, node.attr
        elif reads_guarded(text_of(node) or ""):
            yield node.lineno, CYPHER


def faults(sources, exceptions):
    """`sources` gives each file's text by its path."""
    trees = {path: ast.parse(text) for path, text in sources.items() if not path.startswith(POLICY)}
    guarded = ALSO_GUARDED.union(
        *(
            guarded_readers(Path(path).stem, trees[path])
            for path in trees
            if path.startswith(MEMORY)
        )
    )
    allowed = {
        (path, what) for files in exceptions.values() for path in files for what in files[path]
    }
    used = set()
    for path, tree in trees.items():
        for line, what in ways_around(tree, guarded, path.startswith(MEMORY)):
            used.add((path, what))
            is_building = path.startswith(BUILDERS) and what in (FACTS, "cached_pages")
            if (path, what) not in allowed and not is_building:
                yield (
                    f"{path}:{line}: {what} goes around the access policy. "
                    "Use the context's viewer, records, questions or snapshot.facts."
                )
    for path, what in sorted(allowed - used):
        yield f"{path} no longer needs its exception for {what}. Take it out of EXCEPTIONS."


def project_sources():
    paths = (path for name in ("bot", "keystone_graph") for path in (ROOT / name).rglob("*.py"))
    return {path.relative_to(ROOT).as_posix(): path.read_text("utf-8") for path in sorted(paths)}


if __name__ == "__main__":
    sys.exit("\n".join(faults(project_sources(), EXCEPTIONS)) or 0)
