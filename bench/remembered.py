"""`python -m bench.remembered CLONE` times the answers that read a module's notes and answers.

They are made up of the clone's own sentences, and all lie on the module with the most files.
"""

import gc
import random
import sys
from functools import partial
from statistics import median

from bench.measure import report, seconds_of
from bench.search import synced
from bot.cli.app import YOUNG_OBJECTS
from keystone_graph.access.viewer import TERMINAL
from keystone_graph.analysis.context import Context
from keystone_graph.analysis.moved_code import code_today
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.callers import OPERATOR
from keystone_graph.base.results import Call
from keystone_graph.base.settings import DAY
from keystone_graph.db.query import Query
from keystone_graph.ingest.documents.wording import sentences
from keystone_graph.memory.notes import store_note
from keystone_graph.memory.org import Org
from keystone_graph.memory.questions import Question, add_questions
from keystone_graph.tools.catalog.calls import call_tool

OF_EACH, RUNS = 2000, 5
NOTE_SENTENCES, ANSWER_SENTENCES = 2, 4
DESCRIPTIONS = Query(
    "descriptions", "", "MATCH (pr:PR) WHERE pr.text > '' RETURN pr.text AS text ORDER BY pr.id"
)


def fill_memory(org: Org) -> str:
    """Gives the module. The answers are spread over its last year."""
    snapshot, draw = Snapshot(org, TERMINAL), random.Random(0)
    module = max(snapshot.directory.modules.values(), key=lambda module: module.files)
    texts = [row["text"] for row in org.facts.read(DESCRIPTIONS)]
    said = [sentence for text in texts for _, sentence in sentences(text) if len(sentence) < 200]
    holder = min(snapshot.directory.people)
    asked = Question(holder=holder, module=module.id, text="What should a successor know?")
    code = code_today(snapshot, asked)
    answers = []
    for _ in range(OF_EACH):
        store_note(org, OPERATOR, " ".join(draw.sample(said, NOTE_SENTENCES)), [], [module.id], [])
        answer = {
            "state": "answered",
            "answer": " ".join(draw.sample(said, ANSWER_SENTENCES)),
            "answered_by": holder,
            "answered_at": snapshot.build.as_of - draw.randrange(365) * DAY,
        }
        answers.append(asked.model_copy(update=code | answer))
    add_questions(org.store, answers)
    return module.id


def calls_about(module: str) -> dict[str, Call]:
    return {
        "context MODULE": Call(tool="get_context", args={"topic": module}),
        "context WORDS": Call(tool="get_context", args={"topic": "default timeout"}),
        "why MODULE": Call(tool="explain", args={"text": module}),
        "why QUESTION": Call(tool="explain", args={"text": "why is the default timeout so long"}),
        "recall MODULE": Call(tool="recall", args={"topic": module}),
        "recall WORDS": Call(tool="recall", args={"topic": "default timeout"}),
    }


def main(clone: str) -> None:
    gc.set_threshold(YOUNG_OBJECTS)  # as the command line does
    with synced([clone]) as org:
        for name, call in calls_about(fill_memory(org)).items():
            ask = partial(call_tool, Context(org, TERMINAL), call)
            first, *later = (seconds_of(ask) for _ in range(RUNS))
            report(f"`{name}`", f"{median(later):.2f} s", f"the first time {first:.2f} s")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    main(sys.argv[1])
