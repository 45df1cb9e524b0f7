"""Questions put to someone who holds a module, and their answers."""

import re
from collections.abc import Callable, Mapping
from datetime import date
from typing import Literal

from pydantic import Field

from keystone_graph.base.callers import OPERATOR
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.results import Model
from keystone_graph.base.text import speaks_of_leaving
from keystone_graph.db.database import Graph, Row
from keystone_graph.db.query import Query
from keystone_graph.memory.org import Org

QuestionState = Literal["open", "answered", "confirmed", "skipped"]
Origin = Literal["drafted", "successor", "follow_up", "model", "asker"]

# The client takes ten times as long over a list as over one text, so two long lists come joined.
_BETWEEN = "//"  # no path or id has it

QUESTION_ID = re.compile(r"q\d{1,9}", re.IGNORECASE)

ADD_QUESTIONS = Query(
    "add_questions",
    "Numbers and stores some questions.",
    """
    MERGE (c:Counter {name: 'questions'})
    WITH c, coalesce(c.last, 0) AS last SET c.last = last + size($questions)
    WITH last UNWIND range(0, size($questions) - 1) AS at
    CREATE (q:Question) SET q = $questions[at], q.number = last + at + 1
    RETURN properties(q) AS question
    """,
)
QUESTIONS = Query(
    "questions",
    "The questions of one plan, or all of them, the most valuable first.",
    """
    MATCH (q:Question) WHERE $plan IS NULL OR q.plan = $plan
    RETURN q {.*, code_files: string.join(q.code_files, $between),
              code_changes: string.join(q.code_changes, $between)} AS question
    ORDER BY q.number
    """,
)
QUESTION = Query(
    "question",
    "One question.",
    "MATCH (q:Question {number: $number}) RETURN properties(q) AS question",
)
CHANGE_QUESTION = Query(
    "change_question",
    "Replaces a question, if nobody else has since the caller read it.",
    """
    MATCH (q:Question {number: $number}) WHERE coalesce(q.revision, 0) = $revision
    SET q = $whole RETURN properties(q) AS question
    """,
)
DROP_MODEL_FOLLOW_UP = Query(
    "drop_model_follow_up",
    "Deletes the unanswered question that a model made of an answer, and that may repeat it.",
    "MATCH (q:Question {follows: $number, origin: 'model'}) WHERE q.answer IS NULL DELETE q",
)
RECORD_PULL = Query(
    "record_docs_pull",
    "Notes the pull request that some answers went into, unless they were edited meanwhile.",
    """
    MATCH (q:Question) WHERE q.number IN $numbers AND q.answer IN $answers
    SET q.pull = $url, q.revision = coalesce(q.revision, 0) + 1
    """,
)
PAUSES = Query(
    "pauses",
    "Who wants no questions for now, and the day on which they may go on.",
    "MATCH (p:Pause) RETURN p.person AS person, p.until AS until",
)
SET_PAUSE = Query(
    "set_pause",
    "Replaces the pause under any of a person's names; a null day only ends it.",
    """
    OPTIONAL MATCH (old:Pause) WHERE old.person IN $names DELETE old
    WITH count(old) AS ended WHERE $until IS NOT NULL
    CREATE (:Pause {person: $names[0], until: $until})
    """,
)


class Question(Model):
    """People and modules are stored ids."""

    number: int = 0
    plan: str | None = None
    holder: str
    """Who is asked."""
    module: str
    apart: list[str] = Field(default_factory=list)
    files: list[str] = Field(default_factory=list)
    text: str
    url: str | None = None
    """What it is about: a PR, a commit or a line."""
    state: QuestionState = "open"
    answer: str | None = None
    answered_by: str | None = None
    answered_at: int | None = None
    revision: int = 0

    origin: Origin = "drafted"
    follows: int | None = None
    """The question whose answer it follows up."""
    asked_by: str | None = None
    """The caller who put it, and who is told of the answer."""
    asker: str | None = None
    """That caller in the history."""
    started_by: str | None = None
    """The caller who let it go out. Until then its holder knows nothing of it."""
    stopped: bool = False
    passed_by: str | None = None
    round: int = 0
    """Raised whenever it is to be sent anew."""
    drafted: str | None = None
    """Its words before a model was asked to sharpen them."""

    parts: list[str] = Field(default_factory=list)
    """The replies that make up the answer…"""
    messages: list[str] = Field(default_factory=list)
    """…and the Slack message of each, or an empty text."""
    heard: list[str] = Field(default_factory=list)
    """Each state of a reply in its threads that has been acted on, without its words."""
    edition: int = 0
    """Raised whenever there is something new to confirm."""
    relayed: bool = False
    """The operator typed the answer in for its writer."""
    code_files: list[str] = Field(default_factory=list)
    """The files that the answer was about, on its day…"""
    code_changes: list[str] = Field(default_factory=list)
    """…the last change to each…"""
    file_names: str = ""
    """…and checksums of the module's file names. By these two, a renamed file is found again."""

    restricted: bool = False
    approval_asked: int | None = None
    approved: bool = False
    """Its writer lets these words go into the repository."""
    pull: str | None = None
    """The pull request that took them there."""
    kept: bool = False
    """It outlasts its writer's erasure, without their name."""

    probed: bool = False
    """A model has judged whether it needs a follow-up."""
    facts: list[str] = Field(default_factory=list)
    """What a model read in the answer, each as `kind: sentence`…"""
    facts_version: str | None = None
    """…and with which prompt."""

    @property
    def id(self) -> str:
        return f"Q{self.number}"

    def follow_up(self, text: str, origin: Origin) -> "Question":
        """Not stored yet. It may repeat the answer, so it has no more readers than that."""
        same = {"plan", "holder", "module", "apart", "files", "url", "started_by", "stopped"}
        is_private = self.restricted or speaks_of_leaving(f"{self.text}\n{self.answer}")
        return Question(
            **self.model_dump(include=same),
            text=text,
            origin=origin,
            follows=self.number,
            restricted=is_private,
        )


