"""Answers, notes and kept threads, as far as the caller may read them there."""

from collections.abc import Iterator

from keystone_graph.analysis.answers import answered_questions, writer_of
from keystone_graph.analysis.context import Context
from keystone_graph.analysis.moved_code import modules_of
from keystone_graph.analysis.notes import visible_notes
from keystone_graph.analysis.rewrites import drifts
from keystone_graph.analysis.writings import Writing
from keystone_graph.base.dates import day_of


def kept_writings(context: Context) -> list[Writing]:
    return [*answer_writings(context), *note_writings(context), *thread_writings(context)]


def answer_writings(context: Context) -> Iterator[Writing]:
    for question in answered_questions(context):
        writer = writer_of(context, question)
        yield Writing(
            kind="answer",
            id=question.id,
            source=f"answer {question.id}",
            text=question.answer or "",
            url=question.url,
            modules=[module.id for module in modules_of(context.snapshot, question)],
            title=context.questions.wording(question),
            day=day_of(question.answered_at or 0),
            writer=writer.name if writer else None,
            person=writer.person if writer else None,
            question=question,
        )


def note_writings(context: Context) -> Iterator[Writing]:
    for note in visible_notes(context):
        source = f"{note.kind} {note.id}"
        yield Writing("note", note.id, source, note.text, modules=note.modules, day=note.day)


def thread_writings(context: Context) -> Iterator[Writing]:
    """One for each message."""
    openings: dict[str, str] = {}
    for said in context.records.kept_messages():
        yield Writing(
            kind="thread",
            id=said.thread,
            source=f"thread {said.thread} in {said.place}",
            text=said.text,
            url=said.url,
            title=openings.setdefault(said.thread, said.text[:300]),
            day=day_of(said.at),
            writer=said.signed,
            person=said.person if said.person in context.directory.people else None,
        )


def why_outdated(context: Context, writing: Writing) -> str | None:
    drift = drifts(context.snapshot, [writing.question] if writing.question else [])
    return "its files have been rewritten" if any(one.rewritten for one in drift.values()) else None
