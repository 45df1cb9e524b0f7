"""Notes, answers and kept threads in one shape, as far as the caller may read them there."""

from dataclasses import dataclass
from datetime import date

from keystone_graph.analysis.answers import answered_questions, writer_of
from keystone_graph.analysis.context import Context
from keystone_graph.analysis.mentions import mentions_in
from keystone_graph.analysis.notes import visible_notes
from keystone_graph.analysis.rewrites import drifts, modules_of
from keystone_graph.base.dates import day_of
from keystone_graph.memory.questions import Question


@dataclass(frozen=True)
class Remembered:
    kind: str
    id: str
    source: str
    title: str  # an answer's question, or a thread's first message
    text: str
    day: date
    url: str | None = None
    writer: str | None = None
    person: str | None = None
    modules: list[str] | None = None  # None where they are still to be read from the text
    question: Question | None = None

    def about(self, context: Context) -> list[str]:
        if self.modules is not None:
            return self.modules
        named = mentions_in(context.directory, f"{self.text} {self.title}").modules
        return [module.id for module in named]

    def replaced(self, context: Context) -> str | None:
        """Why it may no longer hold."""
        drift = drifts(context.snapshot, [self.question] if self.question else [])
        is_rewritten = any(one.rewritten for one in drift.values())
        return "its files have been rewritten" if is_rewritten else None


def remembered(context: Context) -> list[Remembered]:
    notes = [
        Remembered(
            "note", one.id, f"{one.kind} {one.id}", "", one.text, one.day, modules=one.modules
        )
        for one in visible_notes(context)
    ]
    answers = [_answer(context, question) for question in answered_questions(context)]
    return [*answers, *notes, *threads(context)]


def _answer(context: Context, question: Question) -> Remembered:
    writer = writer_of(context, question)
    return Remembered(
        kind="answer",
        id=question.id,
        source=f"answer {question.id}",
        title=context.questions.wording(question),
        text=question.answer or "",
        day=day_of(question.answered_at or 0),
        url=question.url,
        writer=writer.name if writer else None,
        person=writer.person if writer else None,
        modules=[module.id for module in modules_of(context.snapshot, question)],
        question=question,
    )


def threads(context: Context) -> list[Remembered]:
    found, openings = [], dict[str, str]()
    for one in context.records.kept_messages():
        opening = openings.setdefault(one.thread, one.text[:300])
        person = context.directory.follow_person(one.person) if one.person else None
        found.append(
            Remembered(
                "thread",
                one.thread,
                f"thread {one.thread} in {one.place}",
                opening,
                one.text,
                day_of(one.at),
                one.url,
                one.signed,
                person.id if person else None,
            )
        )
    return found
