"""Questions put to someone who holds a module, and their answers."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

from pydantic import Field

from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.results import Model
from keystone_graph.db.database import Row
from keystone_graph.memory.person_ids import PersonId
from keystone_graph.memory.store import Store, Table, uid_of

QuestionState = Literal["open", "answered", "confirmed", "skipped"]
Origin = Literal["drafted", "successor", "follow_up", "model", "asker"]

# What was agreed to, or made of, other words.
OUTDATED: dict[str, object] = {
    "approved": False,
    "approval_asked": None,
    "pull": None,
    "facts": [],
    "facts_version": None,
}

DAMAGED = "(Left out, since the stored text is damaged.)"
QUESTION_ID = re.compile(r"q\d{1,9}", re.IGNORECASE)


class Question(Model):
    """Its module is a stored id, to be read through `follow_module`."""

    number: int = 0
    plan: str | None = None
    holder: PersonId
    """Who is asked."""
    module: str
    apart: list[str] = Field(default_factory=list)
    files: list[str] = Field(default_factory=list)
    text: str
    url: str | None = None
    """What it is about: a PR, a commit or a line."""
    state: QuestionState = "open"
    answer: str | None = None
    answered_by: PersonId | None = None
    answered_at: int | None = None

    origin: Origin = "drafted"
    follows: int | None = None
    """The question whose answer it follows up."""
    asked_by: str | None = None
    """The caller who put it, and who is told of the answer."""
    asker: PersonId | None = None
    """That caller in the history."""
    started_by: str | None = None
    """The caller who let it go out. Until then its holder knows nothing of it."""
    stopped: bool = False
    passed_by: PersonId | None = None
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
    is_confidential: bool = False
    """A planner worded it in a handover that is not announced, so no successor gets it."""
    awaits_approval: bool = False
    """It has the readers of a restricted answer until its writer approves it."""
    approval_asked: int | None = None
    approved: bool = False
    """Its writer lets everyone read these words, and lets them go into the repository."""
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

    @property
    def is_withheld(self) -> bool:
        """No approval opens it."""
        return self.restricted or self.is_confidential

    @property
    def is_waiting(self) -> bool:
        return self.awaits_approval and not self.approved

    @property
    def may_be_approved(self) -> bool:
        return bool(self.answer) and not (self.approved or self.is_withheld)

    def follow_up(self, text: str, origin: Origin) -> "Question":
        """Not stored yet. It may repeat the answer, so it has no more readers than that."""
        same = {"plan", "holder", "module", "apart", "files", "url", "started_by", "stopped"}
        same |= {"restricted", "is_confidential", "awaits_approval"}
        new = Question(
            **self.model_dump(include=same),
            text=text,
            origin=origin,
            follows=self.number,
        )
        return new.model_copy(update={"holder": self.holder})  # which knows its stored id


@dataclass(frozen=True)
class Pause:
    person: PersonId
    until: date  # the day on which questions go on


QUESTIONS, PAUSES = Table("Question", Question), Table("Pause", Pause)
Decide = Callable[[Question], Mapping[str, object]]


def add_questions(
    store: Store, questions: Sequence[Question], on_undo: Row | None = None
) -> list[Question]:
    numbers = store.next_numbers("questions", len(questions))
    numbered = [
        question.model_copy(update={"number": number})
        for question, number in zip(questions, numbers, strict=True)
    ]
    store.put(QUESTIONS, *numbered, on_undo=on_undo)
    return numbered


def questions_of(store: Store, plan: str | None = None) -> list[Question]:
    """Those of one plan, or all of them; the most valuable first."""
    return sorted(store.all(QUESTIONS, *filter(None, [plan])), key=lambda question: question.number)


def read_question(store: Store, number: int) -> Question | None:
    """A damaged one comes without its words, so that it can still be withdrawn or answered anew."""
    stored = store.stored(QUESTIONS.label, uid_of(QUESTIONS.label, number))
    question = stored and QUESTIONS.load(stored, store.id_today)
    if stored and question and stored.is_damaged:
        question.parts, question.messages, question.facts = [], [], []
        question.text, question.answer = DAMAGED, question.answer and DAMAGED
    return question or None


def change_question(
    store: Store, question: Question, decide: Decide, on_undo: Row | None = None
) -> Question:
    """`decide` gives the changes. If someone else was first, it is asked again of what they left.

    So two replies at once are both kept. A question that was erased meanwhile stays erased.
    """
    changed = store.update(
        QUESTIONS, question.number, lambda now: now.model_copy(update=decide(now)), on_undo
    )
    if changed is None:
        raise no_such_question(question.id)
    return changed


def forget_questions(store: Store, questions: Iterable[Question]) -> None:
    """One that has an answer stays."""
    store.delete(QUESTIONS, *(question for question in questions if not question.answer))


def forget_what_followed(store: Store, number: int) -> None:
    """After an answer was taken back. The question that a model made of it may repeat it."""
    if first := store.update(QUESTIONS, number, lambda now: now.model_copy(update=OUTDATED)):
        following = (one for one in questions_of(store, first.plan) if one.follows == number)
        forget_questions(store, (question for question in following if question.origin == "model"))


def record_pull(store: Store, question: Question, url: str) -> None:
    """Unless its answer was edited meanwhile."""
    store.update(
        QUESTIONS,
        question.number,
        lambda now: now.model_copy(update={"pull": url}) if now.answer == question.answer else None,
    )


def no_such_question(id_: str) -> KeystoneError:
    return KeystoneError(f"You have no question {id_[:20]}. See yours with: /keystone questions")


def set_pause(store: Store, person: str, until: date | None) -> None:
    with store.transaction():
        store.delete(PAUSES, *(pause for pause in store.all(PAUSES) if pause.person == person))
        store.put(PAUSES, *[Pause(person, until)] if until else ())
