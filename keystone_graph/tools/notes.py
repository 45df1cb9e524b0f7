"""Keeping notes, and getting them back."""

import re
from collections.abc import Callable
from typing import Annotated, ClassVar

from pydantic import Field

from keystone_graph.analysis.answers import Answer, answered_questions, as_answers, writer_of
from keystone_graph.analysis.context import SELF, Context
from keystone_graph.analysis.lookup import match_areas, match_people
from keystone_graph.analysis.moved_code import modules_of
from keystone_graph.analysis.notes import Note, add_note, visible_notes
from keystone_graph.analysis.search import words_of
from keystone_graph.analysis.summaries import Summary, summaries_of
from keystone_graph.base.callers import Role
from keystone_graph.base.results import Data, Done, Named, Nothing, Outcome
from keystone_graph.base.text import fold
from keystone_graph.memory import notes
from keystone_graph.tools.catalog.declaration import Args, Limit, Slot, Use, tool
from keystone_graph.tools.undo import undoable


class NoteArgs(Args):
    text: Annotated[str, Slot.TEXT] = Field(min_length=1)
    """The note, in the asker's own words. Begin it with "Lesson:" for a lesson."""


class Noted(Data):
    outcome: ClassVar[Outcome] = "from_memory"
    note: Note


@tool("note {text}", use=Use.CHANGE)
def note_finding(context: Context, args: NoteArgs) -> Noted:
    """Keeps a note or a lesson, tied to the people and modules that it names.

    Only its author and the planners see it until it is shared.
    """
    with undoable(context, role=Role.ASKER) as change:
        note = add_note(context, args.text)
        change.summary = f"Note {note.id} is kept."
    return Noted(note=note)


class RecallArgs(Args):
    topic: Annotated[str | None, Slot.TOPIC] = None
    """A person, a module or some words. By default, the newest notes."""
    limit: Limit = 30


class Recalled(Data):
    outcome: ClassVar[Outcome] = "from_memory"
    topic: str | None
    notes: list[Note]
    total: int
    """Of notes."""
    answers: list[Answer] = Field(default_factory=list)
    total_answers: int = 0
    summaries: list[Summary] = Field(default_factory=list)


@tool("recall [{topic}]")
def recall(context: Context, args: RecallArgs) -> Recalled | Nothing:
    """The notes, lessons and holders' answers about a person, a module or a subject."""
    found, answers = visible_notes(context), answered_questions(context)
    if topic := args.topic:
        fits = _about(context, topic)
        found = [one for one in found if fits(one.people, one.modules, one.text)]
        answers = [
            answer
            for answer in answers
            if fits(
                [*filter(None, [writer_of(context, answer)])],
                [module.id for module in modules_of(context.snapshot, answer)],
                " ".join([context.questions.wording(answer), answer.answer or "", *answer.files]),
            )
        ]
    if not (found or answers):
        about = f" about “{topic}”" if topic else ""
        return Nothing(reason=f"No notes{about} can be shown here. Keep one: /keystone note TEXT")
    if topic and topic in context.directory.people:
        topic = context.directory.name_of(topic)
    shown = as_answers(context, answers[: args.limit])
    return Recalled(
        topic=topic,
        notes=found[: args.limit],
        total=len(found),
        answers=shown,
        total_answers=len(answers),
        summaries=summaries_of(shown) if topic else [],
    )


class OneNoteArgs(Args):
    note: str
    """The note's id."""


class ShareNoteArgs(OneNoteArgs):
    shared: bool = True
    """False makes it private again."""


@tool("share-note {note}", use=Use.DECISION)
def share_note(context: Context, args: ShareNoteArgs) -> Done:
    """Lets everyone who may ask see a note of yours."""
    with undoable(
        context, f"Note {args.note} is {'shared' if args.shared else 'private'}.", role=Role.ASKER
    ):
        notes.change_note(
            context.org, args.note, lambda author: author == context.caller.id, args.shared
        )
    if not args.shared:
        return Done(message="The note is private: only you and the planners can recall it.")
    return Done(message="The note is shared: everyone who may ask can recall it.", undoable=True)


@tool("delete-note {note}", use=Use.DECISION, confirm="Delete this note for good?")
def delete_note(context: Context, args: OneNoteArgs) -> Done:
    """Deletes a note."""
    with undoable(context, f"Note {args.note} is deleted.", final=True):
        notes.change_note(context.org, args.note, context.viewer.may_act_for_user, shared=None)
    return Done(message="The note is deleted.")


def _about(context: Context, topic: str) -> Callable[[list[Named], list[str], str], bool]:
    """Tells whether a text that is tied to some people and modules is about the topic."""
    is_self = topic.lower() in SELF
    people = [context.person(topic)] if is_self else match_people(context.directory, topic)
    ids = {person.id for person in people}
    areas = match_areas(context.directory, topic.removeprefix("the "))
    modules = {module.id for area in areas for module in area.modules}
    words = [] if is_self else [word.rstrip("s") or word for word in words_of(fold(topic))]
    return lambda named, tied, text: bool(
        any(one.person in ids for one in named)
        or not modules.isdisjoint(tied)
        or (words and all(f" {word}" in " ".join(["", *_words(text)]) for word in words))
    )


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", fold(text))
