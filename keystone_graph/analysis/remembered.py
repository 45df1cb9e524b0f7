"""Notes, answers and kept threads in one shape, as far as the caller may read them there."""

from dataclasses import dataclass
from datetime import date

from keystone_graph.analysis.answers import answers_for
from keystone_graph.analysis.context import Context
from keystone_graph.analysis.mentions import mentions_in
from keystone_graph.analysis.notes import visible_notes
from keystone_graph.base.dates import day_of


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
    replaced: str | None = None

    def about(self, context: Context) -> list[str]:
        if self.modules is not None:
            return self.modules
        named = mentions_in(context.directory, f"{self.text} {self.title}").modules
        return [module.id for module in named]


def remembered(context: Context) -> list[Remembered]:
    notes = [
        Remembered(
            "note", one.id, f"{one.kind} {one.id}", "", one.text, one.day, modules=one.modules
        )
        for one in visible_notes(context)
    ]
    answers = [
        Remembered(
            *("answer", one.id, f"answer {one.id}", one.question, one.text, one.day, one.url),
            one.writer.name if one.writer else None,
            one.writer.person if one.writer else None,
            one.modules,
            "its files have been rewritten" if one.rewritten else None,
        )
        for one in answers_for(context)
    ]
    return [*answers, *notes, *threads(context)]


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
