"""What holders have answered, for those who may read it."""

from collections.abc import Collection, Sequence
from datetime import date

from pydantic import Field

from keystone_graph.access.questions import is_shared
from keystone_graph.analysis.context import Context
from keystone_graph.analysis.knowledge import evidence_of, named
from keystone_graph.analysis.moved_code import modules_of
from keystone_graph.analysis.rewrites import Drift, drifts
from keystone_graph.base.dates import day_of
from keystone_graph.base.results import Evidence, Model, Named
from keystone_graph.memory.questions import Question


class Answer(Model):
    """It has no place for a plan, so it tells nobody why the question was asked."""

    id: str
    question: str
    text: str
    url: str | None
    """What the question is about."""
    writer: Named | None
    """None once they are erased."""
    day: date
    modules: list[str]
    """Today's. None, if the folder is gone."""
    files: list[str]
    confirmed: bool
    relayed: bool
    """The operator typed it in for its writer."""
    shared: bool
    """Everyone who may ask can read it."""
    rewritten: bool
    changes_since: int
    last_change: Evidence | None
    facts: list[str] = Field(default_factory=list, exclude=True)


def answers_for(context: Context, modules: Collection[str] | None = None) -> list[Answer]:
    return as_answers(context, answered_questions(context, modules))


def answered_questions(context: Context, modules: Collection[str] | None = None) -> list[Question]:
    """Those that this caller may read where they ask, newest first. `modules` are today's ids."""
    if modules is not None and not modules:
        return []
    found = context.questions.answered()
    if wanted := set(modules or ()):
        found = [
            question
            for question in found
            if any(module.id in wanted for module in modules_of(context.snapshot, question))
        ]
    return sorted(found, key=lambda one: (one.answered_at or 0, one.number), reverse=True)


def as_answers(context: Context, answered: Sequence[Question]) -> list[Answer]:
    """For answers that the caller may read. Each is held against today's code, which is slow."""
    drift = drifts(context.snapshot, answered)
    return [_answer(context, one, drift[one.number]) for one in answered]


def writer_of(context: Context, question: Question) -> Named | None:
    writer = question.answered_by or ""
    return named(context.snapshot, writer) if writer in context.directory.people else None


def _answer(context: Context, question: Question, drift: Drift) -> Answer:
    return Answer(
        id=question.id,
        question=context.questions.wording(question),
        text=question.answer or "",
        url=question.url,
        writer=writer_of(context, question),
        day=day_of(question.answered_at or 0),
        modules=[one.id for one in modules_of(context.snapshot, question)],
        files=question.files,
        confirmed=question.state == "confirmed",
        relayed=question.relayed,
        shared=is_shared(question),
        rewritten=drift.rewritten,
        changes_since=len(drift.changes),
        last_change=evidence_of(drift.changes[0]) if drift.changes else None,
        facts=question.facts,
    )