Decide = Callable[[Question], Mapping[str, object]]


def add_questions(org: Org, questions: list[Question]) -> list[Question]:
    nodes = [_node_of(one) for one in questions]
    rows = org.memory.write(ADD_QUESTIONS, questions=nodes) if nodes else []
    return [Question.model_validate(row["question"]) for row in rows]


def questions_of(org: Org, plan: str | None = None) -> list[Question]:
    return [Question.model_validate(node) for node in question_nodes(org.memory, plan)]


def question_nodes(memory: Graph, plan: str | None = None) -> list[Row]:
    """Their properties, as they are stored."""
    nodes = [row["question"] for row in memory.read(QUESTIONS, plan=plan, between=_BETWEEN)]
    for node in nodes:
        for name in ("code_files", "code_changes"):
            if (joined := node.pop(name)) is not None:
                node[name] = joined.split(_BETWEEN) if joined else []
    return nodes


def read_question(org: Org, number: int) -> Question | None:
    return _read(org.memory, number)


def change_question(org: Org, question: Question, decide: Decide) -> Question:
    """`decide` gives the changes. If someone else was first, it is asked again of what they left.

    So two replies at once are both kept. A question that was erased meanwhile stays erased.
    """
    if changed := _change(org.memory, question, decide):
        return changed
    raise no_such_question(question.id)


def unname_in_questions(memory: Graph, is_them: Callable[[str], bool]) -> None:
    """Takes a person's name off the answers that they chose to leave, and off others' questions."""

    def decide(question: Question) -> dict[str, object]:
        changes: dict[str, object] = {}
        if question.kept and question.answer and is_them(question.holder):
            changes |= {"holder": "", "answered_by": None, "parts": [], "messages": []}
        if any(map(is_them, filter(None, [question.asker, question.asked_by]))):
            changes |= {"asker": None, "asked_by": None}
        if question.started_by and is_them(question.started_by):
            changes["started_by"] = OPERATOR.id
        if question.passed_by and is_them(question.passed_by):
            changes["passed_by"] = None
        return changes

    for node in question_nodes(memory):
        _change(memory, Question.model_validate(node), decide)


def _read(memory: Graph, number: int) -> Question | None:
    rows = memory.read(QUESTION, number=number)
    return Question.model_validate(rows[0]["question"]) if rows else None


def _change(memory: Graph, question: Question | None, decide: Decide) -> Question | None:
    while question and (changes := decide(question)):
        # Whole, since FalkorDB 4.16 can drop the wrong property when one SET removes several.
        whole = _node_of(question.model_copy(update={**changes, "revision": question.revision + 1}))
        seen = {"number": question.number, "revision": question.revision}
        for row in memory.write(CHANGE_QUESTION, **seen, whole=whole):
            return Question.model_validate(row["question"])
        question = _read(memory, question.number)
    return question


def _node_of(question: Question) -> dict[str, object]:
    return question.model_dump(exclude_none=True) | {"people": [question.holder]}


def drop_model_follow_up(org: Org, question: Question) -> None:
    org.memory.write(DROP_MODEL_FOLLOW_UP, number=question.number)


def record_pull(org: Org, questions: list[Question], url: str) -> None:
    numbers, answers = [one.number for one in questions], [one.answer for one in questions]
    org.memory.write(RECORD_PULL, numbers=numbers, answers=answers, url=url)


def no_such_question(id_: str) -> KeystoneError:
    return KeystoneError(f"You have no question {id_[:20]}. See yours with: /keystone questions")


def pauses(org: Org) -> dict[str, date]:
    return {row["person"]: date.fromisoformat(row["until"]) for row in org.memory.read(PAUSES)}


def set_pause(org: Org, names: list[str], until: date | None) -> None:
    """`names` are all the ids of one person, today's first."""
    org.memory.write(SET_PAUSE, names=names, until=until and until.isoformat())
